/* What follows from facts about polynomials: their signs and their bounds. */
#ifndef ANALYSIS_ALGEBRA_BOUNDS_H
#define ANALYSIS_ALGEBRA_BOUNDS_H

#include "analysis/algebra/polynomial.h"

const Fact *with_fact(Algebra *algebra, const Fact *facts, const Polynomial *value);
/* What an atom's kind says about it, in front of the facts `rest`. */
const Fact *facts_of_atom(Algebra *algebra, const Fact *facts, Atom *atom, const Fact *rest);
/* False if it cannot be shown. */
bool is_nonnegative(Algebra *algebra, const Fact *facts, const Polynomial *a);
/* The least and greatest value of an integer type. 64-bit types are not asked about. */
long type_limit(const Type *type, bool is_upper);
/* The greater or the lesser of two values, with no new atom where the facts tell which. */
const Polynomial *extreme(Algebra *algebra, const Fact *facts, bool is_upper, const Polynomial *a,
                          const Polynomial *b);
/* A bound that holds where the facts do and that does not change in `loop`. Without a loop it is a
 * host value. Null if there is none, short of the limits of a type. */
const Polynomial *bound(Algebra *algebra, const Fact *facts, const Loop *loop, bool is_upper,
                        const Polynomial *a);
/* Adds `condition >= 0` to a conjunction, and keeps only those that the rest do not imply. */
void add_condition(Algebra *algebra, PolynomialList *conditions, const Polynomial *condition);

#endif
