#include "emit/kernel/launch.h"

#include <string.h>

enum { REDUCTION_WAVES = 4 };

/* One variant being printed. */
typedef struct {
  Launcher *launcher;
  Printer *printer;
  Arena *arena;
  const Variant *variant;
  const Kernel *kernel;
  const char *handle, *shape, *trips;
} Call;

static const char *argument_text(const Call *call, const Variable *variable) {
  return map_get(&call->launcher->bounds, variable);
}

static const char *count_text(const Call *call) {
  return call->kernel->knows_trips ? TEXT(call, "%s.count", call->trips) : "acc::unknown";
}

void add_overlap_tests(const Launcher *launcher, VariablePairList pairs, StringList *tests) {
  VariableList done = {0};
  FOR_EACH(pair, pairs) {
    if (LIST_HAS(done, pair.first)) continue;
    LIST_ADD(launcher->arena, done, pair.first);
    StringList arguments = {0};
    LIST_ADD(launcher->arena, arguments, map_get(&launcher->bounds, pair.first));
    FOR_EACH(other, pairs) {
      if (other.first == pair.first)
        LIST_ADD(launcher->arena, arguments, map_get(&launcher->bounds, other.second));
    }
    LIST_ADD(launcher->arena, *tests,
             TEXT(launcher, "acc::apart(%s)", join_strings(launcher->arena, arguments, ", ")));
  }
}

static void add_form_tests(const Call *call, StringList *tests) {
  const Kernel *kernel = call->kernel;
  bool has_layers = kernel->form == FORM_TRANSPOSED && layer_loops(&kernel->top->nest).count;
  if (kernel->form == FORM_TILES || kernel->form == FORM_TRANSPOSED)
    LIST_ADD(call->arena, *tests,
             TEXT(call, "acc::fills_%s(%s)", has_layers ? "layered_tiles" : "tiles", call->trips));
  if (kernel->form == FORM_TILES && kernel->top->nest.loops.count > 1 && !kernel->bins)
    LIST_ADD(call->arena, *tests,
             TEXT(call, "acc::can_spare_threads(%s, %s, %d)", call->handle, count_text(call),
                  kernel->run));
  if (kernel->form == FORM_CONTRACTION)
    LIST_ADD(call->arena, *tests,
             TEXT(call, "acc::suits_contraction<%d>(%s, %s, %s)", call->variant->square,
                  call->handle, call->trips, range_text(call->printer, kernel->contraction.loop)));
  if (kernel->bins)
    LIST_ADD(call->arena, *tests,
             TEXT(call, "acc::suits_bins<%s>(%s, %s, %s)",
                  type_text(call->printer, bin_type(kernel)), call->handle,
                  argument_text(call, kernel->bins), count_text(call)));
}

static StringList tests_of(const Call *call) {
  StringList tests = {0}, aligned = {0};
  add_form_tests(call, &tests);
  FOR_EACH(condition, call->variant->conditions)
    LIST_ADD(call->arena, tests, operand_text(call->printer, condition));
  add_overlap_tests(call->launcher, call->variant->disjoint, &tests);
  FOR_EACH(parameter, call->kernel->parameters) {
    if (parameter->is_aligned && call->variant->is_tuned)
      LIST_ADD(call->arena, aligned, variable_name(call->printer, parameter->variable));
  }
  if (aligned.count)
    LIST_ADD(call->arena, tests,
             TEXT(call, "acc::aligned_16(%s)", join_strings(call->arena, aligned, ", ")));
  return tests;
}

static const char *inner_trips_text(const Call *call) {
  const Kernel *kernel = call->kernel;
  if (kernel->inner) return TEXT(call, "%s.count", nest_text(call->printer, kernel->inner));
  if (!kernel->walked) return "acc::usual_trips";
  return TEXT(call, "acc::mean_trips(%s, sizeof *%s, %s)", argument_text(call, kernel->walked),
              variable_name(call->printer, kernel->walked), count_text(call));
}

static const char *gangs_text(const Call *call) {
  const Kernel *kernel = call->kernel;
  StringList counts = {0};
  FOR_EACH(count, kernel->gangs) LIST_ADD(call->arena, counts, expr_text(call->printer, count));
  if (counts.count) return join_strings(call->arena, counts, ", ");
  if (kernel->knows_trips) return count_text(call);
  return kernel->top || kernel->has_many_gangs ? TEXT(call, "acc::enough_gangs(%s)", call->handle)
                                               : "1";
}

