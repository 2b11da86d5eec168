#include "ir/verify.h"

#include "ir/queries.h"
#include "ir/walk.h"

#include <stdlib.h>

typedef struct {
  Arena *arena;
  Map seen;         /* Statements. */
  Map declarations; /* By variable, all that the tree has. */
  Map in_scope;
  const Stmt *at;
  const char *fault;
} Verifier;

static void require(Verifier *verifier, bool holds, const char *fault) {
  if (!holds && !verifier->fault)
    verifier->fault =
        arena_format(verifier->arena, "line %d: %s", verifier->at->location.line, fault);
}

static void check_stmt(Verifier *verifier, const Stmt *stmt, const Stmt *parent);

static bool check_expr(void *context, Expr *expr) {
  static const int operand_counts[EXPR_UNSUPPORTED + 1] = {
      [EXPR_UNARY] = 1,       [EXPR_BINARY] = 2,  [EXPR_ASSIGN] = 2,  [EXPR_INCREMENT] = 1,
      [EXPR_CONDITIONAL] = 3, [EXPR_CONVERT] = 1, [EXPR_ADDRESS] = 1, [EXPR_DEREFERENCE] = 1,
      [EXPR_SUBSCRIPT] = 2,   [EXPR_MEMBER] = 1};
  Verifier *verifier = context;
  int wanted = operand_counts[expr->kind];
  require(verifier, expr->type, "an expression has no type");
  require(verifier, !wanted || expr->operands.count == wanted, "an operand is missing");
  if (verifier->fault) return false;
  switch (expr->kind) {
  case EXPR_VARIABLE:
    require(verifier,
            !map_get(&verifier->declarations, expr->variable) ||
                map_get(&verifier->in_scope, expr->variable),
            "a variable is used outside its scope");
    break;
  case EXPR_ASSIGN:
  case EXPR_INCREMENT:
    require(verifier, is_lvalue(operand(expr, 0)), "a store has no lvalue");
    break;
  case EXPR_SUBSCRIPT:
  case EXPR_DEREFERENCE:
    require(verifier, operand(expr, 0)->type->kind == TYPE_POINTER, "no pointer is followed");
    break;
  case EXPR_MEMBER:
    require(verifier, operand(expr, 0)->type->kind == TYPE_RECORD, "a member has no record");
    break;
  case EXPR_STATEMENTS: check_stmt(verifier, expr->statements, expr->statements->parent); break;
  default: break;
  }
  return expr->kind != EXPR_STATEMENTS;
}

static void check_stmt(Verifier *verifier, const Stmt *stmt, const Stmt *parent) {
  if (!stmt) return;
  Arena *arena = verifier->arena;
  verifier->at = stmt;
  require(verifier, stmt->parent == parent, "a statement has the wrong parent");
  require(verifier, !map_get(&verifier->seen, stmt), "a statement occurs twice");
  map_put(arena, &verifier->seen, stmt, stmt);
  if (stmt->kind == STMT_DECLARE) map_put(arena, &verifier->in_scope, stmt->variable, stmt);
  if (stmt->kind == STMT_BREAK || stmt->kind == STMT_CONTINUE)
    require(verifier, jump_target(stmt), "a jump has no target");
  FOR_EACH(child, stmt->statements) check_stmt(verifier, child, stmt);

  const LoopForm *form = stmt->kind == STMT_FOR ? stmt->form : NULL;
  const Expr *own[] = {stmt->expr, stmt->step, form ? form->first : NULL, form ? form->limit : NULL,
                       form ? form->step : NULL};
  verifier->at = stmt;
  for (int i = 0; i < COUNT_OF(own); i++)
    walk_expr(&(Visitor){.expr = check_expr, .context = verifier}, own[i]);
  if (form)
    require(verifier, same_type(form->first->type, form->index->type),
            "a loop starts from another type than its index has");
  check_stmt(verifier, stmt->body, stmt);
  check_stmt(verifier, stmt->otherwise, stmt);
  FOR_EACH(child, stmt->statements) {
    while (child->kind == STMT_CASE || child->kind == STMT_LABEL) child = child->body;
    if (child->kind == STMT_DECLARE) map_put(arena, &verifier->in_scope, child->variable, NULL);
  }
}

const char *tree_fault(Arena *arena, const Stmt *root) {
  Verifier verifier = {.arena = arena};
  StmtList declarations = find_statements(arena, root, STMT_DECLARE);
  FOR_EACH(stmt, declarations) {
    if (stmt->variable->storage == STORAGE_AUTOMATIC)
      map_put(arena, &verifier.declarations, stmt->variable, stmt);
  }
  check_stmt(&verifier, root, root->parent);
  return verifier.fault;
}

void stop_at_fault(const char *name, const char *fault) {
  if (!fault) return;
  fprintf(stderr, "acc2gpu: error: in %s, %s. This is a bug in acc2gpu\n", name, fault);
  abort();
}

void verify_tree(Arena *arena, const Stmt *root, const char *name) {
  stop_at_fault(name, tree_fault(arena, root));
}
