/* A store's address is linear in the nest's counters. A load reads it from a few iterations away if
 * the two addresses differ by a small combination of its strides. */
#include "analysis/dependence/producers.h"

#include "analysis/algebra/bounds.h"
#include "analysis/algebra/host_values.h"
#include "analysis/cache.h"
#include "analysis/dependence/separation.h"
#include "analysis/uses/syntax.h"
#include "ir/queries.h"
#include "ir/walk.h"

enum { FARTHEST_SHIFT = 4, MOST_REFERENCES = 1000, MOST_ELEMENTS = 64 };

typedef struct {
  const Reference *reference;
  const Polynomial *strides[MOST_SHIFTED_LOOPS];
} Store;

struct Producer {
  Algebra *algebra;
  StmtList loops;
  ReferenceList references; /* The nest's. */
  LIST(Store) stores;
  ElementUseList own_uses;
  Separation needs;
  bool has_doubtful_loads;
};

static bool is_in_any(const Reference *reference, StmtList statements) {
  FOR_EACH(stmt, statements) {
    if (is_inside(reference->access.stmt, stmt)) return true;
  }
  return false;
}

/* It is to a variable that each iteration has for itself. */
static bool is_private(const Reference *reference, const Loop *outer) {
  const Address *address = reference->address;
  return is_within(address->home, outer) ||
         (address->root == ROOT_STORAGE && is_plain(address->variable->type));
}

static ReferenceList references_in(const Trace *trace, const Loop *loop) {
  int count = loop->end_reference - loop->first_reference;
  return (ReferenceList){trace->references.items + loop->first_reference, count, count};
}

/* The part of an lvalue that has this type, and the lvalue's offset in that. Or null. */
static const Expr *part_of_type(const Expr *expr, const Type *type, long *offset) {
  for (*offset = 0; !same_type(expr->type, type); expr = operand(expr, 0)) {
    long long index;
    if (expr->kind == EXPR_MEMBER && !expr->field->is_bit_field) {
      *offset += expr->field->bit_offset / 8;
    } else if (expr->kind == EXPR_SUBSCRIPT && operand(expr, 0)->kind == EXPR_CONVERT &&
               operand(operand(expr, 0), 0)->type->kind == TYPE_ARRAY &&
               constant_integer(operand(expr, 1), &index) && index >= 0 && index < MOST_ELEMENTS) {
      *offset += index * expr->type->size;
      expr = operand(expr, 0);
    } else {
      return NULL;
    }
  }
  return has_side_effects(expr) ? NULL : expr;
}

/* How far a reference lies from a store's element, which `expr` would be. Or null. */
static const Polynomial *gap_to(Producer *producer, const Store *store, const Reference *reference,
                                const Expr **expr) {
  const Reference *write = store->reference;
  long offset;
  *expr = part_of_type(reference->access.expr, write->access.expr->type, &offset);
  if (!*expr || !has_same_name(reference->address, write->address) ||
      reference->address->is_closed || reference->access.is_atomic)
    return NULL;
  return plus(producer->algebra,
              difference(producer->algebra, reference->address->bytes, write->address->bytes),
              -offset);
}

static bool is_to_output(const Producer *producer, const Reference *reference) {
  FOR_EACH(store, producer->stores) {
    if (has_same_name(store.reference->address, reference->address)) return true;
  }
  return false;
}

static ElementUse own_use(Producer *producer, const Reference *reference) {
  FOR_EACH(store, producer->stores) {
    const Expr *expr;
    const Polynomial *gap = gap_to(producer, &store, reference, &expr);
    if (gap && is_zero(gap)) return (ElementUse){.expr = expr, .element = store_index};
  }
  return (ElementUse){0};
}

static bool add_store(Producer *producer, const Reference *reference) {
  Trace *trace = producer->needs.trace;
  const Address *address = reference->address;
  const Type *type = reference->access.expr->type;
  if ((!is_arithmetic(type) && type->kind != TYPE_RECORD) || address->root == ROOT_OPAQUE ||
      address->is_closed || !address->bytes || producer->stores.count == MOST_ELEMENTS)
    return false;
  Store store = {.reference = reference};
  const Polynomial *rest = reference->address->bytes;
  FOR_EACH(loop, producer->loops) {
    const Loop *traced = map_get(&trace->loops, loop);
    Division parts = divide_by_atom(producer->algebra, rest, traced->counter);
    if (traced->counter->kind != ATOM_COUNTER || !parts.quotient || !parts.remainder ||
        is_zero(parts.quotient) ||
        varies_in(parts.quotient, map_get(&trace->loops, producer->loops.items[0])))
      return false;
    store.strides[loop_index] = parts.quotient, rest = parts.remainder;
  }
  FOR_EACH(earlier, producer->stores) {
    if (has_same_name(earlier.reference->address, address) &&
        !keep_apart(&producer->needs, earlier.reference, reference))
      return false;
  }
  LIST_ADD(producer->algebra->arena, producer->stores, store);
  return !varies_in(rest, map_get(&trace->loops, producer->loops.items[0]));
}

