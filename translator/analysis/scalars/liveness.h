/* What liveness.c and statics.c ask of each other. */
#ifndef ANALYSIS_SCALARS_LIVENESS_H
#define ANALYSIS_SCALARS_LIVENESS_H

#include "analysis/analysis.h"

/* Whether its function, from the start of the statement on, can read by name the value that the
 * variable has there. */
bool is_read_from(Analysis *analysis, const Stmt *stmt, const Variable *variable);
/* Whether a value that a compute construct leaves in a file-scope variable can be read only by
 * name, and only in the rest of that call of its function. */
bool stays_in_function(Analysis *analysis, const Stmt *construct, const Variable *variable);

#endif
