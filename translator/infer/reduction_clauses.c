/* nvc takes two reduction clauses that OpenACC does not. One on `kernels` goes to the loops inside.
 * One that names a member, as in reduction(+:s->sum), becomes that of a new variable:
 *
 *   { double sum = s->sum; loop reduction(+:sum) ...; s->sum = sum; }
 *
 * The host version is the user's own text, so there such a loop runs in order.
 *
 * `max` and `min` clauses are also told here what to do with a NaN. */
#include "analysis/uses/syntax.h"
#include "infer/building.h"
#include "infer/infer.h"
#include "ir/library.h"
#include "ir/queries.h"
#include "ir/rewrite.h"
#include "ir/walk.h"

typedef struct {
  const Unit *unit;
  Arena *arena;
  Function *function;
} Normalizer;

static bool is_member(const DataItem *item) { return item->base.expr->kind != EXPR_VARIABLE; }

static DataItem *find_same(const Directive *directive, ClauseKind kind, const Expr *base) {
  FOR_EACH(clause, directive->clauses) {
    FOR_EACH(item, clause->items) {
      if (clause->kind == kind && same_expr(item->base.expr, base)) return item;
    }
  }
  return NULL;
}

static void add_reduction(Arena *arena, Directive *directive, const Clause *clause,
                          const DataItem *item) {
  Clause *own = NEW(arena, Clause, .kind = CLAUSE_REDUCTION, .name = clause->name,
                    .location = clause->location, .reduction = clause->reduction);
  LIST_ADD(arena, own->items, arena_copy(arena, item, sizeof *item));
  LIST_ADD(arena, directive->clauses, own);
}

/* Other loops of `kernels` are analysed, which finds their reductions or keeps them in order. */
static void hand_down(Arena *arena, const Stmt *construct, const Clause *clause,
                      const DataItem *item) {
  StmtList loops = find_statements(arena, construct, STMT_FOR);
  FOR_EACH(loop, loops) {
    Directive *directive = loop->directive;
    if (!directive || !count_names(arena, loop, item->variable) ||
        (construct->directive->kind == DIRECTIVE_KERNELS &&
         !find_clause(directive, CLAUSE_INDEPENDENT)) ||
        find_same(directive, CLAUSE_PRIVATE, item->base.expr) ||
        find_same(directive, CLAUSE_REDUCTION, item->base.expr))
      continue;
    add_reduction(arena, directive, clause, item);
  }
}

static void warn_of_member(const Normalizer *normalizer, const DataItem *item) {
  report_warning(normalizer->unit->diagnostics, item->location,
                 "OpenACC allows only whole variables and their sections in 'reduction'");
}

/* Where gangs each run the code around a loop, each would read and write the member. */
static void require_one_gang(const Normalizer *normalizer, const Stmt *compute,
                             const DataItem *item) {
  if (compute && compute->directive->kind != DIRECTIVE_PARALLEL) return;
  Clause *gangs = compute ? find_clause(compute->directive, CLAUSE_NUM_GANGS) : NULL;
  const Stmt *body = compute ? without_braces(compute->body) : NULL;
  if (gangs && body->kind == STMT_FOR && body->directive &&
      !find_clause(body->directive, CLAUSE_SEQ) &&
      (!named_levels(body->directive) || named_levels(body->directive) & LEVEL_GANG))
    gangs->kind = CLAUSE_NUM_WORKERS; /* A hint that is still evaluated. */
  else if (gangs || (!compute && named_levels(normalizer->function->routine) & LEVEL_GANG))
    report_error(normalizer->unit->diagnostics, item->location,
                 "'%s' cannot be reduced across gangs here; reduce a variable, and assign it",
                 item->text);
}

/* What a loop does with the member that it reduces. */
typedef struct {
  Arena *arena;
  const Expr *member;
  int names;
  bool is_assigned, is_moved, may_be_passed;
} Survey;

static bool survey_expr(void *context, Expr *expr) {
  Survey *survey = context;
  LibraryFunction library;
  survey->names += same_expr(expr, survey->member);
  if (expr->kind == EXPR_ASSIGN || expr->kind == EXPR_INCREMENT) {
    bool is_itself = same_expr(operand(expr, 0), survey->member);
    survey->is_assigned |= is_itself;
    survey->is_moved |= !is_itself && mentions(survey->member, operand(expr, 0));
  }
  survey->may_be_passed |=
      expr->kind == EXPR_CALL && !find_library_function(survey->arena, expr->function, &library);
  return true;
}

