/* What the core asks of a platform. Each runtime library holds one backend, named `backend`.
 *
 * Any host thread may make any call, several at once. Calls without a device number act on the
 * device that the calling thread last selected, or on device 0. */
#ifndef CORE_DEVICES_BACKEND_H
#define CORE_DEVICES_BACKEND_H

#include "core/support/failure.h"
#include "core/support/public.h"
#include <stdbool.h>
#include <stddef.h>

/* Zero, or the platform's error code. */
typedef int Status;

/* The null stream is the synchronous queue's. Other streams are not ordered with it. */
typedef void *Stream;
typedef void *Event;
typedef void *Graph;

typedef enum MemoryKind {
  MEMORY_PAGEABLE, /* Ordinary host memory, which no backend allocates. */
  MEMORY_PINNED,   /* Host memory that kernels of every device can use at the same address. */
  MEMORY_DEVICE,
  MEMORY_MANAGED
} MemoryKind;

/* Each thread's stack, and the heap of the kernels' malloc. */
typedef enum Limit { LIMIT_STACK, LIMIT_HEAP } Limit;

typedef struct DeviceFacts {
  char name[256], driver[64];
  size_t memory;
  double bandwidth; /* Its memory's peak, in bytes a second. Zero if unknown. */
  int multiprocessors, threads_per_multiprocessor, warp_size;
  bool locks_managed_memory; /* The host faults on any of it while a kernel runs. */
  bool reaches_pageable_memory;
} DeviceFacts;

/* `rows` runs of `width` bytes. The pitches mean nothing for one row. Each side is pinned, managed
 * or some device's memory: the core stages pageable memory itself. */
typedef struct Copy {
  void *to;
  const void *from;
  size_t width, rows, to_pitch, from_pitch;
} Copy;

typedef struct Backend {
  const char *name; /* As --backend spells it. */
  const char *vendor;
  bool is_radeon; /* Whether acc_get_device_type gives acc_device_radeon, not acc_device_nvidia. */

  /* Null where regions always run on the host, and then so is everything below. Called once, before
   * any other. If there is no device, sets `why_none`. */
  int (*count_devices)(const char **why_none);
  const char *(*status_text)(Status status);

  Status (*selected_device)(int *number);
  Status (*select_device)(int number);
  Status (*describe_device)(int number, DeviceFacts *facts);
  Status (*free_memory)(size_t *bytes);
  Status (*context)(void **context); /* Optional. */

  /* In bytes; 0 where the platform has no such limit. Setting waits for the device. It fails if
   * memory is short, and for the heap once a kernel has used that. */
  size_t (*get_limit)(Limit limit);
  bool (*set_limit)(Limit limit, size_t bytes);

  /* Aligned to 256 bytes. Exhaustion is no error: it sets `memory` to null. */
  Status (*allocate)(MemoryKind kind, size_t bytes, void **memory);
  Status (*release)(MemoryKind kind, void *memory);
  MemoryKind (*kind_of)(const void *address); /* Of any address. */

  /* These return at once, and act in the stream's order. */
  Status (*copy)(const Copy *copy, Stream stream);
  Status (*launch)(const acc2gpu_kernel *kernel, Stream stream);
  Status (*launch_graph)(Graph graph, Stream stream);
  Status (*zero)(void *device, size_t bytes, Stream stream);
  Status (*record_event)(Event event, Stream stream);
  Status (*await_event)(Stream stream, Event event); /* As last recorded before this call. */

  /* Streams and events are never destroyed, but events are recorded again and again. Programs spin
   * on acc_async_test, so a test that is repeated must come true. */
  Status (*create_stream)(Stream *stream);
  Status (*wait_stream)(Stream stream);
  Status (*test_stream)(Stream stream, bool *done);
  Status (*create_event)(bool timed, Event *event);
  Status (*wait_event)(Event event);
  Status (*test_event)(Event event, bool *done);
  Status (*seconds_between)(Event earlier, Event later, double *seconds); /* Timed, and done. */

  /* A graph is a chain of kernels. It is launched once it is finished, and destroyed only when it
   * is not queued. A node can be given another shape and arguments, for later launches. */
  Status (*create_graph)(Graph *graph, size_t nodes);
  Status (*add_node)(Graph graph, const acc2gpu_kernel *kernel);
  Status (*finish_graph)(Graph graph);
  Status (*change_node)(Graph graph, size_t index, const acc2gpu_kernel *kernel);
  void (*destroy_graph)(Graph graph);
  bool changes_queued_graphs;
  size_t fewest_nodes;        /* Of a graph that is faster than its launches. */
  bool works_only_when_asked; /* A kernel never runs while the host only watches memory. */

  /* Optional, for a device that checks accesses. Of allocated device memory, only what lies between
   * these two calls is in use; the core then leaves gaps between such ranges. No queued work of a
   * correct program touches a range when it is claimed or disclaimed. `name` is the variable's, and
   * lasts until the range is disclaimed. */
  void (*claim)(void *device, size_t bytes, const char *name);
  void (*disclaim)(void *device, size_t bytes);

  /* Optional: nested, named spans for the platform's profiler. `profiler_attached` is asked once.
   */
  bool (*profiler_attached)(void);
  void (*push_range)(const char *name);
  void (*pop_range)(void);
} Backend;

extern const Backend backend;

/* Set while the thread has left kernels running. After their fault every call fails, so they are
 * suspected first. */
extern _Thread_local void (*check_running_work)(void);

/* Stops the program on a nonzero status. */
void check_status(Status status, const char *doing);

#endif
