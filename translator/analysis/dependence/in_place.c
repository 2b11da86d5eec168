#include "analysis/dependence/in_place.h"

#include "analysis/cache.h"
#include "analysis/dependence/separation.h"
#include "analysis/uses/syntax.h"
#include "ir/queries.h"
#include "ir/walk.h"

enum { MOST_STORES = 32 };

static bool runs_once(const Stmt *stmt, const Stmt *body) {
  while (stmt && stmt != body && !is_loop(stmt)) stmt = stmt->parent;
  return stmt == body && !is_loop(stmt);
}

/* The load's value then reaches nothing but the store's, which therefore waits for it. */
static bool only_feeds(Arena *arena, const Reference *load, const Reference *store) {
  if (load->access.stmt != store->access.stmt || load->size != store->size ||
      !same_polynomial(load->address->bytes, store->address->bytes) ||
      load->address->root != ROOT_TARGET)
    return false;
  const Expr *value = operand(store->access.stmt->expr, 1);
  ExprList elements = find_subexpressions(arena, value, load->access.expr->kind),
           calls = find_subexpressions(arena, value, EXPR_CALL);
  FOR_EACH(call, calls) {
    if (call->function->body) return false;
  }
  return LIST_HAS(elements, load->access.expr) &&
         !find_subexpressions(arena, value, EXPR_ASSIGN).count &&
         !find_subexpressions(arena, value, EXPR_INCREMENT).count;
}

bool may_update_in_place(Analysis *analysis, const Stmt *body, VariablePair names,
                         Expr **condition) {
  Separation needs = {.trace = trace_of(analysis, body)};
  AccessList accesses = accesses_in(analysis, body);
  ReferenceList stores = {0}, loads = {0};
  const Usage *usage = usage_of(analysis, body);
  const Use *uses[] = {find_use(usage, names.first), find_use(usage, names.second)};
  if (!uses[0] || !uses[1] || uses[0]->escapes || uses[1]->escapes || usage->has_ordered_effect ||
      find_statements(analysis->arena, body, STMT_GOTO).count)
    return false;
  FOR_EACH(access, accesses) {
    Reference *reference = (Reference *)access;
    if (access->base == names.second && access->is_write) return false;
    if (access->base == names.second) LIST_ADD(analysis->arena, loads, reference);
    if (access->base != names.first) continue;
    if (!is_plain_store(needs.trace, reference) || !runs_once(access->stmt, body) ||
        stores.count == MOST_STORES)
      return false;
    FOR_EACH(earlier, stores) {
      if (!keep_apart(&needs, earlier, reference)) return false;
    }
    LIST_ADD(analysis->arena, stores, reference);
  }
  FOR_EACH(load, loads) {
    bool is_fed = false;
    FOR_EACH(store, stores) is_fed = is_fed || only_feeds(analysis->arena, load, store);
    if (!is_fed) return false;
  }
  *condition = checks_of(&needs).condition;
  return loads.count;
}