static const char *shape_text(const Call *call) {
  const Kernel *kernel = call->kernel;
  const char *handle = call->handle;
  switch (kernel->form) {
  case FORM_SERIAL: return "acc::serial_shape()";
  case FORM_GANGS:
    return TEXT(call, "acc::gang_shape(%s, acc::%s, %s)", handle,
                kernel->code.has_workers ? "with_workers" : "one_worker", gangs_text(call));
  case FORM_FLAT:
    return TEXT(call, "acc::flat_shape(%s, %s, %d)", handle, count_text(call), kernel->top->unroll);
  case FORM_TEAMS:
    return TEXT(call, "acc::team_shape(%s, %s, %s, acc::%s)", handle, count_text(call),
                inner_trips_text(call),
                kernel->code.has_worker_storage ? "whole_warps"
                : kernel->is_inner_contiguous   ? "coalescing_lanes"
                                                : "fewest_lanes");
  case FORM_COLUMNS:
    return TEXT(call, "acc::column_shape(%s, %s, %s)", handle, count_text(call),
                inner_trips_text(call));
  case FORM_TILES:
    return TEXT(call, "acc::tile_shape<%d>(%s, %s)", kernel->run, handle, call->trips);
  case FORM_TRANSPOSED:
    return TEXT(call, "acc::transposed_shape<%s>(%s)",
                value_type_text(call->printer, kernel->transposed.items[0]->type), call->trips);
  case FORM_CONTRACTION: break;
  }
  return TEXT(call, "acc::contraction_shape<%d>(%s)", call->variant->square, call->trips);
}

static const char *instance_text(const Call *call) {
  const Kernel *kernel = call->kernel;
  if (kernel->form == FORM_CONTRACTION)
    return TEXT(call, "%s<%d>", kernel->name, call->variant->square);
  return kernel->has_tuned_version
             ? TEXT(call, "%s<%s>", kernel->name, call->variant->is_tuned ? "true" : "false")
             : kernel->name;
}

static const char *leaves_text(const Call *call, Elements elements) {
  return elements.count ? operand_text(call->printer, elements.count) : "1";
}

static const char *teams_text(const Call *call, Team owner) {
  return TEXT(call, "%s.%s()", call->shape,
              owner == TEAM_GANG     ? "blocks"
              : owner == TEAM_WORKER ? "workers"
                                     : "threads");
}

static void print_limits(const Call *call) {
  const Kernel *kernel = call->kernel;
  Writer *out = call->printer->out;
  if (kernel->bins)
    write_line(out, "%s.shared_bytes = %s.lead() + %s.bytes();", call->shape,
               argument_text(call, kernel->bins), argument_text(call, kernel->bins));
  bool is_counted = kernel->gangs.count || kernel->form == FORM_SERIAL;
  if (!is_counted && (kernel->bins || kernel->code.totals.count || kernel->code.scratch.count))
    write_line(out, "acc::limit_waves<%s>(%s, %s, %d);", instance_text(call), call->handle,
               call->shape, kernel->bins || kernel->code.scratch.count ? 1 : REDUCTION_WAVES);
  Demand demand = call->launcher->plan->demand;
  if (!is_counted && kernel->form != FORM_CONTRACTION && (demand.uses_heap || demand.calls_out))
    write_line(out, "acc::limit_to_heap(%s, %s);", call->handle, call->shape);
  FOR_EACH(private, kernel->code.scratch) {
    write_line(out, "acc::limit_memory(%s, %s, sizeof(%s) * %s);", call->shape,
               teams_text(call, private->owner), type_text(call->printer, private->elements.leaf),
               leaves_text(call, private->elements));
  }
}

