/* The routines for mapped data. Most build the directive that means the same. */
#include "core/api/directive.h"
#include "core/data/level.h"
#include "core/devices/managed.h"
#include "core/queues/backlog.h"
#include "core/queues/batch.h"
#include "core/queues/waits.h"
#include "core/support/readable.h"
#include "core/transfers/mirror.h"
#include "core/transfers/transfer.h"
#include <stdlib.h>
#include <string.h>

static acc2gpu_data clause(unsigned action, const void *host, size_t bytes) {
  return (acc2gpu_data){.action = action,
                        .name = "a routine's data",
                        .base = host,
                        .section = {.length = 1, .element_size = bytes}};
}

static void run(void (*directive)(acc2gpu_directive *), const char *routine, acc2gpu_data data,
                unsigned flags, int async) {
  directive(&(acc2gpu_directive){.name = routine,
                                 .flags = flags | ACC2GPU_ASYNC,
                                 .async = async,
                                 .data = &data,
                                 .data_count = 1});
}

/* Each line defines NAME(host, bytes) and NAME_async(host, bytes, async). */
#define ASYNC_ROUTINE(name, Host, directive, action, flags)                                        \
  void name##_async(Host host, size_t bytes, int async) {                                          \
    run(directive, __func__, clause(action, host, bytes), flags, async);                           \
  }
#define ROUTINES(name, Host, directive, action, flags)                                             \
  ASYNC_ROUTINE(name, Host, directive, action, flags)                                              \
  void name(Host host, size_t bytes) {                                                             \
    run(directive, __func__, clause(action, host, bytes), flags, acc_async_sync);                  \
  }

ASYNC_ROUTINE(acc_copyin, const void *, acc2gpu_enter_data, ACC2GPU_COPYIN, 0)
ASYNC_ROUTINE(acc_create, void *, acc2gpu_enter_data, ACC2GPU_CREATE, 0)
ROUTINES(acc_copyout, void *, acc2gpu_exit_data, ACC2GPU_COPYOUT, 0)
ROUTINES(acc_copyout_finalize, void *, acc2gpu_exit_data, ACC2GPU_COPYOUT, ACC2GPU_FINALIZE)
ROUTINES(acc_delete, void *, acc2gpu_exit_data, ACC2GPU_DELETE, 0)
ROUTINES(acc_delete_finalize, void *, acc2gpu_exit_data, ACC2GPU_DELETE, ACC2GPU_FINALIZE)
ROUTINES(acc_update_device, const void *, acc2gpu_update, ACC2GPU_COPYIN, 0)
ROUTINES(acc_update_self, void *, acc2gpu_update, ACC2GPU_COPYOUT, 0)

static void *enter(const char *routine, unsigned action, const void *host, size_t bytes) {
  run(acc2gpu_enter_data, routine, clause(action, host, bytes), 0, acc_async_sync);
  return acc_deviceptr((void *)host);
}

void *acc_copyin(const void *host, size_t bytes) {
  return enter(__func__, ACC2GPU_COPYIN, host, bytes);
}

void *acc_create(void *host, size_t bytes) { return enter(__func__, ACC2GPU_CREATE, host, bytes); }

void *acc_pcopyin(const void *host, size_t bytes) { return acc_copyin(host, bytes); }
void *acc_present_or_copyin(const void *host, size_t bytes) { return acc_copyin(host, bytes); }
void *acc_pcreate(void *host, size_t bytes) { return acc_create(host, bytes); }
void *acc_present_or_create(void *host, size_t bytes) { return acc_create(host, bytes); }

static void attach_pointer(const char *routine, const void *pointer, int async) {
  acc2gpu_data data = {.action = ACC2GPU_ATTACH, .pointer = pointer};
  run(acc2gpu_enter_data, routine, data, 0, async);
}

static void detach_pointer(const char *routine, const void *pointer, unsigned flags, int async) {
  acc2gpu_data data = {.action = ACC2GPU_DETACH, .pointer = pointer};
  run(acc2gpu_exit_data, routine, data, flags, async);
}

void acc_attach(const void *pointer) { attach_pointer(__func__, pointer, acc_async_sync); }
void acc_attach_async(const void *pointer, int async) { attach_pointer(__func__, pointer, async); }
void acc_detach(const void *pointer) { detach_pointer(__func__, pointer, 0, acc_async_sync); }

void acc_detach_async(const void *pointer, int async) {
  detach_pointer(__func__, pointer, 0, async);
}

