/* The host's scalars, as a group has left them so far. */
#include "group/builder.h"

#include "analysis/scalars/liveness.h"
#include "analysis/trace/alias.h"
#include "analysis/uses/syntax.h"
#include "ir/edit.h"
#include "ir/queries.h"
#include "ir/walk.h"

Expr *zero_of(Arena *arena, Type *type) {
  return cast_to(arena, unqualified_type(arena, type), integer_expr(arena, int_type(), 0));
}

Expr *place_of_cell(const Builder *builder, const Cell *cell) {
  return cell->place ? cell->place : variable_expr(builder->arena, cell->variable);
}

Expr *read_cell(Cell *cell) {
  cell->is_read_first |= !cell->is_surely_changed;
  return cell->value;
}

static bool is_in_union(const Expr *place) {
  if (place->kind == EXPR_MEMBER && operand(place, 0)->type->record->is_union) return true;
  return place->operands.count && is_in_union(operand(place, 0));
}

bool may_overlap(const Builder *builder, const Expr *a, const Expr *b) {
  const Variable *first = enclosing_variable(a), *second = enclosing_variable(b);
  if (first && second && first != second) return false;
  if (!builder->program->unit->has_strict_aliasing || is_in_union(a) || is_in_union(b)) return true;
  if (a->kind == EXPR_MEMBER && b->kind == EXPR_MEMBER &&
      operand(a, 0)->type->record == operand(b, 0)->type->record)
    return a->field == b->field;
  return types_may_alias(builder->analysis, a->type, b->type);
}

static bool are_other_elements(const Expr *a, const Expr *b) {
  long long one, other;
  return a->kind == EXPR_SUBSCRIPT && b->kind == EXPR_SUBSCRIPT &&
         same_expr(operand(a, 0), operand(b, 0)) && constant_integer(operand(a, 1), &one) &&
         constant_integer(operand(b, 1), &other) && one != other;
}

/* What the group stores by one name, no other may load or store. The host tests that as soon as it
 * can, since its later tests rely on what they load. */
static void need_apart(Builder *builder, const Cell *cell) {
  if (!cell->is_outer || !is_exposed(cell->variable)) return;
  Expr *place = place_of_cell(builder, cell);
  FOR_EACH(other, builder->all_cells) {
    if (other == cell || !other->is_outer || !is_exposed(other->variable) ||
        !(cell->is_changed || other->is_changed) || (cell->is_changed && other->is_changed) ||
        !may_overlap(builder, place, place_of_cell(builder, other)) ||
        are_other_elements(place, place_of_cell(builder, other)))
      continue;
    add_need(builder, (Need){.kind = NEED_APART, place, place_of_cell(builder, other)});
  }
}

static Cell *new_cell(Builder *builder, Cell parts) {
  Cell *cell = arena_copy(builder->arena, &parts, sizeof parts);
  map_put(builder->arena, &builder->cells, cell->variable, cell);
  LIST_ADD(builder->arena, builder->all_cells, cell);
  if (!builder->has_failed) need_apart(builder, cell);
  return cell;
}

/* Has the host make sure that it can load an lvalue once, at the start. */
static void need_steady(Builder *builder, Expr *place) {
  Expr *object = place;
  while (object->kind == EXPR_MEMBER) object = operand(object, 0);
  Variable *holder = enclosing_variable(place);
  require(builder, !(holder && is_scalar(holder->type)));
  if (!builder->has_failed) require_outer_names(builder, place);
  if (object->kind != EXPR_VARIABLE && !(holder && is_certain(builder)))
    add_need(builder,
             (Need){.kind = is_certain(builder) ? NEED_STEADY : NEED_READABLE, .subject = object});
}

/* An array declared before the group has the length that its size expression still gives. */
static Expr *outer_extent(Builder *builder, const Variable *extent) {
  const Usage *size = usage_of_expr(builder->analysis, extent->size_expression);
  require(builder, extent->function == builder->site && !size->reads_indirectly &&
                       !has_side_effects(extent->size_expression));
  FOR_EACH(read, size->uses) {
    const Variable *variable = read->variable;
    const int *namesakes = map_get_text(&builder->site->local_names, variable->name);
    require(builder, !namesakes || *namesakes == 1);
    require(builder,
            variable->type->is_const || (!is_exposed(variable) && is_scalar(variable->type) &&
                                         !map_get(builder->assigned, variable)));
  }
  return value_of(builder, extent->size_expression);
}

Cell *cell_of(Builder *builder, Variable *variable) {
  Cell *cell = map_get(&builder->cells, variable);
  if (cell) return cell;
  FOR_EACH(known, builder->lessons->places) {
    if (known.variable != variable) continue;
    require(builder, known.is_outer);
    need_steady(builder, known.value);
    return new_cell(builder, known);
  }
  if (variable->size_expression)
    return new_cell(builder, (Cell){variable, outer_extent(builder, variable), .is_outer = true});
  require_visible(builder, variable);
  /* The host's compiler would warn of a variable that has no value yet. */
  bool is_unset = is_number(variable->type) && !is_exposed(variable) &&
                  !is_read_from(builder->analysis, builder->group->statements.items[0], variable);
  Expr *value =
      is_unset ? zero_of(builder->arena, variable->type) : variable_expr(builder->arena, variable);
  return new_cell(builder, (Cell){variable, value, .is_outer = true});
}

