#include "analysis/elements.h"

#include "analysis/bounds.h"
#include "analysis/cache.h"
#include "analysis/trace.h"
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

/* `__real__ z[i] = x` is traced as a write to z[i], but leaves half of it alone. */
static bool is_plain_element(const Reference *reference) {
  const Access *access = &reference->access;
  const Expr *expr = access->expr;
  if (access->is_write && operand(access->stmt->expr, 0) != expr) return false;
  return reference->is_element && reference->address->bytes && !reference->address->is_closed &&
         is_arithmetic(expr->type) && !is_long_double(expr->type);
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

/* References are in the order of their statements, so those of a run lie together. */
static Element all_mentions(const Survey *survey, StmtList statements) {
  Element all = {0};
  Map positions = {0};
  for (int i = 0; i < statements.count; i++)
    map_put(survey->arena, &positions, statements.items[i], &statements.items[i]);
  FOR_EACH(reference, survey->trace->references) {
    Stmt **place = map_get(&positions, reference->access.stmt);
    if (!place && all.mentions.count) break;
    if (place)
      LIST_ADD(survey->arena, all.mentions, {&reference->access, (int)(place - statements.items)});
  }
  return all;
}

ElementList separate_elements(Analysis *analysis, StmtList statements) {
  Survey survey = {.trace = trace_of(analysis, statements.items[0]), .arena = analysis->arena};
  ElementList separate = {0};
  if (survey.trace->has_side_entry) return separate;
  Element all = all_mentions(&survey, statements);
  FOR_EACH(mention, all.mentions) {
    if (reference_of(mention)->address->root == ROOT_OPAQUE) return separate;
    FOR_EACH(part, mention.access->expr->operands)
      walk_expr(&(Visitor){.expr = note_in_subscript, .context = &survey}, part);
  }
  FOR_EACH(mention, all.mentions) add_mention(&survey, mention);
  FOR_EACH(mention, all.mentions) {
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
