/* Walks device code once. Each check looks at one node, and none stops the others. */
#include "resolve/device_checks.h"

#include "analysis/uses/escapes.h"
#include "ir/library.h"
#include "ir/queries.h"
#include "ir/walk.h"

#include <string.h>

enum { MAX_ATOMIC_BYTES = 8, MAX_PRINTF_VALUES = 32 };

typedef struct {
  Unit *unit;
  Analysis *analysis;
  const Stmt *root;
  Location statement; /* For an expression that has no place of its own. */
  Map discarded;      /* The expressions whose value nothing uses. */
} Check;

static Location place_of(const Check *check, const Expr *expr) {
  return expr->location.file ? expr->location : check->statement;
}

static bool refuse_unsupported_stmt(void *context, Stmt *stmt) {
  Check *check = context;
  if (stmt->location.file) check->statement = stmt->location;
  if (stmt->kind == STMT_UNSUPPORTED)
    report_error(check->unit->diagnostics, check->statement, "%s is not supported in device code",
                 stmt->text);
  long long low, high;
  if (stmt->kind == STMT_CASE && stmt->step && constant_integer(stmt->expr, &low) &&
      constant_integer(stmt->step, &high) &&
      (unsigned long long)high - (unsigned long long)low >= 4096)
    report_error(check->unit->diagnostics, check->statement,
                 "a case range in device code must hold from 1 to 4096 values");
  return stmt->kind != STMT_UNSUPPORTED;
}

static bool refuse_unsupported_expr(void *context, Expr *expr) {
  Check *check = context;
  if (expr->kind == EXPR_UNSUPPORTED)
    report_error(check->unit->diagnostics, place_of(check, expr),
                 "%s is not supported in device code", expr->text);
  return expr->kind != EXPR_UNSUPPORTED;
}

void check_lowered(Unit *unit, const Stmt *root) {
  Check check = {.unit = unit, .root = root};
  walk_stmt(&(Visitor){refuse_unsupported_stmt, refuse_unsupported_expr, &check}, root);
}

/* Static initializers */

typedef struct {
  Arena *arena;
  bool is_constant;
} Constancy;

static bool holds_long_double(Type *type) {
  type = innermost_element(type);
  if (type->kind != TYPE_RECORD) return is_long_double(type);
  FOR_EACH(field, type->record->fields) {
    if (holds_long_double(field->type)) return true;
  }
  return false;
}

static bool is_constant_node(Arena *arena, const Expr *expr) {
  LibraryFunction library;
  if (is_long_double(expr->type)) return false;
  switch (expr->kind) {
  case EXPR_VARIABLE:
    return is_arithmetic(expr->type) && expr->variable->type->is_const &&
           expr->variable->constant_value &&
           is_device_constant(arena, expr->variable->constant_value);
  case EXPR_CALL: /* What INFINITY, NAN and CMPLX expand to. */
    return find_library_function(arena, expr->function, &library) &&
           (strstr(library.device_name, "huge_val") || strstr(library.device_name, "quiet_nan") ||
            strstr(library.device_name, "make_complex"));
  case EXPR_ADDRESS:
  case EXPR_SUBSCRIPT:
  case EXPR_COMPOUND_LITERAL:
  case EXPR_STATEMENTS:
  case EXPR_UNSUPPORTED: return false;
  default: return expr->type->kind != TYPE_OPAQUE;
  }
}

static bool check_constancy(void *context, Expr *expr) {
  Constancy *constancy = context;
  long double value = 0;
  if (is_narrowed_constant(expr, &value)) return false;
  constancy->is_constant = constancy->is_constant && is_constant_node(constancy->arena, expr);
  return constancy->is_constant;
}

bool is_device_constant(Arena *arena, const Expr *initializer) {
  Constancy constancy = {arena, !holds_long_double(initializer->type)};
  walk_expr(&(Visitor){.expr = check_constancy, .context = &constancy}, initializer);
  return constancy.is_constant;
}

/* Expressions */

static bool keeps_bytes(const Expr *conversion) {
  const Type *from = operand(conversion, 0)->type, *to = conversion->type;
  return from->kind == TYPE_OPAQUE && to->kind == TYPE_OPAQUE && from->size == to->size;
}

static bool computes(const Expr *expr) {
  switch (expr->kind) {
  case EXPR_UNARY:
  case EXPR_INCREMENT: return true;
  case EXPR_BINARY: return expr->op != OP_COMMA;
  case EXPR_ASSIGN: return expr->op != OP_NONE;
  case EXPR_CONVERT: return expr->type->kind != TYPE_VOID && !keeps_bytes(expr);
  default: return false;
  }
}

static void check_computed_type(Check *check, const Expr *expr, const Type *type) {
  if (type->kind == TYPE_OPAQUE)
    report_error(check->unit->diagnostics, place_of(check, expr),
                 "device code can copy a value of type '%s', but not compute with it", type->name);
}

static void discard(Check *check, const Expr *expr) {
  for (; expr && !map_get(&check->discarded, expr); expr = LIST_LAST(expr->operands)) {
    map_put(check->unit->arena, &check->discarded, expr, expr);
    if (expr->kind == EXPR_CONDITIONAL) discard(check, operand(expr, 1));
    bool is_sequence = expr->kind == EXPR_BINARY && (expr->op == OP_COMMA || is_logical(expr->op));
    if (!is_sequence && expr->kind != EXPR_CONDITIONAL && expr->kind != EXPR_CONVERT) return;
  }
}

/* The toolkits have no %n, %m or numbered arguments. */
static bool has_host_conversion(const char *format) {
  while ((format = strchr(format, '%')) && format[1]) {
    format += 1 + strspn(format + 1, "0123456789.*#+- 'hlztj");
    if (*format && strchr("nm$", *format++)) return true;
  }
  return false;
}

