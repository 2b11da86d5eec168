/* Recognizes counted loops: for (index = first; index < limit; index += step). */
#include "frontend/checks/checks.h"

#include "ir/library.h"
#include "ir/queries.h"
#include "ir/walk.h"

#include <limits.h>
#include <stdlib.h>

typedef struct {
  Arena *arena;
  LoopForm form;
  ExprList fixed; /* The parts of variables that the body must leave alone. */
  const char *why;
} Matcher;

static bool fail(Matcher *matcher, const char *why) {
  if (!matcher->why) matcher->why = why;
  return false;
}

static bool is_index(const Matcher *matcher, const Expr *expr) {
  expr = without_conversions(expr);
  return expr->kind == EXPR_VARIABLE && expr->variable == matcher->form.index;
}

static bool match_first(Matcher *matcher, const Stmt *loop) {
  const Stmt *first = loop->statements.count == 1 ? loop->statements.items[0] : NULL;
  const Expr *assignment = first && first->kind == STMT_EXPRESSION ? first->expr : NULL;
  if (first && first->kind == STMT_DECLARE && first->expr)
    matcher->form = (LoopForm){.index = first->variable, .first = first->expr};
  else if (assignment && assignment->kind == EXPR_ASSIGN && assignment->op == OP_NONE &&
           operand(assignment, 0)->kind == EXPR_VARIABLE)
    matcher->form =
        (LoopForm){.index = operand(assignment, 0)->variable, .first = operand(assignment, 1)};
  else
    return fail(matcher, "its first part must set one index variable");
  TypeKind kind = matcher->form.index->type->kind;
  return kind == TYPE_INTEGER || kind == TYPE_POINTER ||
         fail(matcher, "its index must be an integer or a pointer");
}

static Operator mirrored(Operator op) {
  switch (op) {
  case OP_LESS: return OP_GREATER;
  case OP_LESS_EQUAL: return OP_GREATER_EQUAL;
  case OP_GREATER: return OP_LESS;
  case OP_GREATER_EQUAL: return OP_LESS_EQUAL;
  default: return op;
  }
}

static Expr *truncated(Arena *arena, Expr *value) {
  Expr *whole = converted_expr(arena, long_type(), value);
  whole->is_explicit = true;
  return whole;
}

static Expr *float_literal(Arena *arena, Type *type, const char *digits) {
  const char *suffix = type->size < 8 ? "f" : is_long_double(type) ? "L" : "";
  return NEW(arena, Expr, .kind = EXPR_FLOAT, .type = type,
             .text = arena_format(arena, "%s%s", digits, suffix));
}

/* The test rounds the index to the limit's type. Where neighbouring values of that type are more
 * than 1 apart, the index therefore meets the limit halfway from the neighbour. */
static Expr *halfway_to_neighbour(Arena *arena, bool is_below, Expr *limit) {
  Type *type = limit->type;
  Expr *nearly_one =
      float_literal(arena, type, type->size < 8 ? "0x1.fffffep-1" : "0x1.fffffffffffffp-1");
  Expr *neighbour = conditional_expr(arena,
                                     binary_expr(arena, is_below ? OP_GREATER : OP_LESS, int_type(),
                                                 limit, float_literal(arena, type, "0.0")),
                                     binary_expr(arena, OP_MULTIPLY, type, limit, nearly_one),
                                     binary_expr(arena, OP_DIVIDE, type, limit, nearly_one));
  Expr *gap = binary_expr(arena, OP_SUBTRACT, long_type(), truncated(arena, limit),
                          truncated(arena, neighbour));
  return binary_expr(
      arena, OP_SUBTRACT, long_type(), truncated(arena, limit),
      binary_expr(arena, OP_DIVIDE, long_type(), gap, integer_expr(arena, long_type(), 2)));
}

static bool rises(const LoopForm *form) {
  return form->comparison == OP_LESS || form->comparison == OP_LESS_EQUAL;
}

