/* Such a pointer may lead outside what is mapped, or to the start of a neighbour, so looking it up
 * would change the comparison. Moving it as far as its partner moves keeps every result. */
#include "resolve/compared_pointers.h"

#include "analysis/uses/syntax.h"
#include "ir/library.h"
#include "ir/walk.h"

#include <limits.h>

enum { MOST_COPIES = 8, MOST_WORK = 100000 };

typedef struct {
  Arena *arena;
  const Region *region;
  StmtList code; /* The region's, and its callees'. */
  Map seen;      /* Those callees, the members that the code sets, and its loops' tests. */
  Map values;    /* A pointer -> the ExprList that it is given, other than by stepping it. */
  ExprList comparisons, followed, calls;
  const Variable *pointer;
  const Capture *partner;
  int other_mentions;
} Search;

static bool is_address(const Expr *expr) {
  return expr->type->kind == TYPE_POINTER || expr->type->kind == TYPE_ARRAY;
}

/* The variable or member from which an address is computed: `a` for a + n and &a[n]. Else null. */
static const Expr *origin_of(const Expr *expr) {
  if (!is_address(expr)) return NULL;
  switch (expr->kind) {
  case EXPR_VARIABLE:
  case EXPR_MEMBER: return expr;
  case EXPR_INCREMENT:
  case EXPR_CONVERT: return origin_of(operand(expr, 0));
  case EXPR_ADDRESS:
    return operand(expr, 0)->kind == EXPR_SUBSCRIPT ? origin_of(operand(operand(expr, 0), 0))
                                                    : NULL;
  case EXPR_BINARY:
    return expr->op == OP_COMMA ? NULL : origin_of(operand(expr, !is_address(operand(expr, 0))));
  default: return NULL;
  }
}

static const Variable *base_of(const Expr *expr) {
  const Expr *origin = origin_of(expr);
  return origin && origin->kind == EXPR_VARIABLE ? origin->variable : NULL;
}

static void note_value(Search *search, const Variable *variable, Expr *value) {
  if (!is_address(value) || base_of(value) == variable) return;
  ExprList *values = map_get(&search->values, variable);
  if (!values)
    map_put(search->arena, &search->values, variable, values = NEW(search->arena, ExprList, 0));
  LIST_ADD(search->arena, *values, value);
}

static bool note_stmt(void *context, Stmt *stmt) {
  Search *search = context;
  if (stmt->kind == STMT_DECLARE && stmt->expr) note_value(search, stmt->variable, stmt->expr);
  ExprList tests =
      is_loop(stmt) ? find_subexpressions(search->arena, stmt->expr, EXPR_BINARY) : (ExprList){0};
  FOR_EACH(test, tests) map_put(search->arena, &search->seen, test, test);
  return true;
}

static bool compares_addresses(const Expr *expr) {
  return expr->kind == EXPR_BINARY && is_address(operand(expr, 0)) &&
         is_address(operand(expr, 1)) &&
         (expr->op == OP_SUBTRACT || (expr->op >= OP_LESS && expr->op <= OP_NOT_EQUAL));
}

static bool note_expr(void *context, Expr *expr) {
  Search *search = context;
  if (compares_addresses(expr)) LIST_ADD(search->arena, search->comparisons, expr);
  if (expr->kind == EXPR_DEREFERENCE || expr->kind == EXPR_SUBSCRIPT)
    LIST_ADD(search->arena, search->followed, operand(expr, 0));
  if (expr->kind == EXPR_ASSIGN && expr->op == OP_NONE && operand(expr, 0)->kind == EXPR_VARIABLE)
    note_value(search, operand(expr, 0)->variable, operand(expr, 1));
  if ((expr->kind == EXPR_ASSIGN || expr->kind == EXPR_INCREMENT) &&
      operand(expr, 0)->kind == EXPR_MEMBER)
    map_put(search->arena, &search->seen, operand(expr, 0)->field, expr);
  const Function *callee = expr->kind == EXPR_CALL ? device_callee(expr) : NULL;
  if (!callee || !callee->body || callee->parameters.count != expr->operands.count) return true;
  FOR_EACH(parameter, callee->parameters)
    note_value(search, parameter, operand(expr, parameter_index));
  LIST_ADD(search->arena, search->calls, expr);
  if (!map_get(&search->seen, callee)) LIST_ADD(search->arena, search->code, callee->body);
  map_put(search->arena, &search->seen, callee, callee);
  return true;
}

static bool is_same_origin(const Expr *a, const Expr *b) {
  return a && b && a->kind == b->kind &&
         (a->kind == EXPR_MEMBER ? a->field == b->field : a->variable == b->variable);
}

/* The origin behind the code's own pointers, or null if they have several. Given a callee, it stops
 * at that one's parameters. */
