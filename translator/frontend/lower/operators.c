/* Operators. libclang has no operator kinds before version 17, so they are read from the text. */
#include "frontend/lower/lowering.h"

#include <limits.h>
#include <string.h>

static Operator operator_between(Operator first, Operator last, const char *text, size_t length) {
  for (Operator op = first; op <= last; op++)
    if (!strncmp(operator_text(op), text, length) && !operator_text(op)[length]) return op;
  return OP_NONE;
}

static Expr *dereference(Lowering *lowering, Expr *pointer, Location at) {
  return new_expr(lowering, EXPR_DEREFERENCE, pointer->type->element, at, pointer);
}

/* Only a typedef can lower an alignment, and ours are resolved. So an element of such a type
 * becomes the member of a packed struct. */
static Expr *as_aligned_by(Lowering *lowering, CXType spelt, Expr *element) {
  Type *type = element->type;
  if (type->size <= 0 || type->kind == TYPE_ARRAY || lowering->place.is_in_clause ||
      spelt.kind == clang_getCanonicalType(spelt).kind || clang_Type_getAlignOf(spelt) <= 0 ||
      clang_Type_getAlignOf(spelt) >= type->alignment)
    return element;
  Record *record = packed_holder(lowering, type, element->location);
  element->type = NEW(lowering->arena, Type, .kind = TYPE_RECORD, .size = type->size,
                      .alignment = 1, .is_const = type->is_const, .record = record);
  element->operands.items[0] =
      new_expr(lowering, EXPR_CONVERT, pointer_to(lowering->arena, element->type),
               element->location, operand(element, 0));
  operand(element, 0)->is_explicit = true;
  Expr *member = new_expr(lowering, EXPR_MEMBER, type, element->location, element);
  member->field = record->fields.items[0];
  return member;
}

static Expr *address_of(Lowering *lowering, Expr *lvalue, Location at) {
  Variable *variable = enclosing_variable(lvalue);
  if (variable) variable->is_address_taken = true;
  return new_expr(lowering, EXPR_ADDRESS, pointer_to(lowering->arena, lvalue->type), at, lvalue);
}

static int width_of(const Type *type) {
  return type->width ? type->width : (int)type->size * CHAR_BIT;
}

/* To GCC, a bit-field that is wider than int has an integer type of just its width. */
static Type *operand_type(Lowering *lowering, const Expr *value) {
  const Field *field = source_bit_field(value);
  Type *type = promoted_type(value);
  if (!field || lowering->unit->options->has_clang_host || field->bit_width >= width_of(type) ||
      field->bit_width < width_of(int_type()))
    return type;
  if (field->bit_width == width_of(int_type()))
    return type->is_signed ? int_type() : unsigned_type(lowering->arena, int_type());
  type = unqualified_type(lowering->arena, type);
  type->width = field->bit_width;
  return type;
}

/* Drops the bits of a result, or of a converted operand, that its width has no room for. */
static Expr *cut_to_width(Lowering *lowering, Type *type, Expr *value) {
  if (!type->width) return value;
  Arena *arena = lowering->arena;
  Type *bits = unsigned_type(arena, type);
  Expr *excess = integer_expr(arena, int_type(), type->size * CHAR_BIT - type->width);
  value = binary_expr(arena, OP_SHIFT_LEFT, bits, converted_expr(arena, bits, value), excess);
  return binary_expr(arena, OP_SHIFT_RIGHT, type, converted_expr(arena, type, value), excess);
}

/* GCC promotes `s.bits++` and `({ s.bits; })` as it does `s.bits`, and libclang does not, nor has
 * it GCC's widths. So the operators above these drop libclang's conversions of their integer
 * operands, and make their own. */
static bool promote_again(Lowering *lowering, int earlier_steps, Expr **value) {
  if (lowering->bit_field_steps == earlier_steps || !is_integer((*value)->type)) return false;
  Expr *plain = without_conversions(*value);
  Type *type = operand_type(lowering, plain);
  *value = type->width == plain->type->width
               ? convert(lowering, type, plain)
               : new_expr(lowering, EXPR_CONVERT, type, plain->location, plain);
  return true;
}

static Expr *balanced(Lowering *lowering, Type *type, Expr *value) {
  bool loses_sign = value->type->is_signed && !type->is_signed;
  value = convert(lowering, type, value);
  return loses_sign ? cut_to_width(lowering, type, value) : value;
}

