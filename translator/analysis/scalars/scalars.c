/* Sorts the scalars that a loop writes into temporaries, reductions and carried values. */
#include "analysis/cache.h"
#include "analysis/trace/alias.h"
#include "analysis/uses/function_index.h"
#include "analysis/uses/syntax.h"
#include "analysis/uses/usage.h"

static bool is_named_in(const Directive *directive, ClauseKind kind, const Variable *variable) {
  const DataItem *item = find_item(directive, kind, variable, NULL);
  return item && !(item->bounds.count && variable->type->kind == TYPE_POINTER);
}

static void add_clause_reductions(Arena *arena, const Directive *directive, LoopScalars *scalars) {
  if (!directive) return;
  FOR_EACH(clause, directive->clauses) {
    if (clause->kind != CLAUSE_REDUCTION) continue;
    FOR_EACH(item, clause->items)
      LIST_ADD(arena, scalars->reductions, {item->variable, clause->reduction, item});
  }
}

static bool needs_sorting(const Directive *directive, const UseDetail *detail) {
  const Variable *variable = detail->use.variable;
  bool is_fresh = detail->use.is_declared_here && !has_static_storage(variable);
  return detail->is_shared_write && !is_fresh && is_plain(variable->type) &&
         !is_named_in(directive, CLAUSE_PRIVATE, variable) &&
         !is_named_in(directive, CLAUSE_REDUCTION, variable);
}

/* The test and the step read what the iteration before them left. */
static bool is_read_before_set(Analysis *analysis, const Stmt *loop, const Variable *variable) {
  return find_use(usage_of_expr(analysis, loop->expr), variable) ||
         find_use(usage_of_expr(analysis, loop->step), variable) ||
         is_live_into(analysis, loop->body, variable);
}

static void sort_variable(Analysis *analysis, const Stmt *loop, const UseDetail *detail,
                          LoopScalars *scalars) {
  Arena *arena = analysis->arena;
  Variable *variable = detail->use.variable;
  bool is_atomic = detail->own & EFFECT_ATOMIC;
  bool is_temporary = !is_reached_unnamed(analysis, loop, variable, EFFECT_READ | EFFECT_WRITE) &&
                      !is_read_before_set(analysis, loop, variable) &&
                      (!is_atomic || detail->use.is_read);
  /* A flag is never read, and so passes for a temporary too. */
  Operator op = variable->reduced_by;
  if (!op && !(is_temporary && detail->use.is_read))
    op = inferred_operator(analysis, loop, variable);
  if (op != OP_NONE)
    LIST_ADD(arena, scalars->reductions, {.variable = variable, .op = op});
  else if (is_temporary)
    LIST_ADD(arena, scalars->temporaries, variable);
  else if (!is_atomic)
    LIST_ADD(arena, scalars->carried, variable);
}

static bool may_write(Analysis *analysis, const Stmt *stmt, const Variable *variable) {
  const Use *use = find_use(usage_of(analysis, stmt), variable);
  return (use && use->is_written) || is_reached_unnamed(analysis, stmt, variable, EFFECT_WRITE);
}

const Expr *value_before(Analysis *analysis, const Stmt *stmt, const Variable *variable) {
  if (index_of_function(analysis, stmt)->labels.count) return NULL;
  bool is_written_later = false;
  for (const Stmt *parent; (parent = stmt->parent); stmt = parent) {
    if (parent->kind == STMT_CASE || (is_loop(parent) && is_written_later) ||
        find_use(usage_of_expr(analysis, parent->expr), variable) ||
        find_use(usage_of_expr(analysis, parent->step), variable))
      return NULL;
    StmtList siblings = parent->statements;
    int position = list_find_pointer(siblings.items, siblings.count, stmt);
    for (int i = position - 1; i >= 0; i--) {
      const Stmt *earlier = siblings.items[i];
      const Expr *store = stored_value(earlier, variable);
      if (store) return store;
      if (earlier->kind == STMT_CASE || may_write(analysis, earlier, variable)) return NULL;
    }
    for (int i = position + 1; i < siblings.count; i++)
      is_written_later = is_written_later || may_write(analysis, siblings.items[i], variable);
    if (parent->otherwise)
      is_written_later |=
          may_write(analysis, stmt == parent->body ? parent->otherwise : parent->body, variable);
  }
  return NULL;
}

const LoopScalars *loop_scalars(Analysis *analysis, const Stmt *loop) {
  Arena *arena = analysis->arena;
  LoopScalars *scalars = map_get(&analysis->scalars, loop);
  if (scalars) return scalars;
  scalars = arena_allocate(arena, sizeof *scalars);
  const Directive *directive = covering_directive(loop);
  add_clause_reductions(arena, directive, scalars);
  const Variable *index = loop->kind == STMT_FOR && loop->form ? loop->form->index : NULL;
  FOR_EACH(use, usage_of(analysis, loop)->uses) {
    if (use->variable != index && needs_sorting(directive, (const UseDetail *)use))
      sort_variable(analysis, loop, (const UseDetail *)use, scalars);
  }
  map_put(arena, &analysis->scalars, loop, scalars);
  return scalars;
}
