/* The CUDA and HIP backends. GPU(Malloc) is cudaMalloc or hipMalloc.
 *
 * Both platforms remember the last error of any call, and the program's own code may read it. So an
 * error that is expected here is cleared here. */
#include "backends/gpu/launches.h"

#include "core/devices/settings.h"
#include "core/queues/queue.h"
#include "core/queues/waits.h"
#include "core/tools/callbacks.h"
#include <stdatomic.h>
#include <stdint.h>

static void forget_error(void) { (void)GPU(GetLastError)(); }

static const char *status_text(Status status) { return GPU(GetErrorString)(status); }

static int count_devices(const char **why_none) {
  int count;
  Status status = GPU(GetDeviceCount)(&count);
  if (!status) return count;
  *why_none = status == GPU(ErrorInsufficientDriver) ? "the driver is missing or too old"
                                                     : status_text(status);
  forget_error();
  return 0;
}

static Status selected_device(int *number) { return GPU(GetDevice)(number); }
static Status select_device(int number) { return GPU(SetDevice)(number); }

static Status describe_device(int number, DeviceFacts *facts) {
  DeviceProperties properties;
  int version;
  Status status = GPU(GetDeviceProperties)(&properties, number);
  if (status || (status = GPU(DriverGetVersion)(&version))) return status;
  *facts = (DeviceFacts){.memory = properties.totalGlobalMem,
                         .multiprocessors = properties.multiProcessorCount,
                         .threads_per_multiprocessor = properties.maxThreadsPerMultiProcessor,
                         .warp_size = properties.warpSize,
                         .reaches_pageable_memory = properties.pageableMemoryAccess,
                         .locks_managed_memory =
                             properties.managedMemory && !properties.concurrentManagedAccess};
  /* Only for the reports, since asking for a clock can be slow. Data moves twice in a cycle. */
  if (settings.profile || settings.timeline)
    facts->bandwidth = 2e3 * memory_kilohertz(number, &properties) * properties.memoryBusWidth / 8;
  snprintf(facts->name, sizeof facts->name, "%s", properties.name);
  print_driver(facts->driver, sizeof facts->driver, version);
  return 0;
}

static Status free_memory(size_t *bytes) {
  size_t total;
  return GPU(MemGetInfo)(bytes, &total);
}

static size_t get_limit(Limit limit) {
  size_t bytes;
  if (!read_limit(limit, &bytes)) return bytes;
  forget_error();
  return 0;
}

static bool set_limit(Limit limit, size_t bytes) {
  if (!write_limit(limit, bytes)) return true;
  forget_error();
  return false;
}

static Status allocate(MemoryKind kind, size_t bytes, void **memory) {
  Status status = kind == MEMORY_PINNED ? allocate_pinned(memory, bytes)
                  : kind == MEMORY_MANAGED
                      ? (Status)GPU(MallocManaged)(memory, bytes, GPU(MemAttachGlobal))
                      : (Status)GPU(Malloc)(memory, bytes);
  if (status != GPU(ErrorMemoryAllocation)) return status;
  forget_error();
  *memory = NULL;
  return 0;
}

static Status release(MemoryKind kind, void *memory) {
  return kind == MEMORY_PINNED ? release_pinned(memory) : (Status)GPU(Free)(memory);
}

/* HIP before version 6 calls ordinary memory an invalid value. */
static MemoryKind kind_of(const void *address) {
  PointerAttributes attributes;
  if (!GPU(PointerGetAttributes)(&attributes, address)) return kind_from(&attributes);
  forget_error();
  return MEMORY_PAGEABLE;
}

