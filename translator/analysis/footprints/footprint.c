/* Counts a tile's elements by computing each reference's address at each of its points, with
 * arbitrary numbers for all that is not known. Equal polynomials give equal addresses and others
 * all but never do, so the count holds for any spelling of the subscripts. */
#include "analysis/footprints/footprint.h"

#include "analysis/algebra/bounds.h"
#include "analysis/algebra/host_values.h"
#include "analysis/cache.h"
#include "analysis/trace/trace.h"
#include "analysis/uses/syntax.h"
#include "ir/queries.h"

#include <math.h>
#include <stdlib.h>

enum { LONGEST_COUNTED = 32, MOST_SAMPLES = 4096 /* For one reference. */ };

static long trips_between(const LoopForm *form, double first, double limit, long long step) {
  bool is_inclusive = form->comparison == OP_LESS_EQUAL || form->comparison == OP_GREATER_EQUAL;
  double steps = (limit - first) / (double)step;
  double trips = is_inclusive ? floor(steps) + 1 : ceil(steps);
  return trips >= 1 && trips < 1e15 ? (long)trips : 0;
}

long constant_trips(const Stmt *loop) {
  long long first, limit, step;
  const LoopForm *form = loop->kind == STMT_FOR ? loop->form : NULL;
  if (!form || !constant_integer(form->first, &first) || !constant_integer(form->limit, &limit) ||
      !constant_integer(form->step, &step) || !step)
    return 0;
  return trips_between(form, (double)first, (double)limit, step);
}

/* base + [low, high]. The base may be null. */
typedef struct {
  const Expr *base;
  double low, high;
} Interval;

static Interval interval_of(const Expr *expr, const Stmt *loop, int depth) {
  long long value;
  while (expr->kind == EXPR_CONVERT && is_integer(operand(expr, 0)->type)) expr = operand(expr, 0);
  if (constant_integer(expr, &value)) return (Interval){NULL, (double)value, (double)value};
  if (expr->kind == EXPR_BINARY && (expr->op == OP_ADD || expr->op == OP_SUBTRACT)) {
    Interval a = interval_of(operand(expr, 0), loop, depth),
             b = interval_of(operand(expr, 1), loop, depth);
    if (!b.base && expr->op == OP_ADD) return (Interval){a.base, a.low + b.low, a.high + b.high};
    if (!b.base) return (Interval){a.base, a.low - b.high, a.high - b.low};
  }
  for (const Stmt *outer = loop->parent; depth && outer; outer = outer->parent) {
    if (outer->kind != STMT_FOR || !outer->form || !is_variable(expr, outer->form->index)) continue;
    Interval a = interval_of(outer->form->first, outer, depth - 1),
             b = interval_of(outer->form->limit, outer, depth - 1);
    double low = fmin(a.low, b.low), high = fmax(a.high, b.high);
    if (!a.base && !b.base && high - low <= LONGEST_COUNTED) return (Interval){NULL, low, high};
    break;
  }
  return (Interval){expr, 0, 0};
}

long most_trips(const Stmt *loop) {
  long long step;
  const LoopForm *form = loop->kind == STMT_FOR ? loop->form : NULL;
  if (!form || !is_integer(form->index->type) || !constant_integer(form->step, &step) || !step)
    return 0;
  /* First with no outer index replaced by its range, since one may cancel. */
  for (int depth = 0; depth <= 3; depth += 3) {
    Interval first = interval_of(form->first, loop, depth),
             limit = interval_of(form->limit, loop, depth);
    if (first.base && limit.base ? same_expr(first.base, limit.base) : first.base == limit.base)
      return step > 0 ? trips_between(form, first.low, limit.high, step)
                      : trips_between(form, first.high, limit.low, step);
  }
  return 0;
}

