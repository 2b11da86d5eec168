/* Counts a tile's elements by computing each reference's address at each of its points, with
 * arbitrary numbers for all that is not known. Equal polynomials give equal addresses and others
 * all but never do, so the count holds for any spelling of the subscripts. */
#include "analysis/footprint.h"

#include "analysis/cache.h"
#include "analysis/trace.h"

#include <math.h>
#include <stdlib.h>

enum { LONGEST_COUNTED = 32, MOST_SAMPLES = 4096 /* For one reference. */ };

long constant_trips(const Stmt *loop) {
  long long first, limit, step;
  const LoopForm *form = loop->kind == STMT_FOR ? loop->form : NULL;
  if (!form || !constant_integer(form->first, &first) || !constant_integer(form->limit, &limit) ||
      !constant_integer(form->step, &step) || !step)
    return 0;
  bool is_inclusive = form->comparison == OP_LESS_EQUAL || form->comparison == OP_GREATER_EQUAL;
  double steps = ((double)limit - (double)first) / (double)step;
  double trips = is_inclusive ? floor(steps) + 1 : ceil(steps);
  return trips >= 1 && trips < 1e15 ? (long)trips : 0;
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
