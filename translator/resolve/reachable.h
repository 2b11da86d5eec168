/* What the code that a region can reach, routines included, means for running and checking it. */
#ifndef RESOLVE_REACHABLE_H
#define RESOLVE_REACHABLE_H

#include "resolve/program.h"

/* Sets `unverifiable` and the captures' `is_order_dependent`. */
void survey_reachable_code(const Program *program, Region *region);
/* Whether another file's region may, through them, see which of its atomics came first. */
bool exported_routines_show_order(const Program *program);

#endif
