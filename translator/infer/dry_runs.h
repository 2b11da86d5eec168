/* A dry run is a copy of a loop that computes its scalars again, and stores nothing. */
#ifndef INFER_DRY_RUNS_H
#define INFER_DRY_RUNS_H

#include "analysis/analysis.h"

/* Where it goes: it must find in memory what the loop itself read. */
typedef enum { DRY_RUN_IMPOSSIBLE, DRY_RUN_AFTER, DRY_RUN_BEFORE } DryRunPlace;

/* For a loop whose iterations are independent. */
DryRunPlace place_dry_run(Analysis *analysis, const Stmt *loop);
/* A block with no directives, which sets only the loop's restarting maxima and minima. */
Stmt *dry_run(Arena *arena, Analysis *analysis, const Stmt *loop, DryRunPlace place,
              Function *function);

#endif
