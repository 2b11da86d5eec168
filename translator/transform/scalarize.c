/* Scalar replacement. A loop that adds to the members of a local struct gets a scalar for each, so
 * that its sums are seen to be reductions, as they would be if written with scalars. */
#include "analysis/syntax.h"
#include "ir/queries.h"
#include "ir/walk.h"
#include "schedule/parallel.h"
#include "transform/edit.h"
#include "transform/transform.h"

enum { LARGEST_STRUCT = 256 };

typedef struct {
  Variable *scalar;
  const Expr *member;
} Leaf;

typedef struct {
  Version *version;
  const Variable *whole;
  LIST(Leaf) leaves;
  bool has_sum, has_other_use;
} Replacement;

/* Whether this is whole.a.b, with nothing on the way that shares its bytes. */
static bool is_member_of(const Expr *expr, const Variable *whole) {
  if (expr->kind != EXPR_MEMBER || expr->type->is_volatile || source_bit_field(expr)) return false;
  const Expr *holder = operand(expr, 0);
  return !holder->type->record->is_union &&
         (is_variable(holder, whole) || is_member_of(holder, whole));
}

static bool is_leaf(const Replacement *replacement, const Expr *expr) {
  return is_arithmetic(expr->type) && is_member_of(expr, replacement->whole);
}

static bool survey_expr(void *context, Expr *expr) {
  Replacement *replacement = context;
  replacement->has_sum |= expr->kind == EXPR_ASSIGN && is_leaf(replacement, operand(expr, 0)) &&
                          (expr->op != OP_NONE || mentions(operand(expr, 1), operand(expr, 0)));
  replacement->has_other_use |= is_variable(expr, replacement->whole);
  return !is_leaf(replacement, expr);
}

/* A clause would go on naming the struct. */
static bool survey_stmt(void *context, Stmt *stmt) {
  ((Replacement *)context)->has_other_use |= stmt->directive != NULL;
  return true;
}

static Expr *replace_leaf(void *context, const Expr *expr) {
  Replacement *replacement = context;
  Arena *arena = replacement->version->arena;
  if (!is_leaf(replacement, expr)) return NULL;
  FOR_EACH(leaf, replacement->leaves) {
    if (same_expr(leaf.member, expr)) return variable_expr(arena, leaf.scalar);
  }
  Variable *scalar = new_variable(replacement->version, describe_expr(arena, expr), expr->type);
  LIST_ADD(arena, replacement->leaves, (Leaf){scalar, expr});
  return variable_expr(arena, scalar);
}

static Stmt *write_back(Arena *arena, const Stmt *loop, Leaf leaf) {
  Stmt *store =
      assignment_stmt(arena, loop->location, leaf.scalar, variable_expr(arena, leaf.scalar));
  store->expr->operands.items[0] = copy_expr(arena, leaf.member);
  store->span = loop->span;
  return store;
}

/* An array gives out its address with no &, and a cast leads from there to the other members. */
static bool holds_array(const Type *type) {
  if (type->kind != TYPE_RECORD) return type->kind == TYPE_ARRAY;
  FOR_EACH(field, type->record->fields) {
    if (holds_array(field->type)) return true;
  }
  return false;
}

static bool is_candidate(const Variable *variable) {
  const Type *type = variable->type;
  return type->kind == TYPE_RECORD && type->size <= LARGEST_STRUCT && !type->is_volatile &&
         variable->storage == STORAGE_AUTOMATIC && !variable->is_address_taken &&
         !holds_array(type);
}

static bool scalarize_block(Version *version, Stmt *block) {
  Arena *arena = version->arena;
  StmtList statements = {0};
  VariableList structs = {0};
  FOR_EACH(stmt, block->statements) {
    if (stmt->kind == STMT_DECLARE && is_candidate(stmt->variable))
      LIST_ADD(arena, structs, stmt->variable);
    StmtList after = {0};
    FOR_EACH(whole, structs) {
      if (stmt->kind != STMT_FOR || !stmt->form || is_short(stmt) || covering_directive(stmt))
        break;
      Replacement replacement = {.version = version, .whole = whole};
      walk_stmt(&(Visitor){survey_stmt, survey_expr, &replacement}, stmt);
      if (!replacement.has_sum || replacement.has_other_use) continue;
      rewrite_stmt(arena, stmt, replace_leaf, &replacement);
      FOR_EACH(leaf, replacement.leaves) {
        LIST_ADD(
            arena, statements,
            declaration_stmt(arena, stmt->location, leaf.scalar, copy_expr(arena, leaf.member)));
        LIST_LAST(statements)->span = stmt->span;
        if (!leaf.member->type->is_const) LIST_ADD(arena, after, write_back(arena, stmt, leaf));
      }
      note_step(version, stmt->location, "scalarized: the members of '%s' are scalars in this loop",
                whole->name);
    }
    LIST_ADD(arena, statements, stmt);
    FOR_EACH(store, after) LIST_ADD(arena, statements, store);
  }
  bool is_changed = statements.count != block->statements.count;
  if (is_changed) fill_block(block, statements);
  return is_changed;
}

bool scalarize_structs(Version *version) {
  bool is_changed = false;
  StmtList blocks = find_statements(version->arena, version->construct, STMT_BLOCK);
  /* Outside a loop, the struct may live on the device and the scalars in the launcher. */
  FOR_EACH(block, blocks) {
    if (block->parent->kind == STMT_FOR) is_changed |= scalarize_block(version, block);
  }
  return is_changed;
}
