/* Compute regions, and the calls that their launchers make. A region that runs on the device is
 * over when acc2gpu_compute_begin returns, as far as the host can tell; only verification has
 * anything left for the end. */
#include "core/arguments.h"
#include "core/batch.h"
#include "core/callbacks.h"
#include "core/directive.h"
#include "core/events.h"
#include "core/module.h"
#include "core/observe.h"
#include "core/reserves.h"
#include "core/verify.h"
#include <stdlib.h>

static Region *region_of(acc2gpu_launch *launch) { return (Region *)launch; }

static unsigned *arrivals_of(Queue *queue) {
  if (!queue->arrivals) {
    queue->arrivals = take_device_block(queue->device, sizeof(unsigned), 0, "a queue's counter");
    issue(queue, backend.zero(queue->arrivals->data, sizeof(unsigned), queue->stream));
  }
  return (unsigned *)queue->arrivals->data;
}

static void note_launch(Region *region) {
  Queue *queue = region->queue;
  region->launches++;
  queue->last_region = queue->device->last_region = current_site;
  queue->last_launch = ++queue->issued;
}

static void launch_region(Region *region) {
  Queue *queue = region->queue;
  const DeviceFacts *facts = &queue->device->facts;
  region->launch = (acc2gpu_launch){.arguments = region->directive->arguments,
                                    .stream = queue->stream,
                                    .multiprocessors = facts->multiprocessors,
                                    .threads_per_multiprocessor = facts->threads_per_multiprocessor,
                                    .warp_size = facts->warp_size,
                                    .arrivals = arrivals_of(queue)};
  size_heap(queue->device);
  bind_globals(queue->device, region->added, region->count - region->directive->argument_count);
  if (settings.observing) observe_launcher_start(queue);
  region->directive->launcher(&region->launch);
  note_launch(region);
  if (settings.observing) observe_launcher_end(queue);
}

static Verification *run_region(Queue *queue, const acc2gpu_directive *directive) {
  size_t most_added = directive->link_count + 1;
  if (directive->use & ACC2GPU_USES_GLOBALS) most_added += queue->device->modules.globals;
  Binding bindings[directive->argument_count + most_added];
  acc2gpu_data implicit[directive->argument_count + most_added];
  acc2gpu_argument added[most_added];
  Link links[directive->link_count + 1];
  Region region = {.directive = directive,
                   .queue = queue,
                   .born = queue->device->table.directive + 1,
                   .bindings = bindings,
                   .added = added,
                   .links = links,
                   .implicit = {.data = implicit, .lifetime = LIFETIME_COMPUTE}};
  Clauses clauses = {directive->data, directive->data_count, LIFETIME_COMPUTE, false};
  uint64_t issued_before = queue->issued;
  tell_tools(acc_ev_enter_data_start, queue->device, queue, IMPLICIT);
  enter_clauses(queue, &clauses);
  bind_arguments(&region);
  tell_tools(acc_ev_enter_data_end, queue->device, queue, IMPLICIT);
  Verification *verification = settings.verify ? verify_before_launch(&region) : NULL;
  launch_region(&region);
  if (verification) verify_after_launch(verification, &region);
  tell_tools(acc_ev_exit_data_start, queue->device, queue, IMPLICIT);
  release_arguments(&region);
  exit_clauses(queue, &clauses);
  tell_tools(acc_ev_exit_data_end, queue->device, queue, IMPLICIT);
  if (queue->issued - issued_before == region.launches && leave_running(&region))
    queue->device->issued_before = queue->issued;
  return verification;
}

static void begin_on_host(void) {
  announce_fallback();
  if (!settings.observing && !settings.verify && !has_callbacks) return;
  finish_at_exit();
  tell_tools(acc_ev_compute_construct_start, NULL, NULL, EXPLICIT);
  if (settings.verify) verify_skip("it runs on the host");
  if (settings.observing) observe_directive_start();
}

