/* Variants that go ahead of a nest's kernel with teams. */
#ifndef SCHEDULE_KERNELS_RIVALS_H
#define SCHEDULE_KERNELS_RIVALS_H

#include "schedule/stages/tiling.h"

/* As tune_nest, for a nest whose iterations have teams. These can have bins too. */
Tuned tune_teams(const Context *context, const Nest *nest);
/* Adds a variant with a thread for each iteration, if that wins where iterations are many. */
void add_thread_variant(const Context *context, const Kernel *teams, VariantList *variants);

#endif
