/* Turns polynomials back into expressions of type long, written as a person would. */
#include "analysis/algebra/host_values.h"

#include <stdlib.h>

static Expr *cast(Arena *arena, const Type *type, Expr *expr) {
  Expr *converted = converted_expr(arena, (Type *)type, expr);
  if (converted != expr) converted->is_explicit = converted->is_added = true;
  return converted;
}

static Expr *joined(Arena *arena, Operator op, Expr *left, Expr *right) {
  return left ? binary_expr(arena, op, left->type, left, right) : right;
}

static Expr *test_expr(Algebra *algebra, const Polynomial *a);

static Expr *atom_expr(Algebra *algebra, const Atom *atom) {
  static const Operator operators[] = {[ATOM_QUOTIENT] = OP_DIVIDE,
                                       [ATOM_REMAINDER] = OP_REMAINDER,
                                       [ATOM_MIN] = OP_MIN,
                                       [ATOM_MAX] = OP_MAX};
  Arena *arena = algebra->arena;
  if (atom->kind == ATOM_ENTRY)
    return cast(arena, long_type(), variable_expr(arena, atom->variable));
  if (atom->kind == ATOM_CHOICE)
    return conditional_expr(arena, test_expr(algebra, atom->operands[0]),
                            polynomial_expr(algebra, atom->operands[1]),
                            polynomial_expr(algebra, atom->operands[2]));
  Expr *first = polynomial_expr(algebra, atom->operands[0]);
  if (atom->kind == ATOM_WRAPPED) return cast(arena, long_type(), cast(arena, atom->type, first));
  const Type *type = atom->type ? atom->type : long_type();
  Expr *second = cast(arena, type, polynomial_expr(algebra, atom->operands[1]));
  return cast(arena, long_type(),
              joined(arena, operators[atom->kind], cast(arena, type, first), second));
}

static Expr *term_expr(Algebra *algebra, const Term *term, long coefficient) {
  Arena *arena = algebra->arena;
  bool shows_coefficient = coefficient != 1 || !term->degree;
  Expr *expr = shows_coefficient ? integer_expr(arena, long_type(), coefficient) : NULL;
  for (int i = term->degree - 1; i >= 0; i--)
    expr = joined(arena, OP_MULTIPLY, expr, atom_expr(algebra, term->atoms[i]));
  return expr;
}

/* The sum of the terms of one sign, without that sign. Null if there are none. */
static Expr *terms_expr(Algebra *algebra, const Polynomial *a, bool are_positive) {
  Expr *expr = NULL;
  for (int i = 0; i < a->count; i++) {
    const Term *term = &a->terms[i];
    if ((term->coefficient > 0) == are_positive)
      expr =
          joined(algebra->arena, OP_ADD, expr, term_expr(algebra, term, labs(term->coefficient)));
  }
  return expr;
}

static Expr *or_zero(Arena *arena, Expr *expr) {
  return expr ? expr : integer_expr(arena, long_type(), 0);
}

Expr *polynomial_expr(Algebra *algebra, const Polynomial *a) {
  Expr *expr = terms_expr(algebra, a, true);
  for (int i = 0; i < a->count; i++) {
    const Term *term = &a->terms[i];
    if (term->coefficient > 0) continue;
    Expr *subtracted = term_expr(algebra, term, expr ? -term->coefficient : term->coefficient);
    expr = joined(algebra->arena, OP_SUBTRACT, expr, subtracted);
  }
  return or_zero(algebra->arena, expr);
}

/* n - 1 >= 0 is written n > 0. */
static Expr *test_expr(Algebra *algebra, const Polynomial *a) {
  Arena *arena = algebra->arena;
  const Term *last = a->count ? &a->terms[a->count - 1] : NULL;
  bool is_strict = last && !last->degree && last->coefficient < 0;
  if (is_strict) a = plus(algebra, a, 1);
  return binary_expr(arena, is_strict ? OP_GREATER : OP_GREATER_EQUAL, int_type(),
                     or_zero(arena, terms_expr(algebra, a, true)),
                     or_zero(arena, terms_expr(algebra, a, false)));
}

Expr *conditions_expr(Algebra *algebra, PolynomialList conditions) {
  Expr *expr = NULL;
  FOR_EACH(condition, conditions) {
    expr = joined(algebra->arena, OP_AND, expr, test_expr(algebra, condition));
  }
  return expr;
}
