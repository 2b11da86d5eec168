/* Expressions, apart from operators and literals. libclang leaves several kinds unexposed; they are
 * told apart by their children and their text. */
#include "frontend/lower/lowering.h"

#include <string.h>

Expr *new_expr(Lowering *lowering, ExprKind kind, Type *type, Location location, Expr *first) {
  Expr *expr = NEW(lowering->arena, Expr, .kind = kind, .type = type, .location = location);
  if (first) LIST_ADD(lowering->arena, expr->operands, first);
  return expr;
}

Type *value_type(Lowering *lowering, CXCursor cursor) {
  /* An array or function parameter, and what is computed from it, has that type for libclang. */
  Type *type = lower_type(lowering, clang_getCursorType(cursor));
  return type->is_function ? pointer_to(lowering->arena, type) : decayed_type(lowering, type);
}

Expr *convert(Lowering *lowering, Type *type, Expr *expr) {
  expr = converted_expr(lowering->arena, decayed_type(lowering, expr->type), expr);
  /* In `double (*a)[m] = (double (*)[m])p`, only the variable's extent matters. */
  if (expr->kind == EXPR_CONVERT && is_variably_modified(type) &&
      is_variably_modified(expr->type) && operand(expr, 0)->type->kind == TYPE_POINTER)
    expr = operand(expr, 0);
  return converted_expr(lowering->arena, type, expr);
}

static bool may_name(const char *token, const char *name) {
  return strchr(token, '\\') ? !is_spelt_plainly(name) : !strcmp(token, name);
}

static Span original_span(const Lowering *lowering, Span span) {
  if (span.end <= span.begin) return (Span){0};
  return (Span){original_offset(&lowering->marked, span.begin),
                original_offset(&lowering->marked, span.end - 1) + 1};
}

Expr *unreadable_code(Lowering *lowering, Span span, const char *what) {
  Expr *expr =
      new_expr(lowering, EXPR_UNSUPPORTED, int_type(), location_at(lowering, span.begin), NULL);
  expr->text = what;
  expr->span = original_span(lowering, span);
  if (!lowering->place.function) return expr;
  Map seen = {0};
  for (size_t at = span.begin; at < span.end && lowering->text[at];
       at = next_token(lowering->text, at)) {
    const char *token = starts_word(lowering->text[at]) ? token_text(lowering, at) : NULL;
    if (!token || map_get_text(&seen, token)) continue;
    map_put_text(lowering->arena, &seen, token, token);
    map_put_text(lowering->arena, &lowering->unread_names, token, token);
    FOR_EACH(variable, lowering->place.function->locals) {
      if (!may_name(token, variable->name)) continue;
      variable->is_address_taken = true;
      LIST_ADD(lowering->arena, expr->operands, variable_expr(lowering->arena, variable));
      LIST_LAST(expr->operands)->location = location_at(lowering, at);
    }
  }
  return expr;
}

Expr *unsupported_expr(Lowering *lowering, CXCursor cursor, const char *what) {
  Span span = span_of(cursor);
  Expr *expr = unreadable_code(lowering, span, what ? what : rejected_code(lowering, span));
  expr->type = value_type(lowering, cursor);
  return expr;
}

/* For what has ordinary operands, which need not be guessed from the text. */
static Expr *unsupported_operation(Lowering *lowering, CXCursor cursor, Location at,
                                   const char *what) {
  Expr *expr = new_expr(lowering, EXPR_UNSUPPORTED, value_type(lowering, cursor), at, NULL);
  expr->text = what;
  CursorList children = expressions_of(lowering, cursor);
  FOR_EACH(child, children) LIST_ADD(lowering->arena, expr->operands, lower_expr(lowering, child));
  return expr;
}

static FunctionEntry *called_function(Lowering *lowering, CXCursor callee);

