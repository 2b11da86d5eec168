/* A reference is certain if it is made throughout a box: its address is linear in the
 * counters of its loops, each test around it bounds one counter by host values, and no jump can
 * skip it. The bounds that reach.c finds for such a reference are attained. */
#include "analysis/reach/coverage.h"

#include "analysis/algebra/bounds.h"
#include "analysis/algebra/host_values.h"
#include "analysis/cache.h"
#include "analysis/reach/reach.h"
#include "analysis/uses/syntax.h"
#include "ir/walk.h"

/* The one counter among a term's atoms. False if it has several, or anything else that varies. */
static bool find_counter(const Term *term, Atom **counter) {
  *counter = NULL;
  for (int i = 0; i < term->degree; i++) {
    if (term->atoms[i]->is_host_value) continue;
    if (*counter || term->atoms[i]->kind != ATOM_COUNTER) return false;
    *counter = term->atoms[i];
  }
  return true;
}

static bool is_linear(const Polynomial *value) {
  Atom *counter;
  for (int i = 0; value && i < value->count; i++)
    if (!find_counter(&value->terms[i], &counter)) return false;
  return value != NULL;
}

static bool bounds_one_counter(const Polynomial *fact) {
  int counters = 0;
  for (int i = 0; fact && i < fact->count; i++) {
    const Term *term = &fact->terms[i];
    Atom *counter;
    if (!find_counter(term, &counter)) return false;
    if (counter && (term->degree > 1 || term->coefficient > 1 || counters++)) return false;
  }
  return fact != NULL;
}

static bool note_jump(void *context, Stmt *stmt) {
  Jumps *jumps = context;
  jumps->is_anywhere |= stmt->kind == STMT_GOTO;
  if (stmt->kind == STMT_BREAK || stmt->kind == STMT_CONTINUE)
    map_put(jumps->arena, &jumps->targets, jump_target(stmt), stmt);
  return true;
}

static bool note_callee_jump(void *context, Stmt *stmt) {
  Jumps *jumps = context;
  const Stmt *block = stmt->parent;
  bool ends_body = block && !block->parent && LIST_LAST(block->statements) == stmt;
  jumps->is_in_callee |= stmt->kind == STMT_GOTO || stmt->kind == STMT_BREAK ||
                         stmt->kind == STMT_CONTINUE || (stmt->kind == STMT_RETURN && !ends_body);
  return true;
}

Jumps jumps_of(const Trace *trace) {
  const Jumps *known = map_get(&trace->analysis->jumps, trace);
  if (known) return *known;
  Jumps jumps = {.arena = trace->analysis->arena, .root = trace->root};
  walk_stmt(&(Visitor){.stmt = note_jump, .context = &jumps}, trace->root);
  FOR_EACH(callee, trace->usage->callees) LIST_ADD(jumps.arena, jumps.callees, callee);
  FOR_EACH(callee, jumps.callees) {
    if (!callee->body) continue;
    walk_stmt(&(Visitor){.stmt = note_callee_jump, .context = &jumps}, callee->body);
    FOR_EACH(next, usage_of(trace->analysis, callee->body)->callees)
      LIST_ADD_ONCE(jumps.arena, jumps.callees, next);
  }
  map_put(jumps.arena, &trace->analysis->jumps, trace,
          arena_copy(jumps.arena, &jumps, sizeof jumps));
  return jumps;
}

bool may_be_jumped_over(const Jumps *jumps, const Reference *reference) {
  size_t offset = reference->access.expr->location.offset;
  Span span = (is_compute_construct(jumps->root) ? jumps->root->body : jumps->root)->span;
  if (jumps->is_anywhere || (jumps->is_in_callee && (offset < span.begin || offset >= span.end)))
    return true;
  for (const Stmt *stmt = reference->access.stmt; stmt && stmt != jumps->root; stmt = stmt->parent)
    if (map_get(&jumps->targets, stmt)) return true;
  return false;
}

bool is_made_throughout(const Jumps *jumps, const Reference *reference) {
  for (const Fact *fact = reference->facts; fact; fact = fact->outer)
    if (!bounds_one_counter(fact->value)) return false;
  return is_linear(reference->address->bytes) && !reference->address->home &&
         !may_be_jumped_over(jumps, reference);
}

bool has_exact_reach(Trace *trace, const Jumps *jumps, ReferenceList references,
                     const Type *element) {
  ReferenceList certain = {0}, others = {0};
  FOR_EACH(reference, references) {
    ReferenceList *list = is_made_throughout(jumps, reference) ? &certain : &others;
    LIST_ADD(jumps->arena, *list, reference);
  }
  Reach reach;
  return certain.count &&
         (!others.count || reach_of_references(&trace->algebra, certain, others, element, &reach));
}

/* The bytes of the box that a reference's loops span, or null. Tests of data are left out. */
static const Polynomial *volume_of(Algebra *algebra, const Reference *reference) {
  if (!is_linear(reference->address->bytes) || reference->size <= 0) return NULL;
  const Fact *facts = NULL;
  for (const Fact *fact = reference->facts; fact; fact = fact->outer)
    if (bounds_one_counter(fact->value)) facts = NEW(algebra->arena, Fact, fact->value, facts);
  const Polynomial *volume = constant(algebra, reference->size);
  AtomList atoms = atoms_of(algebra->arena, reference->address->bytes);
  FOR_EACH(atom, atoms) {
    if (atom->is_host_value) continue;
    const Polynomial *counter = of_atom(algebra, atom);
    const Polynomial *span = difference(algebra, bound(algebra, facts, NULL, true, counter),
                                        bound(algebra, facts, NULL, false, counter));
    volume = product(algebra, volume, plus(algebra, span, 1));
  }
  return volume;
}

