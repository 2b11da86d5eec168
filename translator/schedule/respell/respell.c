#include "ir/queries.h"
#include "ir/walk.h"
#include "schedule/respell/steps.h"

/* Larger nests suit no tuned form, and are not worth analysing twice. */
enum { MOST_ACCESSES = 32 };

Variable *new_variable(const Respeller *respeller, const char *name, Type *type) {
  type = without_const(respeller->arena, type);
  return NEW(respeller->arena, Variable, .name = name, .type = type, .declared_type = type,
             .location = respeller->original->location,
             .function = respeller->context->region->function);
}

Variable *new_launch_value(const Respeller *respeller, const char *name, Expr *value) {
  Variable *variable = new_variable(respeller, name, value->type);
  LIST_ADD(respeller->arena, respeller->result->values,
           (LaunchValue){variable, copy_expr(respeller->arena, value)});
  return variable;
}

Expr *cast_to(Arena *arena, Type *type, Expr *expr) {
  Expr *written = without_conversions(expr);
  bool has_type = same_type(expr->type, type);
  /* A bit-field is promoted by its width, whatever its type. */
  if (has_type && same_type(written->type, type) && !source_bit_field(written)) return written;
  Expr *cast = NEW(arena, Expr, .kind = EXPR_CONVERT, .type = type, .location = expr->location,
                   .is_explicit = true);
  LIST_ADD(arena, cast->operands, has_type && expr->kind == EXPR_CONVERT ? operand(expr, 0) : expr);
  return cast;
}

static bool has_sections(const Directive *directive, bool allows_reduced) {
  if (!directive) return false;
  FOR_EACH(clause, directive->clauses) {
    if (clause->static_chunk.expr) return true;
    FOR_EACH(item, clause->items) {
      if (item->bounds.count && !(allows_reduced && clause->kind == CLAUSE_REDUCTION)) return true;
    }
  }
  return false;
}

/* No jumps, and no expressions in types or directives, where a rewrite would not reach them. */
static bool is_plain(const Stmt *stmt, const Stmt *root) {
  if (!stmt) return true;
  switch (stmt->kind) {
  case STMT_DECLARE:
    return stmt->variable->storage == STORAGE_AUTOMATIC && !stmt->variable->is_hidden &&
           is_scalar(stmt->variable->type);
  case STMT_FOR:
    if (!stmt->form || has_sections(stmt->directive, stmt == root)) return false;
    break;
  case STMT_EXPRESSION:
  case STMT_ATOMIC:
  case STMT_BLOCK:
  case STMT_IF: break;
  default: return false;
  }
  FOR_EACH(child, stmt->statements) {
    if (!is_plain(child, root)) return false;
  }
  return is_plain(stmt->body, root) && is_plain(stmt->otherwise, root);
}

/* A private variable that its loop never sets would hide the value from code that is put there. */
static bool hides_a_value(const Context *context, const Stmt *root) {
  StmtList loops = find_statements(context->arena, root->body, STMT_FOR);
  FOR_EACH(loop, loops)
    FOR_EACH(use, usage_of(context->analysis, loop)->uses) {
      if (!use->is_written && find_item(loop->directive, CLAUSE_PRIVATE, use->variable, NULL))
        return true;
    }
  return false;
}

/* Liveness knows a function's labels only where they were written. */
static bool can_copy(const Context *context) {
  return !find_statements(context->arena, context->scope, STMT_LABEL).count &&
         !find_expressions(context->arena, context->scope, EXPR_STATEMENTS).count;
}

static bool respell_nest(const Respeller *respeller) {
  substitute_temporaries(respeller);
  fetch_bounds(respeller);
  /* Bins gain nothing from rows, and would then need them to be whole. */
  if (!make_counts_atomic(respeller)) split_flat_index(respeller);
  return respeller->result->steps.count;
}

static bool respell_outer_loop(const Respeller *respeller) {
  if (!sink_outer_loop(respeller)) return false;
  substitute_temporaries(respeller);
  return true;
}

static Map respell(const Context *context, StmtList loops, bool (*apply)(const Respeller *)) {
  Arena *arena = context->arena;
  Map copies = {0}, respellings = {0};
  if (!loops.count || !can_copy(context)) return respellings;
  Context inside = *context;
  inside.scope = copy_stmt(arena, context->scope, &copies);
  FOR_EACH(loop, loops) {
    if (!is_plain(loop, loop) || hides_a_value(context, loop) || called_levels(context, loop) ||
        accesses_in(context->analysis, loop).count > MOST_ACCESSES)
      continue;
    Respelling *result = NEW(arena, Respelling, .context = inside, .loop = map_get(&copies, loop));
    if (apply(&(Respeller){context, arena, loop, result}))
      map_put(arena, &respellings, loop, result);
  }
  return respellings;
}

Map respell_nests(const Context *context, StmtList nests) {
  return respell(context, nests, respell_nest);
}

Map respell_outer_loops(const Context *context, StmtList loops) {
  return respell(context, loops, respell_outer_loop);
}
