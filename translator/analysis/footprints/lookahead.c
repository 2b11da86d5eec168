/* Which loads of a sequential loop can start some trips early. */
#include "analysis/cache.h"
#include "analysis/footprints/footprint.h"
#include "analysis/trace/trace.h"
#include "analysis/uses/syntax.h"

enum { MOST_REFERENCES = 400 /* Each read is compared with each write. */ };

typedef struct {
  Algebra *algebra;
  const Loop *loop;
  int window;
  VariableList nonzero;
} Lookahead;

/* The address as stride * trip + start, with both fixed in the loop. Else a null stride. */
static Division line_of(const Lookahead *ahead, const Reference *reference) {
  const Polynomial *bytes = reference->address->bytes;
  Division line =
      bytes ? divide_by_atom(ahead->algebra, bytes, ahead->loop->counter) : (Division){0};
  bool is_line = line.quotient && line.remainder && !varies_in(line.quotient, ahead->loop) &&
                 !varies_in(line.remainder, ahead->loop);
  return is_line ? line : (Division){0};
}

/* A product of integers, none of them zero, is at least as large as its constant factor. */
static bool is_at_least(Lookahead *ahead, const Polynomial *gap, long size) {
  if (!gap || gap->count != 1) return false;
  const Term *term = &gap->terms[0];
  if (-size < term->coefficient && term->coefficient < size) return false;
  for (int i = 0; i < term->degree; i++)
    if (term->atoms[i]->kind != ATOM_ENTRY || !term->atoms[i]->is_host_value) return false;
  for (int i = 0; i < term->degree; i++)
    LIST_ADD_ONCE(ahead->algebra->arena, ahead->nonzero, term->atoms[i]->variable);
  return true;
}

bool differ_in_fixed_subscript(Algebra *algebra, const Loop *loop, const Address *a,
                               const Address *b) {
  if (a->is_recast || b->is_recast || !a->origin || !same_polynomial(a->origin, b->origin) ||
      varies_in(a->origin, loop))
    return false;
  bool differ = false;
  const Step *x = a->path, *y = b->path;
  for (; x && y; x = x->previous, y = y->previous) {
    long gap;
    if (x->field != y->field || (!x->field && !same_polynomial(x->size, y->size))) return false;
    differ |= !x->field && x->index && !varies_in(x->index, loop) &&
              is_constant(difference(algebra, x->index, y->index), &gap) && gap;
  }
  return differ && !x && !y;
}

/* Whether the write, in this trip or one of the window's before it, leaves the read's element
 * alone.
 */
static bool stays_clear(Lookahead *ahead, const Reference *read, const Reference *write,
                        bool is_read_first) {
  const Address *a = read->address, *b = write->address;
  if (a->variable != b->variable || differ_in_fixed_subscript(ahead->algebra, ahead->loop, a, b))
    return true;
  Division reads = line_of(ahead, read), writes = line_of(ahead, write);
  if (a->root != b->root || !writes.quotient || !same_polynomial(reads.quotient, writes.quotient))
    return false;
  const Polynomial *gap = difference(ahead->algebra, reads.remainder, writes.remainder);
  for (int trips = 0; trips <= ahead->window; trips++) {
    if ((trips || !is_read_first) &&
        !is_at_least(ahead, gap, read->size > write->size ? read->size : write->size))
      return false;
    gap = sum(ahead->algebra, gap, reads.quotient);
  }
  return true;
}

bool is_final_store(const Access *write) {
  const Expr *expr = write->stmt->expr;
  return expr && expr->kind == EXPR_ASSIGN && operand(expr, 0) == write->expr;
}

AccessList loads_ahead_of_stores(Analysis *analysis, const Stmt *loop, int window,
                                 VariableList *nonzero) {
  Trace *trace = trace_of(analysis, loop);
  const Loop *traced = map_get(&trace->loops, loop);
  AccessList found = {0};
  Reference **references = trace->references.items + traced->first_reference;
  int count = traced->end_reference - traced->first_reference;
  if (trace->has_side_entry || traced->counter->kind != ATOM_COUNTER || count > MOST_REFERENCES)
    return found;
  for (int i = 0; i < count; i++)
    if (references[i]->access.is_write && references[i]->address->root == ROOT_OPAQUE) return found;

  for (int i = 0; i < count; i++) {
    Reference *read = references[i];
    Lookahead ahead = {&trace->algebra, traced, window, {0}};
    const Polynomial *stride = line_of(&ahead, read).quotient;
    bool is_clear = read->is_element && read->access.is_read && !read->access.is_atomic &&
                    read->address->root != ROOT_OPAQUE && !read->address->is_closed && stride &&
                    !is_zero(stride);
    for (int k = 0; is_clear && k < count; k++) {
      const Access *write = &references[k]->access;
      bool is_read_first = write->stmt == read->access.stmt ? is_final_store(write) : i < k;
      is_clear = !write->is_write || stays_clear(&ahead, read, references[k], is_read_first);
    }
    if (!is_clear) continue;
    LIST_ADD(analysis->arena, found, &read->access);
    FOR_EACH(variable, ahead.nonzero) LIST_ADD_ONCE(analysis->arena, *nonzero, variable);
  }
  return found;
}
