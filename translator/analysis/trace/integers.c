/* C's integer arithmetic on polynomials. Signed arithmetic does not overflow, so it is exact,
 * but for -fwrapv. An unsigned result or a narrowed value is exact where the facts keep it in
 * range, and is otherwise an atom that remembers the value before it wrapped. */
#include "analysis/algebra/bounds.h"
#include "analysis/cache.h"
#include "analysis/trace/tracer.h"
#include "analysis/uses/syntax.h"

#include <limits.h>
#include <stdlib.h>

const Polynomial *unwrapped(Algebra *algebra, const Polynomial *a, long size) {
  AtomList atoms = atoms_of(algebra->arena, a);
  FOR_EACH(atom, atoms) {
    if (atom->kind == ATOM_WRAPPED && atom->type->size >= size)
      a = substitute(algebra, a, atom, atom->operands[0]);
  }
  return a;
}

/* Sizes and indices stay far below 2^63, but a product or a hash need not. */
static bool is_modest(const Polynomial *a) {
  for (int i = 0; i < a->count; i++)
    if (a->terms[i].degree > 1 || (a->terms[i].degree && labs(a->terms[i].coefficient) >> 24))
      return false;
  return true;
}

static bool fits(Tracer *tracer, const Polynomial *a, const Type *type) {
  Algebra *algebra = tracer->algebra;
  if (type->size >= 8)
    return is_modest(a) && (type->is_signed || is_nonnegative(algebra, tracer->facts, a));
  const Polynomial *room = plus(algebra, times(algebra, a, -1), type_limit(type, true));
  return is_nonnegative(algebra, tracer->facts, plus(algebra, a, -type_limit(type, false))) &&
         is_nonnegative(algebra, tracer->facts, room);
}

static const Polynomial *wrapped(Tracer *tracer, const Polynomial *a, const Type *type) {
  Algebra *algebra = tracer->algebra;
  a = unwrapped(algebra, a, type->size);
  if (!a || type->size > 8) return NULL;
  long value;
  if (type->size < 8 && is_constant(a, &value)) {
    long low = type_limit(type, false);
    return constant(algebra, ((value - low) & ((1L << 8 * type->size) - 1)) + low);
  }
  if (fits(tracer, a, type)) return a;
  /* In `u + -1` the constant has become nearly 2^32, which wraps to the same. */
  const Term *last = a->count ? &a->terms[a->count - 1] : NULL;
  if (type->size == 4 && last && !last->degree && last->coefficient > INT_MAX)
    return wrapped(tracer, plus(algebra, a, (int)last->coefficient - last->coefficient), type);
  Atom atom = {.kind = ATOM_WRAPPED, .type = type, .operands = {a}};
  return of_atom(algebra, shared_atom(algebra, atom, ""));
}

const Polynomial *converted_number(Tracer *tracer, const Polynomial *a, const Type *from,
                                   const Type *to) {
  if (preserves_value(from, to)) return a;
  return to->kind == TYPE_INTEGER ? wrapped(tracer, a, to) : NULL;
}

static const Polynomial *divided(Algebra *algebra, AtomKind kind, const Type *type,
                                 const Polynomial *a, const Polynomial *b) {
  /* The host must divide a size_t as one, since it may be past LONG_MAX. */
  if (type->size >= 8 && !type->is_signed && is_host_value(a) && innermost_atom(a))
    return of_atom(algebra,
                   shared_atom(algebra, (Atom){kind, .type = type, .operands = {a, b}}, ""));
  if (kind == ATOM_QUOTIENT) return quotient(algebra, a, b);
  long top;
  long bottom;
  if (is_constant(a, &top) && is_constant(b, &bottom) && bottom)
    return constant(algebra, top % bottom);
  return combination(algebra, ATOM_REMAINDER, a, b);
}

static const Polynomial *bitwise(Tracer *tracer, Operator op, const Type *type, const Polynomial *a,
                                 const Polynomial *b) {
  Algebra *algebra = tracer->algebra;
  long bits;
  if (is_constant(b, &bits) && bits >= 0) {
    bool is_shift = op == OP_SHIFT_RIGHT && bits < 48;
    bool is_mask = op == OP_BIT_AND && !(bits >> 48) && !(bits & (bits + 1));
    if (op == OP_SHIFT_LEFT && bits < 48)
      return wrapped(tracer, times(algebra, a, 1L << bits), type);
    if ((is_shift || is_mask) && is_nonnegative(algebra, tracer->facts, a))
      return divided(algebra, is_shift ? ATOM_QUOTIENT : ATOM_REMAINDER, type, a,
                     constant(algebra, is_shift ? 1L << bits : bits + 1));
  }
  Atom atom = {.kind = ATOM_OPERATION, .type = type, .op = op, .operands = {a, b}};
  return of_atom(algebra, shared_atom(algebra, atom, operator_text(op)));
}

