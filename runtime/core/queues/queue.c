#include "core/queues/queue.h"

#include "core/devices/mailbox.h"
#include "core/queues/backlog.h"
#include "core/queues/batch.h"
#include "core/queues/shortcuts.h"
#include "core/queues/submit.h"
#include <string.h>

static _Thread_local int default_queue;

int default_async(void) { return default_queue; }

static int queue_id(int async) {
  if (async == acc_async_noval) return default_queue;
  if (async == acc_async_default) return 0;
  if (async < 0 && async != acc_async_sync)
    fail_with(acc_error_invalid_async, &current_site, "%d is not a valid async queue", async);
  return async;
}

void set_default_async(int async) { default_queue = queue_id(async); }

static Queue *queue_of(Node *node) { return OWNER(node, Queue, node); }

Queue *find_queue(Device *device, int async) {
  int id = queue_id(async);
  return id == acc_async_sync ? device->sync : queue_of(tree_find(&device->queues, (unsigned)id));
}

Queue *queue_for(Device *device, int async) {
  Queue *queue = find_queue(device, async);
  if (queue) return queue;
  queue = allocate_zeroed(1, sizeof *queue);
  queue->device = device;
  queue->id = queue_id(async);
  if (queue->id != acc_async_sync)
    check_status(backend.create_stream(&queue->stream), "creating a queue");
  tree_insert(&device->queues, &queue->node, (unsigned)queue->id);
  return queue;
}

Queue *next_queue(Device *device, const Queue *after) {
  const Tree *queues = &device->queues;
  return queue_of(after ? tree_next(queues, &after->node) : tree_ceiling(queues, 0));
}

static const char *likely_cause(const Device *device, const char *status_text) {
  if (!strstr(status_text, "illegal memory access")) return "";
  if (device->stray_pointer)
    return format_text("; '%s' points to host memory, so it may need a data clause such as "
                       "copy(%s[0:n])",
                       device->stray_pointer, device->stray_pointer);
  return "; look for an index outside a mapped section, or for a pointer in a struct or a table "
         "whose target is in no data clause, such as copy(s.p[0:n]) or copy(a[0:n][0:m])";
}

static const char *other_suspects(const Queue *queue) {
  if (!is_sync(queue)) return ", or of an earlier one on its queue,";
  const char *places = running_regions(queue);
  return places
             ? format_text(", or of that at %s (NVCOMPILER_ACC_SYNCHRONOUS=1 tells which),", places)
             : "";
}

void check_work(const Queue *queue, Status status) {
  read_mail_of(queue->device);
  if (!status) return;
  const char *text = backend.status_text(status);
  const Site *last = &queue->device->last_region;
  if (queue->last_launch > queue->completed)
    fail_with(acc_error_execution, &queue->last_region,
              "a kernel of this region%s failed on the device: %s%s%s", other_suspects(queue), text,
              likely_cause(queue->device, text),
              queue->device->reserves.launched & ACC2GPU_RECURSES
                  ? "; if it recurses deeply, raise NVCOMPILER_ACC_CUDA_STACKSIZE"
                  : "");
  if (!last->name) fail_with(acc_error_execution, &current_site, "the device failed: %s", text);
  fail_with(acc_error_execution, &current_site,
            "the device failed: %s; the last region launched was at %s", text, site_text(last));
}

/* After a kernel's fault every call fails, so a region that was left running is suspected first. */
void check_status(Status status, const char *doing) {
  if (!status) return;
  const Queue *queue = queue_left_running();
  if (queue) check_work(queue, backend.wait_stream(queue->stream));
  fail_with(acc_error_system, &current_site, "%s failed: %s", doing, backend.status_text(status));
}

void issue(Queue *queue, Status status) {
  check_work(queue, status);
  queue->issued++;
}

static void complete(Queue *queue, uint64_t ticket) {
  queue->completed = larger(queue->completed, ticket);
  empty_mailbox(queue);
  /* What an async queue waited for in other queues is done too. */
  is_sync(queue) ? retire_completed(queue) : retire_done(queue->device);
}

/* Libraries that the program calls use the synchronous queue's stream unasked. */
static bool may_have_work(const Queue *queue) {
  return is_busy(queue) || queue->exposed || is_sync(queue);
}

void note_active(Queue *queue) {
  if (queue->is_active) return;
  tree_insert(&queue->device->active_queues, &queue->among_active, queue->node.key);
  queue->is_active = true;
}

Queue *next_active_queue(Device *device, const Queue *after) {
  for (uintptr_t key = after ? after->node.key + 1 : 0;;) {
    Queue *queue = OWNER(tree_ceiling(&device->active_queues, key), Queue, among_active);
    if (!queue || may_have_work(queue) || queue->in_backlog) return queue;
    tree_remove(&device->active_queues, &queue->among_active);
    queue->is_active = false;
  }
}

bool has_other_work(const Queue *queue) {
  for (Queue *other = NULL; (other = next_active_queue(queue->device, other));)
    if (other != queue && (is_busy(other) || other->exposed)) return true;
  return false;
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
