/* A region runs on the calling thread as one gang, and the outermost parallel loop of each nest is
 * shared out among threads. */
#include "schedule/host/multicore.h"

#include "ir/walk.h"
#include "schedule/host/thread_variables.h"
#include "support/writer.h"

/* An innermost loop that no directive calls parallel must be this long to be worth a fork. */
enum { MOST_OVERLAP_TESTS = 2048 /* Each is spelled out in the host file. */ };
enum { FEWEST_INFERRED_ITERATIONS = 2048 };
/* A loop known to be shorter is better unrolled than shared out with the loops around it. */
enum { FEWEST_COLLAPSED_ITERATIONS = 16 };

static bool find_unplain(void *is_plain, Expr *expr) {
  switch (expr->kind) {
  case EXPR_STRING:
  case EXPR_INITIALIZER:
  case EXPR_COMPOUND_LITERAL:
  case EXPR_STATEMENTS:
  case EXPR_UNSUPPORTED: *(bool *)is_plain = false; break;
  case EXPR_CONVERT: *(bool *)is_plain &= !expr->is_explicit || is_arithmetic(expr->type); break;
  case EXPR_VARIABLE:
    *(bool *)is_plain &= !expr->variable->is_hidden || expr->variable->host_text;
    break;
  default: break;
  }
  return *(bool *)is_plain;
}

bool is_plain_expr(const Expr *expr) {
  bool is_plain = true;
  walk_expr(&(Visitor){.expr = find_unplain, .context = &is_plain}, expr);
  return is_plain;
}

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
static const char *level_obstacle(const ThreadPlanner *planner, const Stmt *loop) {
  unsigned levels = named_levels(loop->directive);
  if (find_clause(loop->directive, CLAUSE_SEQ)) return "it is marked seq";
  if (planner->region && planner->scope->directive->kind == DIRECTIVE_SERIAL)
    return "it is in a serial construct";
  if (is_in_kernels(planner) || (levels & LEVEL_GANG)) return NULL;
  if (levels) return "only gang loops are shared among threads";
  if (!planner->region && !(named_levels(planner->function->routine) & LEVEL_GANG))
    return "its routine is not a gang routine";
  return NULL;
}

static const char *jump_obstacle(const ThreadPlanner *planner, const Stmt *loop) {
  StmtList breaks = find_statements(planner->arena, loop->body, STMT_BREAK);
  FOR_EACH(jump, breaks) {
    if (jump_target(jump) == loop) return "a break leaves it";
  }
  return find_statements(planner->arena, loop->body, STMT_RETURN).count ? "a return leaves it"
                                                                        : NULL;
}

static bool find_extent(const ThreadPlanner *planner, Variable *variable, Extent *extent) {
  *extent = (Extent){.variable = variable};
  if (variable->type->kind == TYPE_ARRAY && variable->type->length >= 0) {
    extent->reach = (Reach){integer_expr(planner->arena, long_type(), 0),
                            integer_expr(planner->arena, long_type(), variable->type->length)};
    return true;
  }
  return variable->type->element &&
         pointer_reach(planner->analysis, planner->scope, variable, &extent->reach) &&
         is_plain_expr(extent->reach.start) && is_plain_expr(extent->reach.length);
}

/* The proof takes an indexed pointer for one to an array. */
static void add_scalar_tests(const ThreadPlanner *planner, const Stmt *loop, ThreadedLoop *plan) {
  Arena *arena = planner->arena;
  const Usage *usage = usage_of(planner->analysis, loop);
  Reach one = {integer_expr(arena, long_type(), 0), integer_expr(arena, long_type(), 1)};
  FOR_EACH(scalar, usage->uses) {
    const Capture *shared = find_capture(planner->region, scalar->variable);
    if (!shared || !shared->is_unaliased) continue;
    FOR_EACH(use, usage->uses) {
      Variable *pointer = use->variable;
      if (pointer->type->kind != TYPE_POINTER || !find_capture(planner->region, pointer) ||
          !(use->is_target_written || (use->is_target_read && scalar->is_written)) ||
          !may_alias(planner->analysis, loop, pointer, scalar->variable))
        continue;
      ExtentPair pair = {.first = {scalar->variable, one}};
      if (!find_extent(planner, pointer, &pair.second)) pair.second.reach = one;
      LIST_ADD(arena, plan->unaliased, pair);
    }
  }
}

