/* A part of a fused nest that reads what an earlier one stores in neighbouring iterations computes
 * those values again for itself. The earlier part still stores its own. */
#ifndef TRANSFORM_FUSION_RECOMPUTE_H
#define TRANSFORM_FUSION_RECOMPUTE_H

#include "analysis/dependence/producers.h"
#include "transform/fusion/fuse.h"

typedef struct {
  int producer;
  const Stmt *loop; /* The producer's, before fusion. */
  AccessList stores;
  LIST(ShiftedLoadList) loads; /* Of each part. */
  Dependence needs;
} Recomputation;

/* Null unless it is legal and pays. The context is that of the nests before fusion. */
const Recomputation *find_recomputation(const Context *context, const Fused *fused, NestList nests,
                                        int producer);
/* Changes the copy of the fused nest that `copies` finds. */
void recompute(const Fused *fused, const Recomputation *found, const Map *copies);

#endif
