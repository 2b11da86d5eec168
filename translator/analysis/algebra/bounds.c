/* Proves signs and finds bounds by putting, in place of the innermost atom, a limit that the facts
 * set on it. Unlike a linear solver this copes with products such as i * m, and its results read
 * like the loop bounds that they come from. Each search has a fixed number of steps. */
#include "analysis/algebra/bounds.h"

#include <stdlib.h>

enum { PROOF_STEPS = 200, BOUND_STEPS = 200 };

typedef struct {
  Algebra *algebra;
  int steps;
  bool uses_types;  /* A proof may use the range of an atom's type. */
  const Loop *loop; /* A bound may not change in it. */
} Search;

/* divisor * atom is at least, or at most, value. */
typedef struct {
  const Polynomial *value;
  long divisor;
} Limit;

typedef LIST(Limit) LimitList;

static bool proves(Search *search, const Fact *facts, const Polynomial *a);

const Fact *with_fact(Algebra *algebra, const Fact *facts, const Polynomial *value) {
  /* x <= min(a, b) is two facts, and so is x >= max(a, b). */
  for (int i = 0; value && i < value->count; i++) {
    const Term *term = &value->terms[i];
    Atom *atom = term->degree == 1 ? term->atoms[0] : NULL;
    if (!atom || atom->kind != (term->coefficient > 0 ? ATOM_MIN : ATOM_MAX)) continue;
    for (int j = 0; j < 2; j++)
      facts = NEW(algebra->arena, Fact, substitute(algebra, value, atom, atom->operands[j]), facts);
  }
  return NEW(algebra->arena, Fact, value, facts);
}

long type_limit(const Type *type, bool is_upper) {
  if (type->kind == TYPE_BOOL) return is_upper;
  long span = 1L << (8 * type->size - type->is_signed);
  if (is_upper) return span - 1;
  return type->is_signed ? -span : 0;
}

static const Fact *between(Algebra *algebra, const Fact *facts, const Polynomial *low,
                           const Polynomial *value, const Polynomial *high) {
  if (low) facts = NEW(algebra->arena, Fact, difference(algebra, value, low), facts);
  return high ? NEW(algebra->arena, Fact, difference(algebra, high, value), facts) : facts;
}

static const Fact *division_facts(Search *search, const Fact *facts, Atom *atom, const Fact *rest) {
  Algebra *algebra = search->algebra;
  const Polynomial *self = of_atom(algebra, atom);
  const Polynomial *dividend = atom->operands[0];
  const Polynomial *divisor = atom->operands[1];
  const Polynomial *zero = constant(algebra, 0);
  bool is_natural = proves(search, facts, dividend);
  bool has_positive_divisor = proves(search, facts, divisor);
  if (!has_positive_divisor && atom->kind == ATOM_REMAINDER)
    divisor = combination(algebra, ATOM_MAX, divisor, times(algebra, divisor, -1));
  const Polynomial *slack = plus(algebra, divisor, -1);
  if (atom->kind == ATOM_REMAINDER)
    return is_natural
               ? between(algebra, between(algebra, rest, zero, self, dividend), 0, self, slack)
               : between(algebra, rest, NULL, self, slack);
  if (!has_positive_divisor) return rest;
  if (is_natural) rest = between(algebra, rest, zero, self, NULL);
  return between(algebra, rest, difference(algebra, dividend, slack),
                 product(algebra, self, divisor),
                 is_natural ? dividend : sum(algebra, dividend, slack));
}

static const Fact *own_facts(Search *search, const Fact *facts, Atom *atom, const Fact *rest) {
  Algebra *algebra = search->algebra;
  if (atom->kind == ATOM_QUOTIENT || atom->kind == ATOM_REMAINDER)
    return division_facts(search, facts, atom, rest);
  const Polynomial *self = of_atom(algebra, atom);
  for (int i = 0; i < 2; i++) {
    if (atom->kind == ATOM_MIN) rest = between(algebra, rest, NULL, self, atom->operands[i]);
    if (atom->kind == ATOM_MAX) rest = between(algebra, rest, atom->operands[i], self, NULL);
  }
  const Type *type = search->uses_types ? atom->type : NULL;
  if (type && is_integer(type) && type->size < 8)
    return between(algebra, rest, constant(algebra, type_limit(type, false)), self,
                   constant(algebra, type_limit(type, true)));
  if (type && is_integer(type) && !type->is_signed) return with_fact(algebra, rest, self);
  return rest;
}

const Fact *facts_of_atom(Algebra *algebra, const Fact *facts, Atom *atom, const Fact *rest) {
  return own_facts(&(Search){.algebra = algebra, .steps = PROOF_STEPS}, facts, atom, rest);
}

static void add_limits(Algebra *algebra, const Fact *facts, Atom *atom, bool is_upper,
                       LimitList *limits) {
  for (; facts; facts = facts->outer) {
    if (innermost_atom(facts->value) != atom) continue;
    Division parts = divide_by_atom(algebra, facts->value, atom);
    long factor;
    if (is_constant(parts.quotient, &factor) && (factor < 0) == is_upper)
      LIST_ADD(algebra->arena, *limits,
               {times(algebra, parts.remainder, is_upper ? 1 : -1), labs(factor)});
  }
}

