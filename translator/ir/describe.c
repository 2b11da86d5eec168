/* Operators and expressions as a C programmer writes them, for messages. */
#include "ir/stmt.h"
#include "support/writer.h"

#include <string.h>

enum { COMMA = 1, ASSIGNMENT, CONDITIONAL, PREFIX = 14, POSTFIX };

static const struct {
  const char *text;
  int precedence;
} operators[] = {
    [OP_NONE] = {"", 0},
    [OP_ADD] = {"+", 12},
    [OP_SUBTRACT] = {"-", 12},
    [OP_MULTIPLY] = {"*", 13},
    [OP_DIVIDE] = {"/", 13},
    [OP_REMAINDER] = {"%", 13},
    [OP_SHIFT_LEFT] = {"<<", 11},
    [OP_SHIFT_RIGHT] = {">>", 11},
    [OP_BIT_AND] = {"&", 8},
    [OP_BIT_OR] = {"|", 6},
    [OP_BIT_XOR] = {"^", 7},
    [OP_AND] = {"&&", 5},
    [OP_OR] = {"||", 4},
    [OP_LESS] = {"<", 10},
    [OP_LESS_EQUAL] = {"<=", 10},
    [OP_GREATER] = {">", 10},
    [OP_GREATER_EQUAL] = {">=", 10},
    [OP_EQUAL] = {"==", 9},
    [OP_NOT_EQUAL] = {"!=", 9},
    [OP_COMMA] = {",", COMMA},
    [OP_MAX] = {"max", POSTFIX},
    [OP_MIN] = {"min", POSTFIX},
    [OP_NEGATE] = {"-", PREFIX},
    [OP_PLUS] = {"+", PREFIX},
    [OP_NOT] = {"!", PREFIX},
    [OP_COMPLEMENT] = {"~", PREFIX},
    [OP_REAL] = {"__real__", PREFIX},
    [OP_IMAGINARY] = {"__imag__", PREFIX},
    [OP_FMAX] = {"max", 0},
    [OP_FMIN] = {"min", 0},
    [OP_ORDERED_MAX] = {"max", 0},
    [OP_ORDERED_MIN] = {"min", 0},
    [OP_RESTARTING_MAX] = {"max", 0},
    [OP_RESTARTING_MIN] = {"min", 0},
    [OP_STICKY_MAX] = {"max", 0},
    [OP_STICKY_MIN] = {"min", 0},
    [OP_AND_IF_RUN] = {"&&", 0},
    [OP_SET] = {"flag", 0},
    [OP_CLEAR] = {"flag", 0},
    [OP_PLACED_MAX] = {"argmax", 0},
    [OP_PLACED_MIN] = {"argmin", 0},
};

const char *operator_text(Operator op) { return operators[op].text; }

const char *describe_type(Arena *arena, const Type *type) {
  const char *suffixes = "";
  for (; type->kind == TYPE_ARRAY; type = type->element)
    suffixes = type->length >= 0 ? arena_format(arena, "%s[%ld]", suffixes, type->length)
                                 : arena_format(arena, "%s[%s]", suffixes,
                                                type->extent ? type->extent->name : "");
  const char *name = type->name;
  if (type->kind == TYPE_POINTER)
    name = arena_format(arena, "%s *", describe_type(arena, type->element));
  else if (type->kind == TYPE_COMPLEX)
    name = arena_format(arena, "%s _Complex", type->element->name);
  else if (type->kind == TYPE_RECORD)
    name = arena_format(arena, "%s %s", type->record->is_union ? "union" : "struct",
                        type->record->name ? type->record->name : "{...}");
  return arena_format(arena, "%s%s", name, suffixes);
}

static int precedence(const Expr *expr) {
  switch (expr->kind) {
  case EXPR_BINARY: return operators[expr->op].precedence;
  case EXPR_ASSIGN: return ASSIGNMENT;
  case EXPR_CONDITIONAL: return CONDITIONAL;
  case EXPR_INCREMENT: return expr->is_postfix ? POSTFIX : PREFIX;
  case EXPR_UNARY:
  case EXPR_CONVERT:
  case EXPR_ADDRESS:
  case EXPR_DEREFERENCE: return PREFIX;
  default: return POSTFIX;
  }
}

static void write_node(Writer *out, const Expr *expr);

