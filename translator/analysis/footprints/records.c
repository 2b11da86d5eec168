#include "analysis/footprints/records.h"

#include "analysis/algebra/bounds.h"
#include "analysis/algebra/host_values.h"
#include "analysis/cache.h"
#include "analysis/footprints/footprint.h"
#include "analysis/trace/trace.h"
#include "ir/queries.h"
#include "ir/walk.h"

#include <stdlib.h>

enum { MOST_REFERENCES = 2000, MOST_GROUPS = 64, LARGEST_PITCH = 1 << 16, NEARBY_BYTES = 64 };

/* Where a reference lies, apart from what the nest's loops add. */
typedef struct {
  const Reference *reference;
  const Polynomial *pitches[MOST_RECORD_LOOPS];
  const Polynomial *rest, *low;
  long pitch, size;
  bool may_stray;
} Place;

typedef struct {
  LIST(Place) places;
  long low, high; /* From the first place's low end. */
} Group;

typedef struct {
  Arena *arena;
  Algebra *algebra;
  const Loop *loops[MOST_RECORD_LOOPS], *outermost;
  int rank;
  bool is_for_team;
  ReferenceList references;
  Map own_exprs; /* Those of the body, and not of its callees. */
  LIST(Group *) groups;
} Survey;

static bool is_in_sight(const Survey *survey, const Reference *reference) {
  const Expr *expr = reference->access.expr;
  const Type *type = expr->type;
  return reference->is_element && map_get(&survey->own_exprs, expr) && reference->size > 0 &&
         type->alignment <= 8 && (type->alignment >= 4 || !reference->access.is_write) &&
         type->kind != TYPE_OPAQUE && !type->is_volatile && !reference->access.is_atomic &&
         !source_bit_field(expr) && !may_be_unaligned(expr) && !has_side_effects(expr) &&
         !reference->address->home;
}

static bool find_ends(const Survey *survey, const Polynomial *start, long size, Place *place) {
  const Fact *facts = place->reference->facts;
  place->low = bound(survey->algebra, facts, survey->outermost, false, start);
  const Polynomial *high = bound(survey->algebra, facts, survey->outermost, true, start);
  if (!is_constant(difference(survey->algebra, high, place->low), &place->size)) return false;
  place->size += size;
  return place->size >= size && place->size <= LARGEST_PITCH && is_host_value(place->low);
}

/* A subscript that nothing else bounds is likely to stay within its dimension. But a pointer to a
 * row's start is often used to walk on into the next. */
static bool find_ends_by_type(const Survey *survey, Place *place) {
  Algebra *algebra = survey->algebra;
  const Address *address = place->reference->address;
  if (!address->origin || address->is_recast || address->is_closed) return false;
  const Polynomial *start = place->rest;
  for (const Step *step = address->path; step && step->previous; step = step->previous) {
    start = step->field ? plus(algebra, start, -step->field->bit_offset / 8)
                        : difference(algebra, start, product(algebra, step->index, step->size));
    long size = step->previous->field ? step->previous->field->type->size : 0;
    if ((size || is_constant(step->previous->size, &size)) && size > 0 &&
        find_ends(survey, start, size, place))
      return place->may_stray = true;
  }
  return false;
}

static bool find_pitches(const Survey *survey, const Reference *reference, Place *place) {
  *place = (Place){.reference = reference, .rest = reference->address->bytes};
  for (int i = 0; i < survey->rank; i++) {
    Division parts = divide_by_atom(survey->algebra, place->rest, survey->loops[i]->counter);
    if (!parts.quotient || !parts.remainder || !is_host_value(parts.quotient)) return false;
    place->pitches[i] = parts.quotient, place->rest = parts.remainder;
  }
  return true;
}

static bool locate(const Survey *survey, const Reference *reference, Place *place) {
  return find_pitches(survey, reference, place) &&
         is_constant(place->pitches[survey->rank - 1], &place->pitch) && place->pitch &&
         labs(place->pitch) <= LARGEST_PITCH &&
         (find_ends(survey, place->rest, reference->size, place) ||
          find_ends_by_type(survey, place));
}

static bool join(const Survey *survey, Group *group, Place place) {
  const Place *first = group->places.items;
  long low;
  for (int i = 0; i < survey->rank; i++)
    if (!same_polynomial(first->pitches[i], place.pitches[i])) return false;
  if (first->reference->access.base != place.reference->access.base ||
      !is_constant(difference(survey->algebra, place.low, first->low), &low) ||
      labs(low) >= labs(place.pitch))
    return false;
  if (low < group->low) group->low = low;
  if (low + place.size > group->high) group->high = low + place.size;
  LIST_ADD(survey->arena, group->places, place);
  return true;
}

