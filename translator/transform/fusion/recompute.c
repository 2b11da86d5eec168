#include "transform/fusion/recompute.h"

#include "analysis/uses/syntax.h"
#include "ir/edit.h"
#include "ir/walk.h"
#include "plan/cost.h"
#include "transform/fusion/fits.h"

#include <string.h>

/* Whether each iteration of the consumer, so shifted, is one of the producer's. */
static bool stays_within(const Context *context, const Nest *producer, const Nest *consumer,
                         const Shift *shift) {
  if (consumer->order.count != producer->order.count) return false;
  FOR_EACH(loop, consumer->order) {
    const Stmt *source = producer->order.items[loop_index];
    long first, limit;
    if (!is_interval(loop) || wraps_around(loop->form->index->type) ||
        wraps_around(loop->form->limit->type) ||
        !bound_offset(context, source, loop, END_FIRST, &first) ||
        !bound_offset(context, source, loop, END_LIMIT, &limit) ||
        first + shift->trips[loop_index] < 0 || limit + shift->trips[loop_index] > 0)
      return false;
  }
  return true;
}

/* What it does with variables can be done twice, with others in their place. */
static bool can_repeat(const Context *context, const Nest *nest) {
  const Stmt *outer = nest->loops.items[0];
  if (unrolled_loop(nest) || loop_scalars(context->analysis, outer)->reductions.count ||
      usage_of(context->analysis, outer)->globals.count || has_crossing_jump(context, nest->body))
    return false;
  StmtList statements = all_statements(context->arena, nest->body);
  FOR_EACH(stmt, statements) {
    if (is_loop(stmt) || stmt->directive) return false;
  }
  return true;
}

static bool is_own(const Shift *shift) { return !memcmp(shift, &(Shift){0}, sizeof *shift); }

/* The first of the loads with the same shift, and if asked, the same store. */
static int first_alike(ShiftedLoadList loads, ShiftedLoad load, bool by_store) {
  int at = 0;
  while (memcmp(&loads.items[at].shift, &load.shift, sizeof load.shift) != 0 ||
         (by_store && loads.items[at].store != load.store))
    at++;
  return at;
}

const Recomputation *find_recomputation(const Context *context, const Fused *fused, NestList nests,
                                        int producer) {
  Arena *arena = context->arena;
  const Nest *nest = nests.items[producer];
  StmtList statements = fused->parts.items[producer];
  if (producer + 1 == nests.count || nest->order.count != fused->loops.count ||
      !can_repeat(context, nest))
    return NULL;
  if (fused->guards.items[producer]) statements = statements.items[0]->body->statements;
  Producer *source = find_producer(context->analysis, fused->loops, statements);
  if (!source) return NULL;

  Recomputation *found = NEW(arena, Recomputation, producer, .loop = nest->loops.items[0]);
  AccessList spared = {0};
  int repeats = 0;
  long bytes = 0;
  FOR_EACH(part, fused->parts) {
    ShiftedLoadList loads =
        part_index > producer ? shifted_loads_in(source, part) : (ShiftedLoadList){0};
    FOR_EACH(load, loads) {
      if (!stays_within(context, nest, nests.items[part_index], &load.shift) ||
          (!is_own(&load.shift) && !fused->guards.items[part_index]))
        return NULL;
      repeats += !is_own(&load.shift) && first_alike(loads, load, false) == load_index;
      if (!LIST_HAS(spared, load.store)) bytes += load.store->expr->type->size;
      LIST_ADD_ONCE(arena, spared, (Access *)load.store);
    }
    LIST_ADD(arena, found->loads, loads);
  }
  found->stores = stores_of(source);
  found->needs = needs_of(source);
  return repeats && is_worth_recomputing(context, nest->body, repeats, bytes) ? found : NULL;
}

/* The change */

static void put_first(Arena *arena, Stmt *block, StmtList statements) {
  FOR_EACH(stmt, block->statements) LIST_ADD(arena, statements, stmt);
  fill_block(block, statements);
}