/* The type that both operands now have, or null if libclang's stands. */
static Type *balance_again(Lowering *lowering, int earlier_steps, Expr **left, Expr **right) {
  if (!is_integer((*right)->type) || !promote_again(lowering, earlier_steps, left)) return NULL;
  promote_again(lowering, earlier_steps, right);
  Type *a = (*left)->type, *b = (*right)->type;
  Type *type = width_of(a) > width_of(b) || (width_of(a) == width_of(b) && !a->is_signed) ? a : b;
  *left = balanced(lowering, type, *left);
  *right = balanced(lowering, type, *right);
  return type;
}

/* The type of a binary operator's result, where libclang says `type`. */
static Type *binary_type(Lowering *lowering, int earlier_steps, Operator op, Type *type,
                         Expr **left, Expr **right) {
  if (is_logical(op)) return type;
  if (op == OP_COMMA) return is_integer(type) ? (*right)->type : type;
  if (op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT)
    return promote_again(lowering, earlier_steps, left) ? (*left)->type : type;
  Type *common = balance_again(lowering, earlier_steps, left, right);
  return common && op < OP_LESS ? common : type;
}

Expr *lower_unary(Lowering *lowering, CXCursor cursor, Location at) {
  int steps = lowering->bit_field_steps;
  CXCursor child = expressions_of(lowering, cursor).items[0];
  Span span = span_of(cursor);
  bool is_postfix = span.begin == offset_of(child);
  const char *token = token_text(lowering, is_postfix ? span.end - 2 : span.begin);
  Expr *value = lower_expr(lowering, child);
  if (!strcmp(token, "__extension__")) return value;
  if (*token == '&') return address_of(lowering, value, at);
  if (*token == '*')
    return value->type->kind == TYPE_POINTER ? as_aligned_by(lowering, clang_getCursorType(cursor),
                                                             dereference(lowering, value, at))
                                             : unsupported_expr(lowering, cursor, NULL);
  if (*token != '_' && token[1]) {
    Expr *expr = new_expr(lowering, EXPR_INCREMENT, value->type, at, value);
    expr->op = *token == '+' ? OP_ADD : OP_SUBTRACT;
    expr->is_postfix = is_postfix;
    lowering->bit_field_steps += source_bit_field(value) != NULL;
    return expr;
  }
  bool is_changed = strchr("+-~", *token) && promote_again(lowering, steps, &value);
  Type *type = is_changed ? value->type : value_type(lowering, cursor);
  Expr *expr = new_expr(lowering, EXPR_UNARY, type, at, value);
  expr->op = starts_with(token, "__real")   ? OP_REAL
             : starts_with(token, "__imag") ? OP_IMAGINARY
                                            : operator_between(OP_NEGATE, OP_COMPLEMENT, token, 1);
  return is_changed ? cut_to_width(lowering, type, expr) : expr;
}

static size_t end_of(Lowering *lowering, CXCursor cursor) {
  while (cursor.kind == CXCursor_BinaryOperator) cursor = expressions_of(lowering, cursor).items[1];
  return span_of(cursor).end;
}

static Expr *assignment(Lowering *lowering, Operator op, Expr *target, Expr *value) {
  Type *type = op == OP_NONE ? target->type : value->type;
  if (op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT)
    type = promoted_type(target);
  else if (op != OP_NONE && is_arithmetic(target->type) && is_arithmetic(type))
    type = common_type(lowering, promoted_type(target), promoted_type(value));
  Expr *expr =
      binary_expr(lowering->arena, op, target->type, target, convert(lowering, type, value));
  expr->kind = EXPR_ASSIGN;
  return expr;
}

/* Whether `target op= value` can store other bits for being computed in a bit-field's width. */
static bool depends_on_width(Lowering *lowering, Operator op, const Expr *target,
                             const Expr *value) {
  if ((op != OP_DIVIDE && op != OP_REMAINDER) || !is_integer(target->type) ||
      !is_integer(value->type))
    return false;
  const Type *a = operand_type(lowering, target), *b = value->type;
  long long constant = 0;
  return (a->width || b->width) && a->is_signed != b->is_signed &&
         !(b->is_signed && constant_integer(value, &constant) && constant > 0);
}

