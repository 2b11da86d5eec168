/* Turns values into the group's code. What is the same throughout becomes an input, what the
 * launcher can compute a local of its own, and the rest is computed by the kernels that use it. */
#include "group/builder.h"

#include "analysis/uses/syntax.h"
#include "ir/edit.h"
#include "ir/library.h"
#include "ir/queries.h"
#include "ir/walk.h"

enum { MOST_INPUTS = 96, MOST_NEEDS = 256 };

bool is_invariant(const Builder *builder, const Expr *value) {
  if (value->kind == EXPR_VARIABLE) return value->variable->function != builder->function;
  FOR_EACH(child, value->operands) {
    if (!is_invariant(builder, child)) return false;
  }
  return value->kind != EXPR_CALL || map_get(&builder->host_calls, value);
}

/* The launcher makes no calls. */
bool is_on_device(const Builder *builder, const Expr *value) {
  if (value->kind == EXPR_VARIABLE) return map_get(&builder->on_device, value->variable);
  FOR_EACH(child, value->operands) {
    if (is_on_device(builder, child)) return true;
  }
  return value->kind == EXPR_CALL && !map_get(&builder->host_calls, value);
}

void add_statement(Builder *builder, Stmt *stmt) {
  require(builder, !builder->is_lazy);
  LIST_ADD(builder->arena, builder->code, stmt);
}

Variable *new_local(Builder *builder, const Variable *like) {
  Variable *local = arena_copy(builder->arena, like, sizeof *like);
  local->storage = STORAGE_AUTOMATIC;
  local->function = builder->function;
  local->is_confined = local->is_thread_local = false;
  local->constant_value = NULL;
  return local;
}

Variable *declare_local(Builder *builder, const Variable *like, Expr *value) {
  Variable *local = new_local(builder, like);
  local->declared_type = local->type = unqualified_type(builder->arena, like->type);
  local->is_address_taken = false;
  if (value && is_on_device(builder, value))
    map_put(builder->arena, &builder->on_device, local, local);
  add_statement(builder, declaration_stmt(builder->arena, like->location, local,
                                          value ? code_for(builder, NULL, value) : NULL));
  return local;
}

Expr *kept_on_host(Builder *builder, Expr *value) {
  if (is_on_device(builder, value) || is_lvalue(value) ||
      !find_subexpressions(builder->arena, value, EXPR_BINARY).count)
    return value;
  Variable like = {.name = "value", .type = value->type, .location = builder->function->location};
  return variable_expr(builder->arena, declare_local(builder, &like, value));
}

Variable *declare_on_device(Builder *builder, const Variable *like, Expr *value) {
  Variable *local = declare_local(builder, like, kept_on_host(builder, value));
  map_put(builder->arena, &builder->on_device, local, local);
  return local;
}

void require_visible(Builder *builder, const Variable *variable) {
  const Function *site = builder->site;
  size_t start = builder->group->statements.items[0]->span.begin;
  require(builder, !variable->is_hidden && variable->location.offset < start &&
                       (variable->function == site || !variable->function));
  if (variable->function) return;
  require(builder,
          variable->location.offset < site->host_body->span.begin && !variable->starts_in_block);
  require(builder, !map_get_text(&site->local_names, variable->name));
}

void require_outer_names(Builder *builder, const Expr *value) {
  if (value->kind == EXPR_VARIABLE) require_visible(builder, value->variable);
  require(builder, !is_view(value));
  const Type *type = value->type;
  while (type->element) type = type->element;
  require(builder,
          type->kind != TYPE_RECORD ||
              type->record->location.offset < builder->group->statements.items[0]->span.begin);
  FOR_EACH(child, value->operands) require_outer_names(builder, child);
}

