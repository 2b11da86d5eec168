/* Visits the IR top down, in source order. Expressions in clauses are not visited. */
#ifndef IR_WALK_H
#define IR_WALK_H

#include "ir/stmt.h"

/* A callback may be null. It returns false to skip what is inside the node. */
typedef struct {
  bool (*stmt)(void *context, Stmt *stmt);
  bool (*expr)(void *context, Expr *expr);
  void *context;
} Visitor;

/* For `expr`, to leave out the statements inside GNU statement expressions. */
bool skip_expression(void *context, Expr *expr);

/* Both accept null. */
void walk_stmt(const Visitor *visitor, const Stmt *stmt);
void walk_expr(const Visitor *visitor, const Expr *expr);

/* Every such node in a tree, the root included, outer ones first. */
StmtList find_statements(Arena *arena, const Stmt *root, StmtKind kind);
StmtList all_statements(Arena *arena, const Stmt *root);
ExprList find_expressions(Arena *arena, const Stmt *root, ExprKind kind);
ExprList find_subexpressions(Arena *arena, const Expr *root, ExprKind kind);
/* With those in the bounds of the loops' private and reduced sections, which the code evaluates. */
ExprList find_evaluated(Arena *arena, const Stmt *root, ExprKind kind);

/* How often a tree names a variable. */
int count_names(Arena *arena, const Stmt *root, const Variable *variable);

#endif