/* a - a / d * d. As a difference, its two parts would be bounded apart, and far too widely. */
static const Polynomial *spelt_remainder(Tracer *tracer, const Polynomial *a, const Polynomial *b) {
  Algebra *algebra = tracer->algebra;
  AtomList atoms = atoms_of(tracer->arena, b);
  FOR_EACH(atom, atoms) {
    if (atom->kind == ATOM_QUOTIENT && same_polynomial(atom->operands[0], a) &&
        same_polynomial(b, product(algebra, of_atom(algebra, atom), atom->operands[1])))
      return divided(algebra, ATOM_REMAINDER, atom->type ? atom->type : long_type(), a,
                     atom->operands[1]);
  }
  return NULL;
}

const Polynomial *computed_number(Tracer *tracer, Operator op, const Type *type,
                                  const Polynomial *a, const Polynomial *b) {
  Algebra *algebra = tracer->algebra;
  if (!a || !b) return NULL;
  const Polynomial *exact;
  long bits;
  switch (op) {
  case OP_ADD: exact = sum(algebra, a, b); break;
  case OP_SUBTRACT:
    exact = spelt_remainder(tracer, a, b);
    if (!exact) exact = difference(algebra, a, b);
    break;
  case OP_MULTIPLY: exact = product(algebra, a, b); break;
  case OP_DIVIDE: return divided(algebra, ATOM_QUOTIENT, type, a, b);
  case OP_REMAINDER: return divided(algebra, ATOM_REMAINDER, type, a, b);
  default:
    if (op != OP_SHIFT_LEFT || !type->is_signed || !is_constant(b, &bits) || bits < 0 || bits > 16)
      return bitwise(tracer, op, type, a, b);
    exact = times(algebra, a, 1L << bits);
  }
  return type->is_signed && !tracer->analysis->unit->wraps_signed_integers
             ? exact
             : wrapped(tracer, exact, type);
}

static bool is_in_facts(Arena *arena, const Fact *facts, const Atom *atom) {
  for (; facts; facts = facts->outer) {
    AtomList atoms = atoms_of(arena, facts->value);
    if (LIST_HAS(atoms, atom)) return true;
  }
  return false;
}

/* The host would take a size_t such as SIZE_MAX for negative. A loop's bound is not so large. */
static const Polynomial *if_comparable(Tracer *tracer, const Polynomial *value) {
  AtomList atoms = atoms_of(tracer->arena, value);
  FOR_EACH(atom, atoms) {
    bool is_wide = atom->type && atom->type->size >= 8 && !atom->type->is_signed;
    if (is_wide && atom->is_host_value && !is_in_facts(tracer->arena, tracer->facts, atom))
      return NULL;
  }
  return value;
}

/* A margin that is >= 0 just where `a` is not zero, or null. */
static const Polynomial *nonzero_margin(Tracer *tracer, const Polynomial *a) {
  Algebra *algebra = tracer->algebra;
  const Polynomial *negated = times(algebra, a, -1);
  if (is_nonnegative(algebra, tracer->facts, a)) return plus(algebra, a, -1);
  if (is_nonnegative(algebra, tracer->facts, negated)) return plus(algebra, negated, -1);
  return is_host_value(a) ? plus(algebra, combination(algebra, ATOM_MAX, a, negated), -1) : NULL;
}

Test compare_numbers(Tracer *tracer, Operator op, const Polynomial *a, const Polynomial *b) {
  Algebra *algebra = tracer->algebra;
  const Polynomial *excess = if_comparable(tracer, difference(algebra, a, b));
  const Polynomial *shortfall = times(algebra, excess, -1);
  if (op == OP_EQUAL || op == OP_NOT_EQUAL) {
    const Fact *equal = with_fact(algebra, with_fact(algebra, tracer->facts, excess), shortfall);
    const Fact *unequal = with_fact(algebra, tracer->facts, nonzero_margin(tracer, excess));
    return op == OP_EQUAL ? (Test){equal, unequal, NULL} : (Test){unequal, equal, NULL};
  }
  const Polynomial *margin = op == OP_GREATER || op == OP_GREATER_EQUAL ? excess : shortfall;
  if (op == OP_GREATER || op == OP_LESS) margin = plus(algebra, margin, -1);
  const Polynomial *opposite = plus(algebra, times(algebra, margin, -1), -1);
  return (Test){with_fact(algebra, tracer->facts, margin),
                with_fact(algebra, tracer->facts, opposite), margin};
}
