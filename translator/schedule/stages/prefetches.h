/* No load starts before an earlier branch, as a fused part's guard or a division has. A thread with
 * many would wait for memory again and again, so it first asks the cache for all that it streams.
 */
#ifndef SCHEDULE_STAGES_PREFETCHES_H
#define SCHEDULE_STAGES_PREFETCHES_H

#include "plan/context.h"

/* For a kernel that has its other stages. */
void add_prefetches(const Context *context, Kernel *kernel);

#endif
