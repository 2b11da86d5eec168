#include "core/queues/queue.h"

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
