/* Finds the batches, and then covers all the code that each can reach, in its callees too: with
 * pauses around loud branches, and with a note before the host's own long work. */
#include "schedule/host/host.h"

#include "analysis/uses/syntax.h"
#include "resolve/grouped.h"
#include "schedule/host/conduct.h"
#include "schedule/host/results.h"

#include <string.h>

typedef struct {
  Listening listening;
  Arena *arena;
  Map covered, planned; /* By statement. */
  Map grouped;          /* The regions in whose place a group may run. */
  Batches batches;
} Batcher;

static void plan_neighbours(Batcher *batcher, StmtList statements, bool may_ask);

static void list_under(Arena *arena, Map *map, const Stmt *key, Stretch *stretch) {
  StretchList *list = map_get(map, key);
  if (!list) map_put(arena, map, key, list = arena_allocate(arena, sizeof *list));
  LIST_ADD(arena, *list, stretch);
}

static Stretch *add_stretch(Batcher *batcher, Stretch parts) {
  Stretch *stretch = arena_copy(batcher->arena, &parts, sizeof parts);
  if (!stretch->last) stretch->last = stretch->first;
  list_under(batcher->arena, &batcher->batches.by_first, stretch->first, stretch);
  list_under(batcher->arena, &batcher->batches.by_last, stretch->last, stretch);
  return stretch;
}

static void plan_alone(Batcher *batcher, Stmt *stmt, bool may_ask) {
  plan_neighbours(batcher, (StmtList){.items = &stmt, .count = 1}, may_ask);
}

/* C89 allows no call before a declaration, and none may come between a label and its statement. */
static bool can_start_stretch(const Stmt *stmt) {
  return stmt->kind != STMT_DECLARE && stmt->kind != STMT_CASE && stmt->kind != STMT_LABEL &&
         stmt->parent && (stmt->parent->kind != STMT_FOR || stmt == stmt->parent->body);
}

static void cover_function(Batcher *batcher, Function *function);

static void cover(Batcher *batcher, Stmt *stmt) {
  Listening *listening = &batcher->listening;
  if (map_get(&batcher->covered, stmt)) return;
  map_put(batcher->arena, &batcher->covered, stmt, stmt);
  const Conduct *conduct = conduct_of(listening, stmt);
  if (needs_pause(listening, stmt)) {
    FunctionList elsewhere = conduct->is_loud ? (FunctionList){0} : conduct->elsewhere;
    add_stretch(batcher, (Stretch){STRETCH_PAUSE, stmt, .elsewhere = elsewhere});
    plan_alone(batcher, stmt, true);
    if (conduct->is_loud) return;
  }
  if (conduct->takes_long && !conduct->has_work && can_start_stretch(stmt) &&
      conduct_of(listening, stmt->parent)->has_work)
    add_stretch(batcher, (Stretch){.kind = STRETCH_HOST_WORK, .first = stmt});
  ExprList calls = own_calls(batcher->arena, stmt);
  FOR_EACH(call, calls) cover_function(batcher, call->function);
  StmtList parts = host_parts(batcher->arena, stmt);
  FOR_EACH(part, parts) cover(batcher, part);
}

static void cover_function(Batcher *batcher, Function *function) {
  if (!function->host_body || map_get(&batcher->covered, function->host_body)) return;
  if (function->is_external) LIST_ADD(batcher->arena, batcher->batches.replaceable, function);
  cover(batcher, function->host_body);
}

/* `leaving` holds the kinds of jump that leave the batch from here. */
static void add_exits(Batcher *batcher, const Stretch *batch, const Stmt *stmt, unsigned leaving) {
  leaving &= conduct_of(&batcher->listening, stmt)->jumps;
  if (!leaving) return;
  StmtList parts = host_parts(batcher->arena, stmt);
  if (!parts.count) add_stretch(batcher, (Stretch){STRETCH_EXIT, stmt, .batch = batch});
  FOR_EACH(part, parts) add_exits(batcher, batch, part, leaving);
}

