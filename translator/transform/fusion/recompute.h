/* The parts of a fused nest that read what an earlier one stores, in their own iteration or nearby,
 * compute those values for themselves. The earlier part then leaves the nest. */
#ifndef TRANSFORM_FUSION_RECOMPUTE_H
#define TRANSFORM_FUSION_RECOMPUTE_H

#include "analysis/dependence/producers.h"
#include "transform/fusion/fuse.h"

typedef struct {
  int part;
  const Stmt *loop; /* The producer's, before fusion. */
  const Producer *producer;
  LIST(ElementUseList) loads; /* Of each part. */
  ExprList unsigned_bounds;   /* None may have wrapped around. */
  int repeats;                /* How often the producer's code will be in the nest. */
  bool is_shifted;            /* Else the parts could be fused as they are. */
} Recomputation;

/* Null unless the nest's own references allow it. Its arrays must also not overlap. The context is
 * that of the nests before fusion. */
const Recomputation *find_recomputation(const Context *context, const Fused *fused, NestList nests,
                                        int part);
/* Changes a fresh copy of the fused nest. */
void recompute(Fused *fused, const Recomputation *found);

#endif
