/* OpenACC 3.4, 2.15.1: a function that is given no level takes its level from the loops in it. Only
 * `gang` changes a result, and only where every gang makes the call. From inside a parallel loop
 * the function runs in order, as the iteration's own. */
#include "infer/infer.h"

#include "ir/library.h"
#include "ir/walk.h"

#include <string.h>

typedef struct {
  const Unit *unit;
  Map *seen;
  bool shares_out;
} Search;

static bool reaches_gang_loop(const Unit *unit, Map *seen, const Stmt *code);

static bool note_loop(void *context, Stmt *stmt) {
  Search *search = context;
  if (stmt->kind != STMT_FOR || !stmt->directive || find_clause(stmt->directive, CLAUSE_SEQ))
    return true;
  search->shares_out |= (named_levels(stmt->directive) & LEVEL_GANG) != 0;
  return false;
}

static bool note_call(void *context, Expr *expr) {
  Search *search = context;
  Arena *arena = search->unit->arena;
  Function *callee = expr->kind == EXPR_CALL ? device_callee(expr) : NULL;
  if (!callee) return true;
  if (!states_level(callee->routine) && !(callee->routine && callee->is_external) && callee->body &&
      !map_get(search->seen, callee)) {
    map_put(arena, search->seen, callee, callee);
    if (reaches_gang_loop(search->unit, search->seen, callee->body)) {
      if (!callee->routine)
        callee->routine = NEW(arena, Directive, .kind = DIRECTIVE_ROUTINE, .name = "routine",
                              .text = "#pragma acc routine gang", .location = callee->location);
      LIST_ADD(arena, callee->routine->clauses,
               NEW(arena, Clause, .kind = CLAUSE_GANG, .name = "gang", .count = 1));
      report_remark(search->unit->diagnostics, REMARK_INFERENCE, callee->location,
                    "inferred routine gang: '%s' shares a loop out among the gangs", callee->name);
    }
  }
  search->shares_out |= (named_levels(callee->routine) & LEVEL_GANG) != 0;
  return true;
}

static bool reaches_gang_loop(const Unit *unit, Map *seen, const Stmt *code) {
  Search search = {unit, seen, false};
  walk_stmt(&(Visitor){note_loop, note_call, &search}, code);
  return search.shares_out;
}

static bool asks_for_gang_index(Arena *arena, const Stmt *construct) {
  StmtList bodies = {0};
  Map seen = {0};
  LIST_ADD(arena, bodies, (Stmt *)construct);
  FOR_EACH(body, bodies) {
    ExprList calls = find_expressions(arena, body, EXPR_CALL);
    FOR_EACH(call, calls) {
      const Function *callee = device_callee(call);
      if (!strcmp(callee->name, "__pgi_gangidx")) return true;
      if (callee->body && !map_get(&seen, callee)) LIST_ADD(arena, bodies, callee->body);
      map_put(arena, &seen, callee, callee);
    }
  }
  return false;
}

/* Gangs that can tell their numbers must be blocks, as those of several dimensions always are. */
static void keep_gangs_apart(const Unit *unit, const Stmt *construct) {
  Clause *gangs = find_clause(construct->directive, CLAUSE_NUM_GANGS);
  if (gangs && gangs->values.count == 1 && asks_for_gang_index(unit->arena, construct))
    LIST_ADD(unit->arena, gangs->values,
             (ClauseValue){"1", integer_expr(unit->arena, int_type(), 1)});
}

void infer_gang_routines(const Unit *unit) {
  Map seen = {0};
  FOR_EACH(function, unit->functions) {
    if (named_levels(function->routine) & LEVEL_GANG)
      reaches_gang_loop(unit, &seen, function->body);
    StmtList constructs = find_statements(unit->arena, function->body, STMT_CONSTRUCT);
    FOR_EACH(construct, constructs) {
      if (construct->directive->kind != DIRECTIVE_PARALLEL) continue;
      reaches_gang_loop(unit, &seen, construct);
      keep_gangs_apart(unit, construct);
    }
  }
}
