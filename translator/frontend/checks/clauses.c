/* The types that each clause's arguments must have. */
#include "frontend/checks/checks.h"

#include "frontend/text/input_limits.h"
#include "ir/queries.h"

static void check_integer(Unit *unit, ClauseValue value, const char *role, long long least) {
  long long constant = 0;
  if (!value.expr) return;
  if (!is_integer(value.expr->type))
    report_error(unit->diagnostics, value.expr->location,
                 "%s must be an integer, but '%s' is a '%s'", role, value.text,
                 describe_type(unit->arena, value.expr->type));
  else if (value.expr->type->is_signed && constant_integer(value.expr, &constant) &&
           constant < least)
    report_error(unit->diagnostics, value.expr->location, "%s must be at least %lld, but is %lld",
                 role, least, constant);
}

enum { ANY_VALUE = -0x7fffffff - 1 };

static void check_values(Unit *unit, const ParsedClause *parsed) {
  const Clause *clause = parsed->clause;
  const char *role = arena_format(unit->arena, "the argument of '%s'", clause->name);
  check_integer(unit, clause->device_number, "the device number", ANY_VALUE);
  check_integer(unit, clause->static_chunk, "the chunk size", 1);
  FOR_EACH(value, clause->values) {
    if (parsed->rule->shape != SHAPE_CONDITION)
      check_integer(unit, value, role, parsed->rule->flags & POSITIVE ? 1 : ANY_VALUE);
    else if (!is_scalar(value.expr->type) && value.expr->type->kind != TYPE_ARRAY)
      report_error(unit->diagnostics, value.expr->location, "%s must be a number or a pointer",
                   role);
  }
}

static void read_count(Unit *unit, const ParsedClause *parsed) {
  bool is_gang = parsed->clause->kind == CLAUSE_GANG;
  long long count = 0, most = is_gang ? 3 : DEEPEST_NESTING;
  if (constant_integer(parsed->count.expr, &count) && count >= 1 && count <= most)
    parsed->clause->count = (int)count;
  else
    report_error(unit->diagnostics, parsed->count.expr->location,
                 "the argument of '%s' must be a constant from 1 to %lld",
                 is_gang ? "dim" : "collapse", most);
}

static Variable *named_variable(const Expr *expr) {
  switch (expr->kind) {
  case EXPR_VARIABLE: return expr->variable;
  case EXPR_BINARY:
    return named_variable(operand(expr, operand(expr, 1)->type->kind == TYPE_POINTER));
  case EXPR_MEMBER:
  case EXPR_SUBSCRIPT:
  case EXPR_DEREFERENCE:
  case EXPR_ADDRESS:
  case EXPR_CONVERT: return named_variable(operand(expr, 0));
  default: return NULL;
  }
}

/* The parameter `double a[N]` is a pointer, but a[:] can only mean all N elements. */
static void infer_length(Arena *arena, const Expr *base, Bounds *bounds) {
  const Type *declared = base->kind == EXPR_VARIABLE ? base->variable->declared_type : base->type;
  if (bounds->length.text || declared == base->type || declared->kind != TYPE_ARRAY) return;
  Expr *length = declared->extent        ? declared->extent->size_expression
                 : declared->length >= 0 ? integer_expr(arena, long_type(), declared->length)
                                         : NULL;
  if (!length) return;
  bounds->length = (ClauseValue){describe_expr(arena, length), length};
  if (!bounds->start.text) return;
  bounds->length.text = arena_format(arena, "(%s) - (%s)", bounds->length.text, bounds->start.text);
  bounds->length.expr = binary_expr(arena, OP_SUBTRACT, long_type(), length,
                                    converted_expr(arena, long_type(), bounds->start.expr));
}

static bool refuse(Unit *unit, const DataItem *item, const char *why) {
  report_error(unit->diagnostics, item->location, "'%s' %s", item->text, why);
  return false;
}

/* Whether the clause only looks for data, and can do without this dimension of a pointer. */
static bool needs_no_length(const Clause *clause, const DataItem *item) {
  ClauseKind kind = clause->kind;
  if (kind == CLAUSE_PRESENT || kind == CLAUSE_NO_CREATE || kind == CLAUSE_USE_DEVICE) return true;
  long long start = 0;
  const Expr *first = item->bounds.items[0].start.expr;
  return (kind == CLAUSE_DELETE || kind == CLAUSE_UPDATE_SELF || kind == CLAUSE_UPDATE_DEVICE) &&
         item->bounds.count == 1 && (!first || (constant_integer(first, &start) && !start));
}

