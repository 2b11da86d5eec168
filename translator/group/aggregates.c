/* Small structs and arrays, as in a parameter that is passed by value. Each of their scalars has a
 * cell, and the value of a whole one is an initializer that lists those, with null for any that has
 * none. */
#include "group/builder.h"

#include "ir/edit.h"
#include "ir/queries.h"

enum { MOST_LEAVES = 64, LONGEST_ARRAY = 16 };

typedef struct {
  Builder *builder;
  ExprList leaves;
  bool is_partial; /* Some bytes are in no leaf. */
} Walk;

static Expr *part_of(Arena *arena, Expr *whole, int index) {
  Type *type = whole->type;
  Expr *part = NEW(arena, Expr, .location = whole->location);
  if (type->kind == TYPE_RECORD) {
    part->kind = EXPR_MEMBER, part->field = type->record->fields.items[index];
    part->type = part->field->type;
    LIST_ADD(arena, part->operands, whole);
  } else {
    part->kind = EXPR_SUBSCRIPT, part->type = type->element;
    LIST_ADD(arena, part->operands, converted_expr(arena, pointer_to(arena, type->element), whole));
    LIST_ADD(arena, part->operands, integer_expr(arena, int_type(), index));
  }
  return part;
}

/* 0 if it is not taken apart. */
static int count_parts(const Type *type) {
  if (type->is_volatile) return 0;
  if (type->kind == TYPE_ARRAY)
    return type->size > 0 && type->length <= LONGEST_ARRAY ? (int)type->length : 0;
  if (type->kind != TYPE_RECORD || type->record->is_union) return 0;
  FOR_EACH(field, type->record->fields) {
    if (field->is_bit_field || !field->name || !*field->name) return 0;
  }
  return type->record->fields.count;
}

static bool is_leaf(const Type *type) {
  return is_number(type) || (type->kind == TYPE_POINTER && !type->is_volatile);
}

static void find_leaves(Walk *walk, Expr *place) {
  int parts = may_be_unaligned(place) ? 0 : count_parts(place->type);
  if (is_leaf(place->type) && !may_be_unaligned(place))
    LIST_ADD(walk->builder->arena, walk->leaves, place);
  else
    walk->is_partial |= !parts;
  require(walk->builder, walk->leaves.count <= MOST_LEAVES);
  for (int i = 0; i < parts && !walk->builder->has_failed; i++)
    find_leaves(walk, part_of(walk->builder->arena, place, i));
}

static Walk leaves_of(Builder *builder, Expr *place) {
  Walk walk = {.builder = builder};
  find_leaves(&walk, place);
  return walk;
}

Expr *loaded_whole(Builder *builder, Expr *place) {
  Expr *whole = NEW(builder->arena, Expr, .kind = EXPR_INITIALIZER, .type = place->type);
  ExprList leaves = leaves_of(builder, place).leaves;
  FOR_EACH(leaf, leaves) {
    const Cell *cell = builder->has_failed ? NULL : cell_at(builder, leaf);
    require(builder, cell);
    LIST_ADD(builder->arena, whole->operands, cell && cell->value ? loaded(builder, leaf) : NULL);
  }
  return whole;
}

/* `value` is an initializer as the user wrote it, or null for zero. */
static void add_initial(Builder *builder, Type *type, const Expr *value, ExprList *values) {
  Arena *arena = builder->arena;
  int parts = count_parts(type);
  require(builder, (is_leaf(type) || parts) && values->count <= MOST_LEAVES);
  if (builder->has_failed) return;
  if (is_leaf(type)) {
    LIST_ADD(arena, *values,
             value             ? value_of(builder, value)
             : is_number(type) ? zero_of(arena, type)
                               : NULL);
  } else if (value && value->kind != EXPR_INITIALIZER) {
    const Expr *whole = value_of(builder, value);
    require(builder, whole->kind == EXPR_INITIALIZER);
    FOR_EACH(leaf, whole->operands) LIST_ADD(arena, *values, leaf);
  } else {
    for (int i = 0; i < parts; i++)
      add_initial(builder,
                  type->kind == TYPE_ARRAY ? type->element : type->record->fields.items[i]->type,
                  value && i < value->operands.count ? operand(value, i) : NULL, values);
  }
}

Expr *initial_whole(Builder *builder, const Expr *initializer) {
  Expr *whole = NEW(builder->arena, Expr, .kind = EXPR_INITIALIZER, .type = initializer->type);
  Effects before = builder->effects;
  add_initial(builder, initializer->type, initializer, &whole->operands);
  /* C leaves the order of its parts open. */
  require(builder,
          builder->effects.stores == before.stores && builder->effects.writers == before.writers);
  return whole;
}

void declare_whole(Builder *builder, Variable *variable, const Expr *value) {
  require(builder, !has_static_storage(variable) && !has_extent(variable->type));
  ExprList leaves = leaves_of(builder, variable_expr(builder->arena, variable)).leaves;
  require(builder,
          !value || (value->kind == EXPR_INITIALIZER && value->operands.count == leaves.count));
  map_put(builder->arena, &builder->wholes, variable, variable);
  FOR_EACH(leaf, leaves) {
    if (!builder->has_failed)
      declare_cell(builder, variable_for_place(builder, leaf),
                   value ? operand(value, leaf_index) : NULL);
  }
}

void assign_whole(Builder *builder, Expr *place, const Expr *value) {
  Walk walk = leaves_of(builder, place);
  require(builder, !walk.is_partial && value->kind == EXPR_INITIALIZER &&
                       value->operands.count == walk.leaves.count);
  FOR_EACH(leaf, walk.leaves) {
    const Cell *cell = builder->has_failed ? NULL : cell_at(builder, leaf);
    require(builder, cell && operand(value, leaf_index));
    if (cell && !builder->has_failed)
      assign_cell(builder, cell->variable, operand(value, leaf_index));
  }
}
