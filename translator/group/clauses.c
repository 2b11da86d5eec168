/* What the clauses of a member, or of a data construct around one, need in order to do nothing. */
#include "group/builder.h"

#include "ir/edit.h"
#include "ir/queries.h"
#include "resolve/scope.h"

static Expr *bound_or(Builder *builder, ClauseValue bound, long long absent) {
  require(builder, !bound.expr || !has_side_effects(bound.expr));
  return bound.expr ? value_of(builder, bound.expr)
                    : integer_expr(builder->arena, int_type(), absent);
}

/* The numbers in an element of a view, or null for 1. */
static Expr *row_length(Builder *builder, const Type *element) {
  Arena *arena = builder->arena;
  if (element->kind != TYPE_ARRAY) return NULL;
  Expr *length = element->extent ? cell_of(builder, element->extent)->value
                                 : integer_expr(arena, long_type(), element->length);
  Expr *inner = row_length(builder, element->element);
  return inner ? long_expr(arena, OP_MULTIPLY, length, inner) : length;
}

void need_section(Builder *builder, Need need, const Type *type) {
  if (!builder->has_failed && is_view(need.subject)) {
    Expr *row = row_length(builder, type->element);
    need.subject = operand(need.subject, 0);
    need.start = long_expr(builder->arena, OP_MULTIPLY, need.start, row);
    need.length = long_expr(builder->arena, OP_MULTIPLY, need.length, row);
  }
  add_need(builder, need);
}

/* A clause on data that is present does nothing. */
static void need_item(Builder *builder, const DataItem *item) {
  Arena *arena = builder->arena;
  Expr *base = item->base.expr;
  Type *type = base->type;
  require(builder, !has_side_effects(base));
  Expr *pointer = NEW(arena, Expr, .kind = type->kind == TYPE_ARRAY ? EXPR_CONVERT : EXPR_ADDRESS,
                      .type = pointer_to(arena, type->kind == TYPE_ARRAY ? type->element : type));
  LIST_ADD(arena, pointer->operands, base);
  Bounds bounds = item->bounds.count ? item->bounds.items[0] : (Bounds){0};
  long whole = type->kind == TYPE_ARRAY ? type->length : type->kind == TYPE_RECORD ? 1 : -1;
  require(builder, bounds.length.expr || (whole > 0 && !bounds.start.expr));
  require(builder, !bounds.is_subscript && (type->element || type->kind == TYPE_RECORD));
  if (builder->has_failed) return;
  require(builder,
          type->kind == TYPE_RECORD || type->element->size > 0 || has_extent(type->element));
  /* Later dimensions must lie within the first one's elements. */
  const Type *element = type->element;
  for (int i = 1; i < item->bounds.count && !builder->has_failed; i++, element = element->element)
    require(builder, element->kind == TYPE_ARRAY);
  Need need = {NEED_PRESENT, value_of(builder, type->kind == TYPE_POINTER ? base : pointer), 0, 0};
  if (type->kind == TYPE_POINTER) need_unattached(builder, cell_named(builder, base));
  need.start = bound_or(builder, bounds.start, 0);
  need.length = bound_or(builder, bounds.length, whole);
  need_section(builder, need, type);
}

void need_data_clauses(Builder *builder, const Directive *directive) {
  bool is_compute = is_compute_directive(directive);
  FOR_EACH(clause, directive->clauses) {
    require(builder, !(clause->modifiers & ~(unsigned)MODIFIER_READONLY));
    switch (clause->kind) {
    case CLAUSE_COPY:
    case CLAUSE_COPYIN:
    case CLAUSE_COPYOUT:
    case CLAUSE_CREATE:
    case CLAUSE_PRESENT:
      /* A data construct that may map something most likely does, except in a helper function. */
      require(builder, is_compute || clause->kind == CLAUSE_PRESENT ||
                           (builder->callers.count && clause->kind != CLAUSE_CREATE));
      FOR_EACH(item, clause->items) {
        const Type *type = item->base.expr->type;
        if (is_arithmetic(type))
          require(builder, is_compute && item->base.expr->kind == EXPR_VARIABLE &&
                               clause->kind != CLAUSE_COPYOUT && clause->kind != CLAUSE_CREATE);
        else if (item->base.expr->kind == EXPR_VARIABLE &&
                 map_get(&builder->wholes, item->variable))
          require(builder, clause->kind == CLAUSE_COPYIN && is_compute);
        else if (type->kind == TYPE_POINTER && !item->bounds.count)
          require(builder,
                  clause->kind == CLAUSE_PRESENT && item->base.expr->kind == EXPR_VARIABLE);
        else
          need_item(builder, item);
      }
      break;
    case CLAUSE_PRIVATE:
    case CLAUSE_FIRSTPRIVATE:
      FOR_EACH(item, clause->items)
        require(builder, is_number(item->variable->type) ||
                             (clause->kind == CLAUSE_FIRSTPRIVATE && !item->bounds.count &&
                              item->variable->type->kind == TYPE_RECORD));
      break;
    case CLAUSE_NUM_GANGS:
    case CLAUSE_NUM_WORKERS:
    case CLAUSE_VECTOR_LENGTH:
      require(builder, !asks_for_one(directive, clause->kind) && clause->values.count == 1);
      FOR_EACH(value, clause->values)
        require(builder, !value.expr || !has_side_effects(value.expr));
      break;
    case CLAUSE_IF: {
      const Expr *test = clause->values.items[0].expr;
      require(builder, test && !has_side_effects(test));
      if (test) need_truth(builder, truth_of(builder, value_of(builder, test)));
      break;
    }
    case CLAUSE_DEVICEPTR:
    case CLAUSE_WAIT:
    case CLAUSE_ASYNC: require(builder, is_compute); break;
    case CLAUSE_DEFAULT_NONE:
    case CLAUSE_DEFAULT_PRESENT: break;
    default: require(builder, false);
    }
  }
}
