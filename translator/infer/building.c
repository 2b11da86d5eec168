#include "infer/building.h"

#include "ir/rewrite.h"

Variable *local_like(Arena *arena, const Variable *model, const char *suffix, Function *function) {
  Type *type = unqualified_type(arena, model->type);
  return NEW(arena, Variable, .name = arena_format(arena, "%s_%s", model->name, suffix),
             .type = type, .declared_type = type, .location = model->location, .function = function,
             .is_address_taken = model->is_address_taken);
}

Stmt *stmt_beside(Arena *arena, const Stmt *loop, StmtKind kind, Expr *expr, Stmt *body) {
  Stmt *stmt = NEW(arena, Stmt, .kind = kind, .location = loop->location, .span = loop->span,
                   .expr = expr, .body = body);
  if (body) body->parent = stmt;
  return stmt;
}

Stmt *declaration(Arena *arena, const Stmt *loop, Variable *variable, Expr *value) {
  Stmt *stmt = stmt_beside(arena, loop, STMT_DECLARE, value, NULL);
  stmt->variable = variable;
  return stmt;
}

Stmt *assignment(Arena *arena, const Stmt *loop, Variable *variable, Expr *value) {
  Expr *store = binary_expr(arena, OP_NONE, variable->type, variable_expr(arena, variable), value);
  store->kind = EXPR_ASSIGN;
  return stmt_beside(arena, loop, STMT_EXPRESSION, store, NULL);
}

void append(Arena *arena, Stmt *block, Stmt *stmt) {
  LIST_ADD(arena, block->statements, stmt);
  stmt->parent = block;
}

void replace_stmt(const Stmt *old, Stmt *replacement) {
  Stmt *parent = replacement->parent = old->parent;
  if (parent->body == old) parent->body = replacement;
  if (parent->otherwise == old) parent->otherwise = replacement;
  FOR_EACH(child, parent->statements) {
    if (child == old) parent->statements.items[child_index] = replacement;
  }
}

static Stmt *block_in_place_of(Arena *arena, const Stmt *stmt) {
  Stmt *block = stmt_beside(arena, stmt, STMT_BLOCK, NULL, NULL);
  replace_stmt(stmt, block);
  return block;
}

void insert_before(Arena *arena, Stmt *stmt, Stmt *added) {
  Stmt *block = block_in_place_of(arena, stmt);
  append(arena, block, added);
  if (stmt->kind != STMT_BLOCK)
    append(arena, block, stmt);
  else
    FOR_EACH(child, stmt->statements) append(arena, block, child);
}

void insert_after(Arena *arena, Stmt *stmt, Stmt *added) {
  Stmt *block = block_in_place_of(arena, stmt);
  append(arena, block, stmt);
  append(arena, block, added);
}

typedef struct {
  Arena *arena;
  const Expr *from;
  Variable *to;
} Renaming;

static Expr *renamed(void *context, const Expr *expr) {
  const Renaming *renaming = context;
  if (!same_expr(expr, renaming->from)) return NULL;
  Expr *name = variable_expr(renaming->arena, renaming->to);
  name->location = expr->location;
  return name;
}

void replace_with_variable(Arena *arena, Stmt *stmt, const Expr *from, Variable *to) {
  rewrite_stmt(arena, stmt, renamed, &(Renaming){arena, from, to});
}

void rename_variable(Arena *arena, Stmt *stmt, Variable *from, Variable *to) {
  replace_with_variable(arena, stmt, variable_expr(arena, from), to);
}