static void add_reference(Survey *survey, const Reference *reference) {
  Place place;
  if (!is_in_sight(survey, reference) || !locate(survey, reference, &place)) return;
  FOR_EACH(group, survey->groups) {
    if (join(survey, group, place)) return;
  }
  if (survey->groups.count == MOST_GROUPS) return;
  Group *group = NEW(survey->arena, Group, .high = place.size);
  LIST_ADD(survey->arena, group->places, place);
  LIST_ADD(survey->arena, survey->groups, group);
}

/* Spells a polynomial in the counters of inner loops by their indices. Null if it has other atoms.
 */
static Expr *offset_expr(const Survey *survey, const Polynomial *offset) {
  Arena *arena = survey->arena;
  Algebra *algebra = survey->algebra;
  Expr *terms = NULL;
  long fixed, factor;
  while (!is_constant(offset, &fixed)) {
    Atom *atom = offset ? innermost_atom(offset) : NULL;
    if (!atom || atom->kind != ATOM_COUNTER) return NULL;
    const LoopForm *form = atom->loop->stmt->form;
    Division parts = divide_by_atom(algebra, offset, atom);
    long long step;
    if (!is_constant(parts.quotient, &factor) || labs(factor) > LARGEST_PITCH ||
        !constant_integer(form->step, &step) || llabs(step) != 1 ||
        !same_type(form->index->type, int_type()))
      return NULL;
    factor *= (long)step;
    offset = difference(algebra, parts.remainder, times(algebra, atom->loop->first, factor));
    Expr *term =
        binary_expr(arena, OP_MULTIPLY, int_type(), integer_expr(arena, int_type(), factor),
                    variable_expr(arena, form->index));
    terms = terms ? binary_expr(arena, OP_ADD, int_type(), term, terms) : term;
  }
  if (labs(fixed) > LARGEST_PITCH) return NULL;
  if (!terms) return integer_expr(arena, int_type(), fixed);
  return fixed ? binary_expr(arena, fixed > 0 ? OP_ADD : OP_SUBTRACT, int_type(), terms,
                             integer_expr(arena, int_type(), labs(fixed)))
               : terms;
}

/* How often an iteration of `outer` may make a reference, up to `most`. */
static long repeats_of(const Reference *reference, const Stmt *outer, long most) {
  long repeats = 1;
  for (const Loop *loop = reference->loop; loop && loop->stmt != outer; loop = loop->outer) {
    repeats *=
        most_trips(loop->stmt) && most_trips(loop->stmt) < most ? most_trips(loop->stmt) : most;
    if (repeats > most) return most;
  }
  return repeats;
}

static void add_start(const Survey *survey, ThreadRecord *record, const Polynomial *start,
                      const Place *place) {
  LIST_ADD(survey->arena, record->host_values, polynomial_expr(survey->algebra, start));
  for (int i = survey->rank - 2; i >= 0; i--)
    LIST_ADD(survey->arena, record->host_values,
             polynomial_expr(survey->algebra, place->pitches[i]));
}

/* Null if a copy would not keep its uses aligned. */
static ThreadRecord *describe(const Survey *survey, Group group, const Stmt *body) {
  Algebra *algebra = survey->algebra;
  const Place *first = group.places.items, *widest = first;
  FOR_EACH(place, group.places) {
    if (place.reference->access.expr->type->alignment >
        widest->reference->access.expr->type->alignment)
      widest = &group.places.items[place_index];
  }
  long alignment = widest->reference->access.expr->type->alignment, aligned;
  is_constant(difference(algebra, widest->low, first->low), &aligned);
  if (alignment < 4 || first->pitch % alignment) return NULL;
  group.low -= (alignment - (aligned - group.low) % alignment) % alignment;
  const Polynomial *origin = plus(algebra, first->low, group.low);
  if (!origin) return NULL;
  ThreadRecord *record =
      NEW(survey->arena, ThreadRecord, .array = first->reference->access.base,
          .size = (group.high - group.low + alignment - 1) / alignment * alignment,
          .pitch = first->pitch, .alignment = alignment, .word = alignment);
  add_start(survey, record, origin, first);
  FOR_EACH(place, group.places) {
    const Reference *reference = place.reference;
    const Access *access = &reference->access;
    LIST_ADD(
        survey->arena, record->uses,
        {access, offset_expr(survey, difference(algebra, place.rest, origin)), place.may_stray});
    record->is_read |= access->is_read, record->is_written |= access->is_write;
    if (access->is_write && access->expr->type->alignment < 8) record->word = 4;
    record->traffic += (access->is_read + access->is_write) * reference->size *
                       repeats_of(reference, body->parent, place.size / reference->size);
  }
  return record;
}

