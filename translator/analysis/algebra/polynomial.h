/* Integer values as polynomials over atoms. A null
 * polynomial is a value too large to keep: every operation passes it on. */
#ifndef ANALYSIS_ALGEBRA_POLYNOMIAL_H
#define ANALYSIS_ALGEBRA_POLYNOMIAL_H

#include "ir/stmt.h"

typedef struct Atom Atom;
typedef struct Loop Loop;
typedef struct Fact Fact;

typedef struct {
  long coefficient;
  int degree;
  Atom **atoms; /* Innermost first. */
} Term;

/* Terms fall in degree, so a constant comes last. Zero has none. */
typedef struct {
  int count;
  Term terms[];
} Polynomial;

typedef LIST(const Polynomial *) PolynomialList;

/* value >= 0, and the facts before it. A null value stands for a test that we cannot express. */
struct Fact {
  const Polynomial *value;
  const Fact *outer;
};

/* One of a callee's loops has a Loop for each call. */
struct Loop {
  const Stmt *stmt;
  const Loop *outer;
  int depth;         /* From 1. */
  Atom *counter;     /* Differs between any two iterations. Null if the loop is not counted. */
  const Fact *facts; /* Those that hold before it. */
  const Polynomial *extent;        /* From its first index to its limit, if it steps evenly. */
  const Polynomial *first, *limit; /* Of a counted loop over integers. */
  const Polynomial *leap;          /* What an ATOM_INDEX grows by, if the host knows that. */
  int first_reference, end_reference;
};

typedef enum {
  ATOM_ENTRY,     /* variable: its value where the trace starts. */
  ATOM_COUNTER,   /* How many iterations came before. */
  ATOM_INDEX,     /* The index of a loop whose step is not a constant, or that may wrap. */
  ATOM_UNKNOWN,   /* [its value before, if it is what a loop leaves in a variable] */
  ATOM_LOAD,      /* [what its address depends on] */
  ATOM_OPERATION, /* [left, right] of `op`, which polynomials lack. */
  ATOM_QUOTIENT,  /* [dividend, divisor], as in C. */
  ATOM_REMAINDER,
  ATOM_MIN,
  ATOM_MAX,
  ATOM_WRAPPED, /* [value] converted to `type`. */
  ATOM_EITHER,  /* [one, other], each with the facts under which it is chosen. */
  ATOM_CHOICE   /* [test, if test >= 0, otherwise] */
} AtomKind;

struct Atom {
  AtomKind kind;
  int id;
  const Loop *loop;   /* The innermost one in which it can change, or null. */
  bool is_host_value; /* The host can compute it before the construct. */
  const Type *type;   /* Or null. */
  Variable *variable;
  Operator op;
  const Polynomial *operands[3];
  const Fact *facts[2];
  const Expr *source; /* Of a remainder, extreme or choice: some code that has just its value, */
  const Fact *source_facts; /* where these hold. */
  const Loop *rated_loop;   /* With rate, the last answer of strides.c. */
  double rate;
};

typedef struct {
  Arena *arena;
  Map atoms; /* Those that are functions of their operands, by a text that spells them. */
  int atom_count;
} Algebra;

Atom *new_atom(Algebra *algebra, Atom atom);
/* The one atom of this kind, type and operands. `detail` tells apart those that differ otherwise.
 */
Atom *shared_atom(Algebra *algebra, Atom atom, const char *detail);
/* Inner atoms come before outer ones, and a host value after any other. */
int compare_atoms(const Atom *a, const Atom *b);
bool is_within(const Loop *inner, const Loop *outer); /* Or is the same. */

const Polynomial *constant(Algebra *algebra, long value);
const Polynomial *of_atom(Algebra *algebra, Atom *atom);
const Polynomial *sum(Algebra *algebra, const Polynomial *a, const Polynomial *b);
const Polynomial *difference(Algebra *algebra, const Polynomial *a, const Polynomial *b);
const Polynomial *product(Algebra *algebra, const Polynomial *a, const Polynomial *b);
const Polynomial *plus(Algebra *algebra, const Polynomial *a, long addend);
const Polynomial *times(Algebra *algebra, const Polynomial *a, long factor);
/* C's division, or a shared atom for it. */
const Polynomial *quotient(Algebra *algebra, const Polynomial *a, const Polynomial *divisor);
const Polynomial *combination(Algebra *algebra, AtomKind kind, const Polynomial *a,
                              const Polynomial *b);

typedef struct {
  const Polynomial *quotient, *remainder;
} Division;

/* a = quotient * divisor + remainder, as polynomials. A constant term is rounded down. */
Division divide(Algebra *algebra, const Polynomial *a, const Polynomial *divisor);
Division divide_by_atom(Algebra *algebra, const Polynomial *a, Atom *atom);
const Polynomial *substitute(Algebra *algebra, const Polynomial *a, Atom *atom,
                             const Polynomial *value);

bool is_constant(const Polynomial *a, long *value);
bool is_zero(const Polynomial *a);
uint64_t hash_polynomial(uint64_t hash, const Polynomial *a);
bool same_polynomial(const Polynomial *a, const Polynomial *b);
int compare_monomials(const Term *a, const Term *b);
/* Null if it has no atom. */
Atom *innermost_atom(const Polynomial *a);
bool varies_in(const Polynomial *a, const Loop *loop);
bool is_host_value(const Polynomial *a);

typedef LIST(Atom *) AtomList;

/* Each once, without those inside them. */
AtomList atoms_of(Arena *arena, const Polynomial *a);

#endif
