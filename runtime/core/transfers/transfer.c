/* The platform copies pageable memory slowly and synchronously, so it is only ever given pinned
 * buffers. A large transfer goes in slices: the copier works on one while the bus carries another.
 */
#include "core/transfers/transfer.h"

#include "core/queues/faults.h"
#include "core/queues/shortcuts.h"
#include "core/queues/submit.h"
#include "core/reports/observe.h"
#include "core/tools/events.h"
#include "core/transfers/mirror.h"
#include "core/transfers/postponed.h"
#include <string.h>

enum {
  WORTH_ASKING = 64 << 10, /* Below this, staging is cheaper than asking if memory is pinned. */
  SMALLEST_SLICE = 512 << 10,
  LARGEST_SLICE = 8 << 20,
  BEYOND_CACHE = 8 << 20,
  RING = 4,
  USES_TO_PAY = 256
};

typedef struct Slicer {
  const Transfer *whole;
  size_t done, total;
  size_t limit;
} Slicer;

/* Pinning memory takes many times as long as copying it, so slices grow with what they have moved.
 */
static Slicer slicer_of(Device *device, const Transfer *whole) {
  size_t total = rows_bytes(&whole->host);
  device->staged_in_all += total;
  size_t limit = SMALLEST_SLICE;
  while (limit < LARGEST_SLICE && limit < smaller(total / 8, device->staged_in_all / USES_TO_PAY))
    limit *= 2;
  return (Slicer){whole, 0, total, limit};
}

/* A slice is some whole rows, or part of one. */
static bool next_slice(Slicer *slicer, Transfer *slice) {
  if (slicer->done == slicer->total) return false;
  const Rows *rows = &slicer->whole->host;
  size_t row = slicer->done / rows->width, offset = slicer->done % rows->width;
  *slice = *slicer->whole;
  slice->device += row * slice->device_pitch + offset;
  if (rows->width > slicer->limit) {
    size_t width = smaller(rows->width - offset, slicer->limit);
    slice->host = (Rows){.first = row_at(rows, row) + offset,
                         .width = width,
                         .count = 1,
                         .original = rows->original};
  } else {
    slice->host.first = row_at(rows, row);
    slice->host.count = smaller(rows->count - row, slicer->limit / rows->width);
    if (rows->scattered) slice->host.scattered += row;
  }
  slicer->done += rows_bytes(&slice->host);
  return true;
}

/* Between the device and pinned memory whose rows lie `pitch` apart. */
static void enqueue(Queue *queue, const Transfer *part, char *pinned, size_t pitch) {
  size_t width = part->host.width, rows = part->host.count, device_pitch = part->device_pitch;
  if (pitch == width && device_pitch == width) width *= rows, rows = 1;
  Copy copy = part->direction == TO_DEVICE
                  ? (Copy){part->device, pinned, width, rows, device_pitch, pitch}
                  : (Copy){pinned, part->device, width, rows, pitch, device_pitch};
  if (rows > 1 || !copy_by_kernel(queue, copy.to, copy.from, width))
    issue(queue, backend.copy(&copy, stream_of(queue)));
}

/* A slice with its staging buffer. */
typedef struct Stage {
  Transfer slice;
  Block *buffer;
  Job job;
} Stage;

/* The bus is slow to take lines from a core's own cache, where a small slice would still be. */
static bool bypasses_cache(const Slicer *slicer) {
  if (slicer->whole->direction == TO_HOST) return slicer->total >= BEYOND_CACHE;
  return slicer->total >= SMALLEST_SLICE && slicer->limit < LARGEST_SLICE;
}

static void start_stage(Stage *stage, const Slicer *slicer) {
  stage->job = (Job){.rows = stage->slice.host,
                     .packed = stage->buffer->data,
                     .direction = stage->slice.direction,
                     .bypass_cache = bypasses_cache(slicer)};
  start_job(&stage->job);
}

static void enqueue_stage(Queue *queue, const Stage *stage) {
  enqueue(queue, &stage->slice, stage->buffer->data, stage->slice.host.width);
}

