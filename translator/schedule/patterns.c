#include "schedule/patterns.h"

#include "ir/library.h"
#include "ir/queries.h"
#include "ir/walk.h"
#include "schedule/parameters.h"
#include "schedule/weight.h"

enum { WIDEST_ACCESS = 16, TINY_STRIP = 8, LIGHT_STRIP = 4 };

bool can_load_early(const Candidate *candidate, const Access *access, const Stmt *stmt,
                    VariableList indices) {
  const Context *context = candidate->context;
  const Stmt *outermost = candidate->flat->top->nest.loops.items[0];
  const Parameter *base = access->base ? find_parameter(candidate->flat, access->base) : NULL;
  if (!base || access->is_write) return false;
  if (candidate->are_arrays_apart && (!base->is_read_only || access->is_through_loaded_pointer))
    return false;
  if (access->expr->type->is_volatile || !is_arithmetic(access->expr->type) ||
      access->expr->type->alignment > 8)
    return false;
  if ((stmt->kind != STMT_EXPRESSION && stmt->kind != STMT_DECLARE) || !stmt->expr ||
      !is_always_evaluated(stmt->expr, access->expr) || !is_repeatable(context, access->expr))
    return false;
  FOR_EACH(use, usage_of_expr(context->analysis, access->expr)->uses) {
    const Use *in_nest = find_use(usage_of(context->analysis, outermost), use->variable);
    bool is_changed = in_nest->is_written || in_nest->is_declared_here ||
                      (in_nest->is_target_written && candidate->are_arrays_apart);
    if (is_changed && !LIST_HAS(indices, use->variable)) return false;
  }
  return true;
}

static void move_loop(Arena *arena, Nest *nest, int from, int to) {
  Stmt **order = arena_copy(arena, nest->order.items, (size_t)nest->order.count * sizeof *order);
  Stmt *moved = order[from];
  for (int at = from; at < to; at++) order[at] = order[at + 1];
  order[to] = moved;
  nest->order = (StmtList){order, nest->order.count, nest->order.count};
}

/* Loads can cross over in a tile and stores cannot, so the stores choose the lanes. */
static void order_by_stores(const Context *context, Nest *nest) {
  int gain = 0, lanes = nest->order.count - 1;
  AccessList accesses = accesses_in(context->analysis, nest->body);
  FOR_EACH(access, accesses) {
    if (!access->is_write) continue;
    gain += access_stride(context->analysis, access, nest->order.items[lanes - 1]) == STRIDE_UNIT;
    gain -= access_stride(context->analysis, access, nest->order.items[lanes]) == STRIDE_UNIT;
  }
  if (gain > 0) move_loop(context->arena, nest, lanes - 1, lanes);
}

static bool stores_before_its_loads_end(const Context *context, const Stmt *stmt) {
  if (stmt->kind != STMT_EXPRESSION && stmt->kind != STMT_DECLARE) return true;
  if (!stmt->expr || stmt->expr->kind != EXPR_ASSIGN) return !is_repeatable(context, stmt->expr);
  return !is_repeatable(context, operand(stmt->expr, 0)) ||
         !is_repeatable(context, operand(stmt->expr, 1));
}

/* Where arrays may overlap, an iteration's own store could change what it loads later. */
static StmtList loading_statements(const Candidate *candidate, const Nest *nest) {
  const Context *context = candidate->context;
  StmtList contents = contents_of(context->arena, nest->body);
  FOR_EACH(stmt, contents) {
    if (candidate->are_arrays_apart) break;
    if (stores_before_its_loads_end(context, stmt))
      contents.count = stmt_index;
    else if (stmt->kind == STMT_EXPRESSION)
      contents.count = stmt_index + 1;
  }
  return contents;
}

/* Only the first, since one tile is all that shared memory has room for at full occupancy. */
static ExprList crossing_load(const Candidate *candidate, const Nest *nest, const Stmt *rows) {
  const Context *context = candidate->context;
  ExprGroups loads = {0};
  VariableList indices = {0};
  FOR_EACH(loop, nest->loops) LIST_ADD(context->arena, indices, loop->form->index);
  StmtList statements = loading_statements(candidate, nest);
  FOR_EACH(stmt, statements) {
    AccessList accesses = accesses_in(context->analysis, stmt);
    FOR_EACH(access, accesses) {
      if (access_stride(context->analysis, access, LIST_LAST(nest->order)) == STRIDE_LARGE &&
          access_stride(context->analysis, access, rows) == STRIDE_UNIT &&
          can_load_early(candidate, access, stmt, indices))
        add_to_group(context->arena, &loads, access->expr);
    }
  }
  return loads.count ? loads.items[0] : (ExprList){0};
}

ExprList match_transposition(const Candidate *candidate, Nest *nest) {
  const Context *context = candidate->context;
  int rows = nest->loops.count - 2;
  Weight heaviest = rows ? WEIGHT_TINY : WEIGHT_LIGHT;
  if (rows < 0 || has_crossing_jump(context, nest->body) ||
      weight_of(context, nest->body) > heaviest)
    return (ExprList){0};
  order_by_stores(context, nest);
  for (int at = rows; at >= 0; at--) {
    ExprList load = crossing_load(candidate, nest, nest->order.items[at]);
    if (!load.count) continue;
    move_loop(context->arena, nest, at, rows);
    return load;
  }
  return (ExprList){0};
}

static bool is_plain_element(const Access *access, const Variable *index) {
  const Expr *expr = access->expr;
  if (expr->kind != EXPR_SUBSCRIPT || !is_arithmetic(expr->type)) return false;
  const Expr *base = without_conversions(operand(expr, 0)),
             *subscript = without_conversions(operand(expr, 1));
  return base->kind == EXPR_VARIABLE && subscript->kind == EXPR_VARIABLE &&
         subscript->variable == index;
}

