/* Copies a region's nests into a group. What its captures meant is made explicit, so that the nests
 * mean the same under the group's one `kernels` construct. */
#include "group/builder.h"

#include "analysis/reach/coverage.h"
#include "analysis/uses/function_index.h"
#include "analysis/uses/syntax.h"
#include "ir/edit.h"
#include "ir/queries.h"
#include "ir/walk.h"
#include "resolve/scope.h"

#include <string.h>

typedef struct {
  Builder *builder;
  Arena *arena;
  const Region *region;
  const Usage *usage;
  Map named_in_clauses;
  Map values; /* A variable -> what stands for it. An expression -> its copy. */
} Member;

/* Data clauses */

static Expr *bound_or(Builder *builder, ClauseValue bound, long long absent) {
  require(builder, !bound.expr || !has_side_effects(bound.expr));
  return bound.expr ? value_of(builder, bound.expr)
                    : integer_expr(builder->arena, int_type(), absent);
}

/* A clause on data that is present does nothing. */
static void need_item(Builder *builder, const DataItem *item) {
  Arena *arena = builder->arena;
  Expr *base = item->base.expr;
  Type *type = base->type;
  require(builder, !has_side_effects(base));
  Expr *pointer = NEW(arena, Expr, .kind = type->kind == TYPE_ARRAY ? EXPR_CONVERT : EXPR_ADDRESS,
                      .type = pointer_to(arena, type->kind == TYPE_ARRAY ? type->element : type));
  LIST_ADD(arena, pointer->operands, base);
  Bounds bounds = item->bounds.count ? item->bounds.items[0] : (Bounds){0};
  long whole = type->kind == TYPE_ARRAY ? type->length : type->kind == TYPE_RECORD ? 1 : -1;
  require(builder, bounds.length.expr || (whole > 0 && !bounds.start.expr));
  require(builder, !bounds.is_subscript && (type->element || type->kind == TYPE_RECORD));
  if (builder->has_failed) return;
  require(builder,
          type->kind == TYPE_RECORD || type->element->size > 0 || has_extent(type->element));
  /* Later dimensions must lie within the first one's elements. */
  const Type *element = type->element;
  for (int i = 1; i < item->bounds.count && !builder->has_failed; i++, element = element->element)
    require(builder, element->kind == TYPE_ARRAY);
  Need need = {NEED_PRESENT, value_of(builder, type->kind == TYPE_POINTER ? base : pointer), 0, 0};
  if (type->kind == TYPE_POINTER) need_unattached(builder, cell_named(builder, base));
  need.start = bound_or(builder, bounds.start, 0);
  need.length = bound_or(builder, bounds.length, whole);
  add_need(builder, need);
}

void need_data_clauses(Builder *builder, const Directive *directive) {
  bool is_compute = is_compute_directive(directive);
  FOR_EACH(clause, directive->clauses) {
    require(builder, !(clause->modifiers & ~(unsigned)MODIFIER_READONLY));
    switch (clause->kind) {
    case CLAUSE_COPY:
    case CLAUSE_COPYIN:
    case CLAUSE_COPYOUT:
    case CLAUSE_CREATE:
    case CLAUSE_PRESENT:
      /* A data construct that may map something most likely does. */
      require(builder, is_compute || clause->kind == CLAUSE_PRESENT);
      FOR_EACH(item, clause->items) {
        const Type *type = item->base.expr->type;
        if (is_arithmetic(type))
          require(builder, is_compute && item->base.expr->kind == EXPR_VARIABLE &&
                               (clause->kind == CLAUSE_COPY || clause->kind == CLAUSE_COPYIN));
        else if (type->kind == TYPE_POINTER && !item->bounds.count)
          require(builder,
                  clause->kind == CLAUSE_PRESENT && item->base.expr->kind == EXPR_VARIABLE);
        else
          need_item(builder, item);
      }
      break;
    case CLAUSE_PRIVATE:
    case CLAUSE_FIRSTPRIVATE:
      FOR_EACH(item, clause->items) require(builder, is_number(item->variable->type));
      break;
    case CLAUSE_NUM_GANGS:
    case CLAUSE_NUM_WORKERS:
    case CLAUSE_VECTOR_LENGTH:
      require(builder, !asks_for_one(directive, clause->kind) && clause->values.count == 1);
      FOR_EACH(value, clause->values)
        require(builder, !value.expr || !has_side_effects(value.expr));
      break;
    case CLAUSE_DEVICEPTR:
    case CLAUSE_ASYNC: require(builder, is_compute); break;
    case CLAUSE_DEFAULT_NONE:
    case CLAUSE_DEFAULT_PRESENT: break;
    default: require(builder, false);
    }
  }
}

