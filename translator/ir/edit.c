#include "ir/edit.h"

#include "ir/queries.h"
#include "ir/walk.h"

Expr *cast_to(Arena *arena, Type *type, Expr *expr) {
  Expr *written = without_conversions(expr);
  bool has_type = same_type(expr->type, type);
  /* A bit-field is promoted by its width, whatever its type. */
  if (has_type && same_type(written->type, type) && !source_bit_field(written)) return written;
  Expr *cast = NEW(arena, Expr, .kind = EXPR_CONVERT, .type = type, .location = expr->location,
                   .is_explicit = true, .is_added = is_integer(type) && is_integer(written->type));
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

Expr *long_expr(Arena *arena, Operator op, Expr *left, Expr *right) {
  long long term;
  if (op == OP_ADD && constant_integer(left, &term) && !term)
    return cast_to(arena, long_type(), copy_expr(arena, right));
  if (op == OP_SUBTRACT && constant_integer(right, &term) && !term)
    return cast_to(arena, long_type(), copy_expr(arena, left));
  return binary_expr(arena, op, op >= OP_AND && op <= OP_NOT_EQUAL ? int_type() : long_type(),
                     cast_to(arena, long_type(), copy_expr(arena, left)),
                     cast_to(arena, long_type(), copy_expr(arena, right)));
}

Expr *store_expr(Arena *arena, Operator op, Expr *target, Expr *value) {
  Expr *store = binary_expr(arena, op, target->type, target, value);
  store->kind = EXPR_ASSIGN;
  return store;
}

Stmt *declaration_stmt(Arena *arena, Location at, Variable *variable, Expr *value) {
  return NEW(arena, Stmt, .kind = STMT_DECLARE, .location = at, .variable = variable,
             .expr = value);
}

Stmt *assignment_stmt(Arena *arena, Location at, Variable *variable, Expr *value) {
  Expr *assignment = store_expr(arena, OP_NONE, variable_expr(arena, variable), value);
  return NEW(arena, Stmt, .kind = STMT_EXPRESSION, .location = at, .expr = assignment);
}

void fill_block(Stmt *block, StmtList statements) {
  block->statements = statements;
  FOR_EACH(stmt, statements) stmt->parent = block;
}

/* `restrict` and the cache directive hold only within their block. */
bool can_lose_braces(Arena *arena, const Stmt *block, Map *declared) {
  bool can = true;
  FOR_EACH(stmt, block->statements) {
    can &= stmt->kind != STMT_STANDALONE && stmt->kind != STMT_CASE;
    if (stmt->kind != STMT_DECLARE) continue;
    const Variable *variable = stmt->variable;
    can &=
        !map_get(declared, variable) && !variable->type->is_restrict && !variable->size_expression;
    map_put(arena, declared, variable, stmt);
  }
  return can;
}

typedef struct {
  Arena *arena;
  const Map *values;
} Renamer;

static Expr *renamed(void *context, const Expr *expr) {
  const Renamer *renamer = context;
  bool has_variable = expr->kind == EXPR_VARIABLE || expr->kind == EXPR_COMPOUND_LITERAL;
  const Expr *value = has_variable ? map_get(renamer->values, expr->variable) : NULL;
  if (expr->operands.count && !value) return NULL;
  Expr *copy = copy_expr(renamer->arena, value && !expr->operands.count ? value : expr);
  copy->location = expr->location;
  if (expr->kind == EXPR_COMPOUND_LITERAL) {
    copy->variable = value->variable;
    copy->operands.items[0] = rewrite_expr(renamer->arena, operand(expr, 0), renamed, context);
  }
  return copy;
}

Stmt *renamed_copy(Arena *arena, const Stmt *stmt, Map *values, Map *copies) {
  Stmt *copy = copy_stmt(arena, stmt, copies);
  StmtList declarations = find_statements(arena, copy, STMT_DECLARE);
  FOR_EACH(declaration, declarations) {
    Variable *variable = arena_copy(arena, declaration->variable, sizeof *variable);
    /* A const one's value may have been another index's. */
    if (is_scalar(variable->type)) variable->constant_value = NULL;
    map_put(arena, values, declaration->variable, variable_expr(arena, variable));
    declaration->variable = variable;
  }
  rewrite_stmt(arena, copy, renamed, &(Renamer){arena, values});
  StmtList loops = find_statements(arena, copy, STMT_FOR);
  FOR_EACH(loop, loops) {
    const Expr *index = loop->form ? map_get(values, loop->form->index) : NULL;
    if (index) loop->form->index = index->variable;
  }
  return copy;
}

void set_header(Arena *arena, Stmt *loop, LoopForm form) {
  loop->form = arena_copy(arena, &form, sizeof form);
  loop->statements = (StmtList){0};
  LIST_ADD(arena, loop->statements,
           declaration_stmt(arena, loop->location, form.index, form.first));
  LIST_LAST(loop->statements)->parent = loop;
  loop->expr = binary_expr(
      arena, form.comparison, int_type(),
      converted_expr(arena, form.limit->type, variable_expr(arena, form.index)), form.limit);
  loop->step =
      binary_expr(arena, OP_ADD, form.index->type, variable_expr(arena, form.index), form.step);
  loop->step->kind = EXPR_ASSIGN;
}

void put_in_place_of(Stmt *old, Stmt *stmt) {
  Stmt *parent = stmt->parent = old->parent;
  if (parent->body == old) parent->body = stmt;
  if (parent->otherwise == old) parent->otherwise = stmt;
  FOR_EACH(child, parent->statements) {
    if (child == old) parent->statements.items[child_index] = stmt;
  }
}