static const char *prove_independent(const ThreadPlanner *planner, const Stmt *loop,
                                     ThreadedLoop *plan) {
  const Dependence *dependence = loop_dependence(planner->analysis, loop);
  if (dependence->verdict != INDEPENDENT)
    return dependence->advice
               ? arena_format(planner->arena, "%s; %s", dependence->reason, dependence->advice)
               : dependence->reason;
  plan->condition = dependence->condition;
  if ((plan->condition && !is_plain_expr(plan->condition)) ||
      (!planner->region && (plan->condition || dependence->disjoint.count)))
    return "its independence cannot be tested here; mark it independent if it is";
  if (planner->region) add_scalar_tests(planner, loop, plan);
  if (dependence->disjoint.count > MOST_OVERLAP_TESTS)
    return "it has too many pointers to test for overlap; declare them restrict";
  FOR_EACH(pair, dependence->disjoint) {
    ExtentPair extents;
    if (!find_extent(planner, pair.first, &extents.first) ||
        !find_extent(planner, pair.second, &extents.second))
      return arena_format(planner->arena, "'%s' and '%s' may overlap; declare them restrict",
                          pair.first->name, pair.second->name);
    LIST_ADD(planner->arena, plan->disjoint, extents);
  }
  if (!find_statements(planner->arena, loop->body, STMT_FOR).count &&
      !find_statements(planner->arena, loop->body, STMT_WHILE).count &&
      !usage_of(planner->analysis, loop)->callees.count)
    plan->fewest_iterations = FEWEST_INFERRED_ITERATIONS;
  return NULL;
}

/* Whether a bound can be computed before the outer loop, even one that has no iterations. */
static bool is_hoistable(const ThreadPlanner *planner, const Expr *expr, const Stmt *outer) {
  long long divisor;
  if (expr->kind == EXPR_VARIABLE) {
    const Use *use = find_use(usage_of(planner->analysis, outer), expr->variable);
    return !use || !(use->is_written || use->is_declared_here);
  }
  if (expr->kind == EXPR_BINARY && (expr->op == OP_DIVIDE || expr->op == OP_REMAINDER) &&
      (!constant_integer(operand(expr, 1), &divisor) || divisor <= 0))
    return false;
  FOR_EACH(child, expr->operands) {
    if (!is_hoistable(planner, child, outer)) return false;
  }
  return expr->kind == EXPR_INTEGER || expr->kind == EXPR_UNARY || expr->kind == EXPR_BINARY ||
         expr->kind == EXPR_CONVERT;
}

static bool can_join(const ThreadPlanner *planner, const Stmt *inner, const Stmt *outer) {
  if (inner->kind != STMT_FOR || inner->directive || !has_plain_form(inner) ||
      jump_obstacle(planner, inner))
    return false;
  const LoopForm *form = inner->form;
  long long first, limit, step;
  if (!constant_integer(form->step, &step) || !step) return false;
  if (constant_integer(form->first, &first) && constant_integer(form->limit, &limit) &&
      ((double)limit - (double)first) / (double)step < FEWEST_COLLAPSED_ITERATIONS)
    return false;
  return is_hoistable(planner, form->first, outer) && is_hoistable(planner, form->limit, outer);
}

static void plan_nest(const ThreadPlanner *planner, Stmt *loop, ThreadedLoop *plan) {
  int most = is_asserted_parallel(planner, loop) ? associated_loop_count(loop->directive) : 1;
  LIST_ADD(planner->arena, plan->nest, loop);
  while (plan->nest.count < most &&
         can_join(planner, without_braces(LIST_LAST(plan->nest)->body), loop))
    LIST_ADD(planner->arena, plan->nest, without_braces(LIST_LAST(plan->nest)->body));
}

