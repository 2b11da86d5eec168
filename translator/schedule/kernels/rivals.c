/* A team fills the device, or coalesces an inner loop. Where the launcher sees that neither is
 * needed, a thread for each iteration spares the team's barriers and shuffles. */
#include "schedule/kernels/rivals.h"

#include "ir/walk.h"
#include "plan/cost.h"
#include "plan/loops/nests.h"
#include "schedule/kernels/parameters.h"
#include "schedule/kernels/rows.h"
#include "schedule/kernels/variants.h"
#include "schedule/stages/stages.h"

/* Whether an iteration reads the same few elements in each trip of a long loop. */
static bool is_reread(const Context *context, const Access *access, const Stmt *body) {
  int moving = 0, repeating = 0;
  for (const Stmt *loop = access->stmt; loop != body->parent; loop = loop->parent) {
    if (loop->kind != STMT_FOR || !loop->form) continue;
    bool moves = access_stride(context->analysis, access, loop) != STRIDE_NONE;
    moving += moves, repeating += !moves && !is_short(loop);
  }
  return !access->is_write && moving == 1 && repeating;
}

/* Null if a thread is never the better choice. */
static const Forgone *forgone_by_thread(const Context *context, const Kernel *teams) {
  const Nest *top = &teams->top->nest;
  if (!teams->knows_trips || teams->is_balanced || teams->code.shared_bytes ||
      teams->code.scratch.count || !is_enabled(context->program, "threads"))
    return NULL;
  Forgone *forgone = NEW(context->arena, Forgone, 0);
  bool is_counted = true;
  int reread = 0, streamed = 0;
  FOR_EACH(plan, teams->code.parallel_loops) {
    const Nest *inner = &plan->nest;
    if (plan == teams->top || plan->inside != TEAM_THREAD) continue;
    LIST_ADD(context->arena, forgone->nests, inner);
    is_counted = is_counted && knows_trips(context, inner, teams->statements);
    FOR_EACH(loop, inner->loops) is_counted = is_counted && !bounds_may_trap(context, loop);
    AccessList accesses = accesses_in(context->analysis, inner->body);
    FOR_EACH(access, accesses) {
      if (access_stride(context->analysis, access, LIST_LAST(top->order)) >= STRIDE_LARGE)
        *(is_reread(context, access, top->body) ? &reread : &streamed) += 1;
    }
  }
  bool has_lanes_inside = teams->is_inner_contiguous || teams->team == TEAM_GANG;
  if (has_lanes_inside && (!reread || streamed > 2 * reread || !is_counted)) return NULL;
  forgone->must_be_short = has_lanes_inside;
  if (!is_counted) forgone->nests.count = 0;
  return forgone;
}

void add_thread_variant(const Context *context, const Kernel *teams, VariantList *variants) {
  const Forgone *forgone = forgone_by_thread(context, teams);
  Kernel *kernel = forgone ? one_thread_each(context, &teams->top->nest) : NULL;
  if (!kernel || kernel->code.scratch.count) return;
  VariablePairList overlaps = {0};
  if (find_overlaps(context, kernel, &overlaps)) {
    restrict_pointers(context, kernel, RESTRICT_ALWAYS);
    align_struct_pointers(kernel);
  }
  LIST_ADD(context->arena, *variants, tuned_variant(context, kernel, overlaps));
  LIST_LAST(*variants).forgone = forgone;
}

Tuned tune_teams(const Context *context, const Nest *nest) {
  Tuned tuned = tune_nest(context, nest, true);
  if (!tuned.variants.count) return tuned;
  Variant alone = LIST_LAST(tuned.variants);
  Tuning tuning = {.context = context};
  if (!find_stage(alone.kernel, STAGE_SHARED, STAGE_ACCUMULATE) ||
      !(tuning.kernel = choose_teams(context, nest)) || tuning.kernel->code.scratch.count ||
      tuning.kernel->team == TEAM_COLUMN ||
      !find_overlaps(context, tuning.kernel, &tuning.overlaps))
    return tuned;
  VariableList scattered = scattered_arrays(&tuning);
  if (!scattered.count) return tuned;
  FOR_EACH(array, scattered) add_stage(&tuning, STAGE_SHARED, STAGE_ACCUMULATE)->array = array;
  restrict_pointers(context, tuning.kernel, RESTRICT_ALWAYS);

  /* Bins that are too large for the teams' small blocks are still left to lone threads. */
  Variant first = alone;
  first.forgone = forgone_by_thread(context, tuning.kernel);
  tuned.variants.count--;
  if (first.forgone) LIST_ADD(context->arena, tuned.variants, first);
  LIST_ADD(context->arena, tuned.variants, tuned_variant(context, tuning.kernel, tuning.overlaps));
  LIST_ADD(context->arena, tuned.variants, alone);
  return tuned;
}
