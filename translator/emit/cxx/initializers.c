/* Local variables and initializers. C++ forbids narrowing within braces, and a jump past an
 * initialization. */
#include "emit/cxx/internal.h"

#include "ir/walk.h"

static Phrase *braced_phrase(Printer *printer, PhraseList elements) {
  return compose_phrase(printer, BINDS_POSTFIX, "{@}", list_phrase(printer, elements));
}

static Phrase *element_initializer_phrase(Printer *printer, Type *type, const Expr *element) {
  if (!element)
    return atom_phrase(printer, is_integer(type) || type->kind == TYPE_FLOAT ? "0" : "{}");
  if (!is_arithmetic(type) || is_long_double(type) || element->kind == EXPR_INITIALIZER)
    return initializer_phrase(printer, type, element);
  element = converted_expr(printer->arena, type, (Expr *)element);
  const Expr *bare = before_conversion(printer, element);
  long long value = 0;
  bool is_exact = is_integer_literal(printer, bare, &value) && holds_value(type, value);
  return is_exact ? value_phrase(printer, bare) : exact_phrase(printer, type, element);
}

/* Without the zeros at its end. The front end leaves a string whole only where they fit. */
static long given_length(const Expr *string) {
  long length = string->type->size;
  while (length && !string->text[length - 1]) length--;
  return length;
}

/* C++ zeroes what is left out at the end. */
static int given_count(const Expr *initializer) {
  int count = initializer->operands.count;
  while (count && !operand(initializer, count - 1)) count--;
  return count;
}

static Phrase *array_initializer_phrase(Printer *printer, const Type *array,
                                        const Expr *initializer) {
  PhraseList elements = {0};
  for (int i = 0, count = given_count(initializer); i < count; i++)
    LIST_ADD(printer->arena, elements,
             element_initializer_phrase(printer, array->element, operand(initializer, i)));
  return braced_phrase(printer, elements);
}

static Phrase *struct_initializer_phrase(Printer *printer, const Record *record,
                                         const Expr *initializer) {
  PhraseList elements = {0};
  int next = 0, count = given_count(initializer);
  FOR_EACH(field, record->fields) {
    if (!field->name || next == count) continue;
    for (int i = padding_members_before(printer, record, field); i > 0; i--)
      LIST_ADD(printer->arena, elements, atom_phrase(printer, "{}"));
    LIST_ADD(printer->arena, elements,
             element_initializer_phrase(printer, field->type, operand(initializer, next++)));
  }
  return braced_phrase(printer, elements);
}

static Phrase *union_initializer_phrase(Printer *printer, const Record *record,
                                        const Expr *initializer) {
  const Field *field = initializer->field;
  Phrase *value = element_initializer_phrase(printer, field->type, operand(initializer, 0));
  return compose_phrase(printer, BINDS_POSTFIX, "{.$ = @}", field_name(printer, record, field),
                        bound_phrase(printer, BINDS_ASSIGNMENT, value));
}

Phrase *initializer_phrase(Printer *printer, Type *type, const Expr *initializer) {
  if (initializer->kind == EXPR_STRING)
    return atom_phrase(
        printer, c_string_literal(printer->arena, initializer->text, given_length(initializer)));
  if (initializer->kind != EXPR_INITIALIZER)
    return bound_phrase(printer, BINDS_ASSIGNMENT, assigned_phrase(printer, type, initializer));
  if (!given_count(initializer)) return atom_phrase(printer, "{}");
  if (type->kind == TYPE_ARRAY) return array_initializer_phrase(printer, type, initializer);
  if (type->kind != TYPE_RECORD)
    return element_initializer_phrase(printer, type, operand(initializer, 0));
  return type->record->is_union ? union_initializer_phrase(printer, type->record, initializer)
                                : struct_initializer_phrase(printer, type->record, initializer);
}