/* Captures */

static void bind(Member *member, const Variable *variable, Variable *stand_in) {
  map_put(member->arena, &member->values, variable, variable_expr(member->arena, stand_in));
}

/* The same type, with the group's own extents. */
static Type *group_type(Member *member, const Type *type) {
  if (!has_extent(type)) return (Type *)type;
  Type *copy = arena_copy(member->arena, type, sizeof *type);
  copy->element = group_type(member, type->element);
  if (!type->extent) return copy;
  require(member->builder, find_capture(member->region, type->extent));
  if (!member->builder->has_failed) copy->extent = extent_input(member->builder, type->extent);
  return copy;
}

/* Whether it could be on the device already, which its clause or `kernels` would then use. */
static bool may_be_present(Builder *builder, const Capture *capture, const Stmt *construct) {
  Variable *variable = capture->variable;
  if (capture->passing == PASS_VALUE || !cell_of(builder, variable)->is_outer) return false;
  return is_exposed(variable) ||
         map_get(&index_of_function(builder->analysis, construct)->mapped, variable);
}

/* Whether the region only ever converts an integer to a floating type. */
static bool is_only_a_factor(const Member *member, const Variable *variable) {
  const Stmt *body = member->region->construct->body;
  int others = count_names(member->arena, body, variable);
  ExprList conversions = find_expressions(member->arena, body, EXPR_CONVERT);
  FOR_EACH(conversion, conversions)
    others -= conversion->type->kind == TYPE_FLOAT && is_variable(operand(conversion, 0), variable);
  return !others;
}

static void bind_scalar(Member *member, const Capture *capture, const Use *use) {
  Builder *builder = member->builder;
  const Stmt *construct = member->region->construct;
  Variable *variable = capture->variable;
  if (capture->passing == PASS_NOTHING) {
    bind(member, variable, declare_local(builder, variable, NULL));
    return;
  }
  Cell *cell = cell_of(builder, variable);
  read_cell(cell);
  builder->effects.loads += is_exposed(variable);
  bool is_reduced = capture->is_written && !capture->is_private;
  require(builder, !use->is_address_taken && !use->is_atomic_target);
  Operator op =
      is_reduced ? reduction_operator(builder->analysis, construct->body, variable) : OP_NONE;
  if (is_reduced)
    require(builder,
            op != OP_NONE && !find_item(construct->directive, CLAUSE_COPYIN, variable, NULL));
  else /* It may bound a loop, and the launcher must count those. */
    require(builder, !is_integer(variable->type) || !is_on_device(builder, cell->value) ||
                         is_only_a_factor(member, variable));
  if (builder->has_failed) return;

  bool is_only_read = !use->is_written && !map_get(&member->named_in_clauses, variable);
  Expr *name = variable_expr(member->arena, variable);
  /* Routines know it by its own name. */
  if (is_only_read && LIST_HAS(builder->program->globals, variable) && !cell->is_changed &&
      capture->passing != PASS_VALUE && !variable->is_address_taken &&
      file_scope_declare(builder->program->unit, variable).item) {
    bind(member, variable, variable);
    return;
  }
  require(builder, !LIST_HAS(member->usage->globals, variable));
  if (may_be_present(builder, capture, construct)) {
    if (is_only_read && same_expr(cell->value, name) && !variable->is_address_taken) {
      bind(member, variable, input_for(builder, NULL, name, PASS_CURRENT_VALUE));
      return;
    }
    add_need(builder, (Need){.kind = NEED_ABSENT, .subject = name});
  }
  if (is_only_read) {
    map_put(member->arena, &member->values, variable,
            code_for(builder, variable->name, cell->value));
    return;
  }
  Variable *local =
      (is_reduced ? declare_on_device : declare_local)(builder, variable, cell->value);
  bind(member, variable, local);
  if (!is_reduced) return;
  if (!builder->controls.count && is_invariant(builder, cell->value))
    map_put(member->arena, &builder->starts, local, cell->value);
  assign_cell(builder, variable, variable_expr(member->arena, local));
  builder->reductions++;
  builder->has_rounded |= !is_integer(variable->type) && (op == OP_ADD || op == OP_MULTIPLY);
}

