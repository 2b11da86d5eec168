#include "resolve/private_copies.h"

#include "analysis/uses/syntax.h"
#include "ir/walk.h"
#include "resolve/scope.h"

static void check_reduced_sections(const Program *program, const Stmt *stmt) {
  VariableList reduced = {0};
  FOR_EACH(clause, stmt->directive->clauses)
    FOR_EACH(item, clause->items) {
      if (clause->kind != CLAUSE_REDUCTION || !item->bounds.count) continue;
      if (LIST_HAS(reduced, item->variable) || strays_from_section(program->analysis, stmt, item))
        report_error(
            program->unit->diagnostics, item->location,
            "other elements of '%s' are used beside '%s' in this reduction; reduce one section "
            "that holds them all, or use a scalar for each result",
            item->variable->name, item->text);
      LIST_ADD(program->unit->arena, reduced, item->variable);
    }
}

/* A function that the code calls, at any depth, and that uses the global itself. */
static const Function *callee_using(const Program *program, const Stmt *code,
                                    const Variable *global) {
  Arena *arena = program->unit->arena;
  FunctionList reached = {0};
  FOR_EACH(callee, usage_of(program->analysis, code)->callees) LIST_ADD(arena, reached, callee);
  FOR_EACH(function, reached) {
    if (!function->body) continue;
    VariableList used = free_variables(program, function->body, directive_shadows, arena);
    if (LIST_HAS(used, global)) return function;
    FOR_EACH(callee, usage_of(program->analysis, function->body)->callees)
      LIST_ADD_ONCE(arena, reached, callee);
  }
  return NULL;
}

/* How the directive gives the code a copy of the global that can differ from it, or null. */
static const char *kind_of_copy(const Program *program, const Stmt *stmt, const Variable *global) {
  const Directive *directive = stmt->directive;
  const Usage *usage = usage_of(program->analysis, stmt->body);
  const Use *use = find_use(usage, global);
  if (find_item(directive, CLAUSE_REDUCTION, global, NULL) && !find_clause(directive, CLAUSE_SEQ))
    return "reduced";
  VariableList privates = privatized_variables(program->unit->arena, stmt);
  if (LIST_HAS(privates, global) || find_item(directive, CLAUSE_PRIVATE, global, NULL))
    return "private";
  bool is_changed = (use && (use->is_written || use->is_target_written)) ||
                    LIST_HAS(usage->written_globals, global);
  return is_changed && find_item(directive, CLAUSE_FIRSTPRIVATE, global, NULL) ? "firstprivate"
                                                                               : NULL;
}

static bool check_directive(void *context, Stmt *stmt) {
  const Program *program = context;
  if (!stmt->directive || (stmt->kind != STMT_FOR && !is_compute_construct(stmt))) return true;
  if (!find_clause(stmt->directive, CLAUSE_SEQ)) check_reduced_sections(program, stmt);
  FOR_EACH(global, usage_of(program->analysis, stmt->body)->globals) {
    const char *kind = kind_of_copy(program, stmt, global);
    const Function *callee = kind ? callee_using(program, stmt->body, global) : NULL;
    if (callee)
      report_error(program->unit->diagnostics, stmt->directive->location,
                   "'%s' is %s here, but '%s' uses the global of that name and not this copy; "
                   "pass it as an argument",
                   global->name, kind, callee->name);
  }
  return true;
}

void check_copies_in_use(const Program *program) {
  Visitor visitor = {.stmt = check_directive, .context = (void *)program};
  FOR_EACH(function, program->unit->functions) {
    StmtList constructs = find_statements(program->unit->arena, function->body, STMT_CONSTRUCT);
    FOR_EACH(construct, constructs) {
      if (is_compute_construct(construct)) walk_stmt(&visitor, construct);
    }
  }
  FOR_EACH(routine, program->routines) walk_stmt(&visitor, routine->body);
}
