/* Computes each address at one typical point: well inside loops that run about a thousand times. A
 * step of each loop from there gives the strides. References with the same strides that lie a few
 * steps apart, as a stencil's do, go through the same elements. */
#include "analysis/footprints/streams.h"

#include "analysis/cache.h"
#include "analysis/footprints/footprint.h"
#include "analysis/trace/trace.h"

#include <math.h>

enum { TYPICAL_TRIP = 6, TYPICAL_SIZE = 1009, SIZES_APART = 131 };
enum { NEARBY_STEPS = 16, MOST_WALKS = 512, MOST_FACTS = 48 };
static const double ROW_DISTANCE = 1e5; /* For each byte between the pointers to two rows. */

typedef struct {
  const Loop *loop;
  double stride;
  bool is_backward;
} Direction;

/* The elements that some references go through. */
typedef struct {
  const Reference *reference;
  bool is_write;
  double address;
  LIST(Direction) directions; /* The longest stride first. */
  const Fact *test;           /* One on data, under which they all are; or null. */
} Walk;

typedef struct {
  Arena *arena;
  const Loop *outermost, *stepped;
  Map values; /* Atom -> Value */
  long point;
  LIST(Walk) walks;
} Survey;

typedef struct {
  long point;
  double number;
} Value;

static double value_of(Survey *survey, const Polynomial *a);

static double compute_atom(Survey *survey, const Atom *atom) {
  bool varies = is_within(atom->loop, survey->outermost);
  if (atom->kind == ATOM_COUNTER || atom->kind == ATOM_INDEX)
    return TYPICAL_TRIP + (atom->loop == survey->stepped);
  if (atom->kind <= ATOM_OPERATION)
    return varies ? 0 : TYPICAL_SIZE + SIZES_APART * (atom->id % 32);
  double a = value_of(survey, atom->operands[0]), b = value_of(survey, atom->operands[1]);
  switch (atom->kind) {
  case ATOM_QUOTIENT: return b ? trunc(a / b) : 0;
  case ATOM_REMAINDER: return b ? fmod(a, b) : 0;
  case ATOM_MIN: return fmin(a, b);
  case ATOM_MAX: return fmax(a, b);
  case ATOM_CHOICE: return a >= 0 ? b : value_of(survey, atom->operands[2]);
  default: return a;
  }
}

static double value_of_atom(Survey *survey, const Atom *atom) {
  Value *known = map_get(&survey->values, atom);
  if (!known) map_put(survey->arena, &survey->values, atom, known = NEW(survey->arena, Value, 0));
  if (known->point != survey->point) *known = (Value){survey->point, compute_atom(survey, atom)};
  return known->number;
}

static double value_of(Survey *survey, const Polynomial *a) {
  double total = 0;
  for (int i = 0; a && i < a->count; i++) {
    double term = (double)a->terms[i].coefficient;
    for (int j = 0; j < a->terms[i].degree; j++)
      term *= value_of_atom(survey, a->terms[i].atoms[j]);
    total += term;
  }
  return total;
}

/* With one more trip of `stepped`, if there is one. */
static double address_at(Survey *survey, const Address *address, const Loop *stepped) {
  survey->stepped = stepped, survey->point++;
  double total = 0, scale = 1;
  for (; address; address = address->holder, scale *= ROW_DISTANCE)
    total += scale * value_of(survey, address->bytes);
  return total;
}

static bool depends_on_data(const Survey *survey, const Polynomial *a) {
  AtomList atoms = a ? atoms_of(survey->arena, a) : (AtomList){0};
  FOR_EACH(atom, atoms) {
    if (atom->kind == ATOM_LOAD && is_within(atom->loop, survey->outermost)) return true;
  }
  return !a;
}

/* False if the reference is made only where two integers are equal, as on a boundary. */
static bool find_test(const Survey *survey, Algebra *algebra, Walk *walk) {
  const Fact *fact = walk->reference->facts;
  for (int left = MOST_FACTS; left && fact && fact != survey->outermost->facts;
       left--, fact = fact->outer) {
    const Polynomial *before = fact->outer ? fact->outer->value : NULL;
    if (depends_on_data(survey, fact->value))
      walk->test = walk->test ? walk->test : fact;
    else if (before && is_zero(sum(algebra, fact->value, before)))
      return false;
  }
  return true;
}

/* Of two loops with one stride, as in in[i + k], the outer is taken to be much the longer. */
static void add_direction(const Survey *survey, Walk *walk, Direction direction) {
  int at = 0;
  while (at < walk->directions.count && walk->directions.items[at].stride > direction.stride) at++;
  if (at == walk->directions.count || walk->directions.items[at].stride < direction.stride) {
    LIST_ADD(survey->arena, walk->directions, direction);
    for (int i = walk->directions.count - 1; i > at; i--)
      walk->directions.items[i] = walk->directions.items[i - 1];
  }
  walk->directions.items[at] = direction;
}

static bool is_same_walk(const Walk *a, const Walk *b) {
  if (a->is_write != b->is_write || a->directions.count != b->directions.count ||
      a->reference->address->variable != b->reference->address->variable)
    return false;
  double distance = a->address - b->address;
  FOR_EACH(direction, a->directions) {
    double steps = round(distance / direction.stride);
    Direction other = b->directions.items[direction_index];
    if (direction.stride != other.stride) return false;
    if (fabs(steps) <= NEARBY_STEPS || direction.is_backward != other.is_backward)
      distance -= steps * direction.stride;
  }
  return !distance;
}