static void add_batch(Batcher *batcher, StmtList statements, FunctionList elsewhere) {
  Stretch *batch = add_stretch(batcher, (Stretch){STRETCH_BATCH, statements.items[0],
                                                  LIST_LAST(statements), .elsewhere = elsewhere});
  report_remark(batcher->listening.program->unit->diagnostics, REMARK_TRANSFORMATION,
                batch->first->location,
                "batched: from here the host waits once for several regions%s",
                elsewhere.count ? ", if the functions called do nothing else" : "");
  batch->has_results = find_unread_results(batcher->listening.program, statements,
                                           &batcher->grouped, &batcher->batches.unread_results);
  FOR_EACH(stmt, statements) {
    add_exits(batcher, batch, stmt, JUMP_BREAK | JUMP_CONTINUE | JUMP_AWAY);
    cover(batcher, stmt);
  }
}

static bool is_quiet_here(const Conduct *conduct) {
  return !conduct->is_loud && !(conduct->jumps & (JUMP_CASE | JUMP_LABEL));
}

/* Only a loop of several steps is worth asking other files about. If they say no, the batches
 * inside still hold. */
static void plan_in(Batcher *batcher, Stmt *stmt, bool may_ask) {
  const Conduct *conduct = conduct_of(&batcher->listening, stmt);
  if (!conduct->has_work || is_compute_construct(stmt)) return;
  if (may_ask && is_loop(stmt) && conduct->elsewhere.count && is_quiet_here(conduct) &&
      conduct_of(&batcher->listening, stmt->body)->regions == MANY) {
    add_batch(batcher, (StmtList){.items = &stmt, .count = 1}, conduct->elsewhere);
    may_ask = false;
  }
  if (stmt->kind == STMT_BLOCK && stmt->statements.count)
    plan_neighbours(batcher, stmt->statements, may_ask);
  if (stmt->body) plan_alone(batcher, stmt->body, may_ask);
  if (stmt->otherwise) plan_alone(batcher, stmt->otherwise, may_ask);
}

/* A call that runs many regions has its own batches. */
static int regions_for_batch(Batcher *batcher, const Stmt *stmt) {
  int regions = conduct_of(&batcher->listening, stmt)->regions;
  if (stmt->kind == STMT_DECLARE || stmt->kind == STMT_RETURN) return 0;
  return stmt->kind == STMT_EXPRESSION ? regions > 0 : regions;
}

static void plan_neighbours(Batcher *batcher, StmtList statements, bool may_ask) {
  if (map_get(&batcher->planned, statements.items[0])) return;
  map_put(batcher->arena, &batcher->planned, statements.items[0], batcher);
  for (int start = 0, end; start < statements.count; start = end + 1) {
    int first = -1, last = -1, regions = 0;
    for (end = start; end < statements.count; end++) {
      const Conduct *conduct = conduct_of(&batcher->listening, statements.items[end]);
      if (!is_quiet_here(conduct) || conduct->elsewhere.count) break;
      int more = regions_for_batch(batcher, statements.items[end]);
      if (more) last = end, first = first < 0 ? end : first;
      regions += more;
    }
    bool is_batch = regions >= MANY && (first < last || is_loop(statements.items[first]) ||
                                        statements.items[first]->kind == STMT_CONSTRUCT);
    if (is_batch)
      add_batch(batcher, (StmtList){.items = statements.items + first, .count = last + 1 - first},
                (FunctionList){0});
    for (int i = start; i <= end && i < statements.count; i++)
      if (!is_batch || i < first || i > last) plan_in(batcher, statements.items[i], may_ask);
  }
}

Batches plan_batches(const Program *program) {
  Arena *arena = program->unit->arena;
  Batcher batcher = {.listening = {.program = program, .arena = arena}, .arena = arena};
  /* With some GPUs, the host may touch no managed memory while any kernel runs. */
  if (program->unit->options->has_managed_heap) return batcher.batches;
  FOR_EACH(region, program->regions) {
    if (!region->group || !region->group->is_kept) continue;
    FOR_EACH(member, region->group->members) map_put(arena, &batcher.grouped, member, region);
  }
  FOR_EACH(function, program->unit->host_functions) {
    if (function->routine) continue;
    const Conduct *conduct = conduct_of_function(&batcher.listening, function);
    plan_in(&batcher, function->host_body, true);
    if (!function->is_external || !conduct->regions || conduct->is_loud ||
        !strcmp(function->name, "main"))
      continue;
    LIST_ADD(arena, batcher.batches.quiet_functions, {function, conduct->elsewhere});
    cover_function(&batcher, function);
  }
  return batcher.batches;
}
