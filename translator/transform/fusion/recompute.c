#include "transform/fusion/recompute.h"

#include "analysis/uses/syntax.h"
#include "ir/edit.h"
#include "ir/queries.h"
#include "ir/walk.h"
#include "transform/fusion/fits.h"

#include <limits.h>

/* Whether each iteration of the consumer, so shifted, is one of the producer's. */
static bool stays_within(const Context *context, const Nest *producer, const Nest *consumer,
                         const Shift *shift, bool is_guarded) {
  if (consumer->order.count != producer->order.count) return false;
  FOR_EACH(loop, consumer->order) {
    const Stmt *source = producer->order.items[loop_index];
    long first, limit;
    if (!is_interval(loop) ||
        (wraps_around(loop->form->index->type) && loop->form->index->type->size < 8) ||
        !bound_offset(context, source, loop, END_FIRST, &first) ||
        !bound_offset(context, source, loop, END_LIMIT, &limit) ||
        first + shift->trips[loop_index] < 0 || limit + shift->trips[loop_index] > 0 ||
        (shift->indices[loop_index] && (shift->trips[loop_index] || is_guarded)))
      return false;
  }
  return true;
}

/* What it does with variables can be done twice, with others in their place. */
static bool can_repeat(const Context *context, const Nest *nest, StmtList part) {
  const Stmt *outer = nest->loops.items[0];
  FOR_EACH(top, part) {
    StmtList statements = all_statements(context->arena, top);
    FOR_EACH(stmt, statements) {
      if (is_loop(stmt) || stmt->directive) return false;
    }
  }
  return !loop_scalars(context->analysis, outer)->reductions.count &&
         !usage_of(context->analysis, outer)->globals.count &&
         !has_crossing_jump(context, nest->body);
}

static bool is_same_shift(const Shift *a, const Shift *b) {
  for (int i = 0; i < MOST_SHIFTED_LOOPS; i++) {
    const Expr *ours = a->indices[i], *theirs = b->indices[i];
    if (a->trips[i] != b->trips[i] || (ours && theirs ? !same_expr(ours, theirs) : ours != theirs))
      return false;
  }
  return true;
}

static int first_with_shift(ElementUseList loads, const Shift *shift) {
  int at = 0;
  while (!is_same_shift(&loads.items[at].shift, shift)) at++;
  return at;
}

static StmtList unguarded(const Fused *fused, int part) {
  StmtList statements = fused->parts.items[part];
  return fused->guards.items[part] ? statements.items[0]->body->statements : statements;
}

const Recomputation *find_recomputation(const Context *context, const Fused *fused, NestList nests,
                                        int part) {
  Arena *arena = context->arena;
  const Nest *nest = nests.items[part];
  if (nest->order.count != fused->loops.count ||
      !can_repeat(context, nest, fused->parts.items[part]))
    return NULL;
  Producer *producer = find_producer(context->analysis, fused->loops, unguarded(fused, part));
  if (!producer) return NULL;

  Recomputation *found =
      NEW(arena, Recomputation, part, nest->loops.items[0], .producer = producer);
  AccessList elements = first_stores_of(producer);
  Map read = {0};
  FOR_EACH(other, fused->parts) {
    ElementUseList loads = {0};
    if (other_index != part && !find_shifted_loads(producer, other, &loads)) return NULL;
    FOR_EACH(load, loads) {
      if (other_index < part || !stays_within(context, nest, nests.items[other_index], &load.shift,
                                              fused->guards.items[part]))
        return NULL;
      found->repeats += first_with_shift(loads, &load.shift) == load_index;
      found->is_shifted |= !is_same_shift(&load.shift, &(Shift){0});
      map_put(arena, &read, elements.items[load.element]->base, found);
    }
    LIST_ADD(arena, found->loads, loads);
  }
  FOR_EACH(other, nests)
    FOR_EACH(loop, other->order)
      for (End end = END_FIRST; end <= END_LIMIT; end++) {
        long long value;
        if (!wraps_around(bound_of(loop, end)->type) ||
            (constant_integer(bound_of(loop, end), &value) && value >= 0))
          continue;
        if (bound_of(loop, end)->type->size < 8) return NULL;
        LIST_ADD(arena, found->unsigned_bounds, bound_of(loop, end));
      }
  /* An array that the nest does not read is meant for later code. */
  FOR_EACH(element, elements) {
    if (!map_get(&read, element->base)) return NULL;
  }
  return found;
}

/* The change */

static Expr *replaced(void *values, const Expr *expr) { return map_get(values, expr); }