static Expr *lower_reference(Lowering *lowering, CXCursor cursor, Location at) {
  CXCursor target = clang_getCursorReferenced(cursor);
  if (clang_isInvalidDeclaration(target)) return unsupported_expr(lowering, cursor, NULL);
  if (target.kind == CXCursor_EnumConstantDecl) {
    /* libclang counts on from the last good enumerator. */
    Span enumeration = span_of(clang_getCursorSemanticParent(target));
    if (has_parse_errors(lowering, enumeration))
      return unsupported_expr(lowering, cursor, rejected_code(lowering, enumeration));
    Expr *expr = new_expr(lowering, EXPR_INTEGER, value_type(lowering, cursor), at, NULL);
    expr->integer = expr->type->is_signed
                        ? clang_getEnumConstantDeclValue(target)
                        : (long long)clang_getEnumConstantDeclUnsignedValue(target);
    expr->enumerator = spelling_of(lowering, target);
    return expr;
  }
  if (target.kind != CXCursor_VarDecl && target.kind != CXCursor_ParmDecl) {
    Expr *name = unsupported_operation(lowering, cursor, at, "the address of a function");
    name->type = lower_type(lowering, clang_getCursorType(cursor));
    if (target.kind == CXCursor_FunctionDecl)
      map_put(lowering->arena, &lowering->function_names, name, called_function(lowering, cursor));
    return name;
  }
  Expr *expr = variable_expr(lowering->arena, variable_for(lowering, target));
  expr->location = at;
  return expr;
}

/* The operand that _Generic or __builtin_choose_expr picks, else the cursor itself. */
static CXCursor chosen_operand(Lowering *lowering, CXCursor cursor, CursorList children) {
  long long choice = 0;
  if (cursor.kind == CXCursor_GenericSelectionExpr)
    return evaluate_integer(LIST_LAST(children), &choice) && choice > 0 &&
                   choice < children.count - 1
               ? children.items[choice]
               : cursor;
  return cursor.kind == CXCursor_UnexposedExpr && children.count == 3 &&
                 token_is(lowering->text, offset_of(cursor), "__builtin_choose_expr") &&
                 evaluate_integer(children.items[0], &choice)
             ? children.items[choice ? 1 : 2]
             : cursor;
}

/* The function that a callee names through parentheses, * and &, else null. */
static FunctionEntry *called_function(Lowering *lowering, CXCursor callee) {
  if (callee.kind == CXCursor_DeclRefExpr) {
    CXCursor target = clang_getCursorReferenced(callee);
    if (target.kind != CXCursor_FunctionDecl) return NULL;
    FunctionEntry *entry =
        map_get_text(&lowering->function_by_name, function_name(lowering, target));
    return entry ? entry : note_function(lowering, target);
  }
  CursorList children = expressions_of(lowering, callee);
  if (children.count == 1 &&
      (callee.kind == CXCursor_ParenExpr || callee.kind == CXCursor_UnexposedExpr ||
       callee.kind == CXCursor_UnaryOperator))
    return called_function(lowering, children.items[0]);
  CXCursor chosen = chosen_operand(lowering, callee, children);
  return clang_equalCursors(chosen, callee) ? NULL : called_function(lowering, chosen);
}

/* A function without a prototype takes its parameters from the first call. */
static void adopt_parameters(Lowering *lowering, FunctionEntry *entry, const Expr *call) {
  entry->has_prototype = true;
  FOR_EACH(argument, call->operands) {
    Variable *parameter = hidden_variable(
        lowering->arena, arena_format(lowering->arena, "argument_%d", argument_index + 1),
        argument->type);
    parameter->storage = STORAGE_PARAMETER;
    parameter->function = &entry->function;
    LIST_ADD(lowering->arena, entry->function.parameters, parameter);
  }
}

