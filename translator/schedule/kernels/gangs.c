#include "schedule/kernels/gangs.h"

#include "ir/library.h"
#include "ir/walk.h"
#include "plan/loops/nests.h"
#include "resolve/scope.h"
#include "schedule/kernels/kernels.h"

static bool shares_out_to_gangs(const Context *context, const Stmt *body, FunctionList *seen) {
  StmtList loops = find_statements(context->arena, body, STMT_FOR);
  FOR_EACH(loop, loops) {
    if (is_gang_loop(loop)) return true;
  }
  ExprList calls = find_expressions(context->arena, body, EXPR_CALL);
  FOR_EACH(call, calls) {
    Function *callee = device_callee(call);
    if (!(call_level(call) & LEVEL_GANG) || LIST_HAS(*seen, callee)) continue;
    LIST_ADD(context->arena, *seen, callee);
    if (!callee->body || shares_out_to_gangs(context, callee->body, seen)) return true;
  }
  return false;
}

typedef struct {
  const Context *context;
  FunctionList seen;
  bool has_effect;
} RoutineSearch;

static bool skip_gang_loop(void *context, Stmt *stmt) {
  (void)context;
  return !is_gang_loop(stmt);
}

/* Looks for writes through pointers in the parts of gang routines that every gang runs. */
static bool note_routine_effect(void *context, Expr *expr) {
  RoutineSearch *search = context;
  if (expr->kind == EXPR_CALL && call_level(expr) & LEVEL_GANG) {
    Function *callee = device_callee(expr);
    if (LIST_HAS(search->seen, callee)) return true;
    LIST_ADD(search->context->arena, search->seen, callee);
    walk_stmt(&(Visitor){skip_gang_loop, note_routine_effect, search}, callee->body);
  } else if (expr->kind == EXPR_CALL) {
    const Usage *usage = usage_of_expr(search->context->analysis, expr);
    search->has_effect |= usage->writes_indirectly || usage->has_ordered_effect;
  } else if (expr->kind == EXPR_ASSIGN || expr->kind == EXPR_INCREMENT) {
    const Variable *target = enclosing_variable(operand(expr, 0));
    search->has_effect |= !target || is_resident(search->context, target);
  }
  return true;
}

/* A gang loop, or a statement or a full expression outside those. */
typedef struct {
  const Stmt *stmt;
  const Expr *expr; /* Null for the whole statement. */
  const Usage *usage;
  bool is_gang_loop;
  bool is_shared_out; /* That, or it calls a gang routine. */
  bool is_repeated;
} Piece;

typedef LIST(Piece) PieceList;

static bool calls_gang_routine(const Context *context, const Expr *expr) {
  ExprList calls = find_subexpressions(context->arena, expr, EXPR_CALL);
  FOR_EACH(call, calls) {
    if (call_level(call) & LEVEL_GANG) return true;
  }
  return false;
}

static void list_pieces(const Context *context, const Code *code, const Stmt *stmt,
                        bool is_repeated, PieceList *pieces) {
  if (!stmt) return;
  const LoopPlan *plan = map_get(&code->loops, stmt);
  bool is_spread = plan && plan->levels & LEVEL_GANG;
  if (is_spread || stmt->kind == STMT_EXPRESSION || stmt->kind == STMT_ATOMIC ||
      stmt->kind == STMT_DECLARE) {
    LIST_ADD(context->arena, *pieces,
             (Piece){stmt, NULL, usage_of(context->analysis, stmt), is_spread,
                     is_spread || called_levels(context, stmt) & LEVEL_GANG, is_repeated});
    return;
  }
  FOR_EACH(child, stmt->statements) list_pieces(context, code, child, is_repeated, pieces);
  is_repeated |= stmt->kind == STMT_FOR || stmt->kind == STMT_WHILE || stmt->kind == STMT_DO;
  const Expr *header[] = {stmt->expr, stmt->step};
  for (int i = 0; i < COUNT_OF(header); i++)
    if (header[i])
      LIST_ADD(context->arena, *pieces,
               (Piece){stmt, header[i], usage_of_expr(context->analysis, header[i]), false,
                       calls_gang_routine(context, header[i]), is_repeated});
  list_pieces(context, code, stmt->body, is_repeated, pieces);
  list_pieces(context, code, stmt->otherwise, is_repeated, pieces);
}

static bool changes_shared_data(const Context *context, const Use *use) {
  return !gang_storage_item(context, use->variable) &&
         (use->is_target_written || (use->is_written && is_resident(context, use->variable)));
}

/* Whether it would change shared data once for each gang. */
static bool has_redundant_effect(const Context *context, Piece piece) {
  if (piece.is_gang_loop) return false;
  if (piece.is_shared_out) {
    RoutineSearch search = {.context = context};
    Visitor visitor = {skip_gang_loop, note_routine_effect, &search};
    piece.expr ? walk_expr(&visitor, piece.expr) : walk_stmt(&visitor, piece.stmt);
    return search.has_effect;
  }
  FOR_EACH(use, piece.usage->uses) {
    if (changes_shared_data(context, use)) return true;
  }
  return piece.usage->writes_unnamed_memory || piece.usage->has_ordered_effect;
}

