#include "plan/loops/gang_storage.h"

#include "ir/walk.h"

bool allocates_for_gang(const Context *context, const Stmt *stmt, const Stmt *except) {
  if (context->is_kernels) return false;
  ExprList calls = find_expressions(context->arena, stmt, EXPR_CALL),
           excepted = find_expressions(context->arena, except, EXPR_CALL);
  FOR_EACH(call, calls) {
    if (call->type->kind != TYPE_POINTER || LIST_HAS(excepted, call)) continue;
    /* malloc, or a routine that wraps it. */
    const Usage *usage = usage_of_expr(context->analysis, call);
    if (usage->has_ordered_effect && !usage->calls_unknown_code) return true;
  }
  return false;
}

static bool is_reduced_by_construct(const Context *context, const Variable *variable) {
  return context->region && find_item(context->scope->directive, CLAUSE_REDUCTION, variable, NULL);
}

static bool is_loops_own(const Stmt *loop, const Variable *variable) {
  return find_item(loop->directive, CLAUSE_PRIVATE, variable, NULL) ||
         find_item(loop->directive, CLAUSE_REDUCTION, variable, NULL);
}

/* Whether a pointer that was made outside the loop may lead to something of the gang's. */
static bool is_gang_storage_exposed(const Context *context, const Stmt *loop) {
  FOR_EACH(use, usage_of(context->analysis, context->scope)->uses) {
    const Variable *variable = use->variable;
    const Use *inside = find_use(usage_of(context->analysis, loop), variable);
    if ((inside && inside->is_declared_here) || is_loops_own(loop, variable)) continue;
    if (gang_storage_item(context, variable) || is_reduced_by_construct(context, variable)
            ? use->escapes && (use->is_written || use->is_target_written)
            : use->is_address_taken && !is_resident(context, variable) &&
                  is_pointed_to(context->analysis, loop, variable))
      return true;
  }
  return allocates_for_gang(context, context->scope, loop);
}

/* Private to a loop around this one whose iterations a whole gang runs. */
static bool is_private_around(const Context *context, const Stmt *loop, const Variable *variable) {
  for (const Stmt *outer = loop->parent; outer != context->scope; outer = outer->parent) {
    const DataItem *item = find_item(outer->directive, CLAUSE_PRIVATE, variable, NULL);
    if (!item) continue;
    return (item->bounds.count || !is_scalar(variable->declared_type)) &&
           (named_levels(loop->directive) & LEVEL_GANG ||
            find_clause(outer->directive, CLAUSE_SEQ) ||
            find_clause(outer->directive, CLAUSE_AUTO));
  }
  return false;
}

bool fills_struct(const Context *context, const Stmt *loop, const Variable *variable) {
  const Use *use = find_use(usage_of(context->analysis, loop), variable);
  const LoopScalars *scalars = loop_scalars(context->analysis, loop);
  return use && use->is_written && variable->type->kind == TYPE_RECORD && !use->is_atomic_target &&
         !variable->reduced_by && !is_loops_own(loop, variable) &&
         !LIST_HAS(scalars->temporaries, variable) && !LIST_HAS(scalars->carried, variable);
}

static bool is_gang_storage(const Context *context, const Stmt *loop, const Use *use) {
  const Variable *variable = use->variable;
  const Use *in_scope = find_use(usage_of(context->analysis, context->scope), variable);
  if (use->is_declared_here || (!use->is_written && !use->is_target_written)) return false;
  if (gang_storage_item(context, variable) || is_private_around(context, loop, variable))
    return true;
  if (is_reduced_by_construct(context, variable)) return !is_arithmetic(variable->type);
  bool is_inner_private =
      context->region && !find_capture(context->region, variable) && !in_scope->is_declared_here;
  if (is_inner_private || is_resident(context, variable)) return false;
  if (use->is_target_written && in_scope->is_written && is_gang_storage_exposed(context, loop))
    return true;
  return use->is_written && (variable->type->kind == TYPE_ARRAY || use->is_atomic_target ||
                             fills_struct(context, loop, variable));
}

bool writes_gang_storage(const Context *context, const Stmt *loop) {
  const Usage *usage = usage_of(context->analysis, loop);
  FOR_EACH(use, usage->uses) {
    if (!is_loops_own(loop, use->variable) && is_gang_storage(context, loop, use)) return true;
  }
  return usage->writes_unnamed_memory && is_gang_storage_exposed(context, loop);
}
