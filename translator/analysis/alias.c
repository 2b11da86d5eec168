/* Which names and types can lead to the same memory: by C's rules on types and restrict, and by
 * what the function around them does with addresses. */
#include "analysis/alias.h"

#include "analysis/cache.h"
#include "analysis/syntax.h"
#include "analysis/trace.h"
#include "analysis/usage.h"

static bool holds_anything(const Type *type) {
  return type->kind == TYPE_VOID || type->kind == TYPE_OPAQUE ||
         (type->kind == TYPE_INTEGER && type->size == 1) ||
         (type->kind == TYPE_RECORD && !type->record->is_complete);
}

static bool contains(const Type *outer, const Type *inner) {
  if (outer->kind == TYPE_ARRAY) return contains(outer->element, inner);
  if (outer->kind == TYPE_COMPLEX && contains(outer->element, inner)) return true;
  if (outer->kind != TYPE_RECORD) return outer->kind == inner->kind && outer->size == inner->size;
  if (inner->kind == TYPE_RECORD && outer->record == inner->record) return true;
  FOR_EACH(field, outer->record->fields) {
    if (contains(field->type, inner)) return true;
  }
  return false;
}

bool types_may_alias(const Analysis *analysis, const Type *a, const Type *b) {
  if (!analysis->has_strict_aliasing) return true;
  a = innermost_element((Type *)a);
  b = innermost_element((Type *)b);
  return holds_anything(a) || holds_anything(b) || contains(a, b) || contains(b, a);
}

/* What a local variable's whole function does with it. The worst for any other variable. */
static const UseDetail *use_in_function(Analysis *analysis, const Variable *variable) {
  static const UseDetail unused, unknown = {.own = ~0U, .target = ~0U};
  if (!variable->function || !variable->function->body || has_static_storage(variable))
    return &unknown;
  const UseDetail *detail = find_detail(usage_of(analysis, variable->function->body), variable);
  return detail ? detail : &unused;
}

bool is_pointed_to(Analysis *analysis, const Stmt *at, const Variable *variable) {
  if (!variable->is_address_taken && !has_static_storage(variable) && is_plain(variable->type))
    return false;
  const UseDetail *detail = find_detail(usage_of(analysis, function_body_of(at)), variable);
  return detail && (detail->own & EFFECT_COPIED);
}

bool is_reached_unnamed(Analysis *analysis, const Stmt *stmt, const Variable *variable,
                        unsigned effects) {
  bool is_aliased = is_pointed_to(analysis, stmt, variable);
  if (!is_aliased && !has_static_storage(variable)) return false;
  const Usage *usage = usage_of(analysis, stmt);
  if (usage->calls_unknown_code && !variable->function && !variable->type->is_const) return true;
  if ((effects & EFFECT_READ) &&
      ((is_aliased && usage->reads_indirectly) || LIST_HAS(usage->globals, variable)))
    return true;
  return (effects & EFFECT_WRITE) &&
         ((is_aliased && usage->writes_indirectly) || LIST_HAS(usage->written_globals, variable));
}

/* It still holds what the caller passed. */
static bool is_unchanged_parameter(Analysis *analysis, const Variable *pointer) {
  return pointer->storage == STORAGE_PARAMETER &&
         !(use_in_function(analysis, pointer)->own & (EFFECT_WRITE | EFFECT_LOST));
}

/* C11 6.7.3.1: restrict promises nothing about a pointer that is based on the restricted one. */
static bool is_exclusive_of(Analysis *analysis, const Variable *pointer, const Variable *other) {
  if (!pointer->type->is_restrict) return false;
  if (other->type->is_restrict || is_unchanged_parameter(analysis, other)) return true;
  if (has_static_storage(pointer)) return has_static_storage(other);
  return is_only_way(analysis, pointer);
}

bool is_only_way(Analysis *analysis, const Variable *pointer) {
  return pointer->type->is_restrict &&
         !(use_in_function(analysis, pointer)->target & EFFECT_COPIED);
}

bool may_be_pointed_into(Analysis *analysis, const Variable *object) {
  return use_in_function(analysis, object)->own & (EFFECT_LOST | EFFECT_COPIED) ||
         object->is_address_taken;
}

static bool may_point_into(Analysis *analysis, const Variable *pointer, const Variable *object) {
  if (pointer->type->is_restrict) return false;
  if (!has_static_storage(object) && is_unchanged_parameter(analysis, pointer)) return false;
  return may_be_pointed_into(analysis, object);
}

bool objects_may_overlap(Analysis *analysis, const Variable *a, const Variable *b) {
  if (a == b) return true;
  if (analysis->unit->options->assumes_no_aliasing) return false;
  bool a_points = a->type->kind == TYPE_POINTER;
  bool b_points = b->type->kind == TYPE_POINTER;
  if (a_points && b_points)
    return !is_exclusive_of(analysis, a, b) && !is_exclusive_of(analysis, b, a);
  if (a_points) return may_point_into(analysis, a, b);
  return b_points && may_point_into(analysis, b, a);
}

static const Type *object_type(const Variable *variable) {
  return variable->type->kind == TYPE_POINTER ? variable->type->element : variable->type;
}

bool may_alias(Analysis *analysis, const Stmt *at, const Variable *a, const Variable *b) {
  if (!objects_may_overlap(analysis, a, b)) return false;
  if (types_may_alias(analysis, object_type(a), object_type(b))) return true;
  const Map *retyped = &trace_of(analysis, at)->retyped;
  return map_get(retyped, a) || map_get(retyped, b);
}
