/* How a launcher has the region's variables, and the bounds of their memory. */
#include "emit/kernel/launch.h"

#include "resolve/scope.h"

bool lives_on_device(const Launcher *launcher, const Variable *variable) {
  return map_get(&launcher->plan->resident, variable);
}

bool is_moved(const Launcher *launcher, const Variable *variable) {
  return is_spilled(launcher->plan, variable) || LIST_HAS(launcher->plan->borrowed, variable);
}

bool is_passed_by_value(const Capture *capture) {
  return capture->passing == PASS_VALUE || capture->passing == PASS_CURRENT_VALUE;
}

static void measure(Launcher *launcher, Variable *variable) {
  if (variable) LIST_ADD_ONCE(launcher->arena, launcher->measured, variable);
}

void note_measured(Launcher *launcher, VariablePairList pairs) {
  FOR_EACH(pair, pairs) measure(launcher, pair.first), measure(launcher, pair.second);
}

void note_variants(Launcher *launcher, const Launch *launch) {
  FOR_EACH(variant, launch->variants) {
    const Kernel *kernel = variant.kernel;
    note_measured(launcher, variant.disjoint);
    FOR_EACH(stage, kernel->stages) {
      measure(launcher, stage->array);
      measure(launcher, record_array(stage));
      if (kernel->march.lanes) measure(launcher, stage->cluster->array);
    }
    measure(launcher, kernel->walked);
    int slots = kernel->code.scratch.count + kernel->code.totals.count +
                (kernel->is_split || kernel->has_parts);
    if (slots > launcher->slots) launcher->slots = slots;
  }
}

bool is_bounded(const Launcher *launcher, const Variable *variable) {
  if (!LIST_HAS(launcher->measured, variable) || is_moved(launcher, variable) ||
      is_passed_by_value(find_capture(launcher->plan->region, variable)))
    return false;
  return variable->type->kind == TYPE_ARRAY || !lives_on_device(launcher, variable);
}

const char *name_bounds(Launcher *launcher, const Variable *variable) {
  Printer *printer = launcher->printer;
  const char *name = variable_name(printer, variable);
  if (is_bounded(launcher, variable))
    print_variable_as(printer, variable, TEXT(launcher, "%s.address", name));
  else
    name = fresh_name(printer, TEXT(launcher, "%s_bounds", name));
  map_put(launcher->arena, &launcher->bounds, variable, name);
  return name;
}

const char *passed_text(const Launcher *launcher, const Variable *variable) {
  const char *bounds = map_get(&launcher->bounds, variable);
  return bounds && is_bounded(launcher, variable) ? bounds
                                                  : variable_name(launcher->printer, variable);
}

bool is_value_of(const Version *version, const Variable *variable) {
  if (version)
    FOR_EACH(value, version->values) {
      if (value.variable == variable) return true;
    }
  return false;
}
