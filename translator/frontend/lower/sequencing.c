/* The extents of a cast such as (double (*)[m]) are declared, with their values, before the whole
 * statement. Where that is too early or too seldom, they are assigned in the expression instead. */
#include "frontend/lower/lowering.h"

#include "ir/walk.h"

static bool find_hazard(void *context, Expr *expr) {
  bool *is_found = context;
  *is_found |= expr->kind == EXPR_DEREFERENCE || expr->kind == EXPR_SUBSCRIPT ||
               expr->op == OP_DIVIDE || expr->op == OP_REMAINDER;
  return !*is_found;
}

/* Whether it does no harm to evaluate it where the program does not. */
static bool is_harmless(const Expr *expr) {
  bool has_hazard = has_side_effects(expr);
  walk_expr(&(Visitor){.expr = find_hazard, .context = &has_hazard}, expr);
  return !has_hazard;
}

/* The extents that have been given a value since the current list had `first` statements. */
static StmtList extents_from(Lowering *lowering, int first) {
  StmtList found = {0}, *statements = lowering->place.statements;
  for (int i = first; statements && i < statements->count; i++)
    if (statements->items[i]->expr) LIST_ADD(lowering->arena, found, statements->items[i]);
  return found;
}

static int statement_count(const Lowering *lowering) {
  return lowering->place.statements ? lowering->place.statements->count : 0;
}

/* (extent = size, value) */
static Expr *assigned_in_place(Arena *arena, StmtList extents, Expr *value) {
  while (extents.count) {
    Stmt *declaration = extents.items[--extents.count];
    Expr *extent = variable_expr(arena, declaration->variable);
    Expr *assignment = binary_expr(arena, OP_NONE, extent->type, extent, declaration->expr);
    assignment->kind = EXPR_ASSIGN;
    declaration->expr = declaration->variable->size_expression = NULL;
    value = binary_expr(arena, OP_COMMA, value->type, assignment, value);
  }
  return value;
}

Expr *lower_expr_after(Lowering *lowering, const Expr *earlier, CXCursor cursor) {
  int first = statement_count(lowering);
  Expr *value = lower_expr(lowering, cursor);
  StmtList extents = extents_from(lowering, first);
  bool is_too_early = extents.count && has_side_effects(earlier);
  FOR_EACH(extent, extents) is_too_early |= !is_harmless(extent->expr);
  return is_too_early ? assigned_in_place(lowering->arena, extents, value) : value;
}

Expr *lower_repeated_expr(Lowering *lowering, CXCursor cursor) {
  int first = statement_count(lowering);
  Expr *value = lower_expr(lowering, cursor);
  return assigned_in_place(lowering->arena, extents_from(lowering, first), value);
}
