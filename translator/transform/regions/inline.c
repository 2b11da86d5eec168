/* Puts small callees' code in place of their calls within loops. The device compiler would too, but
 * only after we have scheduled: the members, atomics and loops of a callee must be in sight before.
 */
#include "analysis/uses/escapes.h"
#include "analysis/uses/syntax.h"
#include "ir/edit.h"
#include "ir/library.h"
#include "ir/queries.h"
#include "ir/walk.h"
#include "transform/regions/transform.h"

/* In expression nodes. A larger argument gets a variable rather than being repeated. */
enum { LARGEST_CALLEE = 2500, MOST_GROWTH = 12000, LARGEST_REPEATED = 12 };

typedef struct {
  Version *version;
  Arena *arena;
  Analysis *analysis;
  Map sizes; /* Function -> int: its nodes, or 0 if it cannot be inlined. */
  int growth;
  bool has_teams; /* The loop at hand is shared out, and leaves lanes to its callees. */
} Inliner;

/* Which callees */

static bool holds_return(Arena *arena, const Stmt *stmt) {
  return find_statements(arena, stmt, STMT_RETURN).count;
}

static bool always_returns(const Stmt *stmt) {
  while (stmt && stmt->kind == STMT_BLOCK && stmt->statements.count)
    stmt = LIST_LAST(stmt->statements);
  return stmt &&
         (stmt->kind == STMT_RETURN ||
          (stmt->kind == STMT_IF && always_returns(stmt->body) && always_returns(stmt->otherwise)));
}

/* Whether each return ends the code, once what follows `if (c) return;` has become its `else`. */
static bool returns_last(Arena *arena, const Stmt *stmt) {
  if (!holds_return(arena, stmt) || stmt->kind == STMT_RETURN) return true;
  if (stmt->kind == STMT_IF)
    return returns_last(arena, stmt->body) && returns_last(arena, stmt->otherwise);
  FOR_EACH(child, stmt->statements) {
    bool may_return = child == LIST_LAST(stmt->statements) ||
                      (child->kind == STMT_IF && !child->otherwise && always_returns(child->body));
    if (may_return ? !returns_last(arena, child) : holds_return(arena, child)) return false;
  }
  return stmt->kind == STMT_BLOCK;
}

typedef struct {
  int nodes;
  bool has_obstacle;
  bool has_lanes; /* It is a worker or vector routine, whose loops keep their directives. */
} Survey;

/* Whether its clauses name only whole locals and constants. */
static bool can_move(const Directive *directive) {
  FOR_EACH(clause, directive->clauses) {
    FOR_EACH(item, clause->items) {
      if (item->bounds.count || !is_variable(item->base.expr, item->variable) ||
          item->variable->storage != STORAGE_AUTOMATIC ||
          (clause->kind == CLAUSE_REDUCTION && !is_arithmetic(item->variable->type)))
        return false;
    }
    FOR_EACH(value, clause->values) {
      if (value.expr && !constant_integer(value.expr, &(long long){0})) return false;
    }
  }
  return true;
}

static bool survey_stmt(void *context, Stmt *stmt) {
  Survey *survey = context;
  bool is_plain_loop = stmt->kind == STMT_FOR && stmt->directive &&
                       (survey->has_lanes ? can_move(stmt->directive)
                                          : !named_levels(stmt->directive) &&
                                                !find_clause(stmt->directive, CLAUSE_PRIVATE));
  survey->has_obstacle |= stmt->kind == STMT_LABEL || stmt->kind == STMT_SWITCH ||
                          (stmt->directive && !is_plain_loop && stmt->kind != STMT_ATOMIC);
  return true;
}

static bool survey_expr(void *context, Expr *expr) {
  Survey *survey = context;
  survey->nodes++;
  survey->has_obstacle |= expr->kind == EXPR_STATEMENTS || has_extent(expr->type);
  return true;
}

