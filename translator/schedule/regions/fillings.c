#include "schedule/regions/fillings.h"

#include "analysis/uses/mentions.h"
#include "analysis/uses/scratch_arrays.h"
#include "ir/queries.h"
#include "ir/walk.h"
#include "resolve/grouped.h"
#include "schedule/kernels/parameters.h"

/* Its other variants touch the same. */
static const Kernel *plain_kernel(const Launch *launch) {
  return LIST_LAST(launch->variants).kernel;
}

static bool keep_lists_apart(const Context *context, VariableList ours, VariableList theirs,
                             Dependence *needs) {
  FOR_EACH(a, ours)
    FOR_EACH(b, theirs) {
      if (a == b) return false;
      if (may_alias(context->analysis, context->scope, a, b))
        LIST_ADD(context->arena, needs->disjoint, (VariablePair){a, b});
    }
  return true;
}

bool plan_filling(const Context *context, const Context *inside, LaunchList producers,
                  Launch *fused, Dependence *needs) {
  Arena *arena = context->arena;
  Filling *filling = fused->filling = NEW(arena, Filling, 0);
  Memory all = {0}, *own = NEW(arena, Memory, 0);
  if (!add_memory(inside, plain_kernel(fused), true, own)) return false;
  FOR_EACH(producer, producers) {
    if (!add_memory(context, plain_kernel(producer), false, &all) ||
        !add_to_fingerprint(context->analysis, producer->statements.items[0],
                            &filling->fingerprint))
      return false;
  }
  FOR_EACH(variable, filling->fingerprint.variables) {
    if (!LIST_HAS(all.written, variable) &&
        !launcher_can_run(context, variable_expr(arena, variable), false))
      return false;
  }
  VariableList outputs = filling->memory.written = all.written, *inputs = &filling->memory.read;
  FOR_EACH(variable, all.read) {
    if (!LIST_HAS(outputs, variable)) LIST_ADD(arena, *inputs, variable);
  }
  FOR_EACH(output, outputs)
    keep_lists_apart(context, (VariableList){&output, 1, 1},
                     (VariableList){outputs.items, output_index, output_index}, needs);
  fused->memory = own;
  return keep_lists_apart(context, outputs, *inputs, needs) &&
         keep_lists_apart(context, outputs, own->read, needs) &&
         keep_lists_apart(context, outputs, own->written, needs) &&
         keep_lists_apart(context, own->written, *inputs, needs);
}

/* The host's variable that a group knows by this one alone, or null. */
static Variable *host_variable(const Group *group, Variable *variable) {
  Variable *host = variable;
  FOR_EACH(input, group->inputs) {
    const Expr *value = without_conversions(input.value);
    if (input.variable == variable) host = value->kind == EXPR_VARIABLE ? value->variable : NULL;
  }
  if (!host) return NULL;
  Expr name = {.kind = EXPR_VARIABLE, .type = host->type, .variable = host};
  FOR_EACH(input, group->inputs) {
    if (input.variable != variable && mentions(input.value, &name)) return NULL;
  }
  FOR_EACH(output, group->outputs) {
    if (!is_arithmetic(output.variable->type) || (output.start && mentions(output.start, &name)))
      return NULL;
  }
  FOR_EACH(stmt, group->statements) {
    if (stmt->kind == STMT_DECLARE && stmt->expr && mentions(stmt->expr, &name)) return NULL;
  }
  return host;
}

static bool is_kept_to(const Context *context, StmtList loops, Variable *variable) {
  if (!variable->function || !loops.count) return false;
  /* This spares most variables a walk through the whole region. */
  StmtList beside = statements_naming(context->analysis, loops.items[0]->parent, variable);
  int users = 0;
  FOR_EACH(stmt, beside) {
    users += find_use(usage_of(context->analysis, stmt), variable) != NULL;
    if (users > loops.count) return false;
  }
  int names = count_names(context->arena, context->scope, variable);
  FOR_EACH(loop, loops) names -= count_names(context->arena, loop, variable);
  const Group *group = context->region->group;
  Stmt *construct = (Stmt *)context->scope;
  while (construct->original) construct = (Stmt *)construct->original;
  if (group) variable = host_variable(group, variable);
  return !names && variable &&
         is_unread_outside(context->analysis, variable,
                           group ? group->statements : (StmtList){&construct, 1, 1});
}

bool fills_only_for(const Context *context, const Launch *producer, StmtList loops) {
  Memory memory = {0};
  bool is_private = add_memory(context, plain_kernel(producer), false, &memory);
  FOR_EACH(output, memory.written) is_private = is_private && is_kept_to(context, loops, output);
  return is_private && memory.written.count;
}

/* Whether all that the program ever reads of it is computed again. */
static bool is_dead(const Context *context, LaunchList launches, Variable *variable) {
  StmtList loops = {0};
  FOR_EACH(launch, launches) {
    if (launch->filling && launch->filling->is_dead &&
        LIST_HAS(launch->filling->memory.written, variable))
      FOR_EACH(stmt, launch->statements) LIST_ADD(context->arena, loops, stmt);
  }
  return is_kept_to(context, loops, variable);
}

void finish_fillings(const Context *context, LaunchList launches) {
  LaunchList alive = {0};
  FOR_EACH(launch, launches) {
    if (!launch->filling) continue;
    bool is_unread = launch->filling->is_dead;
    FOR_EACH(output, launch->filling->memory.written)
      is_unread = is_unread && is_dead(context, launches, output);
    if (!is_unread) LIST_ADD(context->arena, alive, launch);
  }
  FOR_EACH(launch, alive) launch->filling->is_dead = false;
  FOR_EACH(launch, launches) {
    Memory *memory = NEW(context->arena, Memory, 0);
    if (!alive.count)
      launch->memory = NULL;
    else if (!launch->memory && !launch->is_optional &&
             add_memory(context, plain_kernel(launch), true, memory))
      launch->memory = memory->written.count + memory->read.count ? memory : NULL;
  }
}
