/* The way of a launch to the platform. A queue holds short kernels back, until they are enough for
 * a graph or something else needs its stream. Everything here needs the device's lock. */
#ifndef CORE_QUEUES_SUBMIT_H
#define CORE_QUEUES_SUBMIT_H

#include "core/queues/queue.h"

typedef enum Haste {
  MAY_BE_HELD,
  AT_ONCE_IF_IDLE, /* It is held only while the queue has other kernels running. */
  AT_ONCE,
  ALONE /* At once, and in no graph. */
} Haste;

/* Queues a kernel, as one piece of work. */
void queue_kernel(Queue *queue, const acc2gpu_kernel *kernel, Haste haste);

/* Gives the platform all that the device's queues hold. */
void submit(Device *device);

/* The queue's stream, for work that comes after all that was queued. The host may be about to wait,
 * so no queue holds anything then. */
Stream stream_of(Queue *queue);

#endif