Variable *input_for(Builder *builder, const char *name, Expr *value, Passing passing) {
  Arena *arena = builder->arena;
  Group *group = builder->group;
  FOR_EACH(input, group->inputs) {
    if (input.passing == passing && same_expr(input.value, value)) return input.variable;
  }
  require(builder, is_invariant(builder, value) && group->inputs.count < MOST_INPUTS);
  if (!builder->has_failed) require_outer_names(builder, value);
  const Expr *named = without_conversions(value);
  Variable *input =
      NEW(arena, Variable, .name = is_lvalue(named) ? describe_expr(arena, named) : name,
          .type = value->type, .storage = STORAGE_PARAMETER,
          .location = group->statements.items[0]->location, .function = builder->function);
  if (value->kind == EXPR_VARIABLE) input->register_keyword = value->variable->register_keyword;
  if (passing == PASS_OBJECT) {
    input->storage = STORAGE_EXTERNAL, input->function = NULL, input->is_address_taken = true;
    input->constant_value = value->variable->constant_value;
  } else {
    /* A `restrict` or -Msafeptr spoke of one function's pointers, and here another may be made from
     * it. */
    input->type = unqualified_type(arena, value->type);
    input->type->is_restrict = false;
    input->is_second_name =
        value->kind != EXPR_VARIABLE || LIST_HAS(builder->program->globals, value->variable);
    LIST_ADD(arena, builder->function->parameters, input);
  }
  input->declared_type = input->type;
  LIST_ADD(arena, group->inputs, (GroupInput){input, value, passing});
  return input;
}

Variable *extent_input(Builder *builder, Variable *extent) {
  Expr *length = cell_of(builder, extent)->value;
  if (builder->has_failed) return extent;
  /* No other input has this passing, so none of the user's variables becomes hidden. */
  Variable *input = input_for(builder, extent->name, length, PASS_NOTHING);
  input->name = input->host_text = extent->name;
  input->is_hidden = true;
  input->size_expression =
      converted_expr(builder->arena, long_type(),
                     code_for(builder, "length",
                              length->kind == EXPR_CONVERT &&
                                      preserves_value(operand(length, 0)->type, length->type)
                                  ? operand(length, 0)
                                  : length));
  return input;
}

static bool is_constant(const Expr *value) {
  FOR_EACH(child, value->operands) {
    if (!is_constant(child)) return false;
  }
  return value->kind != EXPR_VARIABLE && value->kind != EXPR_CALL;
}

Expr *code_for(Builder *builder, const char *name, Expr *value) {
  Arena *arena = builder->arena;
  long long integer;
  if (builder->has_failed || is_constant(value)) return copy_expr(arena, value);
  if (constant_integer(value, &integer))
    return cast_to(
        arena, unqualified_type(arena, value->type),
        integer_expr(arena, integer == (int)integer ? int_type() : long_type(), integer));
  bool is_invariant_value = is_invariant(builder, value);
  if (is_invariant_value && (is_lvalue(value) || (name && is_integer(value->type))))
    return variable_expr(arena, input_for(builder, name, value, PASS_VALUE));
  bool tests_pointer = value->operands.count && !is_number(operand(value, 0)->type);
  if (is_invariant_value && (value->kind == EXPR_CALL || tests_pointer))
    return variable_expr(arena, input_for(builder, name ? name : "value", value, PASS_VALUE));
  if (value->kind == EXPR_VARIABLE) {
    map_put(arena, &builder->starts, value->variable, NULL);
    builder->group->uses_sums |= builder->has_rounded && is_on_device(builder, value);
    return copy_expr(arena, value);
  }
  require(builder, !is_lvalue(value) && is_number(value->type));
  bool is_for_device = is_on_device(builder, value);
  if (name && !is_for_device) {
    Variable like = {.name = name, .type = value->type, .location = builder->function->location};
    return variable_expr(arena, declare_local(builder, &like, value));
  }
  Expr *code = arena_copy(arena, value, sizeof *value);
  code->operands = (ExprList){0};
  FOR_EACH(child, value->operands)
    LIST_ADD(arena, code->operands, code_for(builder, is_for_device ? "operand" : NULL, child));
  bool may_fuse = is_for_device && code->op == OP_MULTIPLY && code->type->kind == TYPE_FLOAT;
  /* The host rounded the product before any sum, and a device's compiler would fuse the two. */
  return may_fuse ? rounded_expr(arena, code) : code;
}

void add_need(Builder *builder, Need need) {
  const Expr *parts[] = {need.subject, need.start, need.length};
  for (int i = 0; i < COUNT_OF(parts) && !builder->has_failed; i++) {
    if (!parts[i]) continue;
    require(builder, is_invariant(builder, parts[i]));
    require_outer_names(builder, parts[i]);
  }
  FOR_EACH(known, builder->group->needs) {
    bool is_alike =
        known.kind == need.kind || (known.kind <= NEED_READABLE && need.kind <= NEED_READABLE);
    if (is_alike && same_expr(known.subject, need.subject) && same_expr(known.start, need.start) &&
        same_expr(known.length, need.length))
      return;
  }
  require(builder, builder->group->needs.count < MOST_NEEDS);
  LIST_ADD(builder->arena, builder->group->needs, need);
}
