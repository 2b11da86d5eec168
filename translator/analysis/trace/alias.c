/* Which names and types can lead to the same memory: by C's rules on types and restrict, and by
 * what the function around them does with addresses. */
#include "analysis/trace/alias.h"

#include "analysis/cache.h"
#include "analysis/trace/trace.h"
#include "analysis/uses/syntax.h"
#include "analysis/uses/usage.h"
#include "analysis/versions.h"
#include "ir/walk.h"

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

/* What a function's body does with a variable, with the versions of its constructs. Null if
 * nothing. */
static const UseDetail *use_in_body(Analysis *analysis, const Stmt *body,
                                    const Variable *variable) {
  const Map *in_versions = map_get(&analysis->in_versions, body);
  const UseDetail *detail = in_versions ? map_get(in_versions, variable) : NULL;
  return detail ? detail : find_detail(usage_of(analysis, body), variable);
}

void admit_version(Analysis *analysis, const Stmt *construct) {
  Arena *arena = analysis->arena;
  const Stmt *body = function_body_of(construct);
  Map *details = map_get(&analysis->in_versions, body);
  if (!details) map_put(arena, &analysis->in_versions, body, details = NEW(arena, Map, 0));
  FOR_EACH(use, usage_of(analysis, construct)->uses) {
    UseDetail *merged = arena_copy(arena, use, sizeof *merged);
    const UseDetail *before = use_in_body(analysis, body, use->variable);
    if (before) merged->own |= before->own, merged->target |= before->target;
    map_put(arena, details, use->variable, merged);
  }
}

/* What a local variable's whole function does with it. The worst for any other variable. */
static const UseDetail *use_in_function(Analysis *analysis, const Variable *variable) {
  static const UseDetail unused, unknown = {.own = ~0U, .target = ~0U};
  if (!variable->function || !variable->function->body || has_static_storage(variable))
    return &unknown;
  const UseDetail *detail = use_in_body(analysis, variable->function->body, variable);
  return detail ? detail : &unused;
}

bool is_pointed_to(Analysis *analysis, const Stmt *at, const Variable *variable) {
  if (!variable->is_address_taken && !has_static_storage(variable) && is_plain(variable->type))
    return false;
  const UseDetail *detail = use_in_body(analysis, function_body_of(at), variable);
  return detail && (detail->own & EFFECT_COPIED);
}

static bool is_used_as_array(Analysis *analysis, const Stmt *code, const Variable *pointer);

typedef struct {
  Analysis *analysis;
  const Variable *pointer;
  int other_uses;
} PointerUses;

static bool is_pointer_itself(const PointerUses *uses, const Expr *expr) {
  while (expr->kind == EXPR_CONVERT) expr = operand(expr, 0);
  return is_variable(expr, uses->pointer);
}

static bool count_other_uses(void *context, Expr *expr) {
  PointerUses *uses = context;
  long long index = 0;
  uses->other_uses += is_variable(expr, uses->pointer);
  if (expr->kind == EXPR_DEREFERENCE ||
      (expr->kind == EXPR_SUBSCRIPT && constant_integer(operand(expr, 1), &index) && !index))
    uses->other_uses -= is_pointer_itself(uses, operand(expr, 0));
  const Callee *callee = expr->kind == EXPR_CALL ? callee_of(uses->analysis, expr) : NULL;
  if (!callee || !callee->summary || callee->summary->calls_unknown_code) return true;
  FOR_EACH(parameter, callee->function->parameters) {
    uses->other_uses -= parameter_index < expr->operands.count &&
                        is_pointer_itself(uses, operand(expr, parameter_index)) &&
                        !is_used_as_array(uses->analysis, callee->function->body, parameter);
  }
  return true;
}

/* Whether the code does more with a pointer than *p, p->m and p[0], in its callees too. */
static bool is_used_as_array(Analysis *analysis, const Stmt *code, const Variable *pointer) {
  const Use *use = find_use(usage_of(analysis, code), pointer);
  if (!use) return false;
  bool *answer = map_get(&analysis->array_uses, use);
  if (answer) return *answer;
  PointerUses uses = {analysis, pointer, 0};
  walk_stmt(&(Visitor){.expr = count_other_uses, .context = &uses}, code);
  map_put(analysis->arena, &analysis->array_uses, use,
          NEW(analysis->arena, bool, uses.other_uses > 0));
  return uses.other_uses > 0;
}

bool may_have_left_function(const Variable *variable) {
  return is_plain(variable->type) && !variable->type->is_const &&
         (variable->is_address_taken || (has_static_storage(variable) && !variable->is_confined));
}

/* There it costs nothing to expect that any pointer leads to a scalar. */
static bool is_in_serial(const Stmt *at) {
  const Stmt *construct = enclosing_compute(at);
  return construct && construct->directive->kind == DIRECTIVE_SERIAL;
}

