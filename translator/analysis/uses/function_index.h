/* What a whole function does that bears on any statement in it. */
#ifndef ANALYSIS_USES_FUNCTION_INDEX_H
#define ANALYSIS_USES_FUNCTION_INDEX_H

#include "analysis/analysis.h"

typedef struct {
  StmtList labels;
  Map mapped;         /* The variables that a data clause names. */
  Map copied;         /* Those whose own bytes it names, and not only a target. */
  Map device_written; /* Those that a compute construct assigns. */
} FunctionIndex;

/* Of the function that holds the statement. */
const FunctionIndex *index_of_function(Analysis *analysis, const Stmt *stmt);

#endif