static bool reduces(const Context *context, Piece piece, const Variable *variable) {
  if (find_item(context->scope->directive, CLAUSE_REDUCTION, variable, NULL)) return true;
  return piece.is_gang_loop && is_reduced_by(context, piece.stmt, variable);
}

/* A pointer that the region has aimed before the piece runs. */
static bool is_aimed_earlier(const Context *context, const Use *use) {
  return use->variable->type->kind == TYPE_POINTER && !use->is_written &&
         find_use(usage_of(context->analysis, context->scope), use->variable)->is_written;
}

static bool may_touch(const Context *context, const Use *use, const Use *write) {
  bool is_shared = is_resident(context, use->variable) && (use->is_read || use->is_written);
  if (!is_shared && !use->is_target_read && !use->is_target_written) return false;
  return use->variable == write->variable ||
         ((is_aimed_earlier(context, use) || is_aimed_earlier(context, write)) &&
          may_alias(context->analysis, context->scope, use->variable, write->variable));
}

/* Whether the other piece touches what the gangs write, or reduce, between them in `shared`. */
static bool depends_on(const Context *context, Piece other, Piece shared) {
  VariableList outer =
      free_variables(context->program, shared.stmt, directive_shadows, context->arena);
  FOR_EACH(write, shared.usage->uses) {
    const Variable *variable = write->variable;
    if (!LIST_HAS(outer, variable)) continue;
    if (reduces(context, shared, variable)) {
      const Use *use = find_use(other.usage, variable);
      if (use && (use->is_read || use->is_target_read) && !reduces(context, other, variable))
        return true;
    } else if (changes_shared_data(context, write)) {
      FOR_EACH(use, other.usage->uses) {
        if (!(use->is_atomic_target && write->is_atomic_target) && may_touch(context, use, write))
          return true;
      }
    }
  }
  return shared.usage->writes_unnamed_memory && other.usage->reads_unnamed_memory;
}

static bool may_be_gone_back_to(const Context *context, const Stmt *stmt) {
  StmtList jumps = find_statements(context->arena, context->scope, STMT_GOTO);
  FOR_EACH(jump, jumps) {
    if (jump->span.begin >= stmt->span.end) return true;
  }
  return false;
}

/* Whether the region needs its gangs to wait for each other, as they do where it is divided. */
static bool needs_barrier(const Context *context, PieceList pieces) {
  FOR_EACH(shared, pieces) {
    if (!shared.is_shared_out) continue;
    bool is_repeated = shared.is_repeated || may_be_gone_back_to(context, shared.stmt);
    FOR_EACH(other, pieces) {
      if ((other_index != shared_index || is_repeated) && depends_on(context, other, shared))
        return true;
    }
  }
  return false;
}

static void plan_gangs(const Context *context, Launch *launch, bool has_gangs) {
  launch->variants.count = 0;
  plan_general_launch(
      context, launch,
      (CodeRequest){.available = has_gangs ? LEVEL_GANG : 0, .is_whole_region = true});
}

/* The number of gangs is the program's if it gives one. Otherwise it is many, unless code outside
 * the gang loops would then change shared data many times, or a gang would need another's work. */
void plan_whole_region(const Context *context, Launch *launch) {
  const Stmt *body = context->scope->body;
  bool is_parallel_construct = context->scope->directive->kind == DIRECTIVE_PARALLEL;
  const Clause *asked =
      is_parallel_construct ? find_clause(context->scope->directive, CLAUSE_NUM_GANGS) : NULL;
  ExprList gangs = {0};
  if (asked)
    FOR_EACH(value, asked->values)
      LIST_ADD(context->arena, gangs, clause_value(context, value.expr));
  bool has_gangs =
      asked ? !asks_for_one(context->scope->directive, CLAUSE_NUM_GANGS)
            : is_parallel_construct && shares_out_to_gangs(context, body, &(FunctionList){0});
  plan_gangs(context, launch, has_gangs);
  PieceList pieces = {0};
  bool repeats_effects = false;
  if (has_gangs)
    list_pieces(context, &launch->variants.items[0].kernel->code, body, false, &pieces);
  FOR_EACH(piece, pieces) repeats_effects |= has_redundant_effect(context, piece);
  if (!asked && (repeats_effects || needs_barrier(context, pieces)))
    plan_gangs(context, launch, has_gangs = false);
  if (repeats_effects && asked &&
      (usage_of(context->analysis, body)->has_ordered_effect ||
       find_clause(context->scope->directive, CLAUSE_REDUCTION)))
    context->region->unverifiable = "each of its gangs repeats an update that the host does once";
  FOR_EACH(variant, launch->variants) {
    variant.kernel->gangs = has_gangs ? gangs : (ExprList){0};
    variant.kernel->has_many_gangs = has_gangs && !asked;
  }
}
