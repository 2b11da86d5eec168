/* Copies of statements, for passes that try another spelling of them. An expression never changes
 * once it is made, so a copy shares those that are not rewritten. */
#ifndef IR_REWRITE_H
#define IR_REWRITE_H

#include "ir/stmt.h"
#include "support/map.h"

/* A tree that stands where the original does, though its parent does not list it. `copies` gets the
 * copy of each statement. A copy that holds an EXPR_STATEMENTS can be changed without harm to the
 * original, but is not fit for use: its forms and atomics no longer share their code's nodes. */
Stmt *copy_stmt(Arena *arena, const Stmt *original, Map *copies);
/* With no node in common, for when an expression is to occur twice in one tree. */
Expr *copy_expr(Arena *arena, const Expr *expr);

/* A copy whose clauses of that kind leave the variable out. */
Directive *without_item(Arena *arena, const Directive *directive, ClauseKind kind,
                        const Variable *variable);

/* What to put in an expression's place, or null to go on to its operands. */
typedef Expr *(*Replacer)(void *context, const Expr *expr);

typedef struct {
  const Expr *from;
  Expr *to;
} Swap;

/* A Replacer, with a Swap, for every expression that is the same as `from`. */
Expr *swapped(void *swap, const Expr *expr);

/* Applies to every expression in a copy, except those of its directives. */
void rewrite_stmt(Arena *arena, Stmt *copy, Replacer replace, void *context);
/* The same for the statement's own expressions, and not those of statements inside it. */
void rewrite_head(Arena *arena, Stmt *copy, Replacer replace, void *context);
Expr *rewrite_expr(Arena *arena, Expr *expr, Replacer replace, void *context);
/* Whether a construct is of a kind that can be copied. */
bool can_copy(Arena *arena, const Stmt *construct);

#endif
