/* A store's address is linear in the nest's counters. A load reads it from a few iterations away if
 * the two addresses differ by a small combination of its strides. */
#include "analysis/dependence/producers.h"

#include "analysis/algebra/bounds.h"
#include "analysis/cache.h"
#include "analysis/dependence/separation.h"

enum { FARTHEST_SHIFT = 4, MOST_REFERENCES = 400 };

typedef struct {
  const Reference *reference;
  const Polynomial *strides[MOST_SHIFTED_LOOPS];
} Store;

struct Producer {
  Algebra *algebra;
  StmtList loops;
  ReferenceList references; /* The nest's. */
  LIST(Store) stores;
  Separation needs;
};

static bool is_in_any(const Reference *reference, StmtList statements) {
  FOR_EACH(stmt, statements) {
    if (is_inside(reference->access.stmt, stmt)) return true;
  }
  return false;
}

static bool add_store(Producer *producer, const Reference *reference, StmtList statements) {
  Trace *trace = producer->needs.trace;
  const Stmt *stmt = reference->access.stmt;
  while (!LIST_HAS(statements, stmt) && stmt->parent->kind == STMT_BLOCK) stmt = stmt->parent;
  if (!LIST_HAS(statements, stmt) || !is_plain_store(trace, reference)) return false;
  Store store = {.reference = reference};
  const Polynomial *rest = reference->address->bytes;
  FOR_EACH(loop, producer->loops) {
    const Loop *traced = map_get(&trace->loops, loop);
    Division parts = divide_by_atom(producer->algebra, rest, traced->counter);
    if (traced->counter->kind != ATOM_COUNTER || !parts.quotient || !parts.remainder ||
        is_zero(parts.quotient) ||
        varies_in(parts.quotient, map_get(&trace->loops, producer->loops.items[0])))
      return false;
    store.strides[loop_index] = parts.quotient, rest = parts.remainder;
  }
  FOR_EACH(earlier, producer->stores) {
    if (!keep_apart(&producer->needs, earlier.reference, reference)) return false;
  }
  LIST_ADD(producer->algebra->arena, producer->stores, store);
  return !varies_in(rest, map_get(&trace->loops, producer->loops.items[0]));
}

Producer *find_producer(Analysis *analysis, StmtList loops, StmtList statements) {
  Trace *trace = trace_of(analysis, loops.items[0]);
  const Loop *outer = map_get(&trace->loops, loops.items[0]);
  int count = outer ? outer->end_reference - outer->first_reference : 0;
  if (!count || count > MOST_REFERENCES || loops.count > MOST_SHIFTED_LOOPS ||
      trace->has_side_entry)
    return NULL;
  Producer *producer =
      NEW(analysis->arena, Producer, &trace->algebra, loops,
          {trace->references.items + outer->first_reference, count, count}, .needs.trace = trace);
  FOR_EACH(ours, producer->references) {
    if (!is_in_any(ours, statements)) continue;
    if (ours->access.is_atomic || (ours->access.is_write && !add_store(producer, ours, statements)))
      return NULL;
    FOR_EACH(write, producer->references) {
      if (!write->access.is_write || (ours->access.is_write && is_in_any(write, statements)))
        continue;
      if (!keep_arrays_apart(&producer->needs, write, ours)) return NULL;
    }
  }
  return producer;
}

/* Tries each number of trips along the loops from `place` on. */
static bool find_shift(Producer *producer, const Store *store, const Polynomial *gap, int place,
                       Shift *shift) {
  Algebra *algebra = producer->algebra;
  if (!gap) return false;
  if (place + 1 == producer->loops.count) {
    Division trips = divide(algebra, gap, store->strides[place]);
    long count = 0;
    bool is_near = trips.quotient && is_zero(trips.remainder) &&
                   is_constant(trips.quotient, &count) && count >= -FARTHEST_SHIFT &&
                   count <= FARTHEST_SHIFT;
    shift->trips[place] = is_near ? (int)count : 0;
    return is_near;
  }
  for (int trips = 0; trips <= FARTHEST_SHIFT; trips = (trips >= 0 ? -trips - 1 : -trips)) {
    shift->trips[place] = trips;
    if (find_shift(producer, store,
                   difference(algebra, gap, times(algebra, store->strides[place], trips)),
                   place + 1, shift))
      return true;
  }
  return false;
}

/* One subscript may say `cells` where the other says `nx * ny`. Gives how far the first term of a
 * gap that is such a product lies from a variable with the opposite coefficient, or null. */
static const Polynomial *likely_zero(Algebra *algebra, const Polynomial *gap, long *coefficient) {
  if (!gap->count || gap->terms[0].degree < 2) return NULL;
  const Term *first = &gap->terms[0];
  const Polynomial *area = constant(algebra, 1);
  for (int i = 0; i < first->degree; i++)
    area = product(algebra, area, of_atom(algebra, first->atoms[i]));
  for (int i = 1; i < gap->count; i++) {
    const Term *term = &gap->terms[i];
    if (term->degree != 1 || term->coefficient != -first->coefficient ||
        is_zero(divide_by_atom(algebra, area, term->atoms[0]).remainder))
      continue;
    *coefficient = first->coefficient;
    return difference(algebra, area, of_atom(algebra, term->atoms[0]));
  }
  return NULL;
}

static bool reads_store(Producer *producer, const Reference *load, const Store *store,
                        Shift *shift) {
  Algebra *algebra = producer->algebra;
  const Reference *write = store->reference;
  if (!has_same_name(load->address, write->address) ||
      !same_type(load->access.expr->type, write->access.expr->type))
    return false;
  const Polynomial *gap = difference(algebra, load->address->bytes, write->address->bytes);
  if (!gap || find_shift(producer, store, gap, 0, shift)) return gap;
  long coefficient = 0;
  const Polynomial *zero = likely_zero(algebra, gap, &coefficient);
  if (!zero || !is_host_value(zero) ||
      !find_shift(producer, store, difference(algebra, gap, times(algebra, zero, coefficient)), 0,
                  shift))
    return false;
  add_condition(algebra, &producer->needs.conditions, zero);
  add_condition(algebra, &producer->needs.conditions, times(algebra, zero, -1));
  return true;
}

ShiftedLoadList shifted_loads_in(Producer *producer, StmtList statements) {
  ShiftedLoadList found = {0};
  FOR_EACH(load, producer->references) {
    if (load->access.is_write || load->access.is_atomic || load->address->is_closed ||
        !is_in_any(load, statements))
      continue;
    FOR_EACH(store, producer->stores) {
      Shift shift = {0};
      if (!reads_store(producer, load, &store, &shift)) continue;
      LIST_ADD(producer->algebra->arena, found, {&load->access, &store.reference->access, shift});
      break;
    }
  }
  return found;
}

AccessList stores_of(const Producer *producer) {
  AccessList accesses = {0};
  FOR_EACH(store, producer->stores)
    LIST_ADD(producer->algebra->arena, accesses, (Access *)&store.reference->access);
  return accesses;
}

Dependence needs_of(const Producer *producer) { return checks_of(&producer->needs); }
