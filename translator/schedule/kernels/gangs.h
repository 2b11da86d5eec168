/* How many gangs run a region that is one kernel. */
#ifndef SCHEDULE_KERNELS_GANGS_H
#define SCHEDULE_KERNELS_GANGS_H

#include "plan/context.h"

/* Adds the launch's variants. */
void plan_whole_region(const Context *context, Launch *launch);

#endif
