/* A subscript is a length if that element does not exist, by the array's declaration or allocation,
 * or if the regions that the clause serves use other elements and not that one. A program that
 * writes some lengths so writes the rest alike, so those settle the cases that remain. */
#include "resolve/lengths.h"

#include "analysis/reach/coverage.h"
#include "ir/queries.h"
#include "ir/walk.h"

#include <string.h>

/* One `array[subscript]` of an item. An item a[n][m] has two. */
typedef struct {
  DataItem *item;
  const Clause *clause;
  const Stmt *stmt; /* Null at file scope. */
  const Function *function;
  Expr *array, *subscript;
  int depth;          /* How many subscripts of the item's base come after the array. */
  const char *reason; /* Why it is a length. */
  bool is_element;    /* Something says that it is none. */
  bool is_in_doubt;   /* A region may use other elements. */
} Candidate;

typedef LIST(Candidate) CandidateList;

static Expr *without_casts(const Expr *expr) {
  while (expr->kind == EXPR_CONVERT) expr = operand(expr, 0);
  return (Expr *)expr;
}

static bool same_value(const Expr *a, const Expr *b) {
  long long x, y;
  if (constant_integer(a, &x) && constant_integer(b, &y)) return x == y;
  return same_expr(without_casts(a), without_casts(b));
}

/* Each function has its own name for a struct, so a member counts as the same in all of them. */
static bool is_alike(const Expr *a, const Expr *b) {
  a = without_casts(a), b = without_casts(b);
  if (a->kind == EXPR_MEMBER && b->kind == EXPR_MEMBER) return a->field == b->field;
  if (a->kind != EXPR_BINARY || b->kind != EXPR_BINARY) return same_value(a, b);
  return a->op == b->op && is_alike(operand(a, 0), operand(b, 0)) &&
         is_alike(operand(a, 1), operand(b, 1));
}

static bool runs_up_to(const Stmt *loop, const Expr *limit) {
  return loop->form && loop->form->comparison == OP_LESS && is_alike(loop->form->limit, limit);
}

typedef struct {
  ExprList factors;
  unsigned long long constant;
} Product;

static void multiply(Arena *arena, Product *product, const Expr *expr) {
  long long value;
  expr = without_casts(expr);
  if (constant_integer(expr, &value)) {
    product->constant *= value;
  } else if (expr->kind == EXPR_BINARY && expr->op == OP_MULTIPLY) {
    FOR_EACH(factor, expr->operands) multiply(arena, product, factor);
  } else {
    LIST_ADD(arena, product->factors, (Expr *)expr);
  }
}

static bool allocates_exactly(Arena *arena, const Expr *value, const Candidate *candidate) {
  value = without_casts(value);
  if (value->kind != EXPR_CALL || value->function->is_defined ||
      (strcmp(value->function->name, "malloc") != 0 &&
       strcmp(value->function->name, "calloc") != 0))
    return false;
  Product bytes = {.constant = 1}, wanted = {.constant = candidate->array->type->element->size};
  FOR_EACH(argument, value->operands) multiply(arena, &bytes, argument);
  multiply(arena, &wanted, candidate->subscript);
  FOR_EACH(factor, wanted.factors) {
    int at = 0;
    while (at < bytes.factors.count && !same_expr(bytes.factors.items[at], factor)) at++;
    if (at == bytes.factors.count) return false;
    bytes.factors.items[at] = bytes.factors.items[--bytes.factors.count];
  }
  return !bytes.factors.count && bytes.constant == wanted.constant;
}

/* Whether the function sets the array again, or a part of the subscript, from `offset` on. */
static bool changes_after(Arena *arena, const Candidate *candidate, size_t offset) {
  ExprKind kinds[] = {EXPR_ASSIGN, EXPR_INCREMENT};
  for (int i = 0; i < COUNT_OF(kinds); i++) {
    ExprList changes = find_expressions(arena, candidate->function->body, kinds[i]);
    FOR_EACH(change, changes) {
      const Expr *target = operand(change, 0);
      if (change->location.offset > offset &&
          (mentions(candidate->subscript, target) || same_expr(candidate->array, target)))
        return true;
    }
  }
  return false;
}