/* Adds to the set the elements that are sure to have values after the statement. False if it may
 * read one that has none yet. */
static bool note_filled(Producer *producer, const Stmt *stmt, uint64_t *filled) {
  if (!stmt) return true;
  uint64_t before = *filled;
  FOR_EACH(reference, producer->references) {
    const Access *access = &reference->access;
    ElementUse use = access->stmt == stmt ? own_use(producer, reference) : (ElementUse){0};
    if (!use.expr) continue;
    if (!(before >> use.element & 1) && (access->is_read || use.expr != access->expr)) return false;
    if (stmt->expr && is_always_evaluated(stmt->expr, use.expr)) *filled |= 1ULL << use.element;
  }
  FOR_EACH(child, stmt->statements) {
    if (!note_filled(producer, child, filled)) return false;
  }
  uint64_t one_way = *filled, other_way = *filled;
  if (!note_filled(producer, stmt->body, &one_way) ||
      !note_filled(producer, stmt->otherwise, &other_way))
    return false;
  *filled = one_way & other_way;
  return stmt->kind == STMT_BLOCK || stmt->kind == STMT_IF || stmt->kind == STMT_EXPRESSION ||
         stmt->kind == STMT_DECLARE;
}

Producer *find_producer(Analysis *analysis, StmtList loops, StmtList statements) {
  Trace *trace = trace_of(analysis, loops.items[0]);
  const Loop *outer = map_get(&trace->loops, loops.items[0]);
  if (!outer || references_in(trace, outer).count > MOST_REFERENCES ||
      loops.count > MOST_SHIFTED_LOOPS || trace->has_side_entry)
    return NULL;
  Producer *producer = NEW(analysis->arena, Producer, &trace->algebra, loops,
                           references_in(trace, outer), .needs.trace = trace);
  ReferenceList ours = {0};
  FOR_EACH(reference, producer->references) {
    if (!is_in_any(reference, statements)) continue;
    if (reference->access.is_atomic) return NULL;
    if (is_private(reference, outer)) continue;
    LIST_ADD(analysis->arena, ours, reference);
    if (reference->access.is_write && !own_use(producer, reference).expr &&
        !add_store(producer, reference))
      return NULL;
  }
  FOR_EACH(reference, ours) {
    ElementUse use = own_use(producer, reference);
    if (use.expr) LIST_ADD(analysis->arena, producer->own_uses, use);
    if (!use.expr && is_to_output(producer, reference)) return NULL;
  }
  bool is_later = false;
  FOR_EACH(write, producer->references) {
    is_later |= is_in_any(write, statements);
    if (!is_later || !write->access.is_write || is_in_any(write, statements)) continue;
    FOR_EACH(reference, ours) {
      if (has_same_name(write->address, reference->address)) return NULL;
    }
  }
  uint64_t filled = 0;
  FOR_EACH(stmt, statements) {
    if (!note_filled(producer, stmt, &filled)) return NULL;
  }
  return filled && __builtin_popcountll(filled) == producer->stores.count ? producer : NULL;
}

/* Tries each number of trips along the loops from `place` on. */
static bool find_shift(Producer *producer, const Store *store, const Polynomial *gap, int place,
                       Shift *shift) {
  Algebra *algebra = producer->algebra;
  if (!gap) return false;
  if (place + 1 == producer->loops.count) {
    Division trips = divide(algebra, gap, store->strides[place]);
    long count = 0;
    bool is_near = trips.quotient && is_zero(trips.remainder) &&
                   is_constant(trips.quotient, &count) && count >= -FARTHEST_SHIFT &&
                   count <= FARTHEST_SHIFT;
    shift->trips[place] = is_near ? (int)count : 0;
    return is_near;
  }
  for (int trips = 0; trips <= FARTHEST_SHIFT; trips = (trips >= 0 ? -trips - 1 : -trips)) {
    shift->trips[place] = trips;
    if (find_shift(producer, store,
                   difference(algebra, gap, times(algebra, store->strides[place], trips)),
                   place + 1, shift))
      return true;
  }
  return false;
}

/* One subscript may say `cells` where the other says `nx * ny`. Gives how far the first term of a
 * gap that is such a product lies from a variable with the opposite coefficient, or null. */