/* p[:n][:m] of a plain pointer describes the grid that p holds row by row. */
static void flatten_grid(Unit *unit, DataItem *item) {
  const Type *type = item->base.expr->type;
  if (item->bounds.count < 2 || type->kind != TYPE_POINTER || !is_arithmetic(type->element)) return;
  Arena *arena = unit->arena;
  ClauseValue size = {0};
  FOR_EACH(bounds, item->bounds) {
    long long start = 0;
    if (!bounds.length.text || !is_integer(bounds.length.expr->type) ||
        (bounds.start.text && (!constant_integer(bounds.start.expr, &start) || start)))
      return;
    Expr *length = converted_expr(arena, long_type(), bounds.length.expr);
    size.expr =
        size.expr ? binary_expr(arena, OP_MULTIPLY, long_type(), size.expr, length) : length;
    size.text = size.text ? arena_format(arena, "%s * (%s)", size.text, bounds.length.text)
                          : arena_format(arena, "(long)(%s)", bounds.length.text);
  }
  report_warning(unit->diagnostics, item->location,
                 "'%s' has more dimensions than its variable; its length is taken as their product",
                 item->text);
  item->bounds.items[0].length = size;
  item->bounds.count = 1;
}

/* The type of the elements that the section selects, or null after an error. */
static Type *check_section(Unit *unit, const Clause *clause, DataItem *item) {
  Type *type = item->base.expr->type;
  flatten_grid(unit, item);
  if (item->bounds.count) infer_length(unit->arena, item->base.expr, item->bounds.items);
  FOR_EACH(bounds, item->bounds) {
    check_integer(unit, bounds.start, "the start of a section", ANY_VALUE);
    check_integer(unit, bounds.length, "the length of a section", 0);
    if (type->kind != TYPE_POINTER && type->kind != TYPE_ARRAY)
      return refuse(unit, item,
                    bounds_index ? "has more dimensions than its variable"
                                 : "is a section of neither an array nor a pointer"),
             NULL;
    if (!bounds.length.text && type->kind == TYPE_POINTER && needs_no_length(clause, item)) {
      report_warning(unit->diagnostics, item->location,
                     "OpenACC wants a length in '%s'; it stands for all that is present",
                     item->text);
      item->bounds.count = bounds_index;
      break;
    }
    if (!bounds.length.text && type->kind == TYPE_POINTER)
      return refuse(unit, item, "needs a length, because it is a section of a pointer"), NULL;
    if (!bounds.length.text && type->length < 0 && !type->extent)
      return refuse(unit, item, "needs a length, because the array's size is not known here"), NULL;
    type = type->element;
  }
  if (type->kind == TYPE_RECORD && !type->record->is_complete)
    return refuse(unit, item, "has an incomplete type"), NULL;
  return type;
}

static bool can_reduce(Operator op, Type *type) {
  type = innermost_element(type);
  if (type->kind == TYPE_RECORD) {
    FOR_EACH(field, type->record->fields) {
      if (field->name && !can_reduce(op, field->type)) return false;
    }
    return !type->record->is_union;
  }
  if (op == OP_BIT_AND || op == OP_BIT_OR || op == OP_BIT_XOR) return is_integer(type);
  return is_arithmetic(type) && (type->kind != TYPE_COMPLEX || (op != OP_MAX && op != OP_MIN));
}

static void check_reduction(Unit *unit, Operator op, const DataItem *item, Type *type) {
  if (type->kind == TYPE_POINTER && !item->bounds.count)
    refuse(unit, item,
           arena_format(unit->arena, "is a pointer; to reduce its elements, write '%s[0:length]'",
                        item->text));
  else if (!can_reduce(op, type))
    refuse(unit, item,
           arena_format(unit->arena, "has the type '%s', which '%s' cannot reduce",
                        describe_type(unit->arena, type), operator_text(op)));
  else if (type->is_const)
    refuse(unit, item, "is const, and so cannot be reduced");
}

