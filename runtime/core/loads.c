/* What a launcher loads from the device before it chooses its kernels: members such as `g->n`, and
 * pointers such as `g->u`. */
#include "core/arguments.h"
#include "core/attach.h"

static bool is_readable(Device *device, Range bytes) {
  if (is_empty(bytes)) return false;
  const Block *block = pool_find(&device->memory, (void *)bytes.low);
  if (block) return covers(range_at(block->data, block->bytes), bytes);
  return is_device_accessible(bytes.low) && is_device_accessible(bytes.high - 1);
}

int acc2gpu_read(acc2gpu_launch *launch, void *host, const void *device, unsigned long bytes) {
  Queue *queue = ((Region *)launch)->queue;
  if (!is_readable(queue->device, range_at(device, bytes))) return 0;
  fetch(queue, host, device, bytes);
  return 1;
}

/* The mapping that the pointer at `place` was attached to, if it still has that value. */
static Mapping *attached_target(const Device *device, uintptr_t place, uintptr_t value) {
  const Mapping *holder = find_by_device(device, place);
  if (!holder) return NULL;
  const Attachment *attachment =
      OWNER(tree_find(&holder->attachments, place - holder->offset), Attachment, node);
  return attachment && attachment->value == value ? find_by_device(device, attachment->target)
                                                  : NULL;
}

/* The pointer to a section with a lower bound lies outside it, and perhaps inside other data. */
static Range bounds_of(Queue *queue, uintptr_t place, uintptr_t value) {
  Device *device = queue->device;
  if (!value) return (Range){0};
  Mapping *mapping = attached_target(device, place, value);
  if (!mapping && device->table.has_outlying_pointers) return (Range){0, UINTPTR_MAX};
  if (!mapping) mapping = find_by_device(device, value);
  if (mapping) {
    note_use(mapping, queue);
    return shifted(mapping->host, mapping->offset);
  }
  const Block *block = pool_find(&device->memory, (void *)value);
  return block ? range_at(block->data, block->bytes) : (Range){0, UINTPTR_MAX};
}

int acc2gpu_follow(acc2gpu_launch *launch, const void *device, acc2gpu_argument *target) {
  if (!acc2gpu_read(launch, &target->device, device, sizeof target->device)) return 0;
  Range bounds = bounds_of(((Region *)launch)->queue, (uintptr_t)device, (uintptr_t)target->device);
  target->low = (char *)bounds.low;
  target->high = (char *)bounds.high;
  return 1;
}
