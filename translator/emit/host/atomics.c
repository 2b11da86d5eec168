/* Atomic constructs in host code. With OpenMP they are its atomic, in a form that it has. Without,
 * the program may still have threads of its own, so they take the runtime's lock. Once one file
 * does, all must. */
#include "emit/host/site.h"

#include "ir/walk.h"

/* OpenMP lacks chains such as x = x + a - b, whose operand the front end made, and extra braces. */
static bool has_openmp_form(Arena *arena, const Stmt *stmt) {
  const Stmt *body = stmt->body;
  const Expr *value = stmt->atomic->operand ? without_conversions(stmt->atomic->operand) : NULL;
  ExprList written = find_expressions(arena, body, EXPR_BINARY);
  if (value && value->kind == EXPR_BINARY && !LIST_HAS(written, value)) return false;
  return body->kind == STMT_EXPRESSION ||
         (body->statements.count == 2 && find_statements(arena, body, STMT_BLOCK).count == 1);
}

static bool can_restate(const Atomic *atomic) {
  return !has_side_effects(atomic->target) && is_plain_expr(atomic->target) &&
         is_plain_expr(atomic->operand) && is_plain_expr(atomic->captured);
}

static const char *restated(Arena *arena, const Atomic *atomic) {
  const char *target = c_text(arena, atomic->target), *op = operator_text(atomic->op);
  const char *read = atomic->captured
                         ? arena_format(arena, "%s = %s;", c_text(arena, atomic->captured), target)
                         : NULL;
  if (!atomic->operand) return read;
  const char *value = c_operand(arena, atomic->operand);
  const char *update = atomic->is_reversed
                           ? arena_format(arena, "%s = %s %s %s;", target, value, op, target)
                           : arena_format(arena, "%s %s= %s;", target, op, value);
  if (!read) return update;
  return arena_format(arena, "{ %s %s }", atomic->captures_old ? read : update,
                      atomic->captures_old ? update : read);
}

static void write_openmp(Site *site) {
  static const char *const kinds[] = {"read", "write", "update", "capture"};
  const Stmt *stmt = site->stmt;
  const Atomic *atomic = stmt->atomic;
  const Type *type = atomic->target->type;
  if (type->kind == TYPE_COMPLEX || type->size > (long)sizeof(long)) {
    write_line(&site->out, "#pragma omp critical(acc2gpu_atomic)");
    return;
  }
  write_line(&site->out, "#pragma omp atomic %s", kinds[atomic->kind - CLAUSE_READ]);
  if (!has_openmp_form(site->arena, stmt) && can_restate(atomic))
    replace_span(site->host, stmt->body->span, restated(site->arena, atomic));
}

void emit_atomic(Host *host, const Stmt *stmt) {
  Site site = start_site(host, stmt->directive, stmt);
  drop_loop_hints(host, stmt->body->span.begin);
  if (host->is_multicore) {
    write_openmp(&site);
    place_at_directive(&site);
    return;
  }
  bool has_openmp = host->options->has_host_openmp;
  host->locks_atomics |= !has_openmp;
  write_open(&site.out, "{");
  write_line(&site.out, "acc2gpu_begin_atomic();");
  if (has_openmp) write_openmp(&site);
  const Edit *opening = place_at_directive(&site);
  write_line(&site.out, "acc2gpu_end_atomic();");
  write_close(&site.out, "}");
  place_after_statement(&site, opening);
}
