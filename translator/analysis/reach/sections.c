/* While a section is being reduced, the array's name leads to partial results and to nothing else.
 * An update whose subscript cannot be bounded, as in a histogram, is taken to be within it. */
#include "analysis/algebra/bounds.h"
#include "analysis/cache.h"
#include "analysis/trace/trace.h"
#include "analysis/uses/syntax.h"

typedef enum { INSIDE, UNPROVED, OUTSIDE } Position;

typedef LIST(const Polynomial *) Indices;

static void list_indices(Arena *arena, const Step *path, Indices *indices) {
  if (!path) return;
  list_indices(arena, path->previous, indices);
  LIST_ADD(arena, *indices, path->field ? NULL : path->index);
}

/* The subscripts that an lvalue spells after the variable's name, outermost last. */
static ExprList spelt_subscripts(Arena *arena, const Expr *lvalue, const Variable *variable) {
  ExprList subscripts = {0};
  for (; !is_variable(lvalue, variable); lvalue = operand(lvalue, 0)) {
    if (lvalue->kind == EXPR_SUBSCRIPT)
      LIST_ADD(arena, subscripts, without_conversions(operand(lvalue, 1)));
    else if (lvalue->kind == EXPR_MEMBER)
      subscripts.count = 0;
    else if (lvalue->kind != EXPR_CONVERT)
      return (ExprList){0};
  }
  return subscripts;
}

static bool is_whole_dimension(const Type *type, Bounds bounds) {
  long long start = 0, length;
  if ((bounds.start.expr && !constant_integer(bounds.start.expr, &start)) || start) return false;
  if (!bounds.length.expr) return true;
  if (type->extent && type->extent->size_expression)
    return same_expr(without_conversions(type->extent->size_expression),
                     without_conversions(bounds.length.expr));
  return type->kind == TYPE_ARRAY && constant_integer(bounds.length.expr, &length) &&
         length == type->length;
}

static Position position_in(Trace *trace, const Fact *facts, const Polynomial *index,
                            Bounds bounds) {
  Algebra *algebra = &trace->algebra;
  const Polynomial *offset =
      bounds.start.expr
          ? difference(algebra, index, map_get(&trace->clause_bounds, bounds.start.expr))
          : index;
  const Polynomial *past =
      bounds.length.expr
          ? difference(algebra, offset, map_get(&trace->clause_bounds, bounds.length.expr))
          : constant(algebra, -1);
  if (is_nonnegative(algebra, facts, offset) &&
      is_nonnegative(algebra, facts, plus(algebra, times(algebra, past, -1), -1)))
    return INSIDE;
  if (is_nonnegative(algebra, facts, past) ||
      is_nonnegative(algebra, facts, plus(algebra, times(algebra, offset, -1), -1)))
    return OUTSIDE;
  /* An unknown subscript is no more likely to pick the one element than its neighbours. */
  long long length;
  return index && constant_integer(bounds.length.expr, &length) && length == 1 ? OUTSIDE : UNPROVED;
}

static Position position_of(Trace *trace, const Reference *reference, const DataItem *item) {
  Arena *arena = trace->analysis->arena;
  const Address *address = reference->address;
  Indices indices = {0};
  if (is_zero(address->origin) && !address->is_recast) list_indices(arena, address->path, &indices);
  ExprList subscripts = spelt_subscripts(arena, reference->access.expr, item->variable);
  Position worst = INSIDE;
  const Type *type = item->variable->declared_type;
  FOR_EACH(bounds, item->bounds) {
    int place = subscripts.count - 1 - bounds_index;
    bool is_start = place >= 0 && bounds.start.expr &&
                    same_expr(subscripts.items[place], without_conversions(bounds.start.expr));
    if (!is_start && !is_whole_dimension(type, bounds)) {
      const Polynomial *index = bounds_index < indices.count ? indices.items[bounds_index] : NULL;
      Position position = position_in(trace, reference->facts, index, bounds);
      if (position > worst) worst = position;
    }
    type = type->element;
  }
  return worst;
}

static bool is_written_too(ReferenceList references, const Reference *read) {
  FOR_EACH(write, references) {
    if (write->access.is_write && (same_expr(write->access.expr, read->access.expr) ||
                                   same_polynomial(write->address->bytes, read->address->bytes)))
      return true;
  }
  return false;
}

bool strays_from_section(Analysis *analysis, const Stmt *stmt, const DataItem *item) {
  Trace *trace = trace_of(analysis, stmt);
  ReferenceList references = {0};
  FOR_EACH(reference, trace->references) {
    const Access *access = &reference->access;
    if (access->base == item->variable && !access->is_through_loaded_pointer &&
        !is_variable(access->expr, item->variable) && is_inside(access->stmt, stmt->body))
      LIST_ADD(analysis->arena, references, reference);
  }
  FOR_EACH(reference, references) {
    Position position = position_of(trace, reference, item);
    if (position == OUTSIDE || (position == UNPROVED && !reference->access.is_write &&
                                !is_written_too(references, reference)))
      return true;
  }
  return false;
}
