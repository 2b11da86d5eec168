#include "analysis/footprints/slices.h"

#include "analysis/cache.h"
#include "analysis/footprints/footprint.h"
#include "analysis/trace/trace.h"
#include "analysis/uses/syntax.h"
#include "ir/queries.h"
#include "ir/rewrite.h"
#include "ir/walk.h"

#include <stdlib.h>

enum {
  MOST_REFERENCES = 600, /* All pairs are compared. */
  MOST_SUBSTITUTIONS = 64,
  FARTHEST = 1 << 24 /* In bytes, trips or repeats, so that no product overflows. */
};

typedef struct {
  long by, trips;
} Progression;

/* Where a reference goes in one iteration: so many bytes from an origin that stays put. */
typedef struct {
  const Reference *reference;
  const Polynomial *origin; /* Null if there is none. */
  long first, low, high;    /* `high` is past the end. */
  LIST(Progression) sweeps;
  long repeats; /* Zero unless every iteration makes it. */
} Place;

typedef LIST(Place *) PlaceList;

typedef struct {
  Analysis *analysis;
  Arena *arena;
  Algebra *algebra;
  const Stmt *body;
  const Loop *outermost, *innermost;
  Map own_exprs; /* Those of the body, and not of its callees, with the first Place of each. */
  PlaceList places;
  bool lends_pointers; /* To a function that the trace cannot enter. */
} Survey;

static long sure_repeats(const Survey *survey, const Access *access) {
  const Stmt *stmt = access->stmt;
  if ((stmt->kind != STMT_EXPRESSION && stmt->kind != STMT_DECLARE) || !stmt->expr ||
      !is_always_evaluated(stmt->expr, access->expr))
    return 0;
  long repeats = 1;
  for (; stmt != survey->body && repeats; stmt = stmt->parent) {
    const Stmt *parent = stmt->parent;
    if (!parent) return 0;
    if (parent->kind == STMT_BLOCK) continue;
    long trips = stmt == parent->body ? constant_trips(parent) : 0;
    repeats = trips < FARTHEST / repeats ? repeats * trips : 0;
  }
  return repeats;
}

static bool is_whole_words(const Reference *reference) {
  const Expr *expr = reference->access.expr;
  const Type *type = expr->type;
  const Address *address = reference->address;
  return reference->is_element && expr->kind != EXPR_UNARY && type->size == reference->size &&
         (type->alignment == 4 || type->alignment == 8) && type->size > 0 &&
         type->size % type->alignment == 0 && !type->is_volatile && !reference->access.is_atomic &&
         !may_be_unaligned(expr) && !has_side_effects(expr) && !address->is_closed &&
         !address->home && address->variable == reference->access.base;
}

static Place locate(const Survey *survey, const Reference *reference) {
  const Place nowhere = {.reference = reference};
  const Polynomial *origin = reference->address->bytes;
  if (!origin || !is_whole_words(reference)) return nowhere;
  Place place = {reference, .high = reference->size};
  AtomList atoms = atoms_of(survey->arena, origin);
  FOR_EACH(atom, atoms) {
    if (atom->loop == survey->innermost || !is_within(atom->loop, survey->innermost)) continue;
    Division parts = divide_by_atom(survey->algebra, origin, atom);
    Progression sweep = {.trips = constant_trips(atom->loop->stmt)};
    if (atom->kind != ATOM_COUNTER || !sweep.trips || sweep.trips > FARTHEST ||
        !is_constant(parts.quotient, &sweep.by) || labs(sweep.by) > FARTHEST ||
        !is_inside(reference->access.stmt, atom->loop->stmt->body))
      return nowhere;
    *(sweep.by < 0 ? &place.low : &place.high) += sweep.by * (sweep.trips - 1);
    LIST_ADD(survey->arena, place.sweeps, sweep);
    origin = parts.remainder;
  }
  if (!origin) return nowhere;
  const Term *last = origin->count ? &origin->terms[origin->count - 1] : NULL;
  place.first = last && !last->degree ? last->coefficient : 0;
  if (labs(place.first) > (long)FARTHEST * FARTHEST) return nowhere;
  place.low += place.first, place.high += place.first;
  place.origin = plus(survey->algebra, origin, -place.first);
  place.repeats = sure_repeats(survey, &reference->access);
  return place;
}

/* Anchors */

/* Spells what an expression is at a statement, when the loops around that are in their first trip.
 */
typedef struct {
  const Survey *survey;
  const Stmt *at;
  int *budget; /* Negative after a failure. */
} Spelling;

static bool is_changed_in(const Survey *survey, const Stmt *stmt, const Variable *variable) {
  const Use *use = find_use(usage_of(survey->analysis, stmt), variable);
  return use && (use->is_written || use->is_declared_here || use->is_address_taken);
}

