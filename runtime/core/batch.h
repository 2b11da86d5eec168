/* Within a batch, the translator has shown that the host cannot tell when a region ends. So a
 * synchronous region may be left running, and the host waits once, at the batch's end. */
#ifndef CORE_BATCH_H
#define CORE_BATCH_H

#include "core/arguments.h"

/* Whether closing the queue need not wait for a region that has queued nothing but its kernels. */
bool leave_running(const Region *region);

/* Where the calling thread's batch has left a region running, or null. */
const Queue *queue_left_running(void);

#endif
