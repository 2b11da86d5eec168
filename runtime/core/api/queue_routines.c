/* The routines that test, wait for and expose queues. */
#include "core/api/directive.h"

#include "core/queues/batch.h"
#include "core/queues/submit.h"
#include "core/queues/waits.h"
#include <sched.h>

/* In the helpers below, a null `number` means the current device and a null `queue` all queues. */

static void wait(const char *routine, const int *queue, int async, const int *number) {
  acc2gpu_wait(&(acc2gpu_directive){.name = routine,
                                    .flags = ACC2GPU_ASYNC | (number ? ACC2GPU_DEVICE_NUM : 0),
                                    .async = async,
                                    .waits = queue,
                                    .wait_count = queue ? 1 : 0,
                                    .device_num = number ? *number : 0});
}

void acc_wait(int queue) { wait(__func__, &queue, acc_async_sync, NULL); }
void acc_wait_device(int queue, int number) { wait(__func__, &queue, acc_async_sync, &number); }
void acc_wait_async(int queue, int async) { wait(__func__, &queue, async, NULL); }

void acc_wait_device_async(int queue, int async, int number) {
  wait(__func__, &queue, async, &number);
}

void acc_wait_all(void) { wait(__func__, NULL, acc_async_sync, NULL); }
void acc_wait_all_device(int number) { wait(__func__, NULL, acc_async_sync, &number); }
void acc_wait_all_async(int async) { wait(__func__, NULL, async, NULL); }
void acc_wait_all_device_async(int async, int number) { wait(__func__, NULL, async, &number); }
void acc_async_wait(int queue) { acc_wait(queue); }
void acc_async_wait_all(void) { acc_wait_all(); }

static int test(const char *routine, const int *async, const int *number) {
  name_routine(routine);
  if (!current_device()) return 1;
  Device *device = number ? device_numbered(*number) : current_device();
  Queue *sync = open_queue(device, acc_async_sync), *queue = NULL;
  bool done = true;
  if (async && (queue = find_queue(device, *async))) done = test_queue(queue);
  while (!async && (queue = next_active_queue(device, queue))) done &= test_queue(queue);
  close_queue(sync);
  if (number) restore_selection();
  return done;
}

int acc_async_test(int queue) { return test(__func__, &queue, NULL); }
int acc_async_test_device(int queue, int number) { return test(__func__, &queue, &number); }
int acc_async_test_all(void) { return test(__func__, NULL, NULL); }
int acc_async_test_all_device(int number) { return test(__func__, NULL, &number); }

/* Entries of acc_async_sync are skipped, and the result is -1 if there is no other. */
static int wait_any(const char *routine, int count, const int queues[], const int *number) {
  for (;; sched_yield()) {
    bool any = false;
    for (int i = 0; i < count; i++) {
      if (queues[i] == acc_async_sync) continue;
      if (test(routine, &queues[i], number)) return i;
      any = true;
    }
    if (!any) return -1;
  }
}

int acc_wait_any(int count, int queues[]) { return wait_any(__func__, count, queues, NULL); }

int acc_wait_any_device(int count, int queues[], int number) {
  return wait_any(__func__, count, queues, &number);
}

int acc_get_default_async(void) { return default_async(); }

void acc_set_default_async(int async) {
  name_routine(__func__);
  set_default_async(async);
}

/* Results that are still staged would not arrive if the program waited for the stream itself. */
static Queue *expose(const char *routine, int async) {
  end_batches();
  Queue *queue = begin_routine(routine, async);
  if (!queue || is_sync(queue) || queue->exposed) return queue;
  if (queue->device->backlog.downloads) drain_queue(queue);
  queue->exposed = true;
  return queue;
}

void *acc_get_cuda_stream(int async) {
  Queue *queue = expose(__func__, async);
  if (!queue) return NULL;
  Stream stream = stream_of(queue);
  close_queue(queue);
  return stream;
}

/* The old stream is not waited for unless it has work of ours: the program may have destroyed it.
 */
int acc_set_cuda_stream(int async, void *stream) {
  Queue *queue = expose(__func__, async);
  if (!queue) return 0;
  if (queue->stream != stream && is_busy(queue)) drain_queue(queue);
  queue->stream = stream;
  close_queue(queue);
  return 1;
}

void *acc_get_hip_stream(int async) { return acc_get_cuda_stream(async); }
int acc_set_hip_stream(int async, void *stream) { return acc_set_cuda_stream(async, stream); }
