/* The host's statements and calls. Control flow stays the launcher's, so it must not depend on what
 * the device has computed: a test for convergence ends a group, and costs one read. */
#include "group/builder.h"

#include "analysis/uses/syntax.h"
#include "ir/edit.h"
#include "ir/queries.h"

/* A scalar that a branch or loop may assign, and the local that carries it through and out. */
typedef struct {
  Cell *cell;
  Variable *home;
  int depth;
} Carried;

typedef LIST(Carried) CarriedList;

/* The statement is among the controls already. */
static CarriedList start_carrying(Builder *builder, const Stmt *stmt) {
  const VariableList *variables = map_get(&builder->lessons->carried, stmt);
  CarriedList all = {0};
  for (int i = 0; variables && i < variables->count && !builder->has_failed; i++) {
    Variable *variable = variables->items[i];
    Cell *cell = cell_of(builder, variable);
    if (cell->depth != builder->controls.count - 1) continue;
    if (is_variable(cell->value, variable) && variable->storage == STORAGE_AUTOMATIC &&
        !map_get(&builder->program->unit->initializers, variable))
      LIST_ADD_ONCE(builder->arena, builder->group->unset, variable);
    Variable *home = map_get(&builder->lessons->on_device, variable)
                         ? declare_on_device(builder, variable, cell->value)
                         : declare_local(builder, variable, cell->value);
    cell->value = variable_expr(builder->arena, home);
    LIST_ADD(builder->arena, all, (Carried){cell, home, cell->depth++});
  }
  return all;
}

static bool is_home(Carried carried) { return is_variable(carried.cell->value, carried.home); }

/* Stores the new values, all as if at once. */
static void store_carried(Builder *builder, CarriedList all) {
  Arena *arena = builder->arena;
  FOR_EACH(carried, all) {
    for (int i = 0; i < carried_index && !is_home(carried); i++) {
      if (is_home(all.items[i]) ||
          !mentions(carried.cell->value, variable_expr(arena, all.items[i].home)))
        continue;
      carried.cell->value =
          variable_expr(arena, declare_local(builder, carried.home, carried.cell->value));
      break;
    }
  }
  StmtList stores = {0};
  FOR_EACH(carried, all) {
    if (is_home(carried)) continue;
    bool is_for_device = is_on_device(builder, carried.cell->value);
    if (map_get(&builder->on_device, carried.home))
      carried.cell->value = kept_on_host(builder, carried.cell->value);
    Stmt *store = assignment_stmt(arena, carried.home->location, carried.home,
                                  code_for(builder, NULL, carried.cell->value));
    LIST_ADD(arena, stores, store);
    builder->lessons->count +=
        is_for_device && !map_get(&builder->lessons->on_device, carried.cell->variable);
    if (is_for_device) map_put(arena, &builder->lessons->on_device, carried.cell->variable, store);
    carried.cell->value = variable_expr(arena, carried.home);
  }
  FOR_EACH(store, stores) add_statement(builder, store);
}

static Stmt *add_branch(Builder *builder, Stmt *parent, const Stmt *body, const Expr *step,
                        CarriedList all) {
  StmtList outer = builder->code;
  builder->code = (StmtList){0};
  if (body) add_host_statement(builder, body);
  if (step) value_of(builder, step);
  if (!builder->has_failed) store_carried(builder, all);
  Stmt *block =
      NEW(builder->arena, Stmt, .kind = STMT_BLOCK, .location = parent->location, .parent = parent);
  fill_block(block, builder->code);
  builder->code = outer;
  return block;
}

/* A loop is worth its place only if it keeps a reduction from the host. Its form is left out, so
 * that no pass tries to share it among threads. */
static void add_control(Builder *builder, const Stmt *stmt) {
  Arena *arena = builder->arena;
  require(builder, stmt->expr && !stmt->directive);
  FOR_EACH(part, stmt->statements) add_host_statement(builder, part);
  if (builder->has_failed) return;
  LIST_ADD(arena, builder->controls, (Stmt *)stmt);
  CarriedList all = start_carrying(builder, stmt);
  bool was_lazy = builder->is_lazy;
  builder->is_lazy = true;
  Expr *test = value_of(builder, stmt->expr);
  builder->is_lazy = was_lazy;
  require(builder, is_number(test->type) && !is_on_device(builder, test));
  Stmt *copy = NEW(arena, Stmt, .kind = stmt->kind == STMT_IF ? STMT_IF : STMT_WHILE,
                   .location = stmt->location, .expr = code_for(builder, NULL, test));
  int reductions = builder->reductions;
  copy->body = add_branch(builder, copy, stmt->body, stmt->step, all);
  if (stmt->otherwise) copy->otherwise = add_branch(builder, copy, stmt->otherwise, NULL, all);
  builder->controls.count--;
  FOR_EACH(carried, all) carried.cell->depth = carried.depth;
  if (is_loop(stmt)) {
    require(builder, builder->reductions > reductions);
    builder->group->saves_wait = true;
  }
  add_statement(builder, copy);
}

void add_host_statement(Builder *builder, const Stmt *stmt) {
  require(builder, builder->steps++ < MOST_STEPS);
  if (builder->has_failed) return;
  switch (stmt->kind) {
  case STMT_BLOCK:
    FOR_EACH(child, stmt->statements) add_host_statement(builder, child);
    break;
  case STMT_EXPRESSION: value_of(builder, stmt->expr); break;
  case STMT_DECLARE:
    declare_cell(builder, stmt->variable, stmt->expr ? value_of(builder, stmt->expr) : NULL);
    break;
  case STMT_IF:
  case STMT_FOR:
  case STMT_WHILE: add_control(builder, stmt); break;
  case STMT_CONSTRUCT:
    if (is_compute_construct(stmt)) {
      add_member(builder, stmt);
    } else {
      require(builder, stmt->directive->kind == DIRECTIVE_DATA);
      need_data_clauses(builder, stmt->directive);
      add_host_statement(builder, stmt->body);
    }
    break;
  default: require(builder, false);
  }
}

/* The linker may put another function in an external one's place. Batches see to that, and the
 * runtime runs no group where it has ruled them out. */
Expr *add_call(Builder *builder, const Expr *call) {
  Function *callee = call->function;
  require(builder, callee->host_body && !callee->is_weak && !callee->label &&
                       !callee->is_variadic && callee != builder->site &&
                       builder->callers.count < DEEPEST_CALL &&
                       !LIST_HAS(builder->callers, callee) && !map_get(builder->barred, callee) &&
                       call->operands.count == callee->parameters.count);
  ExprList arguments = operand_values(builder, call);
  FOR_EACH(parameter, callee->parameters) {
    if (builder->has_failed) return NULL;
    require(builder, is_compatible(parameter->type, operand(call, parameter_index)->type));
    declare_cell(builder, parameter, arguments.items[parameter_index]);
  }
  if (builder->has_failed) return NULL;
  if (callee->is_external) LIST_ADD_ONCE(builder->arena, builder->group->replaceable, callee);
  LIST_ADD(builder->arena, builder->callers, callee);
  Expr *result = NULL;
  StmtList statements = callee->host_body->statements;
  FOR_EACH(stmt, statements) {
    if (stmt->kind != STMT_RETURN || stmt != LIST_LAST(statements))
      add_host_statement(builder, stmt);
    else if (stmt->expr)
      result = value_of(builder, stmt->expr);
  }
  builder->callers.count--;
  return result;
}