static void check_item(Unit *unit, const ParsedClause *parsed, DataItem *item) {
  const Clause *clause = parsed->clause;
  const Expr *base = item->base.expr;
  item->variable = named_variable(base);
  if (!item->variable || (!is_lvalue(base) && !item->bounds.count)) {
    refuse(unit, item, "is not a variable, or a part of one");
    return;
  }
  Type *type = check_section(unit, clause, item);
  if (!type) return;
  if (base->kind == EXPR_MEMBER && base->field->is_bit_field)
    refuse(unit, item, "is a bit-field, which has no address; name the whole struct");
  else if (makes_private_copy(clause->kind) && clause->kind != CLAUSE_REDUCTION &&
           base->kind != EXPR_VARIABLE)
    refuse(
        unit, item,
        arena_format(unit->arena,
                     "cannot be in a '%s' clause, which takes whole variables and their sections",
                     clause->name));
  else if (clause->kind == CLAUSE_REDUCTION)
    check_reduction(unit, clause->reduction, item, type);
  else if (parsed->rule->shape == SHAPE_POINTERS && type->kind != TYPE_POINTER)
    refuse(unit, item, arena_format(unit->arena, "must be a pointer to be in '%s'", clause->name));
}

/* On a combined construct, `firstprivate` belongs to the region and `private` to the loop. */
static bool contradict(const Directive *directive, const Clause *a, const Clause *b) {
  if (a->kind == CLAUSE_REDUCTION || b->kind == CLAUSE_REDUCTION)
    return a->reduction != b->reduction;
  return a->kind != b->kind && !directive->is_combined;
}

/* A variable gets one private copy, so a second kind of copy would be ignored. */
static void check_private_copies(Unit *unit, const Directive *directive) {
  Map earlier = {0};
  FOR_EACH(clause, directive->clauses) {
    if (!makes_private_copy(clause->kind)) continue;
    FOR_EACH(item, clause->items) {
      if (!item->variable || item->base.expr->kind != EXPR_VARIABLE) continue;
      const Clause *other = map_get(&earlier, item->variable);
      if (other && contradict(directive, other, clause))
        refuse(unit, item, arena_format(unit->arena, "is already in a '%s' clause", other->name));
      map_put(unit->arena, &earlier, item->variable, clause);
    }
  }
}

/* Two bounds of which either may be left out, which for a start means zero. */
static bool same_bound(const Expr *a, const Expr *b, bool is_start) {
  long long x = 0, y = 0;
  bool are_constant =
      (a ? constant_integer(a, &x) : is_start) && (b ? constant_integer(b, &y) : is_start);
  return are_constant ? x == y : same_expr(a, b);
}

static bool same_section(const DataItem *a, const DataItem *b) {
  if (a->bounds.count != b->bounds.count) return false;
  FOR_EACH(bounds, a->bounds) {
    Bounds other = b->bounds.items[bounds_index];
    if (!same_bound(bounds.start.expr, other.start.expr, true) ||
        !same_bound(bounds.length.expr, other.length.expr, false))
      return false;
  }
  return true;
}

/* A reduction gives a private copy anyway. */
static void drop_reduced_privates(Unit *unit, const Directive *directive) {
  FOR_EACH(clause, directive->clauses) {
    if (clause->kind != CLAUSE_PRIVATE) continue;
    int kept = 0;
    FOR_EACH(item, clause->items) {
      const DataItem *reduced = find_item(directive, CLAUSE_REDUCTION, item->variable, NULL);
      if (reduced && same_section(reduced, item))
        report_warning(unit->diagnostics, item->location,
                       "'%s' is reduced too, so 'private' is ignored for it", item->text);
      else
        clause->items.items[kept++] = item;
    }
    clause->items.count = kept;
  }
}

/* A loop's scalar temporaries are private anyway. An array would need a loop to belong to. */
static void drop_privates_of_kernels(Unit *unit, const Directive *directive) {
  if (directive->kind != DIRECTIVE_KERNELS || directive->is_combined) return;
  FOR_EACH(clause, directive->clauses) {
    if (clause->kind != CLAUSE_PRIVATE) continue;
    report_warning(unit->diagnostics, clause->location,
                   "OpenACC does not allow 'private' on 'kernels'; each loop has its own copies of "
                   "the scalars that it sets first");
    FOR_EACH(item, clause->items) {
      if (item->bounds.count || !is_scalar(item->base.expr->type))
        refuse(unit, item, "cannot be private to 'kernels'; move the clause to its loop");
    }
    clause->items.count = 0;
  }
}

void check_clauses(Unit *unit, ParsedDirective *parsed) {
  FOR_EACH(entry, parsed->clauses) {
    if (entry->count.expr) read_count(unit, entry);
    check_values(unit, entry);
    FOR_EACH(item, entry->clause->items) check_item(unit, entry, item);
  }
  drop_privates_of_kernels(unit, parsed->directive);
  drop_reduced_privates(unit, parsed->directive);
  check_private_copies(unit, parsed->directive);
}
