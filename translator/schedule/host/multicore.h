/* Which loops the multicore backend shares out among threads, and what each thread keeps apart. */
#ifndef SCHEDULE_HOST_MULTICORE_H
#define SCHEDULE_HOST_MULTICORE_H

#include "resolve/program.h"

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

/* Remarks on every loop that it considers. */
MulticorePlan plan_multicore(const Program *program);

/* Whether the expression can be written as C from the IR alone, which has no names for types. */
bool is_plain_expr(const Expr *expr);

#endif
