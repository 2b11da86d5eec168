/* A variable is free unless every mention of it is under a loop that shadows it. Clauses are sought
 * from the construct outward, as names are. */
#include "resolve/scope.h"

#include "ir/walk.h"

bool asks_for_one(const Directive *directive, ClauseKind kind) {
  const Clause *clause = find_clause(directive, kind);
  long long size;
  return clause && clause->values.count == 1 &&
         constant_integer(clause->values.items[0].expr, &size) && size == 1;
}

static bool declares(const Stmt *loop, const Variable *variable) {
  FOR_EACH(part, loop->statements) {
    if (part->kind == STMT_DECLARE && part->variable == variable) return true;
  }
  return false;
}

void directive_shadows(void *arena, const Stmt *stmt, VariableList *shadows) {
  if (stmt->kind != STMT_FOR || !covering_directive(stmt)) return;
  if (stmt->form && !declares(stmt, stmt->form->index))
    LIST_ADD_ONCE(arena, *shadows, stmt->form->index);
  if (!stmt->directive) return;
  FOR_EACH(clause, stmt->directive->clauses) {
    if (clause->kind != CLAUSE_PRIVATE) continue;
    FOR_EACH(item, clause->items) LIST_ADD_ONCE(arena, *shadows, item->variable);
  }
}

typedef struct {
  Arena *arena;
  ShadowFinder find_shadows;
  void *context;
  const Stmt *entered;
  Map shadowing_loops; /* By variable, the outermost of those around the place being visited. */
  Map seen_shadowed, seen_free;
} Search;

static bool note_variable(void *context, Expr *expr) {
  Search *search = context;
  if (expr->kind != EXPR_VARIABLE) return true;
  bool is_shadowed = map_get(&search->shadowing_loops, expr->variable);
  map_put(search->arena, is_shadowed ? &search->seen_shadowed : &search->seen_free, expr->variable,
          expr);
  return true;
}

/* What a loop evaluates before its private variables exist. */
static void note_loop_entry(const Visitor *visitor, const Stmt *loop) {
  if (loop->form) walk_expr(visitor, loop->form->first);
  if (!loop->directive) return;
  FOR_EACH(clause, loop->directive->clauses) {
    walk_expr(visitor, clause->static_chunk.expr);
    FOR_EACH(item, clause->items) {
      if (clause->kind == CLAUSE_REDUCTION) walk_expr(visitor, item->base.expr);
      FOR_EACH(bounds, item->bounds) {
        walk_expr(visitor, bounds.start.expr);
        walk_expr(visitor, bounds.length.expr);
      }
    }
  }
}

static bool enter_scope(void *context, Stmt *stmt) {
  Search *search = context;
  if (stmt->kind != STMT_FOR || stmt == search->entered) return true;
  Visitor visitor = {enter_scope, note_variable, search};
  note_loop_entry(&visitor, stmt);
  VariableList shadows = {0};
  search->find_shadows(search->context, stmt, &shadows);
  FOR_EACH(variable, shadows) {
    map_put(search->arena, &search->seen_shadowed, variable, stmt);
    if (!map_get(&search->shadowing_loops, variable))
      map_put(search->arena, &search->shadowing_loops, variable, stmt);
  }
  search->entered = stmt;
  walk_stmt(&visitor, stmt);
  FOR_EACH(variable, shadows) {
    if (map_get(&search->shadowing_loops, variable) == stmt)
      map_put(search->arena, &search->shadowing_loops, variable, NULL);
  }
  return false;
}

VariableList free_variables(const Program *program, const Stmt *root, ShadowFinder find_shadows,
                            void *context) {
  Search search = {.arena = program->unit->arena, .find_shadows = find_shadows, .context = context};
  walk_stmt(&(Visitor){enter_scope, note_variable, &search}, root);
  VariableList found = {0};
  const Usage *usage = usage_of(program->analysis, root);
  FOR_EACH(use, usage->uses) {
    bool is_shadowed =
        map_get(&search.seen_shadowed, use->variable) && !map_get(&search.seen_free, use->variable);
    if (!use->is_declared_here && !is_shadowed) LIST_ADD(search.arena, found, use->variable);
  }
  return found;
}

static Naming named_in(Directive *directive, const Variable *variable) {
  static const ClauseKind kinds[] = {
      CLAUSE_DEVICEPTR, CLAUSE_COPY,      CLAUSE_COPYOUT,         CLAUSE_COPYIN, CLAUSE_CREATE,
      CLAUSE_PRESENT,   CLAUSE_NO_CREATE, CLAUSE_DEVICE_RESIDENT, CLAUSE_LINK};
  Naming naming = {.directive = directive};
  for (int i = 0; i < COUNT_OF(kinds); i++)
    if ((naming.item = find_item(directive, kinds[i], variable, &naming.clause))) return naming;
  return (Naming){0};
}

static Naming declared_before(const Stmt *block, const Stmt *end, const Variable *variable) {
  Naming naming = {0};
  FOR_EACH(stmt, block->statements) {
    if (stmt == end || naming.item) break;
    if (stmt->kind == STMT_STANDALONE && stmt->directive->kind == DIRECTIVE_DECLARE)
      naming = named_in(stmt->directive, variable);
  }
  return naming;
}

Naming file_scope_declare(const Unit *unit, const Variable *variable) {
  Naming naming = {0};
  FOR_EACH(declare, unit->declares) {
    if (!naming.item) naming = named_in(declare, variable);
  }
  return naming;
}

Naming visible_data_clause(const Unit *unit, const Stmt *construct, const Variable *variable) {
  Naming naming = {0};
  bool has_local_declare = unit->declare_count > unit->declares.count;
  for (const Stmt *stmt = construct; stmt && !naming.item; stmt = stmt->parent) {
    if (stmt->kind == STMT_CONSTRUCT) naming = named_in(stmt->directive, variable);
    if (has_local_declare && !naming.item && stmt->parent && stmt->parent->kind == STMT_BLOCK)
      naming = declared_before(stmt->parent, stmt, variable);
  }
  return naming.item ? naming : file_scope_declare(unit, variable);
}
