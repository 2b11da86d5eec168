#include "schedule/host/conduct.h"

#include "analysis/uses/syntax.h"
#include "ir/library.h"
#include "ir/walk.h"

#include <string.h>

enum { MOST_ASKED = 32, FEW_TRIPS = 64 };

typedef struct {
  Listening *listening;
  const Stmt *stmt;
  Conduct conduct;
} Listener;

static const Conduct loud = {.is_loud = true};

static void add_conduct(Arena *arena, Conduct *total, const Conduct *part) {
  total->is_loud |= part->is_loud;
  total->has_work |= part->has_work;
  total->takes_long |= part->takes_long;
  total->regions = total->regions + part->regions < MANY ? total->regions + part->regions : MANY;
  if (!total->is_loud)
    FOR_EACH(callee, part->elsewhere) LIST_ADD_ONCE(arena, total->elsewhere, callee);
  total->is_loud |= total->elsewhere.count > MOST_ASKED;
}

/* A function's calls of itself only repeat what the rest of it does. What is learnt of its
 * statements in the meantime leaves those calls out, and is not kept. */
static Conduct conduct_of_body(Listening *listening, const Function *function) {
  Trial outer = listening->trial;
  Map statements = listening->statements;
  listening->trial = (Trial){function, false};
  listening->statements = (Map){0};
  Conduct conduct = *conduct_of(listening, function->host_body);
  if (listening->trial.calls_itself) {
    conduct.regions = conduct.regions ? MANY : 0;
    conduct.takes_long = true;
  }
  listening->trial = outer;
  listening->statements = statements;
  return conduct;
}

/* The linker may put another definition in the place of a weak one. */
const Conduct *conduct_of_function(Listening *listening, const Function *function) {
  Conduct *conduct = map_get(&listening->functions, function);
  if (conduct) return conduct;
  conduct = arena_copy(listening->arena, &loud, sizeof loud); /* For a cycle through others. */
  map_put(listening->arena, &listening->functions, function, conduct);
  if (function->host_body && !function->is_weak && !function->label)
    *conduct = conduct_of_body(listening, function);
  return conduct;
}

/* The heap, and the ends of a program that run none of its code. */
static bool is_quiet_service(const Function *function) {
  static const char *const names[] = {"malloc", "calloc",  "realloc", "free",         "rand",
                                      "random", "drand48", "abort",   "__assert_fail"};
  for (int i = 0; i < COUNT_OF(names); i++)
    if (!strcmp(function->name, names[i])) return !function->label;
  return false;
}

/* The routines that do only what a quiet directive does. Others show a mapping's device address. */
static bool is_quiet_routine(const Function *function) {
  static const char *const names[] = {"acc_malloc",
                                      "acc_free",
                                      "acc_is_present",
                                      "acc_copyin_async",
                                      "acc_create_async",
                                      "acc_copyout",
                                      "acc_copyout_async",
                                      "acc_delete",
                                      "acc_delete_async",
                                      "acc_update_device",
                                      "acc_update_device_async",
                                      "acc_update_self",
                                      "acc_update_self_async",
                                      "acc_memcpy_to_device",
                                      "acc_memcpy_to_device_async",
                                      "acc_memcpy_from_device",
                                      "acc_memcpy_from_device_async",
                                      "acc_memcpy_device",
                                      "acc_memcpy_device_async",
                                      "acc_wait",
                                      "acc_wait_async",
                                      "acc_wait_all",
                                      "acc_wait_all_async"};
  for (int i = 0; i < COUNT_OF(names); i++)
    if (!strcmp(function->name, names[i])) return !function->label && !function->is_defined;
  return false;
}

static Conduct conduct_of_call(const Listener *listener, const Expr *call) {
  Arena *arena = listener->listening->arena;
  Function *function = call->function;
  LibraryFunction library;
  if (is_quiet_routine(function)) return (Conduct){0};
  if (function->is_from_system_header || function->is_builtin) {
    if (is_quiet_service(function)) return (Conduct){0};
    if (!find_library_function(arena, function, &library)) return loud;
    return (Conduct){.is_loud = library.effect == LIBRARY_ORDERED,
                     .takes_long = library.effect != LIBRARY_PURE};
  }
  if (function == listener->listening->trial.function) {
    listener->listening->trial.calls_itself = true;
    return (Conduct){0};
  }
  if (function->is_defined) return *conduct_of_function(listener->listening, function);
  if (!function->is_external || function->label) return loud;
  bool is_step = listener->stmt->kind == STMT_EXPRESSION && listener->stmt->expr == call;
  Conduct conduct = {.regions = is_step, .has_work = true};
  LIST_ADD(arena, conduct.elsewhere, function);
  return conduct;
}

static bool listen(void *context, Expr *expr) {
  Listener *listener = context;
  Conduct *conduct = &listener->conduct;
  conduct->is_loud |=
      expr->kind == EXPR_UNSUPPORTED || expr->type->is_volatile || expr->type->kind == TYPE_OPAQUE;
  if (expr->kind == EXPR_CALL) {
    Conduct call = conduct_of_call(listener, expr);
    add_conduct(listener->listening->arena, conduct, &call);
  } else if (expr->kind == EXPR_STATEMENTS) {
    const Conduct *inner = conduct_of(listener->listening, expr->statements);
    conduct->is_loud |= inner->is_loud || inner->has_work || inner->has_pause || inner->jumps;
    return false;
  }
  return true;
}

