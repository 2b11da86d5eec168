#include "analysis/uses/syntax.h"

#include "ir/walk.h"

#include <string.h>

const Stmt *function_body_of(const Stmt *stmt) {
  while (stmt->parent) stmt = stmt->parent;
  return stmt;
}

const Stmt *find_label(Arena *arena, const Stmt *root, const char *name) {
  StmtList labels = find_statements(arena, root, STMT_LABEL);
  FOR_EACH(label, labels) {
    if (!strcmp(label->text, name)) return label;
  }
  return NULL;
}

/* The loops that a loop's directive covers, itself first. */
static StmtList associated_loops(Arena *arena, const Stmt *loop) {
  StmtList loops = {0};
  int count = associated_loop_count(loop->directive);
  for (; loop && loops.count < count; loop = nested_loop(loop))
    LIST_ADD(arena, loops, (Stmt *)loop);
  return loops;
}

VariableList privatized_variables(Arena *arena, const Stmt *stmt) {
  VariableList variables = {0};
  if (!stmt->directive) return variables;
  FOR_EACH(clause, stmt->directive->clauses) {
    if (clause->kind != CLAUSE_PRIVATE) continue;
    FOR_EACH(item, clause->items) {
      const Expr *base = item->base.expr;
      bool is_target = item->bounds.count && item->variable->type->kind == TYPE_POINTER;
      if (!is_target && (!base || base->kind != EXPR_MEMBER))
        LIST_ADD(arena, variables, item->variable);
    }
  }
  if (stmt->kind != STMT_FOR) return variables;
  StmtList loops = associated_loops(arena, stmt);
  FOR_EACH(loop, loops) {
    if (loop->kind == STMT_FOR && loop->form) LIST_ADD(arena, variables, loop->form->index);
  }
  return variables;
}

ExprList directive_reads(Arena *arena, const Directive *directive) {
  ExprList reads = {0};
  FOR_EACH(clause, directive->clauses) {
    FOR_EACH(value, clause->values) LIST_ADD(arena, reads, value.expr);
    LIST_ADD(arena, reads, clause->device_number.expr);
    LIST_ADD(arena, reads, clause->static_chunk.expr);
    FOR_EACH(item, clause->items) {
      Expr *base = item->base.expr;
      bool is_address = base && (base->kind != EXPR_VARIABLE || base->type->kind == TYPE_POINTER);
      bool is_private = clause->kind == CLAUSE_PRIVATE;
      if (clause->kind == CLAUSE_REDUCTION || (is_address && !is_private))
        LIST_ADD(arena, reads, base);
      FOR_EACH(bounds, item->bounds) {
        LIST_ADD(arena, reads, bounds.start.expr);
        LIST_ADD(arena, reads, bounds.length.expr);
      }
    }
  }
  return reads;
}

const Expr *stored_value(const Stmt *stmt, const Variable *variable) {
  const Expr *expr = stmt->expr;
  if (stmt->kind == STMT_DECLARE)
    return stmt->variable == variable && !has_static_storage(variable) ? expr : NULL;
  bool is_store = stmt->kind == STMT_EXPRESSION && expr->kind == EXPR_ASSIGN && expr->op == OP_NONE;
  return is_store && is_variable(operand(expr, 0), variable) ? operand(expr, 1) : NULL;
}

bool is_plain(const Type *type) {
  if (type->kind != TYPE_RECORD) return type->kind != TYPE_ARRAY;
  FOR_EACH(field, type->record->fields) {
    if (!is_plain(field->type)) return false;
  }
  return true;
}

bool preserves_value(const Type *from, const Type *to) {
  if (from->kind == TYPE_BOOL) return is_arithmetic(to);
  if (from->kind == TYPE_INTEGER && to->kind == TYPE_INTEGER)
    return from->is_signed == to->is_signed ? to->size >= from->size
                                            : to->is_signed && to->size > from->size;
  if (from->kind == TYPE_INTEGER) return to->kind == TYPE_FLOAT && to->size >= 2 * from->size;
  return is_arithmetic(from) && from->kind == to->kind && to->size >= from->size;
}

const Expr *exact_value(const Expr *expr) {
  while (expr->kind == EXPR_CONVERT && preserves_value(operand(expr, 0)->type, expr->type))
    expr = operand(expr, 0);
  return expr;
}
