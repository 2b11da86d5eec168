/* A scalar that is set once and then only read within its block becomes local to that block. If it
 * holds a subscript or a pointer, its value takes its place, so that each address stands whole. */
#include "ir/walk.h"
#include "schedule/nests.h"
#include "support/writer.h"
#include "transform/nest_steps.h"

/* Each substitution can double the next one's size. */
enum { MOST_VARIABLES = 12 };

typedef struct {
  Variable *variable;
  Expr *value;
  StmtList later; /* The rest of its block. */
  Arena *arena;
} Definition;

static Definition definition_at(Arena *arena, const Stmt *block, int position) {
  const Stmt *stmt = block->statements.items[position];
  Definition found = {.arena = arena,
                      .later = {.items = block->statements.items + position + 1,
                                .count = block->statements.count - position - 1}};
  if (stmt->kind == STMT_DECLARE && stmt->expr && stmt->expr->kind != EXPR_INITIALIZER) {
    found.variable = stmt->variable, found.value = stmt->expr;
  } else if (stmt->kind == STMT_EXPRESSION && stmt->expr->kind == EXPR_ASSIGN &&
             stmt->expr->op == OP_NONE && operand(stmt->expr, 0)->kind == EXPR_VARIABLE) {
    found.variable = operand(stmt->expr, 0)->variable, found.value = operand(stmt->expr, 1);
  }
  return found;
}

static bool holds_for(const Context *context, const Expr *expr, StmtList statements) {
  FOR_EACH(stmt, statements) {
    if (!is_fixed_in(context, expr, stmt->original)) return false;
  }
  return true;
}

static bool is_set_once(const Context *context, const Stmt *block, const Stmt *stmt,
                        Definition definition) {
  Variable *variable = definition.variable;
  if (!variable || !is_scalar(variable->type) || variable->type->is_volatile ||
      variable->is_address_taken || !variable->function || is_resident(context, variable) ||
      variable->storage > STORAGE_PARAMETER)
    return false;
  return holds_for(context, variable_expr(context->arena, variable), definition.later) &&
         (stmt->kind == STMT_DECLARE || !is_live_out(context, block->original, variable));
}

/* The loads that earlier substitutions put in the value were judged then. */
static bool can_substitute(const NestEdit *edit, const Stmt *stmt, Definition definition) {
  const Context *context = edit->context;
  const Type *type = definition.variable->type;
  ExprList names = find_subexpressions(edit->arena, definition.value, EXPR_VARIABLE);
  FOR_EACH(name, names) {
    if (is_scalar(name->type) && is_resident(context, name->variable)) return false;
  }
  return (is_integer(type) || type->kind == TYPE_POINTER) && names.count <= MOST_VARIABLES &&
         is_repeatable(context, definition.value) &&
         holds_for(context, definition.value, definition.later) &&
         keeps_loads(context, stmt->original->expr, edit->original);
}

static Expr *replace_variable(void *context, const Expr *expr) {
  const Definition *definition = context;
  if (expr->kind != EXPR_VARIABLE || expr->variable != definition->variable) return NULL;
  return copy_expr(definition->arena, definition->value);
}

static void replace_later(Definition definition) {
  FOR_EACH(stmt, definition.later)
    rewrite_stmt(definition.arena, stmt, replace_variable, &definition);
}

static void make_local(const NestEdit *edit, Stmt *assignment, Definition definition) {
  assignment->kind = STMT_DECLARE;
  assignment->expr = definition.value;
  assignment->variable =
      new_variable(edit->version, definition.variable->name, definition.variable->type);
  definition.value = variable_expr(edit->arena, assignment->variable);
  replace_later(definition);
}

/* True if the statement is no longer needed. */
static bool simplify(const NestEdit *edit, Stmt *stmt, Definition definition, StringList *names) {
  Definition plain = definition;
  plain.value = plain_value(edit->arena, definition.variable->type, definition.value);
  bool is_substituted = can_substitute(edit, stmt, plain);
  if (is_substituted)
    replace_later(plain);
  else if (stmt->kind != STMT_DECLARE)
    make_local(edit, stmt, definition);
  else
    return false;
  LIST_ADD(edit->arena, *names, definition.variable->name);
  return is_substituted;
}

static void simplify_block(const NestEdit *edit, Stmt *block, StringList *names) {
  StmtList kept = {0};
  FOR_EACH(stmt, block->statements) {
    Definition definition = definition_at(edit->arena, block, stmt_index);
    if (!is_set_once(edit->context, block, stmt, definition) ||
        !simplify(edit, stmt, definition, names))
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
