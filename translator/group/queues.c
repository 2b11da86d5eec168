/* A group's members are all synchronous, or all in one queue and without reductions. Or else the
 * host waits for that queue among them: then all go into it, in order, and the host waits last.
 * A synchronous member must follow what libraries have put in the default stream, so with one the
 * host waits first, and the group is synchronous. */
#include "group/builder.h"

#include "ir/queries.h"

#include <string.h>

/* An `async` or `wait` clause as the host can evaluate it where the group starts. */
static Clause *evaluated(Builder *builder, const Clause *clause) {
  Clause *copy = NEW(builder->arena, Clause, .kind = clause->kind, .name = clause->name,
                     .location = clause->location);
  FOR_EACH(written, clause->values) {
    require(builder, !written.expr || !has_side_effects(written.expr));
    if (builder->has_failed || !written.expr) continue;
    Expr *value = value_of(builder, written.expr);
    const Expr *name = without_conversions(value);
    long long number;
    if (constant_integer(value, &number) && number == (int)number) {
      LIST_ADD(builder->arena, copy->values,
               (ClauseValue){arena_format(builder->arena, "%lld", number),
                             integer_expr(builder->arena, int_type(), number)});
      continue;
    }
    require(builder, name->kind == EXPR_VARIABLE && same_type(name->type, value->type) &&
                         is_invariant(builder, name));
    if (builder->has_failed) continue;
    require_visible(builder, name->variable);
    LIST_ADD(builder->arena, copy->values, (ClauseValue){name->variable->name, value});
  }
  return copy;
}

static const char *queue_name(const Clause *queue) {
  return !queue ? "(none)" : queue->values.count ? queue->values.items[0].text : "(default)";
}

/* The host's own waits come to one, at the group's end. */
static void add_wait(Builder *builder, const Clause *wait) {
  const Clause *queue = wait ? evaluated(builder, wait) : NULL;
  require(builder, builder->queue && !builder->guard && !(wait && wait->device_number.text));
  builder->waits_for_all |= !queue || queue->values.count != 1 ||
                            strcmp(queue_name(queue), queue_name(builder->queue)) != 0;
  builder->has_wait = true;
  builder->is_ahead = false;
  builder->waits++;
}

void add_wait_directive(Builder *builder, const Directive *directive) {
  FOR_EACH(clause, directive->clauses) require(builder, clause->kind == CLAUSE_WAIT);
  add_wait(builder, find_clause(directive, CLAUSE_WAIT));
}

void join_queue(Builder *builder, const Directive *directive, bool reduces) {
  const Clause *async = find_clause(directive, CLAUSE_ASYNC),
               *wait = find_clause(directive, CLAUSE_WAIT);
  Clause *queue = async ? evaluated(builder, async) : NULL;
  if (wait) add_wait(builder, wait);
  if (!builder->queue) builder->queue = queue;
  require(builder, !queue || (!wait && !strcmp(queue_name(queue), queue_name(builder->queue))));
  builder->is_ahead |= queue != NULL;
  builder->has_synchronous |= !queue;
  builder->waits += reduces && !queue;
}

bool can_end_here(const Builder *builder) {
  if (!builder->queue) return true;
  return builder->has_wait ? builder->reductions && !builder->is_ahead
                           : !builder->reductions && !builder->has_synchronous;
}

void finish_queue(Builder *builder, Directive *directive) {
  Arena *arena = builder->arena;
  if (builder->queue && !builder->has_synchronous)
    LIST_ADD(arena, directive->clauses, builder->queue);
  if (!builder->has_wait) return;
  Clause *wait =
      NEW(arena, Clause, .kind = CLAUSE_WAIT, .name = "wait", .location = directive->location);
  if (!builder->waits_for_all) wait->values = builder->queue->values;
  if (builder->waits_for_all || builder->has_synchronous) LIST_ADD(arena, directive->clauses, wait);
  builder->group->wait = NEW(arena, Directive, .kind = DIRECTIVE_WAIT, .name = "wait",
                             .text = "#pragma acc wait", .location = directive->location);
  LIST_ADD(arena, builder->group->wait->clauses, wait);
}
