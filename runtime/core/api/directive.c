/* The frame, and the entry points of the directives that launch nothing. */
#include "core/api/directive.h"

#include "core/data/captured.h"
#include "core/data/data.h"
#include "core/data/kept.h"
#include "core/data/module.h"
#include "core/data/section.h"
#include "core/devices/managed.h"
#include "core/queues/backlog.h"
#include "core/queues/batch.h"
#include "core/queues/faults.h"
#include "core/queues/replay.h"
#include "core/queues/submit.h"
#include "core/queues/waits.h"
#include "core/regions/verify.h"
#include "core/reports/observe.h"
#include "core/tools/callbacks.h"
#include "core/tools/events.h"
#include "core/transfers/mirror.h"
#include "core/transfers/postponed.h"
#include <stdlib.h>
#include <unistd.h>

static pid_t owner; /* A forked child can neither use the devices nor speak for its parent. */

/* Work that nobody waited for still prints and fails. Its results are dropped, since the memory
 * that they were meant for may be gone. */
static void finish_process(void) {
  if (getpid() != owner || is_in_callback || has_failed) return;
  name_routine("acc2gpu");
  for (int number = 0; number < device_count(); number++) {
    Device *device = device_numbered(number);
    if (!device->sync) continue;
    lock_device(device);
    if (device->is_up) tell_tools(acc_ev_device_shutdown_start, device->origin, IMPLICIT);
    for (Queue *queue = NULL; (queue = next_queue(device, queue));)
      if (is_busy(queue)) check_work(queue, backend.wait_stream(stream_of(queue)));
    if (settings.observing) observe_device_end(device);
    if (device->is_up) tell_tools(acc_ev_device_shutdown_end, device->origin, IMPLICIT);
    unlock_device(device);
  }
  tell_tools(acc_ev_runtime_shutdown, current_origin(), IMPLICIT);
  if (settings.observing) observe_process_end();
  if (settings.verify) verify_process_end();
}

static void register_finish(void) {
  owner = getpid();
  atexit(finish_process);
}

void finish_at_exit(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, register_finish);
}

static void check_start(Status status) {
  if (status)
    fail_with(acc_error_device_init, &current_site, "starting the device failed: %s",
              backend.status_text(status));
}

/* The exit handler is registered after the platform's own, and so runs before it. */
static void start_device(Device *device) {
  learn_facts(device);
  if (has_unified_memory() && !device->facts.reaches_pageable_memory)
    fail("the program was built with -gpu=mem:unified, but device %d (%s) cannot reach the host's "
         "pageable memory: build it with -gpu=mem:managed",
         device->number, device->facts.name);
  check_start(backend.select_device(device->number));
  note_active(device->sync = queue_for(device, acc_async_sync));
  check_start(backend.wait_stream(NULL));
  /* The first pinned memory takes a millisecond, which belongs to no one copy. */
  pool_give(&device->pinned, take_staging(device, 1));
  finish_at_exit();
}

static void bring_up(Device *device) {
  Cause cause = cause_unless_named("init");
  tell_tools(acc_ev_device_init_start, device->origin, cause);
  if (!device->sync) start_device(device);
  device->is_up = true;
  tell_tools(acc_ev_device_init_end, device->origin, cause);
}

static void wait_for(Queue *queue, Cause cause) {
  tell_tools(acc_ev_wait_start, queue_origin(queue), cause);
  wait_queue(queue);
  tell_tools(acc_ev_wait_end, queue_origin(queue), cause);
}

static Queue *open_for(Device *device, int async, bool may_queue_work) {
  lock_device(device);
  if (!device->is_up) bring_up(device);
  declare_modules(device);
  if (settings.observing) observe_directive_start();
  Queue *sync = device->sync, *queue = async == acc_async_sync ? sync : queue_for(device, async);
  if (!is_batching(device)) end_quiet_epoch();
  if (may_queue_work) make_up_wait(queue);
  follow_synchronous_work(queue);
  pass_fence(queue);
  device->issued_before = sync->issued;
  return queue;
}

Queue *open_queue(Device *device, int async) { return open_for(device, async, true); }

