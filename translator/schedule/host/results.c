#include "schedule/host/results.h"

#include "analysis/uses/syntax.h"
#include "schedule/host/conduct.h"

typedef struct {
  const Program *program;
  Arena *arena;
  const Map *grouped;
  Map seen; /* The variables that the host, or a construct in some other way, uses. */
  Map runs; /* A variable -> how many times it is reduced, up to MANY. */
  LIST(const Capture *) results;
} Search;

static void note_seen(Search *search, const Variable *variable) {
  if (variable) map_put(search->arena, &search->seen, variable, search);
}

static void note_names(Search *search, const Expr *expr) {
  if (!expr) return;
  FOR_EACH(use, usage_of_expr(search->program->analysis, expr)->uses)
    note_seen(search, use->variable);
}

/* Elsewhere the host's copy may be the one that is used. */
static bool is_sure_to_use_device(const Search *search, const Region *region) {
  const Directive *directive = region->construct->directive;
  return !map_get(search->grouped, region) && !find_clause(directive, CLAUSE_ASYNC) &&
         !find_clause(directive, CLAUSE_IF) && !find_clause(directive, CLAUSE_SELF);
}

static void search_region(Search *search, const Region *region, bool is_repeated) {
  FOR_EACH(capture, region->captures) {
    Variable *variable = capture->variable;
    if (capture->passing != PASS_RESULT || !is_sure_to_use_device(search, region)) {
      note_seen(search, variable);
      continue;
    }
    bool is_again = is_repeated || map_get(&search->runs, variable);
    map_put(search->arena, &search->runs, variable, NEW(search->arena, int, is_again ? MANY : 1));
    LIST_ADD(search->arena, search->results, capture);
  }
}

static void search_stmt(Search *search, const Stmt *stmt, bool is_repeated) {
  const Region *region = map_get(&search->program->region_by_construct, stmt);
  if (region) search_region(search, region, is_repeated);
  if (stmt->directive) {
    ExprList reads = directive_reads(search->arena, stmt->directive);
    FOR_EACH(read, reads) note_names(search, read);
    FOR_EACH(clause, stmt->directive->clauses)
      FOR_EACH(item, clause->items) {
        if (!region || !find_capture(region, item->variable)) note_seen(search, item->variable);
      }
  }
  if (stmt->kind == STMT_DECLARE) note_seen(search, stmt->variable);
  note_names(search, stmt->expr);
  note_names(search, stmt->step);
  StmtList parts = host_parts(search->arena, stmt);
  FOR_EACH(part, parts) search_stmt(search, part, is_repeated || is_loop(stmt));
}

bool find_unread_results(const Program *program, StmtList statements, const Map *grouped,
                         Map *unread) {
  Search search = {.program = program, .arena = program->unit->arena, .grouped = grouped};
  FOR_EACH(stmt, statements) search_stmt(&search, stmt, false);
  bool has_any = false;
  FOR_EACH(capture, search.results) {
    const Variable *variable = capture->variable;
    if (map_get(&search.seen, variable) || *(int *)map_get(&search.runs, variable) < MANY ||
        has_static_storage(variable) || variable->is_address_taken || variable->type->is_volatile)
      continue;
    map_put(search.arena, unread, capture, search.arena);
    report_remark(program->unit->diagnostics, REMARK_TRANSFORMATION, statements.items[0]->location,
                  "batched: '%s' stays on the device until the batch ends", variable->name);
    has_any = true;
  }
  return has_any;
}
