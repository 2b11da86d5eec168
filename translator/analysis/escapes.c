#include "analysis/escapes.h"

#include "analysis/cache.h"
#include "analysis/usage.h"
#include "ir/walk.h"

typedef struct {
  Analysis *analysis;
  const Usage *usage;
  FunctionList callees;
  bool is_found;
} Search;

bool may_store_address(Analysis *analysis, const Stmt *code, const Variable *variable) {
  const UseDetail *detail = find_detail(usage_of(analysis, code), variable);
  return detail && (detail->own | detail->target) & EFFECT_LOST;
}

static bool holds_pointer(const Type *type) {
  while (type->kind == TYPE_ARRAY) type = type->element;
  if (type->kind == TYPE_RECORD)
    FOR_EACH(field, type->record->fields) {
      if (holds_pointer(field->type)) return true;
    }
  return type->kind == TYPE_POINTER;
}

static bool is_own_variable(const Search *search, const Expr *target) {
  const Variable *variable = enclosing_variable(target);
  if (!variable || variable->storage >= STORAGE_STATIC) return false;
  const Use *use = find_use(search->usage, variable);
  return !use || use->is_declared_here || variable->type->kind == TYPE_POINTER;
}

static bool note_copy(void *context, Expr *expr) {
  Search *search = context;
  if (expr->kind == EXPR_ASSIGN) {
    search->is_found |= holds_pointer(expr->type) && !is_own_variable(search, operand(expr, 0));
  } else if (expr->kind == EXPR_CONVERT) {
    search->is_found |=
        expr->type->kind == TYPE_INTEGER && operand(expr, 0)->type->kind == TYPE_POINTER;
  } else if (expr->kind == EXPR_CALL) {
    const Callee *callee = callee_of(search->analysis, expr);
    if (callee->is_library)
      search->is_found |= callee->library.effect == LIBRARY_WRITES_ARGUMENTS;
    else
      LIST_ADD_ONCE(search->analysis->arena, search->callees, callee->function);
  }
  return !search->is_found;
}

bool may_copy_pointers(Analysis *analysis, const Stmt *code) {
  Search search = {.analysis = analysis, .usage = usage_of(analysis, code)};
  Visitor visitor = {.expr = note_copy, .context = &search};
  walk_stmt(&visitor, code);
  FOR_EACH(callee, search.callees) walk_stmt(&visitor, callee->body);
  return search.is_found || search.usage->calls_unknown_code;
}
