/* From each store, the body's later statements are searched in turn, up to the first one that may
 * store to the same place. Addresses are compared as polynomials. */
#include "analysis/footprints/reloads.h"

#include "analysis/cache.h"
#include "analysis/dependence/separation.h"
#include "analysis/footprints/footprint.h"
#include "ir/walk.h"

enum { LONGEST_STORE_LOOP = 32, MOST_COMPARISONS = 20000 };

typedef struct {
  Trace *trace;
  Algebra *algebra;
  const Loop *outer;
  const Reference *store;
  const Polynomial *start, *stride; /* In bytes. There is a stride only in a loop. */
  long trips;
  Separation needs; /* Of the statements so far. */
  bool passes_same_array;
} Search;

static const Stmt *statement_in(const Stmt *body, const Reference *reference) {
  const Stmt *stmt = reference->access.stmt;
  while (stmt && stmt->parent != body) stmt = stmt->parent;
  return stmt;
}

/* 0 unless its index counts them. */
static long counted_trips(const Stmt *loop) {
  long long first, step;
  long trips = constant_trips(loop);
  return trips && trips <= LONGEST_STORE_LOOP && constant_integer(loop->form->first, &first) &&
                 !first && constant_integer(loop->form->step, &step) && step == 1
             ? trips
             : 0;
}

static bool start_search(Search *search, StoredValue *value, const Stmt *top) {
  const Access *access = &search->store->access;
  const Address *address = search->store->address;
  const Stmt *stmt = access->stmt, *around = stmt->parent;
  if (!is_plain_store(search->trace, search->store)) return false;
  search->start = address->bytes;
  if (stmt == top) return true;
  if (around->kind == STMT_BLOCK) around = around->parent;
  Arena *arena = search->algebra->arena;
  if (around != top || top->kind != STMT_FOR || !is_inside(stmt, top->body) ||
      !(search->trips = counted_trips(top)) || find_statements(arena, top, STMT_BREAK).count ||
      find_statements(arena, top, STMT_CONTINUE).count)
    return false;
  const Loop *loop = map_get(&search->trace->loops, value->loop = top);
  Division parts = divide_by_atom(search->algebra, address->bytes, loop->counter);
  search->start = parts.remainder, search->stride = parts.quotient;
  return search->start && !varies_in(search->start, loop) &&
         require_gap(&search->needs, search->stride, search->store->size);
}

static bool can_pass(Search *search, const Reference *write) {
  if (write == search->store || is_within(write->address->home, search->outer)) return true;
  bool is_same_array = has_same_name(search->store->address, write->address);
  search->passes_same_array |= is_same_array;
  return !(is_same_array && search->stride) && keep_apart(&search->needs, search->store, write);
}

static bool find_trip(const Search *search, const Reference *load, Reload *reload) {
  if (load->access.is_write || load->access.is_atomic || load->address->is_closed ||
      !has_same_name(search->store->address, load->address) ||
      !same_type(load->access.expr->type, search->store->access.expr->type))
    return false;
  const Polynomial *offset = difference(search->algebra, load->address->bytes, search->start);
  *reload = (Reload){.load = &load->access};
  if (!offset || !search->stride) return offset && is_zero(offset);
  Division trips = divide(search->algebra, offset, search->stride);
  if (!trips.quotient || !is_zero(trips.remainder)) return false;
  if (is_constant(trips.quotient, &reload->trip))
    return reload->trip >= 0 && reload->trip < search->trips;
  Atom *counter = innermost_atom(trips.quotient);
  if (counter->kind != ATOM_COUNTER || !is_inside(load->access.stmt, counter->loop->stmt->body) ||
      !same_polynomial(trips.quotient, of_atom(search->algebra, counter)))
    return false;
  long trips_read = counted_trips(counter->loop->stmt);
  reload->index = counter->loop->stmt->form->index;
  return trips_read && trips_read <= search->trips;
}

static void find_reloads(Search *search, StoredValue *value, const Stmt *body, int at) {
  Arena *arena = search->algebra->arena;
  Reference *const *references = search->trace->references.items;
  const Stmt *own = statement_in(body, search->store);
  while (at > search->outer->first_reference && statement_in(body, references[at - 1]) == own) at--;
  for (int end = at; at < search->outer->end_reference; at = end) {
    const Stmt *top = statement_in(body, references[at]);
    for (; end < search->outer->end_reference && statement_in(body, references[end]) == top; end++)
      if (references[end]->access.is_write && !can_pass(search, references[end])) return;
    int known = value->reloads.count;
    Reload reload;
    for (int i = at; i < end && top != own; i++)
      if (find_trip(search, references[i], &reload)) LIST_ADD(arena, value->reloads, reload);
    if (value->reloads.count == known) continue;
    value->passes_same_array = search->passes_same_array;
    value->needs = checks_of(&search->needs);
  }
}

StoredValueList stored_values(Analysis *analysis, const Stmt *loop) {
  Trace *trace = trace_of(analysis, loop);
  const Loop *outer = map_get(&trace->loops, loop);
  StoredValueList values = {0};
  long comparisons = 0;
  for (int at = outer->first_reference; at < outer->end_reference; at++) {
    Search search = {trace, &trace->algebra, outer, trace->references.items[at],
                     .needs.trace = trace};
    const Stmt *top = statement_in(loop->body, search.store);
    StoredValue value = {.store = &search.store->access};
    if (!top || !start_search(&search, &value, top)) continue;
    if ((comparisons += outer->end_reference - at) > MOST_COMPARISONS) break;
    find_reloads(&search, &value, loop->body, at);
    if (value.reloads.count)
      LIST_ADD(analysis->arena, values, arena_copy(analysis->arena, &value, sizeof value));
  }
  return values;
}
