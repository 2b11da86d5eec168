/* Literals, and the operators that give a size. */
#include "frontend/lower/lowering.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static unsigned long digits(const char **text, int base, int most) {
  char buffer[sizeof "ffffffff"] = {0}, *end = NULL;
  for (int i = 0; i < most && isxdigit((unsigned char)(*text)[i]); i++) buffer[i] = (*text)[i];
  unsigned long value = strtoul(buffer, &end, base);
  *text += end - buffer;
  return value;
}

/* One character of a string as libclang prints it. */
static unsigned long next_character(const char **text) {
  static const char letters[] = "abefnrtv", controls[] = "\a\b\033\f\n\r\t\v";
  if (**text != '\\') return (unsigned char)*(*text)++;
  if (isdigit((unsigned char)*++*text)) return digits(text, 8, 3);
  char c = *(*text)++;
  if (strchr("xuU", c)) return digits(text, 16, c == 'u' ? 4 : 8);
  return (unsigned char)(strchr(letters, c) ? controls[strchr(letters, c) - letters] : c);
}

static void write_unit(Writer *bytes, unsigned long value, long size) {
  if (size == 2 && value > 0xffff) { /* A surrogate pair. */
    write_unit(bytes, 0xd800 + ((value - 0x10000) >> 10), size);
    value = 0xdc00 + (value & 0x3ff);
  }
  for (long i = 0; i < size; i++) write_bytes(bytes, &(char){(char)(value >> 8 * i)}, 1);
}

/* libclang gives a string the length of the array that it initializes, so it is counted here. */
static Expr *lower_string(Lowering *lowering, CXCursor cursor, Location at) {
  Type *type =
      arena_copy(lowering->arena, lower_type(lowering, clang_getCursorType(cursor)), sizeof *type);
  const char *text = strchr(spelling_of(lowering, cursor), '"');
  if (type->kind != TYPE_ARRAY || !text) return unsupported_expr(lowering, cursor, NULL);
  Writer bytes = {.arena = lowering->arena};
  for (text += strspn(text, "\""); *text; text += strspn(text, "\""))
    write_unit(&bytes, next_character(&text), type->element->size);
  write_unit(&bytes, 0, type->element->size);
  type->size = (long)bytes.length;
  type->length = type->size / type->element->size;
  Expr *expr = new_expr(lowering, EXPR_STRING, type, at, NULL);
  expr->text = writer_text(&bytes);
  return expr;
}

static const char *without(Lowering *lowering, const char *text, const char *characters) {
  char *result = arena_allocate(lowering->arena, strlen(text) + 1), *out = result;
  for (; *text; text++)
    if (!strchr(characters, *text)) *out++ = *text;
  return result;
}

/* Other character constants mean something else in C++, or on another target. */
static bool is_portable_character(const char *text, long long value) {
  return *text == '\'' && value >= 0 && value < 0x80 && strlen(text) == (text[1] == '\\' ? 4U : 3U);
}

/* libclang encodes in UTF-8 alone. The common sets agree with that on ASCII. */
static bool is_encoded_otherwise(Lowering *lowering, CXCursor literal) {
  static const char *const ascii_sets[] = {"ascii", "us-ascii",    "iso-8859", "iso8859", "latin",
                                           "cp125", "windows-125", "gb",       "koi8",    "euc"};
  const char *charset = lowering->unit->options->execution_charset;
  if (!charset || !strcasecmp(charset, "utf-8") || !strcasecmp(charset, "utf8")) return false;
  Span span = span_of(literal);
  for (const char *at = lowering->text + span.begin; at < lowering->text + span.end; at++)
    if (*at & 0x80 || starts_with(at, "\\u") || starts_with(at, "\\U")) return true;
  for (int i = 0; i < COUNT_OF(ascii_sets); i++)
    if (!strncasecmp(charset, ascii_sets[i], strlen(ascii_sets[i]))) return false;
  return true;
}

Expr *lower_literal(Lowering *lowering, CXCursor cursor, Location at) {
  bool is_text = cursor.kind == CXCursor_StringLiteral || cursor.kind == CXCursor_CharacterLiteral;
  if (is_text && is_encoded_otherwise(lowering, cursor))
    return unsupported_expr(lowering, cursor, "text that -fexec-charset changes");
  if (cursor.kind == CXCursor_StringLiteral) return lower_string(lowering, cursor, at);
  Expr *expr = new_expr(lowering, EXPR_INTEGER, value_type(lowering, cursor), at, NULL);
  const char *token = token_text(lowering, offset_of(cursor));
  if (expr->type->kind == TYPE_FLOAT || expr->type->kind == TYPE_COMPLEX) {
    expr->kind = EXPR_FLOAT;
    expr->text = without(lowering, token, "'iIjJ");
    return expr;
  }
  if (!is_integer(expr->type) || !evaluate_integer(cursor, &expr->integer))
    return unsupported_expr(lowering, cursor, arena_format(lowering->arena, "'%s'", token));
  if (cursor.kind == CXCursor_IntegerLiteral)
    expr->text = without(lowering, token, "'");
  else if (is_portable_character(token, expr->integer))
    expr->text = token;
  return expr;
}

/* Null if a length is unknown. */
static Expr *size_of(Lowering *lowering, const Type *type, Type *result, Location at) {
  Expr *factor = NULL;
  if (type->size >= 0 || (type->kind == TYPE_ARRAY && type->length >= 0))
    factor = integer_expr(lowering->arena, result, type->size >= 0 ? type->size : type->length);
  else if (type->extent)
    factor = variable_expr(lowering->arena, type->extent);
  if (!factor) return NULL;
  factor->location = at;
  if (type->size >= 0) return factor;
  Expr *rest = size_of(lowering, type->element, result, at);
  return rest ? binary_expr(lowering->arena, OP_MULTIPLY, result,
                            converted_expr(lowering->arena, result, factor), rest)
              : NULL;
}

Expr *lower_size(Lowering *lowering, CXCursor cursor, Location at) {
  Expr *size = new_expr(lowering, EXPR_INTEGER, value_type(lowering, cursor), at, NULL);
  if (evaluate_integer(cursor, &size->integer)) return size;
  CursorList children = children_of(lowering, cursor);
  Span span = span_of(cursor);
  Expr *measured = NULL;
  Type *type = NULL;
  if (children.count && span_of(children.items[0]).end == span.end) {
    measured = lower_expr(lowering, children.items[0]);
    type = measured->type;
  } else if (children.count && children.items[0].kind == CXCursor_TypeRef &&
             skip_blanks(lowering->text, span_of(children.items[0]).end) + 1 == span.end) {
    type = lowered_declaration(lowering, clang_getCursorReferenced(children.items[0]));
  }
  size = type ? size_of(lowering, type, size->type, at) : NULL;
  if (!size) return unsupported_expr(lowering, cursor, "the size of this variable-length type");
  /* The operand is evaluated when its length varies (C11 6.5.3.4). */
  if (measured && has_side_effects(measured))
    return binary_expr(lowering->arena, OP_COMMA, size->type,
                       convert(lowering, decayed_type(lowering, type), measured), size);
  return size;
}