void acc_detach_finalize(const void *pointer) {
  detach_pointer(__func__, pointer, ACC2GPU_FINALIZE, acc_async_sync);
}

void acc_detach_finalize_async(const void *pointer, int async) {
  detach_pointer(__func__, pointer, ACC2GPU_FINALIZE, async);
}

/* The device address of host bytes that are wholly present, or null. */
static void *translate(const char *routine, const void *host, size_t bytes, unsigned exposure) {
  if (exposure) end_batches();
  Queue *queue = begin_routine(routine, acc_async_sync);
  if (!queue) return (void *)host;
  Range range = range_at(host, larger(bytes, 1));
  Mapping *mapping = find_overlap(queue->device, range);
  void *address = NULL;
  if (mapping && covers(mapping->host, range)) address = hand_out(mapping, range.low);
  if (address) expose_block(queue->device, mapping->block, exposure);
  if (!mapping && kind_for_kernels(host) == MEMORY_MANAGED) address = (void *)host;
  close_queue(queue);
  return address;
}

void *acc_deviceptr(void *host) { return translate(__func__, host, 0, BLOCK_SEEN); }
int acc_is_present(void *host, size_t bytes) { return !!translate(__func__, host, bytes, 0); }

int acc2gpu_is_host_only(const volatile void *host, unsigned long bytes) {
  Queue *queue = host ? begin_routine(__func__, acc_async_sync) : NULL;
  if (!queue) return 0;
  Range range = range_at(host, bytes);
  bool is_alone = !find_overlap(queue->device, range) && !is_device_accessible(range.low);
  if (is_alone) settle(queue->device, range);
  close_queue(queue);
  return is_alone;
}

int acc2gpu_bounds_copy(const volatile void *pointer, const volatile void *member,
                        unsigned long bytes) {
  Queue *queue = pointer ? begin_routine(__func__, acc_async_sync) : NULL;
  if (!queue) return 0;
  Device *device = queue->device;
  Range range = range_at(member, bytes);
  bool may = !find_target(device, (uintptr_t)pointer) &&
             !is_device_accessible((uintptr_t)pointer) && !is_device_accessible(range.low) &&
             is_readable_on_host(range);
  const Mapping *mapping = may ? find_overlap(device, range) : NULL;
  if (may) settle(device, range);
  if (mapping && (may = covers(mapping->host, range))) {
    void *value = allocate_zeroed(1, bytes);
    drain_device(device);
    fetch(queue, value, device_address(mapping, range.low), bytes);
    may = memcmp(value, (void *)range.low, bytes) == 0;
    free(value);
  }
  close_queue(queue);
  return may;
}

void *acc_hostptr(void *device) {
  Queue *queue = begin_routine(__func__, acc_async_sync);
  if (!queue) return (void *)device;
  const Mapping *mapping = find_by_device(queue->device, (uintptr_t)device);
  void *host = mapping ? (void *)((uintptr_t)device - mapping->offset) : NULL;
  if (!mapping && kind_for_kernels(device) == MEMORY_MANAGED) host = (void *)device;
  close_queue(queue);
  return host;
}

void acc_map_data(void *host, void *device, size_t bytes) {
  Queue *queue = bytes ? begin_routine(__func__, acc_async_sync) : NULL;
  if (!queue) return;
  if (!host || !device)
    fail_with(acc_error_invalid_null_pointer, &current_site, "the %s address is null",
              host ? "device" : "host");
  acc2gpu_data data = clause(0, host, bytes);
  Range range = range_at(host, bytes);
  const Mapping *other = find_overlap(queue->device, range);
  if (other)
    fail_with(acc_error_present, &current_site,
              "the %zu bytes at %p overlap '%s', which %s has mapped already", bytes, host,
              other->name, site_text(&other->site));
  add_mapping(queue->device, &data, range.low, range, device, NULL);
  close_queue(queue);
}

void acc_unmap_data(void *host) {
  Queue *queue = begin_routine(__func__, acc_async_sync);
  if (!queue) return;
  Mapping *mapping = find_containing(queue->device, (uintptr_t)host);
  if (!mapping || mapping->block || mapping->host.low != (uintptr_t)host)
    fail_with(host ? acc_error_invalid_argument : acc_error_invalid_null_pointer, &current_site,
              "%p is not an address that acc_map_data has mapped", host);
  if (mapping->structured)
    fail_with(acc_error_present, &current_site,
              "the data at %p is in use by a construct that has not ended", host);
  remove_mapping(queue, mapping);
  close_queue(queue);
}
