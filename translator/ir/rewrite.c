#include "ir/rewrite.h"

#include "ir/walk.h"

static Expr *with_operands(Arena *arena, const Expr *expr, ExprList operands) {
  Expr *copy = arena_copy(arena, expr, sizeof *copy);
  copy->operands = operands;
  return copy;
}

static Stmt *copy_under(Arena *arena, const Stmt *original, Stmt *parent, Map *copies);

static bool holds_statements(const Expr *expr) {
  FOR_EACH(child, expr->operands) {
    if (child && holds_statements(child)) return true;
  }
  return expr->kind == EXPR_STATEMENTS;
}

/* Statements do change, so a walk of the copy must not lead into the original's. */
static Expr *with_own_statements(Arena *arena, Expr *expr, Stmt *parent, Map *copies) {
  if (!expr || !holds_statements(expr)) return expr;
  ExprList operands = {0};
  FOR_EACH(child, expr->operands)
    LIST_ADD(arena, operands, with_own_statements(arena, child, parent, copies));
  Expr *copy = with_operands(arena, expr, operands);
  if (expr->kind == EXPR_STATEMENTS)
    copy->statements = copy_under(arena, expr->statements, parent, copies);
  return copy;
}

static Stmt *copy_under(Arena *arena, const Stmt *original, Stmt *parent, Map *copies) {
  if (!original) return NULL;
  Stmt *copy = arena_copy(arena, original, sizeof *copy);
  copy->original = original;
  copy->parent = parent;
  copy->statements = (StmtList){0};
  FOR_EACH(child, original->statements)
    LIST_ADD(arena, copy->statements, copy_under(arena, child, copy, copies));
  copy->expr = with_own_statements(arena, original->expr, copy, copies);
  copy->step = with_own_statements(arena, original->step, copy, copies);
  copy->body = copy_under(arena, original->body, copy, copies);
  copy->otherwise = copy_under(arena, original->otherwise, copy, copies);
  if (copy->kind == STMT_FOR && copy->form)
    copy->form = arena_copy(arena, copy->form, sizeof *copy->form);
  if (copy->kind == STMT_ATOMIC)
    copy->atomic = arena_copy(arena, copy->atomic, sizeof *copy->atomic);
  map_put(arena, copies, original, copy);
  return copy;
}

Stmt *copy_stmt(Arena *arena, const Stmt *original, Map *copies) {
  return copy_under(arena, original, original->parent, copies);
}

Expr *copy_expr(Arena *arena, const Expr *expr) {
  if (!expr) return NULL;
  ExprList operands = {0};
  FOR_EACH(child, expr->operands) LIST_ADD(arena, operands, copy_expr(arena, child));
  return with_operands(arena, expr, operands);
}

Directive *without_item(Arena *arena, const Directive *directive, ClauseKind kind,
                        const Variable *variable) {
  Directive *copy = arena_copy(arena, directive, sizeof *copy);
  copy->clauses.count = copy->clauses.capacity = 0;
  FOR_EACH(clause, directive->clauses) {
    Clause *kept = arena_copy(arena, clause, sizeof *kept);
    kept->items.count = kept->items.capacity = 0;
    FOR_EACH(item, clause->items) {
      if (clause->kind != kind || item->variable != variable) LIST_ADD(arena, kept->items, item);
    }
    if (kept->items.count || !clause->items.count) LIST_ADD(arena, copy->clauses, kept);
  }
  return copy;
}

typedef struct {
  Arena *arena;
  Replacer replace;
  void *context;
  Map done; /* A loop's form and an atomic share expressions with the code, and must go on to. */
} Rewriter;

static Expr *rewritten(Rewriter *rewriter, Expr *expr);

static Expr *with_rewritten_operands(Rewriter *rewriter, Expr *expr) {
  ExprList operands = {0};
  bool is_changed = false;
  FOR_EACH(child, expr->operands) {
    LIST_ADD(rewriter->arena, operands, rewritten(rewriter, child));
    is_changed |= LIST_LAST(operands) != child;
  }
  return is_changed ? with_operands(rewriter->arena, expr, operands) : expr;
}

static Expr *rewritten(Rewriter *rewriter, Expr *expr) {
  if (!expr) return NULL;
  Expr *result = map_get(&rewriter->done, expr);
  if (result) return result;
  result = rewriter->replace(rewriter->context, expr);
  if (!result) result = with_rewritten_operands(rewriter, expr);
  map_put(rewriter->arena, &rewriter->done, expr, result);
  return result;
}

static bool rewrite_own_expressions(void *rewriter, Stmt *stmt) {
  stmt->expr = rewritten(rewriter, stmt->expr);
  stmt->step = rewritten(rewriter, stmt->step);
  if (stmt->kind == STMT_FOR && stmt->form) {
    LoopForm *form = stmt->form;
    form->first = rewritten(rewriter, form->first);
    form->limit = rewritten(rewriter, form->limit);
    form->step = rewritten(rewriter, form->step);
  } else if (stmt->kind == STMT_ATOMIC) {
    Atomic *atomic = stmt->atomic;
    atomic->target = rewritten(rewriter, atomic->target);
    atomic->operand = rewritten(rewriter, atomic->operand);
    atomic->captured = rewritten(rewriter, atomic->captured);
  }
  return true;
}

Expr *swapped(void *swap, const Expr *expr) {
  return same_expr(expr, ((const Swap *)swap)->from) ? ((const Swap *)swap)->to : NULL;
}

void rewrite_stmt(Arena *arena, Stmt *copy, Replacer replace, void *context) {
  Rewriter rewriter = {.arena = arena, .replace = replace, .context = context};
  walk_stmt(&(Visitor){.stmt = rewrite_own_expressions, .context = &rewriter}, copy);
}

void rewrite_head(Arena *arena, Stmt *copy, Replacer replace, void *context) {
  rewrite_own_expressions(&(Rewriter){arena, replace, context, {0}}, copy);
}

Expr *rewrite_expr(Arena *arena, Expr *expr, Replacer replace, void *context) {
  return rewritten(&(Rewriter){arena, replace, context, {0}}, expr);
}

/* Liveness knows a function's labels only where they were written. */
bool can_copy(Arena *arena, const Stmt *construct) {
  return !find_statements(arena, construct, STMT_LABEL).count &&
         !find_expressions(arena, construct, EXPR_STATEMENTS).count;
}
