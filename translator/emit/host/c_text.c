/* Expressions of the IR as host C, for the bounds and conditions that the user did not write. */
#include "emit/host/site.h"

#include <ctype.h>
#include <limits.h>

const char *grouped(Arena *arena, const char *text) {
  for (const char *at = text; *at; at++)
    if (!isalnum((unsigned char)*at) && *at != '_') return arena_format(arena, "(%s)", text);
  return text;
}

static const char *integer_text(Arena *arena, const Type *type, long long value) {
  const char *suffix = type->size == sizeof(long) ? "L" : "";
  if (!type->is_signed && type->size >= (long)sizeof(int))
    return arena_format(arena, "%lluU%s", (unsigned long long)value, suffix);
  if (value < 0) return arena_format(arena, "(%lld%s - 1)", value + 1, suffix);
  return arena_format(arena, "%lld%s", value, suffix);
}

static bool is_signed_long(const Type *type) {
  return type->kind == TYPE_INTEGER && type->is_signed && type->size == sizeof(long);
}

/* The operand without the cast or suffix that only widens it to long, or null if it has none. */
static Expr *unwidened(Arena *arena, const Expr *expr) {
  long long value;
  if (!is_signed_long(expr->type)) return NULL;
  if (constant_integer(expr, &value))
    return value >= 0 && value <= INT_MAX ? integer_expr(arena, int_type(), value) : NULL;
  Expr *inner = expr->kind == EXPR_CONVERT ? operand(expr, 0) : NULL;
  return inner && inner->type->kind == TYPE_INTEGER && inner->type->is_signed &&
                 inner->type->size < expr->type->size
             ? inner
             : NULL;
}

/* One long operand makes the other long too, and a comparison needs neither to be. */
static void drop_needless_widening(Arena *arena, Expr *expr) {
  bool compares = expr->kind == EXPR_BINARY && expr->op >= OP_LESS && expr->op <= OP_NOT_EQUAL;
  bool computes = expr->kind == EXPR_BINARY && expr->op >= OP_ADD && expr->op <= OP_REMAINDER;
  if (!compares && !computes && expr->kind != EXPR_CONDITIONAL) return;
  Expr **pair = &expr->operands.items[expr->operands.count - 2];
  if (!is_signed_long(pair[0]->type) || !is_signed_long(pair[1]->type)) return;
  Expr *left = unwidened(arena, pair[0]), *right = unwidened(arena, pair[1]);
  bool keeps_right = !compares && left && left->kind == EXPR_INTEGER;
  if (left && (compares || keeps_right || !right)) pair[0] = left;
  if (right && !keeps_right) pair[1] = right;
}

static bool is_computed_from_numbers(const Expr *expr) {
  FOR_EACH(child, expr->operands) {
    if (!is_arithmetic(child->type)) return false;
  }
  return expr->kind == EXPR_INTEGER || expr->kind == EXPR_UNARY || expr->kind == EXPR_BINARY ||
         expr->kind == EXPR_CONDITIONAL || expr->kind == EXPR_CONVERT;
}

/* A member goes by its address, so that the table reads it only once it knows that it can. */
static const char *pass_operand(Site *site, const Expr *expr) {
  Arena *arena = site->arena;
  const Variable *variable = expr->kind == EXPR_VARIABLE ? expr->variable : NULL;
  if (!variable) return pass_number(site, expr->type, "value", c_text(arena, expr));
  if (variable->is_member)
    return arena_format(arena, "*(const %s *)%s", describe_type(arena, expr->type),
                        pass_member(site, variable));
  return pass_number(site, expr->type, variable->name,
                     variable->host_text ? variable->host_text : variable->name);
}

/* A copy that describe_expr prints as exact C: conversions become casts, and leaves their text.
 * With a site, that is C for its table. */
static Expr *spelled_out(Arena *arena, Site *site, const Expr *expr) {
  long long value;
  if (site && !is_computed_from_numbers(expr))
    return NEW(arena, Expr, .kind = EXPR_INTEGER, .type = expr->type,
               .text = pass_operand(site, expr));
  if (expr->kind == EXPR_VARIABLE && expr->variable->host_text) {
    const char *text = arena_format(arena, "(%s)%s", describe_type(arena, expr->type),
                                    grouped(arena, expr->variable->host_text));
    return NEW(arena, Expr, .kind = EXPR_INTEGER, .type = expr->type, .text = text);
  }
  if (expr->type->kind == TYPE_INTEGER && without_conversions(expr)->kind == EXPR_INTEGER &&
      constant_integer(expr, &value))
    return NEW(arena, Expr, .kind = EXPR_INTEGER, .type = expr->type,
               .text = integer_text(arena, expr->type, value));
  Expr *copy = arena_copy(arena, expr, sizeof *expr);
  copy->operands = (ExprList){0};
  FOR_EACH(child, expr->operands) LIST_ADD(arena, copy->operands, child);
  drop_needless_widening(arena, copy);
  FOR_EACH(child, copy->operands)
    copy->operands.items[child_index] = spelled_out(arena, site, child);
  if (expr->kind == EXPR_CONVERT) copy->is_explicit = is_arithmetic(expr->type);
  if (expr->kind != EXPR_BINARY || (expr->op != OP_MAX && expr->op != OP_MIN)) return copy;
  /* A conditional would name each operand twice, and so double the text at each level. */
  copy->kind = EXPR_CALL;
  copy->function = NEW(arena, Function, .name = expr->op == OP_MAX ? "acc2gpu_max" : "acc2gpu_min");
  return copy;
}

const char *c_text(Arena *arena, const Expr *expr) {
  return describe_expr(arena, spelled_out(arena, NULL, expr));
}

const char *c_long_field(Site *site, const Expr *expr) {
  Arena *arena = site->arena;
  const Expr *narrow = unwidened(arena, expr);
  const char *text = describe_expr(arena, spelled_out(arena, site, narrow ? narrow : expr));
  bool fits = is_integer(expr->type) && expr->type->size < (long)sizeof(long);
  return fits || is_signed_long(expr->type) ? text
                                            : arena_format(arena, "(long)%s", grouped(arena, text));
}

const char *c_operand(Arena *arena, const Expr *expr) {
  return grouped(arena, c_text(arena, expr));
}