/* The next job is started before the last is finished, so the helpers never run dry. */
static void upload_staged(Queue *queue, Slicer *slicer) {
  Stage stages[2], *filling = NULL;
  do {
    Stage *filled = filling;
    filling = &stages[filled == stages];
    if (next_slice(slicer, &filling->slice)) {
      if (is_sync(queue) && filled) limit_staging(queue, (RING - 2) * slicer->limit);
      filling->buffer = take_staging(queue->device, rows_bytes(&filling->slice.host));
      start_stage(filling, slicer);
    } else {
      filling = NULL;
    }
    if (!filled) continue;
    finish_job(&filled->job);
    enqueue_stage(queue, filled);
    release_later(queue, &queue->device->pinned, filled->buffer);
  } while (filling);
}

static void download_later(Queue *queue, Slicer *slicer) {
  for (Stage stage; next_slice(slicer, &stage.slice);) {
    stage.buffer = take_staging(queue->device, rows_bytes(&stage.slice.host));
    const Rows *rows = &stage.slice.host;
    if (rows->count > 1 ||
        !download_by_kernel(queue, stage.buffer->data, stage.slice.device, rows->width))
      enqueue_stage(queue, &stage);
    deliver_later(queue, stage.buffer, &stage.slice.host, bypasses_cache(slicer));
  }
}

/* Half of a ring of buffers is on the bus while the other half is being emptied. */
static void download_now(Queue *queue, Slicer *slicer) {
  Device *device = queue->device;
  Stage ring[RING] = {0};
  Event arrived[RING];
  for (int i = 0; i < RING; i++) {
    ring[i].buffer = take_staging(device, slicer->limit);
    arrived[i] = take_event(device, false);
  }
  for (size_t sent = 0, emptied = 0; slicer->done < slicer->total || emptied < sent; emptied++) {
    for (; sent <= emptied + RING / 2 && slicer->done < slicer->total; sent++) {
      Stage *stage = &ring[sent % RING];
      finish_job(&stage->job);
      next_slice(slicer, &stage->slice);
      enqueue_stage(queue, stage);
      check_work(queue, backend.record_event(arrived[sent % RING], stream_of(queue)));
    }
    check_work(queue, backend.wait_event(arrived[emptied % RING]));
    start_stage(&ring[emptied % RING], slicer);
  }
  for (int i = 0; i < RING; i++) {
    finish_job(&ring[i].job);
    pool_give(&device->pinned, ring[i].buffer);
    give_event(device, false, arrived[i]);
  }
}

/* On an async queue even a few bytes go direct if they can, since a kernel may yet write them. */
static bool goes_direct(const Queue *queue, const Transfer *whole, Range host) {
  if (whole->immediate || whole->host.scattered || whole->host.original.block) return false;
  if (is_sync(queue) && range_size(host) < WORTH_ASKING) return false;
  return backend.kind_of((void *)host.low) != MEMORY_PAGEABLE &&
         backend.kind_of((void *)(host.high - 1)) != MEMORY_PAGEABLE;
}

/* What the program has mapped by itself may be managed or pinned, and so in the host's reach. */
static bool is_ours(const Queue *queue, const void *device) {
  return find_block(queue->device, device);
}

static Range device_hull(const Transfer *whole) {
  return range_at(whole->device, (whole->host.count - 1) * whole->device_pitch + whole->host.width);
}

static void upload(Queue *queue, const Transfer *whole, Range host) {
  Slicer slicer = slicer_of(queue->device, whole);
  settle(queue->device, host);
  bool is_direct = goes_direct(queue, whole, host), is_one_row = whole->host.count == 1;
  size_t span = range_size(device_hull(whole));
  mirror_write(queue->device, range_at(whole->device, span),
               is_one_row && !is_direct ? (void *)host.low : NULL);
  if (whole->host.original.block) {
    char *kept = (char *)(host.low + whole->host.original.offset);
    Job job = {.rows = whole->host, .packed = kept, .direction = TO_DEVICE};
    start_job(&job);
    finish_job(&job);
    enqueue(queue, whole, kept, whole->host.pitch);
  } else if (is_direct) {
    enqueue(queue, whole, whole->host.first, whole->host.pitch);
  } else if (!is_one_row || !upload_by_kernel(queue, whole->device, (void *)host.low, span)) {
    upload_staged(queue, &slicer);
  }
  queue->unawaited = queue->issued;
  if (is_direct || slicer.total >= SMALLEST_SLICE || !is_ours(queue, whole->device))
    queue->host_needs = queue->issued;
}

