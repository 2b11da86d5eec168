/* Divides a region between its launcher and its kernels. */
#ifndef SCHEDULE_REGIONS_LAUNCHES_H
#define SCHEDULE_REGIONS_LAUNCHES_H

#include "plan/context.h"

/* Lists the launches, with no kernels yet. False if the region must be one. */
bool divide_region(const Context *context);
/* Fills in the context's plan. */
void plan_launches(const Context *context);

#endif
