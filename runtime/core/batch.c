#include "core/batch.h"

#include "core/callbacks.h"
#include "core/directive.h"
#include "core/settings.h"

static _Thread_local struct {
  int depth;
  Device *running; /* Where a region was left running. No batch changes the device. */
} batch;

void acc2gpu_begin_batch(int is_quiet) {
  if (is_quiet || batch.depth) batch.depth++;
}

void acc2gpu_end_batch(void) {
  if (!batch.depth || --batch.depth || !batch.running) return;
  Queue *queue = open_queue(batch.running, acc_async_sync);
  batch.running = NULL;
  if (is_busy(queue)) wait_queue(queue);
  unlock_device(queue->device);
}

/* Memory that the program allocated may be managed or pinned, and so in the host's reach. A pointer
 * may lie outside what it reaches, so the lower bound decides. */
static bool uses_only_our_memory(const Region *region) {
  for (int i = 0; i < region->directive->argument_count; i++) {
    const acc2gpu_argument *argument = &region->directive->arguments[i];
    const Block *block = region->bindings[i].mapping ? region->bindings[i].mapping->block : NULL;
    if (argument->passing > ACC2GPU_CURRENT_VALUE && argument->host && !block &&
        !pool_find(&region->queue->device->memory, argument->low))
      return false;
  }
  return true;
}

/* Most faults come at a region's first run. Waiting for that one lets them name it alone. */
static bool has_run_before(const Region *region) {
  Tree *launchers = &region->queue->device->batched_launchers;
  uintptr_t launcher = (uintptr_t)region->directive->launcher;
  if (tree_find(launchers, launcher)) return true;
  tree_insert(launchers, allocate_zeroed(1, sizeof(Node)), launcher);
  return false;
}

/* False if a fault would then have too many regions to name. */
static bool list_as_running(Queue *queue) {
  Running *place = NULL;
  for (Running *at = queue->running; at < queue->running + MOST_RUNNING; at++) {
    if (is_same_site(&at->site, &current_site)) {
      place = at;
      break;
    }
    if (at->ticket <= queue->completed) place = at;
  }
  if (place) *place = (Running){current_site, queue->issued};
  return place;
}

bool leave_running(const Region *region) {
  if (!batch.depth || settings.synchronous || settings.observing || has_callbacks ||
      !is_sync(region->queue) || region->queue->device->facts.locks_managed_memory ||
      !uses_only_our_memory(region) || !has_run_before(region) || !list_as_running(region->queue))
    return false;
  batch.running = region->queue->device;
  return true;
}

const Queue *queue_left_running(void) { return batch.running ? batch.running->sync : NULL; }
