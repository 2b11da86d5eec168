/* A subscript lies in a section if its distance from each end is a constant that is not negative,
 * once every loop index in it has been replaced by that loop's least favourable bound. Staging
 * reads the whole section, which may run past the array, so the block must read both its ends too.
 */
#include "schedule/code/caches.h"

#include "ir/queries.h"
#include "ir/walk.h"

typedef struct {
  const Expr *expr;
  double factor; /* Exact for any subscript, and safe from overflow for any constant. */
} Term;

typedef struct {
  Arena *arena;
  LIST(Term) terms;
  double constant;
} Sum;

static void add_term(Sum *sum, const Expr *expr, double factor) {
  FOR_EACH(term, sum->terms) {
    if (!same_expr(term.expr, expr)) continue;
    sum->terms.items[term_index].factor += factor;
    return;
  }
  LIST_ADD(sum->arena, sum->terms, (Term){expr, factor});
}

static void add(Sum *sum, const Expr *expr, double factor) {
  long long value;
  if (!expr) return;
  expr = without_conversions(expr);
  Operator op = expr->kind == EXPR_BINARY && is_integer(expr->type) ? expr->op : OP_NONE;
  if (constant_integer(expr, &value)) {
    sum->constant += factor * (double)value;
  } else if (op == OP_ADD || op == OP_SUBTRACT) {
    add(sum, operand(expr, 0), factor);
    add(sum, operand(expr, 1), op == OP_ADD ? factor : -factor);
  } else if (op == OP_MULTIPLY && constant_integer(operand(expr, 0), &value)) {
    add(sum, operand(expr, 1), factor * (double)value);
  } else if (op == OP_MULTIPLY && constant_integer(operand(expr, 1), &value)) {
    add(sum, operand(expr, 0), factor * (double)value);
  } else {
    add_term(sum, expr, factor);
  }
}

/* Replaces a rising loop's index by the bound that makes the sum least. */
static void take_least(Sum *sum, const LoopForm *form) {
  if (form->comparison != OP_LESS && form->comparison != OP_LESS_EQUAL) return;
  FOR_EACH(term, sum->terms) {
    if (term.expr->kind != EXPR_VARIABLE || term.expr->variable != form->index) continue;
    sum->terms.items[term_index].factor = 0;
    add(sum, term.factor > 0 ? form->first : form->limit, term.factor);
    if (term.factor < 0 && form->comparison == OP_LESS) sum->constant -= term.factor;
    return;
  }
}

/* The sum's least value, or -1 if that is not a constant. */
static double least_value(Sum *sum, const Stmt *place, const Stmt *block) {
  for (; place != block && place->parent; place = place->parent) {
    const Stmt *outer = place->parent;
    if (outer->kind == STMT_FOR && outer->form && outer->body == place)
      take_least(sum, outer->form);
  }
  FOR_EACH(term, sum->terms) {
    if (term.factor != 0) return -1;
  }
  return sum->constant;
}

/* Whether the block makes the access for every value between the bounds of the loops around it. */
static bool is_always_made(Arena *arena, const Access *access, const Stmt *block) {
  const Stmt *place = access->stmt;
  if (!place->expr || !is_always_evaluated(place->expr, access->expr)) return false;
  for (place = place->parent; place && place != block; place = place->parent) {
    if (place->kind == STMT_BLOCK) continue;
    const LoopForm *form = place->kind == STMT_FOR ? place->form : NULL;
    long long step;
    if (!form || !constant_integer(form->step, &step) || step != 1) return false;
    Sum trips = {.arena = arena, .constant = form->comparison == OP_LESS_EQUAL};
    add(&trips, form->limit, 1);
    add(&trips, form->first, -1);
    if (least_value(&trips, place, place) < 1) return false;
  }
  return place;
}

static bool has_jump(Arena *arena, const Stmt *block) {
  StmtKind kinds[] = {STMT_BREAK, STMT_CONTINUE, STMT_GOTO, STMT_RETURN};
  for (int i = 0; i < COUNT_OF(kinds); i++)
    if (find_statements(arena, block, kinds[i]).count) return true;
  return false;
}