static bool is_conditional(const Stmt *stmt, const Stmt *loop) {
  while (stmt != loop && stmt->kind != STMT_IF) stmt = stmt->parent;
  return stmt != loop;
}

/* Consecutive iterations in one thread pay only if all that streams can be moved 16 bytes at once.
 */
static int match_packs(const Context *context, const Kernel *flat, VariableList *aligned) {
  const Stmt *loop = flat->top->nest.loops.items[0];
  long widest = 0;
  AccessList accesses = accesses_in(context->analysis, loop->body);
  FOR_EACH(access, accesses) {
    if (access_stride(context->analysis, access, loop) != STRIDE_UNIT) continue;
    if (!is_plain_element(access, loop->form->index) || !find_parameter(flat, access->base) ||
        (access->is_write && is_conditional(access->stmt, loop)))
      return 0;
    LIST_ADD_ONCE(context->arena, *aligned, access->base);
    if (access->expr->type->size > widest) widest = access->expr->type->size;
  }
  return widest && widest < WIDEST_ACCESS ? (int)(WIDEST_ACCESS / widest) : 0;
}

int match_tiles(const Context *context, const Kernel *flat, VariableList *aligned) {
  const Nest *nest = &flat->top->nest;
  Weight weight = weight_of(context, nest->body);
  if (weight == WEIGHT_HEAVY || nest->loops.count > 3) return 0;
  if (nest->loops.count > 1)
    return (weight == WEIGHT_TINY ? TINY_STRIP : LIGHT_STRIP) * (nest->loops.count - 1);
  return weight == WEIGHT_TINY ? match_packs(context, flat, aligned) : 0;
}

static bool is_plain_number(const Type *type) {
  return type->kind == TYPE_INTEGER || (type->kind == TYPE_FLOAT && !is_long_double(type));
}

const Stmt *match_last_store(const Context *context, const Nest *nest) {
  StmtList contents = contents_of(context->arena, nest->body);
  const Stmt *last = contents.count ? LIST_LAST(contents) : NULL;
  if (!last || last->kind != STMT_EXPRESSION || last->expr->kind != EXPR_ASSIGN ||
      last->expr->op > OP_DIVIDE || has_crossing_jump(context, nest->body))
    return NULL;
  const Expr *target = operand(last->expr, 0);
  if (target->kind != EXPR_SUBSCRIPT || target->type->is_volatile || may_be_unaligned(target) ||
      !is_plain_number(target->type) || !is_plain_number(operand(last->expr, 1)->type) ||
      !is_repeatable(context, target))
    return NULL;
  /* An update reads its target after any call in its operand, which may store there. */
  if (last->expr->op && usage_of_expr(context->analysis, operand(last->expr, 1))->writes_indirectly)
    return NULL;
  /* A pointer could then lead to a variable that ends with the iteration. */
  const Usage *usage = usage_of(context->analysis, nest->loops.items[0]);
  FOR_EACH(use, usage->uses) {
    if (use->is_address_taken) return NULL;
  }
  AccessList accesses = accesses_in(context->analysis, last);
  FOR_EACH(access, accesses) {
    if (access->expr == target)
      return access->is_through_loaded_pointer && !usage->has_ordered_effect ? last : NULL;
  }
  return NULL;
}

/* Adding a block's sum must give what adding its terms would. */
static bool is_plain_addition(const Atomic *atomic) {
  const Type *type = atomic->target->type;
  if (atomic->kind != CLAUSE_UPDATE || (type->size != 4 && type->size != 8)) return false;
  if (atomic->op != OP_ADD && (atomic->op != OP_SUBTRACT || atomic->is_reversed)) return false;
  return type->kind == TYPE_INTEGER ? is_integer(atomic->operand->type) : type->kind == TYPE_FLOAT;
}

static bool is_only_added_to(const Context *context, const Stmt *loop, const Variable *variable) {
  int other_uses = count_names(context->arena, loop, variable);
  StmtList atomics = find_statements(context->arena, loop, STMT_ATOMIC);
  FOR_EACH(stmt, atomics) {
    if (root_variable(stmt->atomic->target) != variable) continue;
    if (!is_plain_addition(stmt->atomic)) return false;
    other_uses -= count_names(context->arena, stmt, variable);
    if (find_use(usage_of_expr(context->analysis, stmt->atomic->operand), variable)) return false;
    int in_target = 0;
    ExprList names = find_subexpressions(context->arena, stmt->atomic->target, EXPR_VARIABLE);
    FOR_EACH(name, names) in_target += name->variable == variable;
    if (in_target != 1) return false;
  }
  return !other_uses;
}

Variable *match_bins(const Context *context, const Kernel *flat) {
  const Stmt *loop = flat->top->nest.loops.items[0];
  StmtList atomics = find_statements(context->arena, loop, STMT_ATOMIC);
  FOR_EACH(stmt, atomics) {
    Variable *variable = root_variable(stmt->atomic->target);
    const Capture *capture = variable ? find_capture(context->region, variable) : NULL;
    if (!capture || capture->argument < 0 || !find_parameter(flat, variable) ||
        gang_storage_item(context, variable) || map_get(&flat->code.private_atomics, stmt))
      continue;
    /* In *(offset + counts), the root is not where the target lies. */
    if (variable->type->kind != TYPE_POINTER &&
        enclosing_variable(stmt->atomic->target) != variable)
      continue;
    Type *type = variable->type->kind == TYPE_POINTER ? variable->type->element : variable->type;
    const Type *bin = innermost_element(type);
    if (!bin->is_volatile && same_type(bin, stmt->atomic->target->type) &&
        is_only_added_to(context, loop, variable))
      return variable;
  }
  return NULL;
}
