/* Makes explicit what a member's captures meant, so that its nests mean the same under the group's
 * one `kernels` construct. */
#include "analysis/reach/coverage.h"
#include "analysis/trace/alias.h"
#include "analysis/uses/function_index.h"
#include "group/member.h"
#include "ir/edit.h"
#include "ir/queries.h"
#include "ir/walk.h"
#include "resolve/scope.h"

void stand_for(Member *member, const Variable *variable, Variable *stand_in) {
  map_put(member->arena, &member->values, variable, variable_expr(member->arena, stand_in));
}

Type *group_type(Member *member, const Type *type) {
  if (!has_extent(type)) return (Type *)type;
  Type *copy = arena_copy(member->arena, type, sizeof *type);
  copy->element = group_type(member, type->element);
  if (!type->extent) return copy;
  require(member->builder, find_capture(member->region, type->extent));
  if (!member->builder->has_failed) copy->extent = extent_input(member->builder, type->extent);
  return copy;
}

/* Whether it could be on the device already, which its clause or `kernels` would then use. */
static bool may_be_present(Builder *builder, const Capture *capture, const Stmt *construct) {
  Variable *variable = capture->variable;
  if (capture->passing == PASS_VALUE || !cell_of(builder, variable)->is_outer) return false;
  return is_exposed(variable) ||
         map_get(&index_of_function(builder->analysis, construct)->mapped, variable);
}

/* Whether the region only ever converts an integer to a floating type. */
static bool is_only_a_factor(const Member *member, const Variable *variable) {
  const Stmt *body = member->region->construct->body;
  int others = count_names(member->arena, body, variable);
  ExprList conversions = find_expressions(member->arena, body, EXPR_CONVERT);
  FOR_EACH(conversion, conversions)
    others -= conversion->type->kind == TYPE_FLOAT && is_variable(operand(conversion, 0), variable);
  return !others;
}

/* Whether each of its nests either reduces a scalar or leaves it alone. */
static bool is_set_between_nests(const Member *member, const Variable *variable) {
  Analysis *analysis = member->builder->analysis;
  FOR_EACH(stmt, member->statements) {
    const Use *use = stmt->kind == STMT_FOR ? find_use(usage_of(analysis, stmt), variable) : NULL;
    if (use && use->is_written && !reduction_operator(analysis, stmt, variable)) return false;
  }
  return true;
}

/* The program keeps a scalar on the device, to spare the host's waits itself. */
static bool bind_resident_scalar(Member *member, const Capture *capture, Cell *cell) {
  Builder *builder = member->builder;
  const Directive *directive = member->region->construct->directive;
  Variable *variable = capture->variable;
  if (capture->passing == PASS_VALUE || capture->is_private || !capture->item ||
      (capture->named_by == directive ? !find_item(directive, CLAUSE_PRESENT, variable, NULL)
                                      : capture->passing != PASS_OBJECT))
    return false;
  require(builder, cell->is_outer && capture->passing == PASS_OBJECT &&
                       !variable->is_address_taken &&
                       !LIST_HAS(builder->program->globals, variable) &&
                       is_set_between_nests(member, variable));
  cell->is_kept_on_device |= capture->is_written;
  builder->effects.writers += capture->is_written;
  builder->group->uses_sums |= capture->is_written && !is_integer(variable->type);
  stand_for(member, variable,
            input_for(builder, NULL, variable_expr(member->arena, variable), PASS_OBJECT));
  return true;
}

