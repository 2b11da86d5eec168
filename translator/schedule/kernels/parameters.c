#include "schedule/kernels/parameters.h"

#include "analysis/dependence/pairs.h"
#include "analysis/trace/alias.h"
#include "analysis/uses/usage.h"
#include "plan/cost.h"
#include "resolve/device_checks.h"
#include "resolve/scope.h"
#include "schedule/code/code.h"

Parameter *find_parameter(const Kernel *kernel, const Variable *variable) {
  FOR_EACH(parameter, kernel->parameters) {
    if (parameter->variable == variable) return parameter;
  }
  return NULL;
}

static bool is_declared_by(const Kernel *kernel, const Variable *variable) {
  FOR_EACH(stmt, kernel->statements) {
    if (stmt->kind == STMT_DECLARE && stmt->variable == variable) return true;
  }
  return false;
}

static bool needs_value(const Context *context, const Kernel *kernel, const Variable *variable) {
  const Capture *capture = find_capture(context->region, variable);
  if (capture && capture->passing == PASS_NOTHING &&
      kernel->statements.items[0] == context->scope->body)
    return false;
  FOR_EACH(stmt, kernel->statements) {
    const Use *use = find_use(usage_of(context->analysis, stmt), variable);
    if (!use) continue;
    if (!use->is_written || use->is_address_taken ||
        is_live_into(context->analysis, stmt, variable))
      return true;
  }
  return variable->is_hidden;
}

static bool is_changed_by(const Context *context, const Kernel *kernel, const Variable *variable,
                          bool *escapes) {
  bool is_changed = false;
  FOR_EACH(stmt, kernel->statements) {
    const Use *use = find_use(usage_of(context->analysis, stmt), variable);
    if (!use) continue;
    is_changed |= use->is_written || use->is_target_written || use->is_declared_here;
    if (escapes) *escapes |= use->escapes || use->is_address_taken;
  }
  return is_changed;
}

static const Private *entry_for(const Kernel *kernel, const Variable *variable) {
  FOR_EACH(private, kernel->code.entry) {
    if (private->variable == variable) return private;
  }
  return NULL;
}

/* With its values in sight, the device compiler folds the subscripts of unrolled loops away. */
static bool is_table(const Context *context, const Kernel *kernel, Variable *variable) {
  const Type *element = innermost_element(variable->type);
  bool escapes = false;
  is_changed_by(context, kernel, variable, &escapes);
  return element->is_const && !element->is_volatile && is_plain_number(element) && !escapes &&
         variable->type->size > 0 && variable->type->size <= LARGEST_TABLE &&
         variable->constant_value && is_device_constant(context->arena, variable->constant_value) &&
         !entry_for(kernel, variable);
}

static void add_parameter(const Context *context, Kernel *kernel, Variable *variable) {
  const Private *entry = entry_for(kernel, variable);
  bool resident = is_resident(context, variable);
  if (find_parameter(kernel, variable) || (!resident && is_declared_by(kernel, variable))) return;
  if (entry && (entry->start == START_UNDEFINED || entry->start == START_IDENTITY)) return;
  if (kernel->top)
    FOR_EACH(partial, kernel->top->partials) {
      if (partial->variable == variable && partial->total) return;
    }
  Parameter *parameter = NEW(context->arena, Parameter, .variable = variable);
  if (variable->type->kind == TYPE_ARRAY)
    parameter->kind = is_table(context, kernel, variable) ? PARAMETER_TABLE : PARAMETER_ARRAY;
  else if (resident)
    parameter->kind = PARAMETER_REFERENCE;
  else if (!needs_value(context, kernel, variable))
    parameter->kind = PARAMETER_LOCAL;
  bool escapes = false;
  parameter->is_read_only = !is_changed_by(context, kernel, variable, &escapes) && !escapes;
  LIST_ADD(context->arena, kernel->parameters, parameter);
}

static void add_variables_of(const Context *context, Kernel *kernel, const Expr *expr) {
  if (!expr) return;
  FOR_EACH(use, usage_of_expr(context->analysis, expr)->uses) {
    bool is_from_outside = find_capture(context->region, use->variable);
    if (is_from_outside) add_parameter(context, kernel, use->variable);
  }
}

static void add_bounds(const Context *context, Kernel *kernel, PrivateList privates) {
  FOR_EACH(private, privates) {
    add_variables_of(context, kernel, private->elements.first);
    add_variables_of(context, kernel, private->elements.count);
  }
}

void list_parameters(const Context *context, Kernel *kernel) {
  PlannedShadows shadows = {context->arena, &kernel->code};
  FOR_EACH(stmt, kernel->statements) {
    VariableList used = free_variables(context->program, stmt, planned_shadows, &shadows);
    FOR_EACH(variable, used) add_parameter(context, kernel, variable);
    if (stmt->kind == STMT_DECLARE) add_parameter(context, kernel, stmt->variable);
  }
  FOR_EACH(private, kernel->code.entry) add_parameter(context, kernel, private->variable);
  add_bounds(context, kernel, kernel->code.entry);
  FOR_EACH(loop, kernel->code.parallel_loops) add_variables_of(context, kernel, loop->chunk);
}

static bool is_memory(const Parameter *parameter) {
  if (parameter->kind == PARAMETER_VALUE) return parameter->variable->type->kind == TYPE_POINTER;
  return parameter->kind < PARAMETER_LOCAL;
}

