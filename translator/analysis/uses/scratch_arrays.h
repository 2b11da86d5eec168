/* Arrays that a function keeps to itself. */
#ifndef ANALYSIS_USES_SCRATCH_ARRAYS_H
#define ANALYSIS_USES_SCRATCH_ARRAYS_H

#include "analysis/analysis.h"

/* Whether a variable is an array of the statements' function, or the only pointer to memory that
 * the function allocates, whose elements no code but those statements can read. */
bool is_unread_outside(Analysis *analysis, const Variable *variable, StmtList statements);

#endif