static bool is_declared_length(Arena *arena, const Candidate *candidate) {
  const Expr *array = candidate->array, *subscript = candidate->subscript;
  const Type *type = array->kind == EXPR_VARIABLE ? array->variable->declared_type : array->type;
  if (type->kind != TYPE_ARRAY) return false;
  if (type->length >= 0)
    return type->length > 1 &&
           same_value(subscript, integer_expr(arena, long_type(), type->length));
  const Expr *size = type->extent ? type->extent->size_expression : NULL;
  return size && candidate->function && same_value(subscript, size) &&
         !changes_after(arena, candidate, size->location.offset);
}

static bool is_allocated_length(Arena *arena, const Candidate *candidate) {
  const Expr *array = candidate->array;
  if (!candidate->function || array->type->kind != TYPE_POINTER) return false;
  const Stmt *body = candidate->function->body;
  ExprList values = {0}, assignments = find_expressions(arena, body, EXPR_ASSIGN);
  StmtList declarations = find_statements(arena, body, STMT_DECLARE);
  FOR_EACH(assignment, assignments) {
    if (same_expr(operand(assignment, 0), array)) LIST_ADD(arena, values, operand(assignment, 1));
  }
  FOR_EACH(declaration, declarations) {
    if (array->kind == EXPR_VARIABLE && declaration->variable == array->variable &&
        declaration->expr)
      LIST_ADD(arena, values, declaration->expr);
  }
  FOR_EACH(value, values) {
    if (allocates_exactly(arena, value, candidate) &&
        !changes_after(arena, candidate, without_casts(value)->location.offset))
      return true;
  }
  return false;
}

/* For an array that the trace does not follow: a loop that runs up to the subscript indexes it. */
static ElementUse member_use(Arena *arena, const Stmt *region, const Candidate *candidate) {
  ElementUse use = ELEMENTS_NONE;
  ExprList elements = find_expressions(arena, region, EXPR_SUBSCRIPT);
  StmtList loops = find_statements(arena, region, STMT_FOR);
  FOR_EACH(element, elements) {
    const Expr *index = without_casts(operand(element, 1));
    if (!is_alike(operand(element, 0), candidate->array)) continue;
    if (is_alike(index, candidate->subscript)) return ELEMENTS_THAT_ONE;
    FOR_EACH(loop, loops) {
      if (runs_up_to(loop, candidate->subscript) && index->kind == EXPR_VARIABLE &&
          index->variable == loop->form->index)
        use = ELEMENTS_OTHERS;
    }
  }
  return use;
}

/* Where the trace loses the pointer, the subscript's variables could lead to that element only
 * through a call, a subscript or pointer arithmetic. */
static bool may_select_it(Arena *arena, const Stmt *region, const Expr *subscript) {
  ExprList names = find_subexpressions(arena, subscript, EXPR_VARIABLE);
  ExprKind kinds[] = {EXPR_CALL, EXPR_SUBSCRIPT, EXPR_BINARY};
  for (int i = 0; i < COUNT_OF(kinds); i++) {
    ExprList found = find_expressions(arena, region, kinds[i]);
    FOR_EACH(expr, found) {
      if (expr->kind == EXPR_BINARY && expr->type->kind != TYPE_POINTER) continue;
      FOR_EACH(name, names) {
        if (mentions(expr, name)) return true;
      }
    }
  }
  return !names.count;
}

static bool can_create(const Clause *clause) {
  return clause->kind == CLAUSE_COPY || clause->kind == CLAUSE_COPYIN ||
         clause->kind == CLAUSE_COPYOUT || clause->kind == CLAUSE_CREATE;
}

/* Whether the clause may be one of several that bring the array piece by piece. */
static bool has_company(const Candidate *candidate) {
  const Directive *directive = candidate->stmt->directive;
  FOR_EACH(clause, directive->clauses)
    FOR_EACH(item, clause->items) {
      if (item != candidate->item && same_expr(item->base.expr, candidate->item->base.expr))
        return true;
    }
  for (const Stmt *stmt = candidate->stmt; stmt; stmt = stmt->parent) {
    const Expr *subscript = without_casts(candidate->subscript);
    if (stmt->kind == STMT_FOR && stmt->form && subscript->kind == EXPR_VARIABLE &&
        subscript->variable == stmt->form->index)
      return true;
  }
  return false;
}

