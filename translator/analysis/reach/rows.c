/* The rows that a construct touches through a table of pointers, as a[i][j] of a T ** does.
 *
 * Rows are separate objects, and may differ in length. A reference vouches for its columns only if
 * it touches the same ones in every row. Any other has to stay within those that are vouched for.
 */
#include "analysis/cache.h"
#include "analysis/reach/reach.h"
#include "ir/walk.h"

static int depth_of(const Address *address) {
  return address->holder ? 1 + depth_of(address->holder) : 0;
}

static const Address *origin_of(const Address *address) {
  return address->holder ? origin_of(address->holder) : address;
}

/* Whether the trace cannot tell where the pointer came from, which may be from any table. */
static bool is_lost(const Trace *trace, const Address *address) {
  const Address *origin = origin_of(address);
  if (origin->root == ROOT_OPAQUE) return true;
  if (!address->holder || address->is_steady) return false;
  const Use *use = find_use(trace->usage, origin->variable);
  return !use || use->is_declared_here || use->is_written || use->is_target_written;
}

/* Adds what a value varies with. False if that includes data, which may depend on anything. */
static bool add_counters(Arena *arena, const Polynomial *value, AtomList *counters) {
  if (!value) return false;
  AtomList atoms = atoms_of(arena, value);
  FOR_EACH(atom, atoms) {
    if (!atom->loop) continue;
    if (atom->kind == ATOM_UNKNOWN || atom->kind == ATOM_LOAD) return false;
    if (atom == atom->loop->counter && !LIST_HAS(*counters, atom)) LIST_ADD(arena, *counters, atom);
    for (int i = 0; i < COUNT_OF(atom->operands); i++)
      if (atom->operands[i] && !add_counters(arena, atom->operands[i], counters)) return false;
    for (int i = 0; i < COUNT_OF(atom->facts); i++)
      if (atom->facts[i] && atom->facts[i]->value)
        if (!add_counters(arena, atom->facts[i]->value, counters)) return false;
  }
  return true;
}

static bool share_a_counter(AtomList a, AtomList b) {
  FOR_EACH(counter, a) {
    if (LIST_HAS(b, counter)) return true;
  }
  return false;
}

/* Adds the counters that some fact ties to these. False if a fact may tie them to any. */
static bool add_tied_counters(Arena *arena, const Fact *facts, AtomList *counters) {
  const Loop *outermost = counters->items[0]->loop;
  while (outermost->outer) outermost = outermost->outer;
  for (int before = 0; before != counters->count;) {
    before = counters->count;
    for (const Fact *fact = facts; fact && fact != outermost->facts; fact = fact->outer) {
      AtomList tied = {0};
      if (!add_counters(arena, fact->value, &tied)) return false;
      if (share_a_counter(tied, *counters)) add_counters(arena, fact->value, counters);
    }
  }
  return true;
}

static bool may_end_early(Arena *arena, const Stmt *loop) {
  StmtList breaks = find_statements(arena, loop, STMT_BREAK);
  FOR_EACH(jump, breaks) {
    if (jump_target(jump) == loop) return true;
  }
  return find_statements(arena, loop, STMT_GOTO).count ||
         find_statements(arena, loop, STMT_RETURN).count;
}

static bool treats_rows_alike(Arena *arena, const Reference *reference) {
  AtomList rows = {0}, columns = {0};
  for (const Address *table = reference->address->holder; table; table = table->holder)
    if (!add_counters(arena, table->bytes, &rows)) return false;
  if (!rows.count) return true;
  if (!add_counters(arena, reference->address->bytes, &columns) ||
      !add_tied_counters(arena, reference->facts, &rows))
    return false;
  FOR_EACH(column, columns) {
    if (may_end_early(arena, column->loop->stmt)) return false;
  }
  return !share_a_counter(rows, columns);
}

/* The references that are `depth` loads away from what the pointer itself points to. */
static ReferenceList references_at(const Trace *trace, const Variable *pointer, int depth) {
  ReferenceList found = {0};
  FOR_EACH(reference, trace->footprint) {
    const Address *origin = origin_of(reference->address);
    if (origin->root == ROOT_TARGET && origin->variable == pointer &&
        depth_of(reference->address) == depth)
      LIST_ADD(trace->analysis->arena, found, reference);
  }
  return found;
}

static bool has_write(ReferenceList references) {
  FOR_EACH(reference, references) {
    if (reference->access.is_write) return true;
  }
  return false;
}

bool find_columns(Trace *trace, ReferenceList references, const Type *element, Reach *columns) {
  Arena *arena = trace->analysis->arena;
  ReferenceList vouching = {0}, others = {0};
  FOR_EACH(reference, references) {
    /* A cast of the table gives its rows another type than the declared one. */
    for (const Address *table = reference->address->holder; table; table = table->holder)
      if (table->is_recast) return false;
    ReferenceList *list = treats_rows_alike(arena, reference) ? &vouching : &others;
    LIST_ADD(arena, *list, reference);
  }
  return element->kind != TYPE_VOID && element->size > 0 &&
         reach_of_references(&trace->algebra, vouching, others, element, columns);
}

RowUse row_use(Analysis *analysis, const Stmt *construct, const Variable *pointer) {
  Trace *trace = trace_of(analysis, construct);
  RowUse rows = {0};
  bool is_known = !trace->has_side_entry;
  FOR_EACH(reference, trace->footprint) is_known &= !is_lost(trace, reference->address);
  ReferenceList tables = references_at(trace, pointer, 0);
  for (const Type *type = pointer->type->element; type->kind == TYPE_POINTER;
       type = type->element) {
    ReferenceList references = references_at(trace, pointer, rows.depth + 1);
    if (!references.count) break;
    /* Pointers that the construct sets itself need not lead anywhere beforehand. */
    if (has_write(tables)) return (RowUse){0};
    Reach columns = {0};
    is_known = is_known && find_columns(trace, references, type->element, &columns);
    LIST_ADD(analysis->arena, rows.columns, columns);
    rows.depth++;
    rows.is_written = has_write(references);
    tables = references;
  }
  if (!is_known) rows.columns.count = 0;
  return rows;
}
