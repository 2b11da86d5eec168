#include "resolve/sections.h"

#include "ir/walk.h"

#include <string.h>

typedef struct {
  long long start, end;
} Interval;

static bool find_interval(const DataItem *item, Interval *interval) {
  if (item->bounds.count != 1 || item->base.expr->kind != EXPR_VARIABLE) return false;
  Bounds bounds = item->bounds.items[0];
  long long start = 0, length;
  if ((bounds.start.expr && !constant_integer(bounds.start.expr, &start)) || !bounds.length.expr ||
      !constant_integer(bounds.length.expr, &length))
    return false;
  interval->start = start;
  return !__builtin_add_overflow(start, length, &interval->end);
}

static ClauseValue constant_value(Arena *arena, long long value) {
  return (ClauseValue){arena_format(arena, "%lld", value), integer_expr(arena, long_type(), value)};
}

/* Extends `kept` over `next` if that starts where it ends. */
static bool absorb(Arena *arena, DataItem *kept, const DataItem *next) {
  Interval a, b;
  if (kept == next || kept->variable != next->variable || !find_interval(kept, &a) ||
      !find_interval(next, &b) || a.end != b.start)
    return false;
  Bounds *bounds = &kept->bounds.items[0];
  *bounds = (Bounds){.start = constant_value(arena, a.start),
                     .length = constant_value(arena, b.end - a.start)};
  kept->text =
      arena_format(arena, "%s[%s:%s]", kept->base.text, bounds->start.text, bounds->length.text);
  return true;
}

static bool absorb_one(Arena *arena, const Directive *directive, Operator op, DataItem *kept) {
  FOR_EACH(clause, directive->clauses) {
    if (clause->kind != CLAUSE_REDUCTION || clause->reduction != op) continue;
    FOR_EACH(item, clause->items) {
      if (!absorb(arena, kept, item)) continue;
      DataItem **at = &clause->items.items[item_index];
      memmove(at, at + 1, (size_t)(--clause->items.count - item_index) * sizeof *at);
      return true;
    }
  }
  return false;
}

static bool join_one(Arena *arena, const Directive *directive) {
  FOR_EACH(clause, directive->clauses) {
    if (clause->kind != CLAUSE_REDUCTION) continue;
    FOR_EACH(item, clause->items) {
      if (absorb_one(arena, directive, clause->reduction, item)) return true;
    }
  }
  return false;
}

static bool join_in_statement(void *arena, Stmt *stmt) {
  while (stmt->directive && join_one(arena, stmt->directive)) continue;
  return true;
}

void join_reduced_sections(const Unit *unit) {
  Visitor visitor = {.stmt = join_in_statement, .context = unit->arena};
  FOR_EACH(function, unit->functions) walk_stmt(&visitor, function->body);
}
