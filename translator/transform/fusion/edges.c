/* An edge has one loop fewer than its interior. Where both name one array with the same strides,
 * the rest of their addresses tells at which index of the missing loop the edge lies. */
#include "analysis/algebra/host_values.h"
#include "analysis/trace/trace.h"
#include "plan/cost.h"
#include "transform/fusion/fits.h"

enum { MOST_LOOPS = 4, MOST_TRIED = 64 };

/* An address, in terms of a nest's indices. */
typedef struct {
  const Reference *reference;
  const Polynomial *origin, *strides[MOST_LOOPS];
} Layout;

typedef LIST(Layout) LayoutList;

static bool find_layout(Trace *trace, const Nest *nest, Layout *layout) {
  Algebra *algebra = &trace->algebra;
  const Polynomial *rest = layout->reference->address->bytes;
  FOR_EACH(stmt, nest->order) {
    const Loop *loop = map_get(&trace->loops, stmt);
    if (!rest || !loop || !loop->counter || !is_interval(stmt)) return false;
    Division parts = divide_by_atom(algebra, rest, loop->counter);
    if (!parts.quotient || is_zero(parts.quotient) || !is_host_value(parts.quotient)) return false;
    layout->strides[stmt_index] = parts.quotient;
    rest = difference(algebra, parts.remainder, product(algebra, parts.quotient, loop->first));
  }
  AtomList atoms = rest ? atoms_of(algebra->arena, rest) : (AtomList){0};
  FOR_EACH(atom, atoms) {
    if (atom->kind == ATOM_COUNTER) rest = substitute(algebra, rest, atom, constant(algebra, 0));
  }
  return (layout->origin = rest);
}

static LayoutList layouts_in(const Context *context, const Nest *nest, bool of_writes) {
  LayoutList layouts = {0};
  AccessList accesses = accesses_in(context->analysis, nest->body);
  FOR_EACH(access, accesses) {
    Layout layout = {.reference = (const Reference *)access};
    if (layouts.count < MOST_TRIED && (of_writes ? access->is_write : access->is_read) &&
        find_layout(trace_of(context->analysis, nest->body), nest, &layout))
      LIST_ADD(context->arena, layouts, layout);
  }
  return layouts;
}

/* Just inside one of the loop's ends, or a variable that may well be. */
static bool is_likely_edge(Trace *trace, const Stmt *stmt, const Polynomial *index) {
  const Loop *loop = map_get(&trace->loops, stmt);
  long inset;
  if (!is_host_value(index)) return false;
  if (is_constant(difference(&trace->algebra, index, loop->first), &inset) && inset <= WIDEST_EDGE)
    return inset >= 0;
  if (is_constant(difference(&trace->algebra, loop->limit, index), &inset))
    return inset >= (stmt->form->comparison == OP_LESS) && inset <= WIDEST_EDGE;
  return index->count == 1 && index->terms[0].degree == 1 && index->terms[0].coefficient == 1;
}

static bool place_by(const Context *context, Nest *edge, const Nest *interior, const Layout *ours,
                     const Layout *theirs) {
  Trace *trace = trace_of(context->analysis, edge->body);
  if (ours->reference->address->variable != theirs->reference->address->variable) return false;
  int missing = 0;
  while (missing < edge->order.count &&
         same_polynomial(ours->strides[missing], theirs->strides[missing]))
    missing++;
  for (int at = missing; at < edge->order.count; at++)
    if (!same_polynomial(ours->strides[at], theirs->strides[at + 1])) return false;
  const Polynomial *gap = difference(&trace->algebra, ours->origin, theirs->origin);
  Division index = gap ? divide(&trace->algebra, gap, theirs->strides[missing]) : (Division){0};
  Stmt *borrowed = interior->order.items[missing];
  if (!index.quotient || !is_zero(index.remainder) ||
      !is_likely_edge(trace, borrowed, index.quotient))
    return false;
  Expr *value = polynomial_expr(&trace->algebra, index.quotient);
  if (!launcher_can_run(context, value, false)) return false;
  StmtList order = {0};
  FOR_EACH(loop, interior->order)
    LIST_ADD(context->arena, order,
             loop_index == missing ? loop : edge->order.items[loop_index - (loop_index > missing)]);
  edge->order = order, edge->borrowed = borrowed, edge->edge = value;
  return true;
}

bool lay_on_edge(const Context *context, Nest *edge, const Nest *interior) {
  if (edge->edge || interior->edge || edge->order.count + 1 != interior->order.count ||
      interior->order.count > MOST_LOOPS)
    return false;
  /* An edge that reads the interior's results must run in the threads that have them. */
  LayoutList results = layouts_in(context, interior, true);
  for (int of_writes = 0; of_writes < 2; of_writes++) {
    LayoutList layouts = layouts_in(context, edge, of_writes);
    FOR_EACH(ours, layouts)
      FOR_EACH(theirs, results) {
        if (place_by(context, edge, interior, &ours, &theirs)) return true;
      }
  }
  return false;
}
