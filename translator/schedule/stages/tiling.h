/* Tunes a nest whose iterations each run in one thread. */
#ifndef SCHEDULE_STAGES_TILING_H
#define SCHEDULE_STAGES_TILING_H

#include "plan/context.h"

/* The tuned variants of a nest, best first, with an estimate of what they gain. */
typedef struct {
  VariantList variants;
  double gain; /* 0 for `restrict` and packing alone; 1 and up for a stage in shared memory. */
} Tuned;

/* With `has_teams`, inner loops can have threads too, which only a contraction beats. */
Tuned tune_nest(const Context *context, const Nest *nest, bool has_teams);

#endif
