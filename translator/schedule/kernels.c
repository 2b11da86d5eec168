/* Chooses each kernel's form from its loops and their access patterns. A tuned form comes with what
 * the launcher must check, and is followed by a plain one that is right for any input. */
#include "schedule/kernels.h"

#include "ir/walk.h"
#include "schedule/holdings.h"
#include "schedule/nests.h"
#include "schedule/parameters.h"
#include "schedule/tuned.h"
#include "schedule/variants.h"
#include "schedule/weight.h"

/* Loads of whole 16-byte structs are one instruction if the compiler knows that they are aligned.
 */
static bool align_struct_pointers(Kernel *kernel) {
  bool has_any = false;
  FOR_EACH(parameter, kernel->parameters) {
    const Type *element = parameter->variable->type->element;
    parameter->is_aligned =
        parameter->kind != PARAMETER_LOCAL && parameter->kind != PARAMETER_REFERENCE && element &&
        parameter->variable->type->kind != TYPE_COMPLEX && element->size > 0 &&
        element->size % 16 == 0 && element->size <= 64 && element->alignment < 16 &&
        (element->kind == TYPE_RECORD || element->kind == TYPE_COMPLEX);
    has_any |= parameter->is_aligned;
  }
  return has_any;
}

/* Holdings change a kernel's text, so a flag of its template cannot turn them off. */
static Variant holding_variant(const Context *context, const Kernel *plain, Holdings holdings,
                               VariablePairList overlaps) {
  Kernel *kernel = one_thread_each(context, &plain->top->nest, FORM_FLAT);
  kernel->holdings = holdings;
  align_struct_pointers(kernel);
  restrict_pointers(context, kernel, RESTRICT_ALWAYS);
  return tuned_variant(context, kernel, overlaps);
}

/* The kernel's own checks may imply that nothing overlaps. Then it needs no second version. */
static void tune_for_separate_arrays(const Context *context, Launch *launch, Variant plain,
                                     VariablePairList overlaps, bool is_worth_tuning) {
  Kernel *kernel = plain.kernel;
  Variant tuned = tuned_variant(context, kernel, overlaps);
  bool is_implied = tuned.disjoint.count == plain.disjoint.count;
  if (!is_implied && !is_worth_tuning) return;
  Holdings holdings = plan_holdings(context, kernel);
  if (!is_implied && holdings.arrays.count) {
    LIST_ADD(context->arena, launch->variants,
             holding_variant(context, kernel, holdings, overlaps));
    return;
  }
  kernel->holdings = holdings;
  bool aligns = is_worth_tuning && align_struct_pointers(kernel);
  kernel->has_tuned_version = !is_implied || aligns;
  restrict_pointers(context, kernel, is_implied ? RESTRICT_ALWAYS : RESTRICT_IF_TUNED);
  if (kernel->has_tuned_version) LIST_ADD(context->arena, launch->variants, tuned);
}

/* Adds a kernel that applies whenever its loops are independent, with a version of it for pointers
 * that do not overlap where that is worth compiling. */
static void add_general(const Context *context, Launch *launch, Kernel *kernel,
                        bool is_worth_tuning) {
  VariablePairList overlaps = {0};
  Variant plain = variant_of(context, kernel);
  if (kernel->form != FORM_SERIAL && find_overlaps(context, kernel, &overlaps))
    tune_for_separate_arrays(context, launch, plain, overlaps, is_worth_tuning);
  LIST_ADD(context->arena, launch->variants, plain);
}

/* Whether sequential loops do as much of the body's work as its parallel ones, leaving lanes idle.
 */
static bool has_long_sequential_loop(const Context *context, const Stmt *body, StmtList parallel) {
  StmtList loops = find_statements(context->arena, body, STMT_FOR);
  FOR_EACH(loop, loops) {
    bool is_related = is_short(loop);
    FOR_EACH(inner, parallel) is_related |= is_inside(loop, inner) || is_inside(inner, loop);
    if (!is_related) return true;
  }
  return false;
}