static bool survey_stmt(void *context, Stmt *stmt) {
  Survey *survey = context;
  survey->is_moved |= stmt->kind == STMT_DECLARE &&
                      mentions(survey->member, variable_expr(survey->arena, stmt->variable));
  return true;
}

static Survey survey_loop(Arena *arena, const Stmt *loop, const Expr *member) {
  Survey survey = {.arena = arena, .member = member};
  walk_stmt(&(Visitor){survey_stmt, survey_expr, &survey}, loop);
  return survey;
}

/* The iterations of a loop around it would otherwise each read and write the same member. */
static void hand_up(Arena *arena, const Stmt *loop, const Clause *clause, const DataItem *item) {
  for (const Stmt *outer = loop->parent; outer; outer = outer->parent) {
    if (outer->kind != STMT_FOR || !outer->directive) continue;
    Survey survey = survey_loop(arena, outer, item->base.expr);
    int reduced = 0;
    StmtList inner_loops = find_statements(arena, outer->body, STMT_FOR);
    size_t counted = 0;
    FOR_EACH(inner, inner_loops) {
      if (inner->span.begin < counted || !inner->directive ||
          !find_same(inner->directive, CLAUSE_REDUCTION, item->base.expr))
        continue;
      reduced += survey_loop(arena, inner, item->base.expr).names;
      counted = inner->span.end;
    }
    if (survey.is_moved || survey.names != reduced ||
        find_item(outer->directive, CLAUSE_PRIVATE, item->variable, NULL))
      return;
    if (!find_same(outer->directive, CLAUSE_REDUCTION, item->base.expr))
      add_reduction(arena, outer->directive, clause, item);
  }
}

static void make_sequential(Arena *arena, Directive *directive) {
  Directive rest = {0};
  FOR_EACH(clause, directive->clauses) {
    ClauseKind kind = clause->kind;
    if (kind != CLAUSE_GANG && kind != CLAUSE_WORKER && kind != CLAUSE_VECTOR &&
        kind != CLAUSE_INDEPENDENT && kind != CLAUSE_AUTO)
      LIST_ADD(arena, rest.clauses, clause);
  }
  LIST_ADD(arena, rest.clauses,
           NEW(arena, Clause, .kind = CLAUSE_SEQ, .name = "seq", .location = directive->location));
  directive->clauses = rest.clauses;
}

static void replace_with_scalar(const Normalizer *normalizer, Stmt *loop, Expr *member) {
  Arena *arena = normalizer->arena;
  Type *type = unqualified_type(arena, member->type);
  Variable *scalar =
      NEW(arena, Variable, .name = member->kind == EXPR_MEMBER ? member->field->name : "target",
          .type = type, .declared_type = type, .location = loop->location,
          .function = normalizer->function);
  StmtList loops = find_statements(arena, loop, STMT_FOR);
  FOR_EACH(inner, loops) {
    DataItem *item =
        inner->directive ? find_same(inner->directive, CLAUSE_REDUCTION, member) : NULL;
    if (!item) continue;
    item->variable = scalar;
    item->base.expr = variable_expr(arena, scalar);
  }
  replace_with_variable(arena, loop, member, scalar);
  Expr *store =
      binary_expr(arena, OP_NONE, type, copy_expr(arena, member), variable_expr(arena, scalar));
  store->kind = EXPR_ASSIGN;
  insert_before(arena, loop, declaration(arena, loop, scalar, copy_expr(arena, member)));
  append(arena, loop->parent, stmt_beside(arena, loop, STMT_EXPRESSION, store, NULL));
}

static bool is_under_gang_loop(const Stmt *loop) {
  for (const Stmt *outer = loop->parent; outer; outer = outer->parent)
    if (outer->kind == STMT_FOR && outer->directive && !find_clause(outer->directive, CLAUSE_SEQ))
      return true;
  return false;
}

/* Whether the loop may store to the member under another spelling: in one place throughout, or in
 * a function that is given the struct. */
