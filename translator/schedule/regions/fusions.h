/* Launches that stand for several nests. */
#ifndef SCHEDULE_REGIONS_FUSIONS_H
#define SCHEDULE_REGIONS_FUSIONS_H

#include "plan/context.h"

/* Whether a divided region is worth searching. */
bool may_fuse(const Context *context);
/* Puts a launch in front of each run of planned nests that gain by being one. */
void add_fusions(const Context *context);

#endif
