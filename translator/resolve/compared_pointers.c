/* Such a pointer may lead outside what is mapped, or to the start of a neighbour, so looking it up
 * would change the comparison. Moving it as far as its partner moves keeps every result. */
#include "resolve/compared_pointers.h"

#include "ir/walk.h"

typedef struct {
  Arena *arena;
  const Region *region;
  const Variable *pointer;
  const Capture *partner;
  int other_mentions;
  CaptureUse *uses;
} Search;

static bool is_address(const Expr *expr) {
  return expr->type->kind == TYPE_POINTER || expr->type->kind == TYPE_ARRAY;
}

/* The variable from which an address is computed: `a` for a + n and &a[n]. Else null. */
static const Variable *base_of(const Expr *expr) {
  if (!is_address(expr)) return NULL;
  switch (expr->kind) {
  case EXPR_VARIABLE: return expr->variable;
  case EXPR_CONVERT: return base_of(operand(expr, 0));
  case EXPR_ADDRESS:
    return operand(expr, 0)->kind == EXPR_SUBSCRIPT ? base_of(operand(operand(expr, 0), 0)) : NULL;
  case EXPR_BINARY:
    return expr->op == OP_COMMA ? NULL : base_of(operand(expr, !is_address(operand(expr, 0))));
  default: return NULL;
  }
}

/* What the region gives the variable, other than by stepping it. */
static ExprList values_given(const Search *search, const Variable *variable) {
  const Stmt *body = search->region->construct->body;
  ExprList values = {0}, assignments = find_expressions(search->arena, body, EXPR_ASSIGN);
  StmtList declarations = find_statements(search->arena, body, STMT_DECLARE);
  FOR_EACH(declaration, declarations) {
    if (declaration->variable == variable && declaration->expr)
      LIST_ADD(search->arena, values, declaration->expr);
  }
  FOR_EACH(assignment, assignments) {
    const Expr *target = operand(assignment, 0);
    if (target->kind == EXPR_VARIABLE && target->variable == variable &&
        assignment->op == OP_NONE && base_of(operand(assignment, 1)) != variable)
      LIST_ADD(search->arena, values, operand(assignment, 1));
  }
  return values;
}

/* The capture whose data an address lies in, through at most one pointer of the region's own. */
static const Capture *source_of(const Search *search, const Expr *address) {
  const Variable *base = base_of(address);
  if (!base) return NULL;
  ExprList values = values_given(search, base);
  if (values.count) {
    if (find_capture(search->region, base) || base->is_address_taken) return NULL;
    base = base_of(values.items[0]);
    FOR_EACH(value, values) {
      if (base_of(value) != base) return NULL;
    }
    if (!base || values_given(search, base).count) return NULL;
  }
  const Capture *source = find_capture(search->region, base);
  bool is_array = source && source->passing == PASS_OBJECT && base->type->kind == TYPE_ARRAY;
  return is_array || (source && source->passing == PASS_POINTER) ? source : NULL;
}

static bool compares_addresses(const Expr *expr) {
  return expr->kind == EXPR_BINARY && is_address(operand(expr, 0)) &&
         is_address(operand(expr, 1)) &&
         (expr->op == OP_SUBTRACT || (expr->op >= OP_LESS && expr->op <= OP_NOT_EQUAL));
}

/* A comparison with the partner cancels the mention that is about to be counted inside it. */
static bool note_mention(void *context, Expr *expr) {
  Search *search = context;
  search->other_mentions += expr->kind == EXPR_VARIABLE && expr->variable == search->pointer;
  for (int side = 0; side < 2 && compares_addresses(expr); side++) {
    if (base_of(operand(expr, side)) != search->pointer) continue;
    const Capture *other = source_of(search, operand(expr, !side));
    if (!search->partner) search->partner = other;
    search->other_mentions -= other && other == search->partner;
  }
  return true;
}

void pair_compared_pointers(Arena *arena, const Region *region) {
  FOR_EACH(capture, region->captures) {
    if (capture->passing != PASS_POINTER || capture->is_dereferenced) continue;
    Search search = {.arena = arena, .region = region, .pointer = capture->variable};
    walk_stmt(&(Visitor){.expr = note_mention, .context = &search}, region->construct->body);
    const Capture *partner = search.partner;
    if (partner && partner != capture && !partner->compared_with && !search.other_mentions)
      capture->compared_with = partner;
  }
}

static bool note_distance(void *context, Expr *expr) {
  const Search *search = context;
  if (!compares_addresses(expr) || expr->op == OP_EQUAL || expr->op == OP_NOT_EQUAL) return true;
  const Capture *a = source_of(search, operand(expr, 0)), *b = source_of(search, operand(expr, 1));
  if (!a || !b || a == b || a->compared_with || b->compared_with) return true;
  CaptureUse *use = &search->uses[a->argument], *other = &search->uses[b->argument];
  if (other->kept_with == a || (use->kept_with && use->kept_with != b)) use = other, b = a;
  if (!use->kept_with) use->kept_with = b;
  use->is_subtracted |= use->kept_with == b && expr->op == OP_SUBTRACT;
  return true;
}

void pair_followed_pointers(Arena *arena, const Region *region, CaptureUse *uses) {
  Search search = {.arena = arena, .region = region, .uses = uses};
  walk_stmt(&(Visitor){.expr = note_distance, .context = &search}, region->construct->body);
}
