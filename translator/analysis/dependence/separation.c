#include "analysis/dependence/separation.h"

#include "analysis/algebra/bounds.h"
#include "analysis/algebra/host_values.h"
#include "ir/queries.h"

static bool has_bounds(const Trace *trace, const Address *address) {
  return address->root != ROOT_OPAQUE && !address->home &&
         find_use(trace->usage, address->variable) &&
         (address->root == ROOT_TARGET || address->variable->type->kind == TYPE_ARRAY);
}

bool is_plain_store(const Trace *trace, const Reference *store) {
  const Access *access = &store->access;
  const Stmt *stmt = access->stmt;
  const Type *type = access->expr->type;
  return access->is_write && !access->is_read && !access->is_atomic &&
         stmt->kind == STMT_EXPRESSION && stmt->expr->kind == EXPR_ASSIGN &&
         operand(stmt->expr, 0) == access->expr && (is_integer(type) || type->kind == TYPE_FLOAT) &&
         !has_side_effects(access->expr) && has_bounds(trace, store->address) &&
         !store->address->is_closed && store->address->bytes;
}

bool require_gap(Separation *separation, const Polynomial *bytes, long size) {
  Algebra *algebra = &separation->trace->algebra;
  if (!bytes || is_zero(bytes) || !is_host_value(bytes)) return false;
  const Polynomial *room =
      plus(algebra, times(algebra, bytes, bytes->terms[0].coefficient > 0 ? 1 : -1), -size);
  long spare;
  if (!room || is_constant(room, &spare)) return room && spare >= 0;
  add_condition(algebra, &separation->conditions, room);
  return true;
}

bool keep_arrays_apart(Separation *separation, const Reference *a, const Reference *b) {
  const Trace *trace = separation->trace;
  VariablePair pair = {a->address->variable, b->address->variable};
  if (has_same_name(a->address, b->address)) return false;
  if (!roots_may_overlap(trace, a->address, b->address) || !may_share_bytes(trace->analysis, a, b))
    return true;
  if (!has_bounds(trace, a->address) || !has_bounds(trace, b->address) || pair.first == pair.second)
    return false;
  FOR_EACH(known, separation->disjoint) {
    if (known.first == pair.first && known.second == pair.second) return true;
  }
  LIST_ADD(trace->algebra.arena, separation->disjoint, pair);
  return true;
}

bool keep_apart(Separation *separation, const Reference *a, const Reference *b) {
  if (!has_same_name(a->address, b->address)) return keep_arrays_apart(separation, a, b);
  return a->size == b->size && !a->address->is_closed && !b->address->is_closed &&
         require_gap(separation,
                     difference(&separation->trace->algebra, b->address->bytes, a->address->bytes),
                     a->size);
}

Dependence checks_of(const Separation *separation) {
  return (Dependence){.condition =
                          conditions_expr(&separation->trace->algebra, separation->conditions),
                      .disjoint = separation->disjoint};
}