static const Polynomial *likely_zero(Algebra *algebra, const Polynomial *gap, long *coefficient) {
  if (!gap->count || gap->terms[0].degree < 2) return NULL;
  const Term *first = &gap->terms[0];
  const Polynomial *area = constant(algebra, 1);
  for (int i = 0; i < first->degree; i++)
    area = product(algebra, area, of_atom(algebra, first->atoms[i]));
  for (int i = 1; i < gap->count; i++) {
    const Term *term = &gap->terms[i];
    if (term->degree != 1 || term->coefficient != -first->coefficient ||
        is_zero(divide_by_atom(algebra, area, term->atoms[0]).remainder))
      continue;
    *coefficient = first->coefficient;
    return difference(algebra, area, of_atom(algebra, term->atoms[0]));
  }
  return NULL;
}

static bool can_compute_anywhere(const Producer *producer, const Expr *expr) {
  Analysis *analysis = producer->needs.trace->analysis;
  const Usage *usage = usage_of_expr(analysis, expr),
              *nest = usage_of(analysis, producer->loops.items[0]);
  FOR_EACH(use, usage->uses) {
    const Use *inside = find_use(nest, use->variable);
    bool is_index = false;
    FOR_EACH(loop, producer->loops) is_index |= loop->form->index == use->variable;
    if (!inside || use->is_written || !is_integer(use->variable->type) ||
        (!is_index && (inside->is_written || inside->is_declared_here || inside->is_address_taken)))
      return false;
  }
  return !usage->globals.count && !usage->has_ordered_effect && !usage->reads_unnamed_memory &&
         !usage->writes_unnamed_memory;
}

/* Whether each iteration of the nest finds a value that is one of the loop's indices. */
static bool is_always_an_index(Producer *producer, const Loop *loop, const Polynomial *value) {
  Algebra *algebra = producer->algebra;
  const Fact *facts = NULL;
  const Polynomial *trips = difference(algebra, value, loop->first), *room = NULL;
  FOR_EACH(stmt, producer->loops) {
    const Loop *traced = map_get(&producer->needs.trace->loops, stmt);
    const Polynomial *counter = of_atom(algebra, traced->counter),
                     *last = plus(algebra, traced->extent, -(stmt->form->comparison == OP_LESS));
    facts = with_fact(algebra, with_fact(algebra, facts, last), counter);
    facts = with_fact(algebra, facts, difference(algebra, last, counter));
    if (traced == loop) room = difference(algebra, last, trips);
  }
  return is_nonnegative(algebra, facts, trips) && is_nonnegative(algebra, facts, room);
}

/* Code under a test may have the atom's value only there. */
static bool has_source_for(const Atom *atom, const Reference *load) {
  const Fact *facts = load->facts;
  while (facts && facts != atom->source_facts) facts = facts->outer;
  return atom->source && facts == atom->source_facts;
}

/* Takes the wrapped or clamped indices out of the gap. */
static const Polynomial *find_indices(Producer *producer, const Reference *load, const Store *store,
                                      const Polynomial *gap, Shift *shift) {
  Algebra *algebra = producer->algebra;
  AtomList atoms = gap ? atoms_of(algebra->arena, gap) : (AtomList){0};
  FOR_EACH(atom, atoms)
    FOR_EACH(stmt, producer->loops) {
      const Loop *loop = map_get(&producer->needs.trace->loops, stmt);
      const Polynomial *value = of_atom(algebra, atom), *stride = store->strides[stmt_index];
      if (!gap || !has_source_for(atom, load) || atom->is_host_value ||
          shift->indices[stmt_index] ||
          !same_polynomial(divide_by_atom(algebra, gap, atom).quotient, stride) ||
          !can_compute_anywhere(producer, atom->source) ||
          !is_always_an_index(producer, loop, value))
        continue;
      shift->indices[stmt_index] = atom->source;
      const Polynomial *own = sum(algebra, loop->first, of_atom(algebra, loop->counter));
      gap = difference(algebra, gap, product(algebra, stride, difference(algebra, value, own)));
    }
  return gap;
}

static bool runs_always(const Producer *producer, const Access *load) {
  const Stmt *stmt = load->stmt, *loop = LIST_LAST(producer->loops);
  if (!stmt->expr || !is_always_evaluated(stmt->expr, load->expr)) return false;
  for (stmt = stmt->parent; stmt != loop && stmt->kind == STMT_BLOCK;) stmt = stmt->parent;
  return stmt == loop;
}