/* Addresses are unified, so the platform tells the direction. A pitch is limited to 31 bits. */
static Status copy(const Copy *what, Stream stream) {
  if (what->rows > 1 && what->to_pitch <= INT32_MAX && what->from_pitch <= INT32_MAX)
    return GPU(Memcpy2DAsync)(what->to, what->to_pitch, what->from, what->from_pitch, what->width,
                              what->rows, GPU(MemcpyDefault), stream);
  Status status = 0;
  for (size_t row = 0; row < what->rows && !status; row++)
    status = GPU(MemcpyAsync)((char *)what->to + row * what->to_pitch,
                              (const char *)what->from + row * what->from_pitch, what->width,
                              GPU(MemcpyDefault), stream);
  return status;
}

static Status zero(void *device, size_t bytes, Stream stream) {
  return GPU(MemsetAsync)(device, 0, bytes, stream);
}

static Status answer(Status status, bool *done) {
  *done = !status;
  if (status != GPU(ErrorNotReady)) return status;
  forget_error();
  return 0;
}

static atomic_bool has_streams;

/* The linker's --wrap sends the program's own calls here. Programs count on finding the results of
 * `async` copies afterwards, and those are still in pinned buffers. */
#if defined(ACC2GPU_CUDA)
#define WRAPPER "__wrap_cudaDeviceSynchronize"
#else
#define WRAPPER "__wrap_hipDeviceSynchronize"
#endif
__attribute__((visibility("default"))) GPU(Error_t) synchronize_and_deliver(void) __asm__(WRAPPER);

GPU(Error_t) synchronize_and_deliver(void) {
  GPU(Error_t) status = GPU(DeviceSynchronize)();
  int number;
  if (status || !has_streams || is_in_callback || selected_device(&number)) return status;
  Device *device = device_numbered(number);
  lock_device(device);
  drain_device(device);
  unlock_device(device);
  return status;
}

static Status create_stream(Stream *stream) {
  has_streams = true;
  GPU(Stream_t) created = NULL;
  Status status = GPU(StreamCreateWithFlags)(&created, GPU(StreamNonBlocking));
  *stream = created;
  return status;
}

static Status wait_stream(Stream stream) { return GPU(StreamSynchronize)(stream); }
static Status test_stream(Stream stream, bool *done) {
  return answer(GPU(StreamQuery)(stream), done);
}

static Status create_event(bool timed, Event *event) {
  GPU(Event_t) created = NULL;
  Status status =
      GPU(EventCreateWithFlags)(&created, timed ? GPU(EventDefault) : GPU(EventDisableTiming));
  *event = created;
  return status;
}

static Status record_event(Event event, Stream stream) { return GPU(EventRecord)(event, stream); }
static Status await_event(Stream stream, Event event) {
  return GPU(StreamWaitEvent)(stream, event, 0);
}
static Status wait_event(Event event) { return GPU(EventSynchronize)(event); }
static Status test_event(Event event, bool *done) { return answer(GPU(EventQuery)(event), done); }

static Status seconds_between(Event earlier, Event later, double *seconds) {
  float milliseconds = 0;
  Status status = GPU(EventElapsedTime)(&milliseconds, earlier, later);
  *seconds = milliseconds * 1e-3;
  return status;
}

const Backend backend = {
    PLATFORM_FIELDS,
    .count_devices = count_devices,
    .status_text = status_text,
    .selected_device = selected_device,
    .select_device = select_device,
    .describe_device = describe_device,
    .free_memory = free_memory,
    .context = current_context,
    .get_limit = get_limit,
    .set_limit = set_limit,
    .allocate = allocate,
    .release = release,
    .kind_of = kind_of,
    .copy = copy,
    .zero = zero,
    .launch = gpu_launch,
    .launch_graph = gpu_launch_graph,
    .create_graph = gpu_create_graph,
    .add_node = gpu_add_node,
    .finish_graph = gpu_finish_graph,
    .change_node = gpu_change_node,
    .destroy_graph = gpu_destroy_graph,
    .record_event = record_event,
    .await_event = await_event,
    .create_stream = create_stream,
    .wait_stream = wait_stream,
    .test_stream = test_stream,
    .create_event = create_event,
    .wait_event = wait_event,
    .test_event = test_event,
    .seconds_between = seconds_between,
};
