/* Turns the statements of a launch into kernels. */
#ifndef SCHEDULE_KERNELS_KERNELS_H
#define SCHEDULE_KERNELS_KERNELS_H

#include "schedule/code/code.h"

/* Each adds the launch's variants. A nest's version may be null. */
void plan_nest_launch(const Context *context, Launch *launch, const Version *version);
void plan_plain_launch(const Context *context, Launch *launch);
void plan_general_launch(const Context *context, Launch *launch, CodeRequest request);

/* Those of plan_nest_launch that need its loops to be independent. */
void add_nest_variants(const Context *context, Launch *launch, const Version *version);

#endif