static Expr *lower_call(Lowering *lowering, CXCursor cursor, Location at) {
  CursorList children = expressions_of(lowering, cursor);
  FunctionEntry *entry = called_function(lowering, children.items[0]);
  if (!entry) {
    Expr *call =
        unsupported_operation(lowering, cursor, at, "this call through a function pointer");
    map_put(lowering->arena, &lowering->pointer_calls, call, call);
    return call;
  }
  Function *function = function_of(lowering, entry);
  if (!strcmp(function->name, "__builtin_constant_p")) {
    long long is_constant = 0; /* "Not known to be" is always a right answer. */
    evaluate_integer(cursor, &is_constant);
    return integer_expr(lowering->arena, int_type(), is_constant);
  }
  Expr *call = new_expr(lowering, EXPR_CALL, value_type(lowering, cursor), at, NULL);
  call->function = function;
  for (int i = 1; i < children.count; i++)
    LIST_ADD(lowering->arena, call->operands, lower_expr(lowering, children.items[i]));
  if (function->is_builtin) return call;
  if (!entry->has_prototype) adopt_parameters(lowering, entry, call);
  int extra = call->operands.count - function->parameters.count;
  if (extra < 0 || (extra > 0 && !function->is_variadic))
    return unsupported_expr(lowering, cursor, "a call with the wrong number of arguments");
  FOR_EACH(parameter, function->parameters) {
    Expr **argument = &call->operands.items[parameter_index];
    *argument = convert(lowering, parameter->type, *argument);
  }
  fold_stream(lowering, call);
  return call;
}

static Expr *lower_cast(Lowering *lowering, CXCursor cursor, Location at) {
  CursorList children = expressions_of(lowering, cursor);
  Type *type = lower_declarator(lowering, cursor, clang_getCursorType(cursor), "cast", NULL);
  Expr *value = lower_expr(lowering, LIST_LAST(children));
  if (same_type(type, value->type) && !source_bit_field(value) && !value->type->width) return value;
  /* An updated bit-field's value is an int, so a cast to the field's declared type does change it.
   */
  if (same_type(type, value->type) && value->kind != EXPR_MEMBER)
    value = convert(lowering, promoted_type(value), value);
  if (type->kind == TYPE_RECORD) return unsupported_expr(lowering, cursor, "a cast to a union");
  Expr *cast = new_expr(lowering, EXPR_CONVERT, type, at, value);
  cast->is_explicit = true;
  return cast;
}

static Expr *lower_compound_literal(Lowering *lowering, CXCursor cursor, Location at) {
  if (!lowering->place.statements)
    return unsupported_expr(lowering, cursor, "a compound literal at file scope");
  CursorList children = expressions_of(lowering, cursor);
  Type *type = lower_declarator(lowering, cursor, clang_getCursorType(cursor), "literal", NULL);
  Expr *expr = new_expr(lowering, EXPR_COMPOUND_LITERAL, type, at,
                        lower_initializer(lowering, type, LIST_LAST(children)));
  expr->variable = declare_temporary(lowering, "literal", type, at);
  return expr;
}

Variable *declare_temporary(Lowering *lowering, const char *name, const Type *type, Location at) {
  Variable *variable = hidden_variable(lowering->arena, name, without_const(lowering->arena, type));
  variable->location = at;
  declare(lowering, variable, NULL);
  return variable;
}

static Expr *lower_statement_expr(Lowering *lowering, CXCursor cursor, Location at) {
  if (!lowering->place.function)
    return unsupported_expr(lowering, cursor, "a statement outside a function");
  Expr *expr = new_expr(lowering, EXPR_STATEMENTS, value_type(lowering, cursor), at, NULL);
  expr->statements = lower_stmt(lowering, children_of(lowering, cursor).items[0], NULL);
  StmtList statements = expr->statements->statements;
  if (is_variably_modified(expr->type) && statements.count && LIST_LAST(statements)->expr)
    expr->type = LIST_LAST(statements)->expr->type;
  lowering->bit_field_steps += source_bit_field(expr) != NULL;
  return expr;
}

/* Only the operand knows a variably modified type's extents. Whoever needs another converts it. */
static Expr *lower_implicit_conversion(Lowering *lowering, CXCursor cursor, CXCursor child) {
  Expr *value = lower_expr(lowering, child);
  if (value->type->kind == TYPE_ARRAY)
    return converted_expr(lowering->arena, decayed_type(lowering, value->type), value);
  Type *type = value_type(lowering, cursor);
  return is_variably_modified(type) ? value : converted_expr(lowering->arena, type, value);
}

