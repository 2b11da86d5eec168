/* A scalar that is set and then only read until its block ends, or sets it anew, becomes local to
 * that block. If it holds a subscript or a pointer, its value takes its place, so that each address
 * stands whole. */
#include "ir/queries.h"
#include "ir/walk.h"
#include "plan/loops/nests.h"
#include "support/writer.h"
#include "transform/nests/nest_steps.h"

/* Each substitution can double the next one's size. */
enum { MOST_VARIABLES = 12, MOST_NODES = 96 };

typedef struct {
  Variable *variable;
  Expr *value;
} Definition;

/* One pass down a block. */
typedef struct {
  const NestEdit *edit;
  Stmt *block;
  int position;
  Map last_changes; /* By variable, the last of the block's statements that may set it. */
  Map replaced;     /* The statements whose variable is next changed by a plain assignment. */
  Map values;       /* By variable, what takes its place in the rest of the block. */
} Pass;

static Definition definition_in(const Stmt *stmt) {
  Definition found = {0};
  if (stmt->kind == STMT_DECLARE && stmt->expr && stmt->expr->kind != EXPR_INITIALIZER) {
    found.variable = stmt->variable, found.value = stmt->expr;
  } else if (stmt->kind == STMT_EXPRESSION && stmt->expr->kind == EXPR_ASSIGN &&
             stmt->expr->op == OP_NONE && operand(stmt->expr, 0)->kind == EXPR_VARIABLE) {
    found.variable = operand(stmt->expr, 0)->variable, found.value = operand(stmt->expr, 1);
  }
  return found;
}

static bool assigns(const Stmt *stmt, const Variable *variable) {
  Definition definition = definition_in(stmt);
  return stmt->kind == STMT_EXPRESSION && definition.variable == variable &&
         !has_side_effects(definition.value);
}

static void find_last_changes(Pass *pass) {
  const StmtList *statements = &pass->block->statements;
  Arena *arena = pass->edit->arena;
  FOR_EACH(stmt, *statements)
    FOR_EACH(use, usage_of(pass->edit->context->analysis, stmt->original)->uses) {
      const Variable *variable = use->variable;
      if (!use->is_written && !use->is_declared_here &&
          !(use->is_address_taken && is_scalar(variable->type)))
        continue;
      Stmt **before = map_get(&pass->last_changes, variable);
      if (before && assigns(*before, variable) && assigns(stmt, variable))
        map_put(arena, &pass->replaced, *before, stmt);
      map_put(arena, &pass->last_changes, variable, &statements->items[stmt_index]);
    }
}

/* Whether the rest of the block leaves an expression's variables alone. */
static bool holds_later(const Pass *pass, const Expr *expr) {
  FOR_EACH(use, usage_of_expr(pass->edit->context->analysis, expr)->uses) {
    Stmt **last = map_get(&pass->last_changes, use->variable);
    if (last && last - pass->block->statements.items > pass->position) return false;
  }
  return true;
}

static bool is_set_once(const Pass *pass, const Stmt *stmt, Definition definition) {
  const Context *context = pass->edit->context;
  Variable *variable = definition.variable;
  if (!variable || !is_scalar(variable->type) || variable->type->is_volatile ||
      variable->is_address_taken || !variable->function || is_resident(context, variable) ||
      variable->storage > STORAGE_PARAMETER)
    return false;
  return (map_get(&pass->replaced, stmt) ||
          holds_later(pass, variable_expr(context->arena, variable))) &&
         (stmt->kind == STMT_DECLARE || !is_live_out(context, pass->block->original, variable));
}

/* The loads that earlier substitutions put in the value were judged then. */
static bool can_substitute(const Pass *pass, const Stmt *stmt, Definition definition) {
  const NestEdit *edit = pass->edit;
  const Context *context = edit->context;
  const Type *type = definition.variable->type;
  ExprList names = find_subexpressions(edit->arena, definition.value, EXPR_VARIABLE);
  FOR_EACH(name, names) {
    if (is_scalar(name->type) && is_resident(context, name->variable)) return false;
  }
  return (is_integer(type) || type->kind == TYPE_POINTER) && names.count <= MOST_VARIABLES &&
         count_nodes(definition.value) <= MOST_NODES && is_repeatable(context, definition.value) &&
         holds_later(pass, definition.value) &&
         keeps_loads(context, stmt->original->expr, edit->original);
}

static Expr *replace_variable(void *context, const Expr *expr) {
  const Pass *pass = context;
  if (expr->kind != EXPR_VARIABLE) return NULL;
  return copy_expr(pass->edit->arena, map_get(&pass->values, expr->variable));
}

/* True if the statement is no longer needed. */
static bool simplify(Pass *pass, Stmt *stmt, Definition definition, StringList *names) {
  Arena *arena = pass->edit->arena;
  Variable *variable = definition.variable;
  Expr *value = plain_value(arena, variable->type, definition.value);
  bool is_substituted = can_substitute(pass, stmt, (Definition){variable, value});
  if (!is_substituted) {
    if (stmt->kind == STMT_DECLARE) return false;
    stmt->kind = STMT_DECLARE;
    stmt->expr = definition.value;
    stmt->variable = new_variable(pass->edit->version, variable->name, variable->type);
    value = variable_expr(arena, stmt->variable);
  }
  map_put(arena, &pass->values, variable, value);
  LIST_ADD(arena, *names, variable->name);
  return is_substituted;
}

static void simplify_block(const NestEdit *edit, Stmt *block, StringList *names) {
  Pass pass = {.edit = edit, .block = block};
  StmtList kept = {0};
  find_last_changes(&pass);
  FOR_EACH(stmt, block->statements) {
    pass.position = stmt_index;
    const Variable *target = definition_in(stmt).variable;
    if (target && map_get(&pass.values, target)) {
      ExprList sides = {0};
      LIST_ADD(edit->arena, sides, operand(stmt->expr, 0));
      LIST_ADD(edit->arena, sides,
               rewrite_expr(edit->arena, operand(stmt->expr, 1), replace_variable, &pass));
      stmt->expr = rebuilt_expr(edit->arena, stmt->expr, sides);
      map_put(edit->arena, &pass.values, target, NULL);
    } else if (pass.values.count) {
      rewrite_stmt(edit->arena, stmt, replace_variable, &pass);
    }
    Definition definition = definition_in(stmt);
    if (!is_set_once(&pass, stmt, definition) || !simplify(&pass, stmt, definition, names))
      LIST_ADD(edit->arena, kept, stmt);
  }
  block->statements = kept;
}

void forward_temporaries(const NestEdit *edit) {
  StringList names = {0};
  StmtList blocks = find_statements(edit->arena, edit->version->loop, STMT_BLOCK);
  FOR_EACH(block, blocks) {
    if (block->parent->kind != STMT_ATOMIC) simplify_block(edit, block, &names);
  }
  if (names.count)
    NOTE_STEP(edit, "forwarded: the tuned kernel looks through %s",
              join_strings(edit->arena, names, ", "));
}
