#include "plan/loops/parallel.h"

#include "analysis/footprints/footprint.h"
#include "ir/walk.h"
#include "plan/loops/last_values.h"
#include "plan/loops/nests.h"
#include "plan/version.h"

enum { FEWEST_USEFUL_TRIPS = 16 };

static bool is_insistent(const Directive *directive) {
  return named_levels(directive) || find_clause(directive, CLAUSE_INDEPENDENT);
}

static bool is_under_vector_loop(const Context *context, const Stmt *loop) {
  const Directive *own = covering_directive(loop);
  for (const Stmt *outer = loop->parent; outer && outer != context->scope; outer = outer->parent)
    if (outer->directive != own && named_levels(outer->directive) & LEVEL_VECTOR) return true;
  return false;
}

bool is_gang_loop(const Stmt *stmt) {
  unsigned named = named_levels(stmt->directive);
  return stmt->kind == STMT_FOR && stmt->directive && !find_clause(stmt->directive, CLAUSE_SEQ) &&
         (!named || named & LEVEL_GANG);
}

bool is_static_gang_loop(const Stmt *loop) {
  const Clause *gang = find_clause(loop->directive, CLAUSE_GANG);
  return gang && gang->static_chunk.text;
}

/* No level is left for a bare `loop` under a vector loop, so its author has only seen it run in
 * order. */
bool is_trusted(const Context *context, const Stmt *loop) {
  if (!is_declared_independent(loop, context->is_kernels)) return false;
  return is_insistent(covering_directive(loop)) || !is_under_vector_loop(context, loop);
}

bool is_within_trusted_loop(const Context *context, const Stmt *loop) {
  for (const Stmt *outer = loop->parent; outer && outer != context->scope; outer = outer->parent)
    if (outer->kind == STMT_FOR && is_trusted(context, outer)) return true;
  return false;
}

static const char *dependence_text(const Context *context, const Dependence *dependence) {
  if (!dependence->advice) return dependence->reason;
  return arena_format(context->arena, "%s; %s", dependence->reason, dependence->advice);
}

/* Whether every iteration has one place in common that some update atomically and others do not. */
static bool mixes_atomic_access(const Context *context, const Stmt *loop) {
  AccessList accesses = accesses_in(context->analysis, loop);
  FOR_EACH(atomic, accesses) {
    if (!atomic->is_atomic || !atomic->is_write ||
        access_stride(context->analysis, atomic, loop) != STRIDE_NONE)
      continue;
    FOR_EACH(other, accesses) {
      if (!other->is_atomic && same_expr(other->expr, atomic->expr)) return true;
    }
  }
  return false;
}

/* Programs put a bare `loop` on inner loops that do carry a dependence, and nvc happens to run
 * those in order. */
static const char *why_not_trusted(const Context *context, const Stmt *loop) {
  if (is_insistent(covering_directive(loop)) || !is_within_trusted_loop(context, loop)) return NULL;
  const Dependence *dependence = loop_dependence(context->analysis, loop);
  bool is_racy = dependence->verdict == DEPENDENT ||
                 (dependence->verdict != INDEPENDENT && mixes_atomic_access(context, loop));
  return is_racy ? dependence->reason : NULL;
}

const char *why_dependent(const Context *context, const Stmt *loop) {
  if (is_trusted(context, loop)) return why_not_trusted(context, loop);
  const Dependence *dependence = loop_dependence(context->analysis, loop);
  return dependence->verdict == INDEPENDENT ? NULL : dependence_text(context, dependence);
}

/* A scalar that later code may read, and in which only running in order leaves the right value.
 * The iterations of a trusted loop around this one might not each have their own. */
static const Variable *live_out_scalar(const Context *context, const Stmt *loop) {
  const Variable *index = loop->form->index;
  if (leaves_index(context, loop) && !has_last_value(context, loop, index)) return index;
  FOR_EACH(variable, loop_scalars(context->analysis, loop)->temporaries) {
    if (is_live_out(context, loop, variable) &&
        (is_within_trusted_loop(context, loop) || !has_last_value(context, loop, variable)))
      return variable;
  }
  return NULL;
}

static bool has_bounds(const Context *context, const Variable *variable) {
  const Capture *capture = find_capture(context->region, variable);
  return capture && capture->argument >= 0 && !gang_storage_item(context, variable);
}

bool can_check(const Context *context, const Dependence *dependence) {
  if (!dependence->condition && !dependence->disjoint.count) return true;
  if (!context->allows_conditions || !launcher_can_run(context, dependence->condition, false))
    return false;
  FOR_EACH(pair, dependence->disjoint) {
    if (!has_bounds(context, pair.first) || !has_bounds(context, pair.second)) return false;
  }
  return true;
}

static const char *why_not_proved(const Context *context, const Stmt *loop) {
  const Dependence *dependence = loop_dependence(context->analysis, loop);
  if (dependence->verdict != INDEPENDENT) return dependence_text(context, dependence);
  const Variable *live = live_out_scalar(context, loop);
  if (live)
    return arena_format(context->arena,
                        "the last value of '%s' may be read after the loop; if it is not, declare "
                        "it inside the loop or add private(%s)",
                        live->name, live->name);
  if (!can_check(context, dependence))
    return "its pointers may overlap; declare them restrict, or add 'independent'";
  return NULL;
}

