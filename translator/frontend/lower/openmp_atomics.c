/* Programs that serve OpenMP too often guard an update with `omp atomic` alone. Device code cannot
 * ignore that, so there it is the OpenACC construct. The host keeps the user's own pragma. */
#include "frontend/lower/lowering.h"

#include "ir/walk.h"

typedef struct {
  const Source *source;
  bool is_routine;
} Search;

/* The OpenMP directive of that name right above a statement, as an atomic one, or null. Its other
 * clauses only order accesses. */
static Directive *guard_above(const Source *source, const Stmt *stmt, const char *name) {
  Arena *arena = source->unit->arena;
  int before = LIST_COUNT_BELOW(source->openmp_pragmas, begin, stmt->span.begin);
  if (!before) return NULL;
  Span span = source->openmp_pragmas.items[before - 1];
  if (skip_blanks(source->code, span.end) != stmt->span.begin) return NULL;
  const char *line =
      arena_string(arena, source->unit->options->preprocessed + span.begin, span.end - span.begin);
  size_t at = next_token(line, next_token(line, next_token(line, 0)));
  if (!token_is(line, at, name)) return NULL;
  Directive *directive =
      NEW(arena, Directive, .kind = DIRECTIVE_ATOMIC, .name = name, .text = line,
          .location = locate(source, span.begin), .span = span, .is_openmp = true);
  for (; line[at]; at = next_token(line, at)) {
    const char *word = arena_string(arena, line + at, token_end(line, at) - at);
    const ClauseRule *rule = find_clause_rule(word, ONLY(DIRECTIVE_ATOMIC));
    if (rule)
      LIST_ADD(arena, directive->clauses,
               NEW(arena, Clause, .kind = rule->kind, .name = rule->name));
  }
  return directive;
}

/* A construct's own scalar is a reduction or a counter, which needs no atomic. */
static bool updates_scalar(const Stmt *stmt) {
  const Expr *expr = stmt->kind == STMT_EXPRESSION ? stmt->expr : NULL;
  return expr && (expr->kind == EXPR_INCREMENT || expr->kind == EXPR_ASSIGN) &&
         operand(expr, 0)->kind == EXPR_VARIABLE;
}

/* The device has no lock. What only sets scalars is a reduction, as above. */
static void check_critical(const Search *search, const Stmt *stmt) {
  Unit *unit = search->source->unit;
  const Directive *directive = guard_above(search->source, stmt, "critical");
  if (!directive || find_statements(unit->arena, stmt, STMT_ATOMIC).count) return;
  bool needs_lock = search->is_routine;
  StmtList statements = find_statements(unit->arena, stmt, STMT_EXPRESSION);
  FOR_EACH(statement, statements) needs_lock |= !updates_scalar(statement);
  if (needs_lock)
    report_warning(unit->diagnostics, directive->location,
                   "'omp critical' guards nothing on the device; put 'acc atomic' on each update");
}

static bool adopt_atomic(void *context, Stmt *stmt) {
  const Search *search = context;
  check_critical(search, stmt);
  if (stmt->kind != STMT_EXPRESSION && stmt->kind != STMT_BLOCK) return stmt->kind != STMT_ATOMIC;
  Directive *directive = guard_above(search->source, stmt, "atomic");
  if (!directive) return true;
  if (!search->is_routine && updates_scalar(stmt) && !find_clause(directive, CLAUSE_CAPTURE))
    return false;
  Stmt *body = arena_copy(search->source->unit->arena, stmt, sizeof *stmt);
  *stmt = (Stmt){.kind = STMT_ATOMIC,
                 .location = directive->location,
                 .span = {directive->span.begin, body->span.end},
                 .directive = directive,
                 .body = body};
  return false;
}

void adopt_openmp_atomics(Lowering *lowering, Function *function, bool is_routine) {
  Search search = {lowering->marked.source, is_routine};
  if (!search.source->openmp_pragmas.count) return;
  Visitor visitor = {.stmt = adopt_atomic, .context = &search};
  if (is_routine) walk_stmt(&visitor, function->body);
  StmtList constructs = find_statements(lowering->arena, function->body, STMT_CONSTRUCT);
  FOR_EACH(construct, constructs) {
    if (is_compute_directive(construct->directive)) walk_stmt(&visitor, construct);
  }
}
