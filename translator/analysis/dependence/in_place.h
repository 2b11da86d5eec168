/* Updates through two names, as `r[i] = v[i] - x` is when r and v are equal. */
#ifndef ANALYSIS_DEPENDENCE_IN_PLACE_H
#define ANALYSIS_DEPENDENCE_IN_PLACE_H

#include "analysis/analysis.h"

/* Whether a body only stores through one name, once to each element, and loads through the other
 * only the element that the same statement then stores. No order of its accesses that a compiler
 * can choose shows whether the names are equal. Sets what that needs at launch, or null. */
bool may_update_in_place(Analysis *analysis, const Stmt *body, VariablePair names,
                         Expr **condition);

#endif
