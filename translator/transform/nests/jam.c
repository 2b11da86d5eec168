/* Unroll and jam, for a nest whose threads each run long loops alone. Several trips of one loop
 * around those go through them together, and so share the loads and arithmetic that are the same
 * for all. Each keeps its own order of operations, and so its bits. */
#include "analysis/footprints/footprint.h"
#include "analysis/uses/syntax.h"
#include "ir/queries.h"
#include "ir/walk.h"
#include "plan/cost.h"
#include "plan/loops/last_values.h"
#include "plan/loops/nests.h"
#include "transform/nests/nest_steps.h"

typedef struct {
  const Context *context;
  Arena *arena;
  const Nest *nest;
  const Stmt *axis;
  const Stmt *root; /* The nest's first loop if the axis is one of its own, and else the axis. */
  /* The head ends with the last long loop, and only computes. The trips take turns at the tail. */
  StmtList head, tail;
  VariableList own; /* The temporaries that are declared further out. */
  Map stores;       /* Variable -> how many statements assign it. */
  Map uniform;      /* Those that the walk knows to be the same in all trips. */
  Map loads;        /* Expr -> its Access */
  Sharing sharing;
  int points;
  Map values[MOST_JAMMED_TRIPS]; /* Each trip's variables. There are none while weighing. */
} Jammer;

static bool is_uniform(const Jammer *jammer, const Expr *expr) {
  Analysis *analysis = jammer->context->analysis;
  FOR_EACH(use, usage_of_expr(analysis, expr)->uses) {
    const Variable *variable = use->variable;
    if (variable == jammer->axis->form->index ||
        (map_get(&jammer->stores, variable) && !map_get(&jammer->uniform, variable)))
      return false;
  }
  return true;
}

static void count_store(Jammer *jammer, const Variable *variable, intptr_t weight) {
  if (variable)
    map_put(jammer->arena, &jammer->stores, variable,
            (void *)((intptr_t)map_get(&jammer->stores, variable) + weight));
}

static bool count_assignment(void *jammer, Expr *expr) {
  if (expr->kind == EXPR_ASSIGN || expr->kind == EXPR_INCREMENT)
    count_store(jammer, enclosing_variable(operand(expr, 0)), 2);
  return true;
}

/* Assignments count twice, so that 3 or less means one at most. */
static bool count_declaration(void *jammer, Stmt *stmt) {
  if (stmt->kind == STMT_DECLARE) count_store(jammer, stmt->variable, stmt->expr ? 2 : 1);
  return true;
}

/* Legality */

static bool can_have_own(Jammer *jammer, Variable *variable) {
  const Context *context = jammer->context;
  if (find_use(usage_of(context->analysis, jammer->root), variable)->is_declared_here) return true;
  LIST_ADD_ONCE(jammer->arena, jammer->own, variable);
  FOR_EACH(loop, jammer->nest->loops) {
    if (is_inside(loop, jammer->root) &&
        (LIST_HAS(loop_scalars(context->analysis, loop)->carried, variable) ||
         is_reduced_by(context, loop, variable)))
      return false;
  }
  return is_scalar(variable->type) &&
         !is_live_into(context->analysis, jammer->root->body, variable) &&
         !is_live_out(context, jammer->root, variable) && !has_static_storage(variable);
}

/* The loops inside lose their directives, and the jammed ones have one index for all trips. */
static bool can_strip_loops(Jammer *jammer, const Stmt *stmt) {
  Analysis *analysis = jammer->context->analysis;
  StmtList loops = find_statements(jammer->arena, stmt, STMT_FOR);
  FOR_EACH(loop, loops) {
    VariableList variables = privatized_variables(jammer->arena, loop);
    LIST_ADD(jammer->arena, variables, loop->form->index);
    FOR_EACH(variable, variables) {
      if (find_use(usage_of(analysis, jammer->root), variable) &&
          (!can_have_own(jammer, variable) ||
           is_read_later(analysis, loop, jammer->root, variable)))
        return false;
    }
  }
  return true;
}

