/* Divisions by a value that is the same throughout a kernel. */
#ifndef SCHEDULE_STAGES_DIVISORS_H
#define SCHEDULE_STAGES_DIVISORS_H

#include "plan/context.h"

void list_divisors(const Context *context, Kernel *kernel);

#endif
