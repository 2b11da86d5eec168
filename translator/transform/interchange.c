/* Moves a sequential loop inside the parallel loops that it holds. Their directives spoke of one
 * of its trips at a time, so they become `auto`: the new outer loops must be proved independent. */
#include "schedule/last_values.h"
#include "schedule/nests.h"
#include "transform/nest_steps.h"

static bool names_variables(const Directive *directive) {
  return find_clause(directive, CLAUSE_PRIVATE) || find_clause(directive, CLAUSE_REDUCTION);
}

static bool can_move(const Context *context, const Stmt *loop, const Stmt *outer) {
  StmtList whole = {.items = (Stmt *[]){(Stmt *)outer}, .count = 1};
  return !names_variables(loop->directive) && !bounds_may_trap(context, loop) &&
         launcher_knows_trips(context, loop, whole);
}

/* In another order, the loops could leave other values in their indices and temporaries. */
static bool leaves_scalars(const Context *context, const Stmt *outer) {
  FOR_EACH(use, usage_of(context->analysis, outer)->uses) {
    Variable *variable = use->variable;
    if (LIST_HAS(context->plan->spilled, variable)) return true;
    if (!use->is_written || use->is_declared_here || variable->type->kind == TYPE_ARRAY) continue;
    if (!is_reduced_by(context, outer, variable) && is_live_out(context, outer, variable))
      return true;
  }
  return false;
}

static Directive *auto_directive(Arena *arena, Location location) {
  Directive *directive = NEW(arena, Directive, .kind = DIRECTIVE_LOOP, .name = "loop",
                             .text = "#pragma acc loop auto", .location = location);
  LIST_ADD(arena, directive->clauses,
           NEW(arena, Clause, .kind = CLAUSE_AUTO, .name = "auto", .location = location));
  return directive;
}

bool sink_outer_loop(const NestEdit *edit) {
  const Context *context = edit->context;
  const Stmt *original = edit->original;
  Stmt *outer = edit->version->loop, *innermost = outer;
  Nest nest = build_nest(context, without_braces(original->body));
  if (!can_move(context, original, original) || leaves_scalars(context, original)) return false;
  /* Atomics count as independent of each other, but those of one trip come before the next's. */
  if (usage_of(context->analysis, original)->has_ordered_effect) return false;
  StmtList passed = {0};
  FOR_EACH(loop, nest.loops) {
    Stmt *next = without_braces(innermost->body);
    if (next->original != loop || !can_move(context, loop, original)) break;
    LIST_ADD(edit->arena, passed, innermost = next);
  }
  if (!passed.count) return false;
  FOR_EACH(loop, passed) {
    if (covering_directive(loop->original))
      loop->directive = auto_directive(edit->arena, loop->location);
  }
  if (!find_clause(outer->directive, CLAUSE_SEQ)) outer->directive = NULL;
  put_in_place_of(outer, passed.items[0]);
  outer->body = innermost->body, outer->body->parent = outer;
  innermost->body = outer, outer->parent = innermost;
  edit->version->loop = passed.items[0];
  edit->version->loops_to_prove = passed.count;
  NOTE_STEP(edit, "interchanged: the loop over '%s' runs inside the one over '%s', in one kernel",
            outer->form->index->name, innermost->form->index->name);
  return true;
}
