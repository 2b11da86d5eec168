/* Calls that the library's table cannot go by as they are: output to stdout or stderr, and the
 * tables behind glibc's <ctype.h> macros. Each becomes a call of a made-up function, whose label is
 * in that table, and whose name is the user's. */
#include "frontend/lower/lowering.h"

#include "ir/library.h"

#include <string.h>

Function *made_up_function(Lowering *lowering, const char *name, const char *label, Type *result) {
  FunctionEntry *entry = NEW(
      lowering->arena, FunctionEntry, .has_signature = true, .has_prototype = true,
      .function = {.name = name, .label = label, .result = result, .is_from_system_header = true});
  return &entry->function;
}

static const char *standard_stream(const Expr *argument) {
  argument = without_conversions(argument);
  if (argument->kind != EXPR_VARIABLE || argument->variable->storage != STORAGE_EXTERNAL)
    return NULL;
  const char *name = argument->variable->name;
  return !strcmp(name, "stdout") || !strcmp(name, "stderr") ? name : NULL;
}

void fold_stream(Lowering *lowering, Expr *call) {
  const Function *function = call->function;
  if (!function->is_from_system_header || !call->operands.count) return;
  bool is_first = !strcmp(function->name, "fprintf");
  const char *stream = standard_stream(is_first ? operand(call, 0) : LIST_LAST(call->operands));
  const char *label =
      stream ? arena_format(lowering->arena, "%s.%s", stream, function->name) : NULL;
  if (!label || !is_library_name(lowering->arena, label)) return;
  call->function = made_up_function(lowering, function->name, label, function->result);
  call->operands.count--;
  if (is_first)
    memmove(call->operands.items, call->operands.items + 1,
            (size_t)call->operands.count * sizeof(Expr *));
}

Expr *fold_character_table(Lowering *lowering, Expr *element) {
  static const struct {
    const char *table, *label;
  } tables[] = {{"__ctype_b_loc", "ctype.classes"},
                {"__ctype_tolower_loc", "tolower"},
                {"__ctype_toupper_loc", "toupper"}};
  const Expr *table =
      element->kind == EXPR_SUBSCRIPT ? without_conversions(operand(element, 0)) : element;
  if (table == element || table->kind != EXPR_DEREFERENCE || operand(table, 0)->kind != EXPR_CALL)
    return element;
  for (int i = 0; i < COUNT_OF(tables); i++) {
    if (strcmp(operand(table, 0)->function->name, tables[i].table) != 0) continue;
    Type *type = unqualified_type(lowering->arena, element->type);
    Expr *call = new_expr(lowering, EXPR_CALL, type, element->location,
                          convert(lowering, int_type(), operand(element, 1)));
    call->function = made_up_function(lowering, tables[i].label, tables[i].label, type);
    return call;
  }
  return element;
}
