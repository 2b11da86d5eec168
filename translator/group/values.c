/* The values of the host's expressions. A group stores only to whole scalars, and its kernels only
 * to device memory, so whatever else the host loads is the same throughout. */
#include "group/builder.h"

#include "ir/edit.h"
#include "ir/library.h"
#include "ir/queries.h"

#include <string.h>

bool is_number(const Type *type) {
  return (is_integer(type) || type->kind == TYPE_FLOAT) && type->size <= long_type()->size &&
         !type->is_volatile;
}

/* C leaves it undefined if run-time lengths differ. */
bool is_compatible(const Type *a, const Type *b) {
  if (!has_extent(a) && !has_extent(b))
    return a->kind == TYPE_POINTER && b->kind == TYPE_POINTER ? same_type(a->element, b->element)
                                                              : same_type(a, b);
  return a->kind == b->kind && (a->extent || b->extent || a->length == b->length) &&
         is_compatible(a->element, b->element);
}

static Expr *failure(Builder *builder, const Expr *expr) {
  require(builder, false);
  return (Expr *)expr;
}

static Expr *with_operands(Builder *builder, const Expr *expr, Expr *first, Expr *second) {
  ExprList operands = {0};
  LIST_ADD(builder->arena, operands, first);
  if (second) LIST_ADD(builder->arena, operands, second);
  return builder->has_failed ? (Expr *)expr : rebuilt_expr(builder->arena, expr, operands);
}

ExprList operand_values(Builder *builder, const Expr *expr) {
  const Effects *now = &builder->effects, first = *now;
  int first_member = builder->group->members.count;
  bool was_lazy = builder->is_lazy;
  bool is_ordered = expr->kind == EXPR_CONDITIONAL || expr->op == OP_AND || expr->op == OP_OR;
  ExprList values = {0};
  FOR_EACH(child, expr->operands) {
    Effects before = *now;
    int members = builder->group->members.count;
    LIST_ADD(builder->arena, values, value_of(builder, child));
    builder->is_lazy |= is_ordered;
    bool had_stores = before.stores > first.stores, has_stores = now->stores > before.stores;
    bool conflicts = (had_stores && (has_stores || now->loads > before.loads)) ||
                     (has_stores && before.loads > first.loads) ||
                     (members > first_member && builder->group->members.count > members &&
                      now->writers > first.writers);
    require(builder, is_ordered || !conflicts);
  }
  builder->is_lazy = was_lazy;
  return values;
}

/* A value may move, and be computed where the host would not have: that must not trap. */
static Expr *safe_to_move(Builder *builder, Expr *value) {
  long long divisor = 0;
  if (is_integer(value->type) && (value->op == OP_DIVIDE || value->op == OP_REMAINDER) &&
      (builder->controls.count || builder->is_lazy))
    require(builder, constant_integer(operand(value, 1), &divisor) && divisor > 0);
  return value;
}

/* An lvalue, with values in place of the pointers and subscripts that lead to it. */
static Expr *place_of(Builder *builder, const Expr *lvalue) {
  if (lvalue->type->is_volatile) return failure(builder, lvalue);
  switch (lvalue->kind) {
  case EXPR_VARIABLE: return (Expr *)lvalue;
  case EXPR_MEMBER:
    require(builder, !lvalue->field->is_bit_field && !may_be_unaligned(lvalue));
    return with_operands(builder, lvalue, place_of(builder, operand(lvalue, 0)), NULL);
  case EXPR_DEREFERENCE:
    return with_operands(builder, lvalue, value_of(builder, operand(lvalue, 0)), NULL);
  case EXPR_SUBSCRIPT: {
    ExprList parts = operand_values(builder, lvalue);
    return with_operands(builder, lvalue, parts.items[0], parts.items[1]);
  }
  default: return failure(builder, lvalue);
  }
}

void need_steady(Builder *builder, Expr *place) {
  Expr *object = place;
  while (object->kind == EXPR_MEMBER) object = operand(object, 0);
  Variable *holder = enclosing_variable(place);
  bool is_certain = !builder->controls.count && !builder->is_lazy;
  require(builder, is_invariant(builder, place) && !(holder && is_scalar(holder->type)));
  /* A pointer into a struct may lead to any of its members, where an array's name cannot. */
  builder->has_plain_load |= object == place && place->kind != EXPR_VARIABLE &&
                             !(holder && operand(place, 0)->kind == EXPR_CONVERT);
  if (!builder->has_failed) require_outer_names(builder, place);
  if (object->kind != EXPR_VARIABLE && !(holder && is_certain))
    add_need(builder, (Need){.kind = is_certain ? NEED_STEADY : NEED_READABLE, .subject = object});
}

static Expr *loaded(Builder *builder, Expr *place) {
  if (builder->has_failed) return place;
  Variable *variable = variable_at(builder, place);
  builder->effects.loads += !variable || is_exposed(variable);
  if (!variable) {
    need_steady(builder, place);
    return place;
  }
  const Cell *cell = cell_of(builder, variable);
  builder->has_read_change |= cell->is_changed || cell->is_deferred;
  return cell->value ? cell->value : failure(builder, place);
}

