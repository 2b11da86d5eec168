/* A kernel's fault shows at some later call. This finds the regions that it may be due to.
 * Everything here needs the device's lock. */
#ifndef CORE_QUEUES_FAULTS_H
#define CORE_QUEUES_FAULTS_H

#include "core/queues/queue.h"

/* Counts one piece of work, given what the backend said when it was queued. */
void issue(Queue *queue, Status status);

/* Stops the program on a nonzero status from waiting or testing, blaming the likeliest region. */
void check_work(const Queue *queue, Status status);

/* Lists the region in progress among those that a fault may be due to. False at its first run in a
 * batch: most faults come then, and a wait lets them name it alone. */
bool list_as_running(Queue *queue, const acc2gpu_directive *directive);

#endif
