#include "schedule/stages/divisors.h"

#include "ir/walk.h"
#include "plan/loops/invariants.h"
#include "schedule/kernels/parameters.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_DIVISORS = 16 /* Each takes 16 bytes of the kernel's parameters. */ };

/* The size of a constant, or NaN. */
static double magnitude_of(const Expr *expr) {
  long long integer;
  while (expr->kind == EXPR_CONVERT && expr->type->kind == TYPE_FLOAT) expr = operand(expr, 0);
  if (constant_integer(expr, &integer))
    return integer < 0 && !expr->type->is_signed ? NAN : fabs((double)integer);
  return expr->kind == EXPR_FLOAT ? strtod(expr->text, NULL) : NAN;
}

/* The compiler turns division by a power of two into a multiplication by itself. */
static bool is_slow_in_floating_point(const Expr *division) {
  double size = magnitude_of(operand(division, 1));
  if (division->op != OP_DIVIDE) return false;
  if (division->type->size == 4) return size > 1 && size < 0x1p20 && fmod(size, 2) == 1;
  return division->type->size == 8 && frexp(size, &(int){0}) != 0.5;
}

/* The launcher computes it even where the kernel would not have, and must get the same bits. */
static bool is_plain_value(const Kernel *kernel, const Expr *expr) {
  const Parameter *parameter =
      expr->kind == EXPR_VARIABLE ? find_parameter(kernel, expr->variable) : NULL;
  switch (expr->kind) {
  case EXPR_VARIABLE: return parameter && parameter->kind == PARAMETER_VALUE;
  case EXPR_INTEGER:
  case EXPR_FLOAT: return true;
  case EXPR_CONVERT:
    return (expr->type->kind == TYPE_FLOAT || is_integer(operand(expr, 0)->type)) &&
           is_plain_value(kernel, operand(expr, 0));
  case EXPR_BINARY:
    /* The device might fuse a floating sum with a product. */
    return (expr->op == OP_MULTIPLY || (expr->op <= OP_SUBTRACT && is_integer(expr->type))) &&
           is_plain_value(kernel, operand(expr, 0)) && is_plain_value(kernel, operand(expr, 1));
  default: return false;
  }
}

void list_divisors(const Context *context, Kernel *kernel) {
  if (!kernel->top || context->is_fallback || !is_enabled(context->program, "divide")) return;
  ExprList operations = find_expressions(context->arena, kernel->top->nest.body, EXPR_BINARY);
  FOR_EACH(operation, operations) {
    Expr *divisor = operand(operation, 1);
    bool is_slow = operation->type->kind == TYPE_FLOAT ? is_slow_in_floating_point(operation)
                                                       : is_division_by_variable(operation) &&
                                                             same_type(operation->type, int_type());
    /* The compiler computes a quotient of two such values once for a thread. */
    is_slow = is_slow && !is_plain_value(kernel, operand(operation, 0));
    if (is_slow && kernel->divisors.count < MOST_DIVISORS && is_plain_value(kernel, divisor) &&
        launcher_knows(context, divisor, kernel->statements))
      add_to_group(context->arena, &kernel->divisors, divisor);
  }
}