static bool is_one_of_two(const Atom *atom) {
  return atom->kind == ATOM_MIN || atom->kind == ATOM_MAX || atom->kind == ATOM_EITHER;
}

/* The facts that hold when an atom has the value of one of its two operands. */
static const Fact *facts_of_arm(Algebra *algebra, const Fact *facts, const Atom *atom, int arm) {
  for (const Fact *fact = atom->facts[arm]; fact; fact = fact->outer) {
    if (fact == facts) return atom->facts[arm];
  }
  for (const Fact *fact = atom->facts[arm]; fact && fact != atom->facts[!arm]; fact = fact->outer)
    facts = NEW(algebra->arena, Fact, fact->value, facts);
  return facts;
}

static bool proves_by_limit(Search *search, const Fact *facts, Atom *atom, Division parts,
                            bool is_upper) {
  Algebra *algebra = search->algebra;
  LimitList limits = {0};
  add_limits(algebra, facts, atom, is_upper, &limits);
  add_limits(algebra, own_facts(search, facts, atom, NULL), atom, is_upper, &limits);
  FOR_EACH(limit, limits) {
    const Polynomial *least = sum(algebra, product(algebra, parts.quotient, limit.value),
                                  times(algebra, parts.remainder, limit.divisor));
    if (proves(search, facts, plus(algebra, least, limit.divisor - 1))) return true;
  }
  return false;
}

static bool proves(Search *search, const Fact *facts, const Polynomial *a) {
  Algebra *algebra = search->algebra;
  long value;
  if (is_constant(a, &value)) return value >= 0;
  if (!a || search->steps-- <= 0) return false;
  for (const Fact *fact = facts; fact; fact = fact->outer)
    if (same_polynomial(fact->value, a)) return true;
  Atom *atom = innermost_atom(a);
  Division parts = divide_by_atom(algebra, a, atom);
  bool rises = proves(search, facts, parts.quotient);
  if ((rises || proves(search, facts, times(algebra, parts.quotient, -1))) &&
      proves_by_limit(search, facts, atom, parts, !rises))
    return true;
  for (int arm = 0; arm < 2; arm++)
    if (!is_one_of_two(atom) || !proves(search, facts_of_arm(algebra, facts, atom, arm),
                                        substitute(algebra, a, atom, atom->operands[arm])))
      return false;
  return true;
}

bool is_nonnegative(Algebra *algebra, const Fact *facts, const Polynomial *a) {
  return proves(&(Search){.algebra = algebra, .steps = PROOF_STEPS, .uses_types = true}, facts, a);
}

/* The host computes in long, where a huge size_t is negative, so bounds do not lean on types. */
static bool follows(Algebra *algebra, const Fact *facts, const Polynomial *a) {
  return proves(&(Search){.algebra = algebra, .steps = PROOF_STEPS}, facts, a);
}

const Polynomial *extreme(Algebra *algebra, const Fact *facts, bool is_upper, const Polynomial *a,
                          const Polynomial *b) {
  if (follows(algebra, facts, difference(algebra, a, b))) return is_upper ? a : b;
  if (follows(algebra, facts, difference(algebra, b, a))) return is_upper ? b : a;
  return combination(algebra, is_upper ? ATOM_MAX : ATOM_MIN, a, b);
}

static const Polynomial *find_bound(Search *search, const Fact *facts, bool is_upper,
                                    const Polynomial *a);

/* A value that wraps can be anywhere in its type, but never past its own bound on that side. */
static const Polynomial *wrapped_limit(Search *search, const Fact *facts, const Atom *atom,
                                       bool is_upper) {
  Algebra *algebra = search->algebra;
  const Polynomial *near = find_bound(search, facts, is_upper, atom->operands[0]);
  const Polynomial *far = find_bound(search, facts, !is_upper, atom->operands[0]);
  if (!near || !far || atom->type->size >= 8) return NULL;
  const Polynomial *room = plus(algebra, far, -type_limit(atom->type, !is_upper));
  room = times(algebra, room, is_upper ? 1 : -1);
  const Polynomial *edge = constant(algebra, type_limit(atom->type, is_upper));
  if (atom->type->size < 4) near = extreme(algebra, facts, !is_upper, near, edge);
  if (same_polynomial(near, edge) || is_nonnegative(algebra, facts, room)) return near;
  if (!room || !near) return NULL;
  Atom choice = {.kind = ATOM_CHOICE, .operands = {room, near, edge}};
  return of_atom(algebra, shared_atom(algebra, choice, ""));
}

static const Polynomial *undivided(Algebra *algebra, const Atom *atom, Limit limit, bool is_upper) {
  bool can_round_up = !is_upper && atom->kind == ATOM_COUNTER; /* It is not negative anyway. */
  return quotient(algebra, plus(algebra, limit.value, can_round_up ? limit.divisor - 1 : 0),
                  constant(algebra, limit.divisor));
}

