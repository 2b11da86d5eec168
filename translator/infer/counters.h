/* Induction variables: a second counter that every iteration advances by the same amount. */
#ifndef INFER_COUNTERS_H
#define INFER_COUNTERS_H

#include "analysis/analysis.h"

typedef struct {
  Stmt *loop;
  Variable *variable;
  Expr *advance;       /* In one iteration. */
  bool is_left;        /* Later code needs the value that the loop leaves. */
  bool starts_on_host; /* The loop finds in it what the host has before the construct. */
} Counter;

/* Null unless the scalar is one. The iterations of a trusted loop change nothing that all read. */
Expr *counter_advance(Arena *arena, Analysis *analysis, const Stmt *loop, const Variable *variable,
                      bool is_trusted);
/* Gives each iteration a counter of its own, computed from the index. Inner loops must go first. */
void substitute_counter(Arena *arena, Counter counter, Function *function);

#endif
