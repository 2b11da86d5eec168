#include "core/queues/backlog.h"

#include "core/queues/shortcuts.h"
#include "core/queues/submit.h"

#include "core/queues/faults.h"
#include <stdlib.h>
#include <string.h>

enum { MOST_PENDING = 1024, MOST_STAGED = 256 << 20, WORTH_AN_EVENT = 256 << 10 };
enum { MOST_SEARCHED = 64 };

struct Pending {
  Pending *previous, *next;
  Queue *queue;
  uint64_t ticket;
  Event event; /* Null where the wait that ends a synchronous directive will do. */
  Pool *pool;
  Block *block;
  Range destination; /* Empty unless this is a download. */
  Rows rows;
  bool bypass_cache;
};

static void tally(Backlog *backlog, const Pending *pending, int sign) {
  backlog->count += sign;
  pending->queue->in_backlog += sign;
  if (!is_empty(pending->destination)) backlog->downloads += sign;
  if (!pending->block) return;
  bool staged = pending->pool->kind == MEMORY_PINNED;
  *(staged ? &backlog->staged_bytes : &backlog->device_bytes) += sign * pending->block->size;
}

static void unlink_pending(Backlog *backlog, Pending *pending) {
  *(pending->previous ? &pending->previous->next : &backlog->first) = pending->next;
  *(pending->next ? &pending->next->previous : &backlog->last) = pending->previous;
  tally(backlog, pending, -1);
  pending->next = backlog->spare;
  backlog->spare = pending;
}

static void await(const Pending *pending) {
  Queue *queue = pending->queue;
  if (pending->ticket <= queue->completed) return;
  Event event = pending->event;
  if (event) submit(queue->device);
  check_work(queue, event ? backend.wait_event(event) : await_end(end_of(queue)));
  queue->completed = event ? pending->ticket : queue->issued;
}

static void deliver(const Pending *pending) {
  Job job = {.rows = pending->rows,
             .packed = pending->block->data,
             .direction = TO_HOST,
             .bypass_cache = pending->bypass_cache};
  start_job(&job);
  finish_job(&job);
}

static void retire(Device *device, Pending *pending);

/* Retires the downloads into `host` that are older than `end`. */
static void settle_before(Device *device, Range host, const Pending *end) {
  if (!device->backlog.downloads || is_empty(host)) return;
  for (Pending *pending = device->backlog.first, *next; pending != end; pending = next) {
    next = pending->next;
    if (overlaps(pending->destination, host)) retire(device, pending);
  }
}

/* May retire older entries too, but never a newer one. */
static void retire(Device *device, Pending *pending) {
  settle_before(device, pending->destination, pending);
  await(pending);
  unlink_pending(&device->backlog, pending);
  if (pending->block && !is_empty(pending->destination)) deliver(pending);
  if (pending->block) pool_give(pending->pool, pending->block);
  if (pending->rows.original.block) pool_give(&device->pinned, pending->rows.original.block);
  if (pending->event) give_event(device, false, pending->event);
  free(pending->rows.scattered);
}

void settle(Device *device, Range host) { settle_before(device, host, NULL); }

/* A queue is asked about until it first says no. */
static bool is_done(const Pending *pending) {
  Queue *queue = pending->queue;
  uint64_t poll = queue->device->backlog.polls;
  if (pending->ticket <= queue->completed) return true;
  if (!pending->event || queue->stalled_in_poll == poll) return false;
  bool done;
  check_work(queue, backend.test_event(pending->event, &done));
  if (done)
    queue->completed = pending->ticket;
  else
    queue->stalled_in_poll = poll;
  return done;
}

/* The search starts at the newest entry, so other queues' old work costs a region nothing. */
void retire_completed(Queue *queue) {
  Pending *pending = NULL;
  size_t left = queue->in_backlog;
  for (Pending *at = queue->device->backlog.last; left; at = at->previous)
    if (at->queue == queue) pending = at, left--;
  for (Pending *next; pending; pending = next) {
    next = pending->next;
    if (pending->queue == queue && pending->ticket <= queue->completed)
      retire(queue->device, pending);
  }
}

void retire_done(Device *device) {
  device->backlog.polls++;
  for (Pending *pending = device->backlog.first, *next; pending; pending = next) {
    next = pending->next;
    if (is_done(pending)) retire(device, pending);
  }
}

static bool is_large_download(const Pending *pending) {
  return pending->block && rows_bytes(&pending->rows) >= WORTH_AN_EVENT;
}

