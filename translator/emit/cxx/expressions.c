/* One case for each kind of expression. */
#include "emit/cxx/internal.h"

#include "ir/queries.h"

#include <string.h>

bool is_substituted(const Printer *printer, const Expr *expr) {
  return map_get(&printer->substitutes, expr) || map_get(&printer->redirections, expr);
}

Expr *verbatim_expr(Printer *printer, Type *type, Phrase *phrase) {
  Expr *expr = NEW(printer->arena, Expr, .kind = EXPR_UNSUPPORTED, .type = type);
  map_put(printer->arena, &printer->state->verbatim, expr, phrase);
  return expr;
}

static Phrase *variable_phrase(Printer *printer, const Variable *variable) {
  if (printer->state->folds_constants && variable->constant_value && variable->type->is_const &&
      is_arithmetic(variable->type))
    return exact_phrase(printer, variable->type, variable->constant_value);
  GlobalKind kind = global_kind(printer, variable);
  Phrase *name = atom_phrase(printer, kind ? global_name(printer, variable)
                                           : variable_name(printer, variable));
  bool is_pointed_to = kind == GLOBAL_POINTER && variable->type->kind != TYPE_ARRAY;
  return is_pointed_to ? prefix_phrase(printer, "*", name) : name;
}

static Phrase *copied_phrase(Printer *printer, Phrase *phrase) {
  return compose_phrase(printer, BINDS_POSTFIX, "acc::copied(@)",
                        bound_phrase(printer, BINDS_ASSIGNMENT, phrase));
}

static Phrase *select_phrase(Printer *printer, Phrase *whole, const char *selector,
                             const char *name) {
  return compose_phrase(printer, BINDS_POSTFIX, "@$$", bound_phrase(printer, BINDS_POSTFIX, whole),
                        selector, name);
}

/* nvcc stops with an internal error at a member of a statement expression, but not of its copy. */
Phrase *member_of_phrase(Printer *printer, const Expr *whole, Phrase *phrase, const char *name) {
  if (!is_lvalue(whole) && strstr(flat_text(printer, phrase), "({"))
    phrase = copied_phrase(printer, phrase);
  return select_phrase(printer, phrase, ".", name);
}

static Phrase *member_phrase(Printer *printer, const Expr *member) {
  const Expr *whole = operand(member, 0);
  const char *name = field_name(printer, whole->type->record, member->field);
  if (whole->kind == EXPR_DEREFERENCE && !is_substituted(printer, whole))
    return select_phrase(printer, value_phrase(printer, operand(whole, 0)), "->", name);
  return member_of_phrase(printer, whole, object_phrase(printer, whole), name);
}

/* The member was declared without its qualifier, so that its record can be copied. */
static Phrase *qualified_member_phrase(Printer *printer, const Expr *member) {
  Phrase *phrase = member_phrase(printer, member);
  if (!is_volatile_class(member->field->type) || !is_lvalue(member)) return phrase;
  return compose_phrase(printer, BINDS_PREFIX, "($)@",
                        declaration_text(printer, member->field->type, "&"), phrase);
}

static Phrase *part_phrase(Printer *printer, const Expr *part) {
  Phrase *whole = object_phrase(printer, operand(part, 0));
  if (operand(part, 0)->type->kind == TYPE_COMPLEX)
    return member_of_phrase(printer, operand(part, 0), whole, part->op == OP_REAL ? "re" : "im");
  if (part->op == OP_REAL) return whole;
  return infix_phrase(printer, prefix_phrase(printer, "(void)", whole), OP_COMMA,
                      number_phrase(printer, part->type, 0));
}

bool must_wrap(const Printer *printer, Operator op, const Type *type) {
  return printer->program->unit->wraps_signed_integers && type->kind == TYPE_INTEGER &&
         type->is_signed &&
         (op == OP_ADD || op == OP_SUBTRACT || op == OP_MULTIPLY || op == OP_SHIFT_LEFT ||
          op == OP_NEGATE);
}

