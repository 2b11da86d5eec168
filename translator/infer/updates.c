#include "infer/updates.h"

#include "analysis/algebra/bounds.h"
#include "analysis/reach/reach.h"
#include "analysis/uses/syntax.h"
#include "infer/scratch.h"
#include "ir/queries.h"
#include "ir/walk.h"

/* Whether a test of the index, such as `i == 0`, may leave the reference to one iteration. */
static bool is_singled_out(Algebra *algebra, const Loop *loop, const Reference *reference) {
  for (const Fact *fact = reference->facts; fact && fact != loop->facts; fact = fact->outer) {
    const Atom *atom = innermost_atom(fact->value);
    if (atom && atom == loop->counter &&
        is_nonnegative(algebra, fact, times(algebra, fact->value, -1)))
      return true;
  }
  return false;
}

/* The loop's own bounds are two facts about its counter. */
static bool tests_index(const Loop *loop, const Reference *reference) {
  int count = 0;
  for (const Fact *fact = reference->facts; fact && fact != loop->facts; fact = fact->outer)
    count += innermost_atom(fact->value) == loop->counter;
  return count > 2;
}

/* A flag may be tested before it is set, by any number of threads at once. */
static bool stores_constant(const Reference *reference) {
  const Expr *store = reference->access.stmt ? reference->access.stmt->expr : NULL;
  long long value;
  return store && store->kind == EXPR_ASSIGN && store->op == OP_NONE &&
         operand(store, 0) == reference->access.expr && constant_integer(operand(store, 1), &value);
}

static bool may_touch(Algebra *algebra, const Reference *reference, const Reference *write) {
  long start;
  return !is_constant(difference(algebra, reference->address->bytes, write->address->bytes),
                      &start) ||
         reference->size <= 0 || (start < write->size && -start < reference->size);
}

static bool is_one_place(const Loop *loop, const Address *address) {
  const Atom *atom = innermost_atom(address->bytes);
  return address->bytes && (!atom || !atom->loop || atom->loop->depth < loop->depth);
}

/* `references` are all that the loop makes to one variable's data, in order. */
static void add_updates(Trace *trace, const Loop *loop, ReferenceList references,
                        UpdateList *updates) {
  Jumps jumps = jumps_of(trace);
  FOR_EACH(write, references) {
    const Address *address = write->address;
    if (!write->access.is_write || !is_arithmetic(write->access.expr->type) ||
        write->access.expr->kind == EXPR_CALL)
      continue;
    bool is_swept = write->access.is_read && is_same_in_every_iteration(trace, loop, write);
    if (!is_one_place(loop, address) && !is_swept) continue;
    const Reference *first = NULL;
    bool is_read = false, is_atomic = false;
    FOR_EACH(other, references) {
      if (!may_touch(&trace->algebra, other, write)) continue;
      if (!first) first = other;
      is_read |= other->access.is_read;
      is_atomic |= other->access.is_atomic;
    }
    if (!first || is_atomic) continue;
    Update update = {write->access.expr, address->variable,
                     address->root == ROOT_TARGET || address->variable->type->kind == TYPE_ARRAY,
                     !is_read && (!is_made_throughout(&jumps, write) || tests_index(loop, write)),
                     address->home != NULL};
    bool is_recurrence = first->access.is_read && first->access.expr->kind != EXPR_CALL &&
                         same_polynomial(first->address->bytes, address->bytes) &&
                         !stores_constant(write) && !is_singled_out(&trace->algebra, loop, write);
    if (!update.is_flag && !is_recurrence) continue;
    LIST_ADD(trace->algebra.arena, *updates, update);
    if (is_recurrence) return;
  }
}

typedef struct {
  const Variable *variable;
  const Expr *store;
} StoreSearch;

static bool find_first_store(void *context, Expr *expr) {
  StoreSearch *search = context;
  if (!search->store && (expr->kind == EXPR_ASSIGN || expr->kind == EXPR_INCREMENT) &&
      enclosing_variable(operand(expr, 0)) == search->variable)
    search->store = expr;
  return !search->store;
}

