/* An atomic construct is one call into acc2gpu/atomic.h, which returns the target's old value. A
 * captured new value is computed again from the old one. */
#include "emit/cxx/internal.h"

#include <stdlib.h>

/* Whether a double is known to hold a float's value. The sum of two floats is the same whether it
 * is rounded once, or to double first. */
static bool is_widened_float(const Printer *printer, const Expr *expr) {
  const Expr *bare = before_conversion(printer, expr);
  long long integer = 0;
  if (is_integer_literal(printer, bare, &integer)) return holds_value(expr->type, integer);
  if (bare->kind == EXPR_FLOAT && bare->type->size > (long)sizeof(float)) {
    double value = strtod(bare->text, NULL);
    return (float)value == value;
  }
  return bare->type->kind == TYPE_FLOAT && bare->type->size == (long)sizeof(float);
}

/* Whether converting the operand to the target's type first leaves the result the same. */
static bool works_in_target_type(const Printer *printer, const Atomic *atomic) {
  const Type *target = atomic->target->type, *value = atomic->operand->type;
  if (target->kind == TYPE_INTEGER) return is_integer(value);
  if (target->kind != TYPE_FLOAT || value->kind == TYPE_COMPLEX) return false;
  return is_integer(value) || value->size <= target->size ||
         (target->size == (long)sizeof(float) && is_widened_float(printer, atomic->operand));
}

/* Null if it takes a compare-and-swap loop. */
static const char *native_name(const Printer *printer, const Atomic *atomic) {
  if (atomic->op == OP_NONE) return atomic->captured ? "exchange" : "store";
  if (!works_in_target_type(printer, atomic)) return NULL;
  switch (atomic->op) {
  case OP_ADD: return "add";
  case OP_SUBTRACT: return atomic->is_reversed ? NULL : "sub";
  case OP_BIT_AND: return "and";
  case OP_BIT_OR: return "or";
  case OP_BIT_XOR: return "xor";
  default: return NULL;
  }
}

static Phrase *update_phrase(Printer *printer, const Atomic *atomic, Expr *value) {
  Arena *arena = printer->arena;
  Type *type = unqualified_type(arena, atomic->target->type);
  Phrase *address =
      bound_phrase(printer, BINDS_ASSIGNMENT, address_phrase(printer, atomic->target));
  if (atomic->kind == CLAUSE_READ)
    return compose_phrase(printer, BINDS_POSTFIX, "acc::atomic_load(@)", address);
  const char *native = native_name(printer, atomic);
  if (native) {
    bool was_widened = type->kind == TYPE_FLOAT && value->type->kind == TYPE_FLOAT &&
                       is_widened_float(printer, value);
    bool is_scatter = type->kind == TYPE_FLOAT && atomic->op != OP_NONE && !atomic->captured;
    Phrase *argument =
        assigned_phrase(printer, type, was_widened ? before_conversion(printer, value) : value);
    return compose_phrase(printer, BINDS_POSTFIX, "acc::$_$(@, @)",
                          is_scatter ? "scatter" : "atomic", native, address,
                          bound_phrase(printer, BINDS_ASSIGNMENT, argument));
  }
  Variable *old = hidden_variable(arena, "old", type);
  Expr *next =
      updated_value(arena, variable_expr(arena, old), atomic->op, value, atomic->is_reversed);
  return compose_phrase(printer, BINDS_POSTFIX, "acc::atomic_update(@, [&]($) { return @; })",
                        address, declaration_text(printer, type, variable_name(printer, old)),
                        assigned_phrase(printer, type, next));
}

static bool is_repeatable(const Expr *value) {
  value = without_conversions(value);
  if (value->kind == EXPR_VARIABLE)
    return !value->type->is_volatile && value->variable->storage != STORAGE_EXTERNAL &&
           value->variable->storage != STORAGE_STATIC;
  return value->kind == EXPR_INTEGER || value->kind == EXPR_FLOAT;
}

static Expr *print_operand(Printer *printer, Expr *value) {
  Type *type = unqualified_type(printer->arena, value->type);
  Variable *copy = hidden_variable(printer->arena, "operand", type);
  print_variable(printer,
                 NEW(printer->arena, Stmt, .kind = STMT_DECLARE, .variable = copy, .expr = value));
  return variable_expr(printer->arena, copy);
}

void print_atomic(Printer *printer, const Atomic *atomic) {
  Expr *value = atomic->operand;
  bool captures_new = value && atomic->captured && !atomic->captures_old;
  bool copies_operand =
      value && (captures_new || !native_name(printer, atomic)) && !is_repeatable(value);
  if (copies_operand) {
    write_open(printer->out, "{");
    value = print_operand(printer, value);
  }
  Phrase *phrase = update_phrase(printer, atomic, value);
  Expr *result =
      verbatim_expr(printer, unqualified_type(printer->arena, atomic->target->type), phrase);
  if (captures_new && atomic->op == OP_NONE)
    write_line(printer->out, "%s;", flat_text(printer, phrase));
  if (captures_new)
    result = updated_value(printer->arena, result, atomic->op, value, atomic->is_reversed);
  if (atomic->captured) phrase = store_phrase(printer, atomic->captured, result);
  write_line(printer->out, "%s;", flat_text(printer, phrase));
  if (copies_operand) write_close(printer->out, "}");
}
