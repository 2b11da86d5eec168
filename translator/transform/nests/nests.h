/* Rewrites single nests. A nest's version lies in a copy of its construct; the scheduler plans
 * both, and keeps the version only where its kernels are expected to win. */
#ifndef TRANSFORM_NESTS_NESTS_H
#define TRANSFORM_NESTS_NESTS_H

#include "plan/context.h"

/* A jammed nest is as independent as its original, though that may no longer show. */
typedef struct Jam {
  Nest nest;
  Expr *trips; /* Of the jammed loop, before. */
  int points;
  bool is_parallel;
} Jam;

/* Each maps the loops that it could rewrite to their Versions. */
Map transform_nests(const Context *context, StmtList nests);
/* For nests whose threads run long loops: each takes several trips of one loop at once. */
Map jam_nests(const Context *context, StmtList nests);
/* For loops that the launcher runs, around one nest each: moves them inside it. */
Map transform_outer_loops(const Context *context, StmtList loops);

/* The context in which to plan a nest's version. */
static inline Context context_of(const Context *original, const Version *version) {
  Context context = *original;
  context.scope = version->construct;
  return context;
}

#endif
