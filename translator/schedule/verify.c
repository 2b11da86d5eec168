/* What the emitters take for granted in a plan. */
#include "ir/verify.h"
#include "plan/plan.h"

static bool has_ordered_axis(const Kernel *kernel, const Stmt *loop) {
  FOR_EACH(axis, kernel->axes) {
    if (axis.loop == loop) return axis.kind == AXIS_ORDERED;
  }
  return false;
}

static const char *kernel_fault(const Kernel *kernel) {
  if (kernel->top)
    FOR_EACH(loop, kernel->top->nest.order) {
      if (loop_index >= kernel->axes.count || kernel->axes.items[loop_index].loop != loop)
        return "a loop of the nest has no axis in its place";
    }
  if (points_per_thread(kernel) > 1 && !kernel->is_tiled) return "a tile lies on no grid";
  if ((kernel->is_tiled || kernel->is_split) && !kernel->knows_trips)
    return "a grid needs trips that the launcher cannot count";
  FOR_EACH(stage, kernel->stages) {
    if (stage->along && !kernel->march.lanes && !kernel->record_bytes &&
        !has_ordered_axis(kernel, stage->along))
      return "a stage is refilled along no ordered axis";
  }
  return NULL;
}

static const char *launch_fault(const Launch *launch) {
  if (!launch->variants.count) return "a launch has no kernel";
  FOR_EACH(variant, launch->variants) {
    if (kernel_fault(variant.kernel)) return kernel_fault(variant.kernel);
  }
  const Variant *last = &LIST_LAST(launch->variants);
  bool may_not_apply = last->is_tuned || last->conditions.count || last->disjoint.count;
  return may_not_apply && !launch->is_optional ? "some inputs have no kernel" : NULL;
}

void verify_plan(const RegionPlan *plan) {
  FOR_EACH(launch, plan->launches) stop_at_fault(plan->region->name, launch_fault(launch));
  if (plan->fallback) verify_plan(plan->fallback);
}
