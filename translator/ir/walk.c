#include "ir/walk.h"

void walk_expr(const Visitor *visitor, const Expr *expr) {
  if (!expr || (visitor->expr && !visitor->expr(visitor->context, (Expr *)expr))) return;
  FOR_EACH(child, expr->operands) walk_expr(visitor, child);
  if (expr->kind == EXPR_STATEMENTS) walk_stmt(visitor, expr->statements);
}

bool skip_expression(void *context, Expr *expr) {
  (void)context, (void)expr;
  return false;
}

void walk_stmt(const Visitor *visitor, const Stmt *stmt) {
  if (!stmt || (visitor->stmt && !visitor->stmt(visitor->context, (Stmt *)stmt))) return;
  FOR_EACH(child, stmt->statements) walk_stmt(visitor, child);
  if (stmt->kind == STMT_DO) walk_stmt(visitor, stmt->body);
  walk_expr(visitor, stmt->expr);
  walk_expr(visitor, stmt->step);
  if (stmt->kind != STMT_DO) walk_stmt(visitor, stmt->body);
  walk_stmt(visitor, stmt->otherwise);
}

typedef struct {
  Arena *arena;
  unsigned kind;
  StmtList statements;
  ExprList expressions;
} Search;

static bool collect_stmt(void *context, Stmt *stmt) {
  Search *search = context;
  if (stmt->kind == search->kind) LIST_ADD(search->arena, search->statements, stmt);
  return true;
}

static bool collect_expr(void *context, Expr *expr) {
  Search *search = context;
  if (expr->kind == search->kind) LIST_ADD(search->arena, search->expressions, expr);
  return true;
}

StmtList find_statements(Arena *arena, const Stmt *root, StmtKind kind) {
  Search search = {.arena = arena, .kind = kind};
  walk_stmt(&(Visitor){.stmt = collect_stmt, .context = &search}, root);
  return search.statements;
}

static bool collect_any_stmt(void *context, Stmt *stmt) {
  Search *search = context;
  LIST_ADD(search->arena, search->statements, stmt);
  return true;
}

StmtList all_statements(Arena *arena, const Stmt *root) {
  Search search = {.arena = arena};
  walk_stmt(&(Visitor){.stmt = collect_any_stmt, .context = &search}, root);
  return search.statements;
}

ExprList find_expressions(Arena *arena, const Stmt *root, ExprKind kind) {
  Search search = {.arena = arena, .kind = kind};
  walk_stmt(&(Visitor){.expr = collect_expr, .context = &search}, root);
  return search.expressions;
}

ExprList find_subexpressions(Arena *arena, const Expr *root, ExprKind kind) {
  Search search = {.arena = arena, .kind = kind};
  walk_expr(&(Visitor){.expr = collect_expr, .context = &search}, root);
  return search.expressions;
}

static bool collect_in_bounds(void *context, Stmt *stmt) {
  if (stmt->kind != STMT_FOR || !stmt->directive) return true;
  const Visitor visitor = {.expr = collect_expr, .context = context};
  FOR_EACH(clause, stmt->directive->clauses)
    FOR_EACH(item, clause->items)
      FOR_EACH(bounds, item->bounds) {
        walk_expr(&visitor, bounds.start.expr);
        walk_expr(&visitor, bounds.length.expr);
      }
  return true;
}

ExprList find_evaluated(Arena *arena, const Stmt *root, ExprKind kind) {
  Search search = {.arena = arena, .kind = kind};
  walk_stmt(&(Visitor){collect_in_bounds, collect_expr, &search}, root);
  return search.expressions;
}

int count_names(Arena *arena, const Stmt *root, const Variable *variable) {
  int count = 0;
  ExprList names = find_expressions(arena, root, EXPR_VARIABLE);
  FOR_EACH(name, names) count += name->variable == variable;
  return count;
}