int acc2gpu_compute_begin(acc2gpu_directive *directive) {
  if (!directive) return 1;
  directive->state = NULL;
  Queue *queue = begin_directive(directive);
  if (!queue) {
    begin_on_host();
    return 1;
  }
  tell_tools(acc_ev_compute_construct_start, queue->device, queue, EXPLICIT);
  directive->state = run_region(queue, directive);
  close_queue(queue);
  tell_tools(acc_ev_compute_construct_end, queue->device, queue, EXPLICIT);
  if (!directive->state) return 0;
  verify_before_host(directive->state);
  return 1;
}

void acc2gpu_compute_end(acc2gpu_directive *directive) {
  if (!directive) return;
  if (directive->state) {
    verify_after_host(directive->state);
  } else if ((settings.observing || has_callbacks) && !current_device()) {
    name_directive(directive);
    if (settings.observing) observe_host_region_end();
    tell_tools(acc_ev_compute_construct_end, NULL, NULL, EXPLICIT);
  }
}

void acc2gpu_demand(acc2gpu_launch *launch, unsigned demands, long heap_bytes) {
  Region *region = region_of(launch);
  region->demands = demands & ACC2GPU_CALLS_OUT ? demands | exported_demands() : demands;
  region->queue->device->reserves.launched |= region->demands;
  if (region->demands & ACC2GPU_USES_HEAP)
    launch->threads_in_heap = threads_in_heap(region->queue->device, heap_bytes);
}

void *acc2gpu_scratch(acc2gpu_launch *launch, int slot, unsigned long bytes) {
  Queue *queue = region_of(launch)->queue;
  if (slot >= queue->scratch_count) {
    queue->scratch = reallocate(queue->scratch, slot + 1, sizeof *queue->scratch);
    while (queue->scratch_count <= slot) queue->scratch[queue->scratch_count++] = NULL;
  }
  Block **block = &queue->scratch[slot];
  if (*block && (*block)->bytes >= bytes) return (*block)->data;
  if (*block) release_later(queue, &queue->device->memory, *block);
  *block = take_device_block(queue->device, bytes, 0, "the region's private data");
  return (*block)->data;
}

void acc2gpu_fetch(acc2gpu_launch *launch, void *host, const void *device, unsigned long bytes) {
  fetch(region_of(launch)->queue, host, device, bytes);
}

void acc2gpu_store(acc2gpu_launch *launch, void *device, const void *host, unsigned long bytes) {
  store(region_of(launch)->queue, device, host, bytes);
}

/* After a kernel's fault every call fails, a launch too. Only then does the stream report it. */
static _Noreturn void fail_launch(const Queue *queue, const char *kernel, const unsigned grid[3],
                                  const unsigned block[3], Status status) {
  bool done;
  check_work(queue, backend.test_stream(queue->stream, &done));
  fail("launching %s with %ux%ux%u blocks of %ux%ux%u threads failed: %s", kernel, grid[0], grid[1],
       grid[2], block[0], block[1], block[2], backend.status_text(status));
}

void acc2gpu_launching(acc2gpu_launch *launch, const char *kernel, const unsigned grid[3],
                       const unsigned block[3]) {
  Region *region = region_of(launch);
  size_stack(region->queue->device, region->demands);
  tell_tools_of_launch(acc_ev_enqueue_launch_start, region->queue, kernel, grid, block);
}

void acc2gpu_launched(acc2gpu_launch *launch, const char *kernel, const unsigned grid[3],
                      const unsigned block[3], int status) {
  Region *region = region_of(launch);
  if (status) fail_launch(region->queue, kernel, grid, block, status);
  region->threads = larger(region->threads, thread_count(grid, block));
  note_launch(region);
  if (settings.observing) observe_kernel(region->queue, kernel, grid, block);
  tell_tools_of_launch(acc_ev_enqueue_launch_end, region->queue, kernel, grid, block);
}

/* Aligned as device memory is, for a variable or type that asks for it. */
void *acc2gpu_host_allocate(unsigned long bytes) {
  void *memory = NULL;
  if (posix_memalign(&memory, POOL_ALIGNMENT, bytes)) fail("out of host memory");
  return memory;
}

void acc2gpu_host_free(void *memory) { free(memory); }
