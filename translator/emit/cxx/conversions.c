/* The IR spells out every conversion. One is printed only where C++ would not make the same by
 * itself: the context's rule is worked out on the bare operands, and compared with the IR's type.
 */
#include "emit/cxx/internal.h"
#include "ir/queries.h"

#include <limits.h>
#include <string.h>

static bool is_real(const Type *type) { return is_integer(type) || type->kind == TYPE_FLOAT; }

static Type *after_promotion(Type *type) {
  return is_integer(type) && type->size < int_type()->size ? int_type() : type;
}

Type *usual_type(Arena *arena, Type *a, Type *b) {
  if (a->kind == TYPE_COMPLEX || b->kind == TYPE_COMPLEX) {
    Type *real = usual_type(arena, a->element ? a->element : a, b->element ? b->element : b);
    return NEW(arena, Type, .kind = TYPE_COMPLEX, .size = 2 * real->size,
               .alignment = real->alignment, .element = real);
  }
  a = after_promotion(a);
  b = after_promotion(b);
  if (a->kind != b->kind) return a->kind == TYPE_FLOAT ? a : b;
  if (a->size != b->size) return a->size > b->size ? a : b;
  return a->is_signed ? b : a;
}

/* By C++'s rule, which is sure of a bit-field only where the expression is the member itself. */
static Type *promoted_type_of(const Expr *expr) {
  bool fits_int = is_bit_field(expr) &&
                  expr->field->bit_width - expr->type->is_signed < (int)sizeof(int) * CHAR_BIT;
  return fits_int ? int_type() : after_promotion(expr->type);
}

/* Whether two real types compute alike on the device. */
static bool computes_alike(const Type *a, const Type *b) {
  if (a->kind != b->kind) return false;
  return a->size == b->size && (a->kind == TYPE_FLOAT || a->is_signed == b->is_signed);
}

static bool is_implicit(const Printer *printer, const Expr *expr) {
  return expr->kind == EXPR_CONVERT && (!expr->is_explicit || expr->is_added) &&
         !is_substituted(printer, expr);
}

/* One that C++ could make by itself. To and from its class for long double, it takes a cast. */
static bool is_real_conversion(const Printer *printer, const Expr *expr) {
  return is_implicit(printer, expr) && is_real(expr->type) && is_real(operand(expr, 0)->type) &&
         !is_long_double(expr->type) && !is_long_double(operand(expr, 0)->type);
}

static bool is_promotion(const Expr *conversion) {
  const Expr *from = operand(conversion, 0);
  return is_integer(from->type) && same_type(conversion->type, int_type()) &&
         promoted_type_of(from) == int_type();
}

static bool is_integer_widening(const Printer *printer, const Expr *expr) {
  if (!is_real_conversion(printer, expr)) return false;
  const Type *from = operand(expr, 0)->type, *to = expr->type;
  return is_promotion(expr) || (is_integer(from) && is_integer(to) && to->size > from->size &&
                                (to->is_signed || !from->is_signed));
}

static const Expr *before_widening(const Printer *printer, const Expr *expr) {
  while (is_integer_widening(printer, expr)) expr = operand(expr, 0);
  return expr;
}

const Expr *before_conversion(const Printer *printer, const Expr *expr) {
  return is_real_conversion(printer, expr) ? before_widening(printer, operand(expr, 0)) : expr;
}

Phrase *index_phrase(Printer *printer, const Expr *expr) {
  return value_phrase(printer, before_widening(printer, expr));
}

static Phrase *cast_phrase(Printer *printer, const Type *type, Phrase *phrase) {
  return compose_phrase(printer, BINDS_PREFIX, "($)@", value_type_text(printer, type),
                        bound_phrase(printer, BINDS_PREFIX, phrase));
}

static Phrase *real_cast_phrase(Printer *printer, const Type *type, const Expr *from) {
  long long value = 0;
  from = before_widening(printer, from);
  if (is_integer_literal(printer, from, &value) && holds_value(type, value))
    return number_phrase(printer, type, value);
  return cast_phrase(printer, type, value_phrase(printer, from));
}

static bool same_in_cxx(Printer *printer, const Type *a, const Type *b) {
  return !strcmp(value_type_text(printer, a), value_type_text(printer, b));
}

/* Pointers */

