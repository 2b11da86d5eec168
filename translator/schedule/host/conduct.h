/* What host code does that bears on batches. Code is quiet if the host only computes in it and runs
 * directives: it reads no clock, prints nothing, and tells no other thread, library or process
 * anything. Other code is loud. */
#ifndef SCHEDULE_HOST_CONDUCT_H
#define SCHEDULE_HOST_CONDUCT_H

#include "resolve/program.h"

enum { MANY = 2 };

/* The ways past a statement's start or end, as a set. */
enum { JUMP_BREAK = 1, JUMP_CONTINUE = 2, JUMP_AWAY = 4, JUMP_CASE = 8, JUMP_LABEL = 16 };

typedef struct {
  bool is_loud;
  bool has_work;   /* A region or a call to another file, even in a branch that pauses. */
  bool has_pause;  /* See needs_pause. */
  bool takes_long; /* The host may compute in it for longer than a launch takes. */
  int regions; /* How many it runs, up to MANY. A statement that calls another file counts as one.
                */
  unsigned jumps;
  FunctionList elsewhere; /* It is quiet only if their own files say that these are. */
} Conduct;

typedef struct {
  const Function *function; /* The one whose conduct is being found. */
  bool calls_itself;
} Trial;

typedef struct {
  const Program *program;
  Arena *arena;
  Map statements, functions; /* Their conducts. */
  Trial trial;
} Listening;

const Conduct *conduct_of(Listening *listening, const Stmt *stmt);
const Conduct *conduct_of_function(Listening *listening, const Function *function);

/* Whether it is a branch of an `if` for which a batch stops, so that the code around it is quiet.
 */
bool needs_pause(Listening *listening, const Stmt *stmt);

/* The calls that the host makes for a statement, apart from those in the statements inside it. */
ExprList own_calls(Arena *arena, const Stmt *stmt);

/* Its parts that the host runs as statements. */
StmtList host_parts(Arena *arena, const Stmt *stmt);

#endif