/* Where a region goes beyond its data, the runtime copies the rest or stops. It must not have to.
 */
static void need_reach(Member *member, const Capture *capture, Expr *pointer) {
  Builder *builder = member->builder;
  bool may_be_wider =
      !capture->is_written &&
      !coverage_of(builder->analysis, member->region->construct, capture->variable, false).is_exact;
  Need need = {may_be_wider ? NEED_ALONE : NEED_PRESENT, pointer, 0, 0};
  need.start = value_of(builder, capture->reach.start);
  need.length = value_of(builder, capture->reach.length);
  add_need(builder, need);
}

static void bind_capture(Member *member, const Capture *capture) {
  Builder *builder = member->builder;
  Variable *variable = capture->variable;
  const Type *type = variable->type;
  const Use *use = find_use(member->usage, variable);
  if (variable->size_expression) return;   /* It comes with the types that have it. */
  if (capture->is_for_callees) return;     /* The group finds its own. */
  if (variable->is_hidden && !use) return; /* A number of gangs. */
  builder->effects.writers += capture->is_written && !is_number(type);
  require(builder, use && !variable->is_hidden && !type->is_volatile && !capture->compared_with &&
                       (!capture->implicit || !capture->item));
  /* The group finds a pointer's data by the pointer alone. */
  long long start = 0;
  const Expr *first = capture->item && capture->item->bounds.count
                          ? capture->item->bounds.items[0].start.expr
                          : NULL;
  if (first && capture->named_by != member->region->construct->directive)
    require(builder, constant_integer(first, &start) && !start);
  if (builder->has_failed) return;

  if (is_number(type) ||
      (capture->passing == PASS_NOTHING && type->kind != TYPE_ARRAY && !has_extent(type))) {
    bind_scalar(member, capture, use);
  } else if (type->kind == TYPE_POINTER) {
    Expr *value = cell_of(builder, variable)->value;
    require(builder,
            value &&
                (capture->passing == PASS_POINTER || capture->passing == PASS_DEVICE_POINTER) &&
                !use->is_written && !use->is_address_taken &&
                !(type->is_restrict && LIST_HAS(member->usage->globals, variable)));
    if (builder->has_failed) return;
    Variable *input = input_for(builder, variable->name, value, capture->passing);
    if (has_extent(type) || has_extent(value->type)) {
      Type *own = group_type(member, type);
      if (!map_get(&builder->retyped, input))
        input->declared_type = input->type =
            pointer_to(member->arena, without_const(member->arena, own->element));
      map_put(member->arena, &builder->retyped, input, input);
      require(builder, same_type(input->type->element, own->element));
    }
    if (capture->passing == PASS_POINTER && capture->has_reach && !capture->reach_holders.count)
      need_reach(member, capture, value);
    bind(member, variable, input);
  } else {
    require(builder, capture->passing == PASS_OBJECT && !is_arithmetic(type) && type->size > 0);
    require_visible(builder, variable);
    bind(member, variable,
         has_static_storage(variable)
             ? variable
             : input_for(builder, NULL, variable_expr(member->arena, variable), PASS_OBJECT));
  }
}