/* i < 2.5 holds where i < 3 does. A conversion rounds toward zero, and a comparison corrects it. */
static Expr *integer_limit(Arena *arena, const LoopForm *form) {
  Expr *limit = form->limit;
  Type *type = limit->type;
  bool rounds_up = form->comparison == OP_LESS || form->comparison == OP_GREATER_EQUAL;
  bool is_small = limit->kind == EXPR_FLOAT &&
                  strtod(limit->text, NULL) < (type->size < 8 ? 0x1p24 - 1 : 0x1p53 - 1);
  bool is_exact = is_small || is_long_double(type) || form->index->type->size < type->size;
  Expr *near = is_exact ? truncated(arena, limit) : halfway_to_neighbour(arena, rounds_up, limit);
  Expr *is_off = binary_expr(arena, rounds_up ? OP_LESS : OP_GREATER, int_type(),
                             converted_expr(arena, type, near), limit);
  Expr *whole = binary_expr(arena, rounds_up ? OP_ADD : OP_SUBTRACT, long_type(), near,
                            converted_expr(arena, long_type(), is_off));
  if (is_small) return whole;
  /* A NaN gives no trips, and so does a limit too far behind for a long. */
  Expr *is_ahead = binary_expr(arena, rises(form) ? OP_GREATER : OP_LESS, int_type(), limit,
                               float_literal(arena, type, rises(form) ? "-0x1p62" : "0x1p62"));
  return conditional_expr(arena, is_ahead, whole,
                          integer_expr(arena, long_type(), rises(form) ? -(1LL << 62) : 1LL << 62));
}

/* i + 1 < n, the usual way to stop short of an unsigned n. An index that starts from a small
 * constant cannot wrap around before it gets there. */
static bool match_offset_test(Matcher *matcher, const Expr *test) {
  Arena *arena = matcher->arena;
  LoopForm *form = &matcher->form;
  const Expr *sum = operand(test, 0);
  Expr *limit = operand(test, 1);
  long long offset, first;
  if ((test->op != OP_LESS && test->op != OP_LESS_EQUAL) || !is_integer(limit->type)) return false;
  if (sum->kind == EXPR_CONVERT && !sum->is_explicit) sum = operand(sum, 0);
  if (sum->kind != EXPR_BINARY || sum->op != OP_ADD || !is_index(matcher, operand(sum, 0)) ||
      !constant_integer(operand(sum, 1), &offset) || offset <= 0 || offset > SHRT_MAX ||
      !constant_integer(form->first, &first) || first < 0 || first > SHRT_MAX)
    return false;
  Expr *widened = converted_expr(arena, long_type(), limit);
  if (widened != limit) widened->is_explicit = true;
  form->comparison = test->op;
  form->limit = binary_expr(arena, OP_SUBTRACT, long_type(), widened,
                            integer_expr(arena, long_type(), offset));
  return true;
}

/* Past its greatest value a `short` turns negative, and so ends a loop that compares as unsigned.
 */
static Expr *within_index_range(Arena *arena, const LoopForm *form) {
  const Type *index = form->index->type;
  Expr *limit = form->limit;
  if (!rises(form) || !index->is_signed || index->size >= int_type()->size ||
      limit->type->is_signed)
    return limit;
  Expr *most = integer_expr(arena, limit->type,
                            (1L << (8 * index->size - 1)) - (form->comparison != OP_LESS));
  return conditional_expr(arena, binary_expr(arena, OP_LESS, int_type(), limit, most), limit, most);
}

static bool match_test(Matcher *matcher, const Expr *test) {
  LoopForm *form = &matcher->form;
  const char *why = "its condition must compare the index with a limit, using <, <=, >, >= or !=";
  if (!test || test->kind != EXPR_BINARY ||
      (mirrored(test->op) == test->op && test->op != OP_NOT_EQUAL))
    return fail(matcher, why);
  bool is_on_left = is_index(matcher, operand(test, 0));
  if (!is_on_left && !is_index(matcher, operand(test, 1)))
    return match_offset_test(matcher, test) || fail(matcher, why);
  form->comparison = is_on_left ? test->op : mirrored(test->op);
  form->limit = operand(test, is_on_left);
  if (form->limit->type->kind == TYPE_FLOAT && test->op != OP_NOT_EQUAL)
    form->limit = integer_limit(matcher->arena, form);
  else if (is_integer(form->limit->type))
    form->limit = within_index_range(matcher->arena, form);
  return is_integer(form->limit->type) || form->limit->type->kind == TYPE_POINTER ||
         fail(matcher, "its limit must be an integer or a pointer");
}

