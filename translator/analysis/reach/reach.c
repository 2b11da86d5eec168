/* The range of elements that a construct touches through a pointer. Each reference has a range, and
 * conditions without which it is never made, such as that its loops have a trip. The reach is the
 * hull of the ranges whose conditions hold. */
#include "analysis/reach/reach.h"

#include "analysis/algebra/bounds.h"
#include "analysis/algebra/host_values.h"
#include "analysis/cache.h"
#include "analysis/reach/coverage.h"
#include "analysis/uses/syntax.h"

/* Stands for the end of a range that is not touched. It is further than any that is. */
static const long FAR_AWAY = 1L << 48;
/* The host computes the hull before every launch. */
enum { MOST_RANGES = 64 };

typedef struct {
  const Polynomial *ends[2]; /* The first and the last element. */
  PolynomialList conditions;
  const Fact *facts; /* The conditions again. */
} Range;

typedef LIST(Range) RangeList;

static const Step *first_step(const Step *path) {
  while (path && path->previous) path = path->previous;
  return path;
}

/* The element that holds a reference's first or last byte. */
static const Polynomial *element_of(Algebra *algebra, const Reference *reference,
                                    const Type *element, bool is_last) {
  const Address *address = reference->address;
  if (address->origin && address->path && !address->is_recast)
    return first_step(address->path)->index;
  long size = element->kind == TYPE_VOID ? 1 : element->size;
  if (size <= 0 || reference->size <= 0) return NULL;
  const Polynomial *byte = plus(algebra, address->bytes, is_last ? reference->size - 1 : 0);
  Division parts = divide(algebra, byte, constant(algebra, size));
  if (!is_nonnegative(algebra, reference->facts, parts.remainder)) return NULL;
  return sum(algebra, parts.quotient, quotient(algebra, parts.remainder, constant(algebra, size)));
}

static Range range_of(Algebra *algebra, const Reference *reference, const Type *element) {
  Range range = {0};
  for (int side = 0; side < 2; side++)
    range.ends[side] =
        bound(algebra, reference->facts, NULL, side, element_of(algebra, reference, element, side));
  PolynomialList innermost_first = {0};
  for (const Fact *fact = reference->facts; fact; fact = fact->outer) {
    const Polynomial *most = bound(algebra, fact->outer, NULL, true, fact->value);
    if (most) LIST_ADD(algebra->arena, innermost_first, most);
  }
  while (innermost_first.count--)
    add_condition(algebra, &range.conditions, innermost_first.items[innermost_first.count]);
  FOR_EACH(condition, range.conditions) range.facts = with_fact(algebra, range.facts, condition);
  return range;
}

static bool implies(Algebra *algebra, const Range *a, const Range *b) {
  FOR_EACH(condition, b->conditions) {
    if (!is_nonnegative(algebra, a->facts, condition)) return false;
  }
  return true;
}

static bool covers(Algebra *algebra, const Range *outer, const Range *inner) {
  return implies(algebra, inner, outer) &&
         is_nonnegative(algebra, inner->facts,
                        difference(algebra, inner->ends[0], outer->ends[0])) &&
         is_nonnegative(algebra, inner->facts, difference(algebra, outer->ends[1], inner->ends[1]));
}

static void add_range(Algebra *algebra, RangeList *ranges, Range range) {
  RangeList kept = {0};
  FOR_EACH(other, *ranges) {
    if (covers(algebra, &other, &range)) return;
  }
  FOR_EACH(other, *ranges) {
    if (implies(algebra, &range, &other) && implies(algebra, &other, &range)) {
      for (int side = 0; side < 2; side++)
        range.ends[side] = extreme(algebra, range.facts, side, other.ends[side], range.ends[side]);
    } else if (!covers(algebra, &range, &other)) {
      LIST_ADD(algebra->arena, kept, other);
    }
  }
  LIST_ADD(algebra->arena, kept, range);
  *ranges = kept;
}