Variable *variable_for_place(Builder *builder, Expr *place) {
  FOR_EACH(known, builder->lessons->places) {
    if (same_expr(known.place, place)) return known.variable;
  }
  Variable *variable =
      NEW(builder->arena, Variable, .name = describe_expr(builder->arena, place),
          .type = place->type, .storage = STORAGE_EXTERNAL, .location = place->location);
  const Variable *whole = enclosing_variable(place);
  bool is_own = whole && map_get(&builder->wholes, whole);
  if (is_own) {
    variable->storage = STORAGE_AUTOMATIC, variable->function = whole->function;
    variable->is_address_taken = true;
  }
  LIST_ADD(builder->arena, builder->lessons->places,
           (Cell){variable, place, place, .is_outer = !is_own});
  return variable;
}

Cell *cell_at(Builder *builder, Expr *place) {
  if (place->kind == EXPR_VARIABLE) return cell_of(builder, place->variable);
  return is_invariant(builder, place) ? cell_of(builder, variable_for_place(builder, place)) : NULL;
}

void need_unattached(Builder *builder, const Cell *cell) {
  if (cell && cell->variable->type->kind == TYPE_POINTER && cell->is_changed && cell->is_outer &&
      is_exposed(cell->variable))
    add_need(builder, (Need){.kind = NEED_ABSENT, .subject = place_of_cell(builder, cell)});
}

void note_if_unset(Builder *builder, const Cell *cell) {
  Variable *variable = cell->variable;
  if (is_variable(cell->value, variable) && variable->storage == STORAGE_AUTOMATIC &&
      !map_get(&builder->program->unit->initializers, variable))
    LIST_ADD_ONCE(builder->arena, builder->group->unset, variable);
}

/* Values that are built on each other could double in size at each step. */
static Expr *kept_small(Builder *builder, const Variable *variable, Expr *value) {
  if (builder->has_failed || count_nodes(value) <= LARGEST_VALUE) return value;
  require(builder, is_number(variable->type));
  return variable_expr(builder->arena, declare_local(builder, variable, value));
}

void declare_cell(Builder *builder, Variable *variable, Expr *value) {
  if (variable->type->kind == TYPE_RECORD || variable->type->kind == TYPE_ARRAY) {
    declare_whole(builder, variable, value);
    return;
  }
  require(builder, (!has_static_storage(variable) || (variable->type->is_const && value)) &&
                       (!variable->is_hidden || variable->size_expression) &&
                       !variable->type->is_volatile &&
                       (is_number(variable->type) || variable->type->kind == TYPE_POINTER));
  if (builder->has_failed) return;
  if (!value && is_number(variable->type)) value = zero_of(builder->arena, variable->type);
  new_cell(builder, (Cell){variable, value ? kept_small(builder, variable, value) : NULL,
                           .depth = builder->controls.count});
}

static void learn_carried(Builder *builder, const Stmt *control, Variable *variable) {
  Lessons *lessons = builder->lessons;
  VariableList *carried = map_get(&lessons->carried, control);
  if (!carried)
    map_put(builder->arena, &lessons->carried, control,
            carried = NEW(builder->arena, VariableList, 0));
  lessons->count += !LIST_HAS(*carried, variable);
  LIST_ADD_ONCE(builder->arena, *carried, variable);
}

void assign_cell(Builder *builder, Variable *variable, Expr *value) {
  Cell *cell = cell_of(builder, variable);
  bool is_callees = !cell->is_outer && variable->function != builder->site;
  bool is_straight = cell->depth == builder->controls.count && !builder->guard;
  require(builder, !builder->is_lazy && (is_number(variable->type) || is_straight));
  /* The host file is C++ too, where a number does not convert to an enum. */
  require(builder, is_callees || !variable->type->is_enum);
  if (builder->has_failed) return;
  for (int depth = cell->depth; depth < builder->controls.count; depth++) {
    learn_carried(builder, builder->controls.items[depth], variable);
    builder->has_uncarried_store = true;
  }
  builder->has_exposed_store |= cell->is_outer && is_exposed(variable);
  builder->effects.stores += is_exposed(variable);
  cell->is_surely_changed |= is_certain(builder);
  if (builder->guard) {
    note_if_unset(builder, cell);
    value = conditional_expr(builder->arena, builder->guard, value, read_cell(cell));
  }
  cell->value = kept_small(builder, variable, value);
  if (cell->is_changed) return;
  cell->is_changed = true;
  need_apart(builder, cell);
}