static void bind_scalar(Member *member, const Capture *capture, const Use *use) {
  Builder *builder = member->builder;
  const Stmt *construct = member->region->construct;
  Variable *variable = capture->variable;
  if (capture->passing == PASS_NOTHING) {
    stand_for(member, variable, declare_local(builder, variable, NULL));
    return;
  }
  Cell *cell = cell_of(builder, variable);
  read_cell(cell);
  builder->effects.loads += is_exposed(variable);
  bool is_reduced = capture->is_written && !capture->is_private;
  require(builder, !use->is_address_taken && !use->is_atomic_target);
  bool is_only_read = !use->is_written && !map_get(&member->named_in_clauses, variable);
  /* Routines know it by its own name. */
  if (is_only_read && LIST_HAS(builder->program->globals, variable) && !cell->is_changed &&
      capture->passing != PASS_VALUE && !variable->is_address_taken &&
      file_scope_declare(builder->program->unit, variable).item) {
    stand_for(member, variable, variable);
    return;
  }
  require(builder, !LIST_HAS(member->usage->globals, variable));
  if (builder->has_failed || bind_resident_scalar(member, capture, cell)) return;

  Operator op =
      is_reduced ? reduction_operator(builder->analysis, construct->body, variable) : OP_NONE;
  bool has_device_copy = may_be_present(builder, capture, construct);
  if (is_reduced)
    require(builder, (op || (!has_device_copy && is_set_between_nests(member, variable))) &&
                         !find_item(construct->directive, CLAUSE_COPYIN, variable, NULL));
  else /* It may bound a loop, and the launcher must count those. */
    require(builder, !is_integer(variable->type) || !is_on_device(builder, cell->value) ||
                         is_only_a_factor(member, variable));
  if (builder->has_failed) return;

  Expr *name = variable_expr(member->arena, variable);
  if (has_device_copy) {
    if (is_only_read && same_expr(cell->value, name) && !variable->is_address_taken) {
      cell->is_passed = true;
      stand_for(member, variable, input_for(builder, NULL, name, PASS_CURRENT_VALUE));
      return;
    }
    add_need(builder, (Need){.kind = NEED_ABSENT, .subject = name});
  }
  if (is_only_read) {
    map_put(member->arena, &member->values, variable,
            code_for(builder, variable->name, cell->value));
    return;
  }
  Variable *local =
      (is_reduced ? declare_on_device : declare_local)(builder, variable, cell->value);
  stand_for(member, variable, local);
  if (!is_reduced) return;
  if (op && !builder->controls.count && is_invariant(builder, cell->value))
    map_put(member->arena, &builder->starts, local, cell->value);
  assign_cell(builder, variable, variable_expr(member->arena, local));
  builder->reductions++;
  builder->has_rounded |= !is_integer(variable->type) && (!op || op == OP_ADD || op == OP_MULTIPLY);
}

/* Where a region goes beyond its data, the runtime copies the rest or stops. It must not have to.
 */
static void need_reach(Member *member, const Capture *capture, Expr *pointer) {
  Builder *builder = member->builder;
  bool may_be_wider =
      !capture->is_written &&
      !coverage_of(builder->analysis, member->region->construct, capture->variable, false).is_exact;
  Need need = {may_be_wider ? NEED_ALONE : NEED_PRESENT, pointer, 0, 0};
  need.start = value_of(builder, capture->reach.start);
  need.length = value_of(builder, capture->reach.length);
  need_section(builder, need, capture->variable->type);
}

void move_to(Expr *expr, Location at) {
  expr->location = at;
  FOR_EACH(child, expr->operands) move_to(child, at);
}

typedef struct {
  Arena *arena;
  const Variable *whole;
  ExprList leaves;
} LeafSearch;

static bool note_leaf(void *context, Expr *expr) {
  LeafSearch *search = context;
  if (!is_scalar(expr->type) || !is_lvalue(expr) || enclosing_variable(expr) != search->whole ||
      find_subexpressions(search->arena, expr, EXPR_VARIABLE).count > 1)
    return true;
  LIST_ADD(search->arena, search->leaves, expr);
  return false;
}