/* The copy */

/* Any variable that is no capture is the nests' own. */
static Expr *stand_in(Member *member, const Variable *variable) {
  if (!map_get(&member->values, variable)) {
    const Use *use = find_use(member->usage, variable);
    require(member->builder, !variable->size_expression && !is_variable_array(variable->type) &&
                                 !(use && use->is_declared_here && has_static_storage(variable)));
    Variable *local = new_local(member->builder, variable);
    local->declared_type = local->type = group_type(member, variable->type);
    bind(member, variable, local);
  }
  return map_get(&member->values, variable);
}

static Variable *variable_for(Member *member, const Variable *variable) {
  const Expr *name = stand_in(member, variable);
  require(member->builder, name->kind == EXPR_VARIABLE);
  return name->variable;
}

static void move_to(Expr *expr, Location at) {
  expr->location = at;
  FOR_EACH(child, expr->operands) move_to(child, at);
}

/* Copies every node, since a group may hold a region twice. */
static Expr *copied_expr(void *context, const Expr *expr) {
  Member *member = context;
  Expr *copy = expr ? map_get(&member->values, expr) : NULL;
  if (copy || !expr) return copy; /* A loop's form and an atomic share nodes with their code. */
  require(member->builder, expr->kind != EXPR_STATEMENTS);
  if (expr->kind == EXPR_VARIABLE) {
    move_to(copy = copy_expr(member->arena, stand_in(member, expr->variable)), expr->location);
  } else {
    copy = arena_copy(member->arena, expr, sizeof *expr);
    copy->type = group_type(member, expr->type);
    copy->operands = (ExprList){0};
    FOR_EACH(child, expr->operands)
      LIST_ADD(member->arena, copy->operands, copied_expr(member, child));
    if (expr->kind == EXPR_COMPOUND_LITERAL) copy->variable = variable_for(member, expr->variable);
  }
  map_put(member->arena, &member->values, expr, copy);
  return copy;
}

static ClauseValue copied_value(Member *member, ClauseValue value) {
  return (ClauseValue){value.text, copied_expr(member, value.expr)};
}

static Directive *copied_directive(Member *member, const Directive *directive) {
  Arena *arena = member->arena;
  Directive *copy = arena_copy(arena, directive, sizeof *copy);
  copy->is_from_parallel = member->region->construct->directive->kind == DIRECTIVE_PARALLEL;
  copy->clauses.items = NULL, copy->clauses.count = copy->clauses.capacity = 0;
  FOR_EACH(clause, directive->clauses) {
    Clause *new = arena_copy(arena, clause, sizeof *new);
    new->items = (__typeof__(new->items)){0}, new->values = (__typeof__(new->values)){0};
    new->static_chunk = copied_value(member, clause->static_chunk);
    FOR_EACH(value, clause->values) LIST_ADD(arena, new->values, copied_value(member, value));
    FOR_EACH(item, clause->items) {
      DataItem *new_item =
          NEW(arena, DataItem, item->text, item->location, copied_value(member, item->base),
              variable_for(member, item->variable), {0});
      FOR_EACH(bounds, item->bounds)
        LIST_ADD(arena, new_item->bounds,
                 (Bounds){copied_value(member, bounds.start), copied_value(member, bounds.length),
                          bounds.is_subscript});
      LIST_ADD(arena, new->items, new_item);
    }
    LIST_ADD(arena, copy->clauses, new);
  }
  return copy;
}

static Stmt *copied_nest(Member *member, const Stmt *nest) {
  Stmt *copy = copy_stmt(member->arena, nest, &(Map){0});
  StmtList statements = all_statements(member->arena, copy);
  rewrite_stmt(member->arena, copy, copied_expr, member);
  FOR_EACH(stmt, statements) {
    require(member->builder, stmt->kind != STMT_LABEL && !stmt->is_replay);
    stmt->original = NULL;
    if (stmt->directive) stmt->directive = copied_directive(member, stmt->directive);
    if (stmt->kind == STMT_FOR && stmt->form)
      stmt->form->index = variable_for(member, stmt->form->index);
    if (stmt->kind != STMT_DECLARE) continue;
    const Variable *declared = stmt->variable;
    stmt->variable = variable_for(member, declared);
    if (declared->constant_value && !member->builder->has_failed)
      stmt->variable->constant_value = stmt->expr;
  }
  return copy;
}