/* How many of the body's loops move a reference, or 0 unless one moves it by single elements. */
static int sweeps_of(const Survey *survey, const Place *place) {
  AtomList atoms = atoms_of(survey->arena, place->rest);
  int sweeps = 0;
  bool is_contiguous = false;
  FOR_EACH(atom, atoms) {
    long step;
    if (atom->kind != ATOM_COUNTER) continue;
    sweeps++;
    is_contiguous |=
        is_constant(divide_by_atom(survey->algebra, place->rest, atom).quotient, &step) &&
        labs(step) == place->reference->size;
  }
  return is_contiguous ? sweeps : 0;
}

/* A value in the first trips of its loops, taking what data decide for 0. */
static const Polynomial *first_value(const Survey *survey, const Polynomial *value) {
  while (value && !is_host_value(value))
    value = substitute(survey->algebra, value, innermost_atom(value), constant(survey->algebra, 0));
  return value;
}

/* A guess at how far a reference goes in an iteration, or null. */
static const Polynomial *guess_span(const Survey *survey, const Place *place) {
  Algebra *algebra = survey->algebra;
  const Polynomial *last = place->rest;
  while (last && !is_host_value(last)) {
    Atom *atom = innermost_atom(last);
    if (atom->kind != ATOM_COUNTER || !atom->loop->extent) return NULL;
    last = substitute(algebra, last, atom, plus(algebra, atom->loop->extent, -1));
  }
  const Polynomial *span = difference(algebra, last, place->low);
  return plus(algebra, combination(algebra, ATOM_MAX, span, times(algebra, span, -1)),
              place->reference->size);
}

/* Whether a place looks like that of another iteration, as a stencil's neighbour does. */
static bool is_elsewhere(const Survey *survey, const Place *place, const Place *first) {
  Algebra *algebra = survey->algebra;
  const Polynomial *gap = difference(algebra, place->low, first->low);
  for (int i = 0; i < survey->rank; i++) {
    const Polynomial *pitch = first->pitches[i];
    long count;
    if (!same_polynomial(place->pitches[i], pitch)) return true;
    if (gap && !is_zero(pitch) && is_constant(divide(algebra, gap, pitch).quotient, &count) &&
        count && is_zero(divide(algebra, gap, pitch).remainder))
      return true;
  }
  return false;
}

static bool is_multiple_of(const Polynomial *bytes, long size) {
  for (int i = 0; bytes && i < bytes->count; i++)
    if (bytes->terms[i].coefficient % size) return false;
  return bytes;
}

/* Such a reference lies wholly inside a loose record or wholly outside, and within 32 words. */
static bool is_whole_unit(const Reference *reference, long word) {
  long size = reference->size;
  return reference->access.expr->type->alignment == word && word >= 4 && size <= 32 * word &&
         !(size & (size - 1)) && is_multiple_of(reference->address->bytes, size);
}

static bool stays_within(const Survey *survey, const Place *place, const Polynomial *origin) {
  Algebra *algebra = survey->algebra;
  const Reference *reference = place->reference;
  const Polynomial *offset = difference(algebra, place->rest, origin);
  const Polynomial *room =
      difference(algebra, place->pitches[survey->rank - 1], plus(algebra, offset, reference->size));
  return is_nonnegative(algebra, reference->facts, offset) &&
         is_nonnegative(algebra, reference->facts, room);
}

/* A guess: the multiple of the pitch at or before where a reference starts. */
static const Polynomial *guess_origin(const Survey *survey, const Place *place) {
  Algebra *algebra = survey->algebra;
  const Polynomial *pitch = place->pitches[survey->rank - 1];
  Division parts = divide(algebra, place->low, pitch);
  long rest, size;
  bool is_before = is_constant(parts.remainder, &rest) && rest < 0;
  if (!is_constant(pitch, &size) && !is_zero(parts.remainder) && !is_before)
    is_before =
        parts.remainder && parts.remainder->terms[0].coefficient < 0 && !is_zero(parts.quotient);
  return product(algebra, plus(algebra, parts.quotient, -is_before), pitch);
}