/* What a step adds to the index or, by `op`, takes from it. Null if it does neither. */
static Expr *step_amount(const Matcher *matcher, const Expr *step, Operator *op) {
  if (!step || (step->kind != EXPR_INCREMENT && step->kind != EXPR_ASSIGN) ||
      !is_index(matcher, operand(step, 0)))
    return NULL;
  *op = step->op;
  if (step->kind == EXPR_INCREMENT) return integer_expr(matcher->arena, long_type(), 1);
  if (step->op != OP_NONE) return operand(step, 1);
  const Expr *sum = without_conversions(operand(step, 1));
  if (sum->kind != EXPR_BINARY) return NULL;
  *op = sum->op;
  if (is_index(matcher, operand(sum, 0))) return operand(sum, 1);
  return sum->op == OP_ADD && is_index(matcher, operand(sum, 1)) ? operand(sum, 0) : NULL;
}

/* `i += -2u` falls, by wrapping around. That is the only way in which an unsigned amount can serve
 * a loop that must move against its operator, and a loop with != may be such a one. */
static Expr *widened_amount(const Matcher *matcher, Operator op, Expr *amount) {
  const LoopForm *form = &matcher->form;
  long int_size = int_type()->size;
  bool wraps = !amount->type->is_signed && amount->type->size == int_size &&
               form->index->type->size <= int_size;
  if (wraps && (form->comparison == OP_NOT_EQUAL || rises(form) != (op == OP_ADD))) {
    amount = converted_expr(matcher->arena, int_type(), amount);
    amount->is_explicit = true;
  }
  return converted_expr(matcher->arena, long_type(), amount);
}

static bool match_step(Matcher *matcher, const Expr *step) {
  LoopForm *form = &matcher->form;
  Operator op = OP_NONE;
  Expr *amount = step_amount(matcher, step, &op);
  if (!amount || (op != OP_ADD && op != OP_SUBTRACT) || !is_integer(amount->type))
    return fail(matcher, "its step must add an integer to the index, or subtract one");
  form->step = widened_amount(matcher, op, without_conversions(amount));
  if (op == OP_SUBTRACT) {
    Expr *negated = NEW(matcher->arena, Expr, .kind = EXPR_UNARY, .op = OP_NEGATE,
                        .type = long_type(), .location = step->location);
    LIST_ADD(matcher->arena, negated->operands, form->step);
    form->step = negated;
  }
  long long constant = 0;
  if (!constant_integer(form->step, &constant)) return true;
  form->step = integer_expr(matcher->arena, long_type(), constant);
  form->step->location = step->location;
  return (constant && (form->comparison == OP_NOT_EQUAL || rises(form) == (constant > 0))) ||
         fail(matcher, "its step does not move the index toward the limit");
}

static bool may_call(const Matcher *matcher, const Function *function) {
  LibraryFunction library;
  if (find_library_function(matcher->arena, function, &library))
    return library.effect == LIBRARY_PURE || library.effect == LIBRARY_READS_ARGUMENTS;
  return function->routine || function->is_defined;
}

static bool check_header_part(void *context, Expr *expr) {
  Matcher *matcher = context;
  if (expr->kind == EXPR_ASSIGN || expr->kind == EXPR_INCREMENT)
    return fail(matcher, "its bounds and its step must have no side effects");
  if (expr->kind == EXPR_CALL && !may_call(matcher, expr->function))
    return fail(matcher,
                arena_format(matcher->arena, "its header calls '%s', which may have side effects",
                             expr->function->name));
  if (expr->kind == EXPR_VARIABLE && expr->variable == matcher->form.index)
    return fail(matcher, "its bounds and its step must not depend on the index");
  return true;
}

static void collect_subscripts(Matcher *matcher, const Expr *lvalue);

static bool collect_fixed(void *context, Expr *expr) {
  Matcher *matcher = context;
  const Variable *variable = is_lvalue(expr) ? enclosing_variable(expr) : NULL;
  if (!variable || variable->is_hidden) return true;
  LIST_ADD(matcher->arena, matcher->fixed, expr);
  collect_subscripts(matcher, expr);
  return false;
}

static void collect_subscripts(Matcher *matcher, const Expr *lvalue) {
  while (lvalue->operands.count) {
    bool is_offset_first = lvalue->operands.count > 1 && is_integer(operand(lvalue, 0)->type);
    if (lvalue->operands.count > 1)
      walk_expr(&(Visitor){.expr = collect_fixed, .context = matcher},
                operand(lvalue, !is_offset_first));
    lvalue = operand(lvalue, is_offset_first);
  }
}