static bool has_plain_count(const Jammer *jammer) {
  const Context *context = jammer->context;
  const Stmt *axis = jammer->axis;
  const LoopForm *form = axis->form;
  long long first = -1;
  constant_integer(form->first, &first);
  return has_unit_step(axis) && form->index->type->size >= int_type()->size &&
         (form->comparison == OP_LESS || form->comparison == OP_LESS_EQUAL) &&
         is_integer(form->limit->type) && form->limit->type->size <= long_type()->size &&
         (first >= 0 || (form->index->type->is_signed && form->limit->type->is_signed)) &&
         launcher_knows_trips(context, axis,
                              (StmtList){.items = jammer->nest->loops.items, .count = 1}) &&
         (jammer->root == jammer->nest->loops.items[0] || !bounds_may_trap(context, axis)) &&
         !leaves_index(context, axis);
}

static bool can_jam(Jammer *jammer, StmtList statements) {
  const Context *context = jammer->context;
  Analysis *analysis = context->analysis;
  int cut = statements.count;
  while (cut && !work_of(context, statements.items[cut - 1]).has_long_loop) cut--;
  if (!cut || !has_plain_count(jammer)) return false;
  jammer->head = (StmtList){.items = statements.items, .count = cut};
  jammer->tail = (StmtList){.items = statements.items + cut, .count = statements.count - cut};
  Map read_first = {0};
  FOR_EACH(stmt, statements) {
    const Usage *usage = usage_of(analysis, stmt);
    bool is_head = stmt_index < cut;
    if (!can_strip_loops(jammer, stmt) || usage->written_globals.count) return false;
    if (usage->writes_indirectly || usage->has_ordered_effect) {
      /* Later trips' heads come before it. */
      const Dependence *checks = needed_checks(context, jammer->axis);
      if (is_head || (!LIST_HAS(jammer->nest->loops, (Stmt *)jammer->axis) &&
                      (!is_parallel(context, jammer->axis) || (checks && checks->condition))))
        return false;
    }
    FOR_EACH(use, usage->uses) {
      Variable *variable = use->variable;
      if (is_head) map_put(jammer->arena, &read_first, variable, variable);
      if (use->is_written && map_get(&read_first, variable) && !can_have_own(jammer, variable))
        return false;
    }
    walk_stmt(&(Visitor){count_declaration, count_assignment, jammer}, stmt);
  }
  return true;
}

/* One walk weighs the head, and a second writes it out. */

static void weigh(Jammer *jammer, const Expr *expr, const Stmt *loop, bool is_shared) {
  if (!expr || !loop || !expr->operands.count || is_fixed_in(jammer->context, expr, loop)) return;
  is_shared = is_shared || is_uniform(jammer, expr);
  const Access *load = map_get(&jammer->loads, expr);
  long cost = load ? load_instructions(access_stride(jammer->context->analysis, load,
                                                     LIST_LAST(jammer->nest->order)))
                   : instructions_of(expr);
  jammer->sharing.all += cost, jammer->sharing.shared += is_shared ? cost : 0;
  FOR_EACH(child, expr->operands) weigh(jammer, child, loop, is_shared);
}

static Stmt *copy_for(Jammer *jammer, const Stmt *stmt, int trip) {
  Stmt *copy = renamed_copy(jammer->arena, stmt, &jammer->values[trip], &(Map){0});
  StmtList loops = find_statements(jammer->arena, copy, STMT_FOR);
  FOR_EACH(loop, loops) loop->directive = NULL;
  return copy;
}

static Stmt *block_of(Arena *arena, const Stmt *model, StmtList statements) {
  Stmt *block = NEW(arena, Stmt, STMT_BLOCK, model->location, .span = model->span);
  fill_block(block, statements);
  return block;
}

static StmtList jam_statements(Jammer *jammer, StmtList statements, const Stmt *loop);

