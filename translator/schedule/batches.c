/* Code is quiet if the host only computes in it and runs synchronous directives: it reads no clock,
 * prints nothing, and tells no other thread, library or process anything. */
#include "schedule/batches.h"

#include "analysis/syntax.h"
#include "ir/library.h"
#include "ir/walk.h"
#include "schedule/context.h"

#include <string.h>

enum { MANY = 2 };

typedef struct {
  bool is_loud;
  int regions; /* How many it runs, up to MANY. A call to another file counts as one. */
  FunctionList elsewhere;
} Conduct;

typedef struct {
  Context context;
  Map conducts; /* By statement or function. */
  Batches batches;
} Batcher;

typedef struct {
  Batcher *batcher;
  const Stmt *stmt;
  Conduct conduct;
} Listener;

static const Conduct loud = {.is_loud = true};

static const Conduct *conduct_of(Batcher *batcher, const Stmt *stmt);

static void add_conduct(Arena *arena, Conduct *total, const Conduct *part) {
  total->is_loud |= part->is_loud;
  total->regions = total->regions + part->regions < MANY ? total->regions + part->regions : MANY;
  if (!total->is_loud)
    FOR_EACH(callee, part->elsewhere) LIST_ADD_ONCE(arena, total->elsewhere, callee);
}

/* The IR shows neither OpenMP directives nor the calls that a cleanup attribute makes. */
static bool hides_effects(const Batcher *batcher, const Stmt *body) {
  const char *text = batcher->context.program->unit->options->preprocessed + body->span.begin;
  size_t length = body->span.end - body->span.begin;
  return memmem(text, length, "#pragma omp", strlen("#pragma omp")) ||
         memmem(text, length, "cleanup", strlen("cleanup"));
}

static const Conduct *conduct_of_function(Batcher *batcher, const Function *function) {
  const Conduct *conduct = map_get(&batcher->conducts, function);
  if (conduct) return conduct;
  map_put(batcher->context.arena, &batcher->conducts, function, &loud); /* For recursion. */
  if (!function->body || hides_effects(batcher, function->body)) return &loud;
  conduct = conduct_of(batcher, function->body);
  map_put(batcher->context.arena, &batcher->conducts, function, conduct);
  return conduct;
}

/* A call whose result is used is most likely no step of a solver, and so not worth asking about. */
static Conduct conduct_of_call(Listener *listener, const Expr *call) {
  Arena *arena = listener->batcher->context.arena;
  Function *function = call->function;
  LibraryFunction library;
  if (find_library_function(arena, function, &library))
    return (Conduct){.is_loud = library.effect != LIBRARY_PURE};
  if (function->is_defined) return *conduct_of_function(listener->batcher, function);
  if (function->is_from_system_header || function->is_builtin || !function->is_external ||
      listener->stmt->kind != STMT_EXPRESSION || listener->stmt->expr != call)
    return loud;
  Conduct conduct = {.regions = 1};
  LIST_ADD(arena, conduct.elsewhere, function);
  return conduct;
}

static bool listen(void *context, Expr *expr) {
  Listener *listener = context;
  listener->conduct.is_loud |= expr->kind == EXPR_UNSUPPORTED || expr->kind == EXPR_STATEMENTS ||
                               expr->type->is_volatile || expr->type->kind == TYPE_OPAQUE;
  if (expr->kind == EXPR_CALL) {
    Conduct call = conduct_of_call(listener, expr);
    add_conduct(listener->batcher->context.arena, &listener->conduct, &call);
  }
  return !listener->conduct.is_loud;
}

static bool is_synchronous_work(const Directive *directive) {
  bool moves_data = directive->kind == DIRECTIVE_DATA || directive->kind == DIRECTIVE_UPDATE ||
                    directive->kind == DIRECTIVE_ENTER_DATA ||
                    directive->kind == DIRECTIVE_EXIT_DATA;
  return (moves_data || is_compute_directive(directive)) && !find_clause(directive, CLAUSE_ASYNC) &&
         !find_clause(directive, CLAUSE_WAIT);
}

/* A loaded pointer may lead to memory that the host shares. Unread output may be overwritten. */
static bool is_quiet_on_device(const Batcher *batcher, const Stmt *construct) {
  const Usage *usage = usage_of(batcher->context.analysis, construct);
  return !usage->calls_ordered_library && !usage->calls_unknown_code &&
         !usage->reads_unnamed_memory && !usage->writes_unnamed_memory;
}

static Conduct conduct_at(Batcher *batcher, const Stmt *stmt) {
  Listener listener = {batcher, stmt, {.regions = is_compute_construct(stmt)}};
  Visitor visitor = {.expr = listen, .context = &listener};
  if (stmt->kind == STMT_UNSUPPORTED ||
      (stmt->directive && !is_synchronous_work(stmt->directive)) ||
      (is_compute_construct(stmt) && !is_quiet_on_device(batcher, stmt)))
    return loud;
  ExprList reads =
      stmt->directive ? directive_reads(batcher->context.arena, stmt->directive) : (ExprList){0};
  FOR_EACH(read, reads) walk_expr(&visitor, read);
  walk_expr(&visitor, stmt->expr);
  walk_expr(&visitor, stmt->step);
  return listener.conduct;
}