static bool regions_use_others(const Program *program, Candidate *candidate, CandidateList all) {
  Arena *arena = program->unit->arena;
  const Stmt *scope = candidate->stmt;
  long long value;
  candidate->is_element = (scope && has_company(candidate)) ||
                          (constant_integer(candidate->subscript, &value) && value <= 0);
  if (!scope || candidate->is_element) return false;
  if (scope->kind == STMT_FOR) return member_use(arena, scope, candidate) == ELEMENTS_OTHERS;
  StmtList constructs = find_statements(arena, scope, STMT_CONSTRUCT);
  if (scope->kind != STMT_CONSTRUCT) {
    if (scope->directive->kind != DIRECTIVE_ENTER_DATA) return false;
    FOR_EACH(function, program->unit->functions) {
      StmtList found = find_statements(arena, function->body, STMT_CONSTRUCT);
      FOR_EACH(construct, found) LIST_ADD(arena, constructs, construct);
    }
    FOR_EACH(other, all) {
      candidate->is_element = can_create(other.clause) &&
                              same_expr(other.array, candidate->array) &&
                              !same_value(other.subscript, candidate->subscript);
      if (candidate->is_element) return false;
    }
  }
  bool uses_others = false;
  FOR_EACH(region, constructs) {
    if (!is_compute_directive(region->directive)) continue;
    const Expr *array = candidate->array;
    ElementUse use =
        array->kind == EXPR_VARIABLE
            ? element_use(program->analysis, region, array->variable, candidate->subscript)
            : member_use(arena, region, candidate);
    candidate->is_element = use == ELEMENTS_THAT_ONE;
    if (candidate->is_element) return false;
    candidate->is_in_doubt |= use == ELEMENTS_BY_DATA;
    /* Data may select any element, but what a loop counts up to is a number of them. */
    StmtList loops =
        use == ELEMENTS_BY_DATA ? find_statements(arena, region, STMT_FOR) : (StmtList){0};
    FOR_EACH(loop, loops) uses_others |= runs_up_to(loop, candidate->subscript);
    uses_others |= use == ELEMENTS_OTHERS ||
                   (use == ELEMENTS_UNKNOWN && candidate->stmt->kind == STMT_CONSTRUCT &&
                    !may_select_it(arena, region, candidate->subscript));
  }
  return uses_others;
}

static const char *why_length(const Program *program, Candidate *candidate, CandidateList all) {
  Arena *arena = program->unit->arena;
  if (is_declared_length(arena, candidate)) return "it is the declared length";
  if (is_allocated_length(arena, candidate)) return "it is the allocated length";
  return regions_use_others(program, candidate, all) ? "other elements are used" : NULL;
}

/* Outer subscripts come first. */
static void add_candidates(Arena *arena, CandidateList *list, Candidate candidate) {
  const Expr *array = candidate.array;
  if (array->kind == EXPR_SUBSCRIPT) {
    Candidate outer = candidate;
    outer.array = without_conversions(operand(array, 0));
    outer.subscript = operand(array, 1);
    outer.depth++;
    add_candidates(arena, list, outer);
  }
  LIST_ADD(arena, *list, candidate);
}

static void add_directive(Arena *arena, CandidateList *list, const Directive *directive,
                          const Stmt *stmt, const Function *function) {
  FOR_EACH(clause, directive->clauses) {
    bool is_private = clause->kind == CLAUSE_PRIVATE || clause->kind == CLAUSE_FIRSTPRIVATE;
    if (clause->kind > CLAUSE_UPDATE_DEVICE && !is_private) continue;
    FOR_EACH(item, clause->items) {
      bool has_no_colon = item->bounds.count;
      FOR_EACH(bounds, item->bounds) has_no_colon &= bounds.is_subscript;
      if (has_no_colon)
        add_candidates(arena, list,
                       (Candidate){.item = item,
                                   .clause = clause,
                                   .stmt = stmt,
                                   .function = function,
                                   .array = item->base.expr,
                                   .subscript = item->bounds.items[0].start.expr});
    }
  }
}