static bool is_null_pointer(const Printer *printer, const Expr *expr) {
  const Expr *zero = null_pointer_literal(expr);
  return zero && !is_substituted(printer, zero);
}

/* Whether C++ takes the one pointer for the other: it may add qualifiers, and forget the type. */
static bool converts_implicitly(Printer *printer, const Type *from, const Type *to) {
  Type *source = flat_element(printer->arena, from->element);
  Type *target = flat_element(printer->arena, to->element);
  if (source->kind == TYPE_ARRAY) return same_in_cxx(printer, from, to);
  if (source->is_const > target->is_const || source->is_volatile > target->is_volatile)
    return false;
  return target->kind == TYPE_VOID || same_in_cxx(printer, source, target);
}

static Phrase *to_pointer_phrase(Printer *printer, const Expr *conversion) {
  const Expr *from = operand(conversion, 0), *string = decayed_string(from);
  const Type *to = conversion->type;
  if (is_null_pointer(printer, conversion))
    return cast_phrase(printer, to, atom_phrase(printer, "nullptr"));
  if (string || from->kind == EXPR_STRING)
    return cast_phrase(printer, to, literal_phrase(printer, string ? string : from));
  Phrase *phrase = value_phrase(printer, from);
  if (from->type->kind == TYPE_ARRAY || same_in_cxx(printer, from->type, to)) return phrase;
  if (from->type->size != to->size) phrase = cast_phrase(printer, long_type(), phrase);
  return cast_phrase(printer, to, phrase);
}

static Phrase *from_pointer_phrase(Printer *printer, const Type *to, const Expr *from) {
  Phrase *phrase = value_phrase(printer, from);
  if (to->kind != TYPE_BOOL && to->size < from->type->size)
    phrase = cast_phrase(printer, long_type(), phrase);
  return cast_phrase(printer, to, phrase);
}

static Phrase *assigned_pointer_phrase(Printer *printer, const Expr *expr) {
  if (is_substituted(printer, expr)) return value_phrase(printer, expr);
  if (is_null_pointer(printer, expr)) return atom_phrase(printer, "nullptr");
  const Expr *string = decayed_string(expr);
  const char *type = value_type_text(printer, expr->type);
  if (string && (!strcmp(type, "const char *") || !strcmp(type, "const void *")))
    return literal_phrase(printer, string);
  const Expr *from = is_implicit(printer, expr) ? operand(expr, 0) : expr;
  bool is_left_to_cxx =
      from->type->kind == TYPE_POINTER && converts_implicitly(printer, from->type, expr->type);
  return value_phrase(printer, is_left_to_cxx ? from : expr);
}

/* Complex numbers */

static Phrase *to_complex_phrase(Printer *printer, Type *to, const Expr *from) {
  if (same_in_cxx(printer, from->type, to)) return value_phrase(printer, from);
  Phrase *argument = from->type->kind == TYPE_COMPLEX ? value_phrase(printer, from)
                                                      : assigned_phrase(printer, to->element, from);
  if (from->kind == EXPR_FLOAT && from->type->kind == TYPE_COMPLEX &&
      !is_substituted(printer, from))
    argument = compose_phrase(printer, BINDS_POSTFIX, "0, @", LIST_LAST(argument->parts));
  return compose_phrase(printer, BINDS_POSTFIX, "$(@)", value_type_text(printer, to),
                        bound_phrase(printer, BINDS_ASSIGNMENT, argument));
}

static Phrase *from_complex_phrase(Printer *printer, const Type *to, const Expr *from) {
  Phrase *phrase = value_phrase(printer, from);
  if (to->kind == TYPE_BOOL) return cast_phrase(printer, to, phrase);
  phrase = member_of_phrase(printer, from, phrase, "re");
  return same_in_cxx(printer, from->type->element, to) ? phrase : cast_phrase(printer, to, phrase);
}

/* C leaves a real operand real (6.3.1.8), which is faster and keeps infinities whole. */
static const Expr *real_operand(const Printer *printer, const Expr *expr) {
  if (is_implicit(printer, expr) && expr->type->kind == TYPE_COMPLEX) expr = operand(expr, 0);
  return is_real(expr->type) ? expr : NULL;
}

static Phrase *complex_operand_phrase(Printer *printer, Type *type, const Expr *expr) {
  const Expr *real = real_operand(printer, expr);
  return real ? exact_phrase(printer, type->element, real) : exact_phrase(printer, type, expr);
}