static Expr *spell_variable(void *context, const Expr *expr);

static Expr *spelled(Spelling spelling, const Stmt *at, const Expr *expr) {
  const Survey *survey = spelling.survey;
  spelling.at = at;
  if (--*spelling.budget < 0 || has_side_effects(expr) || expr->kind == EXPR_INITIALIZER) {
    *spelling.budget = -1;
    return NULL;
  }
  return rewrite_expr(survey->arena, copy_expr(survey->arena, expr), spell_variable, &spelling);
}

static Expr *spell_variable(void *context, const Expr *expr) {
  const Spelling *spelling = context;
  const Survey *survey = spelling->survey;
  if (expr->kind != EXPR_VARIABLE) return NULL;
  const Variable *variable = expr->variable;
  const Use *use = find_use(usage_of(survey->analysis, survey->body), variable);
  if (!use || (!is_scalar(variable->type) && !use->is_declared_here) ||
      !is_changed_in(survey, survey->body, variable))
    return NULL;
  const Expr *value = stored_value(spelling->at, variable);
  const Use *beside =
      find_use(usage_of_expr(survey->analysis, value ? value : spelling->at->expr), variable);
  bool is_lost =
      !is_scalar(variable->type) || use->is_address_taken || (beside && beside->is_written);
  for (const Stmt *stmt = spelling->at; stmt != survey->body && !is_lost; stmt = stmt->parent) {
    const Stmt *parent = stmt->parent, *setter = NULL;
    if (parent->kind != STMT_BLOCK) {
      if (parent->form && parent->form->index == variable)
        return spelled(*spelling, parent, parent->form->first);
      is_lost = is_changed_in(survey, parent, variable);
      continue;
    }
    for (int i = 0; parent->statements.items[i] != stmt; i++)
      if (is_changed_in(survey, parent->statements.items[i], variable))
        setter = parent->statements.items[i];
    if (setter && stored_value(setter, variable))
      return spelled(*spelling, setter, stored_value(setter, variable));
    is_lost = setter;
  }
  *spelling->budget = -1;
  return NULL;
}

/* Whether the address of an lvalue is computed from memory or sizes that the body sets, or by a
 * call. */
static bool needs_later_values(const Survey *survey, const Expr *expr, bool is_address) {
  if (expr->kind == EXPR_CALL || expr->kind == EXPR_STATEMENTS) return true;
  if (expr->kind == EXPR_CONVERT && expr->type->kind == TYPE_POINTER &&
      is_variable_array(expr->type->element) && operand(expr, 0)->type->kind != TYPE_ARRAY)
    return true;
  bool is_load =
      expr->kind == EXPR_SUBSCRIPT || expr->kind == EXPR_DEREFERENCE || expr->kind == EXPR_MEMBER;
  if (is_load && !is_address && expr->type->kind != TYPE_ARRAY) {
    ExprList names = find_subexpressions(survey->arena, expr, EXPR_VARIABLE);
    FOR_EACH(name, names) {
      const Use *use = find_use(usage_of(survey->analysis, survey->body), name->variable);
      if (use && (use->is_written || use->is_target_written)) return true;
      FOR_EACH(place, survey->places) {
        const Reference *reference = place->reference;
        if (reference->access.is_write && reference->address->variable == name->variable)
          return true;
      }
    }
  }
  FOR_EACH(child, expr->operands) {
    if (needs_later_values(survey, child, expr->kind == EXPR_MEMBER || expr->kind == EXPR_ADDRESS))
      return true;
  }
  return false;
}

static Expr *anchor_for(const Survey *survey, const Access *access) {
  int budget = MOST_SUBSTITUTIONS;
  Expr *anchor = spelled((Spelling){survey, NULL, &budget}, access->stmt, access->expr);
  return budget >= 0 && !needs_later_values(survey, anchor, true) ? anchor : NULL;
}

/* Slices */

static bool is_beside(const Place *a, const Place *b) {
  return a->origin && b->origin &&
         a->reference->address->variable == b->reference->address->variable &&
         a->reference->address->root == b->reference->address->root &&
         same_polynomial(a->origin, b->origin);
}

static void add_member(Arena *arena, Slice *slice, const Place *place) {
  const Reference *reference = place->reference;
  long touched = reference->size;
  FOR_EACH(sweep, place->sweeps) touched = touched < FARTHEST ? touched * sweep.trips : touched;
  slice->touched =
      slice->touched + touched < slice->bytes ? slice->touched + touched : slice->bytes;
  slice->traffic += place->repeats * reference->size;
  int alignment = (int)reference->access.expr->type->alignment;
  if (alignment < slice->word) slice->word = alignment;
  if (alignment > slice->alignment) slice->alignment = alignment;
  LIST_ADD(arena, slice->accesses, (Access *)&reference->access);
}

