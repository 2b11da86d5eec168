/* Each kernel and copy is timed by two events on its own queue, and read once it is done, so that
 * watching a program does not make it synchronous. */
#include "core/reports/observe.h"

#include "core/queues/backlog.h"
#include "core/queues/faults.h"
#include "core/queues/submit.h"
#include "core/reports/timeline.h"
#include <stdlib.h>
#include <time.h>

enum { MOST_SPANS = 2048 };

typedef struct Span {
  Work work;
  Queue *queue;
  Event start, end;
} Span;

struct Observer {
  Event origin;
  double origin_time;
  Event open; /* The start of the work in progress. */
  bool needless;
  Span spans[MOST_SPANS]; /* A ring. */
  size_t oldest, count;
};

static _Thread_local double directive_start;
static _Thread_local bool in_host_loop;
static double process_start;

static bool is_timing(void) { return settings.profile || settings.timeline; }

static double clock_seconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void start_clock(void) { process_start = clock_seconds(); }

static double now(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_clock);
  return clock_seconds() - process_start;
}

void observe_directive_start(void) {
  directive_start = now();
  if (settings.trace & TRACE_DIRECTIVES && current_site.file)
    say_at(&current_site, "trace", "%s", current_site.name);
  if (!settings.ranges) return;
  const Site *site = &current_site;
  char *name = site->file ? format_text("%s %s:%d", site->name, site->file, site->line) : NULL;
  backend.push_range(name ? name : site->name);
  free(name);
}

void observe_directive_end(void) {
  if (settings.ranges) backend.pop_range();
  if (settings.timeline)
    timeline_directive(&current_site, directive_start, now() - directive_start);
  in_host_loop = false;
}

void observe_directive_flags(unsigned flags) { in_host_loop = flags & ACC2GPU_IN_HOST_LOOP; }

void observe_host_region_end(void) {
  Work work = {.site = current_site, .activity = ACTIVITY_HOST, .name = current_site.name};
  if (settings.profile) profile_work(&work, now() - directive_start);
  if (settings.trace & TRACE_LAUNCHES) say_at(&current_site, "trace", "ran on the host");
  observe_directive_end();
}

static Event mark(Queue *queue) {
  Event event = take_event(queue->device, true);
  check_work(queue, backend.record_event(event, stream_of(queue)));
  return event;
}

static Observer *observer_of(Queue *queue) {
  Device *device = queue->device;
  if (device->observer) return device->observer;
  Observer *observer = device->observer = allocate_zeroed(1, sizeof *observer);
  observer->origin = mark(queue);
  check_work(queue, backend.wait_event(observer->origin));
  observer->origin_time = now();
  return observer;
}

static double seconds_between(Event earlier, Event later) {
  double seconds;
  check_status(backend.seconds_between(earlier, later, &seconds), "reading a timer");
  return seconds;
}

static void report_oldest(Device *device) {
  Observer *observer = device->observer;
  const Span *span = &observer->spans[observer->oldest++ % MOST_SPANS];
  observer->count--;
  check_work(span->queue, backend.wait_event(span->end));
  double seconds = seconds_between(span->start, span->end);
  if (settings.profile) profile_work(&span->work, seconds);
  if (settings.timeline)
    timeline_work(&span->work, device->number, span->queue->id,
                  observer->origin_time + seconds_between(observer->origin, span->start), seconds);
  give_event(device, true, span->start);
  give_event(device, true, span->end);
}

static void open_span(Queue *queue) {
  if (!is_timing()) return;
  Observer *observer = observer_of(queue);
  if (observer->count == MOST_SPANS) report_oldest(queue->device);
  observer->open = mark(queue);
}

static void close_span(Queue *queue, Work work) {
  if (!is_timing()) return;
  Observer *observer = observer_of(queue);
  work.site = current_site;
  work.in_host_loop = in_host_loop;
  observer->spans[(observer->oldest + observer->count++) % MOST_SPANS] =
      (Span){work, queue, observer->open, mark(queue)};
}

/* Frees `what`. */
static void trace(const Queue *queue, char *what) {
  int device = queue->device->number;
  if (is_sync(queue))
    say_at(&current_site, "trace", "%s, device %d", what, device);
  else
    say_at(&current_site, "trace", "%s, device %d, queue %d", what, device, queue->id);
  free(what);
}

void observe_kernel_start(Queue *queue) { open_span(queue); }

void observe_kernel_end(Queue *queue, const acc2gpu_kernel *kernel, size_t traffic) {
  const unsigned *grid = kernel->grid, *block = kernel->block;
  close_span(queue, (Work){.activity = ACTIVITY_KERNEL,
                           .name = kernel->name,
                           .traffic = traffic,
                           .threads = thread_count(grid, block),
                           .peak = queue->device->facts.bandwidth});
  if (settings.trace & TRACE_LAUNCHES)
    trace(queue, format_text("launch %s, grid %ux%ux%u, block %ux%ux%u", kernel->name, grid[0],
                             grid[1], grid[2], block[0], block[1], block[2]));
}

/* Downloads are fingerprinted where waiting for them changes nothing, on the synchronous queue. */
static bool is_unchanged(Queue *queue, Direction direction, const Rows *host) {
  if (!settings.profile || (direction == TO_HOST && !is_sync(queue))) return false;
  Range bytes = rows_hull(host);
  if (backend.kind_of((void *)bytes.low) == MEMORY_DEVICE) return false;
  settle(queue->device, bytes);
  return host_is_unchanged(host);
}

void observe_transfer_start(Queue *queue, Direction direction, const Rows *host, const char *name) {
  bool upload = direction == TO_DEVICE;
  if (settings.trace & TRACE_COPIES)
    trace(queue,
          format_text("%s %s, %zu bytes", upload ? "upload" : "download", name, rows_bytes(host)));
  if (is_timing()) observer_of(queue)->needless = upload && is_unchanged(queue, direction, host);
  open_span(queue);
}

void observe_transfer_end(Queue *queue, Direction direction, const Rows *host, const char *name) {
  if (!is_timing()) return;
  bool upload = direction == TO_DEVICE;
  close_span(queue, (Work){.activity = upload ? ACTIVITY_UPLOAD : ACTIVITY_DOWNLOAD,
                           .name = name,
                           .bytes = rows_bytes(host),
                           .needless = observer_of(queue)->needless});
  if (!upload) is_unchanged(queue, direction, host);
}

void observe_device_end(Device *device) {
  while (device->observer && device->observer->count) report_oldest(device);
}

void observe_process_end(void) {
  if (settings.profile) print_profile();
  if (settings.timeline) close_timeline();
}