/* Columns share the block's barrier, so all must take one path, and an idle one must do no harm. */
static bool can_run_in_columns(const Context *context, const Kernel *kernel) {
  const Code *code = &kernel->code;
  StmtList contents = contents_of(context->arena, kernel->top->nest.body);
  if (kernel->top->partials.count || code->homes.count || code->entry.count ||
      code->scratch.count || has_crossing_jump(context, kernel->top->nest.body))
    return false;
  FOR_EACH(private, kernel->top->privates) {
    if (private->home != HOME_THREAD || private->start == START_WRITTEN_BACK) return false;
  }
  FOR_EACH(plan, code->parallel_loops) {
    if (plan == kernel->top) continue;
    if (plan->has_barriers || !LIST_HAS(contents, plan->nest.loops.items[0]) ||
        weight_of(context, plan->nest.body) == WEIGHT_HEAVY)
      return false;
    FOR_EACH(partial, plan->partials) {
      if (partial->fold == FOLD_SHARED || partial->elements.leaf->size > 16) return false;
    }
  }
  FOR_EACH(stmt, contents) {
    const Single *single = map_get(&code->singles, stmt);
    if ((single && single->changed.count) || (stmt->expr && map_get(&code->singles, stmt->expr)))
      return false;
  }
  return true;
}

static void describe_inner_loop(const Context *context, Kernel *kernel) {
  if (kernel->code.parallel_loops.count < 2) return;
  const Nest *inner = &kernel->code.parallel_loops.items[1]->nest;
  bool may_trap = false;
  FOR_EACH(loop, inner->loops) may_trap |= bounds_may_trap(context, loop);
  if (!may_trap && knows_trips(context, inner, kernel->statements)) {
    kernel->inner = inner;
    return;
  }
  AccessList accesses = accesses_in(context->analysis, inner->body);
  FOR_EACH(access, accesses) {
    const Capture *capture = access->base ? find_capture(context->region, access->base) : NULL;
    if (capture && capture->argument >= 0 && access->base->type->element &&
        access->base->type->element->size > 0 &&
        access_stride(context->analysis, access, LIST_LAST(inner->order)) == STRIDE_UNIT &&
        access_stride(context->analysis, access, LIST_LAST(kernel->top->nest.order)) >=
            STRIDE_LARGE)
      kernel->walked = access->base;
  }
}

static Kernel *team_kernel(const Context *context, const Launch *launch, const Nest *nest,
                           Form form) {
  bool is_gangs = form == FORM_GANGS;
  CodeRequest request = {.statements = launch->statements,
                         .team = is_gangs               ? TEAM_GANG
                                 : form == FORM_COLUMNS ? TEAM_COLUMN
                                                        : TEAM_WORKER,
                         .available = is_gangs ? LANE_LEVELS : LEVEL_VECTOR,
                         .top = nest,
                         .top_levels = is_gangs ? LEVEL_GANG : LEVEL_GANG | LEVEL_WORKER};
  Kernel *kernel = new_kernel(context, form, &request);
  describe_inner_loop(context, kernel);
  return kernel;
}

/* Positive if accesses coalesce better with lanes on the inner loops than on the nest. */
static int inner_advantage(const Context *context, const Nest *nest, StmtList inner_loops,
                           bool *is_deep) {
  const Stmt *lanes = LIST_LAST(nest->order);
  int advantage = 0;
  FOR_EACH(loop, inner_loops) {
    Nest inner = build_nest(context, loop);
    const Stmt *inner_lanes = LIST_LAST(inner.order);
    int gain = coalescing_gain(context, inner.body, inner_lanes, lanes) -
               coalescing_gain(context, inner.body, lanes, inner_lanes);
    StmtList deeper = parallel_loops_in(context, inner.body);
    int deeper_gain = deeper.count ? inner_advantage(context, &inner, deeper, is_deep) : 0;
    bool calls = called_levels(context, inner.body);
    *is_deep |= calls || deeper_gain > 0;
    advantage += deeper_gain > 0 && deeper_gain > gain ? deeper_gain : gain;
  }
  return advantage;
}