static Variable *value_variable(const Fused *fused, const Access *store, const char *role) {
  return new_variable(fused->version,
                      arena_format(fused->version->arena, "%s_%s", store->base->name, role),
                      store->expr->type);
}

/* The producer's code for another iteration, which leaves in `values` what it would have stored. */
static void add_repeat(const Fused *fused, const Recomputation *found, const Shift *shift,
                       Map *values, StmtList *out) {
  Arena *arena = fused->version->arena;
  StmtList part = fused->parts.items[found->producer];
  Stmt *block = fused->guards.items[found->producer]
                    ? part.items[0]->body
                    : NEW(arena, Stmt, .kind = STMT_BLOCK, .location = found->loop->location,
                          .statements = part);
  Map names = {0}, copies = {0};
  FOR_EACH(loop, fused->loops) {
    Variable *index = loop->form->index;
    int by = shift->trips[loop_index];
    if (by)
      map_put(arena, &names, index,
              binary_expr(arena, by < 0 ? OP_SUBTRACT : OP_ADD, index->type,
                          variable_expr(arena, index),
                          converted_expr(arena, index->type,
                                         integer_expr(arena, int_type(), by < 0 ? -by : by))));
  }
  /* Its temporaries keep their names: no other part needs a value that they had before. */
  Stmt *repeat = renamed_copy(arena, block, &names, &copies);
  FOR_EACH(store, found->stores) {
    Variable *value = value_variable(fused, store, "again");
    Stmt *copy = map_get(&copies, store->stmt);
    LIST_ADD(arena, *out, declaration_stmt(arena, copy->location, value, NULL));
    copy->expr = assignment_stmt(arena, copy->location, value, operand(copy->expr, 1))->expr;
    map_put(arena, values, store, value);
  }
  LIST_ADD(arena, *out, repeat);
}

static Expr *replaced_load(void *values, const Expr *expr) { return map_get(values, expr); }

void recompute(const Fused *fused, const Recomputation *found, const Map *copies) {
  Arena *arena = fused->version->arena;
  Map own = {0}; /* By store, the variable that keeps its value. */
  FOR_EACH(loads, found->loads) {
    Map **values = arena_allocate(arena, (loads.count + 1) * sizeof *values);
    StmtList repeats = {0};
    FOR_EACH(load, loads) {
      int first = first_alike(loads, load, false);
      if (first == load_index) values[first] = is_own(&load.shift) ? &own : NEW(arena, Map, 0);
      if (first == load_index && !is_own(&load.shift))
        add_repeat(fused, found, &load.shift, values[first], &repeats);
      if (!map_get(values[first], load.store))
        map_put(arena, &own, load.store, value_variable(fused, load.store, "stored"));
      Map one = {0};
      map_put(arena, &one, load.load->expr,
              variable_expr(arena, map_get(values[first], load.store)));
      rewrite_head(arena, map_get(copies, load.load->stmt), replaced_load, &one);
    }
    if (repeats.count)
      put_first(arena, map_get(copies, fused->parts.items[loads_index].items[0]->body), repeats);
  }
  StmtList declarations = {0};
  FOR_EACH(store, found->stores) {
    Variable *value = map_get(&own, store);
    if (!value) continue;
    Stmt *stmt = map_get(copies, store->stmt);
    Expr *zero = converted_expr(arena, value->type, integer_expr(arena, int_type(), 0));
    LIST_ADD(arena, declarations, declaration_stmt(arena, stmt->location, value, zero));
    ExprList operands = {0};
    LIST_ADD(arena, operands, store->expr);
    LIST_ADD(arena, operands,
             assignment_stmt(arena, stmt->location, value, operand(stmt->expr, 1))->expr);
    stmt->expr = rebuilt_expr(arena, stmt->expr, operands);
  }
  put_first(arena, map_get(copies, LIST_LAST(fused->loops)->body), declarations);
  note_step(fused->version, found->loop->location,
            "recomputed: later loops compute the values of its neighbouring iterations again");
}
