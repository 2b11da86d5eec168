#include "core/queues/batch.h"

#include "core/devices/settings.h"
#include "core/queues/backlog.h"
#include "core/queues/faults.h"
#include "core/queues/linkage.h"
#include "core/queues/submit.h"
#include "core/queues/waits.h"
#include "core/tools/callbacks.h"
#include <stdatomic.h>

static _Thread_local struct {
  int depth;
  Device *running; /* Where it has left work. */
  uint64_t epoch;  /* 0 until it is asked for. */
  void (*at_end)(int depth);
  bool has_waited, has_waited_for_all;
} batch;

static atomic_bool is_ruled_out;

void vet_batches(const acc2gpu_module *module) {
  if (has_replaced_function(module) || may_jump_from_handler(module)) is_ruled_out = true;
}

uint64_t quiet_epoch(void) {
  static _Atomic uint64_t epochs;
  return batch.epoch ? batch.epoch : (batch.epoch = ++epochs);
}

void end_quiet_epoch(void) { batch.epoch = 0; }

void acc2gpu_begin_batch(int is_quiet) {
  if (batch.depth)
    batch.depth++;
  else if (is_quiet && !is_ruled_out)
    acc2gpu_resume_batch(1);
}

int call_at_batch_ends(void (*call)(int depth)) {
  batch.at_end = call;
  return batch.depth;
}

void end_batches(void) {
  if (batch.at_end) batch.at_end(0);
  Device *device = batch.running;
  batch.depth = 0;
  batch.running = NULL;
  batch.has_waited = batch.has_waited_for_all = false;
  check_running_work = NULL;
  if (!device) return;
  lock_device(device);
  make_up_wait(device->sync);
  is_busy(device->sync) ? wait_queue(device->sync) : retire_completed(device->sync);
  submit(device);
  unlock_device(device);
}

void acc2gpu_end_batch(void) {
  if (batch.depth && batch.at_end) batch.at_end(batch.depth - 1);
  if (batch.depth && !--batch.depth) end_batches();
}

int acc2gpu_pause_batch(int is_quiet) {
  int depth = batch.depth;
  if (!is_quiet) end_batches();
  return depth;
}

void acc2gpu_resume_batch(int depth) {
  if (!batch.depth) end_quiet_epoch();
  batch.depth = depth;
}

int acc2gpu_await_results(void) {
  Device *device = batch.running;
  if (!device) return 0;
  lock_device(device);
  if (device->sync->in_backlog && device->backlog.downloads) wait_queue(device->sync);
  unlock_device(device);
  return 0;
}

void acc2gpu_submit(void) {
  if (!batch.running) return;
  lock_device(batch.running);
  submit(batch.running);
  unlock_device(batch.running);
}

bool may_hide_regions(void) {
  return !is_ruled_out && (!settings.synchronous || settings.verify) && !settings.trace &&
         !settings.ranges && !has_callbacks;
}

/* A construct ends on the device where it began, which may no longer be the thread's. */
bool is_batching(const Device *device) {
  return batch.depth && !settings.synchronous && !settings.observing && !has_callbacks &&
         !device->facts.locks_managed_memory &&
         device == (batch.running ? batch.running : current_device());
}

static void check_batch(void) {
  const Queue *queue = batch.running->sync;
  check_work(queue, backend.wait_stream(queue->stream));
}

/* The one async queue that may have work; null if there is none, and the synchronous if several. */
static Queue *lone_queue(Device *device) {
  Queue *found = NULL;
  for (Queue *queue = NULL; (queue = next_active_queue(device, queue));)
    if (!is_sync(queue) && may_have_work(queue)) found = found ? device->sync : queue;
  return found;
}

static bool leaves_host_nothing(const Queue *queue) {
  return !is_sync(queue) && !queue->exposed && !queue->in_backlog && !queue->needs_stream_wait &&
         queue->host_needs <= queue->completed;
}

/* A batch's first wait is kept, as it may be for a library's work, and so is its first for all. */
bool put_off_wait(Device *device, const int *waits, int count) {
  if (!is_batching(device)) return false;
  bool may = waits ? batch.has_waited : batch.has_waited_for_all, is_named = !waits;
  batch.has_waited = true;
  batch.has_waited_for_all |= !waits;
  if (!may || batch.running != device) return false;
  hold_device(device);
  Queue *queue = lone_queue(device);
  for (int i = 0; waits && i < count; i++) {
    const Queue *named = find_queue(device, waits[i]);
    may &= named != device->sync;
    is_named |= named == queue;
  }
  PutOff *put_off = &device->put_off;
  may &= !queue || (!put_off->is_ruled_out && leaves_host_nothing(queue));
  if (queue && is_named && (may || put_off->work.queue == queue)) {
    put_off->work = (Use){queue, queue->issued};
    put_off->count++;
  }
  unlock_device(device);
  return may;
}

bool leave_running(Queue *queue) {
  Device *device = queue->device;
  if (!is_batching(device) || (is_sync(queue) && queue->host_needs > device->issued_before))
    return false;
  if (is_sync(queue) && queue->issued != device->issued_before) queue->unawaited = queue->issued;
  batch.running = device;
  check_running_work = check_batch;
  return true;
}
