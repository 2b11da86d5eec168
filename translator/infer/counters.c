#include "infer/counters.h"

#include "analysis/trace/alias.h"
#include "analysis/uses/syntax.h"
#include "analysis/uses/usage.h"
#include "infer/building.h"
#include "ir/edit.h"
#include "ir/queries.h"
#include "ir/walk.h"

typedef struct {
  Arena *arena;
  Analysis *analysis;
  const Stmt *loop;
  const Variable *variable;
  bool is_trusted;
} Search;

/* In `int` where that is enough, since subscripts that are widened and narrowed cannot be bounded.
 * Null if either operand is. */
static Expr *computed(Arena *arena, Operator op, Expr *left, Expr *right) {
  if (!left || !right) return NULL;
  long long a, b;
  bool has_a = constant_integer(left, &a), has_b = constant_integer(right, &b);
  if (has_b && b == (op == OP_MULTIPLY || op == OP_DIVIDE)) return left;
  if (has_a && ((op == OP_ADD && a == 0) || (op == OP_MULTIPLY && a == 1))) return right;
  bool is_narrow =
      preserves_value(left->type, int_type()) && preserves_value(right->type, int_type());
  Type *type = is_narrow ? int_type() : long_type();
  Expr *result = binary_expr(arena, op, type, converted_expr(arena, type, left),
                             converted_expr(arena, type, right));
  return constant_integer(result, &a) ? integer_expr(arena, type, a) : result;
}

/* The same for a part of a counter's value, which may pass an int's range unless the counter must
 * stay in it. */
static Expr *counted(Arena *arena, const Variable *counter, Operator op, Expr *left, Expr *right) {
  const Type *type = counter->type;
  if (left && right && (type->size > int_type()->size || wraps_around(type)))
    left = cast_to(arena, long_type(), left);
  return computed(arena, op, left, right);
}

static Expr *number(Arena *arena, long long value) {
  return integer_expr(arena, value == (int)value ? int_type() : long_type(), value);
}

/* How many steps lead from a loop's first index to `end`, or with `rounding` to just past it. */
static Expr *steps_to(Arena *arena, const LoopForm *form, Expr *end, int rounding) {
  long long constant;
  bool is_constant = constant_integer(form->step, &constant);
  Expr *step = is_constant ? number(arena, constant) : copy_expr(arena, form->step);
  Expr *first = copy_expr(arena, form->first), *distance;
  if (first->type->kind == TYPE_POINTER)
    distance = binary_expr(arena, OP_SUBTRACT, long_type(), end, first);
  else if (is_constant && (constant == 1 || constant == -1))
    distance = computed(arena, OP_SUBTRACT, end, first);
  else
    distance = computed(arena, OP_SUBTRACT, converted_expr(arena, long_type(), end), first);
  return computed(arena, OP_DIVIDE, computed(arena, OP_SUBTRACT, distance, number(arena, rounding)),
                  step);
}

/* `amount` for each trip. It is not evaluated if there is none. */
static Expr *over_all_trips(Arena *arena, const Variable *counter, const LoopForm *form,
                            Expr *amount) {
  if (!amount) return NULL;
  Operator comparison = form->comparison;
  Expr *limit = copy_expr(arena, form->limit);
  Expr *has_trips = binary_expr(arena, comparison, int_type(),
                                converted_expr(arena, limit->type, copy_expr(arena, form->first)),
                                copy_expr(arena, limit));
  Expr *trips = steps_to(arena, form, limit, (comparison == OP_LESS) - (comparison == OP_GREATER));
  if (comparison != OP_NOT_EQUAL) trips = computed(arena, OP_ADD, trips, number(arena, 1));
  Expr *total = counted(arena, counter, OP_MULTIPLY, trips, amount);
  Expr *result = conditional_expr(arena, has_trips, total, integer_expr(arena, total->type, 0));
  long long constant;
  return constant_integer(result, &constant) ? number(arena, constant) : result;
}