static LimitList limits_for_bound(Search *search, const Fact *facts, Atom *atom, bool is_upper) {
  Algebra *algebra = search->algebra;
  LimitList limits = {0};
  long divisor;
  add_limits(algebra, facts, atom, is_upper, &limits);
  if (atom->kind == ATOM_WRAPPED) {
    LIST_ADD(algebra->arena, limits, {wrapped_limit(search, facts, atom, is_upper), 1});
  } else if (atom->kind != ATOM_QUOTIENT) {
    add_limits(algebra, facts_of_atom(algebra, facts, atom, NULL), atom, is_upper, &limits);
  } else if (is_constant(atom->operands[1], &divisor) && divisor > 0) {
    LIST_ADD(algebra->arena, limits,
             {find_bound(search, facts, is_upper, atom->operands[0]), divisor});
  }
  return limits;
}

static const Polynomial *tighter(Algebra *algebra, const Fact *facts, bool is_upper,
                                 const Polynomial *a, const Polynomial *b) {
  if (!a || !b) return a ? a : b;
  return extreme(algebra, facts, !is_upper, a, b);
}

/* A bound on quotient * atom + remainder, from the atom's limits on one side. */
static const Polynomial *bound_by_limits(Search *search, const Fact *facts, bool is_upper,
                                         Atom *atom, Division parts, bool side) {
  Algebra *algebra = search->algebra;
  const Polynomial *best = NULL;
  LimitList limits = limits_for_bound(search, facts, atom, side);
  FOR_EACH(limit, limits) {
    /* In `for (i = start; i < n; i += 2)`, a quotient would hide that `start` cancels. */
    long factor;
    bool cancels = atom->kind == ATOM_COUNTER && limit.value && !is_host_value(limit.value) &&
                   is_constant(parts.quotient, &factor) && factor % limit.divisor == 0;
    const Polynomial *at_limit =
        sum(algebra,
            cancels ? times(algebra, limit.value, factor / limit.divisor)
                    : product(algebra, parts.quotient, undivided(algebra, atom, limit, side)),
            parts.remainder);
    best = tighter(algebra, facts, is_upper, best, find_bound(search, facts, is_upper, at_limit));
  }
  return best;
}

static const Polynomial *bound_by_arms(Search *search, const Fact *facts, bool is_upper,
                                       const Polynomial *a, Atom *atom) {
  Algebra *algebra = search->algebra;
  const Polynomial *arms[2];
  for (int arm = 0; arm < 2; arm++)
    arms[arm] = find_bound(search, facts_of_arm(algebra, facts, atom, arm), is_upper,
                           substitute(algebra, a, atom, atom->operands[arm]));
  return extreme(algebra, facts, is_upper, arms[0], arms[1]);
}

static const Polynomial *bound_by_sign(Search *search, const Fact *facts, bool is_upper,
                                       const Polynomial *a, Atom *atom) {
  Algebra *algebra = search->algebra;
  Division parts = divide_by_atom(algebra, a, atom);
  if (follows(algebra, facts, parts.quotient))
    return bound_by_limits(search, facts, is_upper, atom, parts, is_upper);
  if (follows(algebra, facts, times(algebra, parts.quotient, -1)))
    return bound_by_limits(search, facts, is_upper, atom, parts, !is_upper);
  Division term = {parts.quotient, constant(algebra, 0)};
  const Polynomial *low = bound_by_limits(search, facts, is_upper, atom, term, false);
  const Polynomial *high = bound_by_limits(search, facts, is_upper, atom, term, true);
  return sum(algebra, extreme(algebra, facts, is_upper, low, high),
             find_bound(search, facts, is_upper, parts.remainder));
}

static const Polynomial *find_bound(Search *search, const Fact *facts, bool is_upper,
                                    const Polynomial *a) {
  if (!a || (search->loop ? !varies_in(a, search->loop) : is_host_value(a))) return a;
  if (search->steps-- <= 0) return NULL;
  Atom *atom = innermost_atom(a);
  const Polynomial *found = bound_by_sign(search, facts, is_upper, a, atom);
  if (found || !is_one_of_two(atom)) return found;
  return bound_by_arms(search, facts, is_upper, a, atom);
}

const Polynomial *bound(Algebra *algebra, const Fact *facts, const Loop *loop, bool is_upper,
                        const Polynomial *a) {
  Search search = {.algebra = algebra, .steps = BOUND_STEPS, .loop = loop};
  return find_bound(&search, facts, is_upper, a);
}

static bool implies(Algebra *algebra, const Polynomial *a, const Polynomial *b) {
  long slack;
  return is_constant(difference(algebra, b, a), &slack) && slack >= 0;
}

void add_condition(Algebra *algebra, PolynomialList *conditions, const Polynomial *condition) {
  const Fact *facts = NULL;
  PolynomialList kept = {0};
  FOR_EACH(other, *conditions) {
    if (implies(algebra, other, condition)) return;
    facts = with_fact(algebra, facts, other);
    if (!implies(algebra, condition, other)) LIST_ADD(algebra->arena, kept, other);
  }
  if (follows(algebra, facts, condition)) return;
  LIST_ADD(algebra->arena, kept, condition);
  *conditions = kept;
}
