/* Expressions of the IR as host C, for the bounds and conditions that the user did not write. */
#include "emit/host/site.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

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

static Expr *leaf(Arena *arena, Type *type, const char *text) {
  return NEW(arena, Expr, .kind = EXPR_INTEGER, .type = type, .text = text);
}

/* A member goes by its address, so that the table reads it only once it knows that it can. */
static Expr *passed(Site *site, const Expr *expr) {
  Arena *arena = site->arena;
  Type *type = expr->type;
  if (expr->kind != EXPR_VARIABLE)
    return leaf(arena, type, pass_number(site, type, "value", c_text(arena, expr)));
  const Variable *variable = expr->variable;
  const char *text = variable->host_text ? variable->host_text : variable->name;
  if (!variable->is_member) return leaf(arena, type, pass_number(site, type, variable->name, text));
  text = arena_format(arena, "(const %s *)%s", describe_type(arena, type),
                      pass_member(site, variable));
  Expr *load = NEW(arena, Expr, .kind = EXPR_DEREFERENCE, .type = type);
  LIST_ADD(arena, load->operands, leaf(arena, pointer_to(arena, type), text));
  return load;
}

/* Whether a spelled-out expression could fault if the test around it were left out. */
static bool may_fault(const Expr *expr) {
  if (expr->kind == EXPR_DEREFERENCE) return true;
  if (expr->kind == EXPR_BINARY && (expr->op == OP_DIVIDE || expr->op == OP_REMAINDER)) return true;
  FOR_EACH(child, expr->operands) {
    if (may_fault(child)) return true;
  }
  return false;
}

/* The ends of a wide stencil's reach are long chains of minima and maxima with much in common. */
static Expr *named_if_long(Site *site, Expr *call, const char *hint) {
  enum { LONGEST_UNNAMED = 48 };
  if (may_fault(call)) return call;
  const char *text = describe_expr(site->arena, call);
  if (strlen(text) <= LONGEST_UNNAMED) return call;
  const char *name = map_get_text(&site->table->passed, text);
  if (!name) {
    name = table_name(site, hint);
    map_put_text(site->arena, &site->table->passed, text, name);
    write_line(&site->table->out, "long %s = %s;", name, text);
  }
  return leaf(site->arena, call->type, name);
}

/* A copy that describe_expr prints as exact C: conversions become casts, and leaves their text.
 * With a site, that is C for its table. */
static Expr *spelled_out(Arena *arena, Site *site, const Expr *expr) {
  long long value;
  if (site && !is_computed_from_numbers(expr)) return passed(site, expr);
  if (expr->kind == EXPR_VARIABLE && expr->variable->host_text) {
    const char *text = arena_format(arena, "(%s)%s", describe_type(arena, expr->type),
                                    grouped(arena, expr->variable->host_text));
    return leaf(arena, expr->type, text);
  }
  if (expr->type->kind == TYPE_INTEGER && without_conversions(expr)->kind == EXPR_INTEGER &&
      constant_integer(expr, &value))
    return leaf(arena, expr->type, integer_text(arena, expr->type, value));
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
  return site ? named_if_long(site, copy, expr->op == OP_MAX ? "greatest" : "least") : copy;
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
