/* A sum reduction on an array of integers, of which each iteration touches a few elements, becomes
 * atomic additions. Those give the same totals, and need no copy of the array in each thread. So
 * does a histogram under `kernels`, which would otherwise run in order. */
#include "ir/queries.h"
#include "ir/walk.h"
#include "plan/loops/nests.h"
#include "transform/nests/nest_steps.h"
#include "transform/regions/transform.h"

static bool adds_to(const Context *context, const Stmt *stmt, const Variable *array) {
  const Expr *update = stmt->expr;
  if ((update->kind != EXPR_ASSIGN && update->kind != EXPR_INCREMENT) ||
      (update->op != OP_ADD && update->op != OP_SUBTRACT))
    return false;
  const Expr *target = operand(update, 0);
  bool is_listed = stmt->parent->kind == STMT_FOR && stmt->parent->body != stmt;
  const Stmt *holder = stmt->parent->kind == STMT_BLOCK ? stmt->parent->parent : stmt->parent;
  return target->kind == EXPR_SUBSCRIPT && root_variable(target) == array &&
         target->type->kind == TYPE_INTEGER && target->type->size <= long_type()->size &&
         !is_listed && holder->kind != STMT_ATOMIC && is_repeatable(context, target) &&
         (update->kind == EXPR_INCREMENT || is_integer(operand(update, 1)->type));
}

/* None unless they are all that the loop does with the array. */
static StmtList additions_to(const NestEdit *edit, const Variable *array) {
  Arena *arena = edit->arena;
  const Stmt *loop = edit->version->loop;
  StmtList statements = find_statements(arena, loop, STMT_EXPRESSION), additions = {0};
  FOR_EACH(stmt, statements) {
    if (adds_to(edit->context, stmt, array)) LIST_ADD(arena, additions, stmt);
  }
  int mentions = count_names(arena, loop, array);
  StmtList inner_loops = find_statements(arena, loop->body, STMT_FOR);
  FOR_EACH(inner, inner_loops)
    mentions += !!find_item(inner->directive, CLAUSE_PRIVATE, array, NULL);
  return mentions == additions.count ? additions : (StmtList){0};
}

static void make_atomic(Arena *arena, Stmt *stmt) {
  Expr *update = stmt->expr, *target = operand(update, 0);
  Expr *term = update->kind == EXPR_ASSIGN ? operand(update, 1)
               : target->type->size < int_type()->size
                   ? integer_expr(arena, int_type(), 1)
                   : converted_expr(arena, target->type, integer_expr(arena, int_type(), 1));
  stmt->body = arena_copy(arena, stmt, sizeof *stmt);
  stmt->body->parent = stmt;
  stmt->kind = STMT_ATOMIC;
  stmt->expr = NULL;
  stmt->atomic = NEW(arena, Atomic, .kind = CLAUSE_UPDATE, .target = target, .op = update->op,
                     .operand = term);
  stmt->directive = NEW(arena, Directive, .kind = DIRECTIVE_ATOMIC, .name = "atomic",
                        .text = "#pragma acc atomic", .location = stmt->location);
}

bool make_counts_atomic(const NestEdit *edit) {
  const Context *context = edit->context;
  FOR_EACH(reduction, loop_scalars(context->analysis, edit->original)->reductions) {
    const Variable *array = reduction.variable;
    if (reduction.op != OP_ADD || !array->type->element || !reduction.item ||
        reduction.item->base.expr->kind != EXPR_VARIABLE || gang_storage_item(context, array))
      continue;
    StmtList additions = additions_to(edit, array);
    if (!additions.count) continue;
    FOR_EACH(addition, additions) make_atomic(edit->arena, addition);
    StmtList loops = find_statements(edit->arena, edit->version->loop, STMT_FOR);
    FOR_EACH(loop, loops) {
      if (loop->directive)
        loop->directive = without_item(edit->arena, loop->directive, CLAUSE_REDUCTION, array);
    }
    NOTE_STEP(edit,
              "counted: the tuned kernel adds to '%s' atomically, with no copy for each thread",
              array->name);
    return true;
  }
  return false;
}

/* Histograms under `kernels` */

/* Null if some loop around the statement is parallel already, or has a clause that says more. */
static const Stmt *ordered_loop_around(Analysis *analysis, const Stmt *stmt, const Stmt *root) {
  const Stmt *innermost = NULL;
  for (; stmt != root; stmt = stmt->parent) {
    if (stmt->kind != STMT_FOR) continue;
    const Directive *directive = covering_directive(stmt);
    static const ClauseKind kinds[] = {CLAUSE_SEQ, CLAUSE_INDEPENDENT, CLAUSE_PRIVATE,
                                       CLAUSE_REDUCTION};
    for (int i = 0; i < COUNT_OF(kinds); i++)
      if (find_clause(directive, kinds[i])) return NULL;
    /* The user's own atomics would no longer be seen to depend on the counts. */
    if (usage_of(analysis, stmt)->has_ordered_effect) return NULL;
    if (!stmt->form || (directive && directive->is_from_parallel) ||
        loop_dependence(analysis, stmt)->verdict == INDEPENDENT)
      return NULL;
    if (!innermost) innermost = stmt;
  }
  return innermost;
}

/* The loop in which an access is a count in a place that the data choose, or null. */
static const Stmt *counting_loop(const Version *version, const Stmt *source, const Access *access) {
  Analysis *analysis = version->program->analysis;
  const Stmt *stmt = access->stmt;
  const Capture *capture = access->base ? find_capture(version->region, access->base) : NULL;
  if (!access->is_write || !capture || stmt->kind != STMT_EXPRESSION ||
      (capture->passing != PASS_OBJECT && capture->passing != PASS_POINTER) ||
      !adds_to(&(Context){.analysis = analysis, .arena = version->arena}, stmt, access->base) ||
      operand(stmt->expr, 0) != access->expr || access->expr->type->size < int_type()->size ||
      access->expr->type->is_volatile || may_be_unaligned(access->expr))
    return NULL;
  const Stmt *loop = ordered_loop_around(analysis, stmt, source);
  return loop && access_stride(analysis, access, loop) == STRIDE_IRREGULAR ? loop : NULL;
}

const Stmt *count_histograms(Version *version, const Stmt *source) {
  Analysis *analysis = version->program->analysis;
  Arena *arena = version->arena;
  if (source->directive->kind != DIRECTIVE_KERNELS) return source;
  Map copies = {0};
  Stmt *construct = NULL;
  StmtList loops = {0};
  AccessList accesses = accesses_in(analysis, source);
  FOR_EACH(access, accesses) {
    const Stmt *loop = counting_loop(version, source, access);
    if (!loop) continue;
    if (!construct) construct = copy_construct(arena, source, &copies);
    make_atomic(arena, map_get(&copies, access->stmt));
    LIST_ADD_ONCE(arena, loops, (Stmt *)map_get(&copies, loop));
  }
  if (!construct) return source;
  finish_construct(version->program, version->region, construct);
  FOR_EACH(loop, loops) {
    if (loop_dependence(analysis, loop)->verdict != INDEPENDENT) return source;
  }
  FOR_EACH(loop, loops)
    note_step(version, loop->location, "counted: its additions to integers are made atomic");
  return construct;
}