static bool may_trap(Arena *arena, const Expr *expr) {
  ExprList operations = find_subexpressions(arena, expr, EXPR_BINARY);
  long long divisor;
  FOR_EACH(operation, operations) {
    if ((operation->op == OP_DIVIDE || operation->op == OP_REMAINDER) &&
        !(constant_integer(operand(operation, 1), &divisor) && divisor > 0))
      return true;
  }
  return false;
}

/* Whether every way through a statement assigns to what `write` does. */
static bool always_stores(const Stmt *stmt, const Expr *write) {
  if (!stmt) return false;
  if (stmt->kind == STMT_IF)
    return always_stores(stmt->body, write) && always_stores(stmt->otherwise, write);
  for (int i = 0; stmt->kind == STMT_BLOCK && i < stmt->statements.count; i++)
    if (always_stores(stmt->statements.items[i], write)) return true;
  return stmt->kind == STMT_EXPRESSION && stmt->expr->kind == EXPR_ASSIGN &&
         same_expr(operand(stmt->expr, 0), write);
}

static bool is_written_in_every_branch(const Jumps *jumps, const Reference *write) {
  const Stmt *outermost = NULL;
  for (const Stmt *stmt = write->access.stmt; stmt && stmt != jumps->root; stmt = stmt->parent)
    if (stmt->kind == STMT_IF || stmt->kind == STMT_SWITCH) outermost = stmt;
  return !may_be_jumped_over(jumps, write) && always_stores(outermost, write->access.expr);
}

/* A write under a test of data counts only if the other branches make it too. */
static Expr *filled_bytes(Trace *trace, const Jumps *jumps, ReferenceList references) {
  enum { MOST_WRITES = 64 };
  Algebra *algebra = &trace->algebra;
  if (!references.count || references.items[0]->access.is_read) return NULL;
  typedef struct {
    const Polynomial *place, *volume;
    bool is_counted;
  } Write;
  Write writes[MOST_WRITES];
  int count = 0;
  const Polynomial *total = constant(algebra, 0);
  FOR_EACH(reference, references) {
    if (reference->access.is_read || reference->address->home || count == MOST_WRITES) continue;
    Write write = {reference->address->bytes, volume_of(algebra, reference), false};
    if (!write.volume) continue;
    Write *same = writes;
    while (same < writes + count && !(same_polynomial(same->place, write.place) &&
                                      same_polynomial(same->volume, write.volume)))
      same++;
    bool is_new = same == writes + count;
    if (is_new) writes[count++] = write;
    if (same->is_counted || !(is_made_throughout(jumps, reference) ||
                              (!is_new && is_written_in_every_branch(jumps, reference))))
      continue;
    same->is_counted = true;
    total = sum(algebra, total, write.volume);
  }
  Expr *filled = total && !is_zero(total) ? polynomial_expr(algebra, total) : NULL;
  return filled && !may_trap(algebra->arena, filled) ? filled : NULL;
}

static bool find_step_back(void *is_found, Expr *expr) {
  *(bool *)is_found |= expr->op == OP_SUBTRACT && expr->type->kind == TYPE_POINTER;
  return true;
}

static bool goes_back(const Trace *trace, const Variable *pointer) {
  bool is_lost = false;
  FOR_EACH(reference, trace->footprint) {
    const Address *address = reference->address;
    is_lost |= address->root == ROOT_OPAQUE && !address->holder;
    if (address->root != ROOT_TARGET || address->variable != pointer) continue;
    is_lost |= !address->bytes;
    for (int i = 0; address->bytes && i < address->bytes->count; i++) {
      const Term *term = &address->bytes->terms[i];
      if (term->coefficient < 0 && (term->degree ? !term->atoms[0]->is_host_value : !i))
        return true;
    }
  }
  const Use *use = find_use(trace->usage, pointer);
  bool steps_back = false;
  if (is_lost && use && (use->escapes || use->is_written))
    walk_stmt(&(Visitor){.expr = find_step_back, .context = &steps_back}, trace->root);
  return steps_back;
}

Coverage coverage_of(Analysis *analysis, const Stmt *construct, const Variable *variable,
                     bool by_members) {
  Trace *trace =
      by_members ? trace_with_members(analysis, construct) : trace_of(analysis, construct);
  Coverage coverage = {.goes_back = goes_back(trace, variable)};
  ReferenceList references;
  if (!references_through(trace, variable, &references)) return coverage;
  Jumps jumps = jumps_of(trace);
  coverage.is_exact = has_exact_reach(trace, &jumps, references, variable->type->element);
  if (by_members) return coverage;
  coverage.filled = filled_bytes(trace, &jumps, references);
  ReferenceList writes = {0};
  FOR_EACH(reference, references) {
    if (reference->access.is_write && is_made_throughout(&jumps, reference))
      LIST_ADD(analysis->arena, writes, reference);
  }
  if (writes.count && !reach_of_references(&trace->algebra, writes, (ReferenceList){0},
                                           variable->type->element, &coverage.written))
    coverage.written = (Reach){0};
  return coverage;
}
