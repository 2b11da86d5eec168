/* Which waits a batch puts off. The emulator runs a kernel only when something waits for it, and
 * its device memory can be read directly. */
#include "directives.h"

#include "backends/emu/streams.h"
#include "core/devices/managed.h"
#include "core/queues/faults.h"
#include "core/queues/queue.h"
#include <stdlib.h>

static int values[1];

static void step(int *array) {
  add_one(&POINTER(array, ACC2GPU_WRITTEN, 0, 1), 1, 0, 1, acc_async_sync);
}

static void launch_nothing(acc2gpu_launch *launch) { (void)launch; }

static void empty_region(int line) {
  acc2gpu_compute_begin(
      &(acc2gpu_directive){.file = "a.c", .line = line, .launcher = launch_nothing});
}

/* A queue's first region also sets the queue up, and waits for that. */
static void set_up(void) { empty_region(1); }

/* Opens a batch, and returns how many of three steps in it have run. */
static int steps_done(int is_quiet, int *array, const int *device) {
  int before = *device;
  acc2gpu_begin_batch(is_quiet);
  for (int i = 0; i < 3; i++) step(array);
  return *device - before;
}

START_TEST(waits_at_the_outermost_end) {
  set_up();
  const int *device = acc_copyin(values, sizeof values);
  ck_assert_int_eq(steps_done(1, values, device), 1);
  ck_assert_int_eq(steps_done(1, values, device), 0);
  acc2gpu_end_batch();
  ck_assert_int_eq(*device, 1);
  acc2gpu_end_batch();
  ck_assert_int_eq(*device, 6);
  ck_assert_int_eq(steps_done(0, values, device), 3);
}
END_TEST

START_TEST(waits_for_results) {
  set_up();
  ck_assert_int_eq(steps_done(1, values, acc_copyin(values, sizeof values)), 1);
  acc2gpu_update(&DIRECTIVE(SECTION(ACC2GPU_COPYOUT, values, 0, 1)));
  ck_assert_int_eq(values[0], 3);
  int absent[1] = {0};
  ck_assert_int_eq(steps_done(1, absent, absent), 3);
}
END_TEST

START_TEST(waits_for_memory_that_the_host_shares) {
  set_up();
  int *own = acc_malloc(sizeof *own), *managed = acc2gpu_managed_calloc(1, sizeof *managed);
  ck_assert_int_eq(steps_done(1, own, own), 1);
  ck_assert_int_eq(steps_done(1, managed, managed), 3);
  acc_map_data(values, managed, sizeof values);
  ck_assert_int_eq(steps_done(1, values, managed), 3);
  values[0] = 42;
  acc2gpu_update(&DIRECTIVE(SECTION(ACC2GPU_COPYIN, values, 0, 1)));
  ck_assert_int_eq(*managed, 42);
}
END_TEST

static void step_on(int queue, int *array) {
  add_one(&POINTER(array, ACC2GPU_WRITTEN, 0, 1), 1, 0, 1, queue);
}

/* Opens a batch, and returns how many of three awaited steps on queue 1 have run. */
static int awaited_steps_done(int *array, const int *device) {
  int before = *device;
  acc2gpu_begin_batch(1);
  for (int i = 0; i < 3; i++) {
    acc2gpu_data_end(acc2gpu_data_begin(&DIRECTIVE(SECTION(ACC2GPU_PRESENT, values, 0, 1))));
    step_on(1, array);
    acc_wait_all();
  }
  return *device - before;
}

START_TEST(puts_off_waits_for_one_queue) {
  const int *device = acc_copyin(values, sizeof values);
  ck_assert_int_eq(awaited_steps_done(values, device), 1);
  acc2gpu_end_batch();
  ck_assert_int_eq(*device, 3);
  ck_assert_int_eq(awaited_steps_done(values, device), 1);
  step_on(2, values);
  ck_assert_int_eq(*device, 6);
  step_on(1, values);
  acc_wait_all();
  ck_assert_int_eq(*device, 8);
}
END_TEST

START_TEST(makes_the_waits_that_the_host_needs) {
  const int *device = acc_copyin(values, sizeof values);
  ck_assert_int_eq(awaited_steps_done(values, device), 1);
  acc_update_self_async(values, sizeof values, 1);
  acc_wait(1);
  ck_assert_int_eq(values[0], 3);
  int *managed = acc2gpu_managed_calloc(1, sizeof *managed);
  ck_assert_int_eq(awaited_steps_done(managed, managed), 3);
  step_on(2, managed);
  acc_wait_async(2, 1);
  acc_wait(1);
  ck_assert_int_eq(*managed, 4);
}
END_TEST

START_TEST(holds_up_later_work_only_once) {
  const int *device = acc_copyin(values, sizeof values);
  for (int round = 0; round < 2; round++) {
    ck_assert_int_eq(awaited_steps_done(values, device), round ? 3 : 1);
    step_on(1, values);
    acc2gpu_end_batch();
    ck_assert_int_eq(*device, round ? 7 : 4);
  }
}
END_TEST

START_TEST(can_be_turned_off) {
  setenv("NVCOMPILER_ACC_SYNCHRONOUS", "1", 1);
  ck_assert_int_eq(steps_done(1, values, acc_copyin(values, sizeof values)), 3);
}
END_TEST

static void fault_in_batch(void) {
  set_up();
  acc2gpu_begin_batch(1);
  for (int line = 10; line < 13; line++) empty_region(line);
  empty_region(11);
  empty_region(12);
  check_work(current_device()->sync, 1);
}

/* Each region's first run was waited for. */
START_TEST(fault_names_the_running_regions) {
  EXPECT_STOP(fault_in_batch, "a.c:12: error: a kernel of this region, or of that at a.c:11 (");
}
END_TEST

static void faulty_kernel(void *details, void *extra) {
  (void)details, (void)extra;
  fail_at(&current_site, "the kernel's fault");
}

static void allocate_after_fault(void) {
  set_up();
  acc2gpu_begin_batch(1);
  empty_region(11);
  empty_region(11);
  emu_enqueue(NULL, faulty_kernel, "", 0, NULL, 0);
  name_routine("a later directive");
  check_status(1, "allocating memory");
}

START_TEST(fault_comes_before_the_failures_that_it_causes) {
  EXPECT_STOP(allocate_after_fault, "a.c:11: error: the kernel's fault");
}
END_TEST

SUITE("batch", waits_at_the_outermost_end, waits_for_results, waits_for_memory_that_the_host_shares,
      puts_off_waits_for_one_queue, makes_the_waits_that_the_host_needs,
      holds_up_later_work_only_once, can_be_turned_off, fault_names_the_running_regions,
      fault_comes_before_the_failures_that_it_causes)
