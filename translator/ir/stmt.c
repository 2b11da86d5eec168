#include "ir/stmt.h"

unsigned named_levels(const Directive *directive) {
  return (find_clause(directive, CLAUSE_GANG) ? LEVEL_GANG : 0U) |
         (find_clause(directive, CLAUSE_WORKER) ? LEVEL_WORKER : 0U) |
         (find_clause(directive, CLAUSE_VECTOR) ? LEVEL_VECTOR : 0U);
}

const char *level_name(unsigned levels) {
  return levels & LEVEL_GANG     ? "gang"
         : levels & LEVEL_WORKER ? "worker"
         : levels                ? "vector"
                                 : "seq";
}

int associated_loop_count(const Directive *directive) {
  const Clause *collapse = find_clause(directive, CLAUSE_COLLAPSE);
  const Clause *tile = find_clause(directive, CLAUSE_TILE);
  int count = collapse && collapse->count > 1 ? collapse->count : 1;
  return tile && tile->values.count > count ? tile->values.count : count;
}

Directive *covering_directive(const Stmt *loop) {
  int depth = 0;
  for (const Stmt *outer = loop; outer; outer = outer->parent) {
    if (outer->kind == STMT_BLOCK) continue;
    if (outer->kind != STMT_FOR) return NULL;
    if (outer->directive)
      return depth < associated_loop_count(outer->directive) ? outer->directive : NULL;
    depth++;
  }
  return NULL;
}

/* Counts the loops that only braces enclose, and keeps the last. */
static int count_loops(const Stmt *stmt, Stmt **loop) {
  if (stmt->kind == STMT_FOR) *loop = (Stmt *)stmt;
  if (stmt->kind != STMT_BLOCK) return stmt->kind == STMT_FOR;
  int count = 0;
  FOR_EACH(child, stmt->statements) count += count_loops(child, loop);
  return count;
}

Stmt *nested_loop(const Stmt *loop) {
  Stmt *inner = NULL;
  return count_loops(loop->body, &inner) == 1 ? inner : NULL;
}

Stmt *without_braces(const Stmt *stmt) {
  while (stmt && stmt->kind == STMT_BLOCK && stmt->statements.count == 1)
    stmt = stmt->statements.items[0];
  return (Stmt *)stmt;
}

bool is_inside(const Stmt *stmt, const Stmt *ancestor) {
  while (stmt && stmt != ancestor) stmt = stmt->parent;
  return stmt != NULL;
}

Stmt *jump_target(const Stmt *jump) {
  for (Stmt *stmt = jump->parent; stmt; stmt = stmt->parent)
    if (stmt->kind == STMT_FOR || stmt->kind == STMT_WHILE || stmt->kind == STMT_DO ||
        (stmt->kind == STMT_SWITCH && jump->kind != STMT_CONTINUE))
      return stmt;
  return NULL;
}

Stmt *enclosing_compute(const Stmt *stmt) {
  for (; stmt; stmt = stmt->parent)
    if (stmt->kind == STMT_CONSTRUCT && is_compute_directive(stmt->directive)) return (Stmt *)stmt;
  return NULL;
}

bool is_declared_independent(const Stmt *loop, bool is_in_kernels) {
  const Directive *directive = loop->kind == STMT_FOR ? covering_directive(loop) : NULL;
  if (!directive || find_clause(directive, CLAUSE_SEQ) || find_clause(directive, CLAUSE_AUTO))
    return false;
  return !is_in_kernels || directive->is_from_parallel ||
         find_clause(directive, CLAUSE_INDEPENDENT);
}

bool has_same_trips(const LoopForm *a, const LoopForm *b) {
  return a->comparison == b->comparison && same_type(a->index->type, b->index->type) &&
         same_expr(a->first, b->first) && same_expr(a->limit, b->limit) &&
         same_expr(a->step, b->step);
}
