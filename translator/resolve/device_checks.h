/* What a device cannot do, refused at the user's line. */
#ifndef RESOLVE_DEVICE_CHECKS_H
#define RESOLVE_DEVICE_CHECKS_H

#include "analysis/analysis.h"

/* Checks a compute construct or a routine's body, but not whether its callees exist. */
void check_device_code(Unit *unit, Analysis *analysis, const Stmt *root);
/* Only what the IR cannot hold, for a construct that runs on the host's own threads. */
void check_lowered(Unit *unit, const Stmt *root);

/* Whether a device compiler can work out this static initializer by itself. */
bool is_device_constant(Arena *arena, const Expr *initializer);

#endif
