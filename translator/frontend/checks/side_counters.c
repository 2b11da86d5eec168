/* for (i = 0, k = 5; i < n; i++, k += 2) is a counted loop over i, with `k = 5` before it and
 * `k += 2` at the end of its body. */
#include "frontend/checks/checks.h"

#include "ir/walk.h"

static void list_steps(Arena *arena, const Stmt *model, Expr *expr, StmtList *parts) {
  if (expr->kind == EXPR_BINARY && expr->op == OP_COMMA) {
    FOR_EACH(side, expr->operands) list_steps(arena, model, side, parts);
    return;
  }
  LIST_ADD(arena, *parts,
           NEW(arena, Stmt, .kind = STMT_EXPRESSION, .location = expr->location,
               .span = model->span, .expr = expr));
}

static Variable *variable_set_by(const Stmt *part) {
  if (part->kind == STMT_DECLARE) return part->variable;
  const Expr *expr = part->expr;
  bool is_store = expr && (expr->kind == EXPR_ASSIGN || expr->kind == EXPR_INCREMENT);
  return is_store && operand(expr, 0)->kind == EXPR_VARIABLE ? operand(expr, 0)->variable : NULL;
}

/* Takes the index's part out of the list. Null if the others cannot be moved past it. */
static Stmt *take_part(Arena *arena, const Stmt *loop, Variable *index, StmtList *parts) {
  Stmt *own = NULL;
  StmtList others = {0};
  FOR_EACH(part, *parts) {
    if (!own && variable_set_by(part) == index)
      own = part;
    else
      LIST_ADD(arena, others, part);
  }
  FOR_EACH(other, others) {
    Variable *variable = variable_set_by(other);
    if (!own || !variable || count_names(arena, other, index) ||
        count_names(arena, own, variable) ||
        find_item(covering_directive(loop), CLAUSE_PRIVATE, variable, NULL) ||
        find_item(covering_directive(loop), CLAUSE_REDUCTION, variable, NULL))
      return NULL;
  }
  *parts = others;
  return own;
}

static Stmt *block_of(Arena *arena, const Stmt *model, StmtList statements) {
  return NEW(arena, Stmt, .kind = STMT_BLOCK, .location = model->location, .span = model->span,
             .parent = model->parent, .statements = statements);
}

static bool count_by(Arena *arena, Stmt *loop, Variable *index, StmtList starts, StmtList steps) {
  Stmt *start = take_part(arena, loop, index, &starts),
       *step = take_part(arena, loop, index, &steps);
  if (!start || !step) return false;
  StmtList trip = {0}, jumps = find_statements(arena, loop->body, STMT_CONTINUE);
  FOR_EACH(jump, jumps) {
    if (steps.count && jump_target(jump) == loop) return false;
  }
  LIST_ADD(arena, trip, loop->body);
  FOR_EACH(other, steps) LIST_ADD(arena, trip, other);
  Stmt counted = *loop;
  counted.statements = (StmtList){0};
  LIST_ADD(arena, counted.statements, start);
  counted.step = step->expr;
  counted.body = block_of(arena, loop->body, trip);
  const char *why;
  if (!(counted.form = find_loop_form(arena, &counted, &why))) return false;

  *loop = counted;
  start->parent = loop;
  FOR_EACH(stmt, trip) stmt->parent = loop->body;
  LIST_ADD(arena, starts, loop);
  Stmt *block = block_of(arena, loop, starts), *parent = loop->parent;
  if (parent->body == loop) parent->body = block;
  if (parent->otherwise == loop) parent->otherwise = block;
  FOR_EACH(child, parent->statements) {
    if (child == loop) parent->statements.items[child_index] = block;
  }
  FOR_EACH(stmt, starts) stmt->parent = block;
  return true;
}

void move_side_counters(Arena *arena, Stmt *loop) {
  StmtList starts = {0}, steps = {0};
  if (!loop->step) return;
  FOR_EACH(part, loop->statements) {
    if (part->kind == STMT_EXPRESSION)
      list_steps(arena, part, part->expr, &starts);
    else
      LIST_ADD(arena, starts, part);
  }
  list_steps(arena, loop->body, loop->step, &steps);
  FOR_EACH(step, steps) {
    Variable *index = variable_set_by(step);
    if (index && starts.count + steps.count > 2 && count_by(arena, loop, index, starts, steps))
      return;
  }
}