/* The value of a constant at file scope, if it is plain arithmetic on literals. */
static Expr *literal_value(const Inliner *inliner, const Use *use) {
  Variable *variable = use->variable;
  if (!is_arithmetic(variable->type) || use->is_address_taken ||
      !LIST_HAS(inliner->version->program->constants, variable))
    return NULL;
  Expr *value = variable->constant_value;
  bool is_plain = is_arithmetic(value->type) &&
                  !find_subexpressions(inliner->arena, value, EXPR_VARIABLE).count &&
                  !find_subexpressions(inliner->arena, value, EXPR_INITIALIZER).count;
  return is_plain ? value : NULL;
}

/* The load of a global pointer, as the device has it, or null. */
static Expr *loaded_pointer(const Inliner *inliner, const Use *use) {
  Arena *arena = inliner->arena;
  if (use->variable->type->kind != TYPE_POINTER || !has_static_storage(use->variable) ||
      use->is_address_taken)
    return NULL;
  FOR_EACH(capture, inliner->version->region->captures) {
    if (capture->address_of != use->variable) continue;
    Expr *load = NEW(arena, Expr, .kind = EXPR_SUBSCRIPT, .type = use->variable->type,
                     .location = use->first_use, .written = variable_expr(arena, use->variable));
    LIST_ADD(arena, load->operands, variable_expr(arena, capture->variable));
    LIST_ADD(arena, load->operands, integer_expr(arena, int_type(), 0));
    return load;
  }
  return NULL;
}

/* A global must be the same object to the region as it is to its routines. */
static bool can_name(const Inliner *inliner, const Use *use) {
  const Variable *variable = use->variable;
  if (!has_static_storage(variable)) return !has_extent(variable->type);
  const Capture *capture = find_capture(inliner->version->region, variable);
  if (literal_value(inliner, use) || loaded_pointer(inliner, use)) return true;
  if (!capture) return false;
  if (variable->type->kind == TYPE_ARRAY) return capture->passing == PASS_OBJECT;
  /* What the region only reads has the same value throughout, so the device's will do. */
  return (capture->passing == PASS_OBJECT || capture->passing == PASS_CURRENT_VALUE) &&
         !capture->is_written && !capture->is_private && !use->is_address_taken &&
         !variable->type->is_volatile && variable->type->kind != TYPE_POINTER;
}

/* 0 unless the call can be inlined, and there is still room for that. */
static int inlined_size(Inliner *inliner, const Expr *call) {
  const Function *callee = call->function;
  LibraryFunction library;
  unsigned level = named_levels(callee->routine);
  if (!callee->body || callee->bound || level & LEVEL_GANG || (level && !inliner->has_teams) ||
      find_library_function(inliner->arena, callee, &library))
    return 0;
  int *size = map_get(&inliner->sizes, callee);
  if (!size) {
    const Usage *usage = usage_of(inliner->analysis, callee->body);
    Survey survey = {.nodes = 1, .has_obstacle = usage->recurses, .has_lanes = level};
    walk_stmt(&(Visitor){survey_stmt, survey_expr, &survey}, callee->body);
    FOR_EACH(use, usage->uses) survey.has_obstacle |= !can_name(inliner, use);
    FOR_EACH(parameter, callee->parameters)
      survey.has_obstacle |= has_extent(parameter->type) || parameter->type->is_volatile;
    bool fits = !survey.has_obstacle && survey.nodes <= LARGEST_CALLEE &&
                returns_last(inliner->arena, callee->body);
    size = NEW(inliner->arena, int, fits ? survey.nodes : 0);
    map_put(inliner->arena, &inliner->sizes, callee, size);
  }
  return inliner->growth + *size <= MOST_GROWTH ? *size : 0;
}

/* Arguments */

