/* A region that does not fix its number of gangs can run as if it had one gang whose loops spread
 * over the whole device. Each parallel nest then gets a kernel mapped for it alone, the end of a
 * kernel is the barrier after its loop, and scalar code and outer loops stay in the launcher.
 * Where the program could tell the difference, the region is one kernel instead. */
#include "schedule/regions/launches.h"

#include "analysis/uses/syntax.h"
#include "ir/walk.h"
#include "plan/loops/gang_storage.h"
#include "plan/loops/nests.h"
#include "resolve/scope.h"
#include "schedule/kernels/gangs.h"
#include "schedule/kernels/kernels.h"
#include "schedule/regions/fusions.h"
#include "schedule/regions/shortcuts.h"
#include "transform/nests/nests.h"

typedef struct {
  const Context *context;
  RegionPlan *plan;

  Launch *open;  /* A launch of plain statements that the next one can join. */
  bool is_whole; /* The region cannot be divided. */
} Splitter;

static bool is_nest(const Context *context, const Stmt *stmt) {
  return stmt->kind == STMT_FOR && !reduced_elements(context, stmt) &&
         is_worth_sharing(context, stmt);
}

static void add_to_launch(Splitter *splitter, Launch *launch, Stmt *stmt) {
  Arena *arena = splitter->context->arena;
  if (!launch->statements.count) LIST_ADD(arena, splitter->plan->launches, launch);
  LIST_ADD(arena, launch->statements, stmt);
  map_put(arena, &splitter->plan->launch_by_statement, stmt, launch);
}

/* A loop directive's variables must be nobody else's for the launcher to keep them. */
static bool can_host_privates(const Context *context, const Stmt *loop) {
  VariableList shadows = {0};
  directive_shadows(context->arena, loop, &shadows);
  FOR_EACH(variable, shadows) {
    const Capture *capture = find_capture(context->region, variable);
    bool is_section = loop->directive &&
                      find_item(loop->directive, CLAUSE_PRIVATE, variable, NULL) &&
                      variable->type->kind == TYPE_POINTER;
    if (!is_scalar(variable->type) || is_section || (capture && capture->passing != PASS_NOTHING))
      return false;
    if (is_read_later(context->analysis, loop, context->scope, variable)) return false;
  }
  return true;
}

static bool launcher_runs(const Context *context, const Stmt *stmt);

static bool launcher_runs_header(const Context *context, const Stmt *stmt, bool may_fetch) {
  switch (stmt->kind) {
  case STMT_FOR:
    FOR_EACH(part, stmt->statements) {
      if (!launcher_runs(context, part)) return false;
    }
    if (!can_host_privates(context, stmt) || !launcher_can_run(context, stmt->step, false))
      return false;
    return launcher_can_run(context, stmt->expr, may_fetch);
  case STMT_IF:
  case STMT_WHILE:
  case STMT_DO: return launcher_can_run(context, stmt->expr, may_fetch);
  default: return stmt->kind == STMT_BLOCK;
  }
}

static bool launcher_runs(const Context *context, const Stmt *stmt) {
  if (!stmt || stmt->kind == STMT_BREAK || stmt->kind == STMT_CONTINUE ||
      stmt->kind == STMT_STANDALONE)
    return true;
  if (stmt->kind == STMT_EXPRESSION) return launcher_can_run(context, stmt->expr, false);
  if (stmt->kind == STMT_DECLARE) {
    const Variable *variable = stmt->variable;
    if (!stmt->expr) return is_scalar(variable->type) || variable->type->kind == TYPE_RECORD;
    return !is_resident(context, variable) && is_scalar(variable->type) &&
           launcher_can_run(context, stmt->expr, false);
  }
  if (is_nest(context, stmt) || !launcher_runs_header(context, stmt, false)) return false;
  FOR_EACH(child, stmt->statements) {
    if (!launcher_runs(context, child)) return false;
  }
  return launcher_runs(context, stmt->body) && launcher_runs(context, stmt->otherwise);
}

static bool is_spilled_number(const Context *context, const Variable *variable) {
  return variable && is_spilled(context->plan, variable) && !variable->is_address_taken &&
         is_plain_number(variable->type) && !variable->type->is_volatile;
}

/* A copy of a scalar that is not read again needs no kernel: the two can trade places. */
static bool can_trade(const Context *context, const Stmt *stmt, const Variable *target,
                      const Expr *value) {
  const Variable *source = value->kind == EXPR_VARIABLE ? value->variable : NULL;
  return is_spilled_number(context, source) && same_type(source->type, target->type) &&
         !find_capture(context->region, source) && !find_capture(context->region, target) &&
         !is_read_later(context->analysis, stmt, context->scope, source);
}

