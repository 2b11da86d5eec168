/* Every mention of the variable must be one of a few that read no element and keep no address. A
 * data clause may copy the elements, but only to where nothing reads them either. */
#include "analysis/uses/scratch_arrays.h"

#include "analysis/cache.h"
#include "analysis/uses/escapes.h"
#include "analysis/uses/syntax.h"
#include "ir/walk.h"
#include "support/strings.h"

typedef struct {
  Arena *arena;
  const Variable *variable;
  StmtList known;
  Map harmless; /* Mentions. */
  bool is_open;
} Search;

static const Expr *uncast(const Expr *expr) {
  while (expr->kind == EXPR_CONVERT && expr->type->kind == TYPE_POINTER) expr = operand(expr, 0);
  return expr;
}

static bool calls(const Expr *expr, const char *names) {
  return expr->kind == EXPR_CALL && !expr->function->is_defined && expr->operands.count &&
         is_one_of(expr->function->name, names);
}

static bool is_null(const Expr *expr) {
  long long value;
  return constant_integer(uncast(expr), &value) && !value;
}

static bool is_fresh(const Expr *value) {
  return is_null(value) || calls(uncast(value), "malloc calloc aligned_alloc acc_malloc");
}

static void allow(Search *search, const Expr *mention) {
  map_put(search->arena, &search->harmless, uncast(mention), search);
}

static bool search_expr(void *context, Expr *expr) {
  Search *search = context;
  if ((expr->kind == EXPR_UNARY && expr->op == OP_NOT) || calls(expr, "free acc_free acc_delete"))
    allow(search, operand(expr, 0));
  if (expr->kind == EXPR_BINARY && (expr->op == OP_EQUAL || expr->op == OP_NOT_EQUAL) &&
      is_null(operand(expr, 1)))
    allow(search, operand(expr, 0));
  if (expr->kind == EXPR_ASSIGN && !expr->op) {
    const Expr *target = operand(expr, 0);
    while (target->kind == EXPR_SUBSCRIPT || target->kind == EXPR_MEMBER)
      target = uncast(operand(target, 0));
    if (target != operand(expr, 0)) allow(search, target);
  }
  search->is_open |= expr->kind == EXPR_UNSUPPORTED ||
                     (is_variable(expr, search->variable) && !map_get(&search->harmless, expr));
  return true;
}

static bool search_stmt(void *context, Stmt *stmt) {
  Search *search = context;
  if (LIST_HAS(search->known, stmt)) return false;
  const Expr *value = stored_value(stmt, search->variable);
  if (stmt->kind == STMT_EXPRESSION) {
    if (value && is_fresh(value)) allow(search, operand(stmt->expr, 0));
    if (calls(stmt->expr, "memset acc_create acc_copyin")) allow(search, operand(stmt->expr, 0));
  }
  search->is_open |= stmt->kind == STMT_UNSUPPORTED ||
                     (value && search->variable->type->kind == TYPE_POINTER && !is_fresh(value));
  ExprList reads =
      stmt->directive ? directive_reads(search->arena, stmt->directive) : (ExprList){0};
  FOR_EACH(read, reads) {
    if (read && read->kind != EXPR_VARIABLE)
      walk_expr(&(Visitor){search_stmt, search_expr, search}, read);
  }
  return true;
}

bool is_unread_outside(Analysis *analysis, const Variable *variable, StmtList statements) {
  const Stmt *body = variable->function ? variable->function->host_body : NULL;
  const Type *type = variable->type;
  if (!body || !is_inside(statements.items[0], body) || variable->is_address_taken ||
      variable->is_hidden || variable->storage == STORAGE_PARAMETER ||
      variable->storage == STORAGE_EXTERNAL ||
      (type->kind != TYPE_POINTER && type->kind != TYPE_ARRAY) || holds_pointer(type->element))
    return false;
  FOR_EACH(stmt, statements) {
    const Use *use = find_use(usage_of(analysis, stmt), variable);
    if (use && use->is_written && type->kind == TYPE_POINTER) return false;
  }
  Search search = {analysis->arena, variable, .known = statements};
  walk_stmt(&(Visitor){search_stmt, search_expr, &search}, body);
  return !search.is_open;
}
