/* Lists accesses, and guesses how fast an address moves from one iteration to the next. */
#include "analysis/cache.h"
#include "analysis/trace/trace.h"

#include <math.h>

/* The rate that a factor known only at run time stands for. An irregular rate is infinite. */
static const double ROW_LENGTH = 1e6;
enum { NEARBY_ELEMENTS = 8 };

static const Map *accesses_by_statement(Analysis *analysis, const Trace *trace) {
  Arena *arena = analysis->arena;
  Map *lists = map_get(&analysis->accesses, trace);
  if (lists) return lists;
  map_put(arena, &analysis->accesses, trace, lists = NEW(arena, Map, 0));
  FOR_EACH(reference, trace->references) {
    if (!reference->is_element) continue;
    for (const Stmt *stmt = reference->access.stmt; stmt && stmt != trace->root->parent;
         stmt = stmt->parent) {
      AccessList *list = map_get(lists, stmt);
      if (!list) map_put(arena, lists, stmt, list = NEW(arena, AccessList, 0));
      LIST_ADD(arena, *list, &reference->access);
    }
  }
  return lists;
}

AccessList accesses_in(Analysis *analysis, const Stmt *stmt) {
  const AccessList *list = map_get(accesses_by_statement(analysis, trace_of(analysis, stmt)), stmt);
  /* With no room to spare, a caller that adds to the list gets a copy. */
  return list ? (AccessList){list->items, list->count, list->count} : (AccessList){0};
}

static double rate_of(const Polynomial *a, const Loop *loop);

static double larger(double a, double b) { return a > b ? a : b; }

static double rate_of_operands(const Atom *atom, const Loop *loop) {
  double rate = rate_of(atom->operands[0], loop);
  return atom->operands[1] ? larger(rate, rate_of(atom->operands[1], loop)) : rate;
}

static double rate_by_kind(const Atom *atom, const Loop *loop) {
  long divisor;
  switch (atom->kind) {
  case ATOM_COUNTER: return atom->loop == loop;
  case ATOM_INDEX: return atom->loop == loop ? ROW_LENGTH : 0;
  case ATOM_UNKNOWN: return atom->loop == loop ? INFINITY : rate_of(atom->operands[0], loop);
  case ATOM_LOAD:
  case ATOM_OPERATION: return rate_of_operands(atom, loop) > 0 ? INFINITY : 0;
  case ATOM_QUOTIENT:
    if (is_constant(atom->operands[1], &divisor) && divisor > 0)
      return rate_of(atom->operands[0], loop) / (double)divisor;
    return rate_of_operands(atom, loop) / (ROW_LENGTH * ROW_LENGTH * ROW_LENGTH);
  default: return rate_of_operands(atom, loop);
  }
}

static double rate_of_atom(Atom *atom, const Loop *loop) {
  if (!is_within(atom->loop, loop)) return 0;
  if (atom->rated_loop != loop) atom->rate = rate_by_kind(atom, loop);
  atom->rated_loop = loop;
  return atom->rate;
}

/* Where one subscript jumps by rows and another is irregular, the rows decide. */
static double rate_of(const Polynomial *a, const Loop *loop) {
  if (!a) return INFINITY;
  double regular = 0;
  bool is_irregular = false;
  for (int i = 0; i < a->count; i++) {
    const Term *term = &a->terms[i];
    double rate = 0;
    for (int j = 0; j < term->degree; j++) rate = larger(rate, rate_of_atom(term->atoms[j], loop));
    rate *= fabs((double)term->coefficient) * (term->degree > 1 ? ROW_LENGTH : 1);
    is_irregular |= isinf(rate) != 0;
    if (!isinf(rate)) regular = larger(regular, rate);
  }
  return is_irregular && regular < ROW_LENGTH ? INFINITY : regular;
}

/* The size of what the last subscript counts: the whole struct in body[i].x. */
static long element_size(const Reference *reference) {
  const Step *step = reference->address->path;
  while (step && step->field) step = step->previous;
  long size;
  return step && is_constant(step->size, &size) ? size : reference->size;
}

static Stride stride_of_root(const Address *address, const Loop *loop) {
  if (address->root != ROOT_OPAQUE || rate_of(address->identity, loop) == 0) return STRIDE_NONE;
  const Address *holder = address->holder;
  bool is_next_row = holder && !isinf(rate_of(holder->bytes, loop)) &&
                     stride_of_root(holder, loop) != STRIDE_IRREGULAR;
  return is_next_row ? STRIDE_LARGE : STRIDE_IRREGULAR;
}

Stride access_stride(Analysis *analysis, const Access *access, const Stmt *loop) {
  const Reference *reference = (const Reference *)access;
  const Loop *traced = map_get(&trace_of(analysis, loop)->loops, loop);
  if (!traced) return STRIDE_IRREGULAR;
  Stride of_root = stride_of_root(reference->address, traced);
  if (of_root != STRIDE_NONE) return of_root;
  double rate = rate_of(reference->address->bytes, traced);
  if (rate == 0) return STRIDE_NONE;
  if (isinf(rate)) return STRIDE_IRREGULAR;
  return rate < (double)(NEARBY_ELEMENTS * element_size(reference)) ? STRIDE_UNIT : STRIDE_LARGE;
}
