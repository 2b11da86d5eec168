/* In device code a pointer to a function holds the host's address, so it can be copied either way
 * like any number. A call through it becomes a call of a made-up routine, which compares it with
 * each routine of that type. Later passes see only direct calls.
 *
 *   static double call_line_7(double (*target)(double), double argument) {
 *     if (target == address_of_square()) return square(argument);
 *     give_up("a.c", 7, "...");
 *   } */
#include "frontend/lower/lowering.h"

#include "ir/library.h"
#include "ir/queries.h"
#include "ir/walk.h"

#include <limits.h>
#include <string.h>

static Stmt *add_stmt(Lowering *lowering, Stmt *parent, StmtKind kind, Expr *expr) {
  Stmt *stmt = NEW(lowering->arena, Stmt, .kind = kind, .location = parent->location,
                   .parent = parent, .expr = expr);
  if (parent->kind == STMT_BLOCK)
    LIST_ADD(lowering->arena, parent->statements, stmt);
  else
    parent->body = stmt;
  return stmt;
}

static Function *new_routine(Lowering *lowering, const char *name, Type *result, Location at) {
  Function *routine = made_up_function(lowering, name, NULL, result);
  routine->location = at;
  routine->is_defined = entry_of(routine)->is_device_bound = true;
  routine->body = NEW(lowering->arena, Stmt, .kind = STMT_BLOCK, .location = at);
  return routine;
}

static Expr *call_of(Lowering *lowering, Function *function, Location at) {
  Expr *call = new_expr(lowering, EXPR_CALL, function->result, at, NULL);
  call->function = function;
  return call;
}

/* The function stands as a global array, whose address on the device is that on the host. */
static Expr *address_of(Lowering *lowering, Function *function, Type *type, Location at) {
  Arena *arena = lowering->arena;
  FunctionEntry *entry = entry_of(function);
  if (!entry->address) {
    Type *byte = NEW(arena, Type, .kind = TYPE_INTEGER, .name = "unsigned char", .size = 1,
                     .alignment = 1, .is_const = true);
    Type *bytes = NEW(arena, Type, .kind = TYPE_ARRAY, .size = 1, .alignment = 1, .length = 1,
                      .element = byte, .is_const = true);
    Variable *code = NEW(arena, Variable, .name = arena_format(arena, "%s_on_host", function->name),
                         .type = bytes, .declared_type = bytes, .storage = STORAGE_STATIC,
                         .location = at, .code_of = function);
    entry->address = new_routine(lowering, arena_format(arena, "address_of_%s", function->name),
                                 unqualified_type(arena, type), at);
    Expr *value = convert(lowering, entry->address->result, variable_expr(arena, code));
    value->is_explicit = true;
    add_stmt(lowering, entry->address->body, STMT_RETURN, value);
  }
  return call_of(lowering, entry->address, at);
}

static void add_parameter(Lowering *lowering, Function *routine, const char *name,
                          const Type *type) {
  Variable *parameter =
      hidden_variable(lowering->arena, name, unqualified_type(lowering->arena, type));
  parameter->storage = STORAGE_PARAMETER;
  parameter->function = routine;
  LIST_ADD(lowering->arena, routine->parameters, parameter);
}

static void call_through_routine(Lowering *lowering, Expr *call) {
  FOR_EACH(argument, call->operands) {
    if (is_variably_modified(argument->type)) return;
  }
  Function *routine =
      new_routine(lowering, arena_format(lowering->arena, "call_line_%d", call->location.line),
                  call->type, call->location);
  FOR_EACH(argument, call->operands)
    add_parameter(lowering, routine, argument_index ? "argument" : "target", argument->type);
  const char *written = describe_expr(lowering->arena, operand(call, 0));
  call->kind = EXPR_CALL;
  call->function = routine;
  LIST_ADD(lowering->arena, lowering->indirect_calls,
           {routine, written, without_conversions(operand(call, 0))->kind == EXPR_MEMBER});
}

typedef struct {
  Lowering *lowering;
  FunctionList named;
} Search;

/* `f`, `&f` and `*p` as pointers. Nodes are changed in place, since loop forms share them. */
static bool lower_pointer(void *context, Expr *expr) {
  Search *search = context;
  Lowering *lowering = search->lowering;
  while ((expr->kind == EXPR_CONVERT || expr->kind == EXPR_ADDRESS) &&
         is_function_pointer(expr->type) && operand(expr, 0)->type->is_function) {
    Expr *target = operand(expr, 0);
    FunctionEntry *entry = map_get(&lowering->function_names, target);
    if (entry) {
      LIST_ADD(lowering->arena, search->named, function_of(lowering, entry));
      entry->is_address_taken = true;
      *expr = *address_of(lowering, &entry->function, expr->type, target->location);
    } else if (target->kind == EXPR_DEREFERENCE) {
      *expr = *operand(target, 0);
    } else {
      break;
    }
  }
  if (expr->kind == EXPR_UNSUPPORTED && map_get(&lowering->pointer_calls, expr)) {
    FOR_EACH(argument, expr->operands)
      walk_expr(&(Visitor){.expr = lower_pointer, .context = search}, argument);
    call_through_routine(lowering, expr);
    return false;
  }
  return true;
}

FunctionList lower_function_pointers(Lowering *lowering, const Stmt *code) {
  Search search = {.lowering = lowering};
  walk_stmt(&(Visitor){.expr = lower_pointer, .context = &search}, code);
  return search.named;
}