static void check_printf(Check *check, const Expr *call) {
  Diagnostics *diagnostics = check->unit->diagnostics;
  const Expr *format = call->operands.count ? without_conversions(operand(call, 0)) : call;
  if (format->kind == EXPR_STRING && has_host_conversion(format->text))
    report_error(diagnostics, place_of(check, call),
                 "printf in device code has no %%n, %%m or numbered arguments");
  if (!map_get(&check->discarded, call))
    report_error(
        diagnostics, place_of(check, call),
        "printf in device code does not count its characters, so its value cannot be used");
  if (call->operands.count > 1 + MAX_PRINTF_VALUES)
    report_error(diagnostics, place_of(check, call),
                 "printf in device code takes at most %d values; split this call",
                 MAX_PRINTF_VALUES);
  FOR_EACH(argument, call->operands) {
    if (is_long_double(argument->type))
      report_error(diagnostics, place_of(check, argument),
                   "printf in device code cannot print a long double; cast it to double, and drop "
                   "the 'L' from its format");
  }
}

static bool check_expr(void *context, Expr *expr) {
  Check *check = context;
  if (!refuse_unsupported_expr(check, expr)) return false;
  if (expr->kind == EXPR_CONVERT && expr->type->kind == TYPE_VOID) discard(check, expr);
  long long factor = 1;
  if (expr->kind == EXPR_BINARY && expr->op == OP_MULTIPLY && operand(expr, 0)->kind == EXPR_CALL)
    constant_integer(operand(expr, 1), &factor);
  if (expr->kind == EXPR_BINARY && (expr->op == OP_COMMA || !factor))
    discard(check, operand(expr, 0));
  if (computes(expr)) {
    check_computed_type(check, expr, expr->type);
    FOR_EACH(inner, expr->operands) check_computed_type(check, expr, inner->type);
  }
  LibraryFunction library;
  if (expr->kind != EXPR_CALL ||
      !find_library_function(check->unit->arena, device_callee(expr), &library))
    return true;
  if (takes_format(&library)) check_printf(check, expr);
  const Expr *payload = strstr(library.device_name, "nan") && expr->operands.count
                            ? without_conversions(operand(expr, 0))
                            : NULL;
  if (payload && !is_arithmetic(payload->type) && (payload->kind != EXPR_STRING || *payload->text))
    report_error(check->unit->diagnostics, place_of(check, expr),
                 "in device code, the argument of '%s' must be \"\"", expr->function->name);
  if (library.lacks_precision)
    report_error(check->unit->diagnostics, place_of(check, expr),
                 "the device cannot compute '%s' in long double; call the function for double",
                 expr->function->name);
  return true;
}

/* Statements */

static const char *atomic_obstacle(const Expr *target) {
  if (target->kind == EXPR_MEMBER && target->field->is_bit_field) return "is a bit-field";
  if (target->type->size > MAX_ATOMIC_BYTES) return "is wider than 8 bytes";
  if (may_be_unaligned(target)) return "is in a packed struct";
  return NULL;
}

static void check_atomic(Check *check, const Stmt *stmt) {
  const Expr *target = stmt->atomic->target;
  const char *obstacle = atomic_obstacle(target);
  if (obstacle)
    report_error(check->unit->diagnostics, place_of(check, target),
                 "the device has no atomic access to '%s', which %s",
                 describe_expr(check->unit->arena, target), obstacle);
}

static bool may_change(const Check *check, const Variable *variable) {
  const Use *use = find_use(usage_of(check->analysis, check->root), variable);
  return use && (use->is_written || may_store_address(check->analysis, check->root, variable));
}

/* A function's static variable cannot be mapped, so the device has a copy of its own. */
static void check_static(Check *check, const Stmt *declaration) {
  const Variable *variable = declaration->variable;
  if (variable->storage != STORAGE_STATIC || !variable->function) return;
  const Expr *initializer = declaration->expr ? declaration->expr : variable->constant_value;
  if (initializer && !is_device_constant(check->unit->arena, initializer))
    report_error(check->unit->diagnostics, check->statement,
                 "in device code, static '%s' cannot be initialized with an address or a long "
                 "double; drop 'static', or move it to file scope",
                 variable->name);
  else if (!innermost_element(variable->type)->is_const && may_change(check, variable))
    report_error(
        check->unit->diagnostics, check->statement,
        "the host would not see what device code may store in static '%s'; move it to file "
        "scope, make it const, or drop 'static'",
        variable->name);
}

static void check_directive(Check *check, const Stmt *stmt) {
  DirectiveKind kind = stmt->directive->kind;
  if (stmt != check->root && kind != DIRECTIVE_CACHE && kind != DIRECTIVE_DECLARE &&
      !acts_only_on_host(stmt))
    report_error(check->unit->diagnostics, stmt->directive->location,
                 "'%s' cannot be used in code that runs on the device", stmt->directive->name);
}

static bool check_stmt(void *context, Stmt *stmt) {
  Check *check = context;
  if (!refuse_unsupported_stmt(check, stmt)) return false;
  discard(check, stmt->kind == STMT_EXPRESSION ? stmt->expr : stmt->step);
  if (stmt->kind == STMT_ATOMIC) check_atomic(check, stmt);
  if (stmt->kind == STMT_DECLARE) check_static(check, stmt);
  if (stmt->kind == STMT_CONSTRUCT || stmt->kind == STMT_STANDALONE) check_directive(check, stmt);
  return true;
}

void check_device_code(Unit *unit, Analysis *analysis, const Stmt *root) {
  Check check = {.unit = unit, .analysis = analysis, .root = root};
  walk_stmt(&(Visitor){check_stmt, check_expr, &check}, root);
}
