#include "transform/edit.h"

#include "ir/queries.h"
#include "ir/walk.h"

Expr *cast_to(Arena *arena, Type *type, Expr *expr) {
  Expr *written = without_conversions(expr);
  bool has_type = same_type(expr->type, type);
  /* A bit-field is promoted by its width, whatever its type. */
  if (has_type && same_type(written->type, type) && !source_bit_field(written)) return written;
  Expr *cast = NEW(arena, Expr, .kind = EXPR_CONVERT, .type = type, .location = expr->location,
                   .is_explicit = true);
  LIST_ADD(arena, cast->operands, has_type && expr->kind == EXPR_CONVERT ? operand(expr, 0) : expr);
  return cast;
}

/* &a[i] is a + i, and a pointer needs no cast to gain const. Neither then hides where it leads. */
Expr *plain_value(Arena *arena, Type *type, Expr *value) {
  if (type->kind != TYPE_POINTER) return cast_to(arena, type, value);
  while (value->kind == EXPR_CONVERT && operand(value, 0)->type->kind == TYPE_POINTER &&
         same_type(operand(value, 0)->type->element, type->element))
    value = operand(value, 0);
  const Type *from = innermost_element(value->type->element),
             *to = innermost_element(type->element);
  if (!same_type(value->type->element, type->element) ||
      (value->kind == EXPR_CONVERT && operand(value, 0)->type->kind != TYPE_ARRAY) ||
      from->is_volatile != to->is_volatile || from->is_const > to->is_const)
    return cast_to(arena, type, value);
  if (value->kind != EXPR_ADDRESS || operand(value, 0)->kind != EXPR_SUBSCRIPT) return value;
  Expr *element = operand(value, 0);
  return binary_expr(arena, OP_ADD, value->type, operand(element, 0), operand(element, 1));
}

Expr *rebuilt_expr(Arena *arena, const Expr *expr, ExprList operands) {
  Expr *copy = arena_copy(arena, expr, sizeof *copy);
  copy->operands = operands;
  if (expr->kind != EXPR_DEREFERENCE) return copy;
  Expr *pointer = operands.items[0];
  if (pointer->kind == EXPR_ADDRESS &&
      operand(pointer, 0)->type->is_volatile == expr->type->is_volatile)
    return operand(pointer, 0);
  if (pointer->kind == EXPR_BINARY && pointer->op == OP_ADD &&
      operand(pointer, 0)->type->kind == TYPE_POINTER) {
    copy->kind = EXPR_SUBSCRIPT;
    copy->operands = pointer->operands;
  }
  return copy;
}

static bool count_node(void *count, Expr *expr) {
  (void)expr;
  ++*(int *)count;
  return true;
}

int count_nodes(const Expr *expr) {
  int count = 0;
  walk_expr(&(Visitor){.expr = count_node, .context = &count}, expr);
  return count;
}

Stmt *declaration_stmt(Arena *arena, Location at, Variable *variable, Expr *value) {
  return NEW(arena, Stmt, .kind = STMT_DECLARE, .location = at, .variable = variable,
             .expr = value);
}

Stmt *assignment_stmt(Arena *arena, Location at, Variable *variable, Expr *value) {
  Expr *assignment =
      binary_expr(arena, OP_NONE, variable->type, variable_expr(arena, variable), value);
  assignment->kind = EXPR_ASSIGN;
  return NEW(arena, Stmt, .kind = STMT_EXPRESSION, .location = at, .expr = assignment);
}

void fill_block(Stmt *block, StmtList statements) {
  block->statements = statements;
  FOR_EACH(stmt, statements) stmt->parent = block;
}

void put_in_place_of(Stmt *old, Stmt *stmt) {
  Stmt *parent = stmt->parent = old->parent;
  if (parent->body == old) parent->body = stmt;
  if (parent->otherwise == old) parent->otherwise = stmt;
  FOR_EACH(child, parent->statements) {
    if (child == old) parent->statements.items[child_index] = stmt;
  }
}
