/* A const table that every kernel defines for itself need not be copied to the device. */
#ifndef SCHEDULE_KERNELS_TABLES_H
#define SCHEDULE_KERNELS_TABLES_H

#include "plan/plan.h"

/* Marks the captures that neither the plan nor its fallbacks read from the device. */
void find_folded_tables(Arena *arena, const RegionPlan *plan);

#endif