static StringList arguments_of(const Call *call) {
  const Kernel *kernel = call->kernel;
  Printer *printer = call->printer;
  int slot = call->launcher->slots;
  StringList list = {0};
  LIST_ADD(call->arena, list,
           TEXT(call, "%s, \"%s\", %s, %s", call->handle, kernel->name, instance_text(call),
                call->shape));
  FOR_EACH(parameter, kernel->parameters) {
    const char *name = variable_name(printer, parameter->variable);
    if (parameter->kind != PARAMETER_LOCAL)
      LIST_ADD(call->arena, list,
               parameter->kind == PARAMETER_REFERENCE ? TEXT(call, "&%s", name) : name);
  }
  FOR_EACH(private, kernel->code.scratch) {
    LIST_ADD(call->arena, list,
             TEXT(call, "acc::make_copies<%s>(%s, %d, %s, %s)",
                  type_text(printer, private->elements.leaf), call->handle, slot++,
                  leaves_text(call, private->elements), teams_text(call, private->owner)));
  }
  FOR_EACH(total, kernel->code.totals) {
    const char *target = first_leaf_text(printer, variable_name(printer, total->variable),
                                         total->variable->type, total->elements);
    const char *count =
        total->elements.count ? TEXT(call, ", %s", expr_text(printer, total->elements.count)) : "";
    LIST_ADD(call->arena, list,
             TEXT(call, "acc::make_total<%s>(%s, %d, %s, %s%s)", reduction_text(total->op),
                  call->handle, slot++, call->shape, target, count));
  }
  FOR_EACH(uses, kernel->divisors) {
    LIST_ADD(call->arena, list, TEXT(call, "acc::divisor(%s)", expr_text(printer, uses.items[0])));
  }
  if (kernel->bins)
    LIST_ADD(call->arena, list,
             TEXT(call, "acc::make_bins<%s>(%s)", type_text(printer, bin_type(kernel)),
                  argument_text(call, kernel->bins)));
  return list;
}

static void print_run(const Call *call) {
  write_line(call->printer->out, "acc::shape %s = %s;", call->shape, shape_text(call));
  print_limits(call);
  write_list(call->printer->out, "acc::run(", arguments_of(call), ");");
}

static void print_test(Writer *out, StringList tests, bool is_first) {
  const char *start = is_first ? "if (" : "} else if (";
  out->depth -= !is_first;
  FOR_EACH(test, tests) {
    write_line(out, "%s%s%s", test_index ? "    " : start, test,
               test_index + 1 < tests.count ? " &&" : ") {");
  }
  out->depth++;
}

/* Variants may count different nests, so each new one gets a name of its own. */
static const char *print_trips(Launcher *launcher, const Kernel *kernel, Map *names) {
  if (!kernel->knows_trips) return NULL;
  const char *text = nest_text(launcher->printer, &kernel->top->nest);
  const char *name = map_get_text(names, text);
  if (name) return name;
  name = names->count ? fresh_name(launcher->printer, launcher->trips) : launcher->trips;
  map_put_text(launcher->arena, names, text, name);
  write_line(launcher->printer->out, "auto %s = %s;", name, text);
  return name;
}

static void print_else(Writer *out) {
  out->depth--;
  write_open(out, "} else {");
}

static void print_value(Launcher *launcher, LaunchValue value) {
  Printer *printer = launcher->printer;
  const Variable *variable = value.variable;
  write_line(printer->out, "%s = %s;",
             declaration_text(printer, variable->type, variable_name(printer, variable)),
             expr_text(printer, value.value));
}

void print_launch(Launcher *launcher, const Launch *launch) {
  Writer *out = launcher->printer->out;
  bool is_alone = launcher->plan->launches.count == 1 &&
                  launch->statements.items[0] == launcher->plan->region->construct->body;
  Map names = {0};
  if (!is_alone) write_open(out, "{");
  if (launch->version)
    FOR_EACH(value, launch->version->values) print_value(launcher, value);
  FOR_EACH(variant, launch->variants) print_trips(launcher, variant.kernel, &names);
  FOR_EACH(variant, launch->variants) {
    Call call = {launcher,        launcher->printer,
                 launcher->arena, &variant,
                 variant.kernel,  launcher->handle,
                 launcher->shape, print_trips(launcher, variant.kernel, &names)};
    if (variant_index + 1 < launch->variants.count || launch->is_optional)
      print_test(out, tests_of(&call), !variant_index);
    else if (variant_index)
      print_else(out);
    print_run(&call);
  }
  if (launch->is_optional) {
    print_else(out);
    print_plain_stmt(launcher->printer, launch->statements.items[0]);
  }
  if (launch->variants.count > 1 || launch->is_optional) write_close(out, "}");
  if (!is_alone) write_close(out, "}");
}