/* The producer's code for one iteration. Gives the variables that stand for its elements. */
static VariableList add_repeat(const Fused *fused, const Recomputation *found, const Shift *shift,
                               StmtList *out) {
  Arena *arena = fused->version->arena;
  Location at = found->loop->location;
  VariableList values = {0};
  AccessList elements = first_stores_of(found->producer);
  FOR_EACH(element, elements) {
    LIST_ADD(arena, values,
             new_variable(fused->version, arena_format(arena, "%s_value", element->base->name),
                          unqualified_type(arena, element->expr->type)));
    LIST_ADD(arena, *out, declaration_stmt(arena, at, LIST_LAST(values), NULL));
  }
  Map places = {0}, names = {0};
  ElementUseList uses = own_uses_of(found->producer);
  FOR_EACH(use, uses)
    map_put(arena, &places, use.expr, variable_expr(arena, values.items[use.element]));
  FOR_EACH(loop, fused->loops) {
    Variable *index = loop->form->index;
    int by = shift->trips[loop_index];
    if (shift->indices[loop_index])
      map_put(arena, &names, index,
              cast_to(arena, index->type, copy_expr(arena, shift->indices[loop_index])));
    if (by)
      map_put(arena, &names, index,
              binary_expr(arena, by < 0 ? OP_SUBTRACT : OP_ADD, index->type,
                          variable_expr(arena, index),
                          converted_expr(arena, index->type,
                                         integer_expr(arena, int_type(), by < 0 ? -by : by))));
  }
  Stmt *block = copy_stmt(arena,
                          NEW(arena, Stmt, .kind = STMT_BLOCK, .location = at,
                              .statements = unguarded(fused, found->part)),
                          &(Map){0});
  rewrite_stmt(arena, block, replaced, &places);
  /* Its temporaries keep their names: no other part needs a value that they had before. */
  LIST_ADD(arena, *out, renamed_copy(arena, block, &names, &(Map){0}));
  return values;
}

/* The integer or pointer that a statement does nothing but set, or null. */
static const Variable *address_part_set_by(const Stmt *stmt) {
  bool assigns = stmt->kind == STMT_EXPRESSION && stmt->expr->kind == EXPR_ASSIGN;
  const Variable *variable = stmt->kind == STMT_DECLARE ? stmt->variable
                             : assigns                  ? enclosing_variable(operand(stmt->expr, 0))
                                                        : NULL;
  const Expr *value = variable ? stored_value(stmt, variable) : NULL;
  return value && !has_side_effects(value) && !variable->is_address_taken &&
                 stmt->parent->kind == STMT_BLOCK &&
                 (variable->type->kind == TYPE_POINTER || (!assigns && is_integer(variable->type)))
             ? variable
             : NULL;
}

/* What only led to the elements must go, so that the kernel does not name their arrays. */
static bool drop_unused_addresses(Arena *arena, Stmt *body) {
  Map reads = {0};
  ExprList names = find_expressions(arena, body, EXPR_VARIABLE);
  FOR_EACH(name, names) {
    if (!map_get(&reads, name->variable))
      map_put(arena, &reads, name->variable, NEW(arena, int, 0));
    ++*(int *)map_get(&reads, name->variable);
  }
  StmtList statements = all_statements(arena, body);
  FOR_EACH(stmt, statements) {
    const Variable *variable = address_part_set_by(stmt);
    if (variable && stmt->kind != STMT_DECLARE) --*(int *)map_get(&reads, variable);
    if (stmt->directive)
      FOR_EACH(clause, stmt->directive->clauses)
        FOR_EACH(item, clause->items)
          map_put(arena, &reads, item->variable, NEW(arena, int, INT_MAX));
  }
  bool has_dropped = false;
  FOR_EACH(stmt, statements) {
    const Variable *variable = address_part_set_by(stmt);
    const int *count = variable ? map_get(&reads, variable) : NULL;
    if (!variable || (count && *count)) continue;
    StmtList kept = {0};
    FOR_EACH(other, stmt->parent->statements) {
      if (other != stmt) LIST_ADD(arena, kept, other);
    }
    stmt->parent->statements = kept;
    has_dropped = true;
  }
  return has_dropped;
}

void recompute(Fused *fused, const Recomputation *found) {
  Arena *arena = fused->version->arena;
  FOR_EACH(bound, found->unsigned_bounds)
    require_at_launch(fused->version,
                      binary_expr(arena, OP_GREATER_EQUAL, int_type(),
                                  cast_to(arena, long_type(), copy_expr(arena, bound)),
                                  integer_expr(arena, long_type(), 0)));
  FOR_EACH(loads, found->loads) {
    if (!loads.count) continue;
    VariableList *values = arena_allocate(arena, loads.count * sizeof *values);
    StmtList statements = {0}, own = unguarded(fused, loads_index);
    Map places = {0};
    FOR_EACH(load, loads) {
      int first = first_with_shift(loads, &load.shift);
      if (first == load_index) values[first] = add_repeat(fused, found, &load.shift, &statements);
      map_put(arena, &places, load.expr, variable_expr(arena, values[first].items[load.element]));
    }
    FOR_EACH(stmt, own) {
      rewrite_stmt(arena, stmt, replaced, &places);
      LIST_ADD(arena, statements, stmt);
    }
    if (fused->guards.items[loads_index])
      fill_block(fused->parts.items[loads_index].items[0]->body, statements);
    else
      fused->parts.items[loads_index] = statements;
  }
  fused->parts.items[found->part] = (StmtList){0};
  fused->guards.items[found->part] = NULL;
  join_parts(fused);

  Stmt *body = LIST_LAST(fused->loops)->body;
  while (drop_unused_addresses(arena, body)) continue;
  FOR_EACH(part, fused->parts) {
    StmtList kept = {0};
    FOR_EACH(stmt, part) {
      if (LIST_HAS(body->statements, stmt)) LIST_ADD(arena, kept, stmt);
    }
    fused->parts.items[part_index] = kept;
  }
}
