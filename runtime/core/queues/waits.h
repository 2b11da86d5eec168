/* The host's waits for queues, and theirs for each other. Everything needs the device's lock. */
#ifndef CORE_QUEUES_WAITS_H
#define CORE_QUEUES_WAITS_H

#include "core/queues/queue.h"

/* Waits for the work queued so far, and delivers its results. `wait_queue` lets go of the lock
 * meanwhile, so mappings that the caller does not hold may vanish; `drain_queue` keeps it. */
void wait_queue(Queue *queue);
void drain_queue(Queue *queue);
void drain_device(Device *device);

/* Whether all work is done, in which case its results have been delivered. */
bool test_queue(Queue *queue);

/* Makes later work on `queue` wait for the work now on `other`, without stopping the host. */
void join_queue(Queue *queue, Queue *other);

/* The work queued between these two overlaps no other queue's, again without stopping the host. */
void begin_alone(Queue *queue);
void end_alone(Queue *queue);

/* Both come before a directive's work on the queue. */
void pass_fence(Queue *queue);
void follow_synchronous_work(Queue *queue);

/* Before work goes to `next`: waits for another queue, if a batch has put that off. */
void make_up_wait(Queue *next);

#endif
