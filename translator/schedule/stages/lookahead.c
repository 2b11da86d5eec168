/* A thread that walks a line, as in a tridiagonal solve, waits for memory at every trip: the device
 * compiler starts no load before an earlier trip's store or division. So its loads are staged in
 * registers, some trips ahead. */
#include "analysis/footprints/footprint.h"
#include "ir/library.h"
#include "ir/queries.h"
#include "ir/walk.h"
#include "plan/cost.h"
#include "plan/loops/nests.h"
#include "schedule/stages/stages.h"

enum { WIDEST_WINDOW = 16 /* Two of the deepest stage's chunks. */ };

static bool can_run_as_lambda(const Tuning *tuning, const Stmt *loop) {
  const Context *context = tuning->context;
  const LoopForm *form = loop->form;
  long long step;
  if (!form || is_unrollable(loop) || has_crossing_jump(context, loop->body) ||
      find_statements(context->arena, loop->body, STMT_LABEL).count)
    return false;
  const Type *type = form->index->type;
  const LoopPlan *plan = map_get(&tuning->kernel->code.loops, loop);
  const Use *index = find_use(usage_of(context->analysis, loop), form->index);
  if (plan && (plan->levels || plan->privates.count > !index->is_declared_here)) return false;
  return type->kind == TYPE_INTEGER && type->size >= int_type()->size &&
         is_integer(form->limit->type) && constant_integer(form->step, &step) && step &&
         -WIDEST_WINDOW < step && step < WIDEST_WINDOW && loop->statements.count == 1 &&
         is_named_scalar(index) && is_repeatable(context, form->first) &&
         is_repeatable(context, form->limit) && is_fixed_in(context, form->limit, loop) &&
         keeps_loads(context, form->limit, loop) &&
         (index->is_declared_here || !is_live_out(context, loop, form->index));
}

bool can_run_behind_loads(const Tuning *tuning, const Stmt *loop) {
  const Context *context = tuning->context;
  return can_run_as_lambda(tuning, loop) && !work_of(context, loop->body).has_long_loop &&
         !usage_of(context->analysis, loop)->has_ordered_effect;
}

/* Whether the load can be made outside its statement, for any trip. */
static bool can_move(const Context *context, const Access *load, const Stmt *loop) {
  const Stmt *stmt = load->stmt;
  const Expr *expr = load->expr;
  if ((stmt != loop->body && stmt->parent != loop->body) ||
      (stmt->kind != STMT_EXPRESSION && stmt->kind != STMT_DECLARE) || !stmt->expr ||
      (stmt != loop->body && loop->body->kind != STMT_BLOCK) ||
      !is_always_evaluated(stmt->expr, expr) || (load->is_write && !is_plain_update(load)) ||
      !is_plain_number(expr->type) || expr->type->is_volatile || may_be_unaligned(expr) ||
      source_bit_field(expr) || !is_repeatable(context, expr))
    return false;
  return depends_only_on_index(context, expr, loop);
}

/* The trips in a chunk of the loop's staged lines, or 0. Notes the accesses that those serve. */
static int chunk_of(const Tuning *tuning, const Stmt *loop, Map *in_lines) {
  int chunk = 0;
  FOR_EACH(stage, tuning->kernel->stages) {
    if (stage->along != loop) continue;
    chunk = stage->edge;
    FOR_EACH(neighbour, stage->cluster->neighbours)
      map_put(tuning->context->arena, in_lines, neighbour.access, stage);
  }
  return chunk;
}

static void stage_loop(Tuning *tuning, const Stmt *loop) {
  const Context *context = tuning->context;
  const Stmt *lanes = LIST_LAST(tuning->kernel->top->nest.order);
  if (!can_run_behind_loads(tuning, loop)) return;
  Map in_lines = {0};
  int chunk = chunk_of(tuning, loop, &in_lines);
  VariableList nonzero = {0};
  AccessList loads = loads_ahead_of_stores(context->analysis, loop, WIDEST_WINDOW, &nonzero);
  Stage stage = {0};
  FOR_EACH(load, loads) {
    /* What all lanes read alike stays in the cache. A thread's own array only looks so. */
    bool is_own = !find_capture(context->region, load->base) || load->is_write ||
                  find_use(usage_of(context->analysis, lanes), load->base)->is_written;
    if (!map_get(&in_lines, load) && can_move(context, load, loop) &&
        (is_own || access_stride(context->analysis, load, lanes) != STRIDE_NONE)) {
      add_to_group(context->arena, &stage.references, load->expr);
      if (2 * staged_bytes(&stage) > MOST_HELD_BYTES) stage.references.count--;
    }
  }
  int depth = lookahead_depth(context, loop->body, staged_bytes(&stage));
  FOR_EACH(variable, nonzero) {
    if (!launcher_knows(context, variable_expr(context->arena, variable),
                        tuning->kernel->statements))
      depth = 0;
  }
  if (chunk && depth > chunk) depth = chunk;
  if (chunk || depth)
    LIST_ADD(context->arena, tuning->kernel->axes,
             (Axis){loop, AXIS_ORDERED, depth ? depth : trips_at_once(context, loop->body, chunk)});
  if (!depth) return;
  Stage *added = add_stage(tuning, STAGE_REGISTERS, STAGE_READ);
  added->along = loop, added->references = stage.references;
  FOR_EACH(variable, nonzero) LIST_ADD_ONCE(context->arena, tuning->nonzero, variable);
}

bool stage_lookahead(Tuning *tuning) {
  int before = tuning->kernel->stages.count;
  StmtList loops =
      find_statements(tuning->context->arena, tuning->kernel->top->nest.body, STMT_FOR);
  if (tuning->are_arrays_apart)
    FOR_EACH(loop, loops) stage_loop(tuning, loop);
  return tuning->kernel->stages.count > before;
}