static const Expr *origin_in(const Search *search, const Function *callee, const Expr *address) {
  const Expr *origin = origin_of(address);
  for (int copies = 0; origin && copies < MOST_COPIES; copies++) {
    Variable *base = (Variable *)base_of(origin);
    const ExprList *values = base ? map_get(&search->values, base) : NULL;
    if (!values || (callee && LIST_HAS(callee->parameters, base))) return origin;
    if (find_capture(search->region, base) || base->is_address_taken) return NULL;
    origin = origin_of(values->items[0]);
    FOR_EACH(value, *values) {
      if (!is_same_origin(origin_of(value), origin)) return NULL;
    }
  }
  return NULL;
}

static const Expr *first_origin(const Search *search, const Expr *address) {
  return origin_in(search, NULL, address);
}

/* What a call gives the parameter behind one of its callee's addresses, or null. */
static Expr *argument_for(const Search *search, const Expr *call, const Expr *address) {
  const Function *callee = device_callee(call);
  const Expr *origin = origin_in(search, callee, address);
  int at = origin ? list_find_pointer(callee->parameters.items, callee->parameters.count,
                                      base_of(origin))
                  : -1;
  return at < 0 ? NULL : operand(call, at);
}

/* What a callee does with its parameters, each call does with its arguments. */
static void pass_to_callers(Search *search, const Expr *call) {
  Arena *arena = search->arena;
  ExprList comparisons = search->comparisons, followed = search->followed;
  FOR_EACH(expr, comparisons) {
    Expr *a = argument_for(search, call, operand(expr, 0)),
         *b = argument_for(search, call, operand(expr, 1));
    if (!a || !b) continue;
    LIST_ADD(arena, search->comparisons, binary_expr(arena, expr->op, expr->type, a, b));
    map_put(arena, &search->seen, LIST_LAST(search->comparisons), map_get(&search->seen, expr));
  }
  FOR_EACH(address, followed) {
    Expr *argument = argument_for(search, call, address);
    if (argument) LIST_ADD_ONCE(arena, search->followed, argument);
  }
}

static Search survey(Arena *arena, const Region *region) {
  Search search = {.arena = arena, .region = region};
  LIST_ADD(arena, search.code, region->construct->body);
  FOR_EACH(code, search.code) walk_stmt(&(Visitor){note_stmt, note_expr, &search}, code);
  /* The innermost calls were found last. */
  for (int i = search.calls.count - 1, work = 0;
       i >= 0 && search.comparisons.count && work < MOST_WORK; i--) {
    work += search.comparisons.count + search.followed.count;
    pass_to_callers(&search, search.calls.items[i]);
  }
  return search;
}