static bool only_queues_work(const Directive *directive) {
  return is_compute_directive(directive) || directive->kind == DIRECTIVE_DATA ||
         directive->kind == DIRECTIVE_UPDATE || directive->kind == DIRECTIVE_ENTER_DATA ||
         directive->kind == DIRECTIVE_EXIT_DATA || directive->kind == DIRECTIVE_WAIT;
}

/* Whether its statement may be the host's to run while the device runs another region. */
static bool may_stay_on_host(const Stmt *stmt) {
  return is_compute_construct(stmt) &&
         (find_clause(stmt->directive, CLAUSE_IF) || find_clause(stmt->directive, CLAUSE_SELF));
}

static void walk_own_code(Arena *arena, const Visitor *visitor, const Stmt *stmt) {
  ExprList reads = stmt->directive ? directive_reads(arena, stmt->directive) : (ExprList){0};
  FOR_EACH(read, reads) walk_expr(visitor, read);
  walk_expr(visitor, stmt->expr);
  walk_expr(visitor, stmt->step);
  if (may_stay_on_host(stmt)) walk_stmt(visitor, stmt->body);
}

static Conduct conduct_at(Listening *listening, const Stmt *stmt) {
  bool is_region = is_compute_construct(stmt);
  Listener listener = {listening, stmt, {.regions = is_region, .has_work = is_region}};
  if (stmt->kind == STMT_UNSUPPORTED || (stmt->directive && !only_queues_work(stmt->directive)))
    return loud;
  walk_own_code(listening->arena, &(Visitor){.expr = listen, .context = &listener}, stmt);
  if (may_stay_on_host(stmt))
    listener.conduct.is_loud |= usage_of(listening->program->analysis, stmt)->has_ordered_effect;
  return listener.conduct;
}

static unsigned jumps_of(const Stmt *stmt, unsigned inner) {
  switch (stmt->kind) {
  case STMT_BREAK: return JUMP_BREAK;
  case STMT_CONTINUE: return JUMP_CONTINUE;
  case STMT_CASE: return inner | JUMP_CASE;
  case STMT_LABEL: return inner | JUMP_LABEL;
  case STMT_GOTO:
  case STMT_RETURN: return JUMP_AWAY;
  case STMT_SWITCH: return inner & ~(unsigned)(JUMP_BREAK | JUMP_CASE);
  default: return is_loop(stmt) ? inner & ~(unsigned)(JUMP_BREAK | JUMP_CONTINUE) : inner;
  }
}

static bool has_few_trips(const Stmt *loop) {
  const Expr *test = loop->expr ? without_conversions(loop->expr) : NULL;
  long long limit;
  if (!test || constant_integer(test, &limit)) return test && !limit;
  return test->kind == EXPR_BINARY && (test->op == OP_LESS || test->op == OP_LESS_EQUAL) &&
         constant_integer(operand(test, 1), &limit) && limit <= FEW_TRIPS;
}

/* A pause in a header would keep --translate from using the user's own text. */
bool needs_pause(Listening *listening, const Stmt *stmt) {
  if (!stmt->parent || stmt->parent->kind != STMT_IF) return false;
  const Conduct *conduct = conduct_of(listening, stmt);
  return (conduct->is_loud || conduct->elsewhere.count) &&
         !(conduct->jumps & (JUMP_CASE | JUMP_LABEL)) &&
         !strcmp(stmt->location.file, listening->program->unit->options->source_path);
}

StmtList host_parts(Arena *arena, const Stmt *stmt) {
  StmtList parts = {0};
  if (is_compute_construct(stmt)) return parts;
  FOR_EACH(child, stmt->statements) LIST_ADD(arena, parts, child);
  if (stmt->body) LIST_ADD(arena, parts, stmt->body);
  if (stmt->otherwise) LIST_ADD(arena, parts, stmt->otherwise);
  return parts;
}

const Conduct *conduct_of(Listening *listening, const Stmt *stmt) {
  Arena *arena = listening->arena;
  Conduct *conduct = map_get(&listening->statements, stmt);
  if (conduct) return conduct;
  Conduct own = conduct_at(listening, stmt);
  conduct = arena_copy(arena, &own, sizeof own);
  StmtList parts = host_parts(arena, stmt);
  FOR_EACH(child, parts) {
    Conduct part = *conduct_of(listening, child);
    conduct->jumps |= part.jumps;
    if (needs_pause(listening, child))
      part = (Conduct){.has_work = part.has_work, .has_pause = true};
    conduct->has_pause |= part.has_pause;
    add_conduct(arena, conduct, &part);
  }
  conduct->jumps = jumps_of(stmt, conduct->jumps);
  if (is_loop(stmt) && conduct->regions) conduct->regions = MANY;
  if (is_loop(stmt) && !has_few_trips(stmt)) conduct->takes_long = true;
  map_put(arena, &listening->statements, stmt, conduct);
  return conduct;
}

typedef struct {
  Arena *arena;
  ExprList calls;
} Calls;

static bool note_call(void *context, Expr *expr) {
  Calls *found = context;
  if (expr->kind == EXPR_CALL) LIST_ADD(found->arena, found->calls, expr);
  return true;
}

ExprList own_calls(Arena *arena, const Stmt *stmt) {
  Calls found = {.arena = arena};
  walk_own_code(arena, &(Visitor){.expr = note_call, .context = &found}, stmt);
  return found.calls;
}