/* Whether the value is the same throughout any callee: it reads no memory that one could reach. */
static bool is_stable(const Expr *expr, bool is_address) {
  switch (expr->kind) {
  case EXPR_INTEGER:
  case EXPR_FLOAT: return true;
  case EXPR_VARIABLE: {
    const Variable *variable = expr->variable;
    return is_address || (is_scalar(variable->type) && !has_static_storage(variable) &&
                          !variable->is_address_taken && !variable->type->is_volatile);
  }
  case EXPR_ADDRESS: return is_stable(operand(expr, 0), true);
  case EXPR_MEMBER: return is_address && is_stable(operand(expr, 0), true);
  case EXPR_CONVERT: return is_stable(operand(expr, 0), operand(expr, 0)->type->kind == TYPE_ARRAY);
  case EXPR_SUBSCRIPT:
  case EXPR_DEREFERENCE:
    if (!is_address) return false;
    break;
  case EXPR_UNARY:
  case EXPR_BINARY: break;
  default: return false;
  }
  FOR_EACH(child, expr->operands) {
    if (!is_stable(child, false)) return false;
  }
  return true;
}

/* A struct's pointers can be hoisted if the callee names the struct itself, which it cannot change.
 */
static bool can_spare_copy(const Inliner *inliner, const Expr *call, const Expr *argument) {
  const Variable *holder = enclosing_variable(argument);
  if (!holds_pointer(argument->type) || argument->type->is_volatile || !is_lvalue(argument) ||
      count_nodes(argument) > LARGEST_REPEATED || !is_stable(argument, true) ||
      may_be_unaligned(argument))
    return false;
  return is_pure(inliner->analysis, call) || (holder && !has_static_storage(holder) &&
                                              !holder->is_address_taken && is_plain(holder->type));
}

/* Whether the argument can stand wherever the callee names its parameter. */
static bool can_substitute(const Inliner *inliner, const Expr *call, int index, bool is_formula) {
  const Variable *parameter = call->function->parameters.items[index];
  const Stmt *body = call->function->body;
  const Expr *argument = operand(call, index);
  const Use *use = find_use(usage_of(inliner->analysis, body), parameter);
  if (use && (use->is_written || use->is_address_taken)) return false;
  if (!is_scalar(parameter->type)) return can_spare_copy(inliner, call, argument);
  bool is_small = count_nodes(argument) <= LARGEST_REPEATED;
  if (is_small && is_stable(argument, false)) return true;
  /* A pointer that is loaded, as in f(g->u), may then be hoisted where it is used. */
  if (is_small && parameter->type->kind == TYPE_POINTER && is_pure(inliner->analysis, argument) &&
      is_pure(inliner->analysis, call))
    return true;
  return is_formula && is_pure(inliner->analysis, argument) &&
         count_names(inliner->arena, body, parameter) <= 1;
}

typedef struct {
  Arena *arena;
  Map values; /* A callee's variable -> the Expr that stands for it. */
} Binding;

/* Copies every node, so that two calls of one callee share none. */
static Expr *bound_expr(void *context, const Expr *expr) {
  Binding *binding = context;
  bool is_named = expr->kind == EXPR_VARIABLE || expr->kind == EXPR_COMPOUND_LITERAL;
  const Expr *value = is_named ? map_get(&binding->values, expr->variable) : NULL;
  if (value && expr->kind == EXPR_VARIABLE) return copy_expr(binding->arena, value);
  Expr *copy = map_get(&binding->values, expr);
  if (copy) return copy; /* A loop's form and an atomic share nodes with their statements. */
  ExprList operands = {0};
  FOR_EACH(child, expr->operands)
    LIST_ADD(binding->arena, operands, child ? bound_expr(binding, child) : NULL);
  copy = rebuilt_expr(binding->arena, expr, operands);
  if (value) copy->variable = value->variable;
  map_put(binding->arena, &binding->values, expr, copy);
  return copy;
}

static void bind_argument(Binding *binding, const Expr *call, int index) {
  const Variable *parameter = call->function->parameters.items[index];
  Type *type = unqualified_type(binding->arena, parameter->type);
  map_put(binding->arena, &binding->values, parameter,
          plain_value(binding->arena, type, operand(call, index)));
}