/* The range that is touched whenever any is, or null. */
static const Range *base_range(Algebra *algebra, RangeList ranges) {
  for (int i = 0; i < ranges.count; i++) {
    bool is_base = true;
    FOR_EACH(other, ranges) is_base &= implies(algebra, &other, &ranges.items[i]);
    if (is_base) return &ranges.items[i];
  }
  return NULL;
}

static Expr *guarded(Algebra *algebra, PolynomialList conditions, Expr *value, long otherwise) {
  Expr *test = conditions_expr(algebra, conditions);
  Expr *fallback = integer_expr(algebra->arena, long_type(), otherwise);
  return test ? conditional_expr(algebra->arena, test, value, fallback) : value;
}

/* The hull's first element, or the one after its last. An untouched range ends at `idle`. */
static Expr *hull_end(Algebra *algebra, RangeList ranges, const Range *base, bool is_upper,
                      long idle) {
  Expr *hull = NULL;
  for (int i = 0; i < ranges.count; i++) {
    const Range *range = &ranges.items[i];
    bool is_base = range == base;
    if (!is_base && base && same_polynomial(range->ends[is_upper], base->ends[is_upper])) continue;
    Expr *end = polynomial_expr(algebra, plus(algebra, range->ends[is_upper], is_upper));
    if (!is_base) end = guarded(algebra, range->conditions, end, idle);
    hull = hull ? binary_expr(algebra->arena, is_upper ? OP_MAX : OP_MIN, long_type(), hull, end)
                : end;
  }
  return hull;
}

static Reach reach_of_one(Algebra *algebra, Range range) {
  const Polynomial *last = difference(algebra, range.ends[1], range.ends[0]);
  if (!plus(algebra, last, 1)) return (Reach){0};
  /* A condition that fails only where the length is not positive anyway can go. */
  PolynomialList needed = {0};
  FOR_EACH(condition, range.conditions) {
    if (!is_nonnegative(algebra, with_fact(algebra, NULL, last), condition))
      LIST_ADD(algebra->arena, needed, condition);
  }
  Expr *length = polynomial_expr(algebra, plus(algebra, last, 1));
  return (Reach){polynomial_expr(algebra, range.ends[0]), guarded(algebra, needed, length, 0)};
}

static Reach reach_of(Algebra *algebra, RangeList ranges) {
  Arena *arena = algebra->arena;
  Expr *zero = integer_expr(arena, long_type(), 0);
  FOR_EACH(range, ranges) {
    if (!range.ends[0] || !plus(algebra, range.ends[1], 1)) return (Reach){0};
  }
  if (ranges.count < 2)
    return ranges.count ? reach_of_one(algebra, ranges.items[0]) : (Reach){zero, zero};
  const Range *base = base_range(algebra, ranges);
  /* A start that is shared holds whichever range is touched, and must leave none if none is. */
  long first;
  bool starts_alike = base || is_constant(ranges.items[0].ends[0], &first);
  FOR_EACH(range, ranges) starts_alike &= same_polynomial(range.ends[0], ranges.items[0].ends[0]);
  Expr *start = starts_alike ? polynomial_expr(algebra, ranges.items[0].ends[0])
                             : hull_end(algebra, ranges, base, false, FAR_AWAY);
  bool is_natural = true;
  FOR_EACH(range, ranges) is_natural &= is_nonnegative(algebra, range.facts, range.ends[0]);
  Expr *length = hull_end(algebra, ranges, base, true, is_natural ? 0 : -FAR_AWAY);
  if (!starts_alike || !is_zero(ranges.items[0].ends[0]))
    length = binary_expr(arena, OP_SUBTRACT, long_type(), length, start);
  return (Reach){start, base ? guarded(algebra, base->conditions, length, 0) : length};
}

static bool is_covered(Algebra *algebra, RangeList ranges, Range range) {
  if (!range.ends[0] || !range.ends[1]) return false;
  FOR_EACH(other, ranges) {
    if (covers(algebra, &other, &range)) return true;
  }
  return false;
}