static bool can_hold(Analysis *analysis, const Variable *variable, const Type *type) {
  return variable->type->kind != TYPE_POINTER && may_have_left_function(variable) &&
         types_may_alias(analysis, type, variable->type) && type->size <= variable->type->size;
}

bool may_lead_to(Analysis *analysis, const Stmt *at, const Variable *pointer,
                 const Variable *variable) {
  if (pointer == variable || pointer->type->kind != TYPE_POINTER ||
      !can_hold(analysis, variable, pointer->type->element))
    return false;
  const Stmt *code = enclosing_compute(at) ? enclosing_compute(at) : function_body_of(at);
  const Use *use = find_use(usage_of(analysis, code), pointer);
  return use && !use->is_declared_here && objects_may_overlap(analysis, pointer, variable) &&
         (is_in_serial(at) || !is_used_as_array(analysis, code, pointer));
}

/* The types that a statement reads and writes through pointers that it loads, as in *s->p. */
typedef struct {
  Arena *arena;
  bool has_subscripts; /* s->p[i] counts too. */
  LIST(const Type *) read, written;
} LoadedTargets;

static bool is_loaded_target(const LoadedTargets *targets, const Expr *expr) {
  if (expr->kind != EXPR_DEREFERENCE && (expr->kind != EXPR_SUBSCRIPT || !targets->has_subscripts))
    return false;
  const Expr *pointer = operand(expr, 0);
  while (pointer->kind == EXPR_CONVERT) pointer = operand(pointer, 0);
  return is_scalar(expr->type) && pointer->type->kind == TYPE_POINTER &&
         !pointer->type->is_restrict &&
         (pointer->kind == EXPR_MEMBER || pointer->kind == EXPR_SUBSCRIPT ||
          pointer->kind == EXPR_DEREFERENCE);
}

static bool note_loaded_target(void *context, Expr *expr) {
  LoadedTargets *targets = context;
  if (is_loaded_target(targets, expr)) LIST_ADD_ONCE(targets->arena, targets->read, expr->type);
  if ((expr->kind == EXPR_ASSIGN || expr->kind == EXPR_INCREMENT) &&
      is_loaded_target(targets, operand(expr, 0)))
    LIST_ADD_ONCE(targets->arena, targets->written, operand(expr, 0)->type);
  return true;
}

static bool is_led_to_by_load(Analysis *analysis, const Stmt *stmt, const Variable *variable,
                              unsigned effects) {
  if (!enclosing_compute(stmt) || !has_static_storage(variable)) return false;
  LoadedTargets *targets = map_get(&analysis->loaded_targets, stmt);
  if (!targets) {
    targets =
        NEW(analysis->arena, LoadedTargets, analysis->arena, .has_subscripts = is_in_serial(stmt));
    walk_stmt(&(Visitor){.expr = note_loaded_target, .context = targets}, stmt);
    map_put(analysis->arena, &analysis->loaded_targets, stmt, targets);
  }
  FOR_EACH(type, targets->read) {
    if (effects & EFFECT_READ && can_hold(analysis, variable, type)) return true;
  }
  FOR_EACH(type, targets->written) {
    if (effects & EFFECT_WRITE && can_hold(analysis, variable, type)) return true;
  }
  return false;
}

bool is_led_to(Analysis *analysis, const Stmt *stmt, const Variable *variable, unsigned effects) {
  if (!may_have_left_function(variable)) return false;
  FOR_EACH(use, usage_of(analysis, stmt)->uses) {
    if (((const UseDetail *)use)->target & effects &&
        may_lead_to(analysis, stmt, use->variable, variable))
      return true;
  }
  return is_led_to_by_load(analysis, stmt, variable, effects);
}

bool is_reached_unnamed(Analysis *analysis, const Stmt *stmt, const Variable *variable,
                        unsigned effects) {
  if (is_led_to(analysis, stmt, variable, effects)) return true;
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

/* The user's word on locals says nothing of those that a transform has made. */
static unsigned safe_kind(Analysis *analysis, const Variable *variable) {
  const Function *function = variable->function;
  if (function && function->body && !find_use(usage_of(analysis, function->body), variable))
    return 0;
  return (const unsigned[]){[STORAGE_AUTOMATIC] = SAFE_LOCALS,
                            [STORAGE_PARAMETER] = SAFE_ARGUMENTS,
                            [STORAGE_STATIC] = SAFE_STATICS,
                            [STORAGE_EXTERNAL] = SAFE_GLOBALS}[variable->storage];
}

bool objects_may_overlap(Analysis *analysis, const Variable *a, const Variable *b) {
  if (a == b) return true;
  unsigned safe =
      a->is_second_name || b->is_second_name ? 0 : analysis->unit->options->safe_pointers;
  if (safe == SAFE_ALL || (safe & safe_kind(analysis, a) & safe_kind(analysis, b))) return false;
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
