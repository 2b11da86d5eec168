/* Host statements during which the program cannot tell when a synchronous region ends, so that one
 * wait at their end will do for all of them. */
#ifndef SCHEDULE_BATCHES_H
#define SCHEDULE_BATCHES_H

#include "resolve/program.h"

typedef struct {
  const Stmt *first, *last; /* Of one block, or the same statement. */
  FunctionList elsewhere;   /* Called from it. It holds only if their own files call them quiet. */
} Batch;

typedef struct {
  Map by_first, by_last;
  FunctionList quiet_functions; /* Those with regions that another file's batch may call. */
} Batches;

Batches plan_batches(const Program *program);

#endif
