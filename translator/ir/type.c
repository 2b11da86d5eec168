#include "ir/type.h"

#include <string.h>

/* Shared by every unit, and never written. */
#define SIGNED_TYPE(type)                                                                          \
  {                                                                                                \
    .kind = TYPE_INTEGER, .name = #type, .size = sizeof(type), .alignment = _Alignof(type),        \
    .is_signed = true                                                                              \
  }

Type *int_type(void) {
  static const Type type = SIGNED_TYPE(int);
  return (Type *)&type;
}

Type *long_type(void) {
  static const Type type = SIGNED_TYPE(long);
  return (Type *)&type;
}

Type *double_type(void) {
  static const Type type = {.kind = TYPE_FLOAT,
                            .name = "double",
                            .size = sizeof(double),
                            .alignment = _Alignof(double),
                            .is_signed = true};
  return (Type *)&type;
}

Type *pointer_to(Arena *arena, Type *element) {
  return NEW(arena, Type, .kind = TYPE_POINTER, .size = sizeof(void *),
             .alignment = _Alignof(void *), .element = element);
}

bool is_integer(const Type *type) { return type->kind == TYPE_INTEGER || type->kind == TYPE_BOOL; }

bool is_arithmetic(const Type *type) {
  return is_integer(type) || type->kind == TYPE_FLOAT || type->kind == TYPE_COMPLEX;
}

bool is_scalar(const Type *type) { return is_arithmetic(type) || type->kind == TYPE_POINTER; }

bool is_function_pointer(const Type *type) {
  return type->kind == TYPE_POINTER && type->element->is_function;
}

bool is_variable_array(const Type *type) {
  return type->kind == TYPE_ARRAY && (type->extent || is_variable_array(type->element));
}

Type *innermost_element(Type *type) {
  while (type->kind == TYPE_ARRAY) type = type->element;
  return type;
}

static bool same_qualifiers(const Type *a, const Type *b) {
  return a->is_const == b->is_const && a->is_volatile == b->is_volatile &&
         a->is_restrict == b->is_restrict;
}

bool has_extent(const Type *type) {
  while (type && !type->extent) type = type->element;
  return type;
}

bool same_type(const Type *a, const Type *b) {
  if (a == b) return true;
  if (a->kind != b->kind) return false;
  switch (a->kind) {
  case TYPE_POINTER:
    return same_qualifiers(innermost_element(a->element), innermost_element(b->element)) &&
           same_type(a->element, b->element);
  case TYPE_ARRAY:
    return a->length == b->length && a->extent == b->extent && same_type(a->element, b->element);
  case TYPE_COMPLEX: return same_type(a->element, b->element);
  case TYPE_RECORD: return a->record == b->record;
  default: return !strcmp(a->name, b->name);
  }
}

Type *without_const(Arena *arena, const Type *type) {
  Type *result = arena_copy(arena, type, sizeof *type);
  result->is_const = false;
  if (type->kind == TYPE_ARRAY) result->element = without_const(arena, type->element);
  return result;
}

Type *unqualified_type(Arena *arena, const Type *type) {
  Type *plain = arena_copy(arena, type, sizeof *type);
  plain->is_const = plain->is_volatile = plain->is_restrict = false;
  if (type->kind == TYPE_ARRAY) plain->element = unqualified_type(arena, type->element);
  return plain;
}

Type *unsigned_type(Arena *arena, const Type *type) {
  Type *result = unqualified_type(arena, type);
  if (type->is_signed) result->name = arena_format(arena, "unsigned %s", type->name);
  result->is_signed = false;
  return result;
}
