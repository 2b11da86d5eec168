/* Arithmetic on polynomials. They are immutable and kept in one order, so that equal values are
 * equal term by term. */
#include "analysis/algebra/polynomial.h"

#include "support/writer.h"

#include <stdlib.h>
#include <string.h>

/* Past these a value is no subscript that we could reason about, and counts as unknown. */
enum { MOST_TERMS = 64, HIGHEST_DEGREE = 8 };
static const long LARGEST_COEFFICIENT = 1L << 56;

bool is_within(const Loop *inner, const Loop *outer) {
  while (inner && inner->depth > outer->depth) inner = inner->outer;
  return inner == outer;
}

static int depth_of(const Atom *atom) { return atom->loop ? atom->loop->depth : 0; }

int compare_atoms(const Atom *a, const Atom *b) {
  if (depth_of(a) != depth_of(b)) return depth_of(b) - depth_of(a);
  if (a->is_host_value != b->is_host_value) return a->is_host_value ? 1 : -1;
  return b->id - a->id;
}

int compare_monomials(const Term *a, const Term *b) {
  int order = b->degree - a->degree;
  for (int i = 0; !order && i < a->degree; i++) order = compare_atoms(a->atoms[i], b->atoms[i]);
  return order;
}

static int compare_terms(const void *a, const void *b) { return compare_monomials(a, b); }

static int compare_atom_pointers(const void *a, const void *b) {
  return compare_atoms(*(Atom *const *)a, *(Atom *const *)b);
}

Atom *new_atom(Algebra *algebra, Atom atom) {
  atom.id = algebra->atom_count++;
  return arena_copy(algebra->arena, &atom, sizeof atom);
}

static void write_key(Writer *key, const Polynomial *a) {
  for (int i = 0; i < a->count; i++) {
    write_text(key, "+%ld", a->terms[i].coefficient);
    for (int j = 0; j < a->terms[i].degree; j++) write_text(key, "*%d", a->terms[i].atoms[j]->id);
  }
  write_text(key, ";");
}

/* A positive constant, or the maximum of something and such a constant. */
static bool is_safe_divisor(const Polynomial *a) {
  long value;
  if (is_constant(a, &value)) return value > 0;
  const Term *term = a->terms;
  return a->count == 1 && term->degree == 1 && term->coefficient == 1 &&
         term->atoms[0]->kind == ATOM_MAX && !term->atoms[0]->type &&
         is_safe_divisor(term->atoms[0]->operands[1]);
}

static bool host_can_compute(const Atom *atom) {
  if (atom->kind == ATOM_QUOTIENT || atom->kind == ATOM_REMAINDER)
    return is_safe_divisor(atom->operands[1]);
  return atom->kind != ATOM_LOAD && atom->kind != ATOM_OPERATION;
}

Atom *shared_atom(Algebra *algebra, Atom atom, const char *detail) {
  Writer key = {.arena = algebra->arena};
  long type = atom.type ? 2 * atom.type->size + atom.type->is_signed : 0;
  write_text(&key, "%d %ld %s ", atom.kind, type, detail);
  atom.is_host_value = host_can_compute(&atom);
  for (int i = 0; i < COUNT_OF(atom.operands) && atom.operands[i]; i++) {
    write_key(&key, atom.operands[i]);
    const Atom *inner = innermost_atom(atom.operands[i]);
    if (inner && depth_of(inner) > depth_of(&atom)) atom.loop = inner->loop;
    atom.is_host_value &= is_host_value(atom.operands[i]);
  }
  Atom *shared = map_get_text(&algebra->atoms, writer_text(&key));
  if (shared) return shared;
  shared = new_atom(algebra, atom);
  map_put_text(algebra->arena, &algebra->atoms, writer_text(&key), shared);
  return shared;
}

static Polynomial *room_for(Algebra *algebra, int terms) {
  return arena_allocate(algebra->arena, sizeof(Polynomial) + terms * sizeof(Term));
}

/* Adds up the like terms of a polynomial that is in order. */
static const Polynomial *gathered(Polynomial *a) {
  int count = 0;
  for (int i = 0; i < a->count; i++) {
    if (count && !compare_monomials(&a->terms[count - 1], &a->terms[i]))
      a->terms[count - 1].coefficient += a->terms[i].coefficient;
    else
      a->terms[count++] = a->terms[i];
    long coefficient = a->terms[count - 1].coefficient;
    if (coefficient > LARGEST_COEFFICIENT || coefficient < -LARGEST_COEFFICIENT) return NULL;
    if (!coefficient) count--;
  }
  a->count = count;
  return count <= MOST_TERMS ? a : NULL;
}

