/* A loop that the launcher runs around one nest costs a launch, and a pass over memory, for each of
 * its trips. A shortcut is one launch for the whole loop, with the loop moved inside the nest. */
#ifndef SCHEDULE_REGIONS_SHORTCUTS_H
#define SCHEDULE_REGIONS_SHORTCUTS_H

#include "plan/context.h"

/* Changes the launches of a divided region, which have been planned. */
void add_shortcuts(const Context *context);

#endif
