/* A line solve often treats its components in a short loop, as in rhs[m][k][j][i]. Written out,
 * each component is a line of its own, which can be staged. */
#include "analysis/footprints/footprint.h"
#include "ir/walk.h"
#include "plan/loops/last_values.h"
#include "plan/loops/parallel.h"
#include "transform/nests/nest_steps.h"
#include "transform/unroll.h"

static const Stmt *loop_around(const Stmt *stmt, const Stmt *root) {
  while (stmt && stmt != root) {
    stmt = stmt->parent;
    if (stmt->kind == STMT_FOR) return stmt;
  }
  return NULL;
}

static bool picks_lines(const NestEdit *edit, const Stmt *loop) {
  Analysis *analysis = edit->context->analysis;
  const Stmt *walk = loop_around(loop, edit->original), *lanes = loop_around(walk, edit->original);
  if (!lanes || !constant_trips(loop) || !is_short(loop) || is_short(walk) ||
      is_parallel(edit->context, walk) ||
      find_statements(edit->arena, loop->body, STMT_FOR).count ||
      (loop->directive &&
       (!find_clause(loop->directive, CLAUSE_SEQ) || loop->directive->clauses.count > 1 ||
        leaves_index(edit->context, loop))))
    return false;
  AccessList accesses = accesses_in(analysis, loop);
  FOR_EACH(access, accesses) {
    if (access_stride(analysis, access, loop) == STRIDE_LARGE &&
        access_stride(analysis, access, walk) == STRIDE_UNIT &&
        access_stride(analysis, access, lanes) == STRIDE_LARGE)
      return true;
  }
  return false;
}

void write_out_components(const NestEdit *edit) {
  StmtList loops = find_statements(edit->arena, edit->version->loop->body, STMT_FOR);
  FOR_EACH(loop, loops) {
    if (picks_lines(edit, loop->original) && unroll_loop(edit->version, loop))
      note_step(edit->version, loop->location,
                "unrolled: the loop over '%s' is written out, for a line each",
                loop->form->index->name);
  }
}
