/* Decides how the iterations of neighbouring nests would lie on each other. */
#include "transform/fusion/fits.h"
#include "analysis/footprints/footprint.h"
#include "analysis/trace/trace.h"
#include "analysis/uses/syntax.h"
#include "ir/walk.h"
#include "plan/cost.h"
#include "plan/loops/parallel.h"

static const Polynomial *traced_bound(const Context *context, const Stmt *loop, End end) {
  const Loop *traced = map_get(&trace_of(context->analysis, loop)->loops, loop);
  return !traced ? NULL : end == END_FIRST ? traced->first : traced->limit;
}

bool bound_offset(const Context *context, const Stmt *from, const Stmt *to, End end, long *offset) {
  long more = end == END_LIMIT ? takes_limit(to) - takes_limit(from) : 0;
  *offset = more;
  if (same_expr(bound_of(from, end), bound_of(to, end))) return true;
  Trace *trace = trace_of(context->analysis, from);
  const Polynomial *gap =
      difference(&trace->algebra, traced_bound(context, to, end), traced_bound(context, from, end));
  return gap && !trace->has_side_entry && is_constant(plus(&trace->algebra, gap, more), offset);
}

static bool counts_alike(const Stmt *one, const Stmt *other) {
  const LoopForm *a = one->form, *b = other->form;
  bool may_mix = is_interval(one) && is_interval(other) && !wraps_around(a->limit->type);
  long long a_step = 0, b_step = 0;
  return same_type(a->index->type, b->index->type) && same_type(a->limit->type, b->limit->type) &&
         (a->comparison == b->comparison || may_mix) && constant_integer(a->step, &a_step) &&
         constant_integer(b->step, &b_step) && a_step == b_step;
}

bool is_interval(const Stmt *loop) {
  const LoopForm *form = loop->form;
  return has_unit_step(loop) && form->index->type->is_signed == form->limit->type->is_signed &&
         (form->comparison == OP_LESS || form->comparison == OP_LESS_EQUAL);
}

bool share_arrays(const Context *context, const Nest *a, const Nest *b) {
  AccessList ours = accesses_in(context->analysis, a->body),
             theirs = accesses_in(context->analysis, b->body);
  Map bases = {0};
  FOR_EACH(access, ours) {
    if (access->base) map_put(context->arena, &bases, access->base, access);
  }
  FOR_EACH(access, theirs) {
    if (access->base && map_get(&bases, access->base)) return true;
  }
  return false;
}

bool feeds(const Context *context, const Nest *a, const Nest *b) {
  AccessList ours = accesses_in(context->analysis, a->body),
             theirs = accesses_in(context->analysis, b->body);
  Map written = {0};
  FOR_EACH(access, ours) {
    if (access->base && access->is_write && find_capture(context->region, access->base))
      map_put(context->arena, &written, access->base, access);
  }
  FOR_EACH(access, theirs) {
    if (access->base && access->is_read && map_get(&written, access->base)) return true;
  }
  return false;
}

/* The arrays of which each iteration of a lone loop names the element at its index. */
static VariableList streamed_arrays(const Context *context, const Nest *nest) {
  VariableList arrays = {0};
  AccessList accesses = accesses_in(context->analysis, nest->body);
  FOR_EACH(access, accesses) {
    const Expr *element = access->expr;
    while (element->kind == EXPR_MEMBER) element = operand(element, 0);
    const Expr *subscript =
        element->kind == EXPR_SUBSCRIPT ? without_conversions(operand(element, 1)) : NULL;
    if (subscript && access->base && subscript->kind == EXPR_VARIABLE &&
        subscript->variable == nest->order.items[0]->form->index &&
        without_conversions(operand(element, 0))->kind == EXPR_VARIABLE)
      LIST_ADD_ONCE(context->arena, arrays, access->base);
  }
  return arrays;
}

/* As two faces of a box have. */
static bool have_crossed_sides(const Context *context, const Nest *a, const Nest *b) {
  int related = 0, parallel = 0;
  long offset;
  FOR_EACH(ours, a->order)
    FOR_EACH(theirs, b->order) {
      bool is_related = bound_offset(context, ours, theirs, END_LIMIT, &offset);
      related += is_related, parallel += is_related && ours_index == theirs_index;
    }
  return related && parallel < a->order.count;
}

/* Loops that walk the same array are most likely as long as each other. */
static bool are_likely_alike(const Context *context, const Nest *a, const Nest *b) {
  if (a->order.count > 1) return share_arrays(context, a, b) && !have_crossed_sides(context, a, b);
  VariableList ours = streamed_arrays(context, a), theirs = streamed_arrays(context, b);
  FOR_EACH(array, ours) {
    if (LIST_HAS(theirs, array)) return true;
  }
  return false;
}

