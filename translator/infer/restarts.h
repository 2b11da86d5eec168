/* `s = s > x ? s : x`, the usual MAX macro, leaves the maximum of what follows the last NaN. That
 * depends on the order only if there is a NaN, so the parallel loop just finds out whether there
 * is. If so, a dry run of the loop computes the maximum in order. */
#ifndef INFER_RESTARTS_H
#define INFER_RESTARTS_H

#include "infer/dry_runs.h"

typedef struct {
  Stmt *loop;
  VariableList variables;
  Stmt *before, *after; /* Either may be null. */
} Restart;

/* Fills in the statements that put the variables right after a NaN. */
void plan_replay(Arena *arena, Analysis *analysis, Restart *restart, DryRunPlace place,
                 Function *function);
/* Puts them in, and makes the loop's updates keep a NaN once they have met it. */
void apply_restart(Arena *arena, Restart restart);

#endif