/* A kernel that gives each iteration several threads, or null if one each is better. */
static Kernel *choose_teams(const Context *context, const Launch *launch, const Nest *nest) {
  unsigned called = called_levels(context, nest->body);
  if (called > LEVEL_VECTOR) return team_kernel(context, launch, nest, FORM_GANGS);
  StmtList inner_loops =
      context->allows_lanes ? parallel_loops_in(context, nest->body) : (StmtList){0};
  if (!called && !inner_loops.count) return NULL;
  bool is_deep = false, is_asked_for = called;
  int advantage = inner_advantage(context, nest, inner_loops, &is_deep);
  FOR_EACH(inner, inner_loops) is_asked_for |= inner->directive != NULL;
  if (!is_asked_for && has_long_sequential_loop(context, nest->body, inner_loops)) return NULL;
  if (is_deep && (advantage > 0 || called)) return team_kernel(context, launch, nest, FORM_GANGS);
  if (advantage <= 0 && !called && knows_trips(context, nest, launch->statements)) {
    Kernel *columns = team_kernel(context, launch, nest, FORM_COLUMNS);
    if (can_run_in_columns(context, columns)) return columns;
  }
  if (advantage <= 0 && !is_asked_for) return NULL;
  Kernel *teams = team_kernel(context, launch, nest, FORM_TEAMS);
  teams->is_inner_contiguous = advantage > 0 || called;
  teams->has_short_rows = advantage > 0 && !called && teams->code.parallel_loops.count == 2 &&
                          teams->code.parallel_loops.items[1]->unroll > 1 &&
                          !teams->code.has_worker_storage &&
                          !has_long_sequential_loop(context, nest->body, inner_loops);
  return teams;
}

void add_nest_variants(const Context *context, Launch *launch, const Version *version) {
  Nest *nest = arena_allocate(context->arena, sizeof *nest);
  *nest = build_nest(context, launch->statements.items[0]);
  Kernel *teams = choose_teams(context, launch, nest);
  if (teams && called_levels(context, nest->body)) {
    add_general(context, launch, teams, !context->is_fallback);
    return;
  }
  Kernel *flat = one_thread_each(context, nest, FORM_FLAT);
  /* What is left for the second try is the case of overlapping pointers, which nothing tunes. */
  bool has_tuned_form = !context->allows_conditions || context->is_fallback ||
                        add_tuned_form(context, launch, flat, version);
  add_general(context, launch, teams ? teams : flat, !has_tuned_form);
}

static void add_gang_variants(const Context *context, Launch *launch, CodeRequest request) {
  bool has_work = false;
  FOR_EACH(stmt, launch->statements) {
    has_work |= called_levels(context, stmt) || parallel_loops_in(context, stmt).count;
  }
  bool is_serial = !(request.available & LEVEL_GANG) && (!has_work || !context->allows_lanes);
  request.statements = launch->statements;
  request.team = is_serial ? TEAM_THREAD : TEAM_GANG;
  if (context->allows_lanes && !is_serial) request.available |= LANE_LEVELS;
  add_general(context, launch, new_kernel(context, is_serial ? FORM_SERIAL : FORM_GANGS, &request),
              false);
}

static Context without_conditions(const Context *context) {
  Context cautious = *context;
  cautious.allows_conditions = false;
  return cautious;
}

void plan_general_launch(const Context *context, Launch *launch, CodeRequest request) {
  add_gang_variants(context, launch, request);
  Context cautious = without_conditions(context);
  if (has_checks(LIST_LAST(launch->variants))) add_gang_variants(&cautious, launch, request);
}

void plan_plain_launch(const Context *context, Launch *launch) {
  plan_general_launch(context, launch, (CodeRequest){0});
}

void plan_nest_launch(const Context *context, Launch *launch, const Version *version) {
  add_nest_variants(context, launch, version);
  if (!has_checks(LIST_LAST(launch->variants))) return;
  Context cautious = without_conditions(context);
  if (is_parallel(&cautious, launch->statements.items[0]))
    add_nest_variants(&cautious, launch, NULL);
  else
    add_gang_variants(&cautious, launch, (CodeRequest){0});
}
