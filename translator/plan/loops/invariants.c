#include "plan/loops/invariants.h"

#include "ir/queries.h"
#include "ir/walk.h"

static bool reads_elements(const Context *context, const Expr *expr) {
  const Usage *usage = usage_of_expr(context->analysis, expr);
  FOR_EACH(use, usage->uses) {
    if (use->variable->type->kind == TYPE_ARRAY) return true;
  }
  return usage->reads_indirectly;
}

/* The search for loads of scalars sees neither a struct passed whole nor into statements. */
static bool hides_loads(const Context *context, const Expr *expr) {
  if (expr->kind == EXPR_STATEMENTS) return reads_elements(context, expr);
  if (expr->kind != EXPR_CALL) return false;
  FOR_EACH(argument, expr->operands) {
    if (argument->type->kind == TYPE_RECORD && reads_elements(context, argument)) return true;
  }
  return usage_of_expr(context->analysis, expr)->reads_indirectly;
}

bool keeps_loads(const Context *context, const Expr *expr, const Stmt *loop) {
  if (!expr) return true;
  if (hides_loads(context, expr)) return false;
  if (expr->kind == EXPR_ADDRESS)
    expr = operand(expr, 0);
  else if (is_indirect(expr) && is_scalar(expr->type) &&
           may_change_load(context->analysis, loop, expr))
    return false;
  FOR_EACH(child, expr->operands) {
    if (!keeps_loads(context, child, loop)) return false;
  }
  return true;
}

bool is_division_by_variable(const Expr *expr) {
  long long divisor;
  return expr->kind == EXPR_BINARY && (expr->op == OP_DIVIDE || expr->op == OP_REMAINDER) &&
         is_integer(expr->type) && !constant_integer(operand(expr, 1), &divisor);
}

bool divides_by_variable(const Context *context, const Expr *expr) {
  ExprList operations = find_subexpressions(context->arena, expr, EXPR_BINARY);
  FOR_EACH(operation, operations) {
    if (is_division_by_variable(operation)) return true;
  }
  return false;
}

bool bounds_may_trap(const Context *context, const Stmt *loop) {
  return divides_by_variable(context, loop->form->first) ||
         divides_by_variable(context, loop->form->limit) ||
         divides_by_variable(context, loop->form->step);
}

/* Through the same pointer, by -> or by a constant subscript. */
static bool always_loads_beside(const Expr *bound, const Expr *part, const Expr *load) {
  long long place;
  bool is_near = load->kind == EXPR_DEREFERENCE || constant_integer(operand(load, 1), &place);
  if (part->kind == load->kind && is_near && same_expr(operand(part, 0), operand(load, 0)))
    return is_always_evaluated(bound, part);
  FOR_EACH(child, part->operands) {
    if (child && always_loads_beside(bound, child, load)) return true;
  }
  return false;
}

bool loads_may_fault(const Expr *expr, const Stmt *loop) {
  if (!expr) return false;
  const Expr *limit = loop->form->limit;
  bool is_through_pointer =
      (expr->kind == EXPR_SUBSCRIPT || expr->kind == EXPR_DEREFERENCE) && !enclosing_variable(expr);
  if (is_through_pointer && !always_loads_beside(limit, limit, expr)) return true;
  FOR_EACH(child, expr->operands) {
    if (loads_may_fault(child, loop)) return true;
  }
  return false;
}

bool has_invariant_bounds(const Context *context, const Stmt *inner, const Stmt *outer) {
  const Expr *bounds[] = {inner->form->first, inner->form->limit, inner->form->step};
  for (int i = 0; i < COUNT_OF(bounds); i++)
    if (!is_fixed_in(context, bounds[i], outer) || !keeps_loads(context, bounds[i], outer) ||
        loads_may_fault(bounds[i], outer))
      return false;
  return !bounds_may_trap(context, inner);
}
