/* What transforms build and change trees with. */
#ifndef TRANSFORM_EDIT_H
#define TRANSFORM_EDIT_H

#include "ir/rewrite.h"

/* The expression in that type, with a conversion that shows wherever it is put. */
Expr *cast_to(Arena *arena, Type *type, Expr *expr);
/* The same for a value that takes a variable's place, spelt so that it hides no address. */
Expr *plain_value(Arena *arena, Type *type, Expr *value);
/* A copy of the node with these operands. `*&x` becomes `x`, and `*(p + i)` becomes `p[i]`. */
Expr *rebuilt_expr(Arena *arena, const Expr *expr, ExprList operands);
int count_nodes(const Expr *expr);

Stmt *declaration_stmt(Arena *arena, Location at, Variable *variable, Expr *value);
Stmt *assignment_stmt(Arena *arena, Location at, Variable *variable, Expr *value);
/* Makes these a block's statements, and it their parent. */
void fill_block(Stmt *block, StmtList statements);
void put_in_place_of(Stmt *old, Stmt *stmt);

#endif