static Expr *assigned(Builder *builder, const Expr *expr) {
  Arena *arena = builder->arena;
  Expr *place = place_of(builder, operand(expr, 0));
  require(builder, !has_side_effects(operand(expr, 0)));
  Variable *variable = builder->has_failed ? NULL : variable_at(builder, place);
  if (!variable) return failure(builder, expr);
  Type *type = unqualified_type(arena, place->type);
  Expr *value = expr->kind == EXPR_ASSIGN
                    ? value_of(builder, operand(expr, 1))
                    : cast_to(arena, promoted_type(place), integer_expr(arena, int_type(), 1));
  /* The value's calls may come before the target is found. */
  if (!builder->has_failed) require(builder, same_expr(place, place_of(builder, operand(expr, 0))));
  Expr *before = NULL;
  if (expr->op != OP_NONE) {
    if (!is_number(type)) return failure(builder, expr);
    bool shifts = expr->op == OP_SHIFT_LEFT || expr->op == OP_SHIFT_RIGHT;
    Type *computed = shifts ? promoted_type(place) : value->type;
    before = loaded(builder, place);
    value = binary_expr(arena, expr->op, computed, cast_to(arena, computed, before), value);
    value = cast_to(arena, type, safe_to_move(builder, value));
  }
  assign_cell(builder, variable, value);
  return expr->is_postfix ? before : loaded(builder, place);
}

/* Those that the host and every device round alike. */
static bool is_exact_function(Arena *arena, const Function *function) {
  static const char *const names[] = {"sqrt", "sqrtf", "fabs", "fabsf",
                                      "fmax", "fmaxf", "fmin", "fminf"};
  LibraryFunction library;
  for (int i = 0; i < COUNT_OF(names); i++)
    if (!strcmp(function->name, names[i])) return find_library_function(arena, function, &library);
  return false;
}

static Expr *computed(Builder *builder, const Expr *expr) {
  Expr *value = arena_copy(builder->arena, expr, sizeof *expr);
  value->operands = operand_values(builder, expr);
  FOR_EACH(child, value->operands)
    require(builder, is_number(child->type) || expr->type->kind == TYPE_POINTER);
  return safe_to_move(builder, value);
}

static Expr *converted(Builder *builder, const Expr *expr) {
  const Expr *from = operand(expr, 0);
  if (from->type->kind == TYPE_ARRAY)
    return with_operands(builder, expr, place_of(builder, from), NULL);
  Expr *value = value_of(builder, from);
  if (expr->type->kind == TYPE_VOID) return value;
  if (expr->type->kind == TYPE_POINTER) {
    require(builder,
            from->type->kind == TYPE_POINTER && !expr->type->element->is_volatile &&
                (!expr->is_explicit || !(has_extent(from->type) || has_extent(expr->type))) &&
                is_compatible(from->type, expr->type) &&
                innermost_element(from->type->element)->is_const <=
                    innermost_element(expr->type->element)->is_const);
    return value;
  }
  require(builder, is_number(from->type));
  return cast_to(builder->arena, unqualified_type(builder->arena, expr->type), value);
}

Expr *value_of(Builder *builder, const Expr *expr) {
  const Type *type = expr->type;
  require(builder, builder->steps++ < MOST_STEPS &&
                       (is_number(type) || type->kind == TYPE_POINTER || type->kind == TYPE_VOID));
  if (builder->has_failed) return (Expr *)expr;
  switch (expr->kind) {
  case EXPR_INTEGER:
  case EXPR_FLOAT: return (Expr *)expr;
  case EXPR_VARIABLE:
  case EXPR_MEMBER:
  case EXPR_DEREFERENCE:
  case EXPR_SUBSCRIPT: return loaded(builder, place_of(builder, expr));
  case EXPR_ADDRESS: return with_operands(builder, expr, place_of(builder, operand(expr, 0)), NULL);
  case EXPR_CONVERT: return converted(builder, expr);
  case EXPR_ASSIGN:
  case EXPR_INCREMENT: return assigned(builder, expr);
  case EXPR_CALL: {
    if (is_exact_function(builder->arena, expr->function)) return computed(builder, expr);
    Expr *result = add_call(builder, expr);
    return result ? result : type->kind == TYPE_VOID ? (Expr *)expr : failure(builder, expr);
  }
  case EXPR_BINARY:
    if (expr->op != OP_COMMA) return computed(builder, expr);
    value_of(builder, operand(expr, 0));
    return value_of(builder, operand(expr, 1));
  case EXPR_UNARY:
    return expr->op == OP_REAL || expr->op == OP_IMAGINARY ? failure(builder, expr)
                                                           : computed(builder, expr);
  case EXPR_CONDITIONAL: return is_number(type) ? computed(builder, expr) : failure(builder, expr);
  default: return failure(builder, expr);
  }
}
