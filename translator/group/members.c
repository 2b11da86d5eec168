/* Copies a region's nests into a group. */
#include "group/member.h"
#include "ir/edit.h"
#include "ir/queries.h"
#include "ir/walk.h"

/* Any variable that is no capture is the nests' own. */
static Expr *stand_in(Member *member, const Variable *variable) {
  if (!map_get(&member->values, variable)) {
    const Use *use = find_use(member->usage, variable);
    require(member->builder, !variable->size_expression && !is_variable_array(variable->type) &&
                                 !(use && use->is_declared_here && has_static_storage(variable)));
    Variable *local = new_local(member->builder, variable);
    local->declared_type = local->type = group_type(member, variable->type);
    stand_for(member, variable, local);
  }
  return map_get(&member->values, variable);
}

static Variable *variable_for(Member *member, const Variable *variable) {
  const Expr *name = stand_in(member, variable);
  require(member->builder, name->kind == EXPR_VARIABLE);
  return name->variable;
}

static Expr *copied_expr(void *context, const Expr *expr);

/* The subscript in the flat pointer of a view's element or row, or null if it is none. */
static Expr *flat_index(Member *member, const Expr *element, Variable **view) {
  Arena *arena = member->arena;
  if (element->kind != EXPR_SUBSCRIPT) return NULL;
  const Expr *pointer = operand(element, 0);
  const Type *row = pointer->kind == EXPR_CONVERT ? operand(pointer, 0)->type : NULL;
  Expr *outer = row && row->kind == TYPE_ARRAY && !pointer->is_explicit
                    ? flat_index(member, operand(pointer, 0), view)
                    : NULL;
  if (!outer) {
    *view = pointer->kind == EXPR_VARIABLE ? map_get(&member->views, pointer->variable) : NULL;
    return *view ? cast_to(arena, long_type(), copied_expr(member, operand(element, 1))) : NULL;
  }
  Expr *length = row->extent ? cell_of(member->builder, row->extent)->value
                             : integer_expr(arena, long_type(), row->length);
  if (length->kind == EXPR_CONVERT && preserves_value(operand(length, 0)->type, length->type))
    length = operand(length, 0);
  require(member->builder, is_invariant(member->builder, length));
  return long_expr(
      arena, OP_ADD,
      long_expr(arena, OP_MULTIPLY, outer, code_for(member->builder, "length", length)),
      copied_expr(member, operand(element, 1)));
}

/* Copies every node, since a group may hold a region twice. */
static Expr *copied_expr(void *context, const Expr *expr) {
  Member *member = context;
  Expr *copy = expr ? map_get(&member->values, expr) : NULL;
  if (copy || !expr) return copy; /* A loop's form and an atomic share nodes with their code. */
  require(member->builder, expr->kind != EXPR_STATEMENTS);
  Variable *view = NULL;
  Expr *index = is_scalar(expr->type) ? flat_index(member, expr, &view) : NULL;
  if (index) {
    copy = NEW(member->arena, Expr, .kind = EXPR_SUBSCRIPT, .type = expr->type,
               .location = expr->location, .written = expr);
    LIST_ADD(member->arena, copy->operands, copy_expr(member->arena, stand_in(member, view)));
    LIST_ADD(member->arena, copy->operands, index);
  } else if (expr->kind == EXPR_VARIABLE) {
    require(member->builder, !map_get(&member->views, expr->variable));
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

/* Whether a statement beside the nests means the same if it runs once. Under `parallel`, every gang
 * runs it. */
static bool is_plain_statement(const Member *member, const Stmt *stmt, bool follows_nest) {
  StmtList parts = all_statements(member->arena, stmt);
  FOR_EACH(part, parts) {
    if (part->kind > STMT_IF || (part->kind == STMT_DECLARE && (!is_scalar(part->variable->type) ||
                                                                has_extent(part->variable->type) ||
                                                                part->variable->is_address_taken)))
      return false;
  }
  const Usage *usage = usage_of(member->builder->analysis, stmt);
  if (member->region->construct->directive->kind != DIRECTIVE_PARALLEL)
    return !usage->callees.count;
  FOR_EACH(use, usage->uses) {
    const Capture *capture = find_capture(member->region, use->variable);
    if (use->is_written && capture && !capture->is_private) return false;
  }
  return !follows_nest && !usage->writes_indirectly && !usage->callees.count;
}

/* Whether the construct is only nests, which gain nothing from being gangs of one kernel, and plain
 * statements. */
static bool find_nests(Member *member) {
  const Stmt *construct = member->region->construct, *body = without_braces(construct->body);
  const Results *results = map_get(&member->builder->program->results, construct);
  int nests = 0;
  if (body->kind == STMT_BLOCK)
    member->statements = body->statements;
  else
    LIST_ADD(member->arena, member->statements, (Stmt *)body);
  FOR_EACH(nest, member->statements) {
    if (is_plain_statement(member, nest, nests)) continue;
    nests++;
    if (nest->kind != STMT_FOR || !nest->form ||
        loop_scalars(member->builder->analysis, nest)->carried.count ||
        (construct->directive->kind == DIRECTIVE_PARALLEL && !nest->directive))
      return false;
    /* Each of a given number of gangs runs all that is no gang loop. */
    unsigned levels = named_levels(nest->directive);
    if (find_clause(construct->directive, CLAUSE_NUM_GANGS) &&
        ((levels && !(levels & LEVEL_GANG)) || find_clause(nest->directive, CLAUSE_SEQ) ||
         find_clause(nest->directive, CLAUSE_AUTO) || nests > 1 ||
         loop_dependence(member->builder->analysis, nest)->verdict == DEPENDENT))
      return false;
  }
  return member->statements.count && (!nests || construct->directive->kind != DIRECTIVE_SERIAL) &&
         !(results && results->reduced.count) && !member->region->callee_globals.count &&
         !member->region->unverifiable && !member->usage->calls_unknown_code &&
         !member->usage->calls_ordered_library && !member->usage->written_globals.count;
}

void add_member(Builder *builder, const Stmt *construct) {
  Arena *arena = builder->arena;
  Group *group = builder->group;
  const Region *region = map_get(&builder->program->region_by_construct, construct);
  Member member = {builder, arena, region, .usage = usage_of(builder->analysis, construct->body)};
  StmtList statements = all_statements(arena, construct->body);
  require(builder, group->members.count < MOST_MEMBERS && !builder->guard && find_nests(&member));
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
  FOR_EACH(cell, builder->all_cells) require(builder, !cell->is_passed || !cell->is_kept_on_device);
  if (!builder->has_failed)
    join_queue(builder, construct->directive, builder->reductions > reductions);
  if (builder->has_failed) return;
  LIST_ADD(arena, group->members, region);
  FOR_EACH(nest, member.statements) add_statement(builder, copied_nest(&member, nest));
}
