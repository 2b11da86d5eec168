/* Plans the inside of a kernel or routine, statement by statement. */
#ifndef SCHEDULE_CODE_CODE_H
#define SCHEDULE_CODE_CODE_H

#include "plan/context.h"

typedef struct {
  StmtList statements;
  Team team;          /* That starts the code; with `top`, that runs each of its iterations. */
  unsigned available; /* The levels that its loops may take. */
  const Nest *top;    /* The nest that is all of a kernel, shared out over `top_levels`. */
  unsigned top_levels;
  bool is_whole_region;
} CodeRequest;

Code plan_code(const Context *context, const CodeRequest *request);

/* A ShadowFinder for the variables that a planned Code gives a loop afresh. */
typedef struct {
  Arena *arena;
  const Code *code;
} PlannedShadows;

void planned_shadows(void *planned, const Stmt *stmt, VariableList *shadows);

#endif
