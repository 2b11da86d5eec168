/* Memory of which each gang has its own. A gang loop's iterations may all use it as scratch, so
 * they cannot be spread over the gang's lanes, nor can the gang's code be divided into kernels. */
#ifndef PLAN_LOOPS_GANG_STORAGE_H
#define PLAN_LOOPS_GANG_STORAGE_H

#include "plan/context.h"

/* Whether the loop may write an array, section or addressed variable of the gang's. */
bool writes_gang_storage(const Context *context, const Stmt *loop);
/* Whether it writes a struct that holds an array, which loop_scalars does not judge. */
bool fills_struct(const Context *context, const Stmt *loop, const Variable *variable);
/* Whether the statement takes memory from the heap for a gang. Calls within `except` do not count;
 * it may be null. */
bool allocates_for_gang(const Context *context, const Stmt *stmt, const Stmt *except);

#endif
