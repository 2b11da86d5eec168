/* What each thread of the multicore backend must keep apart from the others. */
#ifndef SCHEDULE_HOST_THREAD_VARIABLES_H
#define SCHEDULE_HOST_THREAD_VARIABLES_H

#include "schedule/host/multicore.h"

typedef struct {
  Arena *arena;
  Analysis *analysis;
  Diagnostics *diagnostics;
  const Function *function;
  const Region *region; /* Null in a routine. */
  const Stmt *scope;    /* The construct, or the routine's body. */
  MulticorePlan *plan;
} ThreadPlanner;

static inline bool is_in_kernels(const ThreadPlanner *planner) {
  return planner->region && planner->scope->directive->kind == DIRECTIVE_KERNELS;
}

static inline bool is_asserted_parallel(const ThreadPlanner *planner, const Stmt *loop) {
  if (is_in_kernels(planner)) return find_clause(loop->directive, CLAUSE_INDEPENDENT) != NULL;
  return !find_clause(loop->directive, CLAUSE_AUTO);
}

/* Fills in the plan's privates and reductions. Returns why the loop must stay sequential, or null.
 */
const char *plan_thread_variables(const ThreadPlanner *planner, const Stmt *loop,
                                  ThreadedLoop *plan);
/* An array or variable of the gang's that may be written through a pointer made outside the loop,
 * or without a loop anywhere. Null if there is none. */
const Variable *exposed_gang_data(const ThreadPlanner *planner, const Stmt *loop);

#endif
