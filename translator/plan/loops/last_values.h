/* Scalars that a `kernels` loop sets and later code may read, as it may any global. The loop can
 * still be parallel if what it leaves in them is the work of its last iteration alone. */
#ifndef PLAN_LOOPS_LAST_VALUES_H
#define PLAN_LOOPS_LAST_VALUES_H

#include "plan/context.h"

/* Whether later code can read the index that a counted loop ends with. */
bool leaves_index(const Context *context, const Stmt *loop);
/* Whether a temporary or the index can be given the value that the sequential loop would leave. */
bool has_last_value(const Context *context, const Stmt *loop, const Variable *variable);

#endif
