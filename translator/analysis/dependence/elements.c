#include "analysis/dependence/elements.h"

#include "analysis/algebra/bounds.h"
#include "analysis/cache.h"
#include "analysis/trace/trace.h"
#include "ir/library.h"
#include "ir/walk.h"

/* Of one array. Each that is written is compared with all the others. */
enum { MOST_ELEMENTS = 200 };

typedef struct {
  ElementList elements;
  bool is_written, is_in_subscript;
  bool is_unclear; /* Some access to it may or may not overlap another. */
} Base;

typedef struct {
  Trace *trace;
  Arena *arena;
  Map bases;         /* By variable. */
  Map in_subscripts; /* The expressions that some access needs for its address. */
  ElementList elements;
} Survey;

static const Reference *reference_of(Mention mention) { return (const Reference *)mention.access; }
static const Reference *first_of(const Element *element) {
  return reference_of(element->mentions.items[0]);
}

static Base *base_of(Survey *survey, const Reference *reference) {
  Base *base = map_get(&survey->bases, reference->access.base);
  if (!base)
    map_put(survey->arena, &survey->bases, reference->access.base,
            base = NEW(survey->arena, Base, 0));
  return base;
}

static bool note_in_subscript(void *context, Expr *expr) {
  Survey *survey = context;
  map_put(survey->arena, &survey->in_subscripts, expr, expr);
  return true;
}

/* The trace takes either part of a complex number for all of it, as in `__real__ z[i] = x`. */
static bool is_whole(const Reference *reference) {
  const Access *access = &reference->access;
  const Step *last = reference->address->path;
  long size;
  if (!last || (access->is_write && operand(access->stmt->expr, 0) != access->expr)) return false;
  if (last->field) return last->field->type->size == reference->size;
  return is_constant(last->size, &size) && size == reference->size;
}

/* The trace need not list the plain uses of a scalar that is also spelt `*&x`. */
static bool is_plain_element(const Reference *reference) {
  const Type *type = reference->access.expr->type;
  return reference->is_element && reference->address->bytes && !reference->address->is_closed &&
         is_arithmetic(type) && !is_long_double(type) &&
         !is_arithmetic(reference->access.base->type) && is_whole(reference);
}

static Element *element_at(Survey *survey, Base *base, const Reference *reference) {
  FOR_EACH(element, base->elements) {
    if (same_polynomial(first_of(element)->address->bytes, reference->address->bytes) &&
        same_type(first_of(element)->access.expr->type, reference->access.expr->type))
      return element;
  }
  Element *element = NEW(survey->arena, Element, 0);
  LIST_ADD(survey->arena, base->elements, element);
  LIST_ADD(survey->arena, survey->elements, element);
  return element;
}

static void add_mention(Survey *survey, Mention mention) {
  const Reference *reference = reference_of(mention);
  Base *base = base_of(survey, reference);
  base->is_written |= reference->access.is_write;
  base->is_in_subscript |= map_get(&survey->in_subscripts, reference->access.expr) != NULL;
  base->is_unclear |= !is_plain_element(reference) || base->elements.count > MOST_ELEMENTS;
  if (base->is_unclear) return;
  Element *element = element_at(survey, base, reference);
  LIST_ADD(survey->arena, element->mentions, mention);
}

/* An array that is subscripted is not empty, whatever its extents are at run time. */
static const Fact *facts_at(Algebra *algebra, const Reference *reference) {
  const Fact *facts = reference->facts;
  for (const Step *step = reference->address->path; step && step->previous; step = step->previous) {
    const Polynomial *rest = difference(algebra, step->previous->size, step->size);
    if (innermost_atom(rest)) facts = with_fact(algebra, facts, rest);
  }
  return facts;
}

static bool ends_before(Algebra *algebra, const Fact *facts, const Reference *low,
                        const Reference *high) {
  long constant_gap;
  const Polynomial *gap =
      plus(algebra, difference(algebra, high->address->bytes, low->address->bytes), -low->size);
  return is_constant(gap, &constant_gap) ? constant_gap >= 0 : is_nonnegative(algebra, facts, gap);
}

static const Reference *write_to(const Element *element) {
  FOR_EACH(mention, element->mentions) {
    if (mention.access->is_write) return reference_of(mention);
  }
  return NULL;
}

/* Only a write's facts are sure to hold: a read may be behind a condition. */
static bool is_apart_from_others(Algebra *algebra, const Base *base, const Element *element) {
  const Reference *write = write_to(element);
  if (!write) return true;
  const Fact *facts = facts_at(algebra, write);
  FOR_EACH(other, base->elements) {
    if (other != element && !ends_before(algebra, facts, write, first_of(other)) &&
        !ends_before(algebra, facts, first_of(other), write))
      return false;
  }
  return true;
}

Map accesses_by_statement(Analysis *analysis, const Stmt *loop) {
  const Trace *trace = trace_of(analysis, loop);
  const Loop *traced = map_get(&trace->loops, loop);
  Map lists = {0};
  if (trace->has_side_entry) return lists;
  for (int i = traced->first_reference; i < traced->end_reference; i++) {
    Access *access = &trace->references.items[i]->access;
    AccessList *list = map_get(&lists, access->stmt);
    if (!list)
      map_put(analysis->arena, &lists, access->stmt, list = NEW(analysis->arena, AccessList, 0));
    LIST_ADD(analysis->arena, *list, access);
  }
  return lists;
}

static MentionList all_mentions(Arena *arena, const Map *accesses, StmtList statements) {
  MentionList all = {0};
  FOR_EACH(stmt, statements) {
    const AccessList *list = map_get(accesses, stmt);
    if (list)
      FOR_EACH(access, *list) LIST_ADD(arena, all, {access, stmt_index});
  }
  return all;
}

ElementList separate_elements(Analysis *analysis, const Map *accesses, StmtList statements) {
  Survey survey = {.trace = trace_of(analysis, statements.items[0]), .arena = analysis->arena};
  ElementList separate = {0};
  MentionList all = all_mentions(survey.arena, accesses, statements);
  FOR_EACH(mention, all) {
    if (reference_of(mention)->address->root == ROOT_OPAQUE) return separate;
    FOR_EACH(part, mention.access->expr->operands)
      walk_expr(&(Visitor){.expr = note_in_subscript, .context = &survey}, part);
  }
  FOR_EACH(mention, all) add_mention(&survey, mention);
  FOR_EACH(mention, all) {
    const Base *base = base_of(&survey, reference_of(mention));
    if (base->is_written && base->is_in_subscript) return separate;
  }
  FOR_EACH(element, survey.elements) {
    Base *base = base_of(&survey, first_of(element));
    element->is_base_written = base->is_written;
    base->is_unclear =
        base->is_unclear || !is_apart_from_others(&survey.trace->algebra, base, element);
  }
  FOR_EACH(element, survey.elements) {
    const Base *base = base_of(&survey, first_of(element));
    if (!base->is_unclear && !base->is_in_subscript) LIST_ADD(survey.arena, separate, element);
  }
  return separate;
}