/* An address that a bound only computes with, as in `a + n` or `&a[n]`, reads nothing of `a`. */
static void collect_bound(Matcher *matcher, const Expr *expr) {
  bool is_address = expr->kind == EXPR_ADDRESS ||
                    (expr->kind == EXPR_CONVERT && operand(expr, 0)->type->kind == TYPE_ARRAY);
  if (is_address && enclosing_variable(operand(expr, 0))) {
    collect_subscripts(matcher, operand(expr, 0));
  } else if (expr->kind == EXPR_BINARY || expr->kind == EXPR_CONVERT) {
    FOR_EACH(part, expr->operands) collect_bound(matcher, part);
  } else {
    walk_expr(&(Visitor){.expr = collect_fixed, .context = matcher}, expr);
  }
}

/* The members and constant subscripts that lead from a variable to a part of it. */
static void trace_path(Arena *arena, const Expr *expr, ExprList *path) {
  if (expr->kind != EXPR_MEMBER && expr->kind != EXPR_SUBSCRIPT) return;
  trace_path(arena, without_conversions(operand(expr, 0)), path);
  LIST_ADD(arena, *path, (Expr *)expr);
}

static bool are_apart(Arena *arena, const Expr *a, const Expr *b) {
  ExprList one = {0}, other = {0};
  trace_path(arena, a, &one);
  trace_path(arena, b, &other);
  if (!one.count || !other.count ||
      !same_expr(operand(one.items[0], 0), operand(other.items[0], 0)))
    return false;
  for (int i = 0; i < one.count && i < other.count && one.items[i]->kind == other.items[i]->kind;
       i++) {
    const Expr *x = one.items[i], *y = other.items[i];
    long long first = 0, second = 0;
    if (x->kind == EXPR_MEMBER && x->field != y->field)
      return !operand(x, 0)->type->record->is_union;
    if (x->kind == EXPR_SUBSCRIPT && constant_integer(operand(x, 1), &first) &&
        constant_integer(operand(y, 1), &second) && first != second)
      return true;
  }
  return false;
}

static bool check_body_part(void *context, Expr *expr) {
  Matcher *matcher = context;
  if (expr->kind != EXPR_ASSIGN && expr->kind != EXPR_INCREMENT) return !matcher->why;
  const Variable *written = enclosing_variable(operand(expr, 0));
  FOR_EACH(fixed, matcher->fixed) {
    if (written == enclosing_variable(fixed) && !are_apart(matcher->arena, fixed, operand(expr, 0)))
      return fail(matcher, arena_format(matcher->arena, "its body changes '%s' on line %d",
                                        written->name, expr->location.line));
  }
  return true;
}

static bool refuse_unsupported(void *context, Expr *expr) {
  Matcher *matcher = context;
  return expr->kind != EXPR_UNSUPPORTED ||
         fail(matcher, arena_format(matcher->arena, "its header holds %s", expr->text));
}

static bool is_header_supported(Matcher *matcher, const Stmt *loop) {
  Stmt header = *loop;
  header.body = NULL;
  walk_stmt(&(Visitor){.expr = refuse_unsupported, .context = matcher}, &header);
  return !matcher->why;
}

LoopForm *find_loop_form(Arena *arena, const Stmt *loop, const char **why) {
  Matcher matcher = {.arena = arena};
  const LoopForm *form = &matcher.form;
  if (is_header_supported(&matcher, loop) && match_first(&matcher, loop) &&
      match_test(&matcher, loop->expr) && match_step(&matcher, loop->step)) {
    const Expr *parts[] = {form->limit, form->step, form->first};
    for (int i = 0; i < COUNT_OF(parts); i++) {
      walk_expr(&(Visitor){.expr = check_header_part, .context = &matcher}, parts[i]);
      if (parts[i] != form->first) collect_bound(&matcher, parts[i]);
    }
    LIST_ADD(arena, matcher.fixed, variable_expr(arena, form->index));
    walk_stmt(&(Visitor){.expr = check_body_part, .context = &matcher}, loop->body);
  }
  *why = matcher.why;
  return matcher.why ? NULL : arena_copy(arena, form, sizeof *form);
}