static bool holds_loop_directive(const Context *context, const Stmt *loop) {
  StmtList loops = find_statements(context->arena, loop->body, STMT_FOR);
  FOR_EACH(inner, loops) {
    if (inner->directive) return true;
  }
  return false;
}

/* Only an inner loop's result has a place to be combined: the team of the iteration around it. */
const Accumulations *reduced_elements(const Context *context, const Stmt *loop) {
  const Accumulations *found = loop->form ? find_accumulations(context, loop) : NULL;
  if (!found || !can_check(context, &found->dependence) || live_out_scalar(context, loop))
    return NULL;
  for (const Stmt *outer = loop->parent; outer != context->scope; outer = outer->parent)
    if (outer->kind == STMT_FOR && !is_short(outer) && is_parallel(context, outer)) return found;
  return NULL;
}

const Dependence *needed_checks(const Context *context, const Stmt *loop) {
  const Accumulations *elements = reduced_elements(context, loop);
  if (elements) return &elements->dependence;
  return is_trusted(context, loop) ? NULL : loop_dependence(context->analysis, loop);
}

/* Nothing can tell the order of a `seq` loop's independent iterations. In order they are slow where
 * they walk a row, and are all the work of a parallel loop over rows. */
static bool gains_by_sharing(const Context *context, const Stmt *loop) {
  const Stmt *outer = loop->parent->kind == STMT_BLOCK ? loop->parent->parent : loop->parent;
  if (!context->region || !context->allows_lanes || !loop->form || is_short(loop) ||
      !is_inside(outer, context->scope) || outer->kind != STMT_FOR || !outer->form ||
      find_clause(covering_directive(loop), CLAUSE_PRIVATE) ||
      !is_enabled(context->program, "share"))
    return false;
  StmtList contents = contents_of(context->arena, outer->body);
  FOR_EACH(stmt, contents) {
    if (stmt != loop && find_statements(context->arena, stmt, STMT_FOR).count) return false;
  }
  return coalescing_gain(context, loop, loop, outer) >
             coalescing_gain(context, loop, outer, loop) &&
         !loop_scalars(context->analysis, loop)->reductions.count &&
         !usage_of(context->analysis, loop)->has_ordered_effect && !called_levels(context, loop) &&
         !why_not_proved(context, loop) && is_parallel(context, outer);
}

const char *why_sequential(const Context *context, const Stmt *loop) {
  const Directive *directive = covering_directive(loop);
  if (find_clause(directive, CLAUSE_SEQ))
    return gains_by_sharing(context, loop) ? NULL : "it has a seq clause";
  if (loop->is_from_routine) return "it is in a routine, and no directive shares it out";
  if (!loop->form) return "its iterations cannot be counted beforehand";
  FOR_EACH(reduction, loop_scalars(context->analysis, loop)->reductions) {
    if (is_restarting(reduction.op))
      return arena_format(
          context->arena,
          "a NaN would start '%s' afresh; compute it with f%s, or add reduction(%s:%s)",
          reduction.variable->name, operator_text(reduction.op), operator_text(reduction.op),
          reduction.variable->name);
  }
  if (reduced_elements(context, loop)) return NULL;
  if (is_trusted(context, loop)) return why_not_trusted(context, loop);
  if (!directive && !context->is_kernels &&
      (!context->region ||
       (holds_loop_directive(context, loop) && !is_within_trusted_loop(context, loop))))
    return "it has no loop directive";
  if (called_levels(context, loop) & LEVEL_GANG) return "it calls a gang routine";
  return why_not_proved(context, loop);
}

bool is_parallel(const Context *context, const Stmt *stmt) {
  return stmt->kind == STMT_FOR && !why_sequential(context, stmt);
}

bool has_unit_step(const Stmt *loop) {
  long long step;
  return is_integer(loop->form->index->type) && constant_integer(loop->form->step, &step) &&
         step == 1;
}

bool counts_from_zero(const Stmt *loop) {
  long long first;
  return has_unit_step(loop) && loop->form->comparison == OP_LESS &&
         constant_integer(loop->form->first, &first) && !first;
}

bool is_short(const Stmt *loop) {
  long long first, limit, step;
  if (!loop->form || !constant_integer(loop->form->step, &step) || !step) return false;
  if (!constant_integer(loop->form->limit, &limit))
    return most_trips(loop) && most_trips(loop) < FEWEST_USEFUL_TRIPS;
  /* A loop from a variable up to a small constant is most likely part of a small matrix. */
  if (!constant_integer(loop->form->first, &first))
    return step > 0 && limit > 0 && limit < FEWEST_USEFUL_TRIPS;
  return ((double)limit - (double)first) / (double)step < FEWEST_USEFUL_TRIPS;
}
