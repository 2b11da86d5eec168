/* The hooks behind the profile, the timeline, the trace and the platform profiler's ranges. Callers
 * test `settings.observing` first. Hooks that take a queue or device need its lock. */
#ifndef CORE_REPORTS_OBSERVE_H
#define CORE_REPORTS_OBSERVE_H

#include "core/devices/settings.h"
#include "core/queues/queue.h"
#include "core/support/copier.h"

void observe_directive_start(void);
void observe_directive_end(void);
void observe_directive_flags(unsigned flags);

/* Ends a directive whose region ran on the host. */
void observe_host_region_end(void);

static inline size_t thread_count(const unsigned grid[3], const unsigned block[3]) {
  return (size_t)grid[0] * grid[1] * grid[2] * block[0] * block[1] * block[2];
}

void observe_kernel_start(Queue *queue);
/* `traffic` is its estimated bytes, or 0. */
void observe_kernel_end(Queue *queue, const acc2gpu_kernel *kernel, size_t traffic);

void observe_transfer_start(Queue *queue, Direction direction, const Rows *host, const char *name);
void observe_transfer_end(Queue *queue, Direction direction, const Rows *host, const char *name);

/* At exit, when all work is done. */
void observe_device_end(Device *device);
void observe_process_end(void);

#endif
