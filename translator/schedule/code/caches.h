/* Whether a `cache` section can be staged. Programs write the directive as a loose hint, so what it
 * promises is proved and not taken on trust. */
#ifndef SCHEDULE_CODE_CACHES_H
#define SCHEDULE_CODE_CACHES_H

#include "plan/context.h"

/* Whether the block that holds the directive would read the same from a copy of the section. */
bool can_stage(const Context *context, const Stmt *directive, const DataItem *item);

#endif