/* Of such a directive, only a pointer that it attaches or detaches reaches the device. */
static bool only_requires_presence(const acc2gpu_directive *directive) {
  for (int i = 0; i < directive->data_count; i++)
    if ((directive->data[i].action & ~ACC2GPU_TARGET) != ACC2GPU_PRESENT) return false;
  return directive->data_count && !directive->launcher;
}

void close_queue(Queue *queue) {
  Device *device = queue->device;
  queue->last_directive = device->table.directive;
  if (!is_sync(queue)) device->last_async_directive = queue->last_directive;
  note_active(queue);
  if (!leave_running(queue)) {
    if (is_sync(queue) ? queue->issued != device->issued_before : settings.synchronous)
      is_busy(queue) ? wait_for(queue, IMPLICIT) : retire_completed(queue);
    submit(device);
  }
  unlock_device(device);
  if (settings.observing) observe_directive_end();
}

static void await_queue(Queue *queue, Queue *other) {
  if (!other) return;
  if (is_sync(queue)) {
    wait_for(other, EXPLICIT);
    return;
  }
  uint64_t before = queue->issued;
  join_queue(queue, other);
  if (queue->issued != before) queue->host_needs = queue->issued;
}

/* Null `waits` means all queues. */
static void await_queues(Queue *queue, const int *waits, int count) {
  Device *device = queue->device;
  end_quiet_epoch();
  if (!waits)
    for (Queue *other = NULL; (other = next_active_queue(device, other));)
      await_queue(queue, other);
  for (int i = 0; waits && i < count; i++) await_queue(queue, find_queue(device, waits[i]));
  device->issued_before = device->sync->issued;
}

static void wait_on_host(Device *device, const int *waits, int count) {
  Queue *queue = open_queue(device, acc_async_sync);
  await_queues(queue, waits, count);
  close_queue(queue);
  restore_selection();
}

static int async_of(const acc2gpu_directive *directive) {
  return directive->flags & ACC2GPU_ASYNC ? directive->async : acc_async_sync;
}

/* The host waits for another device's queues, since their results may need delivering first. */
Queue *begin_directive(const acc2gpu_directive *directive) {
  name_directive(directive);
  Device *device = current_device();
  if (!device) return NULL;
  bool all = directive->flags & ACC2GPU_WAIT_ALL, waits_here = all || directive->wait_count;
  const int *waits = all ? NULL : directive->waits;
  if (waits_here && directive->flags & ACC2GPU_DEVICE_NUM &&
      directive->device_num != device->number) {
    wait_on_host(device_numbered(directive->device_num), waits, directive->wait_count);
    waits_here = false;
  }
  Queue *queue = open_for(device, async_of(directive), !only_requires_presence(directive));
  if (settings.observing) observe_directive_flags(directive->flags);
  if (waits_here) await_queues(queue, waits, directive->wait_count);
  return queue;
}

Queue *begin_routine(const char *name, int async) {
  return begin_directive(
      &(acc2gpu_directive){.name = name, .flags = ACC2GPU_ASYNC, .async = async});
}

static Clauses clauses_of(const acc2gpu_directive *directive, Lifetime lifetime) {
  return (Clauses){directive->data, directive->data_count, lifetime,
                   directive->flags & ACC2GPU_FINALIZE};
}

static Device *apply(const acc2gpu_directive *directive, Queue *queue, Lifetime lifetime,
                     bool enters) {
  if (!queue) {
    update_captured(directive, enters ? ACC2GPU_ALWAYS_IN : 0, enters ? 0 : ACC2GPU_ALWAYS_OUT);
    return NULL;
  }
  Device *device = queue->device;
  Clauses clauses = clauses_of(directive, lifetime);
  tell_tools(enters ? acc_ev_enter_data_start : acc_ev_exit_data_start, queue_origin(queue),
             EXPLICIT);
  (enters ? enter_clauses : exit_clauses)(queue, &clauses);
  close_queue(queue);
  tell_tools(enters ? acc_ev_enter_data_end : acc_ev_exit_data_end, queue_origin(queue), EXPLICIT);
  return device;
}

acc2gpu_directive *acc2gpu_data_begin(const acc2gpu_directive *directive) {
  acc2gpu_directive *construct = keep_directive(directive);
  construct->state = apply(construct, begin_directive(directive), LIFETIME_DATA, true);
  if (!construct->state) capture_clauses(construct);
  return construct;
}