bool reach_of_references(Algebra *algebra, ReferenceList references, ReferenceList inside,
                         const Type *element, Reach *reach) {
  RangeList ranges = {0};
  FOR_EACH(reference, references) {
    Range range = range_of(algebra, reference, element);
    if (!range.ends[0] || !range.ends[1]) return false;
    add_range(algebra, &ranges, range);
    if (ranges.count > MOST_RANGES) return false;
  }
  FOR_EACH(reference, inside) {
    if (!is_covered(algebra, ranges, range_of(algebra, reference, element))) return false;
  }
  *reach = reach_of(algebra, ranges);
  return reach->start != NULL;
}

/* A copy of the pointer that the trace lost track of could reach anywhere. */
static bool may_be_a_copy(const Trace *trace, const Address *address, const Use *pointer) {
  if (address->root != ROOT_OPAQUE || address->is_steady) return false;
  return pointer->escapes || LIST_HAS(trace->usage->globals, pointer->variable) ||
         (has_static_storage(pointer->variable) && !address->variable);
}

bool references_through(Trace *trace, const Variable *variable, ReferenceList *references) {
  const Use *use = find_use(trace->usage, variable);
  bool is_array = variable->type->kind == TYPE_ARRAY;
  if (!use || trace->has_side_entry) return false;
  if (!is_array && (variable->type->kind != TYPE_POINTER || !is_fixed_pointer(trace, variable) ||
                    use->is_address_taken))
    return false;
  *references = (ReferenceList){0};
  FOR_EACH(reference, trace->footprint) {
    const Address *address = reference->address;
    if (may_be_a_copy(trace, address, use)) return false;
    if (address->root == (is_array ? ROOT_STORAGE : ROOT_TARGET) && address->variable == variable)
      LIST_ADD(trace->analysis->arena, *references, reference);
  }
  return true;
}

/* Programs walk all rows of a grid as a[0][k]. Where only row 0 is named, bytes tell the reach. */
static bool reach_past_first_row(Algebra *algebra, ReferenceList references, const Type *row,
                                 Reach *reach) {
  if (row->kind != TYPE_ARRAY) return false;
  ReferenceList flat = {0};
  FOR_EACH(reference, references) {
    if (!is_zero(element_of(algebra, reference, row, false))) return false;
    Address *address = arena_copy(algebra->arena, reference->address, sizeof *address);
    address->is_recast = true;
    LIST_ADD(algebra->arena, flat, arena_copy(algebra->arena, reference, sizeof *reference));
    LIST_LAST(flat)->address = address;
  }
  return reach_of_references(algebra, flat, (ReferenceList){0}, row, reach);
}

static bool reach_in(Trace *trace, const Variable *pointer, Reach *reach) {
  ReferenceList references;
  const Type *element = pointer->type->element;
  return references_through(trace, pointer, &references) &&
         (reach_past_first_row(&trace->algebra, references, element, reach) ||
          reach_of_references(&trace->algebra, references, (ReferenceList){0}, element, reach));
}

bool pointer_reach(Analysis *analysis, const Stmt *construct, const Variable *pointer,
                   Reach *reach) {
  Trace *trace = trace_of(analysis, construct);
  Reach *known = map_get(&trace->reaches, pointer);
  if (!known) {
    map_put(analysis->arena, &trace->reaches, pointer, known = NEW(analysis->arena, Reach, 0));
    if (!reach_in(trace, pointer, known)) *known = (Reach){0};
  }
  if (known->length) *reach = *known;
  return known->length;
}

bool reach_by_members(Analysis *analysis, const Stmt *construct, const Variable *pointer,
                      Reach *reach, VariableList *holders) {
  Trace *trace = trace_with_members(analysis, construct);
  if (!reach_in(trace, pointer, reach)) return false;
  add_holders(trace, reach->start, holders);
  add_holders(trace, reach->length, holders);
  return true;
}

