/* C++ spellings of C's types. Top-level const is dropped, because C++ would demand an initializer
 * and forbid copying a struct with such a member. */
#include "emit/cxx/internal.h"

#include <limits.h>
#include <string.h>

bool is_unsized_array(const Type *type) {
  return type->kind == TYPE_ARRAY && (type->length < 0 || is_unsized_array(type->element));
}

bool is_volatile_class(const Type *type) {
  if (is_unsized_array(type)) return false;
  bool is_volatile = type->is_volatile;
  for (; type->kind == TYPE_ARRAY; type = type->element) is_volatile |= type->element->is_volatile;
  return is_volatile && (type->kind == TYPE_RECORD || type->kind == TYPE_COMPLEX ||
                         type->kind == TYPE_OPAQUE || is_long_double(type));
}

Type *flat_element(Arena *arena, const Type *type) {
  Type *element = arena_copy(arena, type, sizeof *type);
  while (is_unsized_array(element)) {
    Type array = *element;
    *element = *array.element;
    element->is_const |= array.is_const;
    element->is_volatile |= array.is_volatile;
  }
  return element;
}

static const char *integer_name(const Type *type) {
  /* -funsigned-char and -fsigned-char do not reach the device compiler. */
  if (strcmp(type->name, "char") != 0 || type->is_signed == (CHAR_MIN < 0)) return type->name;
  return type->is_signed ? "signed char" : "unsigned char";
}

static const char *opaque_name(Printer *printer, const Type *type) {
  bool is_object = type->size > 0 && type->alignment > 0 && type->size % type->alignment == 0;
  if (!is_object) return "void";
  return arena_format(printer->arena, "acc::opaque<%ld, %ld>", type->size, type->alignment);
}

static const char *specifier(Printer *printer, const Type *type) {
  switch (type->kind) {
  case TYPE_BOOL: return "bool";
  case TYPE_INTEGER: return integer_name(type);
  case TYPE_FLOAT:
    if (is_long_double(type)) return "acc::long_double";
    return type->size == (long)sizeof(float) ? "float" : "double";
  case TYPE_COMPLEX:
    return arena_format(printer->arena, "acc::complex<%s>", specifier(printer, type->element));
  case TYPE_RECORD: return record_name(printer, type->record);
  case TYPE_OPAQUE: return opaque_name(printer, type);
  default: return "void";
  }
}

/* `outer` has the qualifiers of the arrays around `type`, which belong to their elements. */
static const char *declare(Printer *printer, const Type *type, const char *inner, Type outer,
                           bool keeps_const) {
  Arena *arena = printer->arena;
  outer.is_const |= type->is_const;
  outer.is_volatile |= type->is_volatile;
  if (type->kind == TYPE_ARRAY) {
    bool is_indirect = *inner == '*' || *inner == '&';
    inner = arena_format(arena, is_indirect ? "(%s)[%ld]" : "%s[%ld]", inner, type->length);
    return declare(printer, type->element, inner, outer, keeps_const);
  }
  const char *qualifiers =
      arena_format(arena, "%s%s", outer.is_const && keeps_const ? "const " : "",
                   outer.is_volatile ? "volatile " : "");
  if (type->kind == TYPE_POINTER)
    return declare(printer, flat_element(arena, type->element),
                   arena_format(arena, "*%s%s", qualifiers, inner), (Type){0}, true);
  return arena_format(arena, "%s%s%s%s", qualifiers, specifier(printer, type),
                      *inner && *inner != '[' ? " " : "", inner);
}

const char *member_declaration(Printer *printer, const Type *type, const char *name) {
  return declare(printer, type, name, (Type){0}, false);
}

const char *declaration_text(Printer *printer, const Type *type, const char *name) {
  if (is_unsized_array(type)) type = pointer_to(printer->arena, (Type *)type);
  require_definition(printer, type);
  return member_declaration(printer, type, name);
}

const char *alignment_text(Printer *printer, const Variable *variable) {
  bool is_kept = variable->alignment > 0 && variable->alignment <= MOST_DEVICE_ALIGNMENT;
  return is_kept
             ? arena_format(printer->arena, "__attribute__((aligned(%ld))) ", variable->alignment)
             : "";
}

const char *type_text(Printer *printer, const Type *type) {
  return declaration_text(printer, type, "");
}

const char *value_type_text(Printer *printer, const Type *type) {
  return type_text(printer, unqualified_type(printer->arena, type));
}

const char *size_text(Printer *printer, const Type *type) {
  const char *bytes = arena_format(printer->arena, "%ld", flat_element(printer->arena, type)->size);
  if (!is_variable_array(type)) return bytes;
  return flat_text(printer, compose_phrase(printer, BINDS_POSTFIX, "(@ * $)",
                                           flat_length_phrase(printer, type), bytes));
}

const char *static_definition(Printer *printer, const Variable *variable, const char *name,
                              const Expr *initializer) {
  require_definition(printer, variable->type);
  const char *declaration =
      arena_format(printer->arena, "%s%s", alignment_text(printer, variable),
                   declare(printer, variable->type, name, (Type){0}, initializer));
  if (!initializer) return declaration;
  printer->state->folds_constants = true;
  Phrase *value = initializer_phrase(printer, variable->type, initializer);
  printer->state->folds_constants = false;
  return flat_text(printer, compose_phrase(printer, BINDS_COMMA, "$ = @", declaration, value));
}
