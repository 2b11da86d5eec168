#include "core/transfers/blocks.h"

#include "core/devices/reserves.h"
#include "core/queues/batch.h"
#include "core/queues/replay.h"
#include "core/queues/waits.h"
#include "core/transfers/mirror.h"
#include "core/transfers/postponed.h"

static size_t most_freed(const Device *device) {
  return larger(64 << 20, device->facts.memory / 64);
}

/* Memory that a batch has freed is waited for, so that it needs little more than it would
 * unbatched. */
Block *try_device_block(Device *device, size_t bytes, size_t skew, const char *name) {
  bool is_batched = device->backlog.device_bytes && is_batching(device);
  Block *block = is_batched && !device->memory.exact ? take_over_block(device, bytes, skew) : NULL;
  if (!block && is_batched && device->backlog.device_bytes >= most_freed(device) &&
      device->sync->in_backlog)
    drain_queue(device->sync);
  if (!block) block = take_block(device, &device->memory, bytes, skew, name);
  if (!block && device->postponed) {
    catch_up(device, all_memory(), true);
    block = take_block(device, &device->memory, bytes, skew, name);
  }
  if (!block && shrink_stack(device))
    block = take_block(device, &device->memory, bytes, skew, name);
  if (!block && device->graph_nodes) {
    drain_device(device);
    drop_graphs(device);
    block = take_block(device, &device->memory, bytes, skew, name);
  }
  if (!block) return NULL;
  block->exposure = 0;
  mirror_write(device, range_at(block->data, bytes), NULL);
  return block;
}

Block *take_device_block(Device *device, size_t bytes, size_t skew, const char *name) {
  Block *block = try_device_block(device, bytes, skew, name);
  if (block) return block;
  size_t free_bytes;
  check_status(backend.free_memory(&free_bytes), "measuring free memory");
  fail_with(
      acc_error_out_of_memory, &current_site,
      "out of device memory for '%s': it needs %zu bytes, %zu are free on device %d, and this "
      "program's data takes %zu",
      name, bytes, free_bytes, device->number, device->memory.used_bytes);
}

Block *take_staging(Device *device, size_t bytes) {
  Block *block = take_block(device, &device->pinned, bytes, 0, NULL);
  if (!block)
    fail_with(acc_error_out_of_memory, &current_site,
              "out of pinned host memory: a copy needs %zu bytes of it", bytes);
  return block;
}
