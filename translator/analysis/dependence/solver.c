/* Hands a conflict to isl as a set of integer points. A monomial that changes in the loop is two
 * variables, one for each iteration, and any other is one. */
#include "analysis/algebra/bounds.h"
#include "analysis/cache.h"
#include "analysis/dependence/conflict.h"

#include <isl/mat.h>
#include <isl/options.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/val.h>

/* One of isl's operations can be a pivot, which touches every cell of the system. */
enum { MOST_OPERATIONS = 200000, MOST_CELL_OPERATIONS = 10000000, MOST_COLUMNS = 48 };

typedef enum { FIRST, SECOND, BOTH } Side;

typedef struct {
  const Term *monomial;
  Side side;
} Column;

/* parts[FIRST] - parts[SECOND], each in its own iteration. Either may be null. */
typedef struct {
  const Polynomial *parts[2];
} Row;

typedef LIST(Row) RowList;

typedef struct {
  const Conflict *conflict;
  Algebra *algebra;
  LIST(Column) columns;
  RowList equalities, inequalities;
} System;

/* Column 0 holds the constants. */
static int column_of(System *system, const Term *term, Side side) {
  if (!term->degree) return 0;
  if (!is_within(term->atoms[0]->loop, system->conflict->loop)) side = BOTH;
  if (system->columns.count > MOST_COLUMNS) return 0; /* It will not be solved. */
  FOR_EACH(column, system->columns) {
    if (column.side == side && !compare_monomials(column.monomial, term)) return column_index + 1;
  }
  LIST_ADD(system->algebra->arena, system->columns, {term, side});
  return system->columns.count;
}

static void add_row(System *system, RowList *rows, Row row) {
  for (Side side = FIRST; side <= SECOND; side++)
    for (int i = 0; row.parts[side] && i < row.parts[side]->count; i++)
      column_of(system, &row.parts[side]->terms[i], side);
  LIST_ADD(system->algebra->arena, *rows, row);
}

static Row row_on(System *system, Side side, const Polynomial *value) {
  return side == SECOND ? (Row){{NULL, times(system->algebra, value, -1)}} : (Row){{value, NULL}};
}

static void add_facts(System *system, const Fact *facts, const Fact *end, Side side) {
  for (; facts && facts != end && system->columns.count <= MOST_COLUMNS; facts = facts->outer)
    if (facts->value) add_row(system, &system->inequalities, row_on(system, side, facts->value));
}

static void define_column(System *system, Column column) {
  Algebra *algebra = system->algebra;
  if (column.monomial->degree != 1) return;
  Atom *atom = column.monomial->atoms[0];
  const Conflict *conflict = system->conflict;
  const Fact *facts = (column.side == SECOND ? conflict->second : conflict->first)->facts;
  add_facts(system, facts_of_atom(algebra, facts, atom, NULL), NULL, column.side);
  if (atom->kind != ATOM_REMAINDER) return;
  const Polynomial *dividend = atom->operands[0];
  const Polynomial *divisor = atom->operands[1];
  const Polynomial *whole = product(algebra, quotient(algebra, dividend, divisor), divisor);
  const Polynomial *zero =
      difference(algebra, sum(algebra, whole, of_atom(algebra, atom)), dividend);
  add_row(system, &system->equalities, row_on(system, column.side, zero));
}

static isl_mat *matrix_of(System *system, isl_ctx *isl, RowList rows) {
  int width = system->columns.count + 1;
  isl_mat *matrix = isl_mat_alloc(isl, rows.count, width);
  long *cells = arena_allocate(system->algebra->arena, width * sizeof *cells);
  FOR_EACH(row, rows) {
    for (Side side = FIRST; side <= SECOND; side++)
      for (int i = 0; row.parts[side] && i < row.parts[side]->count; i++) {
        const Term *term = &row.parts[side]->terms[i];
        cells[column_of(system, term, side)] += (side == FIRST ? 1 : -1) * term->coefficient;
      }
    for (int i = 0; i < width; cells[i++] = 0)
      matrix =
          cells[i] == (int)cells[i]
              ? isl_mat_set_element_si(matrix, row_index, i, (int)cells[i])
              : isl_mat_set_element_val(matrix, row_index, i, isl_val_int_from_si(isl, cells[i]));
  }
  return matrix;
}

static isl_ctx *isl_of(Analysis *analysis, long cells) {
  if (!analysis->isl) {
    analysis->isl = isl_ctx_alloc();
    isl_options_set_on_error(analysis->isl, ISL_ON_ERROR_CONTINUE);
  }
  long operations = MOST_CELL_OPERATIONS / cells + 1;
  isl_ctx_set_max_operations(analysis->isl,
                             operations < MOST_OPERATIONS ? operations : MOST_OPERATIONS);
  isl_ctx_reset_error(analysis->isl);
  isl_ctx_reset_operations(analysis->isl);
  return analysis->isl;
}

static bool is_empty(System *system) {
  int *budget = system->conflict->budget;
  if (system->columns.count > MOST_COLUMNS) *budget = -1;
  if (--*budget < 0) return false;
  long rows = system->equalities.count + system->inequalities.count;
  isl_ctx *isl = isl_of(system->conflict->trace->analysis, rows * (system->columns.count + 1));
  isl_basic_set *points = isl_basic_set_from_constraint_matrices(
      isl_space_set_alloc(isl, 0, system->columns.count),
      matrix_of(system, isl, system->equalities), matrix_of(system, isl, system->inequalities),
      isl_dim_cst, isl_dim_param, isl_dim_set, isl_dim_div);
  isl_bool answer = isl_basic_set_is_empty(points);
  isl_basic_set_free(points);
  if (answer == isl_bool_error) *budget = -1;
  return answer == isl_bool_true;
}

bool may_have_solution(const Conflict *conflict) {
  Algebra *algebra = &conflict->trace->algebra;
  System system = {.conflict = conflict, .algebra = algebra};
  FOR_EACH(equation, conflict->equations) {
    add_row(&system, &system.equalities, (Row){{equation.first, equation.second}});
  }
  add_facts(&system, conflict->first->facts, NULL, FIRST);
  add_facts(&system, conflict->second->facts, conflict->loop->facts, SECOND);
  FOR_EACH(column, system.columns) define_column(&system, column);
  const Polynomial *counter = of_atom(algebra, conflict->loop->counter);
  add_row(&system, &system.inequalities, (Row){{counter, plus(algebra, counter, 1)}});
  if (!is_empty(&system)) return true;
  if (conflict->first == conflict->second) return false;
  const Polynomial *negated = times(algebra, counter, -1);
  LIST_LAST(system.inequalities) = (Row){{negated, plus(algebra, negated, 1)}};
  return !is_empty(&system);
}
