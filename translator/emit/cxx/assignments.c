/* Assignments and increments. Those that C++ lacks or would do differently (on _Bool, long double,
 * mixed complex types and hand-stepped pointers) become `x = x op value`, with x evaluated once. */
#include "emit/cxx/internal.h"
#include "ir/queries.h"
#include "ir/walk.h"

Expr *updated_value(Arena *arena, Expr *old, Operator op, Expr *value, bool is_reversed) {
  Type *stored = unqualified_type(arena, old->type);
  if (op == OP_NONE) return converted_expr(arena, stored, value);
  Expr *left = is_reversed ? value : old, *right = is_reversed ? old : value;
  if (stored->kind == TYPE_POINTER) return binary_expr(arena, op, stored, left, right);
  bool is_shift = op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT;
  Type *type = usual_type(arena, left->type, is_shift ? int_type() : right->type);
  Expr *result = binary_expr(arena, op, type, converted_expr(arena, type, left),
                             is_shift ? right : converted_expr(arena, type, right));
  return converted_expr(arena, stored, result);
}

static Phrase *assign_phrase(Printer *printer, Phrase *target, const char *op, Phrase *value) {
  return compose_phrase(printer, BINDS_ASSIGNMENT, "@ $= @",
                        bound_phrase(printer, BINDS_PREFIX, target), op,
                        bound_phrase(printer, BINDS_ASSIGNMENT, value));
}

Phrase *store_phrase(Printer *printer, const Expr *target, const Expr *value) {
  Phrase *place = copyable_phrase(printer, target);
  return assign_phrase(printer, place, "", assigned_phrase(printer, target->type, value));
}

static bool is_native_update(const Expr *update, const Type *value) {
  const Type *target = operand(update, 0)->type;
  if (target->kind == TYPE_POINTER) return !needs_manual_steps(target);
  if (is_long_double(target) || is_long_double(value)) return false;
  if (update->kind == EXPR_INCREMENT)
    return target->kind != TYPE_BOOL && target->kind != TYPE_COMPLEX;
  if (target->kind != TYPE_COMPLEX) return value->kind != TYPE_COMPLEX;
  return same_type(target->element, value->kind == TYPE_COMPLEX ? value->element : value);
}

static Phrase *native_update_phrase(Printer *printer, const Expr *update) {
  const Expr *target = operand(update, 0);
  Phrase *place = copyable_phrase(printer, target);
  if (update->kind == EXPR_INCREMENT) {
    const char *step = update->op == OP_ADD ? "++" : "--";
    return update->is_postfix ? compose_phrase(printer, BINDS_POSTFIX, "@$",
                                               bound_phrase(printer, BINDS_POSTFIX, place), step)
                              : prefix_phrase(printer, step, place);
  }
  return assign_phrase(printer, place, operator_text(update->op),
                       balanced_right_phrase(printer, target, operand(update, 1)));
}

static Expr *declared_as(Printer *printer, const char *declarator, const char *name,
                         const Expr *expr, Phrase **prologue) {
  Variable *variable = hidden_variable(printer->arena, name, expr->type);
  *prologue = compose_phrase(printer, BINDS_COMMA, "@$$ = @; ", *prologue, declarator,
                             variable_name(printer, variable), object_phrase(printer, expr));
  return variable_expr(printer->arena, variable);
}

/* The target through a reference that `prologue` declares. None can be to a bit-field or to a
 * packed member, so it is then to the record. */
static Expr *referenced_target(Printer *printer, const Expr *target, Phrase **prologue) {
  bool is_decay = target->kind == EXPR_CONVERT;
  if (!is_decay && !is_bit_field(target) && !may_be_unaligned(target))
    return declared_as(printer, "auto &", "target", target, prologue);
  Expr *part = arena_copy(printer->arena, target, sizeof *target);
  part->operands = (ExprList){0};
  FOR_EACH(inner, target->operands) {
    LIST_ADD(printer->arena, part->operands,
             inner_index ? declared_as(printer, "long ", "index", inner, prologue)
                         : referenced_target(printer, inner, prologue));
  }
  return part;
}

static Phrase *expanded_update_phrase(Printer *printer, const Expr *update, Expr *value,
                                      bool is_value_used) {
  Expr *target = operand(update, 0);
  bool is_packed = is_packed_class(target);
  Phrase *prologue = atom_phrase(printer, "");
  bool is_referenced = has_side_effects(target) ||
                       find_subexpressions(printer->arena, target, EXPR_STATEMENTS).count;
  if (is_referenced) target = referenced_target(printer, target, &prologue);
  value = updated_value(printer->arena, target, update->op, value, false);
  /* C++ would yield a reference to the target. */
  if (is_value_used && is_packed && !update->is_postfix) {
    value = declared_as(printer, "auto ", "stored", value, &prologue);
    return compose_phrase(printer, BINDS_POSTFIX, "({ @@; @; })", prologue,
                          store_phrase(printer, target, value), object_phrase(printer, value));
  }
  Phrase *store = store_phrase(printer, target, value);
  if (!is_value_used || !update->is_postfix)
    return is_referenced ? compose_phrase(printer, BINDS_POSTFIX, "({ @@; })", prologue, store)
                         : store;
  const char *old = fresh_name(printer, "old");
  return compose_phrase(printer, BINDS_POSTFIX, "({ @auto $ = @; @; $; })", prologue, old,
                        copyable_phrase(printer, target), store, old);
}

Phrase *assignment_phrase(Printer *printer, const Expr *expr, bool is_value_used) {
  Expr *value =
      expr->kind == EXPR_ASSIGN ? operand(expr, 1) : integer_expr(printer->arena, int_type(), 1);
  if (!is_packed_class(operand(expr, 0))) {
    if (expr->op == OP_NONE) return store_phrase(printer, operand(expr, 0), value);
    Type *computed = expr->kind == EXPR_ASSIGN ? value->type : promoted_type(operand(expr, 0));
    if (is_native_update(expr, value->type) && !must_wrap(printer, expr->op, computed))
      return native_update_phrase(printer, expr);
  }
  return expanded_update_phrase(printer, expr, value, is_value_used);
}
