/* A region runs on the calling thread as one gang, and the outermost parallel loop of each nest is
 * shared out among threads. */
#include "schedule/host/host.h"

#include "ir/queries.h"
#include "ir/walk.h"
#include "plan/loops/nests.h"
#include "schedule/host/thread_variables.h"
#include "support/writer.h"

/* An innermost loop that no directive calls parallel must be this long to be worth a fork. */
enum { MOST_OVERLAP_TESTS = 2048 /* Each is spelled out in the host file. */ };
enum { FEWEST_INFERRED_ITERATIONS = 2048 };

typedef struct {
  Context context;
  unsigned routine_levels; /* Outside regions, those of the function at hand. */
  MulticorePlan plan;
} Threader;

static bool has_plain_form(const Stmt *loop) {
  const LoopForm *form = loop->form;
  if (!form || loop->statements.count != 1) return false;
  const Type *compared = form->limit->type;
  bool is_countable = compared->kind == TYPE_POINTER
                          ? form->index->type->kind == TYPE_POINTER &&
                                without_conversions(form->limit)->type->element &&
                                without_conversions(form->limit)->type->element->size ==
                                    form->index->type->element->size
                          : is_integer(compared) && compared->size <= (long)sizeof(long);
  return is_countable && is_plain_expr(form->limit) && is_plain_expr(form->step);
}

/* Why the directives keep a loop from being a gang loop, or null. */
static const char *level_obstacle(const Context *context, const Stmt *loop,
                                  unsigned routine_levels) {
  unsigned levels = named_levels(loop->directive);
  if (find_clause(loop->directive, CLAUSE_SEQ)) return "it is marked seq";
  if (context->region && context->scope->directive->kind == DIRECTIVE_SERIAL)
    return "it is in a serial construct";
  if (context->is_kernels || (levels & LEVEL_GANG)) return NULL;
  if (levels) return "only gang loops are shared among threads";
  if (!context->region && !(routine_levels & LEVEL_GANG))
    return "its routine is not a gang routine";
  return NULL;
}

static const char *jump_obstacle(const Context *context, const Stmt *loop) {
  StmtList breaks = find_statements(context->arena, loop->body, STMT_BREAK);
  FOR_EACH(jump, breaks) {
    if (jump_target(jump) == loop) return "a break leaves it";
  }
  return find_statements(context->arena, loop->body, STMT_RETURN).count ? "a return leaves it"
                                                                        : NULL;
}

static bool find_extent(const Context *context, Variable *variable, Extent *extent) {
  *extent = (Extent){.variable = variable};
  if (variable->type->kind == TYPE_ARRAY && variable->type->length >= 0) {
    extent->reach = (Reach){integer_expr(context->arena, long_type(), 0),
                            integer_expr(context->arena, long_type(), variable->type->length)};
    return true;
  }
  return variable->type->element &&
         pointer_reach(context->analysis, context->scope, variable, &extent->reach) &&
         is_plain_expr(extent->reach.start) && is_plain_expr(extent->reach.length);
}

/* The proof takes an indexed pointer for one to an array. */
static void add_scalar_tests(const Context *context, const Stmt *loop, ThreadedLoop *plan) {
  Arena *arena = context->arena;
  const Usage *usage = usage_of(context->analysis, loop);
  Reach one = {integer_expr(arena, long_type(), 0), integer_expr(arena, long_type(), 1)};
  FOR_EACH(scalar, usage->uses) {
    const Capture *shared = find_capture(context->region, scalar->variable);
    if (!shared || !shared->is_unaliased) continue;
    FOR_EACH(use, usage->uses) {
      Variable *pointer = use->variable;
      if (pointer->type->kind != TYPE_POINTER || !find_capture(context->region, pointer) ||
          !(use->is_target_written || (use->is_target_read && scalar->is_written)) ||
          !may_alias(context->analysis, loop, pointer, scalar->variable))
        continue;
      ExtentPair pair = {.first = {scalar->variable, one}};
      if (!find_extent(context, pointer, &pair.second)) pair.second.reach = one;
      LIST_ADD(arena, plan->unaliased, pair);
    }
  }
}

static const char *add_checks(const Context *context, const Stmt *loop, ThreadedLoop *plan) {
  const Dependence *dependence = loop_dependence(context->analysis, loop);
  plan->condition = dependence->condition;
  if ((plan->condition && !is_plain_expr(plan->condition)) ||
      (!context->region && (plan->condition || dependence->disjoint.count)))
    return "its independence cannot be tested here; mark it independent if it is";
  if (context->region) add_scalar_tests(context, loop, plan);
  if (dependence->disjoint.count > MOST_OVERLAP_TESTS)
    return "it has too many pointers to test for overlap; declare them restrict";
  FOR_EACH(pair, dependence->disjoint) {
    ExtentPair extents;
    if (!find_extent(context, pair.first, &extents.first) ||
        !find_extent(context, pair.second, &extents.second))
      return arena_format(context->arena, "'%s' and '%s' may overlap; declare them restrict",
                          pair.first->name, pair.second->name);
    LIST_ADD(context->arena, plan->disjoint, extents);
  }
  if (!find_statements(context->arena, loop->body, STMT_FOR).count &&
      !find_statements(context->arena, loop->body, STMT_WHILE).count &&
      !usage_of(context->analysis, loop)->callees.count)
    plan->fewest_iterations = FEWEST_INFERRED_ITERATIONS;
  return NULL;
}

static bool can_join(const Context *context, const Stmt *inner, const Stmt *outer) {
  if (inner->kind != STMT_FOR || inner->directive || !has_plain_form(inner) ||
      jump_obstacle(context, inner))
    return false;
  long long step;
  return constant_integer(inner->form->step, &step) && step && !is_short(inner) &&
         is_plain_expr(inner->form->first) && has_invariant_bounds(context, inner, outer);
}

