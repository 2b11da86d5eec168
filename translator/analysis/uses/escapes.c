#include "analysis/uses/escapes.h"

#include "analysis/cache.h"
#include "analysis/uses/usage.h"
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

bool holds_pointer(const Type *type) {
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

/* memcpy and its kin may move pointers as bytes. */
static bool note_call(Search *search, const Expr *expr) {
  const Callee *callee = expr->kind == EXPR_CALL ? callee_of(search->analysis, expr) : NULL;
  if (callee && callee->is_library)
    search->is_found |= callee->library.effect == LIBRARY_WRITES_ARGUMENTS;
  else if (callee)
    LIST_ADD_ONCE(search->analysis->arena, search->callees, callee->function);
  return !search->is_found;
}

static bool note_copy(void *context, Expr *expr) {
  Search *search = context;
  if (expr->kind == EXPR_ASSIGN) {
    search->is_found |= holds_pointer(expr->type) && !is_own_variable(search, operand(expr, 0));
  } else if (expr->kind == EXPR_CONVERT) {
    search->is_found |=
        expr->type->kind == TYPE_INTEGER && operand(expr, 0)->type->kind == TYPE_POINTER;
  }
  return note_call(search, expr);
}

static bool note_disguise(void *context, Expr *expr) {
  Search *search = context;
  if (expr->kind == EXPR_MEMBER) {
    search->is_found |= operand(expr, 0)->type->record->is_union && holds_pointer(expr->type);
  } else if (expr->kind == EXPR_CONVERT && expr->type->kind == TYPE_POINTER) {
    const Type *from = operand(expr, 0)->type, *target = expr->type->element;
    long long value;
    if (is_integer(from))
      search->is_found |= !constant_integer(operand(expr, 0), &value) || value;
    else if (holds_pointer(target))
      search->is_found |= !from->element || !same_type(from->element, target);
  }
  return note_call(search, expr);
}

static bool is_anywhere_in(Analysis *analysis, const Stmt *code, bool (*note)(void *, Expr *)) {
  Search search = {.analysis = analysis, .usage = usage_of(analysis, code)};
  Visitor visitor = {.expr = note, .context = &search};
  walk_stmt(&visitor, code);
  FOR_EACH(callee, search.callees) walk_stmt(&visitor, callee->body);
  return search.is_found || search.usage->calls_unknown_code;
}

bool may_copy_pointers(Analysis *analysis, const Stmt *code) {
  return is_anywhere_in(analysis, code, note_copy);
}

bool may_hide_pointers(Analysis *analysis, const Stmt *code) {
  return is_anywhere_in(analysis, code, note_disguise);
}
