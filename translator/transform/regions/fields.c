/* Fields are often a table of pointers, which a short loop goes through at each point, as in
 * s->u[m][i]. Written out, each field has a pointer of its own, which can be hoisted. */
#include "analysis/footprints/footprint.h"
#include "analysis/uses/syntax.h"
#include "ir/queries.h"
#include "ir/walk.h"
#include "transform/regions/transform.h"
#include "transform/unroll.h"

enum { MOST_FIELDS = 27 };

/* A variable of the region, or what constant subscripts and members lead to from one. */
static bool is_fixed_place(const Version *version, const Expr *expr) {
  for (; expr->kind != EXPR_VARIABLE; expr = operand(expr, 0)) {
    bool is_step = expr->kind == EXPR_SUBSCRIPT
                       ? constant_integer(operand(expr, 1), &(long long){0})
                       : expr->kind == EXPR_MEMBER || expr->kind == EXPR_DEREFERENCE ||
                             expr->kind == EXPR_CONVERT;
    if (!is_step) return false;
  }
  return find_capture(version->region, expr->variable);
}

static bool picks_fields(const Version *version, const Stmt *loop) {
  Arena *arena = version->arena;
  const Stmt *outer = loop->parent;
  while (outer != version->construct && !is_loop(outer)) outer = outer->parent;
  const Directive *directive = covering_directive(loop);
  if (!is_loop(outer) || !constant_trips(loop) || constant_trips(loop) > MOST_FIELDS ||
      (directive && (!find_clause(directive, CLAUSE_SEQ) || directive->clauses.count > 1 ||
                     loop->statements.items[0]->kind != STMT_DECLARE)))
    return false;
  StmtList inner_loops = find_statements(arena, loop->body, STMT_FOR);
  FOR_EACH(inner, inner_loops) {
    if (inner->directive || !most_trips(inner) || most_trips(inner) > MOST_FIELDS) return false;
  }
  ExprList elements = find_expressions(arena, loop->body, EXPR_SUBSCRIPT);
  FOR_EACH(element, elements) {
    if (element->type->kind == TYPE_POINTER &&
        is_variable(without_conversions(operand(element, 1)), loop->form->index) &&
        is_fixed_place(version, operand(element, 0)))
      return true;
  }
  return false;
}

bool write_out_fields(Version *version) {
  bool is_changed = false;
  StmtList loops = find_statements(version->arena, version->construct, STMT_FOR);
  while (loops.count--) { /* Inner ones first, since a loop is replaced by copies. */
    Stmt *loop = loops.items[loops.count];
    if (!picks_fields(version, loop) || !unroll_loop(version, loop)) continue;
    note_step(version, loop->location,
              "unrolled: the loop over '%s' is written out, for a pointer each",
              loop->form->index->name);
    is_changed = true;
  }
  return is_changed;
}
