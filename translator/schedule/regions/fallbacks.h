/* Lets the code as written call a loop body that is printed for its hoisted version. */
#ifndef SCHEDULE_REGIONS_FALLBACKS_H
#define SCHEDULE_REGIONS_FALLBACKS_H

#include "plan/context.h"

/* Sets `members` in the loops of the context's plan, which is the version's fallback. */
void find_passable_members(const Context *context, const Version *version);

#endif