/* No device compiler has -fwrapv, so the operation is done on unsigned operands. */
static Phrase *wrapping_phrase(Printer *printer, const Expr *expr) {
  Arena *arena = printer->arena;
  Expr *wrapping = arena_copy(arena, expr, sizeof *expr);
  wrapping->type = unsigned_type(arena, expr->type);
  wrapping->operands = (ExprList){0};
  FOR_EACH(inner, expr->operands) {
    bool is_count = inner_index && expr->op == OP_SHIFT_LEFT;
    LIST_ADD(arena, wrapping->operands,
             is_count ? inner : converted_expr(arena, wrapping->type, inner));
  }
  return exact_phrase(printer, expr->type, wrapping);
}

static Phrase *unary_phrase(Printer *printer, const Expr *unary) {
  if (unary->op == OP_REAL || unary->op == OP_IMAGINARY) return part_phrase(printer, unary);
  if (must_wrap(printer, unary->op, unary->type) && operand(unary, 0)->kind != EXPR_INTEGER)
    return wrapping_phrase(printer, unary);
  Phrase *phrase =
      prefix_phrase(printer, operator_text(unary->op), value_phrase(printer, operand(unary, 0)));
  phrase->is_narrower = unary->op == OP_NOT;
  return phrase;
}

static Phrase *binary_phrase(Printer *printer, const Expr *binary) {
  const Expr *left = operand(binary, 0), *right = operand(binary, 1);
  bool has_pointer = left->type->kind == TYPE_POINTER || right->type->kind == TYPE_POINTER;
  Operator op = binary->op;
  Phrase *phrases[2];
  if (has_pointer && (op == OP_ADD || op == OP_SUBTRACT))
    return pointer_arithmetic_phrase(printer, binary);
  if (must_wrap(printer, op, binary->type)) return wrapping_phrase(printer, binary);
  if (op == OP_COMMA || is_logical(op) || op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT) {
    phrases[0] = value_phrase(printer, left);
    phrases[1] = value_phrase(printer, right);
  } else if (has_pointer && (op == OP_EQUAL || op == OP_NOT_EQUAL)) {
    phrases[0] = value_phrase(printer, left);
    phrases[1] = assigned_phrase(printer, left->type, right);
  } else {
    balance_operands(printer, left, right, phrases);
  }
  return infix_phrase(printer, phrases[0], op, phrases[1]);
}

static bool is_promoted(const Printer *printer, const Expr *expr) {
  expr = before_conversion(printer, expr);
  return expr->type->size < int_type()->size || is_bit_field(expr);
}

static Phrase *branch_phrase(Printer *printer, Type *type, const Expr *branch) {
  return type->kind == TYPE_VOID ? value_phrase(printer, branch)
                                 : exact_phrase(printer, type, branch);
}

/* Between two operands of one type, C++ makes no promotion, and a bit-field stays one. */
static Phrase *conditional_phrase(Printer *printer, const Expr *conditional) {
  Phrase *condition = value_phrase(printer, operand(conditional, 0)), *phrases[2];
  const Expr *then = operand(conditional, 1), *otherwise = operand(conditional, 2);
  Type *type = conditional->type;
  if (is_arithmetic(type) && type->kind != TYPE_COMPLEX && !is_promoted(printer, then) &&
      !is_promoted(printer, otherwise)) {
    balance_operands(printer, then, otherwise, phrases);
  } else {
    phrases[0] = branch_phrase(printer, type, then);
    phrases[1] = branch_phrase(printer, type, otherwise);
  }
  Phrase *phrase = compose_phrase(printer, BINDS_CONDITIONAL, "@ ? @ : @",
                                  bound_phrase(printer, BINDS_OR, condition),
                                  bound_phrase(printer, BINDS_OR, phrases[0]),
                                  bound_phrase(printer, BINDS_CONDITIONAL, phrases[1]));
  phrase->is_narrower = phrases[0]->is_narrower;
  return phrase;
}