static void rewrite(const Program *program, const Candidate *candidate) {
  Arena *arena = program->unit->arena;
  DataItem *item = candidate->item;
  ClauseValue *lengths =
      arena_allocate(arena, (candidate->depth + item->bounds.count) * sizeof *lengths);
  int count = candidate->depth;
  FOR_EACH(bounds, item->bounds) lengths[count++] = bounds.start;
  for (int i = candidate->depth; i--;) {
    Expr *subscript = operand(item->base.expr, 1);
    Expr *array = without_conversions(operand(item->base.expr, 0));
    lengths[i] = (ClauseValue){describe_expr(arena, subscript), subscript};
    item->base = (ClauseValue){describe_expr(arena, array), array};
  }
  item->bounds.count = 0;
  for (int i = 0; i < count; i++) LIST_ADD(arena, item->bounds, (Bounds){.length = lengths[i]});
  const char *text = item->base.text;
  FOR_EACH(bounds, item->bounds) text = arena_format(arena, "%s[0:%s]", text, bounds.length.text);
  report_remark(program->unit->diagnostics, REMARK_INFERENCE, item->location,
                "'%s' is taken as %s, and not as one element: %s", item->text, text,
                candidate->reason);
  item->text = text;
}

/* The lengths that are known: by directive, by the name of the length, and by both names. */
typedef struct {
  Map directives, lengths, items;
} Habit;

/* Learns from a length, or lets the habit make this one. It never does so for an element
 * that may be a struct or a row, nor by its length alone for `update self(offsets[n])`. */
static void follow_habit(Arena *arena, Habit *habit, Candidate *candidate) {
  if (candidate->depth || candidate->array->kind == EXPR_SUBSCRIPT || !candidate->stmt) return;
  const char *length = describe_expr(arena, without_casts(candidate->subscript));
  const char *item = arena_format(arena, "%s[%s]", describe_expr(arena, candidate->array), length);
  long long value;
  if (candidate->reason) {
    map_put(arena, &habit->directives, candidate->stmt, candidate);
    map_put_text(arena, &habit->items, item, candidate);
    if (!constant_integer(candidate->subscript, &value))
      map_put_text(arena, &habit->lengths, length, candidate);
    return;
  }
  const Type *element = candidate->array->type->element;
  if (candidate->is_element || !element || !is_arithmetic(element)) return;
  const Candidate *model = map_get_text(&habit->items, item);
  ClauseKind kind = candidate->clause->kind;
  if (!model && (can_create(candidate->clause) || kind == CLAUSE_PRESENT) &&
      candidate->stmt->directive->kind != DIRECTIVE_EXIT_DATA) {
    model = map_get(&habit->directives, candidate->stmt);
    if (!model) model = map_get_text(&habit->lengths, length);
  }
  if (model)
    candidate->reason =
        arena_format(arena, "so is '%s' on line %d", model->item->text, model->item->location.line);
}

void read_subscripts_as_lengths(const Program *program) {
  Arena *arena = program->unit->arena;
  CandidateList all = {0}, lengths = {0};
  FOR_EACH(directive, program->unit->declares) add_directive(arena, &all, directive, NULL, NULL);
  FOR_EACH(function, program->unit->functions) {
    StmtKind kinds[] = {STMT_CONSTRUCT, STMT_STANDALONE, STMT_FOR};
    for (int i = 0; i < COUNT_OF(kinds); i++) {
      StmtList found = find_statements(arena, function->body, kinds[i]);
      FOR_EACH(stmt, found) {
        if (stmt->directive) add_directive(arena, &all, stmt->directive, stmt, function);
      }
    }
  }
  Candidate *end = all.items + all.count;
  for (Candidate *at = all.items; at < end; at++) {
    at->reason = why_length(program, at, all);
    if (at->reason) LIST_ADD(arena, lengths, *at);
  }
  for (Candidate *at = all.items; at < end; at++)
    FOR_EACH(other, lengths) {
      if (!at->reason && is_alike(other.array, at->array) &&
          is_alike(other.subscript, at->subscript))
        at->reason = arena_format(arena, "so it is on line %d", other.item->location.line);
    }
  /* Each round learns what the last one found. Programs need three or four. */
  enum { ROUNDS = 8 };
  Habit habit = {0};
  for (int round = 0; lengths.count && round < ROUNDS; round++)
    for (Candidate *at = all.items; at < end; at++) follow_habit(arena, &habit, at);
  FOR_EACH(candidate, all) {
    if (!candidate.item->bounds.items[0].is_subscript) continue;
    if (candidate.reason)
      rewrite(program, &candidate);
    else if (candidate.is_in_doubt && !candidate.is_element)
      report_warning(program->unit->diagnostics, candidate.item->location,
                     "'%s' is one element; write [0:length] if it is meant as a length, or "
                     "[index:1] if not",
                     candidate.item->text);
  }
}
