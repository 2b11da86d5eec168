/* The host's statements and calls. Control flow stays the launcher's, so it must not depend on what
 * the device has computed: a test for convergence ends a group, and costs one read. */
#include "group/builder.h"

#include "analysis/footprints/footprint.h"
#include "analysis/uses/syntax.h"
#include "ir/edit.h"
#include "ir/queries.h"
#include "ir/walk.h"

#include <string.h>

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
    note_if_unset(builder, cell);
    read_cell(cell);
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

static bool is_in_loop(const Builder *builder) {
  FOR_EACH(control, builder->controls) {
    if (is_loop(control)) return true;
  }
  return false;
}

static Expr *test_of(Builder *builder, const Stmt *stmt) {
  bool was_lazy = builder->is_lazy;
  builder->is_lazy |= is_loop(stmt) || has_side_effects(stmt->expr);
  Expr *test = truth_of(builder, value_of(builder, stmt->expr));
  builder->is_lazy = was_lazy;
  require(builder, is_number(test->type));
  return test;
}

/* A loop's form is left out, so that no pass tries to share it among threads. `test` is a branch's,
 * from before its variables are carried. */
static void add_control(Builder *builder, const Stmt *stmt, Expr *test) {
  Arena *arena = builder->arena;
  require(builder, !builder->guard);
  if (builder->has_failed) return;
  LIST_ADD(arena, builder->controls, (Stmt *)stmt);
  CarriedList all = start_carrying(builder, stmt);
  if (!test) test = test_of(builder, stmt);
  require(builder, !is_on_device(builder, test));
  Stmt *copy = NEW(arena, Stmt, .kind = stmt->kind == STMT_IF ? STMT_IF : STMT_WHILE,
                   .location = stmt->location, .expr = code_for(builder, NULL, test));
  copy->body = add_branch(builder, copy, stmt->body, stmt->step, all);
  if (stmt->otherwise) copy->otherwise = add_branch(builder, copy, stmt->otherwise, NULL, all);
  builder->controls.count--;
  FOR_EACH(carried, all) carried.cell->depth = carried.depth;
  add_statement(builder, copy);
}

/* Loops */

static void add_trips(Builder *builder, const Stmt *loop) {
  for (long long goes_on = 1; goes_on && !builder->has_failed;) {
    require(builder, constant_integer(test_of(builder, loop), &goes_on));
    if (!goes_on) break;
    add_host_statement(builder, loop->body);
    value_of(builder, loop->step);
  }
}

/* A test that comes last, or changes something, sets a flag at the end of each trip. */
static const Stmt *rotated(Builder *builder, const Stmt *loop) {
  Arena *arena = builder->arena;
  Stmt *same = map_get(&builder->lessons->rotated, loop);
  if (!same) {
    Expr *flag = variable_expr(arena, NEW(arena, Variable, .name = "goes_on", .type = int_type(),
                                          .location = loop->location));
    Expr *set = store_expr(arena, OP_NONE, flag, negation(builder, negation(builder, loop->expr)));
    same = NEW(arena, Stmt, .kind = STMT_FOR, .location = loop->location, .expr = flag,
               .step = loop->step ? binary_expr(arena, OP_COMMA, int_type(), loop->step, set) : set,
               .body = loop->body);
    map_put(arena, &builder->lessons->rotated, loop, same);
  }
  declare_cell(builder, same->expr->variable,
               loop->kind == STMT_DO
                   ? integer_expr(arena, int_type(), 1)
                   : value_of(builder, negation(builder, negation(builder, loop->expr))));
  return same;
}

/* A loop is worth its place only if it keeps a reduction from the host, or is part of one that
 * does. A few trips are written out if each has pointers or elements of its own, as stages do. */
static void add_loop(Builder *builder, const Stmt *loop) {
  enum { MOST_TRIPS = 4 };
  require(builder, loop->expr && !loop->directive);
  FOR_EACH(part, loop->statements) add_host_statement(builder, part);
  if (builder->has_failed) return;
  if (map_get(&builder->lessons->unrolled, loop)) {
    add_trips(builder, loop);
    return;
  }
  int reductions = builder->reductions, waits = builder->waits;
  size_t lessons = builder->lessons->unrolled.count;
  bool is_plain = loop->kind != STMT_DO && !has_side_effects(loop->expr);
  add_control(builder, is_plain ? loop : rotated(builder, loop), NULL);
  if (builder->has_failed && lessons == builder->lessons->unrolled.count && loop->step &&
      constant_trips(loop) && constant_trips(loop) <= MOST_TRIPS) {
    map_put(builder->arena, &builder->lessons->unrolled, loop, loop);
    builder->lessons->count++;
  }
  builder->group->saves_wait |= builder->reductions > reductions;
  /* Being ahead by a part of one trip is worth less than the waits of all the others. */
  builder->is_ahead &= builder->waits == waits;
  require(builder, builder->reductions > reductions || is_in_loop(builder) ||
                       (reductions && builder->callers.count));
}

