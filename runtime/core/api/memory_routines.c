/* The routines for device memory that the program manages itself. */
#include "core/api/directive.h"
#include "core/data/level.h"
#include "core/transfers/mirror.h"
#include <stdlib.h>
#include <string.h>

void *acc_malloc(size_t bytes) {
  if (!bytes) return NULL;
  Queue *queue = begin_routine(__func__, acc_async_sync);
  if (!queue) return malloc(bytes);
  Block *block = try_device_block(queue->device, bytes, 0, "memory from acc_malloc");
  if (block) block->owned_by_program = true;
  void *memory = block ? block->data : NULL;
  close_queue(queue);
  return memory;
}

/* Any queue may still be using the block, so each busy one keeps it until its work is done. */
static bool free_on(Device *device, void *memory) {
  hold_device(device);
  Block *block = pool_find(&device->memory, memory);
  bool owned = block && block->owned_by_program && block->data == memory;
  if (owned) block->owned_by_program = false;
  unlock_device(device);
  if (!owned) return false;
  Queue *sync = open_queue(device, acc_async_sync);
  const Mapping *mapping = find_by_device(device, (uintptr_t)memory);
  if (!mapping)
    mapping = OWNER(tree_ceiling(&device->table.by_device, (uintptr_t)memory), Mapping, by_device);
  if (mapping && mapping->by_device.key < (uintptr_t)memory + block->bytes)
    fail("the memory at %p still holds the %zu bytes that acc_map_data mapped at %p; call "
         "acc_unmap_data first",
         memory, range_size(mapping->host), (void *)mapping->host.low);
  release_after_users(sync, block, 0);
  close_queue(sync);
  restore_selection();
  return true;
}

void acc_free(void *device) {
  name_routine(__func__);
  if (!device) return;
  for (int number = 0; number < device_count(); number++)
    if (free_on(device_numbered(number), device)) return;
  if (current_device())
    fail_with(acc_error_invalid_argument, &current_site,
              "%p is not memory from acc_malloc, or was freed already", device);
  free(device);
}

typedef enum Way { HOST_TO_DEVICE, DEVICE_TO_HOST, DEVICE_TO_DEVICE } Way;

static void copy(const char *routine, Way way, void *to, const void *from, size_t bytes,
                 int async) {
  if (!bytes || to == from) return;
  Queue *queue = begin_routine(routine, async);
  if (!to || !from)
    fail_with(acc_error_invalid_null_pointer, &current_site, "the %s is null",
              to ? "source" : "destination");
  if (!queue) {
    memmove(to, from, bytes);
    return;
  }
  Transfer whole = way == HOST_TO_DEVICE ? plain_transfer(TO_DEVICE, from, to, bytes, routine)
                                         : plain_transfer(TO_HOST, to, from, bytes, routine);
  if (way == DEVICE_TO_DEVICE)
    copy_on_device(queue, to, from, bytes);
  else
    transfer(queue, &whole);
  close_queue(queue);
}

void acc_memcpy_to_device(void *device, const void *host, size_t bytes) {
  copy(__func__, HOST_TO_DEVICE, device, host, bytes, acc_async_sync);
}

void acc_memcpy_to_device_async(void *device, const void *host, size_t bytes, int async) {
  copy(__func__, HOST_TO_DEVICE, device, host, bytes, async);
}

void acc_memcpy_from_device(void *host, const void *device, size_t bytes) {
  copy(__func__, DEVICE_TO_HOST, host, device, bytes, acc_async_sync);
}

void acc_memcpy_from_device_async(void *host, const void *device, size_t bytes, int async) {
  copy(__func__, DEVICE_TO_HOST, host, device, bytes, async);
}

void acc_memcpy_device(void *to, const void *from, size_t bytes) {
  copy(__func__, DEVICE_TO_DEVICE, to, from, bytes, acc_async_sync);
}

void acc_memcpy_device_async(void *to, const void *from, size_t bytes, int async) {
  copy(__func__, DEVICE_TO_DEVICE, to, from, bytes, async);
}

static void *present_address(const Queue *queue, const char *role, const void *host, size_t bytes) {
  acc2gpu_data data = {.name = role, .section = {.length = 1, .element_size = bytes}};
  Range range = range_at(host, bytes);
  Mapping *mapping = find_present(queue->device, &data, range);
  if (!mapping) require_accessible(&data, range);
  return mapping ? hand_out(mapping, range.low) : (void *)host;
}

/* Both addresses are the host's. The copy is queued on the source's device. */
static void copy_between(const char *routine, void *to, const void *from, size_t bytes,
                         int to_number, int from_number, int async) {
  name_routine(routine);
  if (!bytes) return;
  if (!current_device()) {
    memmove(to, from, bytes);
    return;
  }
  Queue *queue = open_queue(device_numbered(to_number), acc_async_sync);
  void *destination = present_address(queue, "the destination", to, bytes);
  if (device_numbered(from_number) != queue->device)
    expose_block(queue->device, pool_find(&queue->device->memory, destination), BLOCK_UNMIRRORED);
  close_queue(queue);
  queue = open_queue(device_numbered(from_number), async);
  void *source = present_address(queue, "the source", from, bytes);
  if (source != destination) copy_on_device(queue, destination, source, bytes);
  close_queue(queue);
  restore_selection();
}

void acc_memcpy_d2d(void *to, const void *from, size_t bytes, int to_number, int from_number) {
  copy_between(__func__, to, from, bytes, to_number, from_number, acc_async_sync);
}

void acc_memcpy_d2d_async(void *to, const void *from, size_t bytes, int to_number, int from_number,
                          int from_async) {
  copy_between(__func__, to, from, bytes, to_number, from_number, from_async);
}
