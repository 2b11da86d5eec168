/* Code is quiet if the host only computes in it and runs synchronous directives: it reads no clock,
 * prints nothing, and tells no other thread, library or process anything. */
#include "schedule/batches.h"

#include "analysis/syntax.h"
#include "ir/library.h"
#include "ir/walk.h"

#include <string.h>

enum { MANY = 2, MOST_ASKED = 32 };

/* The ways past a statement's start or end, as a set. JUMP_FAR is a label, goto or return. */
enum { JUMP_BREAK = 1, JUMP_CONTINUE = 2, JUMP_CASE = 4, JUMP_FAR = 8 };

typedef struct {
  bool is_loud;
  int regions; /* How many it runs, up to MANY. A call to another file counts as one. */
  unsigned jumps;
  FunctionList elsewhere;
} Conduct;

typedef struct {
  const Program *program;
  Arena *arena;
  Map conducts;    /* By statement or function. */
  Map final_names; /* Of the external functions that no other file can replace. */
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
  total->is_loud |= total->elsewhere.count > MOST_ASKED;
}

/* The IR shows neither OpenMP directives nor the calls that a cleanup attribute makes. */
static bool hides_effects(const Batcher *batcher, const Stmt *body) {
  const char *text = batcher->program->unit->options->preprocessed + body->span.begin;
  size_t length = body->span.end - body->span.begin;
  return memmem(text, length, "#pragma omp", strlen("#pragma omp")) ||
         memmem(text, length, "cleanup", strlen("cleanup"));
}

/* The linker may put another file's definition in the place of a weak one. */
static bool is_replaceable(const Batcher *batcher, const Function *function) {
  return function->is_external && !map_get_text(&batcher->final_names, function->name);
}

static const Conduct *conduct_of_function(Batcher *batcher, const Function *function) {
  const Conduct *conduct = map_get(&batcher->conducts, function);
  if (conduct) return conduct;
  map_put(batcher->arena, &batcher->conducts, function, &loud); /* For recursion. */
  if (!function->body || is_replaceable(batcher, function) ||
      hides_effects(batcher, function->body))
    return &loud;
  conduct = conduct_of(batcher, function->body);
  map_put(batcher->arena, &batcher->conducts, function, conduct);
  return conduct;
}

/* A call whose result is used is most likely no step of a solver, and so not worth asking about. */
static Conduct conduct_of_call(Listener *listener, const Expr *call) {
  Arena *arena = listener->batcher->arena;
  Function *function = call->function;
  LibraryFunction library;
  bool is_system = function->is_from_system_header || function->is_builtin;
  if (is_system && find_library_function(arena, function, &library))
    return (Conduct){.is_loud = library.effect != LIBRARY_PURE};
  if (function->is_defined) return *conduct_of_function(listener->batcher, function);
  if (is_system || !function->is_external || listener->stmt->kind != STMT_EXPRESSION ||
      listener->stmt->expr != call)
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
    add_conduct(listener->batcher->arena, &listener->conduct, &call);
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
  const Region *region = map_get(&batcher->program->region_by_construct, construct);
  FOR_EACH(capture, region->captures) {
    if (capture->variable->type->kind == TYPE_POINTER && capture->passing < PASS_POINTER)
      return false;
  }
  const Usage *usage = usage_of(batcher->program->analysis, construct);
  return !usage->calls_ordered_library && !usage->calls_unknown_code &&
         !usage->reads_unnamed_memory && !usage->writes_unnamed_memory;
}

/* Whether its statement may be the host's to run while the device runs another region. */
static bool may_stay_on_host(const Stmt *stmt) {
  return is_compute_construct(stmt) &&
         (find_clause(stmt->directive, CLAUSE_IF) || find_clause(stmt->directive, CLAUSE_SELF));
}

