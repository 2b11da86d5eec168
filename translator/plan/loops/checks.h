/* Faults in the program that only the scheduler's facts reveal. */
#ifndef PLAN_LOOPS_CHECKS_H
#define PLAN_LOOPS_CHECKS_H

#include "plan/context.h"

/* A routine cannot use a level that the code around its call has taken. */
void check_routine_calls(const Context *context, unsigned available);
/* Warns where a region races as written. */
void check_races(const Context *context);

/* Refuses private and reduction items whose copies would not hold what the code uses. */
void check_private_items(const Context *context);

#endif