/* Null unless every use of the array is in sight. A thread's inner loops must sweep it. */
static ThreadRecord *loose_record(const Survey *survey, Variable *array) {
  Algebra *algebra = survey->algebra;
  ThreadRecord *record = NEW(survey->arena, ThreadRecord, .array = array, .is_loose = true);
  LIST(Place) places = {0};
  const Polynomial *span = NULL;
  int most_sweeps = 0;
  FOR_EACH(reference, survey->references) {
    Place place;
    if (reference->access.base != array) continue;
    if (!record->word) record->word = record->alignment = reference->access.expr->type->alignment;
    if (!is_in_sight(survey, reference) || !is_whole_unit(reference, record->word) ||
        !find_pitches(survey, reference, &place) || !(place.low = first_value(survey, place.rest)))
      return NULL;
    LIST_ADD(survey->arena, places, place);
    if (is_elsewhere(survey, &place, places.items)) return NULL;
    if (sweeps_of(survey, &place) > most_sweeps && guess_span(survey, &place))
      span = guess_span(survey, &place), most_sweeps = sweeps_of(survey, &place);
  }
  const Polynomial *pitch = places.count ? places.items[0].pitches[survey->rank - 1] : NULL;
  if (survey->is_for_team) span = pitch;
  if (!span ||
      (is_constant(pitch, &record->pitch) && (record->pitch <= 0 || record->pitch > LARGEST_PITCH)))
    return NULL;
  const Polynomial *origin = guess_origin(survey, places.items);
  if (!origin) return NULL;
  FOR_EACH(place, places) {
    const Access *access = &place.reference->access;
    LIST_ADD(survey->arena, record->uses, {access, NULL, !stays_within(survey, &place, origin)});
    record->is_read |= access->is_read, record->is_written |= access->is_write;
  }
  record->size = record->traffic = record->pitch;
  LIST_ADD(survey->arena, record->host_values, polynomial_expr(algebra, pitch));
  LIST_ADD(survey->arena, record->host_values, polynomial_expr(algebra, span));
  add_start(survey, record, origin, places.items);
  return record;
}

static bool note_own(void *context, Expr *expr) {
  Survey *survey = context;
  map_put(survey->arena, &survey->own_exprs, expr, expr);
  return true;
}

static bool stands_alone(const ThreadRecord *record, ReferenceList references) {
  int uses = 0;
  FOR_EACH(reference, references) uses += reference->access.base == record->array;
  return uses == record->uses.count && record->size <= labs(record->pitch);
}

static ThreadRecordList find_records(Analysis *analysis, StmtList loops, const Stmt *body,
                                     bool is_for_team) {
  Trace *trace = trace_of(analysis, body);
  Survey survey = {.arena = analysis->arena,
                   .algebra = &trace->algebra,
                   .rank = loops.count,
                   .is_for_team = is_for_team};
  ThreadRecordList records = {0};
  if (trace->has_side_entry || loops.count > MOST_RECORD_LOOPS) return records;
  FOR_EACH(stmt, loops) {
    const Loop *loop = survey.loops[stmt_index] = map_get(&trace->loops, stmt);
    if (!loop || loop->counter->kind != ATOM_COUNTER) return records;
    if (!survey.outermost || loop->depth < survey.outermost->depth) survey.outermost = loop;
  }
  if (!survey.outermost) return records;
  int first = survey.outermost->first_reference, count = survey.outermost->end_reference - first;
  if (!count || count > MOST_REFERENCES) return records;
  ReferenceList references = survey.references =
      (ReferenceList){trace->references.items + first, count, count};
  FOR_EACH(reference, references) {
    if (reference->address->root == ROOT_OPAQUE) return records;
  }
  walk_stmt(&(Visitor){.expr = note_own, .context = &survey}, body);
  if (!is_for_team)
    FOR_EACH(reference, references) add_reference(&survey, reference);
  FOR_EACH(group, survey.groups) {
    ThreadRecord *record = describe(&survey, *group, body);
    if (record && stands_alone(record, references)) LIST_ADD(survey.arena, records, record);
  }
  VariableList done = {0};
  FOR_EACH(record, records) LIST_ADD(survey.arena, done, record->array);
  FOR_EACH(reference, references) {
    Variable *array = reference->access.base;
    if (LIST_HAS(done, array) || done.count >= MOST_GROUPS) continue;
    LIST_ADD(survey.arena, done, array);
    ThreadRecord *record = loose_record(&survey, array);
    if (record) LIST_ADD(survey.arena, records, record);
  }
  return records;
}

ThreadRecordList records_in(Analysis *analysis, StmtList loops, const Stmt *body) {
  return find_records(analysis, loops, body, false);
}

ThreadRecordList team_records_in(Analysis *analysis, StmtList loops, const Stmt *body) {
  return find_records(analysis, loops, body, true);
}

long most_adjoining(Analysis *analysis, AccessList accesses, const Stmt *loop) {
  Algebra *algebra = &trace_of(analysis, loop)->algebra;
  long longest = 0;
  FOR_EACH(access, accesses) {
    const Reference *reference = (const Reference *)access;
    long run = 0, gap;
    FOR_EACH(other, accesses) {
      const Address *address = ((const Reference *)other)->address;
      run += is_constant(difference(algebra, address->bytes, reference->address->bytes), &gap) &&
             (other == access || (gap > 0 && gap < NEARBY_BYTES));
    }
    for (const Loop *inner = reference->loop; inner && inner->stmt != loop; inner = inner->outer)
      if (access_stride(analysis, access, inner->stmt) == STRIDE_UNIT)
        run *= most_trips(inner->stmt);
    if (run > longest) longest = run;
  }
  return longest;
}
