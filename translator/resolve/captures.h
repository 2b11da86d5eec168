/* Data attributes: how each variable from outside reaches a compute construct. */
#ifndef RESOLVE_CAPTURES_H
#define RESOLVE_CAPTURES_H

#include "resolve/program.h"

Capture *resolve_capture(const Program *program, const Region *region, Variable *variable);
/* For a global that the region's callees name. Null unless a `declare` keeps all of it on the
 * device, where the region can then name the same object. */
Capture *resolve_callee_global(const Program *program, const Region *region, Variable *global);

#endif