static bool has_other_name(Arena *arena, const Stmt *loop, const DataItem *item) {
  const Expr *member = item->base.expr;
  StmtList code = {0};
  LIST_ADD(arena, code, (Stmt *)loop);
  FOR_EACH(stmt, code) {
    ExprList calls = find_expressions(arena, stmt, EXPR_CALL);
    FOR_EACH(call, calls)
      FOR_EACH(argument, call->operands) {
        if (call->function->body && argument->type->kind == TYPE_POINTER &&
            (stmt != loop || mentions(argument, variable_expr(arena, item->variable))))
          LIST_ADD_ONCE(arena, code, call->function->body);
      }
    for (ExprKind kind = EXPR_ASSIGN; kind <= EXPR_INCREMENT; kind++) {
      ExprList stores = find_expressions(arena, stmt, kind);
      FOR_EACH(store, stores) {
        const Expr *target = operand(store, 0);
        if (member->kind == EXPR_MEMBER && target->kind == EXPR_MEMBER &&
            target->field == member->field && !enclosing_variable(target) &&
            (stmt != loop ||
             (!same_expr(target, member) && !survey_loop(arena, loop, target).is_moved)))
          return true;
      }
    }
  }
  return false;
}

/* False if the item is to leave its clause. */
static bool normalize_member(const Normalizer *normalizer, Stmt *loop, const DataItem *item) {
  const Unit *unit = normalizer->unit;
  const Stmt *compute = enclosing_compute(loop);
  Survey survey = survey_loop(normalizer->arena, loop, item->base.expr);
  warn_of_member(normalizer, item);
  if (find_clause(loop->directive, CLAUSE_SEQ) || (!survey.names && !survey.may_be_passed))
    return false;
  if (!is_under_gang_loop(loop)) require_one_gang(normalizer, compute, item);
  bool has_device = unit->options->backend != BACKEND_MULTICORE;
  if (has_device && survey.names && !survey.is_moved && is_arithmetic(survey.member->type) &&
      !has_side_effects(survey.member) && !has_other_name(normalizer->arena, loop, item)) {
    replace_with_scalar(normalizer, loop, item->base.expr);
    return true;
  }
  if (has_device)
    report_warning(unit->diagnostics, loop->location,
                   "this loop runs in order; to reduce '%s' in parallel, use a variable for it",
                   item->text);
  make_sequential(normalizer->arena, loop->directive);
  return false;
}

static void normalize_loop(const Normalizer *normalizer, Stmt *loop) {
  Directive written = *loop->directive;
  FOR_EACH(clause, written.clauses) {
    if (clause->kind != CLAUSE_REDUCTION) continue;
    int kept = 0;
    FOR_EACH(item, clause->items) {
      if (!is_member(item) || normalize_member(normalizer, loop, item))
        clause->items.items[kept++] = item;
    }
    clause->items.count = kept;
  }
}

/* A bound that reads memory, as in reduction(+:count[0:options.bins]), cannot shape a launch. The
 * host computes it, unless the construct may change it. It makes a combined construct's calls. */
static void compute_on_host(Arena *arena, const Stmt *construct, const Clause *clause,
                            ClauseValue *bound, const char *name) {
  bool calls = construct->directive->is_combined &&
               clause->location.offset < construct->directive->span.end &&
               find_subexpressions(arena, bound->expr, EXPR_CALL).count;
  bool reads_memory = false;
  ExprList names = find_subexpressions(arena, bound->expr, EXPR_VARIABLE);
  FOR_EACH(use, names) reads_memory |= !is_arithmetic(use->type);
  if (!calls) {
    if (!reads_memory || clause->kind != CLAUSE_REDUCTION || has_side_effects(bound->expr)) return;
    Survey survey = survey_loop(arena, construct, bound->expr);
    if (survey.is_moved || survey.is_assigned) return;
  }
  Variable *value = hidden_variable(arena, name, long_type());
  value->host_text = bound->text;
  bound->expr = variable_expr(arena, value);
}

static void pass_bounds(Arena *arena, const Stmt *construct) {
  StmtList loops = find_statements(arena, construct, STMT_FOR);
  FOR_EACH(loop, loops) {
    if (!loop->directive || is_under_gang_loop(loop)) continue;
    FOR_EACH(clause, loop->directive->clauses)
      FOR_EACH(item, clause->items) {
        if (!item->bounds.count) continue;
        compute_on_host(arena, construct, clause, &item->bounds.items[0].start, "start");
        compute_on_host(arena, construct, clause, &item->bounds.items[0].length, "length");
      }
  }
}

