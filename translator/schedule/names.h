/* Names kernels after the user's functions and lines, and after what sets them apart. */
#ifndef SCHEDULE_NAMES_H
#define SCHEDULE_NAMES_H

#include "plan/plan.h"

/* `stem` is the region's name, with an ending if the plan is a fallback. */
void name_kernels(Arena *arena, const RegionPlan *plan, const char *stem);

#endif