static Phrase *unsubstituted_phrase(Printer *printer, const Expr *expr) {
  switch (expr->kind) {
  case EXPR_INTEGER:
  case EXPR_FLOAT:
  case EXPR_STRING: return literal_phrase(printer, expr);
  case EXPR_VARIABLE: return variable_phrase(printer, expr->variable);
  case EXPR_UNARY: return unary_phrase(printer, expr);
  case EXPR_BINARY: return binary_phrase(printer, expr);
  case EXPR_ASSIGN:
  case EXPR_INCREMENT: return assignment_phrase(printer, expr, true);
  case EXPR_CONDITIONAL: return conditional_phrase(printer, expr);
  case EXPR_CONVERT: return conversion_phrase(printer, expr);
  case EXPR_ADDRESS: return address_phrase(printer, operand(expr, 0));
  case EXPR_DEREFERENCE:
  case EXPR_SUBSCRIPT: return element_phrase(printer, expr);
  case EXPR_MEMBER: return qualified_member_phrase(printer, expr);
  case EXPR_CALL: return call_phrase(printer, expr);
  case EXPR_INITIALIZER: return initializer_phrase(printer, expr->type, expr);
  case EXPR_COMPOUND_LITERAL: return compound_literal_phrase(printer, expr);
  case EXPR_STATEMENTS: return statement_expression_phrase(printer, expr);
  case EXPR_UNSUPPORTED: break; /* The user's were refused, so it is one of ours. */
  }
  return map_get(&printer->state->verbatim, expr);
}

Phrase *object_phrase(Printer *printer, const Expr *expr) {
  require_definition(printer, expr->type);
  const char *substitute = map_get(&printer->substitutes, expr);
  const Redirection *to = map_get(&printer->redirections, expr);
  Phrase *phrase =
      substitute ? atom_phrase(printer, substitute) : unsubstituted_phrase(printer, expr);
  if (!to) return phrase;
  return compose_phrase(printer, BINDS_POSTFIX, "$(@$$)", to->function, phrase,
                        to->offset ? ", " : "", to->offset ? expr_text(printer, to->offset) : "");
}

Phrase *copyable_phrase(Printer *printer, const Expr *expr) {
  Phrase *phrase = object_phrase(printer, expr);
  if (expr->type->kind == TYPE_ARRAY || !is_volatile_class(expr->type) || !is_lvalue(expr))
    return phrase;
  return compose_phrase(printer, BINDS_POSTFIX, "acc::unqualified(@)", phrase);
}

bool is_packed_class(const Expr *expr) {
  TypeKind kind = expr->type->kind;
  return (kind == TYPE_COMPLEX || kind == TYPE_RECORD || is_long_double(expr->type)) &&
         may_be_unaligned(expr);
}

Phrase *value_phrase(Printer *printer, const Expr *expr) {
  Phrase *phrase = copyable_phrase(printer, expr);
  return is_packed_class(expr) ? copied_phrase(printer, phrase) : phrase;
}

static Phrase *standalone_phrase(Printer *printer, const Expr *expr) {
  return expr->kind == EXPR_CONVERT ? exact_phrase(printer, expr->type, expr)
                                    : value_phrase(printer, expr);
}

const char *expr_text(Printer *printer, const Expr *expr) {
  return flat_text(printer,
                   bound_phrase(printer, BINDS_ASSIGNMENT, standalone_phrase(printer, expr)));
}

/* The operator may be postfix, or a second sign. Only a cast number is safe from both. */
const char *operand_text(Printer *printer, const Expr *expr) {
  Phrase *phrase = standalone_phrase(printer, expr);
  bool is_cast_number =
      phrase->text[0] == '(' && (is_integer(expr->type) || expr->type->kind == TYPE_FLOAT);
  return flat_text(printer,
                   bound_phrase(printer, is_cast_number ? BINDS_PREFIX : BINDS_POSTFIX, phrase));
}

const char *conjunct_text(Printer *printer, const Expr *expr) {
  return flat_text(printer, bound_phrase(printer, BINDS_AND, value_phrase(printer, expr)));
}

const char *condition_text(Printer *printer, const Expr *expr) {
  return flat_text(printer, bound_phrase(printer, BINDS_CONDITIONAL, value_phrase(printer, expr)));
}