static const Polynomial *of_term(Algebra *algebra, Term term) {
  Polynomial *result = room_for(algebra, 1);
  result->terms[result->count++] = term;
  return gathered(result);
}

const Polynomial *constant(Algebra *algebra, long value) {
  return of_term(algebra, (Term){.coefficient = value});
}

const Polynomial *of_atom(Algebra *algebra, Atom *atom) {
  return of_term(algebra, (Term){1, 1, arena_copy(algebra->arena, &atom, sizeof atom)});
}

static const Polynomial *signed_sum(Algebra *algebra, const Polynomial *a, int sign,
                                    const Polynomial *b) {
  if (!a || !b) return NULL;
  if (!b->count) return a;
  Polynomial *result = room_for(algebra, a->count + b->count);
  for (int i = 0, j = 0; i < a->count || j < b->count;) {
    bool takes_a =
        j == b->count || (i < a->count && compare_monomials(&a->terms[i], &b->terms[j]) <= 0);
    result->terms[result->count] = takes_a ? a->terms[i++] : b->terms[j++];
    result->terms[result->count++].coefficient *= takes_a ? 1 : sign;
  }
  return gathered(result);
}

const Polynomial *sum(Algebra *algebra, const Polynomial *a, const Polynomial *b) {
  return signed_sum(algebra, a, 1, b);
}

const Polynomial *difference(Algebra *algebra, const Polynomial *a, const Polynomial *b) {
  return signed_sum(algebra, a, -1, b);
}

static bool multiply_terms(Algebra *algebra, const Term *a, const Term *b, Term *result) {
  *result = (Term){.degree = a->degree + b->degree, .atoms = a->degree ? a->atoms : b->atoms};
  if (a->degree && b->degree) {
    result->atoms = arena_allocate(algebra->arena, result->degree * sizeof(Atom *));
    memcpy(result->atoms, a->atoms, a->degree * sizeof(Atom *));
    memcpy(result->atoms + a->degree, b->atoms, b->degree * sizeof(Atom *));
    qsort(result->atoms, result->degree, sizeof(Atom *), compare_atom_pointers);
  }
  if (labs(a->coefficient) > LARGEST_COEFFICIENT / labs(b->coefficient)) return false;
  result->coefficient = a->coefficient * b->coefficient;
  return result->degree <= HIGHEST_DEGREE;
}

const Polynomial *product(Algebra *algebra, const Polynomial *a, const Polynomial *b) {
  if (!a || !b || a->count * b->count > 2 * MOST_TERMS) return NULL;
  Polynomial *result = room_for(algebra, a->count * b->count);
  for (int i = 0; i < a->count; i++)
    for (int j = 0; j < b->count; j++)
      if (!multiply_terms(algebra, &a->terms[i], &b->terms[j], &result->terms[result->count++]))
        return NULL;
  if (a->count > 1 && b->count > 1)
    qsort(result->terms, result->count, sizeof(Term), compare_terms);
  return gathered(result);
}

const Polynomial *plus(Algebra *algebra, const Polynomial *a, long addend) {
  return addend ? sum(algebra, a, constant(algebra, addend)) : a;
}

const Polynomial *times(Algebra *algebra, const Polynomial *a, long factor) {
  return factor == 1 ? a : product(algebra, a, constant(algebra, factor));
}

static bool divide_terms(Algebra *algebra, const Term *a, const Term *b, Term *result) {
  long rest = a->coefficient % b->coefficient;
  if (a->degree < b->degree || (rest && a->degree)) return false;
  *result = (Term){.coefficient = a->coefficient / b->coefficient - (rest < 0)};
  int matched = 0;
  for (int i = 0; i < a->degree && matched < b->degree; i++)
    matched += a->atoms[i] == b->atoms[matched];
  if (matched < b->degree) return false;
  result->atoms = arena_allocate(algebra->arena, (a->degree + 1) * sizeof(Atom *));
  matched = 0;
  for (int i = 0; i < a->degree; i++) {
    if (matched < b->degree && a->atoms[i] == b->atoms[matched])
      matched++;
    else
      result->atoms[result->degree++] = a->atoms[i];
  }
  return result->coefficient != 0;
}