static const Expr *first_store(const Stmt *loop, const Variable *variable) {
  StoreSearch search = {.variable = variable};
  walk_stmt(&(Visitor){.expr = find_first_store, .context = &search}, loop->body);
  return search.store;
}

/* The trace has no references to a struct of scalars. */
static const Expr *updated_member(Arena *arena, const Stmt *loop, const Variable *variable) {
  const Expr *store = first_store(loop, variable);
  if (!store) return NULL;
  long long value;
  bool is_plain_store = store->kind == EXPR_ASSIGN && store->op == OP_NONE;
  if (is_plain_store && constant_integer(operand(store, 1), &value)) return NULL;
  bool is_read_first = !is_plain_store || mentions(operand(store, 1), operand(store, 0));
  FOR_EACH(stmt, loop->body->statements) {
    is_read_first |= stmt->span.end <= store->location.offset && stmt->expr &&
                     mentions(stmt->expr, operand(store, 0));
  }
  StmtList tests = find_statements(arena, loop->body, STMT_IF);
  FOR_EACH(test, tests) {
    if (store->location.offset < test->span.begin || store->location.offset >= test->span.end)
      continue;
    const Expr *condition = without_conversions(test->expr);
    if ((condition->op == OP_EQUAL || condition->op == OP_NOT) &&
        is_variable(without_conversions(operand(condition, 0)), loop->form->index))
      return NULL;
    is_read_first |= mentions(condition, operand(store, 0));
  }
  return is_read_first ? operand(store, 0) : NULL;
}

/* Uses of a scalar by its name may be missing from the trace, as in `seed = i; next(&seed)`. */
static bool is_known_by_name(const Stmt *loop, const Usage *usage, const Variable *variable) {
  const Use *use = find_use(usage, variable);
  if (!use || !is_plain(variable->type)) return false;
  const Expr *store = first_store(loop, variable);
  return (!use->is_address_taken && !LIST_HAS(usage->globals, variable)) ||
         (store && store->kind == EXPR_ASSIGN && store->op == OP_NONE);
}

UpdateList shared_updates(Arena *arena, Analysis *analysis, const Stmt *stmt) {
  UpdateList updates = {0};
  const LoopScalars *scalars = loop_scalars(analysis, stmt);
  const Usage *usage = usage_of(analysis, stmt);
  FOR_EACH(variable, scalars->carried) {
    if (variable->type->kind != TYPE_RECORD || find_use(usage, variable)->is_address_taken)
      continue;
    const Expr *member = updated_member(arena, stmt, variable);
    if (member) LIST_ADD(arena, updates, {.place = member, .variable = variable});
  }
  Trace *trace = trace_of(analysis, stmt);
  const Loop *loop = map_get(&trace->loops, stmt);
  if (!loop || trace->has_side_entry) return updates;
  VariableList variables = {0};
  Map by_variable = {0};
  for (int i = loop->first_reference; i < loop->end_reference; i++) {
    Reference *reference = trace->references.items[i];
    const Address *address = reference->address;
    Variable *variable = address->variable;
    if (address->root == ROOT_OPAQUE || (address->home && address->home->depth >= loop->depth))
      continue;
    ReferenceList *references = map_get(&by_variable, variable);
    if (!references) {
      map_put(arena, &by_variable, variable, references = NEW(arena, ReferenceList, 0));
      LIST_ADD(arena, variables, variable);
    }
    LIST_ADD(arena, *references, reference);
  }
  FOR_EACH(variable, variables) {
    ReferenceList *references = map_get(&by_variable, variable);
    if (references->items[0]->address->root != ROOT_STORAGE ||
        !is_known_by_name(stmt, usage, variable))
      add_updates(trace, loop, *references, &updates);
  }
  return updates;
}