/* Notes a statement by which the launcher can set a scalar of the device's. */
static bool note_known_store(const Context *context, const Stmt *stmt) {
  bool assigns = stmt->kind == STMT_EXPRESSION && stmt->expr->kind == EXPR_ASSIGN;
  Variable *variable = assigns                      ? enclosing_variable(operand(stmt->expr, 0))
                       : stmt->kind == STMT_DECLARE ? stmt->variable
                                                    : NULL;
  const Expr *value = is_spilled_number(context, variable) ? stored_value(stmt, variable) : NULL;
  bool trades = value && can_trade(context, stmt, variable, value);
  if (!trades && !(value && launcher_can_run(context, value, false))) return false;
  map_put(context->arena, &context->plan->known_stores, stmt,
          NEW(context->arena, KnownStore, variable, value, trades));
  if (trades) {
    map_put(context->arena, &context->plan->traded, variable, variable);
    map_put(context->arena, &context->plan->traded, value->variable, variable);
  }
  return true;
}

static void split(Splitter *splitter, Stmt *stmt);

static void split_parts(Splitter *splitter, Stmt *stmt) {
  splitter->open = NULL;
  if (stmt->kind == STMT_BLOCK)
    FOR_EACH(child, stmt->statements) split(splitter, child);
  if (stmt->body) split(splitter, stmt->body);
  splitter->open = NULL;
  if (stmt->otherwise) split(splitter, stmt->otherwise);
  splitter->open = NULL;
}

static void split(Splitter *splitter, Stmt *stmt) {
  const Context *context = splitter->context;
  if (is_nest(context, stmt)) {
    add_to_launch(splitter, NEW(context->arena, Launch, .is_nest = true), stmt);
    splitter->open = NULL;
    return;
  }
  bool jumps = has_crossing_jump(context, stmt);
  if (launcher_runs(context, stmt) || (!splitter->open && note_known_store(context, stmt))) {
    splitter->open = NULL;
  } else if ((jumps || parallel_loops_in(context, stmt).count) &&
             launcher_runs_header(context, stmt, true)) {
    split_parts(splitter, stmt);
  } else if (jumps) {
    splitter->is_whole = true;
  } else {
    if (!splitter->open) splitter->open = NEW(context->arena, Launch, 0);
    add_to_launch(splitter, splitter->open, stmt);
  }
}

static bool is_declared_in_region(const Context *context, const Variable *variable) {
  const Use *use = find_use(usage_of(context->analysis, context->scope), variable);
  return use && use->is_declared_here;
}

/* An atomic target that only the threads of one iteration share. */
static bool is_iteration_counter(const Context *context, const Stmt *stmt,
                                 const Variable *variable) {
  return stmt->kind == STMT_FOR &&
         LIST_HAS(loop_scalars(context->analysis, stmt)->temporaries, variable) &&
         find_use(usage_of(context->analysis, stmt), variable)->is_atomic_target;
}

/* Whether a kernel leaves a value that later code of the region reads, or that its own threads
 * hand to each other atomically. */
static bool hands_on(const Context *context, const Launch *launch, const Stmt *stmt,
                     const Use *use) {
  const Variable *variable = use->variable;
  if (is_resident(context, variable) || gang_storage_item(context, variable)) return false;
  bool is_declared = stmt->kind == STMT_DECLARE && stmt->variable == variable;
  if (!is_declared && (use->is_declared_here || !use->is_written)) return false;
  if (use->is_atomic_target && variable->type->kind != TYPE_POINTER &&
      !is_iteration_counter(context, stmt, variable))
    return true;
  return is_read_later(context->analysis, LIST_LAST(launch->statements), context->scope, variable);
}

/* Its initializer becomes an assignment to the place that the launcher provides. */
static void spill(const Context *context, Variable *variable) {
  variable->type = without_const(context->arena, variable->type);
  map_put(context->arena, &context->plan->resident, variable, variable);
  LIST_ADD(context->arena, context->plan->spilled, variable);
  map_put(context->arena, &context->plan->spilled_set, variable, variable);
}

/* True if it finds a new one. */
static bool spill_variables(Splitter *splitter) {
  const Context *context = splitter->context;
  int known = splitter->plan->spilled.count;
  FOR_EACH(launch, splitter->plan->launches) {
    FOR_EACH(stmt, launch->statements) {
      VariableList used = free_variables(context->program, stmt, directive_shadows, context->arena);
      if (stmt->kind == STMT_DECLARE) LIST_ADD(context->arena, used, stmt->variable);
      FOR_EACH(variable, used) {
        const Use *use = find_use(usage_of(context->analysis, stmt), variable);
        if (hands_on(context, launch, stmt, use)) spill(context, variable);
      }
    }
  }
  return splitter->plan->spilled.count > known;
}

