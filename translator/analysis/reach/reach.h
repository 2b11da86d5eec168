/* What reach.c, rows.c, coverage.c and links.c share. */
#ifndef ANALYSIS_REACH_REACH_H
#define ANALYSIS_REACH_REACH_H

#include "analysis/trace/trace.h"

/* The hull of the elements that `references` touch. False if that is unknown, or if one of `inside`
 * may leave it. */
bool reach_of_references(Algebra *algebra, ReferenceList references, ReferenceList inside,
                         const Type *element, Reach *reach);

/* All those to a pointer's target, or to an array. False if the trace may have lost some. */
bool references_through(Trace *trace, const Variable *variable, ReferenceList *references);

/* What these references touch in every row of a table. False if the rows may differ. */
bool find_columns(Trace *trace, ReferenceList references, const Type *element, Reach *columns);

/* Where a construct's code can be left early. */
typedef struct {
  Arena *arena;
  const Stmt *root;
  FunctionList callees; /* At any depth. */
  Map targets;          /* The statements that a break or continue belongs to. */
  bool is_anywhere, is_in_callee;
} Jumps;

Jumps jumps_of(const Trace *trace);
bool may_be_jumped_over(const Jumps *jumps, const Reference *reference);
/* Whether it touches both ends of its range, if its conditions hold. */
bool is_made_throughout(const Jumps *jumps, const Reference *reference);
bool has_exact_reach(Trace *trace, const Jumps *jumps, ReferenceList references,
                     const Type *element);

#endif
