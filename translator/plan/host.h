/* The plan for host code, as data: where it waits, and which loops the multicore backend shares out
 * among threads. The host emitter prints it. */
#ifndef PLAN_HOST_H
#define PLAN_HOST_H

#include "resolve/program.h"

/* A batch is host statements during which the program cannot tell when a region starts or ends, so
 * that one wait at their end will do for all of them. */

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
  Map unread_results;    /* By capture: see schedule/host/results.h. */
  LIST(QuietFunction) quiet_functions;
  FunctionList replaceable; /* External functions of this file that batches take as defined. */
} Batches;

/* Threads */

/* The elements that a region can touch through a pointer or array. */
typedef struct {
  Variable *variable;
  Reach reach;
} Extent;

typedef struct {
  Extent first, second;
} ExtentPair;

/* What each gang needs its own of, though the loop's own clauses do not make it private. */
typedef struct {
  Variable *variable;
  const DataItem *item; /* Or null. */
  bool copies;          /* It starts with the value from before the loop. */
} GangCopy;

typedef struct {
  StmtList nest; /* The loop, and the tightly nested loops that are shared out with it. */
  LIST(GangCopy) privates;
  ReductionList reductions;
  /* One gang runs it all unless these hold at the start of the construct. */
  Expr *condition; /* Or null. */
  LIST(ExtentPair) disjoint;
  LIST(ExtentPair) unaliased; /* The program stops if a scalar is among such elements. */
  int fewest_iterations;      /* With fewer, threads cost more than they save. */
} ThreadedLoop;

typedef LIST(ThreadedLoop *) ThreadedLoopList;

typedef struct {
  Map by_loop;         /* The outermost Stmt -> ThreadedLoop */
  Map by_construct;    /* Stmt -> ThreadedLoopList */
  Map single_threaded; /* Constructs and routines' bodies whose callees get one thread too. */
} MulticorePlan;

/* One of the two is empty. */
typedef struct {
  Batches batches;
  MulticorePlan threads;
} HostPlan;

#endif
