/* The frame around every directive and routine: name the place, do the waits, lock the device and
 * pick the queue; and at the end, wait if the queue is the synchronous one. */
#ifndef CORE_API_DIRECTIVE_H
#define CORE_API_DIRECTIVE_H

#include "core/queues/queue.h"

/* Locks the device, starting it on first use. */
Queue *open_queue(Device *device, int async);
void close_queue(Queue *queue);

/* Opens the directive's queue on the current device. Null if that is the host. */
Queue *begin_directive(const acc2gpu_directive *directive);
Queue *begin_routine(const char *name, int async);

/* Finishes the device's work, removes its dynamic data and returns its idle memory. */
void shut_down(Device *device);

/* Has outstanding work waited for and the reports printed when the program exits. */
void finish_at_exit(void);

#endif
