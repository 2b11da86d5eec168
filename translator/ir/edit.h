/* What transforms build and change trees with. */
#ifndef IR_EDIT_H
#define IR_EDIT_H

#include "ir/rewrite.h"

/* The expression in that type, with a conversion that shows wherever it is put. */
Expr *cast_to(Arena *arena, Type *type, Expr *expr);
/* The same for a value that takes a variable's place, spelt so that it hides no address. */
Expr *plain_value(Arena *arena, Type *type, Expr *value);
/* A copy of the node with these operands. `*&x` becomes `x`, and `*(p + i)` becomes `p[i]`. */
Expr *rebuilt_expr(Arena *arena, const Expr *expr, ExprList operands);
int count_nodes(const Expr *expr);
/* Arithmetic or a comparison in `long`, on copies of the operands. */
Expr *long_expr(Arena *arena, Operator op, Expr *left, Expr *right);
/* `target op= value`, or with OP_NONE a plain assignment. */
Expr *store_expr(Arena *arena, Operator op, Expr *target, Expr *value);

Stmt *declaration_stmt(Arena *arena, Location at, Variable *variable, Expr *value);
Stmt *assignment_stmt(Arena *arena, Location at, Variable *variable, Expr *value);
/* Makes these a block's statements, and it their parent. */
void fill_block(Stmt *block, StmtList statements);
/* Whether a block's declarations mean the same in the one around it, where those in the set are.
 * Adds its own. */
bool can_lose_braces(Arena *arena, const Stmt *block, Map *declared);
/* A copy with no node in common, and new variables for those that it declares. `values` has what
 * takes the place of others, and gets those too. Directives are not rewritten. */
Stmt *renamed_copy(Arena *arena, const Stmt *stmt, Map *values, Map *copies);
/* Makes a loop a counted one, which declares its index. */
void set_header(Arena *arena, Stmt *loop, LoopForm form);
void put_in_place_of(Stmt *old, Stmt *stmt);

#endif