/* A copy is as aligned as the slice's start. */
static bool keeps_alignment(const Place *place, long low) {
  long alignment = place->reference->access.expr->type->alignment;
  FOR_EACH(sweep, place->sweeps) {
    if (sweep.by % alignment) return false;
  }
  return (place->first - low) % alignment == 0;
}

/* The slice around a place that every iteration touches, or null. Marks its members as taken. */
static Slice *slice_around(const Survey *survey, const Place *seed, int most_bytes, Map *taken) {
  Arena *arena = survey->arena;
  long low = seed->low, high = seed->high;
  bool is_array_written = survey->lends_pointers, has_stranger = survey->lends_pointers;
  FOR_EACH(place, survey->places) {
    long from = place->low < low ? place->low : low, to = place->high > high ? place->high : high;
    if (is_beside(place, seed) && place->repeats && !map_get(taken, place) &&
        to - from <= most_bytes)
      low = from, high = to;
  }
  Slice *slice =
      NEW(arena, Slice, .array = seed->reference->access.base, .word = 8,
          .bytes = (int)(high - low), .moves = varies_in(seed->origin, survey->outermost));
  FOR_EACH(place, survey->places) {
    const Access *access = &place->reference->access;
    if (place->reference->address->variable != slice->array) continue;
    is_array_written |= access->is_write;
    if (!is_beside(place, seed) || place->low < low || place->high > high ||
        !keeps_alignment(place, low) || map_get(taken, place)) {
      has_stranger |= !is_beside(place, seed) || (place->low < high && place->high > low);
      continue;
    }
    map_put(arena, taken, place, place);
    if (map_get(&survey->own_exprs, access->expr) == place) add_member(arena, slice, place);
    if (slice->anchor || !place->repeats) continue;
    slice->anchor = anchor_for(survey, access);
    slice->lead = (int)(place->first - low);
  }
  if (!slice->anchor || slice->bytes % slice->word || (is_array_written && has_stranger))
    return NULL;
  return slice;
}

static bool note_own(void *context, Expr *expr) {
  Survey *survey = context;
  map_put(survey->arena, &survey->own_exprs, expr, survey);
  if (expr->kind == EXPR_CALL && !expr->function->body)
    FOR_EACH(argument, expr->operands) survey->lends_pointers |= !is_arithmetic(argument->type);
  return true;
}

static bool has_jump(Arena *arena, const Stmt *body) {
  StmtList inside = all_statements(arena, body);
  FOR_EACH(stmt, inside) {
    if (stmt->kind == STMT_BREAK || stmt->kind == STMT_CONTINUE || stmt->kind == STMT_GOTO ||
        stmt->kind == STMT_RETURN)
      return true;
  }
  return false;
}

/* False if the body's addresses are not all known. */
static bool find_places(Survey *survey, const Trace *trace) {
  int first = survey->innermost->first_reference, end = survey->innermost->end_reference;
  if (trace->has_side_entry || end - first > MOST_REFERENCES) return false;
  for (int i = first; i < end; i++) {
    const Reference *reference = trace->references.items[i];
    if (reference->address->root == ROOT_OPAQUE) return false;
    const void *known = map_get(&survey->own_exprs, reference->access.expr);
    Place *place = NEW(survey->arena, Place, .reference = reference);
    if (known) *place = locate(survey, reference);
    LIST_ADD(survey->arena, survey->places, place);
    if (known == survey)
      map_put(survey->arena, &survey->own_exprs, reference->access.expr, place);
    else if (known && !same_polynomial(((const Place *)known)->reference->address->bytes,
                                       reference->address->bytes))
      return false;
  }
  return true;
}

SliceList slices_in(Analysis *analysis, StmtList loops, const Stmt *body, int most_bytes) {
  Trace *trace = trace_of(analysis, body);
  Survey survey = {analysis, analysis->arena, &trace->algebra, .body = body};
  SliceList slices = {0};
  FOR_EACH(stmt, loops) {
    const Loop *loop = map_get(&trace->loops, stmt);
    if (!loop) return slices;
    if (!survey.innermost || loop->depth > survey.innermost->depth) survey.innermost = loop;
    if (!survey.outermost || loop->depth < survey.outermost->depth) survey.outermost = loop;
  }
  walk_stmt(&(Visitor){.expr = note_own, .context = &survey}, body);
  if (!survey.innermost || has_jump(survey.arena, body) || !find_places(&survey, trace))
    return slices;
  Map taken = {0};
  FOR_EACH(place, survey.places) {
    if (!place->repeats || place->high - place->low > most_bytes || map_get(&taken, place))
      continue;
    Slice *slice = slice_around(&survey, place, most_bytes, &taken);
    if (slice) LIST_ADD(survey.arena, slices, slice);
  }
  return slices;
}
