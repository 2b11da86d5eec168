#include "plan/version.h"

#include "analysis/versions.h"
#include "ir/dump.h"
#include "ir/rewrite.h"
#include "ir/verify.h"
#include "ir/walk.h"

#include <string.h>

bool is_enabled(const Program *program, const char *transform) {
  FOR_EACH(name, program->unit->options->disabled) {
    if (!strcmp(name, transform)) return false;
  }
  return true;
}

Stmt *copy_construct(Arena *arena, const Stmt *source, Map *copies) {
  Stmt *copy = copy_stmt(arena, source, copies);
  /* Liveness goes on from the place that the function lists. */
  if (source->original) copy->original = source->original;
  return copy;
}

void finish_construct(const Program *program, const Region *region, const Stmt *construct) {
  verify_tree(program->unit->arena, construct, region->name);
  admit_version(program->analysis, construct);
}

Variable *new_variable(const Version *version, const char *name, Type *type) {
  type = unqualified_type(version->arena, type);
  return NEW(version->arena, Variable, .name = name, .type = type, .declared_type = type,
             .location = version->construct->location, .function = version->region->function);
}

static bool is_conjunction(const Expr *expr) {
  return expr->kind == EXPR_BINARY && expr->op == OP_AND;
}

void require_at_launch(Version *version, Expr *condition) {
  if (!condition) return;
  if (is_conjunction(condition)) {
    FOR_EACH(side, condition->operands) require_at_launch(version, side);
    return;
  }
  const Expr *rest = version->condition;
  for (; rest && is_conjunction(rest); rest = operand(rest, 0))
    if (same_expr(operand(rest, 1), condition)) return;
  if (!rest || !same_expr(rest, condition))
    version->condition =
        rest ? binary_expr(version->arena, OP_AND, int_type(), version->condition, condition)
             : condition;
}

void note_step(Version *version, Location at, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  LIST_ADD(version->arena, version->remarks,
           (Remark){REMARK_TRANSFORMATION, at, arena_vformat(version->arena, format, arguments)});
  va_end(arguments);
}

void dump_version(const Version *version, FILE *stream) {
  Arena *arena = version->arena;
  fprintf(stream, "version of %s\n", version->region->name);
  FOR_EACH(load, version->hoisted) fprintf(stream, "hoisted %s\n", load.variable->name);
  FOR_EACH(value, version->values)
    fprintf(stream, "%s = %s\n", value.variable->name, describe_expr(arena, value.value));
  FOR_EACH(pair, version->disjoint)
    fprintf(stream, "if apart: %s, %s\n", pair.first->name, pair.second->name);
  if (version->condition) fprintf(stream, "if %s\n", describe_expr(arena, version->condition));
  dump_tree(arena, version->loop ? version->loop : version->construct, stream);
}
