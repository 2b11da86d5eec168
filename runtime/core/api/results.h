/* A reduction's variable that the host does not look at in a batch is mapped until that ends, so
 * that no region waits for it. */
#ifndef CORE_API_RESULTS_H
#define CORE_API_RESULTS_H

#include "core/queues/queue.h"

void keep_unread_results(Queue *queue, const acc2gpu_directive *directive);

#endif
