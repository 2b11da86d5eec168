/* Where each thread walks a line that is contiguous in memory, as in a solve along x, neighbouring
 * lanes are a row apart. So they copy each other's lines through shared memory, a chunk at a time.
 */
#include "analysis/footprints/footprint.h"
#include "analysis/uses/syntax.h"
#include "ir/rewrite.h"
#include "ir/walk.h"
#include "plan/cost.h"
#include "schedule/stages/stages.h"

static bool has_jump(Arena *arena, const Stmt *loop) {
  StmtList inside = all_statements(arena, loop->body);
  FOR_EACH(stmt, inside) {
    if ((stmt->kind == STMT_BREAK || stmt->kind == STMT_CONTINUE) && jump_target(stmt) == loop)
      return true;
  }
  return false;
}

/* Lanes can help each other only where all come, equally often. */
static bool is_reached_by_all(const Context *context, const Nest *nest, const Stmt *stmt) {
  for (; stmt != nest->body; stmt = stmt->parent) {
    const Stmt *parent = stmt->parent;
    if (!parent) return false;
    if (parent->kind == STMT_BLOCK) continue;
    if (parent->kind != STMT_FOR || has_jump(context->arena, parent) ||
        !has_fixed_trips(context->analysis, parent, nest->loops.items[0], &(Expr *){0}))
      return false;
  }
  return true;
}

static Expr *first_of_sweep(void *context, const Expr *expr) {
  const Neighbour *anchor = context;
  FOR_EACH(sweep, anchor->sweeps) {
    if (is_variable(expr, sweep.loop->form->index)) return sweep.loop->form->first;
  }
  return NULL;
}

/* The line's element at distance 0, if that can be spelled before the loop. Otherwise null. */
static Expr *anchor_of(const Context *context, const Cluster *line, const Stmt *loop) {
  Expr *anchor = rewrite_expr(context->arena, line->anchor->access->expr, first_of_sweep,
                              (void *)line->anchor);
  return is_repeatable(context, anchor) && depends_only_on_index(context, anchor, loop) ? anchor
                                                                                        : NULL;
}

static bool is_worth_staging(const Tuning *tuning, const Cluster *line) {
  const Context *context = tuning->context;
  const Stmt *lanes = LIST_LAST(tuning->kernel->top->nest.order);
  return access_stride(context->analysis, line->anchor->access, lanes) >= STRIDE_LARGE &&
         (!line->unit || launcher_knows(context, variable_expr(context->arena, line->unit),
                                        tuning->kernel->statements));
}

static void stage_loop(Tuning *tuning, const Stmt *loop) {
  const Context *context = tuning->context;
  Kernel *kernel = tuning->kernel;
  const Nest *nest = &kernel->top->nest;
  Expr *extent;
  if (!can_run_behind_loads(tuning, loop) || !is_reached_by_all(context, nest, loop) ||
      !has_fixed_trips(context->analysis, loop, nest->loops.items[0], &extent))
    return;
  ClusterList found = lines_in(context->analysis, loop), lines = {0};
  FOR_EACH(line, found) {
    if (is_in_device_memory(tuning, line->array) && anchor_of(context, line, loop) &&
        is_worth_staging(tuning, line))
      LIST_ADD(context->arena, lines, line);
  }
  int strided = 0;
  AccessList accesses = accesses_in(context->analysis, loop->body);
  FOR_EACH(access, accesses)
    strided += access_stride(context->analysis, access, LIST_LAST(nest->order)) >= STRIDE_LARGE;
  Chunk chunk = choose_chunk(context, loop->body, strided, &lines);
  if (chunk.bytes > kernel->line_bytes) kernel->line_bytes = chunk.bytes;
  FOR_EACH(line, lines) {
    Stage *stage =
        add_cluster_stage(tuning, line, line->is_written ? STAGE_WRITE_BACK : STAGE_READ, loop);
    stage->anchor = anchor_of(context, line, loop), stage->edge = chunk.trips;
    if (line->unit) LIST_ADD_ONCE(context->arena, tuning->units, line->unit);
  }
  if (lines.count && extent && !constant_trips(loop) &&
      launcher_knows(context, extent, kernel->statements) &&
      (!tuning->longest_line || !same_expr(tuning->longest_line, extent)))
    tuning->longest_line = tuning->longest_line ? binary_expr(context->arena, OP_MAX, long_type(),
                                                              tuning->longest_line, extent)
                                                : extent;
}

bool stage_lines(Tuning *tuning) {
  const Context *context = tuning->context;
  const Stmt *body = tuning->kernel->top->nest.body;
  if (tuning->kernel->code.shared_bytes || has_crossing_jump(context, body) ||
      find_statements(context->arena, body, STMT_LABEL).count)
    return false;
  StmtList loops = find_statements(context->arena, body, STMT_FOR);
  FOR_EACH(loop, loops) stage_loop(tuning, loop);
  /* An odd number of the widest elements keeps them aligned, and lanes in different banks. */
  long widest = 0;
  FOR_EACH(stage, tuning->kernel->stages) {
    if (stage->cluster->type->size > widest) widest = stage->cluster->type->size;
  }
  tuning->kernel->line_bytes |= (int)widest;
  return widest;
}
