/* Host statements during which the program cannot tell when a region starts or ends, so that one
 * wait at their end will do for all of them. */
#ifndef SCHEDULE_HOST_BATCHES_H
#define SCHEDULE_HOST_BATCHES_H

#include "resolve/program.h"

/* Of several that start at one statement, the earlier kind goes outside. */
typedef enum {
  STRETCH_PAUSE, /* A branch in which the host could tell. */
  STRETCH_BATCH,
  STRETCH_EXIT,      /* A jump out of `batch`. */
  STRETCH_HOST_WORK, /* Kernels are not held back while it runs. */
  STRETCH_KINDS
} StretchKind;

typedef struct Stretch {
  StretchKind kind;
  const Stmt *first, *last; /* Of one block, or the same statement. */
  /* A batch holds, and a pause that has any is left out, if their files call all these quiet. */
  FunctionList elsewhere;
  const struct Stretch *batch;
  bool has_results; /* Its end brings them to the host. */
} Stretch;

typedef LIST(Stretch *) StretchList;

/* A function with regions that another file's batch may call, if those that it calls are too. */
typedef struct {
  const Function *function;
  FunctionList elsewhere;
} QuietFunction;

typedef struct {
  Map by_first, by_last; /* To a StretchList. */
  Map unread_results;    /* By capture: see results.h. */
  LIST(QuietFunction) quiet_functions;
  FunctionList replaceable; /* External functions of this file that batches take as defined. */
} Batches;

Batches plan_batches(const Program *program);

#endif
