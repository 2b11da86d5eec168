/* Arrays that each iteration of a loop fills and then reads, with no clause to give it its own. */
#ifndef INFER_SCRATCH_H
#define INFER_SCRATCH_H

#include "analysis/trace/trace.h"

typedef struct {
  Variable *variable; /* An array, a struct that holds one, or a pointer to one. */
  bool is_certain;    /* No test can leave it to one iteration. */
} Scratch;

typedef LIST(Scratch) ScratchList;

/* For a counted loop in a compute construct. Only data from outside the construct is listed. */
ScratchList scratch_arrays(Arena *arena, Analysis *analysis, const Stmt *stmt);

/* Whether every iteration makes the store, and to the same elements. */
bool is_same_in_every_iteration(Trace *trace, const Loop *loop, const Reference *write);

/* Adds `private` to these loops, all of one function, for scratch that nothing but they can see.
 * Returns whether it added any. */
bool privatize_scratch(const Unit *unit, Analysis *analysis, StmtList loops);

#endif