void deliver_as_done(Queue *queue, uint64_t ticket) {
  Device *device = queue->device;
  submit(device);
  for (;;) {
    Pending *pending = device->backlog.first;
    while (pending && !(pending->queue == queue && is_large_download(pending)))
      pending = pending->next;
    if (!pending || pending->ticket > ticket) return;
    Event event = pending->event;
    uint64_t reached = pending->ticket;
    unlock_device(device);
    Status status = backend.wait_event(event); /* If reused by now, `reached` was reached before. */
    pthread_mutex_lock(&device->mutex);
    check_work(queue, status);
    queue->completed = larger(queue->completed, reached);
    retire_completed(queue);
  }
}

static bool is_overfull(const Device *device) {
  const Backlog *backlog = &device->backlog;
  return backlog->count >= MOST_PENDING || backlog->staged_bytes >= MOST_STAGED ||
         backlog->device_bytes > device->facts.memory / 4;
}

static void append(Pending entry) {
  Queue *queue = entry.queue;
  Backlog *backlog = &queue->device->backlog;
  if (backlog->count >= MOST_PENDING) retire(queue->device, backlog->first);
  entry.ticket = ++queue->issued;
  bool large =
      entry.pool->kind == MEMORY_PINNED && entry.block && entry.block->size >= WORTH_AN_EVENT;
  if (!is_sync(queue) || large) {
    entry.event = take_event(queue->device, false);
    check_work(queue, backend.record_event(entry.event, stream_of(queue)));
  }
  Pending *pending = backlog->spare;
  if (pending)
    backlog->spare = pending->next;
  else
    pending = allocate_zeroed(1, sizeof *pending);
  *pending = entry;
  pending->previous = backlog->last;
  *(backlog->last ? &backlog->last->next : &backlog->first) = pending;
  backlog->last = pending;
  tally(backlog, pending, 1);
}

void release_later(Queue *queue, Pool *pool, Block *block) {
  append((Pending){.queue = queue, .pool = pool, .block = block});
}

void release_after_users(Queue *queue, Block *block, uint64_t born) {
  Pool *pool = &queue->device->memory;
  for (Queue *other = NULL; (other = next_active_queue(queue->device, other));) {
    if (other == queue || !may_use_data_of(other, born)) continue;
    block->users++;
    release_later(other, pool, block);
  }
  release_later(queue, pool, block);
}

void deliver_later(Queue *queue, Block *staging, const Rows *rows, bool bypass_cache) {
  Pending entry = {.queue = queue,
                   .pool = &queue->device->pinned,
                   .block = staging,
                   .destination = rows_hull(rows),
                   .rows = *rows,
                   .bypass_cache = bypass_cache};
  if (rows->original.block) rows->original.block->users++;
  if (rows->scattered) {
    entry.rows.scattered = reallocate(NULL, rows->count, sizeof(char *));
    memcpy(entry.rows.scattered, rows->scattered, rows->count * sizeof(char *));
  }
  append(entry);
}

/* Asking the platform what is done is cheap next to a large allocation, but not to a small one. */
Block *take_block(Device *device, Pool *pool, size_t bytes, size_t skew, const char *name) {
  Backlog *backlog = &device->backlog;
  if (bytes >= WORTH_AN_EVENT) retire_done(device);
  while (is_overfull(device)) retire(device, backlog->first);
  Block *block = pool_take(pool, bytes, skew, name);
  if (block || !backlog->first) return block;
  while (backlog->first) retire(device, backlog->first);
  return pool_take(pool, bytes, skew, name);
}

/* A time step frees and maps the same sizes again and again. In a batch, all later work comes after
 * the synchronous queue's, so it can have such a block before that queue is done with it. Taking
 * the lowest gives each step the same addresses. */
Block *take_over_block(Device *device, size_t bytes, size_t skew) {
  Backlog *backlog = &device->backlog;
  Pending *found = NULL, *at = backlog->last;
  for (int left = MOST_SEARCHED; at && left; at = at->previous, left--) {
    const Block *block = at->block;
    if (at->queue == device->sync && at->pool == &device->memory && block->users == 1 &&
        block->bytes == bytes && (size_t)(block->data - block->start) == skew % POOL_ALIGNMENT &&
        at->ticket <= device->sync->unawaited && (!found || block->data < found->block->data))
      found = at;
  }
  if (!found) return NULL;
  unlink_pending(backlog, found);
  return found->block;
}

void limit_staging(Queue *queue, size_t bytes) {
  Backlog *backlog = &queue->device->backlog;
  for (Pending *pending = backlog->first, *next; pending && backlog->staged_bytes > bytes;
       pending = next) {
    next = pending->next;
    if (pending->queue == queue && pending->event) retire(queue->device, pending);
  }
}