/* Storage that the gang keeps between its statements has no place in a divided region. */
static bool has_gang_storage(const Splitter *splitter, const Launch *launch, const Stmt *stmt) {
  const Context *context = splitter->context;
  bool is_only_nest =
      splitter->plan->launches.count == 1 && without_braces(context->scope->body) == stmt &&
      (!named_levels(stmt->directive) || named_levels(stmt->directive) & LEVEL_GANG) &&
      stmt->directive;
  FOR_EACH(use, usage_of(context->analysis, stmt)->uses) {
    const Variable *variable = use->variable;
    bool is_own = stmt->kind == STMT_DECLARE && stmt->variable == variable;
    if (use->is_declared_here && !is_own) continue;
    if (gang_storage_item(context, variable)) {
      /* A pointer that is made here may be written through later. */
      const Use *anywhere = find_use(usage_of(context->analysis, context->scope), variable);
      if ((anywhere->is_written || anywhere->is_target_written) && !is_only_nest) return true;
    } else if (is_declared_in_region(context, variable)) {
      if (variable->type->kind == TYPE_ARRAY || variable->storage == STORAGE_STATIC) return true;
    }
    bool is_launchers = !is_resident(context, variable) || is_spilled(splitter->plan, variable);
    if (is_launchers && use->is_address_taken && variable->type->kind != TYPE_ARRAY &&
        splitter->plan->launches.count > 1 && !launch->is_nest)
      return true;
  }
  return !launch->is_nest && allocates_for_gang(context, stmt, NULL);
}

/* Only a plain scalar can be each iteration's own and still reach later code. */
static bool is_shared_temporary(const Context *context, const Stmt *nest,
                                const Variable *variable) {
  return LIST_HAS(loop_scalars(context->analysis, nest)->temporaries, variable) &&
         is_live_out(context, nest, variable) &&
         !is_named_scalar(find_use(usage_of(context->analysis, nest), variable));
}

static bool carries_private_value(const Splitter *splitter, const Stmt *nest) {
  const Context *context = splitter->context;
  FOR_EACH(use, usage_of(context->analysis, nest)->uses) {
    const Variable *variable = use->variable;
    if (!is_spilled(splitter->plan, variable) || variable->is_table) continue;
    if (LIST_HAS(loop_scalars(context->analysis, nest)->carried, variable) ||
        is_iteration_counter(context, nest, variable) ||
        is_shared_temporary(context, nest, variable) || fills_struct(context, nest, variable))
      return true;
  }
  return false;
}

/* Whether a given number of gangs, each running all of the region, comes to the same. */
static bool hides_gang_count(const Splitter *splitter) {
  const Context *context = splitter->context;
  if (splitter->plan->spilled.count) return false;
  FOR_EACH(launch, splitter->plan->launches) {
    const Stmt *loop = launch->statements.items[0];
    if (!launch->is_nest || !loop->directive || writes_gang_storage(context, loop)) return false;
    unsigned named = named_levels(loop->directive);
    if (named && !(named & LEVEL_GANG)) return false;
    if (loop_dependence(context->analysis, loop)->verdict == DEPENDENT) return false;
  }
  return true;
}

/* The construct's own reductions can go to its nests if nothing else touches their variables. */
static bool reduces_only_in_loops(const Context *context) {
  FOR_EACH(clause, context->scope->directive->clauses) {
    if (clause->kind != CLAUSE_REDUCTION) continue;
    FOR_EACH(item, clause->items) {
      if (!find_capture(context->region, item->variable)) continue;
      if (!is_arithmetic(item->variable->type) ||
          reduction_operator(context->analysis, context->scope->body, item->variable) !=
              written_operator(clause->reduction))
        return false;
    }
  }
  return true;
}

static bool is_worth_dividing(const Context *context) {
  const Directive *directive = context->scope->directive;
  const Clause *gangs = context->is_kernels ? NULL : find_clause(directive, CLAUSE_NUM_GANGS);
  if (gangs && (gangs->values.count > 1 || asks_for_one(directive, CLAUSE_NUM_GANGS))) return false;
  return directive->kind != DIRECTIVE_SERIAL &&
         parallel_loops_in(context, context->scope->body).count &&
         !(called_levels(context, context->scope->body) & LEVEL_GANG) &&
         reduces_only_in_loops(context);
}