static void write_expr(Writer *out, const char *before, const Expr *expr, int lowest) {
  expr = without_conversions(expr);
  if (expr->written) expr = expr->written;
  bool is_grouped = precedence(expr) < lowest;
  write_text(out, "%s%s", before, is_grouped ? "(" : "");
  write_node(out, expr);
  if (is_grouped) write_text(out, ")");
}

static void write_operands(Writer *out, const char *name, const char *brackets, const Expr *expr) {
  write_text(out, "%s%c", name, brackets[0]);
  FOR_EACH(item, expr->operands) {
    if (item_index) write_text(out, ", ");
    if (item) write_expr(out, "", item, ASSIGNMENT);
    if (!item) write_text(out, "0");
  }
  write_text(out, "%c", brackets[1]);
}

static void write_infix(Writer *out, const Expr *expr) {
  bool assigns = expr->kind == EXPR_ASSIGN;
  write_expr(out, "", operand(expr, 0), precedence(expr) + assigns);
  write_text(out, "%s%s%s", expr->op == OP_COMMA ? "" : " ", operator_text(expr->op),
             assigns ? "=" : "");
  write_expr(out, " ", operand(expr, 1), precedence(expr) + !assigns);
}

static void write_member(Writer *out, const Expr *expr) {
  const Expr *record = operand(expr, 0);
  while (record->kind == EXPR_MEMBER && record->field->is_anonymous) record = operand(record, 0);
  bool is_arrow = record->kind == EXPR_DEREFERENCE;
  write_expr(out, "", is_arrow ? operand(record, 0) : record, POSTFIX);
  write_text(out, "%s%s", is_arrow ? "->" : ".", expr->field->name);
}

static void write_leaf(Writer *out, const Expr *expr) {
  if (expr->kind == EXPR_VARIABLE)
    write_text(out, "%s", expr->variable->name);
  else if (expr->kind == EXPR_STRING)
    write_text(out, "%s", c_string(out->arena, expr->text));
  else if (expr->kind == EXPR_INTEGER && !expr->text)
    write_text(out, expr->type->is_signed ? "%lld" : "%llu", expr->integer);
  else
    write_text(out, "%s", expr->kind == EXPR_STATEMENTS ? "({...})" : expr->text);
}

static void write_node(Writer *out, const Expr *expr) {
  const char *op = operator_text(expr->op);
  switch (expr->kind) {
  case EXPR_UNARY:
    write_text(out, "%s", op);
    write_expr(out, strlen(op) > 1 ? " " : "", operand(expr, 0), POSTFIX);
    break;
  case EXPR_BINARY:
  case EXPR_ASSIGN:
    precedence(expr) == POSTFIX ? write_operands(out, op, "()", expr) : write_infix(out, expr);
    break;
  case EXPR_INCREMENT:
    if (!expr->is_postfix) write_text(out, "%s%s", op, op);
    write_expr(out, "", operand(expr, 0), precedence(expr));
    if (expr->is_postfix) write_text(out, "%s%s", op, op);
    break;
  case EXPR_CONDITIONAL:
    write_expr(out, "", operand(expr, 0), CONDITIONAL + 1);
    write_expr(out, " ? ", operand(expr, 1), COMMA);
    write_expr(out, " : ", operand(expr, 2), CONDITIONAL);
    break;
  case EXPR_CONVERT:
    write_text(out, "(%s)", describe_type(out->arena, expr->type));
    write_expr(out, "", operand(expr, 0), PREFIX);
    break;
  case EXPR_ADDRESS: write_expr(out, "&", operand(expr, 0), PREFIX); break;
  case EXPR_DEREFERENCE: write_expr(out, "*", operand(expr, 0), PREFIX); break;
  case EXPR_SUBSCRIPT:
    write_expr(out, "", operand(expr, 0), POSTFIX);
    write_expr(out, "[", operand(expr, 1), COMMA);
    write_text(out, "]");
    break;
  case EXPR_MEMBER: write_member(out, expr); break;
  case EXPR_CALL: write_operands(out, expr->function->name, "()", expr); break;
  case EXPR_INITIALIZER: write_operands(out, "", "{}", expr); break;
  case EXPR_COMPOUND_LITERAL:
    write_text(out, "(%s)", describe_type(out->arena, expr->type));
    write_expr(out, "", operand(expr, 0), PREFIX);
    break;
  default: write_leaf(out, expr);
  }
}

const char *describe_expr(Arena *arena, const Expr *expr) {
  Writer out = {.arena = arena};
  write_expr(&out, "", expr, COMMA);
  return writer_text(&out);
}