static Stmt *jam_body(Jammer *jammer, const Stmt *body, Stmt *parent, const Stmt *loop) {
  if (!body) return NULL;
  Stmt *block =
      block_of(jammer->arena, body, jam_statements(jammer, contents_of(jammer->arena, body), loop));
  block->parent = parent;
  return block;
}

static bool is_uniform_control(const Jammer *jammer, const Stmt *stmt) {
  if (stmt->kind != STMT_FOR)
    return stmt->kind == STMT_IF && is_uniform(jammer, stmt->expr) &&
           is_repeatable(jammer->context, stmt->expr);
  const LoopForm *form = stmt->form;
  return stmt->statements.count == 1 && stored_value(stmt->statements.items[0], form->index) &&
         is_uniform(jammer, form->first) && is_uniform(jammer, form->limit) &&
         is_uniform(jammer, form->step);
}

static Stmt *jam_control(Jammer *jammer, const Stmt *stmt, const Stmt *loop) {
  Arena *arena = jammer->arena;
  Stmt *copy = jammer->points ? copy_for(jammer, stmt, 0) : NEW(arena, Stmt, 0);
  const Variable *index = stmt->kind == STMT_FOR ? stmt->form->index : NULL;
  const Expr *outside[MOST_JAMMED_TRIPS];
  if (index) map_put(arena, &jammer->uniform, index, stmt);
  for (int trip = 1; index && trip < jammer->points; trip++) {
    outside[trip] = map_get(&jammer->values[trip], index);
    map_put(arena, &jammer->values[trip], index, map_get(&jammer->values[0], index));
  }
  if (index && !is_unrollable(stmt)) loop = stmt;
  if (!index) weigh(jammer, stmt->expr, loop, true);
  copy->body = jam_body(jammer, stmt->body, copy, loop);
  copy->otherwise = jam_body(jammer, stmt->otherwise, copy, loop);
  for (int trip = 1; index && trip < jammer->points; trip++)
    map_put(arena, &jammer->values[trip], index, outside[trip]);
  if (index) map_put(arena, &jammer->uniform, index, NULL);
  return copy;
}

/* `loop` is the innermost long one around them, or null. */
static StmtList jam_statements(Jammer *jammer, StmtList statements, const Stmt *loop) {
  Arena *arena = jammer->arena;
  StmtList jammed = {0};
  VariableList marked = {0};
  FOR_EACH(stmt, statements) {
    if (stmt->kind == STMT_BLOCK || is_uniform_control(jammer, stmt)) {
      Stmt *copy = stmt->kind == STMT_BLOCK ? jam_body(jammer, stmt, NULL, loop)
                                            : jam_control(jammer, stmt, loop);
      LIST_ADD(arena, jammed, copy);
      continue;
    }
    bool is_common = stmt->kind == STMT_DECLARE && stmt->expr && is_scalar(stmt->variable->type) &&
                     (intptr_t)map_get(&jammer->stores, stmt->variable) == 2 &&
                     is_uniform(jammer, stmt->expr);
    for (int trip = 0; trip < jammer->points; trip++)
      if (trip && is_common)
        map_put(arena, &jammer->values[trip], stmt->variable,
                map_get(&jammer->values[0], stmt->variable));
      else
        LIST_ADD(arena, jammed, copy_for(jammer, stmt, trip));
    bool is_simple = stmt->kind == STMT_DECLARE || stmt->kind == STMT_EXPRESSION;
    Work work = work_of(jammer->context, stmt);
    if (work.has_long_loop) jammer->sharing.has_loop_apart = true;
    if (!is_simple && loop) jammer->sharing.all += work.operations / 2;
    if (!is_simple || !stmt->expr) continue;
    weigh(jammer, stmt->expr, loop, false);
    Variable *set = stmt->kind == STMT_DECLARE        ? stmt->variable
                    : stmt->expr->kind == EXPR_ASSIGN ? enclosing_variable(operand(stmt->expr, 0))
                                                      : NULL;
    const Expr *value = set && is_scalar(set->type) ? stored_value(stmt, set) : NULL;
    if (!value || (intptr_t)map_get(&jammer->stores, set) > 3 || !is_uniform(jammer, value))
      continue;
    map_put(arena, &jammer->uniform, set, stmt);
    LIST_ADD(arena, marked, set);
  }
  FOR_EACH(variable, marked) map_put(arena, &jammer->uniform, variable, NULL);
  return jammed;
}