Expr *lower_binary(Lowering *lowering, CXCursor cursor) {
  CursorList children = expressions_of(lowering, cursor);
  size_t at = skip_blanks(lowering->text, end_of(lowering, children.items[0]));
  size_t length = token_end(lowering->text, at) - at;
  bool is_compound = cursor.kind == CXCursor_CompoundAssignOperator;
  Operator op = operator_between(OP_ADD, OP_COMMA, lowering->text + at, length - is_compound);
  if (op == OP_NONE && !token_is(lowering->text, at, "="))
    return unsupported_expr(lowering, cursor, NULL);
  int steps = lowering->bit_field_steps;
  Expr *left = lower_expr(lowering, children.items[0]);
  bool is_sequenced = is_logical(op) || op == OP_COMMA;
  Expr *right = is_sequenced ? lower_expr_after(lowering, left, children.items[1])
                             : lower_expr(lowering, children.items[1]);
  if (is_compound) promote_again(lowering, steps, &right);
  if (is_compound && depends_on_width(lowering, op, left, right))
    return unsupported_expr(
        lowering, cursor, "a compound assignment that mixes signs with a bit-field wider than int");
  if (is_compound || op == OP_NONE) return assignment(lowering, op, left, right);
  Type *type = binary_type(lowering, steps, op, value_type(lowering, cursor), &left, &right);
  if (is_variably_modified(type))
    type = op == OP_COMMA || right->type->kind == TYPE_POINTER ? right->type : left->type;
  Expr *result = binary_expr(lowering->arena, op, type, left, right);
  return op <= OP_SHIFT_LEFT ? cut_to_width(lowering, type, result) : result;
}

/* GNU's `a ?: b` has four children, and evaluates `a` once. */
Expr *lower_conditional(Lowering *lowering, CXCursor cursor, Location at) {
  CursorList children = expressions_of(lowering, cursor);
  int steps = lowering->bit_field_steps;
  Expr *condition = lower_expr(lowering, children.items[0]), *then = NULL;
  if (children.count == 3) {
    then = lower_expr_after(lowering, condition, children.items[1]);
  } else if (condition->kind == EXPR_VARIABLE || !lowering->place.statements) {
    then = lower_expr(lowering, children.items[0]);
  } else {
    promote_again(lowering, steps, &condition);
    Variable *first = declare_temporary(lowering, "first", condition->type, at);
    then = variable_expr(lowering->arena, first);
    condition = assignment(lowering, OP_NONE, variable_expr(lowering->arena, first), condition);
  }
  Expr *otherwise = lower_expr_after(lowering, condition, LIST_LAST(children));
  Type *type = value_type(lowering, cursor);
  Type *common = is_integer(type) ? balance_again(lowering, steps, &then, &otherwise) : NULL;
  if (common) type = common;
  if (is_variably_modified(type))
    type = then->type->kind == TYPE_POINTER && then->type->element->kind != TYPE_VOID
               ? then->type
               : otherwise->type;
  Expr *expr = new_expr(lowering, EXPR_CONDITIONAL, type, at, condition);
  LIST_ADD(lowering->arena, expr->operands, convert(lowering, type, then));
  LIST_ADD(lowering->arena, expr->operands, convert(lowering, type, otherwise));
  return expr;
}

Expr *lower_subscript(Lowering *lowering, CXCursor cursor, Location at) {
  CursorList children = expressions_of(lowering, cursor);
  Expr *left = lower_expr(lowering, children.items[0]);
  Expr *right = lower_expr(lowering, children.items[1]);
  Expr *pointer = right->type->kind == TYPE_POINTER ? right : left;
  if (pointer->type->kind != TYPE_POINTER)
    return unsupported_expr(lowering, cursor, "an element of a vector type");
  Expr *expr = new_expr(lowering, EXPR_SUBSCRIPT, pointer->type->element, at, pointer);
  LIST_ADD(lowering->arena, expr->operands, pointer == left ? right : left);
  return as_aligned_by(lowering, clang_getCursorType(cursor), expr);
}

Field *field_towards(const Record *record, const Field *field) {
  FOR_EACH(candidate, record->fields) {
    if (candidate == field || (candidate->is_anonymous && candidate->type->record &&
                               field_towards(candidate->type->record, field)))
      return candidate;
  }
  return NULL;
}

/* libclang leaves out some of the anonymous members on the way to a field. */
Expr *lower_member(Lowering *lowering, CXCursor cursor, Location at) {
  CursorList children = expressions_of(lowering, cursor);
  if (!children.count) return unsupported_expr(lowering, cursor, NULL);
  Expr *expr = lower_expr(lowering, children.items[0]);
  if (expr->type->kind == TYPE_POINTER)
    expr = as_aligned_by(lowering, clang_getPointeeType(clang_getCursorType(children.items[0])),
                         dereference(lowering, expr, at));
  Field *field = lowered_declaration(lowering, clang_getCursorReferenced(cursor)), *step = NULL;
  do {
    step = expr->type->record ? field_towards(expr->type->record, field) : NULL;
    if (!step) return unsupported_expr(lowering, cursor, NULL);
    expr = new_expr(lowering, EXPR_MEMBER, step->type, at, expr);
    expr->field = step;
  } while (step != field);
  expr->type = lower_type(lowering, clang_getCursorType(cursor));
  lowering->bit_field_steps += operand_type(lowering, expr)->width != 0;
  return expr;
}
