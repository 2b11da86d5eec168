/* Small questions that the IR answers by itself, with no Analysis. */
#ifndef ANALYSIS_USES_SYNTAX_H
#define ANALYSIS_USES_SYNTAX_H

#include "ir/stmt.h"

static inline bool has_static_storage(const Variable *variable) {
  return variable->storage == STORAGE_STATIC || variable->storage == STORAGE_EXTERNAL;
}

static inline bool is_loop(const Stmt *stmt) {
  return stmt->kind == STMT_FOR || stmt->kind == STMT_WHILE || stmt->kind == STMT_DO;
}

static inline bool is_compute_construct(const Stmt *stmt) {
  return stmt->kind == STMT_CONSTRUCT && is_compute_directive(stmt->directive);
}

static inline bool is_variable(const Expr *expr, const Variable *variable) {
  return expr->kind == EXPR_VARIABLE && expr->variable == variable;
}

/* Whether C defines a step past the end of an index's type. */
static inline bool wraps_around(const Type *type) {
  return type->kind == TYPE_INTEGER &&
         (!type->is_signed || type->is_told_to_wrap || type->size < int_type()->size);
}

const Stmt *function_body_of(const Stmt *stmt);
/* Null if the statement holds no label of that name. */
const Stmt *find_label(Arena *arena, const Stmt *root, const char *name);
/* The indices and whole variables that a statement's own directive makes private. */
VariableList privatized_variables(Arena *arena, const Stmt *stmt);
/* What a directive evaluates where it stands. A data clause does not read its variables. */
ExprList directive_reads(Arena *arena, const Directive *directive);
/* The `e` of a statement `v = e;` or `T v = e;`, else null. */
const Expr *stored_value(const Stmt *stmt, const Variable *variable);
/* A scalar, or a struct with no array in it: loop_scalars judges these, and not subscripts. */
bool is_plain(const Type *type);
/* Whether converting an arithmetic value keeps it exactly. */
bool preserves_value(const Type *from, const Type *to);
/* Looks through conversions that do. */
const Expr *exact_value(const Expr *expr);

#endif
