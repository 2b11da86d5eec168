#include "core/queues/waits.h"

#include "core/devices/mailbox.h"
#include "core/queues/backlog.h"
#include "core/queues/faults.h"
#include "core/queues/shortcuts.h"
#include "core/queues/submit.h"

static void complete(Queue *queue, uint64_t ticket) {
  queue->completed = larger(queue->completed, ticket);
  read_mail_of(queue->device);
  if (queue->device->mailbox && !is_busy(queue) && !has_other_work(queue))
    empty_mailbox(queue->device, &queue->last_region);
  /* What an async queue waited for in other queues is done too. */
  is_sync(queue) ? retire_completed(queue) : retire_done(queue->device);
}

void wait_queue(Queue *queue) {
  uint64_t ticket = queue->issued;
  if (may_have_work(queue)) {
    if (!is_sync(queue)) deliver_as_done(queue, ticket);
    End end = end_of(queue);
    if (is_sync(queue)) ticket = queue->issued;
    unlock_device(queue->device);
    Status status = await_end(end);
    pthread_mutex_lock(&queue->device->mutex);
    check_work(queue, status);
  }
  complete(queue, ticket);
}

void drain_queue(Queue *queue) {
  if (may_have_work(queue)) check_work(queue, await_end(end_of(queue)));
  complete(queue, queue->issued);
}

/* This also waits for later kernels, which the program may have meant to overlap with other work.
 * Unless many waits were spared for that, it does not happen again. */
void make_up_wait(Queue *next) {
  enum { MANY_WAITS = 16 };
  PutOff *put_off = &next->device->put_off;
  Use work = put_off->work;
  if (!work.queue || work.queue == next) return;
  if (is_outstanding(work)) {
    put_off->is_ruled_out |= work.queue->last_kernel > work.ticket && put_off->count < MANY_WAITS;
    drain_queue(work.queue);
  }
  *put_off = (PutOff){.is_ruled_out = put_off->is_ruled_out};
}

/* A signal comes before its graph has quite ended, and the caller may be about to destroy that. */
void drain_device(Device *device) {
  device->sync->needs_stream_wait = true;
  for (Queue *queue = NULL; (queue = next_queue(device, queue));) drain_queue(queue);
}

bool test_queue(Queue *queue) {
  bool done = true;
  if (may_have_work(queue)) check_work(queue, backend.test_stream(stream_of(queue), &done));
  if (done) complete(queue, queue->issued);
  return done;
}

void join_queue(Queue *queue, Queue *other) {
  if (queue == other || !may_have_work(other)) return;
  Event event = take_event(queue->device, false);
  check_work(other, backend.record_event(event, stream_of(other)));
  issue(queue, backend.await_event(stream_of(queue), event));
  give_event(queue->device, false, event);
}

void begin_alone(Queue *queue) {
  for (Queue *other = NULL; (other = next_active_queue(queue->device, other));)
    join_queue(queue, other);
}

void end_alone(Queue *queue) { queue->device->fence = (Use){queue, queue->issued}; }

/* Another thread's data is in the table before it has arrived, and a batch leaves work running. */
void follow_synchronous_work(Queue *queue) {
  Queue *sync = queue->device->sync;
  if (queue == sync || sync->unawaited <= larger(sync->completed, queue->joined)) return;
  join_queue(queue, sync);
  queue->joined = sync->issued;
}

void pass_fence(Queue *queue) {
  Use fence = queue->device->fence, passed = queue->fence_passed;
  if (!is_outstanding(fence) || (passed.queue == fence.queue && passed.ticket == fence.ticket))
    return;
  join_queue(queue, fence.queue);
  queue->fence_passed = fence;
}