/* Whether it has one value before, throughout and after the loop. */
static bool is_invariant(const Search *search, const Expr *expr) {
  if (expr->type->is_volatile || has_side_effects(expr)) return false;
  if (expr->kind == EXPR_VARIABLE) {
    const Use *use = find_use(usage_of(search->analysis, search->loop), expr->variable);
    return !use->is_written && !use->is_declared_here &&
           !is_reached_unnamed(search->analysis, search->loop, expr->variable, EFFECT_WRITE);
  }
  if (expr->kind == EXPR_STATEMENTS ||
      (is_lvalue(expr) && is_scalar(expr->type) && !search->is_trusted &&
       may_change_load(search->analysis, search->loop, expr)))
    return false;
  FOR_EACH(child, expr->operands) {
    if (!is_invariant(search, child)) return false;
  }
  return true;
}

static bool has_invariant_trips(const Search *search, const LoopForm *form) {
  if (!form) return false;
  long long step = 0;
  constant_integer(form->step, &step);
  const Type *type = form->index->type;
  bool may_wrap =
      wraps_around(type) &&
      (type->size < int_type()->size ? step != 1 || form->comparison == OP_NOT_EQUAL : !step);
  return !may_wrap && is_invariant(search, form->first) && is_invariant(search, form->limit) &&
         is_invariant(search, form->step);
}

/* What `k++`, `k -= c` or `k = k + c` adds. */
static Expr *amount_of(const Search *search, const Expr *store) {
  Arena *arena = search->arena;
  Operator op = store->op;
  Expr *amount = store->kind == EXPR_INCREMENT ? number(arena, 1) : operand(store, 1);
  if (op == OP_NONE) {
    const Expr *sum = without_conversions(amount);
    if (sum->kind != EXPR_BINARY) return NULL;
    int side =
        sum->op == OP_ADD && is_variable(without_conversions(operand(sum, 1)), search->variable);
    if (!is_variable(without_conversions(operand(sum, side)), search->variable)) return NULL;
    op = sum->op, amount = operand(sum, !side);
  }
  if ((op != OP_ADD && op != OP_SUBTRACT) || !is_integer(amount->type) ||
      !is_invariant(search, amount))
    return NULL;
  return counted(arena, search->variable, op, number(arena, 0),
                 copy_expr(arena, without_conversions(amount)));
}

static bool writes_counter(const Search *search, const Usage *usage) {
  const Use *use = find_use(usage, search->variable);
  return use && use->is_written;
}

static Expr *advance_in_expr(const Search *search, const Expr *root, const Expr *expr) {
  Expr *total = number(search->arena, 0);
  if (!expr) return total;
  if ((expr->kind == EXPR_ASSIGN || expr->kind == EXPR_INCREMENT) &&
      is_variable(operand(expr, 0), search->variable))
    return is_always_evaluated(root, expr) ? amount_of(search, expr) : NULL;
  if (expr->kind == EXPR_STATEMENTS &&
      writes_counter(search, usage_of_expr(search->analysis, expr)))
    return NULL;
  FOR_EACH(child, expr->operands)
    total = counted(search->arena, search->variable, OP_ADD, total,
                    advance_in_expr(search, root, child));
  return total;
}

static Expr *advance_in(const Search *search, const Stmt *stmt) {
  Arena *arena = search->arena;
  if (!writes_counter(search, usage_of(search->analysis, stmt))) return number(arena, 0);
  Expr *total = advance_in_expr(search, stmt->expr, stmt->expr);
  switch (stmt->kind) {
  case STMT_EXPRESSION:
  case STMT_DECLARE: return total;
  case STMT_BLOCK:
    FOR_EACH(child, stmt->statements)
      total = counted(arena, search->variable, OP_ADD, total, advance_in(search, child));
    return total;
  case STMT_IF: {
    Expr *taken = advance_in(search, stmt->body);
    return same_expr(taken, advance_in(search, stmt->otherwise))
               ? counted(arena, search->variable, OP_ADD, total, taken)
               : NULL;
  }
  case STMT_FOR:
    if (!has_invariant_trips(search, stmt->form) || stmt->form->index == search->variable)
      return NULL;
    return over_all_trips(arena, search->variable, stmt->form, advance_in(search, stmt->body));
  default: return NULL;
  }
}