static void normalize_construct(const Normalizer *normalizer, const Stmt *construct) {
  bool is_kernels = construct->directive->kind == DIRECTIVE_KERNELS;
  FOR_EACH(clause, construct->directive->clauses) {
    if (clause->kind != CLAUSE_REDUCTION) continue;
    int kept = 0;
    FOR_EACH(item, clause->items) {
      if (is_kernels || is_member(item)) hand_down(normalizer->arena, construct, clause, item);
      if (is_member(item)) {
        warn_of_member(normalizer, item);
        require_one_gang(normalizer, construct, item);
      } else {
        clause->items.items[kept++] = item;
      }
    }
    clause->items.count = kept;
    if (!is_kernels) continue;
    report_warning(normalizer->unit->diagnostics, clause->location,
                   "OpenACC does not allow 'reduction' on 'kernels'; it is applied to the loops");
    clause->kind = CLAUSE_COPY;
  }
  if (normalizer->unit->options->backend != BACKEND_MULTICORE)
    pass_bounds(normalizer->arena, construct);
}

/* Where fmax or fmin updates a variable, a NaN can only be its first value, and must give way. */
static bool is_given_to_fmax(Arena *arena, const Stmt *scope, Variable *variable) {
  ExprList calls = find_expressions(arena, scope, EXPR_CALL);
  FOR_EACH(call, calls) {
    LibraryFunction library;
    if (find_library_function(arena, call->function, &library) && library.reduction &&
        mentions(call, variable_expr(arena, variable)))
      return true;
  }
  return false;
}

/* A NaN that an update such as MAX(e, x) has left in a thread's part must reach the result, or a
 * solver that has diverged would look converged. */
static void keep_nans(Arena *arena, const Stmt *stmt) {
  const Stmt *scope = enclosing_compute(stmt) ? enclosing_compute(stmt) : function_body_of(stmt);
  Directive *directive = stmt->directive, rest = {0}, added = {0};
  FOR_EACH(clause, directive->clauses) {
    bool is_extreme = clause->reduction == OP_MAX || clause->reduction == OP_MIN;
    Clause sticky = *clause;
    sticky.reduction = clause->reduction == OP_MAX ? OP_STICKY_MAX : OP_STICKY_MIN;
    int kept = 0;
    FOR_EACH(item, clause->items) {
      Type *type = item->base.expr->type;
      if (is_extreme &&
          innermost_element(type->kind == TYPE_POINTER ? type->element : type)->kind ==
              TYPE_FLOAT &&
          !is_given_to_fmax(arena, scope, item->variable))
        add_reduction(arena, &added, &sticky, item);
      else
        clause->items.items[kept++] = item;
    }
    clause->items.count = kept;
    if (kept || !is_extreme) LIST_ADD(arena, rest.clauses, clause);
  }
  FOR_EACH(clause, added.clauses) LIST_ADD(arena, rest.clauses, clause);
  directive->clauses = rest.clauses;
}

void normalize_reductions(const Unit *unit) {
  FOR_EACH(function, unit->functions) {
    Normalizer normalizer = {unit, unit->arena, function};
    StmtList statements = all_statements(unit->arena, function->body);
    FOR_EACH(stmt, statements) {
      if (stmt->kind != STMT_FOR || !stmt->directive) continue;
      FOR_EACH(clause, stmt->directive->clauses)
        FOR_EACH(item, clause->items) {
          if (clause->kind == CLAUSE_REDUCTION && is_member(item))
            hand_up(unit->arena, stmt, clause, item);
        }
    }
    FOR_EACH(stmt, statements) {
      if (stmt->kind == STMT_FOR && stmt->directive)
        normalize_loop(&normalizer, stmt);
      else if (is_compute_directive(stmt->directive))
        normalize_construct(&normalizer, stmt);
    }
    FOR_EACH(stmt, statements) {
      if (find_clause(stmt->directive, CLAUSE_REDUCTION)) keep_nans(unit->arena, stmt);
    }
  }
}