static const Conduct *conduct_of(Batcher *batcher, const Stmt *stmt) {
  Arena *arena = batcher->context.arena;
  Conduct *conduct = map_get(&batcher->conducts, stmt);
  if (conduct) return conduct;
  Conduct own = conduct_at(batcher, stmt);
  conduct = arena_copy(arena, &own, sizeof own);
  if (!is_compute_construct(stmt)) {
    FOR_EACH(child, stmt->statements) add_conduct(arena, conduct, conduct_of(batcher, child));
    if (stmt->body) add_conduct(arena, conduct, conduct_of(batcher, stmt->body));
    if (stmt->otherwise) add_conduct(arena, conduct, conduct_of(batcher, stmt->otherwise));
  }
  if (is_loop(stmt) && conduct->regions) conduct->regions = MANY;
  map_put(arena, &batcher->conducts, stmt, conduct);
  return conduct;
}

static void add_batch(Batcher *batcher, const Stmt *first, const Stmt *last,
                      FunctionList elsewhere) {
  Arena *arena = batcher->context.arena;
  Batch *batch = NEW(arena, Batch, first, last, elsewhere);
  map_put(arena, &batcher->batches.by_first, first, batch);
  map_put(arena, &batcher->batches.by_last, last, batch);
  report_remark(batcher->context.diagnostics, REMARK_TRANSFORMATION, first->location,
                "batched: from here the host waits once for several regions%s",
                elsewhere.count ? ", if the functions called do nothing else" : "");
}

static bool is_quiet_here(Batcher *batcher, const Stmt *stmt) {
  const Conduct *conduct = conduct_of(batcher, stmt);
  return !conduct->is_loud && !has_crossing_jump(&batcher->context, stmt);
}

static void plan_in(Batcher *batcher, const Stmt *stmt, bool may_ask);

/* C89 allows no call before a declaration. A call that runs many regions has its own batches. */
static int regions_for_batch(Batcher *batcher, const Stmt *stmt) {
  int regions = conduct_of(batcher, stmt)->regions;
  return stmt->kind == STMT_DECLARE ? 0 : stmt->kind == STMT_EXPRESSION ? regions > 0 : regions;
}

static void plan_neighbours(Batcher *batcher, StmtList statements, bool may_ask) {
  for (int next = 0; next < statements.count; next++) {
    const Stmt *first = NULL, *last = NULL;
    int regions = 0;
    for (;
         next < statements.count && !conduct_of(batcher, statements.items[next])->elsewhere.count &&
         is_quiet_here(batcher, statements.items[next]);
         next++) {
      int more = regions_for_batch(batcher, statements.items[next]);
      if (more) last = statements.items[next], first = first ? first : last;
      regions += more;
    }
    if (regions >= MANY && first == last && !is_loop(first))
      plan_in(batcher, first, may_ask);
    else if (regions >= MANY)
      add_batch(batcher, first, last, (FunctionList){0});
    if (next < statements.count) plan_in(batcher, statements.items[next], may_ask);
  }
}

/* Only a loop of several steps is worth asking other files about. If they say no, the batches
 * inside still hold. */
static void plan_in(Batcher *batcher, const Stmt *stmt, bool may_ask) {
  const Conduct *conduct = conduct_of(batcher, stmt);
  if (!conduct->regions || is_compute_construct(stmt)) return;
  if (may_ask && is_loop(stmt) && conduct->elsewhere.count &&
      conduct_of(batcher, stmt->body)->regions == MANY && is_quiet_here(batcher, stmt)) {
    add_batch(batcher, stmt, stmt, conduct->elsewhere);
    may_ask = false;
  }
  if (stmt->kind == STMT_BLOCK) plan_neighbours(batcher, stmt->statements, may_ask);
  Stmt *parts[] = {stmt->body, stmt->otherwise};
  for (int i = 0; i < COUNT_OF(parts); i++)
    if (parts[i]) plan_neighbours(batcher, (StmtList){.items = &parts[i], .count = 1}, may_ask);
}

Batches plan_batches(const Program *program) {
  Batcher batcher = {.context = {.program = program,
                                 .arena = program->unit->arena,
                                 .analysis = program->analysis,
                                 .diagnostics = program->unit->diagnostics}};
  FOR_EACH(function, program->unit->functions) {
    if (!function->body || hides_effects(&batcher, function->body) || function->routine) continue;
    const Conduct *conduct = conduct_of_function(&batcher, function);
    batcher.context.scope = function->body;
    plan_in(&batcher, function->body, true);
    if (function->is_external && conduct->regions && !conduct->is_loud && !conduct->elsewhere.count)
      LIST_ADD(batcher.context.arena, batcher.batches.quiet_functions, function);
  }
  return batcher.batches;
}