static Fit flat_fit(const Context *context, const Nest *lead, const Nest *flat) {
  const Stmt *loop = flat->order.items[0];
  Algebra *algebra = &trace_of(context->analysis, loop)->algebra;
  const Polynomial *points = constant(algebra, 1), *trips = traced_bound(context, loop, END_LIMIT);
  bool is_opaque = without_conversions(loop->form->limit)->kind == EXPR_VARIABLE && trips &&
                   trips->count == 1 && trips->terms[0].degree == 1;
  FOR_EACH(side, lead->order) {
    const Polynomial *length = traced_bound(context, side, END_LIMIT);
    long offset;
    if (!counts_from_zero(side) || !length) return FIT_NONE;
    points = product(algebra, points, length);
    is_opaque = is_opaque && !is_constant(difference(algebra, length, trips), &offset);
  }
  bool is_likely = is_opaque || (points && trips && same_polynomial(points, trips));
  return counts_from_zero(loop) && is_likely && share_arrays(context, lead, flat) ? FIT_FLAT
                                                                                  : FIT_NONE;
}

Fit fit_on(const Context *context, const Nest *lead, const Nest *nest) {
  if (lead->edge) return FIT_NONE;
  if (nest->order.count != lead->order.count)
    return nest->order.count == 1 ? flat_fit(context, lead, nest) : FIT_NONE;
  bool has_unknown = false, has_near = false, has_far = false, are_intervals = true;
  FOR_EACH(loop, nest->order) {
    const Stmt *leading = lead->order.items[loop_index];
    if (loop == nest->borrowed) {
      are_intervals &= is_interval(leading);
      has_near = true;
      continue;
    }
    if (!counts_alike(leading, loop)) return FIT_NONE;
    are_intervals &= is_interval(loop);
    for (End end = END_FIRST; end <= END_LIMIT; end++) {
      long offset;
      bool is_known = bound_offset(context, leading, loop, end, &offset);
      if (!is_known && takes_limit(leading) != takes_limit(loop)) return FIT_NONE;
      has_unknown |= !is_known;
      has_near |= is_known && offset;
      has_far |= is_known && (offset < -WIDEST_EDGE || offset > WIDEST_EDGE);
    }
  }
  if (!has_unknown && !has_near) return FIT_SAME;
  if (!has_near && are_likely_alike(context, lead, nest)) return FIT_LIKELY;
  if (!are_intervals) return FIT_NONE;
  if (!has_unknown && !has_far) return FIT_NEAR;
  return nest->order.count <= 2 && !nest->edge ? FIT_BESIDE : FIT_NONE;
}

const Nest *leading_nest(NestList nests) {
  const Nest *lead = nests.items[0];
  FOR_EACH(nest, nests) {
    if (nest->order.count > lead->order.count || (lead->edge && !nest->edge)) lead = nest;
  }
  return lead;
}

Fit fit_of_all(const Context *context, NestList nests) {
  const Nest *lead = leading_nest(nests);
  Fit loosest = FIT_SAME;
  bool has_flat = false, has_likely = false;
  FOR_EACH(nest, nests) {
    Fit fit = fit_on(context, lead, nest);
    if (!fit) return FIT_NONE;
    if (fit > loosest) loosest = fit;
    has_flat |= fit == FIT_FLAT;
    has_likely |= nest != lead && fit != FIT_BESIDE && lead->order.count == 1 &&
                  are_likely_alike(context, lead, nest);
  }
  /* Loops side by side are one only while they are thin, and those that stream must not wait. */
  return (has_flat && loosest != FIT_FLAT) || (has_likely && loosest == FIT_BESIDE) ? FIT_NONE
                                                                                    : loosest;
}

static bool counts_fields(const Stmt *loop) {
  return constant_trips(loop) && constant_trips(loop) <= MOST_UNROLLED_FIELDS &&
         has_unit_step(loop);
}

bool unroll_field_loop(const Context *context, Nest *nest, bool may_be_last) {
  bool is_first = counts_fields(nest->order.items[0]);
  if (nest->order.count < nest->loops.count || nest->order.count == 1 ||
      !(is_first || (may_be_last && counts_fields(LIST_LAST(nest->order)))) ||
      has_crossing_jump(context, nest->body))
    return false;
  StmtList statements = all_statements(context->arena, nest->body);
  FOR_EACH(stmt, statements) {
    if (stmt->kind == STMT_FOR && stmt->directive) return false;
  }
  nest->order = (StmtList){.items = nest->order.items + is_first, .count = nest->order.count - 1};
  return true;
}

const Stmt *unrolled_loop(const Nest *nest) {
  FOR_EACH(loop, nest->loops) {
    if (!LIST_HAS(nest->order, loop)) return loop;
  }
  return NULL;
}