static Expr *lower_unexposed(Lowering *lowering, CXCursor cursor, Location at) {
  CursorList children = expressions_of(lowering, cursor);
  Span span = span_of(cursor), first = children.count ? span_of(children.items[0]) : (Span){0};
  if (children.count == 1 && first.begin == span.begin && first.end == span.end)
    return lower_implicit_conversion(lowering, cursor, children.items[0]);
  if (children.count == 4 && token_is(lowering->text, skip_blanks(lowering->text, first.end), "?"))
    return lower_conditional(lowering, cursor, at);
  CXCursor chosen = children.count ? chosen_operand(lowering, cursor, children) : cursor;
  if (!clang_equalCursors(chosen, cursor)) return lower_expr(lowering, chosen);
  const char *token = token_text(lowering, span.begin);
  if (!strcmp(token, "__builtin_offsetof") || !strcmp(token, "__builtin_types_compatible_p"))
    return lower_literal(lowering, cursor, at);
  return unsupported_expr(lowering, cursor, starts_with(token, "__") ? token : NULL);
}

static Expr *as_written(Lowering *lowering, CXCursor cursor, Expr *expr) {
  bool is_place = expr->kind == EXPR_VARIABLE || expr->kind == EXPR_MEMBER ||
                  expr->kind == EXPR_SUBSCRIPT || expr->kind == EXPR_DEREFERENCE;
  if (is_place && !expr->span.end) expr->span = original_span(lowering, span_of(cursor));
  return expr;
}

Expr *lower_expr(Lowering *lowering, CXCursor cursor) {
  if (clang_getCursorType(cursor).kind == CXType_Dependent)
    return unsupported_expr(lowering, cursor, NULL);
  /* Finding where a long chain of operators starts would take a walk down all of it. */
  if (cursor.kind == CXCursor_BinaryOperator || cursor.kind == CXCursor_CompoundAssignOperator)
    return lower_binary(lowering, cursor);
  Location at = location_at(lowering, offset_of(cursor));
  switch (cursor.kind) {
  case CXCursor_IntegerLiteral:
  case CXCursor_CharacterLiteral:
  case CXCursor_FloatingLiteral:
  case CXCursor_ImaginaryLiteral:
  case CXCursor_StringLiteral:
  case CXCursor_CXXBoolLiteralExpr: return lower_literal(lowering, cursor, at);
  case CXCursor_UnaryExpr: return lower_size(lowering, cursor, at);
  case CXCursor_ParenExpr: return lower_expr(lowering, expressions_of(lowering, cursor).items[0]);
  case CXCursor_DeclRefExpr:
    return as_written(lowering, cursor, lower_reference(lowering, cursor, at));
  case CXCursor_UnaryOperator:
    return as_written(lowering, cursor, lower_unary(lowering, cursor, at));
  case CXCursor_ConditionalOperator: return lower_conditional(lowering, cursor, at);
  case CXCursor_ArraySubscriptExpr:
    return as_written(lowering, cursor,
                      fold_character_table(lowering, lower_subscript(lowering, cursor, at)));
  case CXCursor_MemberRefExpr:
    return as_written(lowering, cursor, lower_member(lowering, cursor, at));
  case CXCursor_CallExpr: return lower_call(lowering, cursor, at);
  case CXCursor_CStyleCastExpr: return lower_cast(lowering, cursor, at);
  case CXCursor_CompoundLiteralExpr: return lower_compound_literal(lowering, cursor, at);
  case CXCursor_StmtExpr: return lower_statement_expr(lowering, cursor, at);
  case CXCursor_GenericSelectionExpr:
  case CXCursor_UnexposedExpr: return lower_unexposed(lowering, cursor, at);
  case CXCursor_CXXNullPtrLiteralExpr: return integer_expr(lowering->arena, int_type(), 0);
  case CXCursor_AddrLabelExpr: return unsupported_expr(lowering, cursor, "the address of a label");
  default: return unsupported_expr(lowering, cursor, "this kind of expression");
  }
}
