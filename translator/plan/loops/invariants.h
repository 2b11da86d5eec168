/* Whether an expression in a loop can be computed before the loop instead. */
#ifndef PLAN_LOOPS_INVARIANTS_H
#define PLAN_LOOPS_INVARIANTS_H

#include "plan/context.h"

/* Whether a loop leaves alone the memory that one of its own expressions reads. */
bool keeps_loads(const Context *context, const Expr *expr, const Stmt *loop);
/* Whether it reads through a pointer that need not be valid if the loop has no iterations. */
bool loads_may_fault(const Expr *expr, const Stmt *loop);
bool is_division_by_variable(const Expr *expr);
bool divides_by_variable(const Context *context, const Expr *expr);
/* Whether it is unsafe to compute the bounds where the program would not have reached the loop. */
bool bounds_may_trap(const Context *context, const Stmt *loop);
/* Whether an inner loop's bounds can be computed once, even if the outer loop has no iterations. */
bool has_invariant_bounds(const Context *context, const Stmt *inner, const Stmt *outer);

#endif
