/* Makes the statements that inference adds around a loop. Each has the loop's location. */
#ifndef INFER_BUILDING_H
#define INFER_BUILDING_H

#include "ir/stmt.h"

/* A new automatic variable like `model`, whose name ends in `suffix`. */
Variable *local_like(Arena *arena, const Variable *model, const char *suffix, Function *function);
/* Either part may be null. */
Stmt *stmt_beside(Arena *arena, const Stmt *loop, StmtKind kind, Expr *expr, Stmt *body);
Stmt *declaration(Arena *arena, const Stmt *loop, Variable *variable, Expr *value);
Stmt *assignment(Arena *arena, const Stmt *loop, Variable *variable, Expr *value);
void append(Arena *arena, Stmt *block, Stmt *stmt);
/* Takes the place of `old` in its parent. */
void replace_stmt(const Stmt *old, Stmt *replacement);
/* Puts a block around the two. */
void insert_before(Arena *arena, Stmt *stmt, Stmt *added);
void insert_after(Arena *arena, Stmt *stmt, Stmt *added);
/* In all of the statement but its directives. */
void replace_with_variable(Arena *arena, Stmt *stmt, const Expr *from, Variable *to);
void rename_variable(Arena *arena, Stmt *stmt, Variable *from, Variable *to);

#endif
