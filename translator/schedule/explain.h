/* Says what was scheduled, in the user's lines and names: the remarks of --explain. */
#ifndef SCHEDULE_EXPLAIN_H
#define SCHEDULE_EXPLAIN_H

#include "plan/context.h"

void explain_region(const Context *context);
/* Just which loops a launch has fused, and on what conditions. */
void explain_fusion(const Context *context, const Launch *launch);
void explain_routine(const Context *context, const RoutinePlan *plan);

#endif