/* A struct that the region would copy in only to read its scalars gives way to their values. */
static bool bind_leaves(Member *member, const Capture *capture, const Use *use) {
  Builder *builder = member->builder;
  Arena *arena = member->arena;
  const Stmt *construct = member->region->construct;
  Variable *variable = capture->variable;
  const FunctionIndex *index = index_of_function(builder->analysis, construct);
  bool is_from_host =
      map_get(&builder->wholes, variable) || capture->passing == PASS_VALUE ||
      capture->passing == PASS_SNAPSHOT ||
      (variable->type->kind == TYPE_RECORD && !is_exposed(variable) &&
       !may_be_pointed_into(builder->analysis, variable) && !map_get(&index->copied, variable) &&
       !map_get(&index->device_written, variable));
  LeafSearch search = {.arena = arena, .whole = variable};
  if (is_from_host) walk_stmt(&(Visitor){.expr = note_leaf, .context = &search}, construct->body);
  if (use->is_written || use->is_address_taken || capture->implicit == IMPLICIT_PRESENT ||
      capture->passing == PASS_NOTHING || map_get(&member->named_in_clauses, variable) ||
      search.leaves.count != count_names(arena, construct->body, variable))
    return false;
  builder->group->saves_copy |= capture->passing == PASS_OBJECT && !is_constant_table(variable);
  FOR_EACH(leaf, search.leaves) {
    Expr *value = value_of(builder, leaf);
    bool is_pointer = leaf->type->kind == TYPE_POINTER;
    require(builder, !is_integer(leaf->type) || !is_on_device(builder, value));
    require(builder, !is_pointer || (leaf->type->element->size > 0 && !has_extent(value->type)));
    if (builder->has_failed) break;
    builder->effects.writers += is_pointer && member->usage->writes_indirectly;
    const char *name = describe_expr(arena, leaf);
    Expr *code = is_pointer ? variable_expr(arena, input_for(builder, name, value, PASS_POINTER))
                            : code_for(builder, name, value);
    move_to(code, leaf->location);
    map_put(arena, &member->values, leaf, code);
  }
  return true;
}

void bind_capture(Member *member, const Capture *capture) {
  Builder *builder = member->builder;
  Variable *variable = capture->variable;
  const Type *type = variable->type;
  const Use *use = find_use(member->usage, variable);
  if (variable->size_expression) return;   /* It comes with the types that have it. */
  if (capture->is_for_callees) return;     /* The group finds its own. */
  if (variable->is_hidden && !use) return; /* A number of gangs. */
  builder->effects.writers += capture->is_written && !is_number(type);
  require(builder, use && !variable->is_hidden && !type->is_volatile && !capture->compared_with &&
                       (!capture->implicit || !capture->item));
  /* The group finds a pointer's data by the pointer alone. */
  long long start = 0;
  const Expr *first = capture->item && capture->item->bounds.count
                          ? capture->item->bounds.items[0].start.expr
                          : NULL;
  if (first && capture->named_by != member->region->construct->directive)
    require(builder, constant_integer(first, &start) && !start);
  if (builder->has_failed) return;

  if (is_number(type) ||
      (capture->passing == PASS_NOTHING && type->kind != TYPE_ARRAY && !has_extent(type))) {
    bind_scalar(member, capture, use);
  } else if (type->kind == TYPE_POINTER) {
    Expr *value = cell_of(builder, variable)->value;
    require(builder,
            value &&
                (capture->passing == PASS_POINTER || capture->passing == PASS_DEVICE_POINTER) &&
                !use->is_written && !use->is_address_taken &&
                !(type->is_restrict && LIST_HAS(member->usage->globals, variable)));
    if (builder->has_failed) return;
    if (is_view(value)) map_put(member->arena, &member->views, variable, variable);
    Variable *input = input_for(builder, variable->name, is_view(value) ? operand(value, 0) : value,
                                capture->passing);
    if (!is_view(value) && (has_extent(type) || has_extent(value->type))) {
      Type *own = group_type(member, type);
      if (!map_get(&builder->retyped, input))
        input->declared_type = input->type =
            pointer_to(member->arena, without_const(member->arena, own->element));
      map_put(member->arena, &builder->retyped, input, input);
      require(builder, same_type(input->type->element, own->element));
    }
    if (capture->passing == PASS_POINTER && capture->has_reach && !capture->reach_holders.count)
      need_reach(member, capture, value);
    stand_for(member, variable, input);
  } else if (is_scalar(type) || !bind_leaves(member, capture, use)) {
    require(builder, capture->passing == PASS_OBJECT && !is_arithmetic(type) && type->size > 0);
    require_visible(builder, variable);
    stand_for(member, variable,
              has_static_storage(variable)
                  ? variable
                  : input_for(builder, NULL, variable_expr(member->arena, variable), PASS_OBJECT));
  }
}
