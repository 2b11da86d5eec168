/* What the host must do once queued work is done: hand staged results to the program, and reuse
 * memory. It is done by whichever thread next waits or needs the memory, so no callback runs on the
 * platform's threads. The backlog is bounded: past a limit the host waits for the oldest work.
 * Everything here needs the device's lock. */
#ifndef CORE_QUEUES_BACKLOG_H
#define CORE_QUEUES_BACKLOG_H

#include "core/queues/queue.h"
#include "core/support/copier.h"

/* As pool_take, but first waits for work that holds memory, if too much does or nothing else fits.
 */
Block *take_block(Device *device, Pool *pool, size_t bytes, size_t skew, const char *name);

/* A block of just this size that a batch has freed and the device may still be using; or null. */
Block *take_over_block(Device *device, size_t bytes, size_t skew);

/* Waits for the queue's oldest large copies until all staging buffers in use hold at most this. */
void limit_staging(Queue *queue, size_t bytes);

/* Gives up one use of a block after the work now on the queue. */
void release_later(Queue *queue, Pool *pool, Block *block);

/* The same after the work of every queue that may use data of the data directive `born`. */
void release_after_users(Queue *queue, Block *block, uint64_t born);

/* After the work now on the queue, `staging` holds the packed values of `rows`. With no staging
 * block, that work writes them itself. */
void deliver_later(Queue *queue, Block *staging, const Rows *rows, bool bypass_cache);

/* Waits for the results that are on their way into these host bytes. */
void settle(Device *device, Range host);

/* Retires what one queue is known to have done, or what the platform says that any has. */
void retire_completed(Queue *queue);
void retire_done(Device *device);

/* Delivers the queue's results up to `ticket`, each while later work still runs. Lets go of the
 * lock while it waits. */
void deliver_as_done(Queue *queue, uint64_t ticket);

#endif