/* The construct ends on the device where it began. */
void acc2gpu_data_end(acc2gpu_directive *construct) {
  if (!construct) return;
  if (construct->state) {
    name_directive(construct);
    apply(construct,
          open_for(construct->state, async_of(construct), !only_requires_presence(construct)),
          LIFETIME_DATA, false);
    if (construct->state != current_device()) restore_selection();
  } else {
    release_captured(construct);
  }
  free(construct);
}

void acc2gpu_enter_data(acc2gpu_directive *directive) {
  apply(directive, begin_directive(directive), LIFETIME_DYNAMIC, true);
}

void acc2gpu_exit_data(acc2gpu_directive *directive) {
  apply(directive, begin_directive(directive), LIFETIME_DYNAMIC, false);
}

void acc2gpu_update(acc2gpu_directive *directive) {
  Queue *queue = begin_directive(directive);
  if (!queue) {
    update_captured(directive, ACC2GPU_COPYIN, ACC2GPU_COPYOUT);
    return;
  }
  tell_tools(acc_ev_update_start, queue_origin(queue), EXPLICIT);
  for (int i = 0; i < directive->data_count; i++)
    update_clause(queue, &directive->data[i], directive->flags & ACC2GPU_IF_PRESENT);
  close_queue(queue);
  tell_tools(acc_ev_update_end, queue_origin(queue), EXPLICIT);
}

void acc2gpu_wait(acc2gpu_directive *directive) {
  acc2gpu_directive wait = *directive;
  if (!wait.wait_count) wait.flags |= ACC2GPU_WAIT_ALL;
  name_directive(&wait);
  Device *device = current_device();
  if (device && async_of(&wait) == acc_async_sync && !(wait.flags & ACC2GPU_DEVICE_NUM) &&
      put_off_wait(device, wait.flags & ACC2GPU_WAIT_ALL ? NULL : wait.waits, wait.wait_count))
    return;
  Queue *queue = begin_directive(&wait);
  if (queue) close_queue(queue);
}

void *acc2gpu_use_device(acc2gpu_directive *directive) {
  const acc2gpu_data *data = directive->data;
  uintptr_t base = (uintptr_t)data->base;
  end_batches();
  Queue *queue = base ? begin_directive(directive) : NULL;
  if (!queue) return (void *)base;
  Mapping *mapping = find_overlap(queue->device, level_span(&data->section, base));
  if (!mapping || data->action & ACC2GPU_TARGET) mapping = find_target(queue->device, base);
  if (!mapping && !(directive->flags & ACC2GPU_IF_PRESENT) && !is_device_accessible(base))
    fail_with(acc_error_not_present, &current_site,
              "'%s' (at %p) in use_device is not present on the device", data->name, (void *)base);
  void *address = mapping ? hand_out(mapping, base) : (void *)base;
  if (mapping) expose_block(queue->device, mapping->block, BLOCK_SEEN);
  close_queue(queue);
  return address;
}

/* The platform's context stays, since the program's own CUDA or HIP calls share it. */
void shut_down(Device *device) {
  hold_device(device);
  bool started = device->is_up;
  unlock_device(device);
  if (!started) return;
  Queue *sync = open_queue(device, acc_async_sync);
  tell_tools(acc_ev_device_shutdown_start, device->origin, EXPLICIT);
  drain_device(device);
  drop_graphs(device);
  drop_dynamic_data(sync);
  catch_up(device, all_memory(), true);
  for (Queue *queue = NULL; (queue = next_queue(device, queue));)
    for (; queue->scratch_count; queue->scratch_count--)
      if (queue->scratch[queue->scratch_count - 1])
        pool_give(&device->memory, queue->scratch[queue->scratch_count - 1]);
  drain_queue(sync);
  if (sync->signal.block) pool_give(&device->pinned, sync->signal.block);
  sync->signal = (Signal){0};
  pool_trim(&device->memory);
  pool_trim(&device->pinned);
  device->is_up = false;
  tell_tools(acc_ev_device_shutdown_end, device->origin, EXPLICIT);
  close_queue(sync);
  restore_selection();
}