/* Contexts */

Phrase *conversion_phrase(Printer *printer, const Expr *conversion) {
  const Expr *from = operand(conversion, 0);
  Type *to = conversion->type;
  long double constant = 0;
  if (is_narrowed_constant(conversion, &constant)) return narrowed_phrase(printer, to, constant);
  if (to->kind == TYPE_VOID) return cast_phrase(printer, to, object_phrase(printer, from));
  if (to->kind == TYPE_POINTER) return to_pointer_phrase(printer, conversion);
  if (!is_arithmetic(to)) return value_phrase(printer, from);
  if (from->type->kind == TYPE_POINTER) return from_pointer_phrase(printer, to, from);
  if (to->kind == TYPE_COMPLEX) return to_complex_phrase(printer, to, from);
  if (from->type->kind == TYPE_COMPLEX) return from_complex_phrase(printer, to, from);
  if (!conversion->is_explicit && is_promotion(conversion)) {
    Phrase *phrase = arena_copy(printer->arena, value_phrase(printer, from), sizeof *phrase);
    phrase->is_narrower = true;
    return phrase;
  }
  if (same_in_cxx(printer, from->type, to) && !is_bit_field(from))
    return value_phrase(printer, from);
  return real_cast_phrase(printer, to, from);
}

Phrase *exact_phrase(Printer *printer, Type *type, const Expr *expr) {
  Phrase *phrase = value_phrase(printer, converted_expr(printer->arena, type, (Expr *)expr));
  return phrase->is_narrower ? cast_phrase(printer, type, phrase) : phrase;
}

Phrase *assigned_phrase(Printer *printer, Type *type, const Expr *expr) {
  expr = converted_expr(printer->arena, type, (Expr *)expr);
  if (type->kind == TYPE_POINTER) return assigned_pointer_phrase(printer, expr);
  return copyable_phrase(printer, before_conversion(printer, expr));
}

static bool converts_to(Printer *printer, Type *a, Type *b, const Type *wanted) {
  return computes_alike(usual_type(printer->arena, a, b), wanted);
}

static void balance_reals(Printer *printer, const Expr *left, const Expr *right,
                          Phrase *phrases[2]) {
  Type *type = after_promotion(left->type);
  const Expr *bare[] = {before_conversion(printer, left), before_conversion(printer, right)};
  Type *types[] = {promoted_type_of(bare[0]), promoted_type_of(bare[1])};
  long long value = 0;
  /* A literal takes a suffix more gracefully than anything else takes a cast. */
  int first =
      is_integer_literal(printer, bare[1], &value) && converts_to(printer, types[0], type, type);
  if (!converts_to(printer, types[1], type, type)) first = 1;
  for (int turn = 0; turn < 2; turn++) {
    int side = first ^ turn;
    bool needs_cast = !converts_to(printer, types[0], types[1], type);
    phrases[side] = needs_cast ? real_cast_phrase(printer, type, bare[side])
                               : value_phrase(printer, bare[side]);
    if (needs_cast) types[side] = type;
  }
}

void balance_operands(Printer *printer, const Expr *left, const Expr *right, Phrase *phrases[2]) {
  if (left->type->kind == TYPE_COMPLEX || right->type->kind == TYPE_COMPLEX) {
    Type *type = usual_type(printer->arena, left->type, right->type);
    phrases[0] = real_operand(printer, right) ? exact_phrase(printer, type, left)
                                              : complex_operand_phrase(printer, type, left);
    phrases[1] = complex_operand_phrase(printer, type, right);
  } else if (is_real(left->type) && same_type(left->type, right->type)) {
    balance_reals(printer, left, right, phrases);
  } else {
    phrases[0] = value_phrase(printer, left);
    phrases[1] = value_phrase(printer, right);
  }
}

Phrase *balanced_right_phrase(Printer *printer, const Expr *left, const Expr *right) {
  if (left->type->kind == TYPE_COMPLEX) return complex_operand_phrase(printer, left->type, right);
  if (left->type->kind == TYPE_POINTER) return index_phrase(printer, right);
  const Expr *bare = before_conversion(printer, right);
  bool is_left_to_cxx =
      converts_to(printer, promoted_type_of(left), promoted_type_of(bare), right->type);
  return value_phrase(printer, is_left_to_cxx ? bare : right);
}
