/* What code touches in memory, as the scheduler's cost model and stages need it. */
#ifndef ANALYSIS_FOOTPRINTS_FOOTPRINT_H
#define ANALYSIS_FOOTPRINTS_FOOTPRINT_H

#include "analysis/analysis.h"

/* How many different elements, leaving out a thread's own arrays. */
typedef struct {
  int loads, stores;
  int bytes; /* Of those that are loaded. */
} Footprint;

/* An estimate for one tile of a nest: `points` consecutive trips of each of `loops`, with every
 * trip of the short loops in `body`. */
Footprint footprint_of(Analysis *analysis, const Stmt *body, StmtList loops, const int *points);

/* The trips of a loop with constant bounds, or 0. */
long constant_trips(const Stmt *loop);
/* An estimate that also covers a window, from z - 1 to z + 1, and the rows of a triangle within
 * loops of constant length. 0 if there is none. */
long most_trips(const Stmt *loop);

typedef struct {
  Expr *mean;   /* A long that the host can compute, or null. */
  bool is_even; /* No two runs differ by more than a few trips. */
} TripEstimate;

/* For a loop whose bounds move with the loops around it, as in a triangle or a red-black sweep. */
TripEstimate estimate_trips(Analysis *analysis, const Stmt *loop);

/* Whether a write is the last thing that its statement does. */
bool is_final_store(const Access *write);

/* The reads in a counted loop that step through an array, and whose elements none of the `window`
 * trips before, nor an earlier statement, stores to. That holds if different pointers and arrays do
 * not overlap, and none of the variables added to `nonzero` is zero. */
AccessList loads_ahead_of_stores(Analysis *analysis, const Stmt *loop, int window,
                                 VariableList *nonzero);

#endif