/* The capture whose data an address lies in, or null. */
static const Capture *source_of(const Search *search, const Expr *address) {
  const Expr *origin = first_origin(search, address);
  const Variable *base = origin ? base_of(origin) : NULL;
  const Capture *source = base ? find_capture(search->region, base) : NULL;
  bool is_array = source && source->passing == PASS_OBJECT && base->type->kind == TYPE_ARRAY;
  return is_array || (source && source->passing == PASS_POINTER) ? source : NULL;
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

/* A loop that runs one pointer up to another counts their distance too. */
static bool measures(const Search *search, const Expr *comparison) {
  return comparison->op == OP_SUBTRACT || map_get(&search->seen, comparison);
}

void pair_compared_pointers(Arena *arena, const Region *region) {
  Search search = survey(arena, region);
  FOR_EACH(capture, region->captures) {
    if (capture->passing != PASS_POINTER || capture->is_dereferenced) continue;
    search.pointer = capture->variable, search.partner = NULL, search.other_mentions = 0;
    walk_stmt(&(Visitor){.expr = note_mention, .context = &search}, region->construct->body);
    const Capture *partner = search.partner;
    if (partner && partner != capture && !partner->compared_with && !search.other_mentions)
      capture->compared_with = partner;
  }
  /* Two whose distance is taken lie in one array, whatever else is done with them. */
  FOR_EACH(expr, search.comparisons)
    for (int side = 0; side < 2 && measures(&search, expr); side++) {
      Capture *end = (Capture *)source_of(&search, operand(expr, side));
      const Capture *partner = source_of(&search, operand(expr, !side));
      if (end && partner && end->passing == PASS_POINTER && !end->is_dereferenced &&
          partner->is_dereferenced)
        end->compared_with = partner;
    }
}

void pair_followed_pointers(Arena *arena, const Region *region, CaptureUse *uses) {
  Search search = survey(arena, region);
  FOR_EACH(expr, search.comparisons) {
    const Capture *a = source_of(&search, operand(expr, 0)),
                  *b = source_of(&search, operand(expr, 1));
    bool is_measured = measures(&search, expr);
    bool is_ordered = expr->op != OP_EQUAL && expr->op != OP_NOT_EQUAL;
    if (!(is_measured || is_ordered) || !a || !b || a == b || a->compared_with || b->compared_with)
      continue;
    CaptureUse *use = &uses[a->argument], *other = &uses[b->argument];
    if (other->kept_with == a || (use->kept_with && use->kept_with != b)) use = other, b = a;
    if (!use->kept_with) use->kept_with = b;
    use->is_subtracted |= use->kept_with == b && is_measured;
  }
}

/* Members */

static const Expr *pointer_member(const Search *search, const Expr *address) {
  const Expr *origin = first_origin(search, address);
  return origin && origin->kind == EXPR_MEMBER && origin->type->kind == TYPE_POINTER &&
                 !map_get(&search->seen, origin->field)
             ? origin
             : NULL;
}

static bool is_followed(const Search *search, const Field *field) {
  FOR_EACH(address, search->followed) {
    const Expr *origin = first_origin(search, address);
    if (origin && origin->kind == EXPR_MEMBER && origin->field == field) return true;
  }
  return false;
}

static void add_moved(const Search *search, LinkList *links, Link place, const Expr *member,
                      const Field *partner) {
  Arena *arena = search->arena;
  long distance = (partner->bit_offset - member->field->bit_offset) / CHAR_BIT;
  Link moved = {describe_expr(arena, member),
                place.variable,
                place.parent,
                member->field,
                member->type->element,
                place.offset - distance,
                place.stride,
                place.pointers,
                .holders = place.holders,
                .partner = distance,
                .is_in_global = place.is_in_global,
                .is_followed = is_followed(search, member->field)};
  FOR_EACH(link, *links) {
    if (link->partner && link->variable == moved.variable && link->parent == moved.parent &&
        link->offset == moved.offset && link->stride == moved.stride)
      return;
  }
  LIST_ADD(arena, *links, arena_copy(arena, &moved, sizeof moved));
}

/* Where a member lies, if the region names its struct as `v`, `*p` or `a[i]`. Else no variable. */
static Link place_of(const Search *search, const Expr *member, const Field *field) {
  const Expr *whole = operand(member, 0);
  long stride = whole->kind == EXPR_SUBSCRIPT ? whole->type->size : 0;
  if (stride || whole->kind == EXPR_DEREFERENCE) whole = without_conversions(operand(whole, 0));
  const Capture *capture =
      whole->kind == EXPR_VARIABLE ? find_capture(search->region, whole->variable) : NULL;
  if (!capture ||
      capture->passing != (whole->type->kind == TYPE_POINTER ? PASS_POINTER : PASS_OBJECT))
    return (Link){0};
  return (Link){
      .variable = capture->variable, .offset = field->bit_offset / CHAR_BIT, .stride = stride};
}

/* Wherever the region follows the partner, or else where it names the member. */
static void link_member(const Search *search, const Expr *member, const Field *partner,
                        LinkList *links) {
  LinkList known = *links;
  bool has_link = false;
  FOR_EACH(link, known) {
    if (link->field != partner || link->partner) continue;
    add_moved(search, links, *link, member, partner);
    has_link = true;
  }
  Link place = place_of(search, member, partner);
  if (!has_link && place.variable) add_moved(search, links, place, member, partner);
}

/* Has a member that is compared with a device address attached, if its target is present. */
static void link_alone(const Search *search, const Expr *member, LinkList *links) {
  Link link = place_of(search, member, member->field);
  FOR_EACH(known, *links) {
    if (known->field == member->field && known->variable == link.variable) return;
  }
  link.name = describe_expr(search->arena, member);
  link.field = member->field, link.element = member->type->element;
  if (link.variable && !is_function_pointer(member->type))
    LIST_ADD(search->arena, *links, arena_copy(search->arena, &link, sizeof link));
}

/* Where the trace loses a pointer, any member gets a link, by which this one would be looked up. */
static void forget_guesses(LinkList *links, const Field *field) {
  int kept = 0;
  FOR_EACH(link, *links) {
    bool is_needed =
        link->field != field || link->partner || link->is_followed || link->reach.start;
    for (int later = link_index + 1; !is_needed && later < links->count; later++)
      is_needed = links->items[later]->parent == link;
    if (is_needed) links->items[kept++] = link;
  }
  links->count = kept;
}

void link_compared_members(Arena *arena, const Region *region, LinkList *links) {
  Search search = survey(arena, region);
  FOR_EACH(expr, search.comparisons) {
    const Expr *a = pointer_member(&search, operand(expr, 0)),
               *b = pointer_member(&search, operand(expr, 1));
    if (a && source_of(&search, operand(expr, 1))) link_alone(&search, a, links);
    if (b && source_of(&search, operand(expr, 0))) link_alone(&search, b, links);
    if (!a || !b || a->field->bit_offset == b->field->bit_offset ||
        operand(a, 0)->type->record != operand(b, 0)->type->record)
      continue;
    bool follows_a = is_followed(&search, a->field), follows_b = is_followed(&search, b->field);
    if (follows_b || !follows_a) link_member(&search, a, b->field, links);
    if (follows_a || !follows_b) link_member(&search, b, a->field, links);
    if (follows_a != follows_b) forget_guesses(links, follows_a ? b->field : a->field);
  }
}