/* The change */

static Expr *number(Arena *arena, long value) { return integer_expr(arena, long_type(), value); }

static Expr *declare_like(const NestEdit *edit, const Stmt *at, const Variable *model, Expr *value,
                          StmtList *statements) {
  Variable *variable = new_variable(edit->version, model->name, model->type);
  LIST_ADD(edit->arena, *statements,
           declaration_stmt(edit->arena, at->location, variable,
                            value ? cast_to(edit->arena, variable->type, value) : NULL));
  LIST_LAST(*statements)->span = at->span;
  return variable_expr(edit->arena, variable);
}

/* A trip past the end repeats the first one's head, and has no tail. Along the lanes a thread's
 * trips lie far apart, so that neighbouring threads still coalesce. */
static Stmt *jammed_body(const NestEdit *edit, Jammer *jammer, Stmt *axis, Expr **trips) {
  Arena *arena = edit->arena;
  const LoopForm form = *axis->form;
  const int points = jammer->points;
  long known = constant_trips(jammer->axis);
  Expr *count = long_expr(arena, OP_SUBTRACT, form.limit, form.first);
  if (form.comparison == OP_LESS_EQUAL) count = long_expr(arena, OP_ADD, count, number(arena, 1));
  Expr *groups =
      long_expr(arena, OP_DIVIDE, long_expr(arena, OP_ADD, count, number(arena, points - 1)),
                number(arena, points));
  if (known) count = number(arena, known), groups = number(arena, (known + points - 1) / points);
  Variable *group =
      new_variable(edit->version, arena_format(arena, "%s_group", form.index->name), long_type());
  set_header(arena, axis, (LoopForm){group, number(arena, 0), OP_LESS, groups, number(arena, 1)});
  *trips = count;

  bool is_whole = known && known % points == 0,
       has_lanes = jammer->axis == LIST_LAST(jammer->nest->order);
  StmtList statements = {0};
  Expr *start = variable_expr(arena, group), *exists[MOST_JAMMED_TRIPS] = {0};
  if (!has_lanes) start = long_expr(arena, OP_MULTIPLY, start, number(arena, points));
  for (int trip = 0; trip < points; trip++) {
    Expr *at = start, *gap = number(arena, trip);
    if (has_lanes) gap = trip == 1 ? groups : long_expr(arena, OP_MULTIPLY, gap, groups);
    if (trip) at = long_expr(arena, OP_ADD, at, gap);
    if (trip && !is_whole) {
      exists[trip] = long_expr(arena, OP_LESS, at, count);
      at = conditional_expr(arena, exists[trip], at, start);
    }
    map_put(arena, &jammer->values[trip], form.index,
            declare_like(edit, axis, form.index, long_expr(arena, OP_ADD, form.first, at),
                         &statements));
    FOR_EACH(variable, jammer->own)
      map_put(arena, &jammer->values[trip], variable,
              declare_like(edit, axis, variable, NULL, &statements));
  }
  StmtList head = jam_statements(jammer, jammer->head, NULL);
  FOR_EACH(stmt, head) LIST_ADD(arena, statements, stmt);
  for (int trip = 0; trip < points; trip++) {
    StmtList tail = {0};
    FOR_EACH(stmt, jammer->tail) LIST_ADD(arena, tail, copy_for(jammer, stmt, trip));
    Stmt *block = block_of(arena, axis, tail);
    if (exists[trip])
      block = block->parent = NEW(arena, Stmt, STMT_IF, axis->location, axis->span,
                                  .expr = copy_expr(arena, exists[trip]), .body = block);
    LIST_ADD(arena, statements, block);
  }
  return block_of(arena, axis, statements);
}