static Binding bind_constants(const Inliner *inliner, const Function *callee) {
  Arena *arena = inliner->arena;
  Binding binding = {.arena = arena};
  FOR_EACH(use, usage_of(inliner->analysis, callee->body)->uses) {
    Expr *value = literal_value(inliner, use);
    if (value)
      map_put(arena, &binding.values, use->variable,
              plain_value(arena, unqualified_type(arena, use->variable->type), value));
    else if ((value = loaded_pointer(inliner, use)))
      map_put(arena, &binding.values, use->variable, value);
  }
  return binding;
}

static void note_inlined(Inliner *inliner, const Expr *call) {
  inliner->growth += inlined_size(inliner, call);
  note_step(inliner->version, call->location, "inlined: '%s'", call->function->name);
}

/* A callee that is one pure expression can be inlined anywhere, even where it may not be called. */
static Expr *inline_formula(void *context, const Expr *call) {
  Inliner *inliner = context;
  if (call->kind != EXPR_CALL || !inlined_size(inliner, call)) return NULL;
  const Stmt *only = without_braces(call->function->body);
  if (only->kind != STMT_RETURN || !only->expr || !is_scalar(call->type) ||
      !is_pure(inliner->analysis, only->expr))
    return NULL;
  Binding binding = bind_constants(inliner, call->function);
  for (int i = 0; i < call->operands.count; i++) {
    if (!can_substitute(inliner, call, i, true)) return NULL;
    bind_argument(&binding, call, i);
  }
  note_inlined(inliner, call);
  Expr *value = plain_value(inliner->arena, call->type, bound_expr(&binding, only->expr));
  return rewrite_expr(inliner->arena, value, inline_formula, inliner);
}

/* Any other callee goes before the statement that calls it. */

static Variable *bind_variable(Inliner *inliner, Binding *binding, const Variable *variable) {
  Variable *copy = arena_copy(inliner->arena, variable, sizeof *copy);
  copy->storage = STORAGE_AUTOMATIC;
  copy->function = inliner->version->region->function;
  /* A callee's `restrict` speaks of one call, and here would speak of the whole loop. */
  copy->declared_type = copy->type = arena_copy(inliner->arena, copy->type, sizeof *copy->type);
  copy->type->is_restrict = false;
  map_put(inliner->arena, &binding->values, variable, variable_expr(inliner->arena, copy));
  return copy;
}

static Directive *bound_directive(const Binding *binding, const Directive *directive) {
  Arena *arena = binding->arena;
  Directive *copy = arena_copy(arena, directive, sizeof *copy);
  copy->is_from_parallel = true;
  copy->clauses.count = copy->clauses.capacity = 0;
  FOR_EACH(clause, directive->clauses) {
    Clause *own = arena_copy(arena, clause, sizeof *own);
    own->items.count = own->items.capacity = 0;
    FOR_EACH(item, clause->items) {
      DataItem *renamed = arena_copy(arena, item, sizeof *renamed);
      renamed->base.expr = copy_expr(arena, map_get(&binding->values, item->variable));
      renamed->variable = renamed->base.expr->variable;
      LIST_ADD(arena, own->items, renamed);
    }
    LIST_ADD(arena, copy->clauses, own);
  }
  return copy;
}

static Stmt *bound_body(Inliner *inliner, Binding *binding, const Function *callee, Span span) {
  Arena *arena = inliner->arena;
  Stmt *body = copy_stmt(arena, callee->body, &(Map){0});
  StmtList statements = all_statements(arena, body);
  FOR_EACH(stmt, statements) {
    if (stmt->kind == STMT_DECLARE)
      stmt->variable = bind_variable(inliner, binding, stmt->variable);
  }
  rewrite_stmt(arena, body, bound_expr, binding);
  FOR_EACH(stmt, statements) {
    stmt->span = span;
    if (stmt->kind != STMT_FOR) continue;
    bool has_lanes = named_levels(callee->routine);
    stmt->directive =
        has_lanes && stmt->directive ? bound_directive(binding, stmt->directive) : NULL;
    stmt->is_from_routine = !covering_directive(stmt);
    const Expr *index = stmt->form ? map_get(&binding->values, stmt->form->index) : NULL;
    if (index) stmt->form->index = index->variable;
  }
  return body;
}