static void start_over(const Context *context) {
  RegionPlan *plan = context->plan;
  *plan = (RegionPlan){.region = plan->region};
  FOR_EACH(capture, context->region->captures) {
    bool is_object = capture->passing == PASS_OBJECT || capture->passing == PASS_RESULT;
    bool is_array = capture->variable->type->kind == TYPE_ARRAY && capture->passing != PASS_NOTHING;
    bool is_large_value =
        capture->passing == PASS_SNAPSHOT && capture->variable->type->kind != TYPE_POINTER;
    if (is_object || is_array || is_large_value)
      map_put(context->arena, &plan->resident, capture->variable, capture);
  }
}

static bool is_written_by_kernel(const Context *context, const Variable *variable) {
  FOR_EACH(launch, context->plan->launches)
    FOR_EACH(stmt, launch->statements) {
      const Use *use = find_use(usage_of(context->analysis, stmt), variable);
      if (use && use->is_written) return true;
    }
  return false;
}

/* A loop around parallel ones can be the launcher's only if its index is. */
static void borrow_indices(const Context *context, const Stmt *stmt) {
  if (!stmt || is_nest(context, stmt) || !parallel_loops_in(context, stmt).count) return;
  Variable *index = stmt->kind == STMT_FOR && stmt->form ? stmt->form->index : NULL;
  const Capture *capture = index ? find_capture(context->region, index) : NULL;
  if (capture && capture->passing == PASS_OBJECT && is_integer(index->type) &&
      !index->type->is_volatile && !index->is_address_taken &&
      !LIST_HAS(usage_of(context->analysis, context->scope)->globals, index)) {
    map_put(context->arena, &context->plan->resident, index, NULL);
    LIST_ADD_ONCE(context->arena, context->plan->borrowed, index);
  }
  FOR_EACH(child, stmt->statements) borrow_indices(context, child);
  borrow_indices(context, stmt->body);
  borrow_indices(context, stmt->otherwise);
}

/* True if a kernel needs one of them back. */
static bool return_indices(const Context *context) {
  RegionPlan *plan = context->plan;
  VariableList borrowed = plan->borrowed;
  plan->borrowed = (VariableList){0};
  FOR_EACH(index, borrowed) {
    if (is_written_by_kernel(context, index))
      map_put(context->arena, &plan->resident, index, index);
    else
      LIST_ADD(context->arena, plan->borrowed, index);
  }
  return plan->borrowed.count < borrowed.count;
}

static bool divide(Splitter *splitter) {
  const Context *context = splitter->context;
  RegionPlan *plan = splitter->plan;
  borrow_indices(context, context->scope->body);
  do {
    plan->launches.count = 0;
    plan->launch_by_statement = plan->known_stores = plan->traded = (Map){0};
    splitter->open = NULL;
    split(splitter, context->scope->body);
  } while (!splitter->is_whole && (return_indices(context) || spill_variables(splitter)));
  if (splitter->is_whole) return false;
  FOR_EACH(launch, plan->launches) {
    FOR_EACH(stmt, launch->statements) {
      if (has_gang_storage(splitter, launch, stmt)) return false;
      if (launch->is_nest && carries_private_value(splitter, stmt)) return false;
    }
  }
  return context->is_kernels || !find_clause(context->scope->directive, CLAUSE_NUM_GANGS) ||
         hides_gang_count(splitter);
}

static void plan_parts(const Context *context) {
  StmtList nests = {0};
  FOR_EACH(launch, context->plan->launches) {
    if (launch->is_nest) LIST_ADD(context->arena, nests, launch->statements.items[0]);
  }
  Map versions = context->is_fallback ? (Map){0} : transform_nests(context, nests);
  Map jammed = context->is_fallback ? (Map){0} : jam_nests(context, nests);
  FOR_EACH(launch, context->plan->launches) {
    launch->jammed = map_get(&jammed, launch->statements.items[0]);
    if (launch->is_nest)
      plan_nest_launch(context, launch, map_get(&versions, launch->statements.items[0]));
    else
      plan_plain_launch(context, launch);
  }
  if (context->is_fallback) return;
  add_shortcuts(context);
  add_fusions(context);
}

bool divide_region(const Context *context) {
  start_over(context);
  return is_worth_dividing(context) &&
         divide(&(Splitter){.context = context, .plan = context->plan});
}

void plan_launches(const Context *context) {
  Splitter splitter = {.context = context, .plan = context->plan};
  if (divide_region(context)) {
    plan_parts(context);
    return;
  }
  start_over(context);
  Launch *whole = NEW(context->arena, Launch, 0);
  add_to_launch(&splitter, whole, context->scope->body);
  plan_whole_region(context, whole);
}
