/* What the code that a region can reach, routines included, means for running and checking it. */
#ifndef RESOLVE_REACHABLE_H
#define RESOLVE_REACHABLE_H

#include "resolve/program.h"

/* Sets `unverifiable` and the captures' `is_order_dependent`. */
void survey_reachable_code(const Program *program, Region *region);

#endif
