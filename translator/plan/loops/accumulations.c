#include "plan/loops/accumulations.h"

#include "ir/queries.h"
#include "ir/walk.h"

/* In `x = x + a - b`, the second x. */
static Expr *leftmost_term(Expr *sum) {
  Expr *term = without_conversions(sum);
  if (term->kind != EXPR_BINARY || (term->op != OP_ADD && term->op != OP_SUBTRACT)) return NULL;
  Expr *deeper = leftmost_term(operand(term, 0));
  return deeper ? deeper : without_conversions(operand(term, 0));
}

static bool is_summable(const Expr *assignment) {
  const Type *type = assignment->type,
             *computed = without_conversions(operand(assignment, 1))->type;
  if (operand(assignment, 0)->type->is_volatile || type->size < 4 || type->size > 8) return false;
  return type->kind == TYPE_FLOAT ? computed->kind != TYPE_COMPLEX
                                  : type->kind == TYPE_INTEGER && is_integer(computed);
}

/* The occurrences of the element that a statement adds to, or none. */
static ExprList added_element(Arena *arena, const Access *write) {
  ExprList found = {0};
  Expr *update = write->stmt->kind == STMT_EXPRESSION ? write->stmt->expr : NULL;
  if (!update || update->kind != EXPR_ASSIGN || operand(update, 0) != write->expr ||
      write->expr->kind != EXPR_SUBSCRIPT || may_be_unaligned(write->expr) || !is_summable(update))
    return found;
  Expr *again = update->op == OP_NONE ? leftmost_term(operand(update, 1)) : NULL;
  if (again && same_expr(again, write->expr))
    LIST_ADD(arena, found, again);
  else if (update->op != OP_ADD && update->op != OP_SUBTRACT)
    return found;
  LIST_ADD(arena, found, write->expr);
  return found;
}

static bool stays_put(const Context *context, const Access *write, const Stmt *loop) {
  const Usage *inside = usage_of(context->analysis, loop);
  FOR_EACH(use, usage_of_expr(context->analysis, write->expr)->uses) {
    const Use *in_loop = find_use(inside, use->variable);
    bool is_own_array = use->variable == write->base && write->base->type->kind == TYPE_ARRAY;
    if (in_loop->is_declared_here || (in_loop->is_written && !is_own_array)) return false;
  }
  return true;
}

static bool find_loop(void *is_found, Stmt *stmt) {
  *(bool *)is_found |= stmt->kind == STMT_FOR;
  return !*(bool *)is_found;
}

static bool holds_loop(const Stmt *stmt) {
  bool is_found = false;
  walk_stmt(&(Visitor){.stmt = find_loop, .context = &is_found}, stmt);
  return is_found;
}

static bool has_plain_body(const Context *context, const Stmt *loop) {
  const Usage *usage = usage_of(context->analysis, loop);
  if (usage->callees.count || usage->has_ordered_effect || usage->reads_unnamed_memory ||
      usage->writes_unnamed_memory || holds_loop(loop->body) ||
      has_crossing_jump(context, loop->body))
    return false;
  FOR_EACH(use, usage->uses) {
    if (use->escapes || use->is_address_taken) return false;
    /* Such a scalar could be the element itself. */
    if (is_scalar(use->variable->type) && is_pointed_to(context->analysis, loop, use->variable))
      return false;
  }
  const LoopScalars *scalars = loop_scalars(context->analysis, loop);
  FOR_EACH(reduction, scalars->reductions) {
    if (!is_arithmetic(reduction.variable->type)) return false;
  }
  return !scalars->carried.count;
}

static bool is_from_host(const Context *context, const Variable *variable) {
  return variable && find_capture(context->region, variable) &&
         !gang_storage_item(context, variable) &&
         (variable->type->kind == TYPE_ARRAY ||
          !find_use(usage_of(context->analysis, context->scope), variable)->is_written);
}

const Accumulations *find_accumulations(const Context *context, const Stmt *loop) {
  Arena *arena = context->arena;
  if (!context->region || !has_plain_body(context, loop)) return NULL;
  Accumulations *found = NEW(arena, Accumulations, .dependence.verdict = INDEPENDENT);
  AccessList accesses = accesses_in(context->analysis, loop);
  FOR_EACH(write, accesses) {
    if (!write->is_write) continue;
    ExprList element = added_element(arena, write);
    if (!element.count || !is_from_host(context, write->base) || !stays_put(context, write, loop))
      return NULL;
    LIST_ADD(arena, found->elements, element);
    FOR_EACH(other, accesses) {
      if (LIST_HAS(element, other->expr)) continue;
      if (other->base == write->base || !is_from_host(context, other->base)) return NULL;
      if (may_alias(context->analysis, context->scope, write->base, other->base))
        LIST_ADD(arena, found->dependence.disjoint, (VariablePair){write->base, other->base});
    }
  }
  return found->elements.count ? found : NULL;
}
