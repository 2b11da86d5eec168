/* The state of plan_code as it descends, shared by its files. */
#ifndef SCHEDULE_CODE_PLANNER_H
#define SCHEDULE_CODE_PLANNER_H

#include "schedule/code/code.h"
#include "schedule/code/privates.h"

/* The instances in scope, innermost first. */
typedef struct Binding {
  const Private *private;
  const struct Binding *outer;
  Map *ever_bound; /* Shared along the chain: spares the search for any other variable. */
} Binding;

typedef struct {
  const Context *context;
  const CodeRequest *request;
  Code *code;
  Housing *housing;
  bool *must_replan;
  Team team;
  unsigned available;
  int gang_dimension; /* The highest that is still free. */
  const Binding *bindings;
} Planner;

void bind_private(Planner *planner, const Private *private);
const Private *find_binding(const Planner *planner, const Variable *variable);
/* Whether the team's threads see one instance of the variable, and not a copy each. */
bool is_in_memory(const Planner *planner, const Variable *variable);
/* Whether running the code in every thread of the team would repeat a side effect. */
bool would_repeat_effect(const Planner *planner, const Usage *usage);

void plan_stmt(Planner *planner, const Stmt *stmt);
/* False if the loop stays sequential. */
bool plan_parallel_loop(Planner planner, const Stmt *loop);
/* Binds what a sequential loop's directive makes private. */
void plan_sequential_loop(Planner *planner, const Stmt *loop);

#endif