TripEstimate estimate_trips(Analysis *analysis, const Stmt *loop) {
  enum { FEW_TRIPS = 4, LONGEST_STEP = 1 << 20 };
  Trace *trace = trace_of(analysis, loop);
  Algebra *algebra = &trace->algebra;
  const Loop *traced = map_get(&trace->loops, loop);
  long long step;
  if (!traced || !traced->extent || !constant_integer(loop->form->step, &step) ||
      step > LONGEST_STEP || step < -LONGEST_STEP)
    return (TripEstimate){0};
  const Polynomial *extent = traced->extent, *zero = constant(algebra, 0);
  /* A parity hardly counts, and has no lower bound if its dividend might be negative. */
  AtomList atoms = atoms_of(algebra->arena, extent);
  FOR_EACH(atom, atoms) {
    long divisor;
    if (atom->kind == ATOM_REMAINDER && is_constant(atom->operands[1], &divisor) &&
        divisor <= FEW_TRIPS)
      extent = substitute(algebra, extent, atom, zero);
  }
  const Polynomial *most = bound(algebra, traced->facts, NULL, true, extent),
                   *least = bound(algebra, traced->facts, NULL, false, extent);
  if (!most || !least) return (TripEstimate){0};
  long range;
  bool is_even =
      is_constant(difference(algebra, most, least), &range) && range <= FEW_TRIPS * llabs(step);
  if (!is_even) most = sum(algebra, most, extreme(algebra, NULL, true, least, zero));
  const Polynomial *mean = quotient(algebra, most, constant(algebra, llabs(step) * (2 - is_even)));
  mean = mean ? extreme(algebra, NULL, true, mean, zero) : NULL;
  return mean ? (TripEstimate){polynomial_expr(algebra, mean), is_even} : (TripEstimate){0};
}

typedef struct {
  const Atom *counter;
  int extent, at;
} Dimension;

typedef struct {
  uint64_t address;
  long size;
} Sample;

typedef LIST(Sample) SampleList;

typedef struct {
  Arena *arena;
  const Loop *outermost;
  LIST(Dimension) dimensions; /* The tile's, then those of one reference's short loops. */
  int tile_rank;
  long samples;
  Map values; /* Atom -> Value */
  uint64_t point;
} Sampler;

typedef struct {
  uint64_t point, number;
} Value;

static uint64_t mixed(uint64_t hash, uint64_t word) { return hash_bytes(hash, &word, sizeof word); }

static uint64_t value_of(Sampler *sampler, const Polynomial *a);

static uint64_t value_of_atom(Sampler *sampler, const Atom *atom) {
  FOR_EACH(dimension, sampler->dimensions) {
    if (dimension.counter == atom) return mixed(0, (uint64_t)atom->id) + (uint64_t)dimension.at;
  }
  if (!is_within(atom->loop, sampler->outermost)) return mixed(0, (uint64_t)atom->id);
  Value *known = map_get(&sampler->values, atom);
  if (!known)
    map_put(sampler->arena, &sampler->values, atom, known = NEW(sampler->arena, Value, 0));
  if (known->point == sampler->point) return known->number;
  uint64_t number = mixed(0, atom->kind);
  if (atom->kind == ATOM_WRAPPED) {
    number = value_of(sampler, atom->operands[0]);
  } else if (atom->kind > ATOM_UNKNOWN && atom->operands[0]) {
    for (int i = 0; i < COUNT_OF(atom->operands); i++)
      if (atom->operands[i]) number = mixed(number, value_of(sampler, atom->operands[i]));
  } else {
    number = mixed(atom->kind == ATOM_UNKNOWN ? sampler->point : 0, (uint64_t)atom->id);
  }
  *known = (Value){sampler->point, number};
  return number;
}

static uint64_t value_of(Sampler *sampler, const Polynomial *a) {
  if (!a) return mixed(1, sampler->point);
  uint64_t total = 0;
  for (int i = 0; i < a->count; i++) {
    uint64_t term = (uint64_t)a->terms[i].coefficient;
    for (int j = 0; j < a->terms[i].degree; j++)
      term *= value_of_atom(sampler, a->terms[i].atoms[j]);
    total += term;
  }
  return total;
}