Phrase *late_initializer_phrase(Printer *printer, const Variable *variable,
                                const Expr *initializer) {
  Type *type = variable->type;
  const char *name = variable_name(printer, variable);
  Phrase *value = initializer_phrase(printer, type, initializer);
  if (is_scalar(type) && !type->is_volatile)
    return compose_phrase(printer, BINDS_ASSIGNMENT, "$ = @", name, value);
  if (type->kind != TYPE_ARRAY)
    return compose_phrase(printer, BINDS_POSTFIX, "acc::initialize($, @)", name, value);
  /* The type is given because the array may have been declared as a pointer. */
  return compose_phrase(printer, BINDS_POSTFIX, "acc::initialize_array<$>($, {@})",
                        type_text(printer, type), name, value);
}

static void note_copied(Printer *printer, const Expr *value) {
  if (value && value->kind == EXPR_COMPOUND_LITERAL && value->type->kind == TYPE_RECORD &&
      !value->type->is_volatile && operand(value, 0)->kind == EXPR_INITIALIZER)
    map_put(printer->arena, &printer->state->scope.value_literals, value->variable, value);
}

static bool note_copies_of_stmt(void *printer, Stmt *stmt) {
  if (stmt->kind == STMT_RETURN || stmt->kind == STMT_DECLARE) note_copied(printer, stmt->expr);
  return true;
}

static bool note_copies_of_expr(void *printer, Expr *expr) {
  if (expr->kind == EXPR_ASSIGN) note_copied(printer, operand(expr, 1));
  if (expr->kind == EXPR_CALL || expr->kind == EXPR_INITIALIZER)
    FOR_EACH(value, expr->operands) note_copied(printer, value);
  return true;
}

void find_value_literals(Printer *printer, const Stmt *root) {
  walk_stmt(&(Visitor){note_copies_of_stmt, note_copies_of_expr, printer}, root);
}

static bool needs_object(const Printer *printer, const Variable *variable) {
  return !map_get(&printer->state->scope.value_literals, variable);
}

Phrase *compound_literal_phrase(Printer *printer, const Expr *literal) {
  if (needs_object(printer, literal->variable))
    return late_initializer_phrase(printer, literal->variable, operand(literal, 0));
  return compose_phrase(printer, BINDS_POSTFIX, "$@", value_type_text(printer, literal->type),
                        initializer_phrase(printer, literal->type, operand(literal, 0)));
}

static void print_variable_array(Printer *printer, const Variable *array, const char *name) {
  const char *storage = fresh_name(printer, arena_format(printer->arena, "%s_storage", name));
  write_line(printer->out, "acc::variable_array<%s> %s(%s);",
             type_text(printer, flat_element(printer->arena, array->type)), storage,
             flat_text(printer, flat_length_phrase(printer, array->type)));
  write_line(printer->out, "%s = %s.elements;", declaration_text(printer, array->type, name),
             storage);
}

static void print_automatic(Printer *printer, const Stmt *declaration, const char *name) {
  const Variable *variable = declaration->variable;
  const Expr *initializer = declaration->expr;
  const char *head = arena_format(printer->arena, "%s%s", alignment_text(printer, variable),
                                  declaration_text(printer, variable->type, name));
  if (initializer && !map_get(&printer->state->scope.bypassed, declaration)) {
    write_line(printer->out, "%s = %s;", head,
               flat_text(printer, initializer_phrase(printer, variable->type, initializer)));
    return;
  }
  write_line(printer->out, "%s;", head);
  if (initializer)
    write_line(printer->out, "%s;",
               flat_text(printer, late_initializer_phrase(printer, variable, initializer)));
}

void print_table(Printer *printer, const Variable *table) {
  write_line(
      printer->out, "static %s;",
      static_definition(printer, table, variable_name(printer, table), table->constant_value));
}

void print_variable(Printer *printer, const Stmt *declaration) {
  const Variable *variable = declaration->variable;
  if (variable->storage == STORAGE_EXTERNAL || !needs_object(printer, variable) ||
      (!variable->function && variable->storage == STORAGE_STATIC))
    return;
  const char *name = variable_name(printer, variable);
  if (variable->storage == STORAGE_STATIC)
    write_line(printer->out, "static %s;",
               static_definition(printer, variable, name,
                                 declaration->expr ? declaration->expr : variable->constant_value));
  else if (is_variable_array(variable->type))
    print_variable_array(printer, variable, name);
  else
    print_automatic(printer, declaration, name);
}
