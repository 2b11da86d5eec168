#include "infer/dry_runs.h"

#include "analysis/uses/syntax.h"
#include "infer/building.h"
#include "ir/rewrite.h"
#include "ir/walk.h"

/* A store that outlasts the iteration, by a statement that does nothing else. */
static bool is_lasting_store(Analysis *analysis, const Stmt *loop, const Stmt *stmt) {
  const Expr *store = stmt->expr;
  if (stmt->kind != STMT_EXPRESSION ||
      (store->kind != EXPR_ASSIGN && store->kind != EXPR_INCREMENT))
    return false;
  const Variable *whole = enclosing_variable(operand(store, 0));
  if (whole &&
      (is_plain(whole->type) || find_use(usage_of(analysis, loop), whole)->is_declared_here))
    return false;
  FOR_EACH(use, usage_of(analysis, stmt)->uses) {
    if (use->is_written && use->variable != whole) return false;
  }
  return true;
}

/* Whether the two accesses meet at most once, in the order in which they are written. */
static bool meet_once(Analysis *analysis, const Stmt *loop, const Access *a, const Access *b) {
  for (const Stmt *stmt = a->stmt; stmt != loop; stmt = stmt->parent)
    if (is_loop(stmt) && is_inside(b->stmt, stmt) &&
        loop_dependence(analysis, stmt)->verdict != INDEPENDENT)
      return false;
  return true;
}

/* Whether a later read gets just what the write stored, so that a variable can carry that. */
static bool can_forward(Analysis *analysis, const Access *write, const Access *read) {
  const Stmt *block = write->stmt->parent;
  if (block->kind != STMT_BLOCK || !is_inside(read->stmt, block) ||
      !same_expr(write->expr, read->expr) || !is_arithmetic(write->expr->type) ||
      (write->expr->kind == EXPR_MEMBER && write->expr->field->is_bit_field))
    return false;
  FOR_EACH(later, block->statements) {
    if (later->span.begin < write->stmt->span.end) continue;
    FOR_EACH(part, usage_of_expr(analysis, write->expr)->uses) {
      const Use *use = find_use(usage_of(analysis, later), part->variable);
      if (use && use->is_written && is_plain(part->variable->type)) return false;
    }
  }
  return true;
}

static bool note_uncopyable_stmt(void *found, Stmt *stmt) {
  *(bool *)found |= stmt->kind == STMT_LABEL || stmt->kind == STMT_STANDALONE ||
                    (stmt->kind == STMT_DECLARE && has_static_storage(stmt->variable));
  if (!stmt->directive) return true;
  FOR_EACH(clause, stmt->directive->clauses)
    FOR_EACH(item, clause->items)
      *(bool *)found |= item->bounds.count || !is_plain(item->variable->type);
  return true;
}

static bool note_uncopyable_expr(void *found, Expr *expr) {
  *(bool *)found |= expr->kind == EXPR_STATEMENTS;
  return true;
}

static bool is_outer_scalar(const Use *use) {
  return use->is_written && !use->is_declared_here && is_plain(use->variable->type);
}

DryRunPlace place_dry_run(Analysis *analysis, const Stmt *loop) {
  const Usage *usage = usage_of(analysis, loop);
  bool is_impossible = usage->has_ordered_effect || usage->written_globals.count ||
                       loop_scalars(analysis, loop)->carried.count;
  walk_stmt(&(Visitor){note_uncopyable_stmt, note_uncopyable_expr, &is_impossible}, loop);
  FOR_EACH(use, usage->uses) {
    is_impossible |= is_outer_scalar(use) && LIST_HAS(usage->globals, use->variable);
  }
  if (is_impossible) return DRY_RUN_IMPOSSIBLE;
  bool can_follow = true, can_lead = true;
  AccessList accesses = accesses_in(analysis, loop);
  FOR_EACH(write, accesses) {
    if (!write->is_write) continue;
    const Use *base = write->base ? find_use(usage, write->base) : NULL;
    if (base && base->is_declared_here && base->variable->type->kind != TYPE_POINTER) continue;
    if (!base || !is_lasting_store(analysis, loop, write->stmt) ||
        write->expr != operand(write->stmt->expr, 0))
      return DRY_RUN_IMPOSSIBLE;
    FOR_EACH(read, accesses) {
      if (!read->is_read || read->base != write->base) continue;
      bool is_ordered = meet_once(analysis, loop, write, read);
      bool is_later = write->stmt->span.end <= read->stmt->span.begin;
      can_follow &= (is_ordered && is_later) || is_lasting_store(analysis, loop, read->stmt);
      can_lead &= is_ordered && (!is_later || can_forward(analysis, write, read));
    }
  }
  return can_follow ? DRY_RUN_AFTER : can_lead ? DRY_RUN_BEFORE : DRY_RUN_IMPOSSIBLE;
}

/* Turns the copy of a store into a variable that the rest of its block reads instead. */
static void forward(Arena *arena, Stmt *store, Function *function) {
  Expr *target = operand(store->expr, 0);
  Stmt *block = store->parent;
  Variable model = {.name = "stored", .type = target->type, .location = store->location};
  Variable *value = local_like(arena, &model, "value", function);
  Stmt *declared = declaration(arena, store, value, store->expr->op ? target : NULL);
  StmtList statements = block->statements;
  block->statements = (StmtList){0};
  FOR_EACH(stmt, statements) {
    if (stmt == store) append(arena, block, declared);
    if (declared->parent) replace_with_variable(arena, stmt, target, value);
    append(arena, block, stmt);
  }
}

static bool disown(void *context, Stmt *stmt) {
  (void)context;
  stmt->original = NULL, stmt->directive = NULL;
  return true;
}

static Expr *copied(void *arena, const Expr *expr) { return copy_expr(arena, expr); }

Stmt *dry_run(Arena *arena, Analysis *analysis, const Stmt *loop, DryRunPlace place,
              Function *function) {
  Map copies = {0};
  Stmt *copy = copy_stmt(arena, loop, &copies),
       *block = stmt_beside(arena, loop, STMT_BLOCK, NULL, NULL);
  walk_stmt(&(Visitor){.stmt = disown}, copy);
  StmtList statements = find_statements(arena, loop->body, STMT_EXPRESSION);
  FOR_EACH(stmt, statements) {
    Stmt *store = map_get(&copies, stmt);
    if (!is_lasting_store(analysis, loop, stmt) || operand(store->expr, 0)->kind == EXPR_VARIABLE)
      continue;
    if (place == DRY_RUN_BEFORE && store->parent->kind == STMT_BLOCK &&
        is_arithmetic(store->expr->type))
      forward(arena, store, function);
    else
      store->kind = STMT_BLOCK, store->expr = NULL;
  }
  rewrite_stmt(arena, copy, copied, arena);
  FOR_EACH(use, usage_of(analysis, loop)->uses) {
    Variable *variable = use->variable;
    bool is_result = false;
    FOR_EACH(reduction, loop_scalars(analysis, loop)->reductions)
      is_result |= reduction.variable == variable && is_restarting(reduction.op);
    if (!is_outer_scalar(use) || is_result) continue;
    Variable *own = local_like(arena, variable, "again", function);
    Expr *start = is_live_into(analysis, loop, variable) ? variable_expr(arena, variable) : NULL;
    append(arena, block, declaration(arena, loop, own, start));
    rename_variable(arena, copy, variable, own);
  }
  append(arena, block, copy);
  return block;
}
