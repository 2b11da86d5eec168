/* Numbers and strings, as the user wrote them where C++ reads that the same way. */
#include "emit/cxx/internal.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

bool is_integer_literal(const Printer *printer, const Expr *expr, long long *value) {
  bool is_negated = expr->kind == EXPR_UNARY && expr->op == OP_NEGATE && expr->type->is_signed;
  const Expr *literal = is_negated ? operand(expr, 0) : expr;
  if (literal->kind != EXPR_INTEGER || is_substituted(printer, expr) ||
      is_substituted(printer, literal))
    return false;
  if (literal->integer < 0 && (is_negated || !literal->type->is_signed)) return false;
  *value = is_negated ? -literal->integer : literal->integer;
  return true;
}

bool holds_value(const Type *type, long long value) {
  enum { EXACT_IN_FLOAT = 1 << 24 };
  if (type->kind == TYPE_FLOAT) return value >= -EXACT_IN_FLOAT && value <= EXACT_IN_FLOAT;
  if (type->kind == TYPE_BOOL) return value == 0 || value == 1;
  if (type->kind != TYPE_INTEGER || (value < 0 && !type->is_signed)) return false;
  if (type->size >= (long)sizeof value) return true;
  long long limit = 1LL << (type->size * CHAR_BIT - type->is_signed);
  return value >= -limit && value < limit;
}

static const char *integer_suffix(const Type *type) {
  if (type->size < (long)sizeof(int)) return "";
  if (type->size == (long)sizeof(int)) return type->is_signed ? "" : "u";
  if (strstr(type->name, "long long")) return type->is_signed ? "LL" : "ULL";
  return type->is_signed ? "L" : "UL";
}

static const char *integer_text(Arena *arena, const Type *type, long long value) {
  const char *suffix = integer_suffix(type);
  if (!type->is_signed) {
    unsigned long long bits =
        type->size > (long)sizeof(int) ? (unsigned long long)value : (unsigned)value;
    return arena_format(arena, "%llu%s", bits, suffix);
  }
  /* The least value's magnitude is of a wider type, or of none. */
  if (value == (type->size > (long)sizeof(int) ? LLONG_MIN : INT_MIN))
    return arena_format(arena, "(%lld%s - 1)", value + 1, suffix);
  return arena_format(arena, "%lld%s", value, suffix);
}

static const char *float_suffix(const Type *type) {
  return type->size == (long)sizeof(float) ? "f" : "";
}

Phrase *number_phrase(Printer *printer, const Type *type, long long value) {
  Arena *arena = printer->arena;
  if (type->kind == TYPE_BOOL) return atom_phrase(printer, value ? "true" : "false");
  if (is_long_double(type))
    return atom_phrase(printer, arena_format(arena, "acc::long_double(%lld)", value));
  Phrase *phrase = atom_phrase(
      printer, type->kind == TYPE_FLOAT ? arena_format(arena, "%lld.0%s", value, float_suffix(type))
                                        : integer_text(arena, type, value));
  if (phrase->text[0] == '-') phrase->binding = BINDS_PREFIX;
  if (type->kind == TYPE_FLOAT || type->size == (long)sizeof(int) ||
      type->size == (long)sizeof value)
    return phrase;
  return compose_phrase(printer, BINDS_PREFIX, "($)@", value_type_text(printer, type), phrase);
}

static Phrase *integer_phrase(Printer *printer, const Expr *literal) {
  if (name_enumerator(printer, literal)) return atom_phrase(printer, literal->enumerator);
  const char *text = literal->text ? literal->text : "";
  bool is_character = text[0] == '\'' && literal->integer >= 0 && literal->integer <= SCHAR_MAX;
  bool is_number = isdigit((unsigned char)text[0]) && literal->type->size >= (long)sizeof(int);
  if (!is_character && !is_number) return number_phrase(printer, literal->type, literal->integer);
  Phrase *phrase = atom_phrase(printer, text);
  phrase->is_narrower = is_character;
  return phrase;
}

static Phrase *long_double_phrase(Printer *printer, long double value) {
  int exponent = 0;
  if (isinf(value) || value == (double)value)
    return compose_phrase(
        printer, BINDS_POSTFIX, "acc::long_double(@)",
        narrowed_phrase(printer, &(Type){.kind = TYPE_FLOAT, .size = sizeof(double)}, value));
  long double upper = 0, lower = modfl(ldexpl(frexpl(value, &exponent), 64), &upper);
  return atom_phrase(printer, arena_format(printer->arena,
                                           "acc::long_double(%#llxULL, %#llxULL, %d /* %.21Lg */)",
                                           (unsigned long long)upper,
                                           (unsigned long long)ldexpl(lower, 64), exponent, value));
}

/* GNU's suffixes give way to C++'s. */
static Phrase *real_phrase(Printer *printer, const Type *type, const char *text) {
  if (is_long_double(type)) return long_double_phrase(printer, strtold(text, NULL));
  char *suffix = NULL;
  double value = strtod(text, &suffix);
  if (type->size == (long)sizeof(float)) value = strtof(text, NULL);
  if (isinf(value))
    return compose_phrase(printer, BINDS_POSTFIX, "__builtin_huge_val$()", float_suffix(type));
  const char *digits = value == 0 ? "0.0" : arena_string(printer->arena, text, suffix - text);
  Phrase *phrase = compose_phrase(printer, BINDS_POSTFIX, "$$$", digits,
                                  strpbrk(digits, ".eEpP") ? "" : ".0", float_suffix(type));
  if (digits[0] == '-') phrase->binding = BINDS_PREFIX;
  return phrase;
}

Phrase *narrowed_phrase(Printer *printer, const Type *type, long double value) {
  const char *digits = arena_format(printer->arena, "%.15Lg", fabsl(value));
  if (strtod(digits, NULL) != fabsl(value))
    digits = arena_format(printer->arena, "%.17Lg", fabsl(value));
  Phrase *magnitude = real_phrase(printer, type, digits);
  return signbit(value) ? prefix_phrase(printer, "-", magnitude) : magnitude;
}

static Phrase *string_phrase(Printer *printer, const Expr *literal) {
  long unit = literal->type->element->size, bytes = literal->type->size - unit;
  if (unit == 1)
    return atom_phrase(printer, c_string_literal(printer->arena, literal->text, bytes));
  Writer text = {.arena = printer->arena};
  write_text(&text, unit == 2 ? "u\"" : "U\"");
  for (long at = 0; at < bytes; at += unit) {
    unsigned character = 0;
    memcpy(&character, literal->text + at, unit);
    write_text(&text, "\\x%x", character);
  }
  return compose_phrase(printer, BINDS_POSTFIX, "$\"", writer_text(&text));
}

Phrase *literal_phrase(Printer *printer, const Expr *literal) {
  if (literal->kind == EXPR_INTEGER) return integer_phrase(printer, literal);
  if (literal->kind == EXPR_STRING) return string_phrase(printer, literal);
  if (literal->type->kind != TYPE_COMPLEX)
    return real_phrase(printer, literal->type, literal->text);
  return compose_phrase(printer, BINDS_POSTFIX, "$(0, @)", value_type_text(printer, literal->type),
                        real_phrase(printer, literal->type->element, literal->text));
}

const Expr *decayed_string(const Expr *expr) {
  const Expr *source = without_conversions(expr);
  bool is_string = expr->type->kind == TYPE_POINTER && source->kind == EXPR_STRING;
  return is_string && source->type->element->size == 1 ? source : NULL;
}
