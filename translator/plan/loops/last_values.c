#include "plan/loops/last_values.h"

#include "ir/walk.h"
#include "resolve/scope.h"

bool leaves_index(const Context *context, const Stmt *loop) {
  const Variable *index = loop->form->index;
  return !covering_directive(loop) &&
         !find_use(usage_of(context->analysis, loop), index)->is_declared_here &&
         is_live_out(context, loop, index);
}

static bool assigns(const Expr *expr, const Variable *variable) {
  if (expr->kind == EXPR_BINARY && expr->op == OP_COMMA)
    return assigns(operand(expr, 0), variable) || assigns(operand(expr, 1), variable);
  if (expr->kind != EXPR_ASSIGN) return false;
  return enclosing_variable(operand(expr, 0)) == variable ||
         assigns(without_conversions(operand(expr, 1)), variable);
}

static bool always_sets(const Stmt *stmt, const Variable *variable) {
  if (!stmt || (stmt->kind == STMT_FOR && covering_directive(stmt))) return false;
  if (stmt->kind == STMT_EXPRESSION) return assigns(stmt->expr, variable);
  if (stmt->kind == STMT_IF)
    return always_sets(stmt->body, variable) && always_sets(stmt->otherwise, variable);
  FOR_EACH(child, stmt->statements) {
    if (always_sets(child, variable)) return true;
  }
  return false;
}

static bool has_same_trips_throughout(const Context *context, const Stmt *inner,
                                      const Stmt *outer) {
  if (!inner->form) return false;
  const Expr *bounds[] = {inner->form->first, inner->form->limit, inner->form->step};
  for (int i = 0; i < COUNT_OF(bounds); i++)
    if (!launcher_can_run(context, bounds[i], false) || !is_fixed_in(context, bounds[i], outer))
      return false;
  return true;
}

/* Whether a statement sets the variable in every iteration of the loop around it, or in none. */
static bool sets_always_or_never(const Context *context, const Stmt *stmt, const Stmt *loop,
                                 const Variable *variable) {
  const Use *use = find_use(usage_of(context->analysis, stmt), variable);
  if (!use || !use->is_written || always_sets(stmt, variable)) return true;
  if (stmt->kind == STMT_FOR)
    return has_same_trips_throughout(context, stmt, loop) &&
           !has_crossing_jump(context, stmt->body) &&
           sets_always_or_never(context, stmt->body, loop, variable);
  FOR_EACH(child, stmt->statements) {
    if (!sets_always_or_never(context, child, loop, variable)) return false;
  }
  return stmt->kind == STMT_BLOCK;
}

bool has_last_value(const Context *context, const Stmt *loop, const Variable *variable) {
  const Usage *usage = usage_of(context->analysis, loop);
  if (!context->is_kernels || !is_named_scalar(find_use(usage, variable)) ||
      LIST_HAS(usage->globals, variable) || !is_fixed_in(context, loop->form->first, loop))
    return false;
  if (variable == loop->form->index) return true;
  return !find_statements(context->arena, loop, STMT_GOTO).count &&
         !has_crossing_jump(context, loop->body) &&
         sets_always_or_never(context, loop->body, loop, variable);
}