static bool reads_store(Producer *producer, const Reference *load, const Store *store,
                        ElementUse *use) {
  Algebra *algebra = producer->algebra;
  Shift *shift = &use->shift;
  const Polynomial *gap = gap_to(producer, store, load, &use->expr);
  *shift = (Shift){0};
  if (runs_always(producer, &load->access)) gap = find_indices(producer, load, store, gap, shift);
  if (!gap || find_shift(producer, store, gap, 0, shift)) return gap;
  long coefficient = 0;
  const Polynomial *zero = likely_zero(algebra, gap, &coefficient);
  if (!zero || !is_host_value(zero) ||
      !find_shift(producer, store, difference(algebra, gap, times(algebra, zero, coefficient)), 0,
                  shift))
    return false;
  add_condition(algebra, &producer->needs.conditions, zero);
  add_condition(algebra, &producer->needs.conditions, times(algebra, zero, -1));
  return producer->has_doubtful_loads = true;
}

bool find_shifted_loads(Producer *producer, StmtList statements, ElementUseList *loads) {
  FOR_EACH(load, producer->references) {
    if (!is_to_output(producer, load) || !is_in_any(load, statements)) continue;
    ElementUse use = {0};
    while (!reads_store(producer, load, &producer->stores.items[use.element], &use))
      if (++use.element == producer->stores.count) return false;
    LIST_ADD(producer->algebra->arena, *loads, use);
  }
  return true;
}

AccessList first_stores_of(const Producer *producer) {
  AccessList accesses = {0};
  FOR_EACH(store, producer->stores)
    LIST_ADD(producer->algebra->arena, accesses, (Access *)&store.reference->access);
  return accesses;
}

Dependence needs_of(const Producer *producer) { return checks_of(&producer->needs); }

ElementUseList own_uses_of(const Producer *producer) { return producer->own_uses; }

bool has_doubtful_loads(const Producer *producer) { return producer->has_doubtful_loads; }

/* Fingerprints */

static void mix(Fingerprint *fingerprint, long word) {
  fingerprint->pattern = hash_bytes(fingerprint->pattern, &word, sizeof word);
}

static void mix_variable(Arena *arena, Fingerprint *fingerprint, Variable *variable) {
  VariableList *known = &fingerprint->variables;
  LIST_ADD_ONCE(arena, *known, variable);
  mix(fingerprint, list_find_pointer(known->items, known->count, variable));
}

static bool mix_expr(Arena *arena, Fingerprint *fingerprint, const Expr *expr) {
  long parts[] = {expr->kind, expr->op, expr->type->size, expr->type->is_signed,
                  expr->kind == EXPR_INTEGER ? expr->integer : 0};
  for (int i = 0; i < COUNT_OF(parts); i++) mix(fingerprint, parts[i]);
  if (expr->kind == EXPR_VARIABLE) mix_variable(arena, fingerprint, expr->variable);
  bool is_known = is_integer(expr->type) && expr->kind != EXPR_CALL && expr->kind != EXPR_MEMBER &&
                  expr->kind != EXPR_SUBSCRIPT;
  FOR_EACH(child, expr->operands) is_known = is_known && mix_expr(arena, fingerprint, child);
  return is_known;
}

static bool mix_polynomial(Algebra *algebra, const Loop *nest, Fingerprint *fingerprint,
                           const Polynomial *a) {
  if (!a) return false;
  mix(fingerprint, a->count);
  for (const Term *term = a->terms; term < a->terms + a->count; term++) {
    mix(fingerprint, term->coefficient), mix(fingerprint, term->degree);
    for (int i = 0; i < term->degree; i++) {
      Atom *atom = term->atoms[i];
      bool counts = atom->kind == ATOM_COUNTER && is_within(atom->loop, nest);
      mix(fingerprint, counts ? atom->loop->depth - nest->depth : -1);
      if (!counts &&
          (!atom->is_host_value || !mix_expr(algebra->arena, fingerprint,
                                             polynomial_expr(algebra, of_atom(algebra, atom)))))
        return false;
    }
  }
  return true;
}

bool add_to_fingerprint(Analysis *analysis, const Stmt *nest, Fingerprint *fingerprint) {
  Trace *trace = trace_of(analysis, nest);
  const Loop *outer = map_get(&trace->loops, nest);
  if (!outer) return false;
  ReferenceList references = references_in(trace, outer);
  FOR_EACH(store, references) {
    if (!store->access.is_write || is_private(store, outer)) continue;
    mix_variable(analysis->arena, fingerprint, store->address->variable);
    mix(fingerprint, store->size);
    if (!mix_polynomial(&trace->algebra, outer, fingerprint, store->address->bytes)) return false;
    for (const Loop *loop = store->loop; is_within(loop, outer); loop = loop->outer) {
      long long step;
      if (!loop->counter || !constant_integer(loop->stmt->form->step, &step) ||
          !mix_polynomial(&trace->algebra, outer, fingerprint, loop->extent))
        return false;
      mix(fingerprint, step), mix(fingerprint, loop->stmt->form->comparison);
    }
  }
  return true;
}