/* Gives a dimension to each short loop of the body that the polynomial varies in. */
static void add_short_loops(Sampler *sampler, const Polynomial *a, const Loop *innermost_tiled) {
  AtomList atoms = a ? atoms_of(sampler->arena, a) : (AtomList){0};
  FOR_EACH(atom, atoms) {
    for (const Loop *loop = atom->loop; loop != innermost_tiled && is_within(loop, innermost_tiled);
         loop = loop->outer) {
      long trips = loop->counter ? constant_trips(loop->stmt) : 0;
      bool is_new = trips && trips <= LONGEST_COUNTED && sampler->samples * trips <= MOST_SAMPLES;
      FOR_EACH(known, sampler->dimensions) is_new &= known.counter != loop->counter;
      if (!is_new) continue;
      LIST_ADD(sampler->arena, sampler->dimensions, {loop->counter, (int)trips, 0});
      sampler->samples *= trips;
    }
  }
}

static bool next_point(Sampler *sampler) {
  sampler->point++;
  for (int i = 0; i < sampler->dimensions.count; i++) {
    Dimension *dimension = &sampler->dimensions.items[i];
    if (++dimension->at < dimension->extent) return true;
    dimension->at = 0;
  }
  return false;
}

static int by_address(const void *a, const void *b) {
  uint64_t x = ((const Sample *)a)->address, y = ((const Sample *)b)->address;
  return (x > y) - (x < y);
}

static int count_different(SampleList samples, int *bytes) {
  int count = 0;
  if (samples.count) qsort(samples.items, (size_t)samples.count, sizeof *samples.items, by_address);
  FOR_EACH(sample, samples) {
    if (sample_index && sample.address == samples.items[sample_index - 1].address) continue;
    count++;
    *bytes += (int)sample.size;
  }
  return count;
}

Footprint footprint_of(Analysis *analysis, const Stmt *body, StmtList loops, const int *points) {
  Arena arena = {0};
  const Trace *trace = trace_of(analysis, body);
  Sampler sampler = {.arena = &arena, .tile_rank = loops.count, .point = 1};
  const Loop *innermost = NULL;
  long tile_points = 1;
  FOR_EACH(stmt, loops) {
    const Loop *loop = map_get(&trace->loops, stmt);
    LIST_ADD(&arena, sampler.dimensions, {loop->counter, points[stmt_index], 0});
    tile_points *= points[stmt_index];
    if (!innermost || loop->depth > innermost->depth) innermost = loop;
    if (!sampler.outermost || loop->depth < sampler.outermost->depth) sampler.outermost = loop;
  }

  SampleList loads = {0}, stores = {0};
  AccessList accesses = accesses_in(analysis, body);
  FOR_EACH(access, accesses) {
    const Reference *reference = (const Reference *)access;
    const Address *address = reference->address;
    if (is_within(address->home, sampler.outermost)) continue;
    sampler.dimensions.count = sampler.tile_rank, sampler.samples = tile_points;
    add_short_loops(&sampler, address->bytes, innermost);
    add_short_loops(&sampler, address->identity, innermost);
    do {
      uint64_t root = address->root == ROOT_OPAQUE ? value_of(&sampler, address->identity)
                                                   : (uintptr_t)address->variable;
      Sample sample = {mixed(0, root) + value_of(&sampler, address->bytes), reference->size};
      if (access->is_read) LIST_ADD(&arena, loads, sample);
      if (access->is_write) LIST_ADD(&arena, stores, sample);
    } while (next_point(&sampler));
  }
  Footprint footprint = {0};
  footprint.loads = count_different(loads, &footprint.bytes);
  footprint.stores = count_different(stores, &(int){0});
  arena_free(&arena);
  return footprint;
}
