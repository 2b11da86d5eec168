/* Held launches and graphs do what the launches would have done. */
#include "directives.h"

#include "core/queues/queue.h"

static int values[64];
static const int *device;

static void add(long first, long count, int async) {
  add_one(&POINTER(values, ACC2GPU_WRITTEN, 0, COUNT(values)), 1, first, count, async);
}

static void set_up(void) {
  device = acc_copyin(values, sizeof values);
  acc2gpu_begin_batch(1);
  add(0, 0, acc_async_sync);
  acc2gpu_end_batch();
}

static size_t nodes(void) { return current_device()->graph_nodes; }

START_TEST(a_time_loop_falls_into_a_few_graphs) {
  set_up();
  size_t early = 0;
  acc2gpu_begin_batch(1);
  for (int step = 0; step < 200; step++) {
    for (int i = 0; i < 211; i++) add(i % 64, 1 - i / 64 % 2, acc_async_sync);
    if (step == 20) early = nodes();
  }
  acc2gpu_end_batch();
  ck_assert_uint_ge(early, 211);
  ck_assert_uint_le(early, 3 * 211);
  ck_assert_uint_eq(nodes(), early);
  for (int i = 0; i < 64; i++) ck_assert_int_eq(device[i], 400);
}
END_TEST

START_TEST(arguments_that_never_repeat_change_one_graph) {
  set_up();
  int expected[64] = {0};
  unsigned random = 1;
  acc2gpu_begin_batch(1);
  for (int i = 0; i < 5000; i++) {
    random = random * 1664525 + 1013904223;
    int first = (int)(random >> 27), count = (int)(random >> 20 & 31);
    add(first, count, 1);
    for (int k = first; k < first + count; k++) expected[k]++;
  }
  acc2gpu_end_batch();
  ck_assert_ptr_null(current_device()->holding);
  acc_wait(1);
  ck_assert_mem_eq(device, expected, sizeof expected);
  ck_assert_uint_gt(nodes(), 0);
  ck_assert_uint_le(nodes(), 1000);
}
END_TEST

START_TEST(graphs_take_bounded_memory) {
  set_up();
  for (int length = 5; length < 5000; length++)
    for (int again = 0; again < 3; again++) {
      acc2gpu_begin_batch(1);
      for (int i = 0; i < 12; i++) add(length * 12 + i, 0, acc_async_sync);
      acc2gpu_end_batch();
    }
  ck_assert_uint_gt(nodes(), 16000);
  ck_assert_uint_le(nodes(), 16384);
  acc_shutdown(acc_device_nvidia);
  ck_assert_uint_eq(nodes(), 0);
}
END_TEST

START_TEST(an_async_queue_follows_what_was_left_running) {
  set_up();
  acc2gpu_begin_batch(1);
  for (int i = 0; i < 5; i++) add(0, 1, acc_async_sync);
  acc2gpu_update(on_queue(&DIRECTIVE(SECTION(ACC2GPU_COPYOUT, values, 0, 1)), 1));
  acc_wait(1);
  ck_assert_int_eq(values[0], 5);
}
END_TEST

START_TEST(a_step_reuses_what_it_freed_without_a_wait) {
  static int work[1000];
  set_up();
  const Queue *queue = current_device()->sync;
  uint64_t completed = queue->completed;
  size_t used = 0;
  acc2gpu_begin_batch(1);
  for (int step = 0; step < 10; step++) {
    acc2gpu_directive construct = DIRECTIVE(SECTION(ACC2GPU_CREATE, work, 0, COUNT(work)));
    acc2gpu_directive *begun = acc2gpu_data_begin(&construct);
    add(0, 1, acc_async_sync);
    acc2gpu_data_end(begun);
    if (!step) used = current_device()->memory.used_bytes;
  }
  ck_assert_uint_eq(queue->completed, completed);
  ck_assert_uint_eq(current_device()->memory.used_bytes, used);
  acc2gpu_end_batch();
  ck_assert_int_eq(*device, 10);
}
END_TEST

SUITE("replay", a_time_loop_falls_into_a_few_graphs, arguments_that_never_repeat_change_one_graph,
      graphs_take_bounded_memory, an_async_queue_follows_what_was_left_running,
      a_step_reuses_what_it_freed_without_a_wait)
