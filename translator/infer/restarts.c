#include "infer/restarts.h"

#include "infer/building.h"
#include "ir/queries.h"
#include "ir/rewrite.h"
#include "ir/walk.h"

static Expr *is_nan(Arena *arena, const Expr *value) {
  return binary_expr(arena, OP_NOT_EQUAL, int_type(), copy_expr(arena, value),
                     copy_expr(arena, value));
}

typedef struct {
  Arena *arena;
  Expr *name;
} Sticking;

static Expr *sticky_choice(void *context, const Expr *expr) {
  const Sticking *sticking = context;
  Arena *arena = sticking->arena;
  if (!mentions(expr, sticking->name)) return (Expr *)expr;
  Expr *copy = arena_copy(arena, expr, sizeof *expr);
  copy->operands = (ExprList){0};
  FOR_EACH(child, expr->operands) LIST_ADD(arena, copy->operands, sticky_choice(context, child));
  if (expr->kind == EXPR_CONDITIONAL && mentions(operand(expr, 0), sticking->name))
    copy->operands.items[0] =
        binary_expr(arena, OP_OR, int_type(), operand(copy, 0), is_nan(arena, operand(copy, 1)));
  return copy;
}

static void make_sticky(Arena *arena, Stmt *loop, Variable *variable) {
  rewrite_stmt(arena, loop, sticky_choice, &(Sticking){arena, variable_expr(arena, variable)});
}

/* No pass takes a `while` for a loop to share out, to weigh or to tell of. */
static void make_uncounted(Arena *arena, Stmt *loop) {
  loop->form = NULL;
  if (!loop->expr || !loop->step || find_statements(arena, loop, STMT_CONTINUE).count) return;
  Stmt *trip = stmt_beside(arena, loop, STMT_BLOCK, NULL, NULL);
  append(arena, trip, loop->body);
  append(arena, trip, stmt_beside(arena, loop, STMT_EXPRESSION, loop->step, NULL));
  append(arena, loop, stmt_beside(arena, loop, STMT_WHILE, loop->expr, trip));
  loop->kind = STMT_BLOCK, loop->expr = loop->step = NULL, loop->body = NULL;
}

/* if (s != s) s = value */
static Stmt *correction(Arena *arena, const Stmt *loop, Variable *variable, Variable *value) {
  return stmt_beside(arena, loop, STMT_IF, is_nan(arena, variable_expr(arena, variable)),
                     assignment(arena, loop, variable, variable_expr(arena, value)));
}

/* Runs `dry` in order if one of the variables is NaN. That NaN is a right start: either it was the
 * loop's own, or the loop met another and so forgot its start. */
static Stmt *replay_of(Arena *arena, Stmt *dry, VariableList variables, Function *function) {
  StmtList loops = find_statements(arena, dry, STMT_FOR);
  FOR_EACH(loop, loops) make_uncounted(arena, loop);
  Stmt *block = stmt_beside(arena, dry, STMT_BLOCK, NULL, NULL);
  Expr *test = NULL;
  VariableList owns = {0};
  FOR_EACH(variable, variables) {
    Variable *own = local_like(arena, variable, "in_order", function);
    LIST_ADD(arena, owns, own);
    append(arena, block, declaration(arena, dry, own, variable_expr(arena, variable)));
    rename_variable(arena, dry, variable, own);
    Expr *is_lost = is_nan(arena, variable_expr(arena, variable));
    test = test ? binary_expr(arena, OP_OR, int_type(), test, is_lost) : is_lost;
  }
  dry->is_replay = true;
  append(arena, block, dry);
  FOR_EACH(variable, variables)
    append(arena, block, correction(arena, dry, variable, owns.items[variable_index]));
  return stmt_beside(arena, dry, STMT_IF, test, block);
}

void plan_replay(Arena *arena, Analysis *analysis, Restart *restart, DryRunPlace place,
                 Function *function) {
  const Stmt *loop = restart->loop;
  Stmt *dry = dry_run(arena, analysis, loop, place, function);
  if (place == DRY_RUN_AFTER) {
    restart->after = replay_of(arena, dry, restart->variables, function);
    return;
  }
  /* The loop will destroy what it reads, so a parallel dry run must look for a NaN first. */
  Stmt *probe = dry_run(arena, analysis, loop, place, function);
  restart->before = stmt_beside(arena, loop, STMT_BLOCK, NULL, NULL);
  restart->after = stmt_beside(arena, loop, STMT_BLOCK, NULL, NULL);
  VariableList aheads = {0};
  FOR_EACH(variable, restart->variables) {
    Variable *ahead = local_like(arena, variable, "ahead", function);
    LIST_ADD(arena, aheads, ahead);
    append(arena, restart->before, declaration(arena, loop, ahead, variable_expr(arena, variable)));
    rename_variable(arena, dry, variable, ahead);
    rename_variable(arena, probe, variable, ahead);
    make_sticky(arena, probe, ahead);
    append(arena, restart->after, correction(arena, loop, variable, ahead));
  }
  append(arena, restart->before, probe);
  append(arena, restart->before, replay_of(arena, dry, aheads, function));
}

void apply_restart(Arena *arena, Restart restart) {
  FOR_EACH(variable, restart.variables) make_sticky(arena, restart.loop, variable);
  if (!restart.after) return;
  Stmt *block =
      restart.before ? restart.before : stmt_beside(arena, restart.loop, STMT_BLOCK, NULL, NULL);
  replace_stmt(restart.loop, block);
  append(arena, block, restart.loop);
  append(arena, block, restart.after);
  /* A combined construct no longer starts with its own loop. */
  if (restart.before && block->parent->kind == STMT_CONSTRUCT)
    block->parent->directive->is_combined = false;
}
