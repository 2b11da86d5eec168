/* A loop may be no group, as each trip has pointers or elements of its own, while its body is one.
 * If nothing in the loop reads what that leaves for the host, as with h[k] = dot(v[k], w), the
 * results can arrive when the loop is over. */
#include "group/builder.h"

#include "ir/queries.h"
#include "ir/walk.h"

typedef struct {
  const Builder *builder;
  const Cell *result;
  bool is_seen;
} Watch;

static bool note_use(void *context, Expr *expr) {
  Watch *watch = context;
  const Cell *result = watch->result;
  bool is_memory = expr->kind == EXPR_VARIABLE ? is_exposed(expr->variable) : is_lvalue(expr);
  watch->is_seen |= expr->kind == EXPR_CALL || expr->kind == EXPR_STATEMENTS ||
                    expr->kind == EXPR_UNSUPPORTED || expr->type->is_volatile ||
                    is_variable(expr, result->variable) ||
                    (is_memory && is_scalar(expr->type) && is_exposed(result->variable) &&
                     may_overlap(watch->builder, expr, place_of_cell(watch->builder, result)));
  return true;
}

static bool is_result(const Builder *builder, const Cell *cell) {
  FOR_EACH(output, builder->group->outputs) {
    if (output.target == cell->variable)
      return find_capture(builder->group->region, output.variable);
  }
  return false;
}

static bool can_be_late(const Builder *builder, const Stmt *loop, const Cell *result) {
  Watch watch = {builder, result, .is_seen = result->is_read_first || !result->is_surely_changed};
  walk_expr(&(Visitor){.expr = note_use, .context = &watch}, loop->expr);
  walk_expr(&(Visitor){.expr = note_use, .context = &watch}, loop->step);
  FOR_EACH(cell, builder->all_cells) {
    if (cell->is_outer && is_exposed(cell->variable) && !is_result(builder, cell))
      watch.is_seen |=
          is_exposed(result->variable) &&
          may_overlap(builder, place_of_cell(builder, cell), place_of_cell(builder, result));
  }
  return !watch.is_seen;
}

bool can_deliver_late(const Builder *builder, const Stmt *loop) {
  int results = 0;
  FOR_EACH(cell, builder->all_cells) {
    if (!is_result(builder, cell)) continue;
    if (!can_be_late(builder, loop, cell)) return false;
    results++;
  }
  return results;
}