static void weigh_axis(const Nest *nest, const Stmt *axis, const Context *context, Jammer *best) {
  Arena *arena = context->arena;
  bool is_parallel_axis = LIST_HAS(nest->loops, (Stmt *)axis);
  Jammer jammer = {context, arena, nest, axis,
                   .root = is_parallel_axis ? nest->loops.items[0] : axis};
  const Stmt *body = is_parallel_axis ? nest->body : axis->body;
  StmtList statements = {0}, contents = contents_of(arena, body);
  if (is_parallel_axis)
    FOR_EACH(stmt, nest->sunk) LIST_ADD(arena, statements, stmt);
  FOR_EACH(stmt, contents) LIST_ADD(arena, statements, stmt);
  if ((!is_parallel_axis && (covering_directive(axis) != axis->directive ||
                             associated_loop_count(axis->directive) > 1)) ||
      !can_jam(&jammer, statements))
    return;
  AccessList accesses = accesses_in(context->analysis, body);
  FOR_EACH(access, accesses) map_put(arena, &jammer.loads, access->expr, access);
  jam_statements(&jammer, jammer.head, NULL);
  jammer.points = trips_to_jam(context, axis, body, jammer.sharing);
  if (jammer.points && (!best->points || jammer.sharing.shared * best->sharing.all >
                                             best->sharing.shared * jammer.sharing.all))
    *best = jammer;
}

static StmtList copies_of(Arena *arena, StmtList originals, StmtList copies) {
  StmtList found = {0};
  FOR_EACH(original, originals)
    FOR_EACH(copy, copies) {
      if (copy->original == original) LIST_ADD(arena, found, copy);
    }
  return found;
}

bool jam_trips(const NestEdit *edit) {
  const Context *context = edit->context;
  Arena *arena = edit->arena;
  Nest nest = build_nest(context, edit->original);
  FOR_EACH(loop, nest.loops) {
    if (leaves_index(context, loop)) return false;
  }
  FOR_EACH(use, usage_of(context->analysis, edit->original)->uses) {
    if (use->is_address_taken || use->variable->type->is_volatile) return false;
  }
  Jammer jammer = {0};
  FOR_EACH(loop, nest.order) weigh_axis(&nest, loop, context, &jammer);
  StmtList inner_loops = find_statements(arena, nest.body, STMT_FOR);
  FOR_EACH(loop, inner_loops) {
    if (loop_index < MOST_WEIGHED_LOOPS) weigh_axis(&nest, loop, context, &jammer);
  }
  if (!jammer.points) return false;

  StmtList copies = all_statements(arena, edit->version->loop);
  Jam *jam = NEW(arena, Jam, .points = jammer.points, .is_parallel = jammer.root == edit->original,
                 .nest = {.loops = copies_of(arena, nest.loops, copies),
                          .order = copies_of(arena, nest.order, copies)});
  Stmt *axis = copies_of(arena, (StmtList){.items = (Stmt **)&jammer.axis, .count = 1}, copies)
                   .items[0],
       *holder = jam->is_parallel ? LIST_LAST(jam->nest.loops) : axis;
  if (!jam->is_parallel) jam->nest.sunk = copies_of(arena, nest.sunk, copies);
  for (int i = 1; jam->is_parallel && i < nest.loops.count; i++) {
    Stmt **loops = jam->nest.loops.items;
    loops[i - 1]->body = loops[i], loops[i]->parent = loops[i - 1];
  }
  holder->body = jammed_body(edit, &jammer, axis, &jam->trips);
  holder->body->parent = holder;
  jam->nest.body = LIST_LAST(jam->nest.loops)->body;
  edit->version->jam = jam;
  note_step(edit->version, jammer.axis->location,
            "jammed: where iterations are many, %d trips of '%s' share the loops inside",
            jammer.points, jammer.axis->form->index->name);
  return true;
}