static void download(Queue *queue, const Transfer *whole, Range host) {
  Slicer slicer = slicer_of(queue->device, whole);
  /* The program may wait for an exposed stream by itself, and then expects the data. */
  bool now = whole->immediate || queue->exposed;
  if (goes_direct(queue, whole, host)) {
    settle(queue->device, host);
    enqueue(queue, whole, whole->host.first, whole->host.pitch);
    deliver_later(queue, NULL, &whole->host, false);
  } else if ((now || is_sync(queue)) && slicer.total > 2 * slicer.limit) {
    settle(queue->device, host);
    download_now(queue, &slicer);
  } else {
    download_later(queue, &slicer);
    if (now) settle(queue->device, host);
  }
  if (!whole->immediate) queue->host_needs = queue->issued;
}

static void tell_of_transfer(acc_event_t type, const Queue *queue, const Transfer *whole) {
  if (whole->name)
    tell_tools_of_data(
        type, queue_origin(queue),
        (EventData){whole->name, rows_bytes(&whole->host), whole->host.first, whole->device});
}

void transfer(Queue *queue, const Transfer *whole) {
  if (!rows_bytes(&whole->host)) return;
  Range host = rows_hull(&whole->host);
  bool observed = settings.observing && whole->name;
  bool up = whole->direction == TO_DEVICE;
  catch_up(queue->device, device_hull(whole), up);
  tell_of_transfer(up ? acc_ev_enqueue_upload_start : acc_ev_enqueue_download_start, queue, whole);
  if (observed) observe_transfer_start(queue, whole->direction, &whole->host, whole->name);
  (up ? upload : download)(queue, whole, host);
  if (observed) observe_transfer_end(queue, whole->direction, &whole->host, whole->name);
  tell_of_transfer(up ? acc_ev_enqueue_upload_end : acc_ev_enqueue_download_end, queue, whole);
}

static void transfer_now(Queue *queue, Transfer whole) {
  whole.immediate = true;
  transfer(queue, &whole);
}

void fetch(Queue *queue, void *host, const void *device, size_t bytes) {
  transfer_now(queue, plain_transfer(TO_HOST, host, device, bytes, NULL));
}

void store(Queue *queue, void *device, const void *host, size_t bytes) {
  transfer_now(queue, plain_transfer(TO_DEVICE, host, device, bytes, NULL));
}

void load(Queue *queue, void *host, const void *device, size_t bytes, bool is_for_kernel) {
  Range wanted = range_at(device, bytes);
  Range around = mirror_read(queue->device, wanted, host, is_for_kernel);
  if (is_unknown(around)) fetch(queue, host, device, bytes);
  if (is_unknown(around) || is_empty(around)) return;
  char values[2 * FETCHED];
  bool may_be_old = has_other_work(queue);
  fetch(queue, values, (void *)around.low, range_size(around));
  mirror_fetched(queue->device, around, values, may_be_old);
  if (!is_empty(mirror_read(queue->device, wanted, host, is_for_kernel)))
    memcpy(host, values + (wanted.low - around.low), bytes);
}

void copy_on_device(Queue *queue, void *to, const void *from, size_t bytes) {
  Copy copy = {.to = to, .from = from, .width = bytes, .rows = 1};
  catch_up(queue->device, range_at(from, bytes), false);
  catch_up(queue->device, range_at(to, bytes), true);
  mirror_copy(queue->device, range_at(to, bytes), (uintptr_t)from);
  if (!copy_by_kernel(queue, to, from, bytes)) issue(queue, backend.copy(&copy, stream_of(queue)));
  if (!is_ours(queue, from) || !is_ours(queue, to)) queue->host_needs = queue->issued;
}

void zero_on_device(Queue *queue, void *device, size_t bytes) {
  catch_up(queue->device, range_at(device, bytes), true);
  mirror_write(queue->device, range_at(device, bytes), NULL);
  issue(queue, backend.zero(device, bytes, stream_of(queue)));
}