/* The i of a[i][j].x, or null where the variable is reached in another way. */
static const Expr *first_subscript(const Expr *lvalue) {
  for (; lvalue->operands.count; lvalue = operand(lvalue, 0))
    if (lvalue->kind == EXPR_SUBSCRIPT &&
        without_conversions(operand(lvalue, 0))->kind == EXPR_VARIABLE)
      return operand(lvalue, 1);
  return NULL;
}

/* Notes in `has_end` each end of the section that the access is sure to reach. */
static bool lies_within(Arena *arena, const Access *access, Bounds bounds, const Stmt *block,
                        bool has_end[2]) {
  const Expr *subscript = first_subscript(access->expr);
  if (!subscript || !bounds.length.expr) return false;
  Sum from_start = {.arena = arena}, to_end = {.arena = arena, .constant = -1};
  add(&from_start, subscript, 1);
  add(&from_start, bounds.start.expr, -1);
  add(&to_end, bounds.start.expr, 1);
  add(&to_end, bounds.length.expr, 1);
  add(&to_end, subscript, -1);
  double margins[] = {least_value(&from_start, access->stmt, block),
                      least_value(&to_end, access->stmt, block)};
  for (int end = 0; end < 2; end++)
    has_end[end] |= margins[end] == 0 && is_always_made(arena, access, block);
  return margins[0] >= 0 && margins[1] >= 0;
}

static bool is_whole_array(const Type *type, Bounds bounds) {
  long long start = 0, length = type->length;
  return type->kind == TYPE_ARRAY &&
         (!bounds.start.expr || constant_integer(bounds.start.expr, &start)) &&
         (!bounds.length.expr || constant_integer(bounds.length.expr, &length)) && !start &&
         length == type->length;
}

static bool holds_all_reads(const Context *context, const DataItem *item, const Stmt *block) {
  Bounds bounds = item->bounds.items[0];
  const Capture *capture = context->region ? find_capture(context->region, item->variable) : NULL;
  bool is_mapped_in_part = capture && capture->item && capture->item->bounds.count &&
                           !is_whole_array(item->variable->type, capture->item->bounds.items[0]);
  if (is_whole_array(item->variable->type, bounds) && !is_mapped_in_part) return true;
  bool has_end[2] = {false, false};
  AccessList accesses = accesses_in(context->analysis, block);
  FOR_EACH(access, accesses) {
    if (access->base == item->variable &&
        !lies_within(context->arena, access, bounds, block, has_end))
      return false;
  }
  return has_end[0] && has_end[1] && !has_jump(context->arena, block);
}

static bool is_only_read(const Context *context, const Variable *variable, const Usage *usage) {
  const Use *use = find_use(usage, variable);
  if (!use || use->escapes || use->is_declared_here || usage->writes_unnamed_memory) return false;
  if (use->is_written || use->is_target_written) return false;
  FOR_EACH(other, usage->uses) {
    bool writes = stores_into(other);
    if (writes && may_alias(context->analysis, context->scope, variable, other->variable))
      return false;
  }
  return true;
}

/* The kernel must have the values that the start is made of, and they must last. */
static bool has_steady_start(const Context *context, const Stmt *directive, const Expr *start) {
  if (!start) return true;
  const Stmt *block = directive->parent;
  const Usage *reads = usage_of_expr(context->analysis, start);
  FOR_EACH(read, reads->uses) {
    if (!find_use(usage_of(context->analysis, block), read->variable)) return false;
  }
  bool is_past_directive = false;
  FOR_EACH(stmt, block->statements) {
    if (is_past_directive && !is_fixed_in(context, start, stmt)) return false;
    is_past_directive |= stmt == directive;
  }
  return !reads->reads_indirectly;
}

bool can_stage(const Context *context, const Stmt *directive, const DataItem *item) {
  const Stmt *block = directive->parent;
  return item->bounds.count == 1 && item->base.expr->kind == EXPR_VARIABLE &&
         is_only_read(context, item->variable, usage_of(context->analysis, block)) &&
         has_steady_start(context, directive, item->bounds.items[0].start.expr) &&
         holds_all_reads(context, item, block);
}
