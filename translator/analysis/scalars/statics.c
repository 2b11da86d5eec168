/* File-scope statics that serve as temporaries. A value that one function leaves in such a variable
 * could reach another at its start, or on the return of a call. If no function reads the variable
 * from either place before setting it, the value never leaves the function that made it. */
#include "analysis/cache.h"
#include "analysis/scalars/liveness.h"
#include "analysis/uses/function_index.h"
#include "analysis/uses/syntax.h"
#include "ir/library.h"
#include "ir/walk.h"

/* A call may run a construct itself. Like an atomic or volatile access, it may also wait for
 * another thread that does. The library functions that a device has too do neither. */
typedef struct {
  Arena *arena;
  bool is_found;
} WayOut;

static bool find_way_out(void *context, Expr *expr) {
  WayOut *way = context;
  LibraryFunction library;
  way->is_found |=
      expr->kind == EXPR_UNSUPPORTED || expr->type->kind == TYPE_OPAQUE ||
      expr->type->is_volatile ||
      (expr->kind == EXPR_CALL && !find_library_function(way->arena, expr->function, &library));
  return true;
}

/* Whether a compute construct of this file can run during the statement's own expressions. */
static bool may_run_construct(Arena *arena, const Stmt *stmt) {
  WayOut way = {arena, stmt->kind == STMT_UNSUPPORTED};
  ExprList values = stmt->directive ? directive_reads(arena, stmt->directive) : (ExprList){0};
  LIST_ADD(arena, values, stmt->expr);
  LIST_ADD(arena, values, stmt->step);
  FOR_EACH(value, values) walk_expr(&(Visitor){.expr = find_way_out, .context = &way}, value);
  return way.is_found;
}

typedef struct {
  Analysis *analysis;
  const Variable *variable;
  bool is_read;
} Search;

static bool find_read_after_call(void *context, Stmt *stmt) {
  Search *search = context;
  Analysis *analysis = search->analysis;
  if (may_run_construct(analysis->arena, stmt))
    search->is_read |= find_use(usage_of(analysis, stmt), search->variable) ||
                       is_read_from(analysis, stmt, search->variable);
  return !search->is_read && !is_compute_construct(stmt);
}

static bool takes_value_from_outside(Analysis *analysis, const Stmt *body,
                                     const Variable *variable) {
  /* A copy on the device outlasts what the host assigns. */
  if (map_get(&index_of_function(analysis, body)->mapped, variable)) return true;
  if (is_read_from(analysis, body, variable)) return true;
  Search search = {analysis, variable, false};
  walk_stmt(&(Visitor){.stmt = find_read_after_call, .context = &search}, body);
  return search.is_read;
}

static bool is_temporary(Analysis *analysis, const Variable *variable) {
  bool *answer = map_get(&analysis->statics, variable);
  if (answer) return *answer;
  answer = NEW(analysis->arena, bool, true);
  FOR_EACH(function, analysis->unit->functions) {
    if (function->body && takes_value_from_outside(analysis, function->body, variable))
      *answer = false;
  }
  map_put(analysis->arena, &analysis->statics, variable, answer);
  return *answer;
}

bool stays_in_function(Analysis *analysis, const Stmt *construct, const Variable *variable) {
  return variable->is_confined && !variable->is_address_taken && !variable->type->is_volatile &&
         !LIST_HAS(usage_of(analysis, construct)->globals, variable) &&
         is_temporary(analysis, variable);
}
