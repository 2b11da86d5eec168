#ifndef SCHEDULE_STAGES_HOLDINGS_H
#define SCHEDULE_STAGES_HOLDINGS_H

#include "plan/context.h"

/* For a kernel that runs only where its pointers and arrays do not overlap. */
Holdings plan_holdings(const Context *context, const Kernel *kernel);

#endif