/* Branches */

bool ends_program(const Expr *expr) {
  static const char *const names[] = {"exit", "_Exit", "abort", "__assert_fail"};
  for (int i = 0; expr->kind == EXPR_CALL && i < COUNT_OF(names); i++)
    if (!strcmp(expr->function->name, names[i])) return !expr->function->is_defined;
  return false;
}

/* Whether a branch only gives up, as a test of arguments does. */
static bool gives_up(Builder *builder, const Stmt *branch) {
  StmtList statements = branch ? all_statements(builder->arena, branch) : (StmtList){0};
  FOR_EACH(stmt, statements) {
    if (stmt->directive || stmt->kind == STMT_LABEL || stmt->kind == STMT_CASE) return false;
  }
  ExprList calls = branch ? find_expressions(builder->arena, branch, EXPR_CALL) : (ExprList){0};
  FOR_EACH(call, calls) {
    if (call->function->host_body) return false;
  }
  while (branch && branch->kind == STMT_BLOCK && branch->statements.count)
    branch = LIST_LAST(branch->statements);
  return branch && (branch->kind == STMT_EXPRESSION
                        ? ends_program(branch->expr)
                        : branch->kind >= STMT_GOTO && branch->kind <= STMT_RETURN);
}

void need_truth(Builder *builder, Expr *test) {
  long long holds;
  if (builder->has_failed) return;
  while (test->op == OP_NOT && operand(test, 0)->op == OP_NOT) test = operand(operand(test, 0), 0);
  if (constant_integer(test, &holds))
    require(builder, holds);
  else
    add_need(builder, (Need){.kind = NEED_TRUE, .subject = test});
}

/* The device's test cannot steer the launcher, but it can choose between values. */
static void add_guarded(Builder *builder, const Stmt *branch, Expr *test) {
  Expr *outer = builder->guard;
  builder->guard = outer ? binary_expr(builder->arena, OP_AND, int_type(), outer, test) : test;
  if (branch) add_host_statement(builder, branch);
  builder->guard = outer;
}

static void add_if(Builder *builder, const Stmt *stmt) {
  Expr *test = test_of(builder, stmt);
  long long holds;
  if (builder->has_failed) return;
  const Stmt *taken = NULL;
  if (constant_integer(test, &holds)) {
    taken = holds ? stmt->body : stmt->otherwise;
  } else if (gives_up(builder, stmt->body)) {
    need_truth(builder, negation(builder, test));
    taken = stmt->otherwise;
  } else if (gives_up(builder, stmt->otherwise)) {
    need_truth(builder, test);
    taken = stmt->body;
  } else if (builder->guard || is_on_device(builder, test)) {
    add_guarded(builder, stmt->body, test);
    add_guarded(builder, stmt->otherwise, negation(builder, test));
  } else {
    add_control(builder, stmt, test);
  }
  if (taken) add_host_statement(builder, taken);
}

/* Statements */

void add_host_statement(Builder *builder, const Stmt *stmt) {
  require(builder, builder->steps++ < MOST_STEPS);
  if (builder->has_failed) return;
  long long repeats;
  switch (stmt->kind) {
  case STMT_BLOCK:
    FOR_EACH(child, stmt->statements) add_host_statement(builder, child);
    break;
  case STMT_EXPRESSION: value_of(builder, stmt->expr); break;
  case STMT_DECLARE:
    /* Where they are read, these give their values themselves. */
    if (stmt->variable->is_hidden
            ? stmt->expr != NULL
            : !is_constant_table(stmt->variable) || !has_static_storage(stmt->variable))
      declare_cell(builder, stmt->variable, stmt->expr ? value_of(builder, stmt->expr) : NULL);
    break;
  case STMT_IF: add_if(builder, stmt); break;
  case STMT_FOR:
  case STMT_WHILE: add_loop(builder, stmt); break;
  case STMT_DO:
    if (constant_integer(stmt->expr, &repeats) && !repeats)
      add_host_statement(builder, stmt->body);
    else
      add_loop(builder, stmt);
    break;
  case STMT_CONSTRUCT:
    if (is_compute_construct(stmt)) {
      add_member(builder, stmt);
    } else {
      require(builder, stmt->directive->kind == DIRECTIVE_DATA);
      need_data_clauses(builder, stmt->directive);
      add_host_statement(builder, stmt->body);
    }
    break;
  case STMT_STANDALONE:
    require(builder, stmt->directive->kind == DIRECTIVE_WAIT);
    add_wait_directive(builder, stmt->directive);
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