static void add_walk(Survey *survey, Walk walk, bool is_write) {
  walk.is_write = is_write;
  for (Walk *at = survey->walks.items; at < survey->walks.items + survey->walks.count; at++) {
    if (!is_same_walk(at, &walk)) continue;
    if (at->test != walk.test) at->test = NULL;
    return;
  }
  LIST_ADD(survey->arena, survey->walks, walk);
}

/* False if it is in a loop that is not counted. */
static bool add_reference(Survey *survey, Algebra *algebra, const Reference *reference) {
  Walk walk = {reference, .address = address_at(survey, reference->address, NULL)};
  if (is_within(reference->address->home, survey->outermost) || !find_test(survey, algebra, &walk))
    return true;
  for (const Loop *loop = reference->loop; loop != survey->outermost->outer; loop = loop->outer) {
    if (!loop->counter &&
        (!reference->address->bytes || varies_in(reference->address->bytes, loop)))
      return false;
    double step = address_at(survey, reference->address, loop) - walk.address;
    if (step) add_direction(survey, &walk, (Direction){loop, fabs(step), step < 0});
  }
  if (walk.directions.count && reference->access.is_read) add_walk(survey, walk, false);
  if (walk.directions.count && reference->access.is_write) add_walk(survey, walk, true);
  return true;
}

/* False if the trips of a callee's loop count. */
static bool make_stream(const Trace *trace, const Walk *walk, Stream *stream) {
  *stream = (Stream){.bytes = (double)walk->reference->size};
  for (const Loop *loop = walk->reference->loop; loop; loop = loop->outer)
    FOR_EACH(direction, walk->directions) {
      if (direction.loop != loop) continue;
      long trips = constant_trips(loop->stmt);
      if (!trips && map_get(&trace->loops, loop->stmt) != loop) return false;
      if (trips)
        stream->bytes *= (double)trips;
      else
        LIST_ADD(trace->analysis->arena, stream->loops, (Stmt *)loop->stmt);
    }
  return true;
}

static bool has_loops_of(Stream stream, Stream other) {
  FOR_EACH(loop, other.loops) {
    if (!LIST_HAS(stream.loops, loop)) return false;
  }
  return true;
}

static double typical_bytes(Stream stream) {
  return stream.bytes * pow(TYPICAL_SIZE, stream.loops.count);
}

/* Streams over the same loops become one, and those that hardly count are left out. */
static StreamList sum_walks(const Trace *trace, const Survey *survey) {
  StreamList sums = {0}, streams = {0};
  double all = 0, tested = 0;
  FOR_EACH(walk, survey->walks) {
    Stream stream;
    if (!make_stream(trace, &walk, &stream)) return streams;
    all += typical_bytes(stream), tested += walk.test ? typical_bytes(stream) : 0;
    int at = 0;
    while (at < sums.count &&
           !(has_loops_of(sums.items[at], stream) && has_loops_of(stream, sums.items[at])))
      at++;
    if (at == sums.count) LIST_ADD(survey->arena, sums, (Stream){0, stream.loops});
    sums.items[at].bytes += stream.bytes;
  }
  FOR_EACH(stream, sums) {
    if (3 * tested <= all && 100 * typical_bytes(stream) > all)
      LIST_ADD(trace->analysis->arena, streams, stream);
  }
  return streams;
}

StreamList streams_of(Analysis *analysis, const Stmt *loop) {
  Arena arena = {0};
  Trace *trace = trace_of(analysis, loop);
  Survey survey = {.arena = &arena, .outermost = map_get(&trace->loops, loop)};
  bool is_known = survey.outermost && !trace->has_side_entry;
  AccessList accesses = accesses_in(analysis, loop);
  FOR_EACH(access, accesses) {
    const Reference *reference = (const Reference *)access;
    if (is_known && is_within(reference->loop, survey.outermost))
      is_known =
          add_reference(&survey, &trace->algebra, reference) && survey.walks.count <= MOST_WALKS;
  }
  StreamList streams = is_known ? sum_walks(trace, &survey) : (StreamList){0};
  arena_free(&arena);
  return streams;
}

AccessList leading_loads(Analysis *analysis, StmtList loops, AccessList loads) {
  enum { SECTOR = 32, LONGEST_STRIDE = 64 };
  Arena arena = {0};
  Trace *trace = trace_of(analysis, loops.items[0]);
  Survey survey = {.arena = &arena, .outermost = map_get(&trace->loops, loops.items[0])};
  FOR_EACH(load, loads) {
    const Reference *reference = (const Reference *)load;
    if (!survey.outermost || survey.walks.count == MOST_WALKS) break;
    Walk walk = {reference, .address = address_at(&survey, reference->address, NULL)};
    FOR_EACH(stmt, loops) {
      const Loop *loop = map_get(&trace->loops, stmt);
      double step = loop ? address_at(&survey, reference->address, loop) - walk.address : 0;
      if (step) add_direction(&survey, &walk, (Direction){loop, fabs(step), step < 0});
    }
    if (walk.directions.count < loops.count || LIST_LAST(walk.directions).stride > LONGEST_STRIDE)
      continue;
    Walk *known = survey.walks.items, *end = known + survey.walks.count;
    while (known < end && !is_same_walk(known, &walk) &&
           !(known->reference->address->variable == reference->address->variable &&
             fabs(known->address - walk.address) < SECTOR))
      known++;
    if (known == end)
      LIST_ADD(&arena, survey.walks, walk);
    else if (walk.address >= known->address + SECTOR)
      *known = walk;
  }
  AccessList leaders = {0};
  FOR_EACH(walk, survey.walks)
    LIST_ADD(analysis->arena, leaders, (Access *)&walk.reference->access);
  arena_free(&arena);
  return leaders;
}