typedef struct {
  const Search *search;
  bool is_found;
} Obstacle;

/* A jump that may skip an advance, or a clause that names the counter. */
static bool find_obstacle(void *context, Stmt *stmt) {
  Obstacle *obstacle = context;
  const Search *search = obstacle->search;
  obstacle->is_found |=
      stmt->kind == STMT_LABEL || stmt->kind == STMT_GOTO || stmt->kind == STMT_RETURN;
  if (stmt->kind == STMT_BREAK || stmt->kind == STMT_CONTINUE)
    obstacle->is_found |= writes_counter(search, usage_of(search->analysis, jump_target(stmt)));
  if (!stmt->directive) return true;
  obstacle->is_found |= find_item(stmt->directive, CLAUSE_PRIVATE, search->variable, NULL) != NULL;
  ExprList reads = directive_reads(search->arena, stmt->directive);
  FOR_EACH(read, reads)
    obstacle->is_found |= find_use(usage_of_expr(search->analysis, read), search->variable) != NULL;
  return true;
}

Expr *counter_advance(Arena *arena, Analysis *analysis, const Stmt *loop, const Variable *variable,
                      bool is_trusted) {
  Search search = {arena, analysis, loop, variable, is_trusted};
  const Use *use = find_use(usage_of(analysis, loop), variable);
  const Type *type = variable->type;
  bool can_count = type->kind == TYPE_POINTER ? type->element->size > 0
                                              : type->kind == TYPE_INTEGER && type->size <= 8;
  if (!can_count || type->is_volatile || use->is_address_taken || use->is_declared_here ||
      is_reached_unnamed(analysis, loop, variable, EFFECT_READ | EFFECT_WRITE) ||
      !has_invariant_trips(&search, loop->form))
    return NULL;
  Obstacle obstacle = {.search = &search};
  walk_stmt(&(Visitor){.stmt = find_obstacle, .context = &obstacle}, loop->body);
  return obstacle.is_found ? NULL : advance_in(&search, loop->body);
}

static Expr *advanced_by(Arena *arena, Variable *variable, Expr *amount) {
  Expr *value = variable_expr(arena, variable);
  Type *type = unqualified_type(arena, variable->type);
  if (type->kind == TYPE_POINTER) return binary_expr(arena, OP_ADD, type, value, amount);
  return converted_expr(arena, type, counted(arena, variable, OP_ADD, value, amount));
}

void substitute_counter(Arena *arena, Counter counter, Function *function) {
  Stmt *loop = counter.loop;
  Variable *own = local_like(arena, counter.variable, "own", function);
  own->type->is_restrict = false;
  rename_variable(arena, loop->body, counter.variable, own);
  Expr *trip = steps_to(arena, loop->form, variable_expr(arena, loop->form->index), 0);
  /* Subscripts can be bounded only by values that the construct leaves alone. */
  Variable *first = counter.variable;
  if (counter.is_left && counter.starts_on_host) {
    first = hidden_variable(arena, arena_format(arena, "%s_first", first->name), first->type);
    first->host_text = counter.variable->name;
  }
  Expr *start =
      advanced_by(arena, first, counted(arena, first, OP_MULTIPLY, trip, counter.advance));
  insert_before(arena, loop->body, declaration(arena, loop, own, start));
  if (!counter.is_left) return;
  Expr *total =
      over_all_trips(arena, counter.variable, loop->form, copy_expr(arena, counter.advance));
  insert_after(
      arena, loop,
      assignment(arena, loop, counter.variable, advanced_by(arena, counter.variable, total)));
}
