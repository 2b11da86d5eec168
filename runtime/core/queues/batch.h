/* Within a batch, the translator has shown that the host cannot tell when work starts or ends. So
 * kernels may be held back, synchronous work may be left running, and the host waits once, at the
 * batch's end. */
#ifndef CORE_QUEUES_BATCH_H
#define CORE_QUEUES_BATCH_H

#include "core/queues/queue.h"

/* Turns batches off for good if the way that the module was linked lets the program tell. */
void vet_batches(const acc2gpu_module *module);

/* Whether neither the link nor a report lets the program see each region start and end. */
bool may_hide_regions(void);

/* Whether the calling thread's batch holds on this device. */
bool is_batching(const Device *device);

/* Whether a directive may end with the queue's work as it is. */
bool leave_running(Queue *queue);

/* Has this called before any of the thread's batches ends, with how many will then be left. Returns
 * how many there are now. */
int call_at_batch_ends(void (*call)(int depth));

/* Whether a `wait` for these queues, or for all if null, needs no more. While only one queue has
 * work, its own order will do until another is used or the batch ends. Takes the device's lock. */
bool put_off_wait(Device *device, const int *waits, int count);

/* For what no batch holds, in case a jump has left one. It takes the device's lock. */
void end_batches(void);

/* Stays the same only while the calling thread runs no code that could write to a device unseen. */
uint64_t quiet_epoch(void);
void end_quiet_epoch(void);

#endif