static void plan_nest(const Context *context, Stmt *loop, ThreadedLoop *plan) {
  int most = is_trusted(context, loop) ? associated_loop_count(loop->directive) : 1;
  LIST_ADD(context->arena, plan->nest, loop);
  while (plan->nest.count < most &&
         can_join(context, without_braces(LIST_LAST(plan->nest)->body), loop))
    LIST_ADD(context->arena, plan->nest, without_braces(LIST_LAST(plan->nest)->body));
}

static void remark_on_threads(const Context *context, const ThreadedLoop *plan) {
  Location at = plan->nest.items[0]->location;
  StringList tests = {0};
  if (plan->condition)
    LIST_ADD(context->arena, tests, describe_expr(context->arena, plan->condition));
  FOR_EACH(pair, plan->disjoint) {
    LIST_ADD(context->arena, tests,
             arena_format(context->arena, "'%s' and '%s' do not overlap", pair.first.variable->name,
                          pair.second.variable->name));
  }
  FOR_EACH(loop, plan->nest) {
    report_remark(context->diagnostics, REMARK_MAPPING, loop->location,
                  "loop over '%s' is shared among threads%s%s", loop->form->index->name,
                  tests.count ? " if " : "", join_strings(context->arena, tests, " and "));
  }
  FOR_EACH(copy, plan->privates) {
    report_remark(context->diagnostics, REMARK_INFERENCE, at, "each thread has its own '%s'",
                  copy.variable->name);
  }
  FOR_EACH(reduction, plan->reductions) {
    if (!reduction.item)
      report_remark(context->diagnostics, REMARK_INFERENCE, at, "inferred reduction(%s:%s)",
                    operator_text(reduction.op), reduction.variable->name);
  }
  StmtList inner_loops = find_statements(context->arena, LIST_LAST(plan->nest)->body, STMT_FOR);
  FOR_EACH(inner, inner_loops) {
    report_remark(context->diagnostics, REMARK_MAPPING, inner->location,
                  "loop runs in order within each thread");
  }
}

static const char *plan_loop(const Threader *threader, Stmt *loop, ThreadedLoop *plan) {
  const Context *context = &threader->context;
  const char *obstacle = level_obstacle(context, loop, threader->routine_levels);
  if (!obstacle && !has_plain_form(loop)) obstacle = "its iterations cannot be counted beforehand";
  if (!obstacle) obstacle = jump_obstacle(context, loop);
  if (!obstacle) obstacle = why_dependent(context, loop);
  if (!obstacle && !is_trusted(context, loop)) obstacle = add_checks(context, loop, plan);
  if (!obstacle) obstacle = plan_thread_variables(context, loop, plan);
  if (!obstacle) plan_nest(context, loop, plan);
  return obstacle;
}

static void record(Threader *threader, const ThreadedLoop *plan) {
  const Context *context = &threader->context;
  map_put(context->arena, &threader->plan.by_loop, plan->nest.items[0], plan);
  ThreadedLoopList *loops = map_get(&threader->plan.by_construct, context->scope);
  if (!loops) loops = NEW(context->arena, ThreadedLoopList, 0);
  LIST_ADD(context->arena, *loops, (ThreadedLoop *)plan);
  map_put(context->arena, &threader->plan.by_construct, context->scope, loops);
}

static bool visit_loop(void *data, Stmt *stmt) {
  Threader *threader = data;
  const Context *context = &threader->context;
  if (stmt != context->scope && is_compute_directive(stmt->directive)) return false;
  if (stmt->kind != STMT_FOR || (!stmt->directive && !context->is_kernels)) return true;
  ThreadedLoop *plan = NEW(context->arena, ThreadedLoop, .fewest_iterations = 2);
  const char *obstacle = plan_loop(threader, stmt, plan);
  if (obstacle) {
    report_remark(context->diagnostics, REMARK_SEQUENTIAL, stmt->location, "loop is sequential: %s",
                  obstacle);
    return true;
  }
  record(threader, plan);
  remark_on_threads(context, plan);
  return false;
}

/* A gang routine's threads would share whatever the one gang passes to it. */
static void check_gang_calls(Threader *threader) {
  const Context *context = &threader->context;
  bool calls_gang_routine = false;
  FOR_EACH(callee, usage_of(context->analysis, context->scope)->callees) {
    calls_gang_routine |= (named_levels(callee->routine) & LEVEL_GANG) != 0;
  }
  const Variable *exposed = calls_gang_routine ? exposed_gang_data(context, NULL) : NULL;
  if (!exposed) return;
  map_put(context->arena, &threader->plan.single_threaded, context->scope, exposed);
  report_remark(context->diagnostics, REMARK_SEQUENTIAL, context->scope->location,
                "%s runs on one thread: a gang routine may write each gang's '%s'",
                context->region ? "region" : "routine", exposed->name);
}

MulticorePlan plan_multicore(const Program *program) {
  Threader threader = {0};
  Visitor visitor = {.stmt = visit_loop, .context = &threader};
  FOR_EACH(function, program->unit->functions) {
    if (!function->body) continue;
    threader.context = context_for(program, function->body);
    threader.routine_levels = named_levels(function->routine);
    walk_stmt(&visitor, function->body);
    if (threader.routine_levels & LEVEL_GANG) check_gang_calls(&threader);
  }
  FOR_EACH(region, program->regions) {
    threader.context = context_for(program, region->construct);
    threader.context.region = region;
    walk_stmt(&visitor, region->construct);
    check_gang_calls(&threader);
  }
  return threader.plan;
}