/* Makes each return set `result`, which may be null, and skip the rest by `else`. */
static void lower_returns(Arena *arena, Stmt *stmt, Variable *result) {
  if (!stmt) return;
  if (stmt->kind == STMT_RETURN) {
    if (result && stmt->expr)
      stmt->expr = assignment_stmt(arena, stmt->location, result, stmt->expr)->expr;
    stmt->kind = stmt->expr ? STMT_EXPRESSION : STMT_BLOCK;
  }
  FOR_EACH(child, stmt->statements) {
    if (child != LIST_LAST(stmt->statements) && holds_return(arena, child)) {
      StmtList rest = {0};
      for (int i = child_index + 1; i < stmt->statements.count; i++)
        LIST_ADD(arena, rest, stmt->statements.items[i]);
      child->otherwise = NEW(arena, Stmt, .kind = STMT_BLOCK, .location = child->location,
                             .span = child->span, .parent = child);
      fill_block(child->otherwise, rest);
      stmt->statements.count = child_index + 1;
    }
    lower_returns(arena, child, result);
  }
  lower_returns(arena, stmt->body, result);
  lower_returns(arena, stmt->otherwise, result);
}

/* The first call that C could run before the rest of the expression. Arithmetic on values alone
 * hides nothing from the scheduler, and reads better as a call. */
static const Expr *first_call(Inliner *inliner, const Expr *expr) {
  bool is_sequenced =
      expr->kind == EXPR_CONDITIONAL || is_logical(expr->op) || expr->op == OP_COMMA;
  FOR_EACH(child, expr->operands) {
    const Expr *call = child && !(is_sequenced && child_index) ? first_call(inliner, child) : NULL;
    if (call) return call;
  }
  if (expr->kind != EXPR_CALL || !inlined_size(inliner, expr)) return NULL;
  if (named_levels(expr->function->routine)) return expr;
  FOR_EACH(use, usage_of(inliner->analysis, expr->function->body)->uses) {
    if (use->is_target_read || use->is_target_written ||
        (has_static_storage(use->variable) && !literal_value(inliner, use)))
      return expr;
  }
  return usage_of(inliner->analysis, expr->function->body)->reads_indirectly ? expr : NULL;
}

typedef struct {
  const Expr *call;
  Expr *value;
} Result;

static Expr *use_result(void *context, const Expr *expr) {
  const Result *result = context;
  return expr == result->call ? result->value : NULL;
}

/* The statements that do a call's work. `stmt` is left with what it does with the result. */
static StmtList expand_call(Inliner *inliner, Stmt *stmt, const Expr *call) {
  Arena *arena = inliner->arena;
  const Function *callee = call->function;
  Binding binding = bind_constants(inliner, callee);
  StmtList before = {0};
  note_inlined(inliner, call);
  FOR_EACH(parameter, callee->parameters) {
    if (can_substitute(inliner, call, parameter_index, false))
      bind_argument(&binding, call, parameter_index);
    else
      LIST_ADD(arena, before,
               declaration_stmt(arena, stmt->location, bind_variable(inliner, &binding, parameter),
                                operand(call, parameter_index)));
  }
  Stmt *body = bound_body(inliner, &binding, callee, stmt->span);
  bool is_used = stmt->kind != STMT_EXPRESSION || stmt->expr != call;
  Variable *result = is_used
                         ? new_variable(inliner->version,
                                        arena_format(arena, "%s_result", callee->name), call->type)
                         : NULL;
  StmtList returns = find_statements(arena, body, STMT_RETURN);
  if (result && returns.count == 1 && returns.items[0] == LIST_LAST(body->statements)) {
    returns.items[0]->kind = STMT_DECLARE;
    returns.items[0]->variable = result;
  } else {
    if (result) LIST_ADD(arena, before, declaration_stmt(arena, stmt->location, result, NULL));
    lower_returns(arena, body, result);
  }
  FOR_EACH(child, body->statements) LIST_ADD(arena, before, child);
  FOR_EACH(child, before) child->span = stmt->span;
  if (result)
    rewrite_head(arena, stmt, use_result, &(Result){call, variable_expr(arena, result)});
  else
    stmt->expr = NULL;
  return before;
}