static void remark_on_threads(const ThreadPlanner *planner, const ThreadedLoop *plan) {
  Location at = plan->nest.items[0]->location;
  StringList tests = {0};
  if (plan->condition)
    LIST_ADD(planner->arena, tests, describe_expr(planner->arena, plan->condition));
  FOR_EACH(pair, plan->disjoint) {
    LIST_ADD(planner->arena, tests,
             arena_format(planner->arena, "'%s' and '%s' do not overlap", pair.first.variable->name,
                          pair.second.variable->name));
  }
  FOR_EACH(loop, plan->nest) {
    report_remark(planner->diagnostics, REMARK_MAPPING, loop->location,
                  "loop over '%s' is shared among threads%s%s", loop->form->index->name,
                  tests.count ? " if " : "", join_strings(planner->arena, tests, " and "));
  }
  FOR_EACH(copy, plan->privates) {
    report_remark(planner->diagnostics, REMARK_INFERENCE, at, "each thread has its own '%s'",
                  copy.variable->name);
  }
  FOR_EACH(reduction, plan->reductions) {
    if (!reduction.item)
      report_remark(planner->diagnostics, REMARK_INFERENCE, at, "inferred reduction(%s:%s)",
                    operator_text(reduction.op), reduction.variable->name);
  }
  StmtList inner_loops = find_statements(planner->arena, LIST_LAST(plan->nest)->body, STMT_FOR);
  FOR_EACH(inner, inner_loops) {
    report_remark(planner->diagnostics, REMARK_MAPPING, inner->location,
                  "loop runs in order within each thread");
  }
}

static const char *plan_loop(const ThreadPlanner *planner, Stmt *loop, ThreadedLoop *plan) {
  const char *obstacle = level_obstacle(planner, loop);
  if (!obstacle && !has_plain_form(loop)) obstacle = "its iterations cannot be counted beforehand";
  if (!obstacle) obstacle = jump_obstacle(planner, loop);
  if (!obstacle && !is_asserted_parallel(planner, loop))
    obstacle = prove_independent(planner, loop, plan);
  if (!obstacle) obstacle = plan_thread_variables(planner, loop, plan);
  if (!obstacle) plan_nest(planner, loop, plan);
  return obstacle;
}

static void record(const ThreadPlanner *planner, const ThreadedLoop *plan) {
  map_put(planner->arena, &planner->plan->by_loop, plan->nest.items[0], plan);
  ThreadedLoopList *loops = map_get(&planner->plan->by_construct, planner->scope);
  if (!loops) loops = NEW(planner->arena, ThreadedLoopList, 0);
  LIST_ADD(planner->arena, *loops, (ThreadedLoop *)plan);
  map_put(planner->arena, &planner->plan->by_construct, planner->scope, loops);
}

static bool visit_loop(void *context, Stmt *stmt) {
  const ThreadPlanner *planner = context;
  if (stmt != planner->scope && is_compute_directive(stmt->directive)) return false;
  if (stmt->kind != STMT_FOR || (!stmt->directive && !is_in_kernels(planner))) return true;
  ThreadedLoop *plan = NEW(planner->arena, ThreadedLoop, .fewest_iterations = 2);
  const char *obstacle = plan_loop(planner, stmt, plan);
  if (obstacle) {
    report_remark(planner->diagnostics, REMARK_SEQUENTIAL, stmt->location, "loop is sequential: %s",
                  obstacle);
    return true;
  }
  record(planner, plan);
  remark_on_threads(planner, plan);
  return false;
}

/* A gang routine's threads would share whatever the one gang passes to it. */
static void check_gang_calls(const ThreadPlanner *planner) {
  bool calls_gang_routine = false;
  FOR_EACH(callee, usage_of(planner->analysis, planner->scope)->callees) {
    calls_gang_routine |= (named_levels(callee->routine) & LEVEL_GANG) != 0;
  }
  const Variable *exposed = calls_gang_routine ? exposed_gang_data(planner, NULL) : NULL;
  if (!exposed) return;
  map_put(planner->arena, &planner->plan->single_threaded, planner->scope, exposed);
  report_remark(planner->diagnostics, REMARK_SEQUENTIAL, planner->scope->location,
                "%s runs on one thread: a gang routine may write each gang's '%s'",
                planner->region ? "region" : "routine", exposed->name);
}

MulticorePlan plan_multicore(const Program *program) {
  MulticorePlan plan = {0};
  ThreadPlanner planner = {.arena = program->unit->arena,
                           .analysis = program->analysis,
                           .diagnostics = program->unit->diagnostics,
                           .plan = &plan};
  Visitor visitor = {.stmt = visit_loop, .context = &planner};
  FOR_EACH(function, program->unit->functions) {
    planner.function = function;
    walk_stmt(&visitor, planner.scope = function->body);
    if (function->body && named_levels(function->routine) & LEVEL_GANG) check_gang_calls(&planner);
  }
  FOR_EACH(region, program->regions) {
    planner.region = region;
    walk_stmt(&visitor, planner.scope = region->construct);
    check_gang_calls(&planner);
  }
  return plan;
}
