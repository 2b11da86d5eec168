/* What each thread of the multicore backend must keep apart from the others. */
#ifndef SCHEDULE_HOST_THREAD_VARIABLES_H
#define SCHEDULE_HOST_THREAD_VARIABLES_H

#include "plan/context.h"
#include "plan/host.h"

/* Fills in the plan's privates and reductions. Returns why the loop must stay sequential, or null.
 */
const char *plan_thread_variables(const Context *context, const Stmt *loop, ThreadedLoop *plan);
/* An array or variable of the gang's that may be written through a pointer made outside the loop,
 * or without a loop anywhere. Null if there is none. */
const Variable *exposed_gang_data(const Context *context, const Stmt *loop);

#endif