static Atom *entry_atom(Algebra *algebra, const Polynomial *value, const Variable *variable) {
  AtomList atoms = value ? atoms_of(algebra->arena, value) : (AtomList){0};
  FOR_EACH(atom, atoms) {
    if (atom->kind == ATOM_ENTRY && atom->variable == variable) return atom;
  }
  return NULL;
}

/* A clause's value in the atoms that a reference depends on. Null if it needs any other. */
static const Polynomial *in_terms_of(Algebra *algebra, const Expr *expr,
                                     const Reference *reference) {
  long long value;
  if (constant_integer(expr, &value)) return constant(algebra, value);
  if (expr->kind == EXPR_CONVERT) return in_terms_of(algebra, operand(expr, 0), reference);
  if (expr->kind == EXPR_VARIABLE) {
    Atom *atom = entry_atom(algebra, reference->address->bytes, expr->variable);
    for (const Fact *fact = reference->facts; fact && !atom; fact = fact->outer)
      atom = entry_atom(algebra, fact->value, expr->variable);
    return atom ? of_atom(algebra, atom) : NULL;
  }
  if (expr->kind != EXPR_BINARY) return NULL;
  const Polynomial *left = in_terms_of(algebra, operand(expr, 0), reference);
  const Polynomial *right = in_terms_of(algebra, operand(expr, 1), reference);
  if (expr->op == OP_MULTIPLY) return product(algebra, left, right);
  if (expr->op == OP_SUBTRACT) return difference(algebra, left, right);
  return expr->op == OP_ADD ? sum(algebra, left, right) : NULL;
}

/* Whether a test of data, or for equality, may keep a reference to one iteration. */
static bool may_be_singled_out(Algebra *algebra, const Reference *reference) {
  for (const Fact *fact = reference->facts; fact; fact = fact->outer) {
    const Atom *atom = innermost_atom(fact->value);
    if (!fact->value || (atom && atom->loop && atom->kind == ATOM_LOAD)) return true;
    if (atom && atom->loop && fact->outer && is_zero(sum(algebra, fact->value, fact->outer->value)))
      return true;
  }
  return false;
}

/* How many things change a value in a loop, other than what is loaded there. */
static int count_counters(Algebra *algebra, const Polynomial *value) {
  AtomList atoms = atoms_of(algebra->arena, value);
  int count = 0;
  FOR_EACH(atom, atoms) count += atom->loop && atom->kind != ATOM_LOAD;
  return count;
}

ElementUse element_use(Analysis *analysis, const Stmt *construct, const Variable *variable,
                       const Expr *index) {
  Trace *trace = trace_of(analysis, construct);
  Algebra *algebra = &trace->algebra;
  if (!find_use(trace->usage, variable)) return ELEMENTS_NONE;
  ReferenceList references;
  if (!references_through(trace, variable, &references)) return ELEMENTS_UNKNOWN;
  ElementUse most = ELEMENTS_NONE;
  FOR_EACH(reference, references) {
    const Polynomial *element = element_of(algebra, reference, variable->type->element, false);
    const Polynomial *named = in_terms_of(algebra, index, reference);
    const Polynomial *past = difference(algebra, element, named);
    const Polynomial *last = range_of(algebra, reference, variable->type->element).ends[1];
    if (is_nonnegative(algebra, reference->facts, past) ||
        is_nonnegative(algebra, NULL, difference(algebra, last, named)))
      return ELEMENTS_THAT_ONE;
    const Atom *innermost = innermost_atom(element);
    bool is_below =
        is_nonnegative(algebra, reference->facts, plus(algebra, times(algebra, past, -1), -1));
    ElementUse use = element ? ELEMENTS_NONE : ELEMENTS_UNKNOWN;
    if (innermost && innermost->loop)
      use = count_counters(algebra, element) > may_be_singled_out(algebra, reference)
                ? ELEMENTS_OTHERS
                : ELEMENTS_BY_DATA;
    if (is_below) use = ELEMENTS_OTHERS;
    if (use > most) most = use;
  }
  return most;
}
