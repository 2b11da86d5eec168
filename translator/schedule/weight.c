#include "schedule/weight.h"

#include "analysis/syntax.h"
#include "ir/walk.h"
#include "schedule/parallel.h"

/* Weights, in expression nodes and in accesses to memory. */
enum {
  CALL_NODES = 10,
  TINY_NODES = 150,
  LIGHT_NODES = 900,
  TINY_ACCESSES = 8,
  LIGHT_ACCESSES = 30,
  MOST_UNROLLED_TRIPS = 9
};
static const int callee_nodes[] = {[WEIGHT_TINY] = 50, [WEIGHT_LIGHT] = 400, [WEIGHT_HEAVY] = 1000};

typedef struct {
  const Context *context;
  const Stmt *root;
  long nodes;
} Scales;

static bool count_node(void *count, Expr *expr) {
  *(int *)count += expr->kind == EXPR_CALL ? CALL_NODES : 1;
  return true;
}

/* Zero unless it is a loop that the device compiler unrolls: one of a few, constant trips. */
static int unrolled_trips(const Stmt *loop) {
  long long first, limit;
  if (loop->kind != STMT_FOR || !loop->form || !has_unit_step(loop) ||
      !constant_integer(loop->form->first, &first) ||
      !constant_integer(loop->form->limit, &limit) ||
      (loop->form->comparison != OP_LESS && loop->form->comparison != OP_LESS_EQUAL))
    return 0;
  double trips = (double)limit - (double)first + (loop->form->comparison == OP_LESS_EQUAL);
  return trips >= 1 && trips <= MOST_UNROLLED_TRIPS ? (int)trips : 0;
}

/* How often a statement runs for each run of `root`, as far as that can matter. */
static int repeats(const Stmt *stmt, const Stmt *root) {
  int count = 1;
  while (stmt != root && count <= LIGHT_NODES) {
    const Stmt *inner = stmt;
    stmt = stmt->parent;
    if (is_loop(stmt) && stmt->body == inner) count *= unrolled_trips(stmt);
  }
  return count;
}

/* A window that is only read is shared with neighbours. Loops that store measured slower in strips.
 */
static bool stores(const Context *context, const Stmt *loop) {
  AccessList accesses = accesses_in(context->analysis, loop);
  FOR_EACH(access, accesses) {
    if (access->is_write) return true;
  }
  return false;
}

static bool weigh(void *context, Stmt *stmt) {
  Scales *scales = context;
  int nodes = 0;
  if (is_loop(stmt) && (!unrolled_trips(stmt) || stores(scales->context, stmt)))
    scales->nodes += LIGHT_NODES + 1;
  if (scales->nodes > LIGHT_NODES) return false;
  walk_expr(&(Visitor){.expr = count_node, .context = &nodes}, stmt->expr);
  scales->nodes += (long)nodes * repeats(stmt, scales->root);
  return true;
}

Weight weight_of(const Context *context, const Stmt *stmt) {
  Scales scales = {.context = context, .root = stmt};
  walk_stmt(&(Visitor){.stmt = weigh, .context = &scales}, stmt);
  if (scales.nodes > LIGHT_NODES) return WEIGHT_HEAVY;
  bool has_loops = find_statements(context->arena, stmt, STMT_FOR).count;
  FOR_EACH(callee, usage_of(context->analysis, stmt)->callees) {
    if (has_loops || !callee->body || usage_of(context->analysis, callee->body)->callees.count)
      return WEIGHT_HEAVY;
    scales.nodes += callee_nodes[weight_of(context, callee->body)];
  }
  int accesses = 0;
  AccessList all = accesses_in(context->analysis, stmt);
  FOR_EACH(access, all) accesses += repeats(access->stmt, stmt);
  if (accesses <= TINY_ACCESSES && scales.nodes <= TINY_NODES && !has_loops) return WEIGHT_TINY;
  return accesses <= LIGHT_ACCESSES && scales.nodes <= LIGHT_NODES ? WEIGHT_LIGHT : WEIGHT_HEAVY;
}
