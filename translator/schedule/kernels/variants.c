#include "schedule/kernels/variants.h"

#include "analysis/dependence/in_place.h"
#include "analysis/dependence/pairs.h"
#include "plan/loops/nests.h"
#include "schedule/kernels/parameters.h"
#include "schedule/stages/divisors.h"

enum { MOST_SAME_PAIRS = 64 }; /* Among more, none is looked for. */

bool knows_trips(const Context *context, const Nest *nest, StmtList statements) {
  FOR_EACH(loop, nest->loops) {
    if (!launcher_knows_trips(context, loop, statements)) return false;
  }
  return true;
}

Kernel *new_kernel(const Context *context, const CodeRequest *request) {
  Kernel *kernel = NEW(context->arena, Kernel, .team = request->team,
                       .statements = request->statements, .code = plan_code(context, request));
  if (request->top) {
    kernel->top = map_get(&kernel->code.loops, request->top->loops.items[0]);
    kernel->knows_trips = knows_trips(context, request->top, request->statements);
    FOR_EACH(loop, request->top->order)
      LIST_ADD(context->arena, kernel->axes, (Axis){loop, AXIS_PARALLEL, 1});
  }
  list_parameters(context, kernel);
  list_divisors(context, kernel);
  return kernel;
}

Kernel *one_thread_each(const Context *context, const Nest *nest) {
  CodeRequest request = {.top = nest, .top_levels = ALL_LEVELS};
  LIST_ADD(context->arena, request.statements, nest->loops.items[0]);
  return new_kernel(context, &request);
}

/* Programs often pass one array for both. */
static void allow_same(const Context *context, Variant *variant, VariablePair pair) {
  const Kernel *kernel = variant->kernel;
  Expr *condition = NULL;
  if (kernel->top && kernel->team == TEAM_THREAD && !kernel->top->nest.sunk.count &&
      may_update_in_place(context->analysis, kernel->top->nest.body, pair, &condition) &&
      can_check(context, &(Dependence){.condition = condition}))
    LIST_ADD(context->arena, variant->may_be_same, (SamePair){pair, condition});
}

static Variant with_checks(const Context *context, Kernel *kernel, VariablePairList overlaps) {
  PairSet seen = {0};
  Variant variant = {.kernel = kernel};
  FOR_EACH(plan, kernel->code.parallel_loops) {
    FOR_EACH(loop, plan->nest.loops) {
      const Dependence *dependence = needed_checks(context, loop);
      if (!dependence) continue;
      bool is_new = dependence->condition;
      FOR_EACH(known, variant.conditions)
        is_new = is_new && !same_expr(known, dependence->condition);
      if (is_new) LIST_ADD(context->arena, variant.conditions, dependence->condition);
      FOR_EACH(pair, dependence->disjoint)
        add_pair_once(context->arena, &seen, &variant.disjoint, pair);
    }
  }
  FOR_EACH(pair, overlaps) {
    int known = variant.disjoint.count;
    add_pair_once(context->arena, &seen, &variant.disjoint, pair);
    if (variant.disjoint.count > known && overlaps.count <= MOST_SAME_PAIRS)
      allow_same(context, &variant, pair);
  }
  return variant;
}

Variant variant_of(const Context *context, Kernel *kernel) {
  return with_checks(context, kernel, (VariablePairList){0});
}

Variant tuned_variant(const Context *context, Kernel *kernel, VariablePairList overlaps) {
  Variant variant = with_checks(context, kernel, overlaps);
  variant.is_tuned = true;
  return variant;
}
