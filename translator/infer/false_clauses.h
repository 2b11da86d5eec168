/* Clauses that contradict their loop. Obeyed, they would give a result that no author means. */
#ifndef INFER_FALSE_CLAUSES_H
#define INFER_FALSE_CLAUSES_H

#include "analysis/analysis.h"

/* How the loop shows that a scalar in its clause is no such reduction, or null. */
const char *fault_of_reduction(Arena *arena, Analysis *analysis, const Stmt *loop,
                               Reduction reduction);
/* A number in the loop's private clause that it reads and never sets, or null. */
Variable *unset_private(Analysis *analysis, const Stmt *loop);

#endif
