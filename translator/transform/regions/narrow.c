/* Does in float what the source does in double on floats and then rounds to float, where the bits
 * are the same. A double has more than twice a float's digits, so rounding twice is harmless for
 * one quotient or square root; functions whose result is one of their operands, or whole, do not
 * round. */
#include "ir/edit.h"
#include "ir/library.h"
#include "support/strings.h"
#include "transform/regions/transform.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  Version *version;
  Arena *arena;
  Type *single;
  bool has_narrowed;
} Narrower;

static bool is_floating(const Type *type, long size) {
  return type->kind == TYPE_FLOAT && type->size == size;
}

static bool is_call_of(Arena *arena, const Expr *expr, const char *names) {
  LibraryFunction library;
  return expr->kind == EXPR_CALL && find_library_function(arena, device_callee(expr), &library) &&
         is_one_of(library.device_name, names);
}

static Expr *in_float(const Narrower *narrower, const Expr *expr);

/* The float that a double certainly equals, or null. */
static Expr *exact_float(const Narrower *narrower, Expr *expr) {
  Arena *arena = narrower->arena;
  long long integer;
  if (expr->kind == EXPR_CONVERT && is_floating(operand(expr, 0)->type, sizeof(float)))
    return cast_to(arena, narrower->single, operand(expr, 0));
  double value;
  if (expr->kind == EXPR_FLOAT)
    value = strtod(expr->text, NULL);
  else if (expr->kind == EXPR_CONVERT && constant_integer(operand(expr, 0), &integer) &&
           (operand(expr, 0)->type->is_signed || integer >= 0))
    value = (double)integer;
  else if ((expr->kind == EXPR_UNARY && expr->op == OP_NEGATE) ||
           is_call_of(arena, expr, "fabs floor ceil trunc round rint fmax fmin copysign"))
    return in_float(narrower, expr);
  else
    return NULL;
  return (float)value == value ? cast_to(arena, narrower->single, expr) : NULL;
}

/* The same operation on floats, or null unless each operand is one. */
static Expr *in_float(const Narrower *narrower, const Expr *expr) {
  Arena *arena = narrower->arena;
  ExprList operands = {0};
  FOR_EACH(child, expr->operands) {
    Expr *narrow = is_floating(child->type, sizeof(double)) ? exact_float(narrower, child) : NULL;
    if (!narrow) return NULL;
    LIST_ADD(arena, operands, narrow);
  }
  Expr *result = rebuilt_expr(arena, expr, operands);
  result->type = narrower->single;
  if (expr->kind != EXPR_CALL) return result;
  Function *function = result->function = arena_copy(arena, device_callee(expr), sizeof *function);
  function->name = arena_format(arena, "%sf", function->name);
  function->result = narrower->single;
  function->parameters = (VariableList){0};
  while (function->parameters.count < operands.count)
    LIST_ADD(arena, function->parameters, hidden_variable(arena, "x", narrower->single));
  return result;
}

/* A float product or sum could be fused with its neighbours, which the conversion forbids. */
static Expr *narrowed(void *context, const Expr *expr) {
  Narrower *narrower = context;
  if (expr->kind != EXPR_CONVERT || !is_floating(expr->type, sizeof(float)) ||
      !is_floating(operand(expr, 0)->type, sizeof(double)))
    return NULL;
  Expr *wide = operand(expr, 0);
  narrower->single = unqualified_type(narrower->arena, expr->type);
  bool rounds_once = (wide->kind == EXPR_BINARY && wide->op == OP_DIVIDE) ||
                     is_call_of(narrower->arena, wide, "sqrt");
  Expr *narrow = rounds_once               ? in_float(narrower, wide)
                 : wide->kind == EXPR_CALL ? exact_float(narrower, wide)
                                           : NULL;
  if (!narrow) return NULL;
  narrower->has_narrowed = true;
  note_step(narrower->version, wide->location, "narrowed: '%s' gives the same bits in float",
            describe_expr(narrower->arena, wide));
  ExprList operands = {0};
  FOR_EACH(child, narrow->operands)
    LIST_ADD(narrower->arena, operands, rewrite_expr(narrower->arena, child, narrowed, narrower));
  return rebuilt_expr(narrower->arena, narrow, operands);
}

bool narrow_arithmetic(Version *version) {
  Narrower narrower = {.version = version, .arena = version->arena};
  rewrite_stmt(version->arena, version->construct, narrowed, &narrower);
  return narrower.has_narrowed;
}
