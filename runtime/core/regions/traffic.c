/* A region's kernels each use only some of its data, so the pointers are sought among the words of
 * the kernel's own arguments. */
#include "core/regions/traffic.h"

#include "core/data/attach.h"
#include <stdlib.h>
#include <string.h>

enum { MOST_INDIRECTIONS = 3, BYTES_PER_THREAD = 32 };

typedef struct Touch {
  Range bytes; /* On the device. */
  bool is_updated;
} Touch;

typedef struct Touches {
  Touch *items;
  size_t count, capacity;
  Tree followed; /* The mappings whose pointers are counted. */
} Touches;

static void add_touch(Touches *touches, Range bytes, bool is_updated) {
  if (touches->count == touches->capacity)
    touches->items =
        reallocate(touches->items, touches->capacity = 2 * touches->count + 16, sizeof(Touch));
  touches->items[touches->count++] = (Touch){bytes, is_updated};
}

static Range on_device(const Mapping *mapping) { return shifted(mapping->host, mapping->offset); }

static void add_targets(Touches *touches, const Mapping *holder, Range host, int depth) {
  for (const Attachment *at = NULL; depth && (at = next_attachment(holder, host, at));) {
    const Mapping *target = find_by_device(holder->device, at->target);
    if (!target || tree_find(&touches->followed, at->target)) continue;
    tree_insert(&touches->followed, allocate_zeroed(1, sizeof(Node)), at->target);
    add_touch(touches, on_device(target), false);
    add_targets(touches, target, target->host, depth - 1);
  }
}

static void add_binding_touches(Touches *touches, const Region *region, const Binding *binding) {
  const acc2gpu_argument *argument = binding->argument;
  Range bytes = {(uintptr_t)argument->low, (uintptr_t)argument->high};
  if (argument->filled > 0 && !knows_reach(region, argument) && bytes.low)
    bytes.high = smaller(bytes.high, bytes.low + argument->filled);
  if (!is_unknown(bytes)) add_touch(touches, bytes, is_written(argument) && !argument->filled);
  if (!binding->mapping) return;
  if (!argument->member_count)
    add_targets(touches, binding->mapping, reach_of(region, argument), MOST_INDIRECTIONS);
  for (int i = 0; i < argument->member_count; i++) {
    Range member = range_at(argument->host, argument->members[i].size);
    add_targets(touches, binding->mapping, shifted(member, argument->members[i].offset),
                MOST_INDIRECTIONS);
  }
}

static void add_word(Touches *touches, const Region *region, uintptr_t word) {
  bool is_argument = false;
  for (const Binding *at = region->bindings; at < region->bindings + region->count; at++) {
    if (at->argument->passing <= ACC2GPU_CURRENT_VALUE || (uintptr_t)at->argument->device != word)
      continue;
    add_binding_touches(touches, region, at);
    is_argument = true;
  }
  /* Else the launcher has loaded it. Rows that lie together are passed as the first of them. */
  const Mapping *mapping = is_argument ? NULL : find_by_device(region->queue->device, word);
  if (!mapping) return;
  const Block *block = mapping->is_row ? mapping->block : NULL;
  add_touch(touches, block ? range_at(block->data, block->bytes) : on_device(mapping), false);
}

static int by_address(const void *a, const void *b) {
  uintptr_t first = ((const Touch *)a)->bytes.low, second = ((const Touch *)b)->bytes.low;
  return (first > second) - (first < second);
}

Traffic estimate_traffic(const Region *region, const acc2gpu_kernel *kernel) {
  Touches touches = {0};
  for (int i = 0; i < kernel->argument_count; i++)
    for (size_t at = 0; at + sizeof(uintptr_t) <= kernel->sizes[i]; at += sizeof(uintptr_t)) {
      uintptr_t word;
      memcpy(&word, (const char *)kernel->arguments[i] + at, sizeof word);
      if (word) add_word(&touches, region, word);
    }
  if (touches.count) qsort(touches.items, touches.count, sizeof(Touch), by_address);

  /* A small grid among several kernels usually takes an edge or a diagonal of the data. */
  const DeviceFacts *facts = &region->queue->device->facts;
  size_t threads = thread_count(kernel->grid, kernel->block);
  bool is_small = threads < (size_t)facts->multiprocessors * facts->threads_per_multiprocessor / 2;
  Traffic traffic = {0};
  uintptr_t end = 0;
  for (size_t i = 0; i < touches.count; i++) {
    size_t bytes = range_size(intersection(touches.items[i].bytes, (Range){end, UINTPTR_MAX}));
    end = larger(end, touches.items[i].bytes.high);
    traffic.if_alone += touches.items[i].is_updated ? 2 * bytes : bytes;
    traffic.among_others += is_small ? smaller(bytes, threads * BYTES_PER_THREAD) : bytes;
  }
  for (Node *node; (node = touches.followed.root); free(node)) tree_remove(&touches.followed, node);
  free(touches.items);
  return traffic;
}