static const Expr *call_to_expand(Inliner *inliner, const Stmt *stmt) {
  if (stmt->kind != STMT_EXPRESSION && stmt->kind != STMT_DECLARE && stmt->kind != STMT_IF)
    return NULL;
  const Expr *call = stmt->expr ? first_call(inliner, stmt->expr) : NULL;
  if (!call || (call->type->kind == TYPE_VOID && call != stmt->expr)) return NULL;
  bool names_itself = stmt->kind == STMT_DECLARE &&
                      find_use(usage_of_expr(inliner->analysis, call), stmt->variable);
  return names_itself ? NULL : call;
}

static void inline_in(Inliner *inliner, Stmt *stmt);

static void add_inlined(Inliner *inliner, Stmt *stmt, bool may_expand, StmtList *statements) {
  for (const Expr *call; may_expand && (call = call_to_expand(inliner, stmt));) {
    StmtList before = expand_call(inliner, stmt, call);
    FOR_EACH(child, before) add_inlined(inliner, child, true, statements);
    if (!stmt->expr) return;
  }
  /* Second, since a statement of its own keeps the callee's line for a fault. */
  if (stmt->kind == STMT_EXPRESSION || stmt->kind == STMT_DECLARE || stmt->kind == STMT_IF)
    rewrite_head(inliner->arena, stmt, inline_formula, inliner);
  inline_in(inliner, stmt);
  LIST_ADD(inliner->arena, *statements, stmt);
}

/* More statements between the loops of a nest could keep them from running as one. */
static bool leads_to_inner_loop(const Stmt *block) {
  const Stmt *last = LIST_LAST(block->statements);
  return last->kind == STMT_FOR && !last->is_from_routine && block->parent->kind == STMT_FOR &&
         covering_directive(last) && !last->directive;
}

static void inline_in(Inliner *inliner, Stmt *stmt) {
  Arena *arena = inliner->arena;
  if (stmt->kind == STMT_ATOMIC || stmt->kind == STMT_SWITCH) return;
  if (stmt->kind == STMT_BLOCK && stmt->statements.count) {
    StmtList statements = {0};
    bool may_expand = !stmt->parent || !leads_to_inner_loop(stmt);
    FOR_EACH(child, stmt->statements) add_inlined(inliner, child, may_expand, &statements);
    fill_block(stmt, statements);
  }
  Stmt **branches[] = {&stmt->body, &stmt->otherwise};
  for (int i = 0; i < COUNT_OF(branches); i++) {
    Stmt *branch = *branches[i];
    StmtList statements = {0};
    if (branch) add_inlined(inliner, branch, true, &statements);
    if (!branch || (statements.count == 1 && statements.items[0] == branch)) continue;
    *branches[i] = NEW(arena, Stmt, .kind = STMT_BLOCK, .location = branch->location,
                       .span = branch->span, .parent = stmt);
    fill_block(*branches[i], statements);
  }
}

/* Code outside the loops runs once, or in the launcher, and gains nothing. */
static bool inline_in_loop(void *context, Stmt *stmt) {
  Inliner *inliner = context;
  bool is_kernels = inliner->version->construct->directive->kind == DIRECTIVE_KERNELS;
  if (stmt->kind != STMT_FOR || !(stmt->directive || is_kernels)) return true;
  inliner->has_teams = stmt->directive && is_declared_independent(stmt, is_kernels);
  inline_in(inliner, stmt);
  return false;
}

bool inline_calls(Version *version) {
  Inliner inliner = {
      .version = version, .arena = version->arena, .analysis = version->program->analysis};
  walk_stmt(&(Visitor){inline_in_loop, skip_expression, &inliner}, version->construct);
  return inliner.growth;
}