static Conduct conduct_at(Batcher *batcher, const Stmt *stmt) {
  Listener listener = {batcher, stmt, {.regions = is_compute_construct(stmt)}};
  Visitor visitor = {.expr = listen, .context = &listener};
  if (stmt->kind == STMT_UNSUPPORTED ||
      (stmt->directive && !is_synchronous_work(stmt->directive)) ||
      (is_compute_construct(stmt) && !is_quiet_on_device(batcher, stmt)))
    return loud;
  ExprList reads =
      stmt->directive ? directive_reads(batcher->arena, stmt->directive) : (ExprList){0};
  FOR_EACH(read, reads) walk_expr(&visitor, read);
  walk_expr(&visitor, stmt->expr);
  walk_expr(&visitor, stmt->step);
  if (may_stay_on_host(stmt)) {
    walk_stmt(&visitor, stmt->body);
    listener.conduct.is_loud |= usage_of(batcher->program->analysis, stmt)->has_ordered_effect;
  }
  return listener.conduct;
}

static unsigned jumps_of(const Stmt *stmt, unsigned inner) {
  switch (stmt->kind) {
  case STMT_BREAK: return JUMP_BREAK;
  case STMT_CONTINUE: return JUMP_CONTINUE;
  case STMT_CASE: return inner | JUMP_CASE;
  case STMT_LABEL:
  case STMT_GOTO:
  case STMT_RETURN: return JUMP_FAR;
  case STMT_SWITCH: return inner & ~(unsigned)(JUMP_BREAK | JUMP_CASE);
  default: return is_loop(stmt) ? inner & ~(unsigned)(JUMP_BREAK | JUMP_CONTINUE) : inner;
  }
}

static void add_part(Batcher *batcher, Conduct *total, const Stmt *stmt) {
  if (!stmt) return;
  const Conduct *part = conduct_of(batcher, stmt);
  add_conduct(batcher->arena, total, part);
  total->jumps |= part->jumps;
}

static const Conduct *conduct_of(Batcher *batcher, const Stmt *stmt) {
  Arena *arena = batcher->arena;
  Conduct *conduct = map_get(&batcher->conducts, stmt);
  if (conduct) return conduct;
  Conduct own = conduct_at(batcher, stmt);
  conduct = arena_copy(arena, &own, sizeof own);
  if (!is_compute_construct(stmt)) {
    FOR_EACH(child, stmt->statements) add_part(batcher, conduct, child);
    add_part(batcher, conduct, stmt->body);
    add_part(batcher, conduct, stmt->otherwise);
  }
  conduct->jumps = jumps_of(stmt, conduct->jumps);
  if (is_loop(stmt) && conduct->regions) conduct->regions = MANY;
  map_put(arena, &batcher->conducts, stmt, conduct);
  return conduct;
}

static void add_batch(Batcher *batcher, const Stmt *first, const Stmt *last,
                      FunctionList elsewhere) {
  Arena *arena = batcher->arena;
  Batch *batch = NEW(arena, Batch, first, last, elsewhere);
  map_put(arena, &batcher->batches.by_first, first, batch);
  map_put(arena, &batcher->batches.by_last, last, batch);
  report_remark(batcher->program->unit->diagnostics, REMARK_TRANSFORMATION, first->location,
                "batched: from here the host waits once for several regions%s",
                elsewhere.count ? ", if the functions called do nothing else" : "");
}

static bool is_quiet_here(Batcher *batcher, const Stmt *stmt) {
  const Conduct *conduct = conduct_of(batcher, stmt);
  return !conduct->is_loud && !conduct->jumps;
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

/* The IR does not show which names a `weak` pragma covers. */
static void note_final_names(Batcher *batcher) {
  const Unit *unit = batcher->program->unit;
  if (memmem(unit->options->preprocessed, unit->options->preprocessed_length, "#pragma weak",
             strlen("#pragma weak")))
    return;
  FOR_EACH(name, unit->external_definitions)
    map_put_text(batcher->arena, &batcher->final_names, name, batcher);
}

Batches plan_batches(const Program *program) {
  Batcher batcher = {.program = program, .arena = program->unit->arena};
  /* With some GPUs, the host may touch no managed memory while any kernel runs. */
  if (program->unit->options->has_managed_heap) return batcher.batches;
  note_final_names(&batcher);
  FOR_EACH(function, program->unit->functions) {
    if (!function->body || hides_effects(&batcher, function->body) || function->routine) continue;
    const Conduct *conduct = conduct_of_function(&batcher, function);
    plan_in(&batcher, function->body, true);
    if (function->is_external && conduct->regions && !conduct->is_loud && !conduct->elsewhere.count)
      LIST_ADD(batcher.arena, batcher.batches.quiet_functions, function);
  }
  return batcher.batches;
}
