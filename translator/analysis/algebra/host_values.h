/* Expressions for polynomials that the host can compute. */
#ifndef ANALYSIS_ALGEBRA_HOST_VALUES_H
#define ANALYSIS_ALGEBRA_HOST_VALUES_H

#include "analysis/algebra/polynomial.h"

Expr *polynomial_expr(Algebra *algebra, const Polynomial *a);
/* That none of them is negative. Null for none. */
Expr *conditions_expr(Algebra *algebra, PolynomialList conditions);

#endif
