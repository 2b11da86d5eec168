#include "core/queues/shortcuts.h"

#include "core/devices/settings.h"
#include "core/queues/submit.h"
#include "core/tools/callbacks.h"
#include <string.h>

/* A fraction of a millisecond. A kernel that takes longer gains nothing, and may have failed. */
enum { MOST_POLLS = 1 << 18, LARGEST_DOWNLOAD = 512 };

/* Beyond these, a copy engine makes up for its start. */
enum { LARGEST_STAGED = 16 << 10, LARGEST_COPY = 1 << 20, BYTES_PER_BLOCK = 512 };

void prepare_signal(Queue *queue) {
  if (is_sync(queue) && !queue->signal.block)
    queue->signal.block = pool_take(&queue->device->pinned, sizeof(unsigned), 0, NULL);
}

bool can_signal(const Queue *queue) {
  return queue->signal.block && !queue->needs_stream_wait &&
         !queue->device->facts.locks_managed_memory;
}

/* Counting from 0 again after each wait gives a repeated kernel the same arguments. */
acc2gpu_signal next_signal(Queue *queue) {
  Signal *signal = &queue->signal;
  unsigned *word = (unsigned *)signal->block->data;
  if (signal->ticket <= queue->completed)
    __atomic_store_n(word, signal->count = 0, __ATOMIC_RELEASE);
  return (acc2gpu_signal){word, signal->count + 1};
}

/* A wait since `next_signal` may have used that value up. */
void expect_signal(Queue *queue, acc2gpu_signal sent) {
  Signal *signal = &queue->signal;
  signal->is_last = sent.value > signal->count;
  signal->count = larger(signal->count, sent.value);
  signal->ticket = queue->issued;
}

static bool has_come(acc2gpu_signal signal) {
  return __atomic_load_n(signal.word, __ATOMIC_ACQUIRE) >= signal.value;
}

/* Some drivers send work to the device only when they are asked about it. */
Status await_end(End end) {
  for (int poll = 0; end.signal.word && poll < MOST_POLLS; poll++) {
    if (has_come(end.signal)) return 0;
    if (poll && !backend.works_only_when_asked) continue;
    bool done;
    Status status = backend.test_stream(end.stream, &done);
    if (status || done) return status;
  }
  return backend.wait_stream(end.stream);
}

/* Another queue's kernels may leave no room for this one. The reports time copies as copies. */
static bool can_move(Queue *queue) {
  return queue->device->platform && !queue->exposed && !settings.observing &&
         !settings.synchronous && !has_callbacks && !has_other_work(queue);
}

static void queue_move(Queue *queue, acc2gpu_move *move) {
  static const unsigned sizes[] = {sizeof *move};
  const acc2gpu_platform *platform = queue->device->platform;
  acc2gpu_kernel kernel = {
      .name = "a small copy",
      .function = platform->mover,
      .platform = platform,
      .grid = {move->signal.word ? 1 : move->bytes / BYTES_PER_BLOCK + 1, 1, 1},
      .block = {ACC2GPU_MOVE_THREADS, 1, 1},
      .arguments = (void *[]){move},
      .sizes = sizes,
      .argument_count = 1};
  queue_kernel(queue, &kernel, MAY_BE_HELD);
}

bool upload_by_kernel(Queue *queue, void *device, const void *host, size_t bytes) {
  acc2gpu_move move;
  if (!bytes || bytes > sizeof move.values || !can_move(queue) ||
      !pool_find(&queue->device->memory, device))
    return false;
  memset(&move, 0, sizeof move);
  move.to = device;
  move.bytes = (unsigned)bytes;
  memcpy(move.values, host, bytes);
  queue_move(queue, &move);
  return true;
}

static bool lies_in(const Pool *pool, const void *start, size_t bytes) {
  const Block *block = pool_find(pool, start);
  return block && covers(range_at(block->data, block->bytes), range_at(start, bytes));
}

bool copy_by_kernel(Queue *queue, void *to, const void *from, size_t bytes) {
  const Device *device = queue->device;
  if (!bytes || bytes > LARGEST_COPY || !can_move(queue) || !lies_in(&device->memory, to, bytes))
    return false;
  if (!lies_in(&device->memory, from, bytes) &&
      (bytes > LARGEST_STAGED || !lies_in(&device->pinned, from, bytes)))
    return false;
  acc2gpu_move move;
  memset(&move, 0, sizeof move);
  move.to = to;
  move.from = from;
  move.bytes = (unsigned)bytes;
  queue_move(queue, &move);
  return true;
}

static void move_and_signal(Queue *queue, void *pinned, const void *device, size_t bytes) {
  acc2gpu_move move = {pinned, device, next_signal(queue), (unsigned)bytes, {0}};
  queue_move(queue, &move);
  expect_signal(queue, move.signal);
}

bool download_by_kernel(Queue *queue, void *pinned, const void *device, size_t bytes) {
  if (bytes > LARGEST_DOWNLOAD || !can_move(queue) || !can_signal(queue) ||
      !pool_find(&queue->device->memory, device))
    return false;
  move_and_signal(queue, pinned, device, bytes);
  return true;
}

/* As one more node of a graph, a kernel that only signals is quicker than the platform's wait. */
End end_of(Queue *queue) {
  if (!queue->signal.is_last && queue->held.count >= backend.fewest_nodes && can_signal(queue) &&
      can_move(queue))
    move_and_signal(queue, NULL, NULL, 0);
  Signal signal = queue->signal;
  End end = {.stream = stream_of(queue)};
  if (signal.is_last && can_signal(queue))
    end.signal = (acc2gpu_signal){(unsigned *)signal.block->data, signal.count};
  queue->needs_stream_wait = false;
  return end;
}
