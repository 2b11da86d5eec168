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

/* A kernel's estimated bytes. What a region reads and writes is known only for the whole of it. */
typedef struct Traffic {
  size_t if_alone, among_others;
} Traffic;

static inline bool is_timing(void) { return settings.profile || settings.timeline; }

void observe_launcher_start(Queue *queue);
void observe_kernel(Queue *queue, const acc2gpu_kernel *kernel);
/* Follows that if `is_timing`, so that the estimate's own time counts for no kernel. */
void observe_traffic(Queue *queue, Traffic traffic);
void observe_launcher_end(Queue *queue);

void observe_transfer_start(Queue *queue, Direction direction, const Rows *host, const char *name);
void observe_transfer_end(Queue *queue, Direction direction, const Rows *host, const char *name);

/* At exit, when all work is done. */
void observe_device_end(Device *device);
void observe_process_end(void);

#endif
