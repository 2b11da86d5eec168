/* What code needs of the device's stack and heap, where the device compiler cannot tell. */
#ifndef SCHEDULE_REGIONS_DEMANDS_H
#define SCHEDULE_REGIONS_DEMANDS_H

#include "plan/plan.h"

/* Sets each region's `demand` and `heap_bytes`, and the program's `exported_demand` and
 * `uses_heap`. */
void find_demands(Program *program, Schedule *schedule);

#endif