/* Whether the construct is only nests, which gain nothing from being gangs of one kernel. */
static bool find_nests(Member *member, StmtList *nests) {
  const Stmt *construct = member->region->construct, *body = without_braces(construct->body);
  const Results *results = map_get(&member->builder->program->results, construct);
  if (body->kind == STMT_BLOCK)
    *nests = body->statements;
  else
    LIST_ADD(member->arena, *nests, (Stmt *)body);
  FOR_EACH(nest, *nests) {
    if (nest->kind != STMT_FOR || !nest->form ||
        loop_scalars(member->builder->analysis, nest)->carried.count ||
        (construct->directive->kind == DIRECTIVE_PARALLEL && !nest->directive))
      return false;
    /* Each of a given number of gangs runs all that is no gang loop. */
    unsigned levels = named_levels(nest->directive);
    if (find_clause(construct->directive, CLAUSE_NUM_GANGS) &&
        ((levels && !(levels & LEVEL_GANG)) || find_clause(nest->directive, CLAUSE_SEQ) ||
         find_clause(nest->directive, CLAUSE_AUTO) || nests->count > 1 ||
         loop_dependence(member->builder->analysis, nest)->verdict == DEPENDENT))
      return false;
  }
  return nests->count && construct->directive->kind != DIRECTIVE_SERIAL &&
         !(results && results->reduced.count) && !member->region->callee_globals.count &&
         !member->region->unverifiable && !member->usage->calls_unknown_code &&
         !member->usage->calls_ordered_library && !member->usage->written_globals.count;
}

/* The `async` clause as the host can evaluate it where the group starts, or null. */
static Clause *queue_of(Builder *builder, const Directive *directive) {
  const Clause *clause = find_clause(directive, CLAUSE_ASYNC);
  if (!clause) return NULL;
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

/* All members use one queue. The host would not wait for an asynchronous one's reduction. */
static void join_queue(Builder *builder, const Directive *directive) {
  Clause *queue = queue_of(builder, directive);
  if (!builder->group->members.count) builder->queue = queue;
  require(builder, !strcmp(queue_name(queue), queue_name(builder->queue)) &&
                       !(queue && builder->reductions));
}

void add_member(Builder *builder, const Stmt *construct) {
  Arena *arena = builder->arena;
  Group *group = builder->group;
  const Region *region = map_get(&builder->program->region_by_construct, construct);
  Member member = {builder, arena, region, .usage = usage_of(builder->analysis, construct->body)};
  StmtList nests = {0}, statements = all_statements(arena, construct->body);
  require(builder,
          group->members.count < MOST_MEMBERS && !builder->guard && find_nests(&member, &nests));
  if (!builder->has_failed) need_data_clauses(builder, construct->directive);
  FOR_EACH(stmt, statements) {
    if (!stmt->directive) continue;
    FOR_EACH(clause, stmt->directive->clauses)
      FOR_EACH(item, clause->items) map_put(arena, &member.named_in_clauses, item->variable, item);
  }
  FOR_EACH(cell, builder->all_cells) {
    if (cell->place && (member.usage->reads_unnamed_memory || member.usage->writes_unnamed_memory))
      need_unattached(builder, cell);
  }
  int reductions = builder->reductions;
  FOR_EACH(capture, region->captures) {
    if (!builder->has_failed) bind_capture(&member, capture);
  }
  if (!builder->has_failed) join_queue(builder, construct->directive);
  if (builder->has_failed) return;
  builder->waits += builder->reductions > reductions;
  LIST_ADD(arena, group->members, region);
  FOR_EACH(nest, nests) add_statement(builder, copied_nest(&member, nest));
}