/* The launcher has the bounds of what the host passed, unless the region has moved the pointer. */
static bool has_known_bounds(const Context *context, const Parameter *parameter) {
  const Variable *variable = parameter->variable;
  const Capture *capture = find_capture(context->region, variable);
  if (parameter->kind != PARAMETER_VALUE) return variable->type->kind != TYPE_POINTER;
  const Use *use = find_use(usage_of(context->analysis, context->scope), variable);
  return capture && capture->argument >= 0 && use && !use->is_written && !use->is_address_taken;
}

static bool names_all_memory(const Context *context, const Kernel *kernel) {
  FOR_EACH(stmt, kernel->statements) {
    const Usage *usage = usage_of(context->analysis, stmt);
    if (usage->reads_unnamed_memory || usage->writes_unnamed_memory || usage->calls_unknown_code)
      return false;
    FOR_EACH(global, usage->globals) {
      /* A number that routines only read is the same whatever the order of accesses. */
      bool is_fixed = is_arithmetic(global->type) && !global->type->is_volatile &&
                      !is_reached_unnamed(context->analysis, stmt, global, EFFECT_WRITE) &&
                      !is_changed_by(context, kernel, global, NULL);
      if (!is_fixed && LIST_HAS(context->program->globals, global)) return false;
    }
  }
  return true;
}

static bool is_own_memory(const Context *context, const Variable *variable) {
  const Capture *capture = find_capture(context->region, variable);
  return !capture || capture->passing == PASS_SNAPSHOT || capture->passing == PASS_RESULT ||
         is_spilled(context->plan, variable);
}

bool find_overlaps(const Context *context, const Kernel *kernel, VariablePairList *pairs) {
  if (!names_all_memory(context, kernel)) return false;
  VariableList shared = {0};
  Map changed = {0};
  FOR_EACH(parameter, kernel->parameters) {
    Variable *variable = parameter->variable;
    if (!is_memory(parameter)) continue;
    if (!has_known_bounds(context, parameter)) return false;
    if (is_own_memory(context, variable)) continue;
    LIST_ADD(context->arena, shared, variable);
    if (is_changed_by(context, kernel, variable, NULL))
      map_put(context->arena, &changed, variable, variable);
  }
  if (changed.count * (2 * shared.count - changed.count) / 2 > MOST_DISJOINT_PAIRS) return false;
  FOR_EACH(written, shared) {
    if (!map_get(&changed, written)) continue;
    FOR_EACH(other, shared) {
      bool is_listed = other_index <= written_index && map_get(&changed, other);
      if (!is_listed && may_alias(context->analysis, context->scope, written, other))
        LIST_ADD(context->arena, *pairs, (VariablePair){written, other});
    }
  }
  return true;
}

bool add_memory(const Context *context, const Kernel *kernel, bool may_have_own, Memory *memory) {
  if (!names_all_memory(context, kernel)) return false;
  FOR_EACH(parameter, kernel->parameters) {
    Variable *variable = parameter->variable;
    if (!is_memory(parameter)) continue;
    const Capture *capture = find_capture(context->region, variable);
    bool is_own = !capture || capture->argument < 0 || capture->passing == PASS_SNAPSHOT ||
                  is_spilled(context->plan, variable);
    if (!has_known_bounds(context, parameter) || (is_own && !may_have_own)) return false;
    if (is_own) continue;
    VariableList *list =
        is_changed_by(context, kernel, variable, NULL) ? &memory->written : &memory->read;
    LIST_ADD_ONCE(context->arena, *list, variable);
  }
  FOR_EACH(total, kernel->code.totals) {
    const Capture *capture = find_capture(context->region, total->variable);
    if (total->variable->type->kind == TYPE_POINTER) return false;
    if (capture && capture->argument >= 0 && !is_spilled(context->plan, total->variable))
      LIST_ADD_ONCE(context->arena, memory->written, total->variable);
  }
  return true;
}

void restrict_pointers(const Context *context, Kernel *kernel, Restriction restriction) {
  /* A compiler may move a restricted access across a barrier, so teams only restrict reads. */
  bool has_barriers = kernel->team != TEAM_THREAD;
  FOR_EACH(parameter, kernel->parameters) {
    const Variable *variable = parameter->variable;
    bool is_shared = has_barriers || (kernel->line_bytes && cluster_stage(kernel, variable));
    if (!is_memory(parameter) || (is_shared && is_changed_by(context, kernel, variable, NULL)))
      continue;
    if (bins_for(kernel, variable)) continue;
    bool is_promised = parameter->kind == PARAMETER_VALUE && variable->type->is_restrict &&
                       has_known_bounds(context, parameter);
    parameter->restriction =
        is_promised && restriction != RESTRICT_NEVER ? RESTRICT_ALWAYS : restriction;
  }
}

bool align_struct_pointers(Kernel *kernel) {
  bool has_any = false;
  FOR_EACH(parameter, kernel->parameters) {
    const Type *element = parameter->variable->type->element;
    if (parameter->kind >= PARAMETER_LOCAL || parameter->kind == PARAMETER_REFERENCE || !element ||
        parameter->variable->type->kind == TYPE_COMPLEX || element->size <= 0 ||
        element->alignment >= WIDEST_ACCESS || element->size % 8 ||
        element->size % (2 * element->alignment) || element->size > LARGEST_ALIGNED_STRUCT ||
        (element->kind != TYPE_RECORD && element->kind != TYPE_COMPLEX &&
         element->kind != TYPE_ARRAY))
      continue;
    has_any = parameter->is_aligned = true;
  }
  return has_any;
}