/* The divisor's first coefficient is positive. */
Division divide(Algebra *algebra, const Polynomial *a, const Polynomial *divisor) {
  Division division = {constant(algebra, 0), a};
  while (division.remainder && division.quotient && divisor && divisor->count) {
    const Polynomial *rest = division.remainder;
    Polynomial *more = room_for(algebra, rest->count);
    for (int i = 0; i < rest->count; i++)
      more->count +=
          divide_terms(algebra, &rest->terms[i], &divisor->terms[0], &more->terms[more->count]);
    if (!more->count) return division;
    division.quotient = sum(algebra, division.quotient, more);
    division.remainder = difference(algebra, rest, product(algebra, more, divisor));
  }
  return (Division){0};
}

Division divide_by_atom(Algebra *algebra, const Polynomial *a, Atom *atom) {
  if (!a) return (Division){0};
  Polynomial *with = room_for(algebra, a->count);
  Polynomial *without = room_for(algebra, a->count);
  for (int i = 0; i < a->count; i++) {
    if (divide_terms(algebra, &a->terms[i], &(Term){1, 1, &atom}, &with->terms[with->count]))
      with->count++;
    else
      without->terms[without->count++] = a->terms[i];
  }
  return (Division){with, without};
}

const Polynomial *substitute(Algebra *algebra, const Polynomial *a, Atom *atom,
                             const Polynomial *value) {
  Division parts = divide_by_atom(algebra, a, atom);
  if (!parts.quotient || is_zero(parts.quotient)) return parts.remainder;
  const Polynomial *factor = substitute(algebra, parts.quotient, atom, value);
  return sum(algebra, product(algebra, factor, value), parts.remainder);
}

const Polynomial *combination(Algebra *algebra, AtomKind kind, const Polynomial *a,
                              const Polynomial *b) {
  if (!a || !b) return NULL;
  return of_atom(algebra, shared_atom(algebra, (Atom){.kind = kind, .operands = {a, b}}, ""));
}

const Polynomial *quotient(Algebra *algebra, const Polynomial *a, const Polynomial *divisor) {
  long top;
  long bottom;
  if (is_constant(divisor, &bottom) && bottom > 0) {
    if (is_constant(a, &top)) return constant(algebra, top / bottom);
    Division parts = divide(algebra, a, divisor);
    if (is_zero(parts.remainder)) return parts.quotient;
  }
  return combination(algebra, ATOM_QUOTIENT, a, divisor);
}

bool is_constant(const Polynomial *a, long *value) {
  if (!a || (a->count && a->terms[0].degree)) return false;
  *value = a->count ? a->terms[0].coefficient : 0;
  return true;
}

bool is_zero(const Polynomial *a) { return a && !a->count; }

uint64_t hash_polynomial(uint64_t hash, const Polynomial *a) {
  for (int i = 0; a && i < a->count; i++) {
    hash = hash_bytes(hash, &a->terms[i].coefficient, sizeof(long));
    hash = hash_bytes(hash, a->terms[i].atoms, a->terms[i].degree * sizeof(Atom *));
  }
  return hash;
}

bool same_polynomial(const Polynomial *a, const Polynomial *b) {
  if (!a || !b || a->count != b->count) return false;
  for (int i = 0; i < a->count; i++)
    if (a->terms[i].coefficient != b->terms[i].coefficient ||
        compare_monomials(&a->terms[i], &b->terms[i]))
      return false;
  return true;
}

Atom *innermost_atom(const Polynomial *a) {
  Atom *innermost = NULL;
  for (int i = 0; a && i < a->count && a->terms[i].degree; i++)
    if (!innermost || compare_atoms(a->terms[i].atoms[0], innermost) < 0)
      innermost = a->terms[i].atoms[0];
  return innermost;
}

bool varies_in(const Polynomial *a, const Loop *loop) {
  const Atom *atom = innermost_atom(a);
  return !a || (atom && is_within(atom->loop, loop));
}

bool is_host_value(const Polynomial *a) {
  const Atom *atom = innermost_atom(a);
  return a && (!atom || atom->is_host_value);
}

AtomList atoms_of(Arena *arena, const Polynomial *a) {
  AtomList atoms = {0};
  for (int i = 0; a && i < a->count; i++)
    for (int j = 0; j < a->terms[i].degree; j++) LIST_ADD_ONCE(arena, atoms, a->terms[i].atoms[j]);
  return atoms;
}
