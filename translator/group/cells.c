/* The host's scalars, as a group has left them so far. */
#include "group/builder.h"

#include "analysis/scalars/liveness.h"
#include "analysis/uses/syntax.h"
#include "ir/edit.h"
#include "ir/queries.h"
#include "ir/walk.h"

static Expr *zero_of(Arena *arena, Type *type) {
  return cast_to(arena, unqualified_type(arena, type), integer_expr(arena, int_type(), 0));
}

static Cell *new_cell(Builder *builder, Cell parts) {
  Cell *cell = arena_copy(builder->arena, &parts, sizeof parts);
  map_put(builder->arena, &builder->cells, cell->variable, cell);
  LIST_ADD(builder->arena, builder->all_cells, cell);
  return cell;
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
  FOR_EACH(known, builder->lessons->members) {
    if (known.variable != variable) continue;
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

Variable *variable_at(Builder *builder, Expr *place) {
  if (place->kind == EXPR_VARIABLE) return place->variable;
  if (place->kind != EXPR_MEMBER || !is_number(place->type) || !is_invariant(builder, place))
    return NULL;
  FOR_EACH(known, builder->lessons->members) {
    if (same_expr(known.member, place)) return known.variable;
  }
  Variable *variable =
      NEW(builder->arena, Variable, .name = describe_expr(builder->arena, place),
          .type = place->type, .storage = STORAGE_EXTERNAL, .location = place->location);
  LIST_ADD(builder->arena, builder->lessons->members,
           (Cell){variable, place, place, .is_outer = true});
  return variable;
}

/* By C's rules on types, only the same member of another struct could be the one that is stored. */
void require_members_apart(Builder *builder) {
  FOR_EACH(cell, builder->all_cells) {
    if (!cell->member || !cell->is_changed) continue;
    require(builder, builder->program->unit->has_strict_aliasing);
    for (const Expr *part = cell->member; part->kind == EXPR_MEMBER; part = operand(part, 0))
      require(builder, !operand(part, 0)->type->record->is_union);
    FOR_EACH(other, builder->all_cells)
      require(builder,
              other == cell || !other->member || other->member->field != cell->member->field);
  }
  require(builder, !(builder->has_plain_load && builder->has_exposed_store));
}

/* Values that are built on each other could double in size at each step. */
static Expr *kept_small(Builder *builder, const Variable *variable, Expr *value) {
  if (builder->has_failed || count_nodes(value) <= LARGEST_VALUE) return value;
  require(builder, is_number(variable->type));
  return variable_expr(builder->arena, declare_local(builder, variable, value));
}

void declare_cell(Builder *builder, Variable *variable, Expr *value) {
  require(builder, !has_static_storage(variable) &&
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
  require(builder, !builder->is_lazy && (is_number(variable->type) ||
                                         (is_callees && cell->depth == builder->controls.count)));
  /* The host file is C++ too, where a number does not convert to an enum. */
  require(builder, is_callees || !variable->type->is_enum);
  if (builder->has_failed) return;
  for (int depth = cell->depth; depth < builder->controls.count; depth++) {
    learn_carried(builder, builder->controls.items[depth], variable);
    builder->has_uncarried_store = true;
  }
  builder->has_exposed_store |= cell->is_outer && is_exposed(variable);
  builder->effects.stores += is_exposed(variable);
  cell->is_surely_changed |= !builder->controls.count;
  cell->value = kept_small(builder, variable, value);
  cell->is_changed = true;
}
