/* The emulator as a backend: two small GPUs whose work is done by whichever host thread waits for
 * it. They are made to show mistakes that a real GPU often lets pass. */
#include "backends/emu/devices.h"

#include "backends/emu/graphs.h"
#include "backends/emu/limits.h"
#include "backends/emu/memory.h"
#include "backends/emu/streams.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

EmuSettings emu_settings = {.memory = (size_t)16 << 30};
_Thread_local int emu_selected_device;
int acc2gpu_emu_warp_size = 32;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void emu_lock(void) { pthread_mutex_lock(&lock); }
void emu_unlock(void) { pthread_mutex_unlock(&lock); }

static void read_warp_size(const char *text) {
  if (strcmp(text, "32") != 0 && strcmp(text, "64") != 0)
    fail("ACC2GPU_EMU_WARP must be 32 or 64, not '%s'", text);
  acc2gpu_emu_warp_size = text[0] == '3' ? 32 : 64;
}

static void read_fault(const char *text) {
  emu_settings.no_device = strcmp(text, "no-device") == 0;
  emu_settings.no_pageable_access = strcmp(text, "no-pageable-access") == 0;
  if (!emu_settings.no_device && !emu_settings.no_pageable_access &&
      sscanf(text, "memory=%zu", &emu_settings.memory) != 1 &&
      sscanf(text, "launch=%lu", &emu_settings.failing_launch) != 1)
    fail("ACC2GPU_EMU_FAULT must be no-device, no-pageable-access, memory=BYTES or launch=NUMBER, "
         "not '%s'",
         text);
}

static int count_devices(const char **why_none) {
  const char *warp = getenv("ACC2GPU_EMU_WARP"), *fault = getenv("ACC2GPU_EMU_FAULT");
  if (warp && *warp) read_warp_size(warp);
  if (fault && *fault) read_fault(fault);
  if (!emu_settings.no_device) return EMU_DEVICE_COUNT;
  *why_none = "ACC2GPU_EMU_FAULT hides the emulated devices";
  return 0;
}

static const char *status_text(Status status) {
  switch (status) {
  case EMU_SUCCESS: return "no error";
  case EMU_NO_SUCH_DEVICE: return "no such device";
  case EMU_NOT_ALLOCATED: return "the address is not that of an allocation";
  case EMU_BAD_BLOCK: return "the block is empty or has too many threads";
  case EMU_BAD_GRID: return "the grid is empty or too large";
  case EMU_TOO_MUCH_SHARED: return "more than 96 KiB of shared memory";
  case EMU_TOO_MANY_ARGUMENTS: return "more than 4 KiB of kernel arguments";
  case EMU_FOREIGN_STREAM: return "the stream belongs to another device";
  case EMU_PLANTED_FAILURE: return "failure planted by ACC2GPU_EMU_FAULT";
  default: return "unknown error";
  }
}

static Status selected_device(int *number) {
  *number = emu_selected_device;
  return EMU_SUCCESS;
}

static Status select_device(int number) {
  if (number < 0 || number >= EMU_DEVICE_COUNT) return EMU_NO_SUCH_DEVICE;
  emu_selected_device = number;
  return EMU_SUCCESS;
}

static Status describe_device(int number, DeviceFacts *facts) {
  if (number < 0 || number >= EMU_DEVICE_COUNT) return EMU_NO_SUCH_DEVICE;
  /* Few multiprocessors keep grids small, and so make threads loop. */
  *facts = (DeviceFacts){.name = "acc2gpu emulated GPU",
                         .driver = "emu",
                         .memory = emu_settings.memory,
                         .bandwidth = 1e9,
                         .multiprocessors = EMU_MULTIPROCESSORS,
                         .threads_per_multiprocessor = EMU_THREADS_PER_MULTIPROCESSOR,
                         .warp_size = acc2gpu_emu_warp_size,
                         .reaches_pageable_memory = !emu_settings.no_pageable_access};
  return EMU_SUCCESS;
}

/* As on a real GPU, freeing memory waits for the work that might use it. */
static Status release(MemoryKind kind, void *memory) {
  emu_finish_device();
  return emu_release(kind, memory);
}

const Backend backend = {
    .name = "emu",
    .vendor = "acc2gpu",
    .count_devices = count_devices,
    .status_text = status_text,
    .selected_device = selected_device,
    .select_device = select_device,
    .describe_device = describe_device,
    .free_memory = emu_free_memory,
    .get_limit = emu_get_limit,
    .set_limit = emu_set_limit,
    .allocate = emu_allocate,
    .release = release,
    .kind_of = emu_kind_of,
    .copy = emu_copy,
    .zero = emu_zero,
    .launch = emu_launch,
    .launch_graph = emu_launch_graph,
    .create_graph = emu_create_graph,
    .add_node = emu_add_node,
    .finish_graph = emu_finish_graph,
    .change_node = emu_change_node,
    .destroy_graph = emu_destroy_graph,
    .changes_queued_graphs = true,
    .fewest_nodes = 1,
    .works_only_when_asked = true,
    .record_event = emu_record_event,
    .await_event = emu_await_event,
    .create_stream = emu_create_stream,
    .wait_stream = emu_wait_stream,
    .test_stream = emu_test_stream,
    .create_event = emu_create_event,
    .wait_event = emu_wait_event,
    .test_event = emu_test_event,
    .seconds_between = emu_seconds_between,
    .claim = emu_claim,
    .disclaim = emu_disclaim,
};
