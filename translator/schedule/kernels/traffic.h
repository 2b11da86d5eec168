/* The bytes that a launch reads and writes, as its launcher estimates them for the reports. */
#ifndef SCHEDULE_KERNELS_TRAFFIC_H
#define SCHEDULE_KERNELS_TRAFFIC_H

#include "plan/context.h"

/* Empty if the launcher cannot tell. */
Traffic traffic_of(const Context *context, const Nest *nest);

#endif
