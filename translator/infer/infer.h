/* What programs mean beyond what their directives say, written into the tree so that later passes
 * need not know. The host version is the user's own text, and already means it. */
#ifndef INFER_INFER_H
#define INFER_INFER_H

#include "resolve/program.h"

/* Makes a gang routine of each function without `routine` whose gang loop whole gangs reach. */
void infer_gang_routines(const Unit *unit);
/* Sees to the scalars that loops hand from one iteration to the next, or to the host. Fills in
 * `results`, and starts the analysis afresh if it changes the tree. */
void infer_loops(Program *program);
/* Leaves no reduction clause on `kernels`, and none that names a member. */
void normalize_reductions(const Unit *unit);

#endif