/* Programs cast between functions that differ only in what their pointers point to. */
static bool is_passed_alike(const Type *a, const Type *b) {
  return a->kind == TYPE_POINTER ? b->kind == TYPE_POINTER : same_type(a, b);
}

static bool may_be_target(Lowering *lowering, FunctionEntry *entry, const Function *caller) {
  const Function *function = &entry->function;
  LibraryFunction library;
  if (!function->routine && !entry->is_address_taken && !entry->is_device_bound &&
      !(entry->is_stored &&
        find_library_function(lowering->arena, function_of(lowering, entry), &library)))
    return false;
  if (named_levels(function->routine) || function->is_variadic ||
      !is_passed_alike(function->result, caller->result) ||
      function->parameters.count + 1 != caller->parameters.count)
    return false;
  FOR_EACH(parameter, function->parameters) {
    if (!is_passed_alike(parameter->type, caller->parameters.items[parameter_index + 1]->type))
      return false;
  }
  /* A header may declare routines that the program never links. */
  return function->is_defined || entry->is_address_taken || entry->is_stored ||
         !function->is_from_system_header;
}

static void add_target(Lowering *lowering, Function *caller, Function *target) {
  Arena *arena = lowering->arena;
  Variable *pointer = caller->parameters.items[0];
  Expr *call = call_of(lowering, target, caller->location);
  FOR_EACH(parameter, target->parameters)
    LIST_ADD(arena, call->operands,
             convert(lowering, parameter->type,
                     variable_expr(arena, caller->parameters.items[parameter_index + 1])));
  Expr *test = binary_expr(arena, OP_EQUAL, int_type(), variable_expr(arena, pointer),
                           convert(lowering, pointer->type,
                                   address_of(lowering, target, pointer->type, caller->location)));
  Stmt *branch =
      add_stmt(lowering, add_stmt(lowering, caller->body, STMT_IF, test), STMT_BLOCK, NULL);
  bool has_value = caller->result->kind != TYPE_VOID;
  if (!has_value) add_stmt(lowering, branch, STMT_EXPRESSION, call);
  add_stmt(lowering, branch, STMT_RETURN,
           has_value ? convert(lowering, caller->result, call) : NULL);
}

static Expr *string_argument(Lowering *lowering, const char *text, Location at) {
  Arena *arena = lowering->arena;
  long size = (long)strlen(text) + 1;
  Type *letter = NEW(arena, Type, .kind = TYPE_INTEGER, .name = "char", .size = 1, .alignment = 1,
                     .is_signed = CHAR_MIN < 0, .is_const = true);
  Type *type = NEW(arena, Type, .kind = TYPE_ARRAY, .size = size, .alignment = 1, .length = size,
                   .element = letter);
  Expr *string = new_expr(lowering, EXPR_STRING, type, at, NULL);
  string->text = text;
  return convert(lowering, pointer_to(arena, letter), string);
}

static void add_failure(Lowering *lowering, Function *caller, const char *message) {
  Arena *arena = lowering->arena;
  Location at = caller->location;
  Type *nothing = NEW(arena, Type, .kind = TYPE_VOID, .name = "void", .size = -1, .alignment = 1);
  Expr *call =
      call_of(lowering, made_up_function(lowering, "give_up", "kernel.give_up", nothing), at);
  LIST_ADD(arena, call->operands, string_argument(lowering, at.file, at));
  LIST_ADD(arena, call->operands, integer_expr(arena, int_type(), at.line));
  LIST_ADD(arena, call->operands, string_argument(lowering, message, at));
  add_stmt(lowering, caller->body, STMT_EXPRESSION, call);
}

void choose_call_targets(Lowering *lowering) {
  FOR_EACH(call, lowering->indirect_calls) {
    Function *caller = call.routine;
    FOR_EACH(entry, lowering->functions) {
      if (may_be_target(lowering, entry, caller)) add_target(lowering, caller, &entry->function);
    }
    const char *advice =
        "put '#pragma acc routine seq' before the function's declaration in this file";
    if (!caller->body->statements.count && lowering->unit->options->backend != BACKEND_MULTICORE)
      (call.is_member ? report_warning : report_error)(
          lowering->unit->diagnostics, caller->location,
          "this file has no routine that '%s' could point to; %s", call.pointer, advice);
    add_failure(lowering, caller,
                arena_format(lowering->arena, "'%s' points to no routine that this file knows; %s",
                             call.pointer, advice));
  }
}

static enum CXChildVisitResult note_stored(CXCursor cursor, CXCursor parent, CXClientData data) {
  (void)parent;
  Lowering *lowering = data;
  if (cursor.kind != CXCursor_DeclRefExpr) return CXChildVisit_Recurse;
  CXCursor target = clang_getCursorReferenced(cursor);
  if (target.kind != CXCursor_FunctionDecl ||
      lowering->text[skip_blanks(lowering->text, span_of(cursor).end)] == '(')
    return CXChildVisit_Continue;
  FunctionEntry *entry = map_get_text(&lowering->function_by_name, function_name(lowering, target));
  if (entry) entry->is_stored = true;
  return CXChildVisit_Continue;
}

void find_stored_functions(Lowering *lowering, CXCursor root) {
  clang_visitChildren(root, note_stored, lowering);
}
