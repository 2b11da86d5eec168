/* Routines that only nvc has. */
#include "core/api/directive.h"
#include "core/data/present.h"
#include "core/queues/backlog.h"

void acc_set_device(acc_device_t type) { acc_set_device_type(type); }
acc_device_t acc_get_device(void) { return acc_get_device_type(); }

/* Kernels have their own definition. Under multicore a gang is a thread, if OpenMP is linked. */
int __pgi_gangidx(void) { /* NOLINT(bugprone-reserved-identifier) */
  extern int omp_get_thread_num(void) __attribute__((weak));
  return omp_get_thread_num && !backend.count_devices ? omp_get_thread_num() : 0;
}

size_t acc_get_memory(void) { return acc_get_property(0, acc_device_current, acc_property_memory); }

size_t acc_get_free_memory(void) {
  return acc_get_property(0, acc_device_current, acc_property_free_memory);
}

void acc_present_dump(void) {
  Queue *queue = begin_routine(__func__, acc_async_sync);
  if (!queue) return;
  Range all = {0, UINTPTR_MAX};
  for (const Mapping *at = NULL; (at = next_overlap(queue->device, all, at));)
    say_at(
        &at->site, "present",
        "'%s', %zu bytes at %p, on device %d at %p, with %zu structured and %zu dynamic references",
        at->name, range_size(at->host), (void *)at->host.low, queue->device->number,
        (void *)device_address(at, at->host.low), at->structured, at->dynamic);
  close_queue(queue);
}

void acc_clear_freelists(void) {
  Queue *queue = begin_routine(__func__, acc_async_sync);
  if (!queue) return;
  retire_done(queue->device);
  pool_trim(&queue->device->memory);
  close_queue(queue);
}
