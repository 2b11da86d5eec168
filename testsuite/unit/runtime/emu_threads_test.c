/* The emulator's threads, driven as compiled kernels drive them. */
#include "acc2gpu/platform_emu_calls.h"
#include "backends/emu/devices.h"
#include "backends/emu/threads.h"
#include "unit.h"
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void acc2gpu_emu_read4(void *address);
void acc2gpu_emu_write4(void *address);

typedef void Kernel(const void *closure);

static int *results;
static int result_count;

static int load(int *address) {
  acc2gpu_emu_read4(address);
  return *address;
}

static void store(int *address, int value) {
  acc2gpu_emu_write4(address);
  *address = value;
}

static int *shared_words(void) { return (int *)acc2gpu_emu_dynamic_shared(); }

static int own_number(void) {
  acc2gpu_emu_index thread = acc2gpu_emu_thread_index, size = acc2gpu_emu_block_size;
  return (int)(thread.x + size.x * (thread.y + size.y * thread.z));
}

static Status launch(Kernel *run, acc2gpu_emu_index grid, acc2gpu_emu_index block,
                     unsigned shared) {
  if (!results) backend.allocate(MEMORY_MANAGED, 4096 * sizeof *results, (void **)&results);
  memset(results, 0, 4096 * sizeof *results);
  result_count = 0;
  Status status =
      acc2gpu_emu_launch(NULL, &(acc2gpu_emu_kernel){run, NULL, 0, grid, block, shared});
  backend.wait_stream(NULL);
  return status;
}

static void run_blocks(Kernel *run, unsigned blocks, unsigned threads) {
  acc2gpu_emu_index grid = {blocks, 1, 1}, block = {threads, 1, 1};
  ck_assert_int_eq(launch(run, grid, block, threads * sizeof(int)), EMU_SUCCESS);
}

static bool warns_of_race(Kernel *run) {
  FILE *log = tmpfile();
  dup2(fileno(log), STDERR_FILENO);
  run_blocks(run, 2, 64);
  char line[1024] = "";
  rewind(log);
  return fgets(line, sizeof line, log) && strstr(line, "race on shared memory");
}

static void count_visits(const void *closure) {
  (void)closure;
  acc2gpu_emu_index block = acc2gpu_emu_block_index;
  results[(block.x + 3 * (block.y + 2 * block.z)) * 105 + own_number()]++;
}

START_TEST(every_thread_of_every_block_runs_once) {
  for (int repeat = 0; repeat < 4; repeat++) {
    launch(count_visits, (acc2gpu_emu_index){3, 2, 5}, (acc2gpu_emu_index){7, 5, 3}, 0);
    for (int i = 0; i < 4096; i++) ck_assert_int_eq(results[i], i < 30 * 105);
  }
}

static void log_order(const void *closure) {
  (void)closure;
  results[result_count++] = own_number();
}

START_TEST(order_varies_and_thread_zero_is_never_first) {
  int firsts = 0, previous = -1;
  for (int repeat = 0; repeat < 8; repeat++) {
    run_blocks(log_order, 1, 64);
    ck_assert_int_ne(results[0], 0);
    firsts += results[0] != previous;
    previous = results[0];
  }
  ck_assert_int_gt(firsts, 2);
}

static void reverse_through_shared(const void *closure) {
  (void)closure;
  int own = own_number(), last = (int)acc2gpu_emu_block_size.x - 1;
  store(&shared_words()[own], own);
  acc2gpu_emu_sync_block(__LINE__);
  results[own] = load(&shared_words()[last - own]);
}

START_TEST(a_barrier_orders_the_whole_block) {
  ck_assert(!warns_of_race(reverse_through_shared));
  run_blocks(reverse_through_shared, 3, 1024);
  for (int i = 0; i < 1024; i++) ck_assert_int_eq(results[i], 1023 - i);
}

/* Only every other group of eight takes part, before the whole warp meets. */
static void sum_in_groups(const void *closure) {
  (void)closure;
  unsigned own = own_number(), sum = own;
  if (own / 8 % 2)
    for (int mask = 4; mask; mask /= 2) sum += acc2gpu_emu_shuffle(sum, (int)own ^ mask, 8);
  results[own] = (int)acc2gpu_emu_shuffle(sum, 9, acc2gpu_emu_warp_size);
}

START_TEST(groups_of_a_warp_shuffle_apart) {
  int warp = acc2gpu_emu_warp_size = 32 << _i;
  run_blocks(sum_in_groups, 2, 144);
  for (int i = 0; i < 144; i++) ck_assert_int_eq(results[i], 8 * (i / warp * warp + 8) + 28);
}

static void exchange_across(int distance) {
  store(&shared_words()[own_number()], 1);
  acc2gpu_emu_sync_lanes(8);
  load(&shared_words()[own_number() ^ distance]);
}

static void exchange_within_group(const void *closure) { (void)closure, exchange_across(7); }
static void exchange_between_groups(const void *closure) { (void)closure, exchange_across(8); }

static void overwrite_too_soon(const void *closure) {
  (void)closure;
  load(shared_words());
  if (own_number() == 0) store(shared_words(), 1);
}

START_TEST(a_group_barrier_orders_its_group_alone) {
  ck_assert(!warns_of_race(exchange_within_group));
  ck_assert(warns_of_race(exchange_between_groups));
}

START_TEST(a_write_races_with_earlier_reads) { ck_assert(warns_of_race(overwrite_too_soon)); }

static void read_then_write_shared(const void *closure) {
  (void)closure;
  results[acc2gpu_emu_block_index.x] = load(shared_words());
  store(shared_words(), 7);
}

START_TEST(a_block_sees_nothing_of_the_one_before) {
  run_blocks(read_then_write_shared, 3, 1);
  for (int i = 0; i < 3; i++) ck_assert_int_eq(results[i], -1);
}

static void increment_without_atomic(const void *closure) {
  (void)closure;
  store(results, load(results) + 1);
}

START_TEST(an_update_that_is_not_atomic_loses) {
  run_blocks(increment_without_atomic, 2, 64);
  ck_assert_int_lt(results[0], 128);
}

START_TEST(launch_limits_are_those_of_a_gpu) {
  acc2gpu_emu_index one = {1, 1, 1};
  ck_assert_int_eq(launch(log_order, one, (acc2gpu_emu_index){33, 32, 1}, 0), EMU_BAD_BLOCK);
  ck_assert_int_eq(launch(log_order, one, (acc2gpu_emu_index){1, 1, 65}, 0), EMU_BAD_BLOCK);
  ck_assert_int_eq(launch(log_order, (acc2gpu_emu_index){0, 1, 1}, one, 0), EMU_BAD_GRID);
  ck_assert_int_eq(launch(log_order, (acc2gpu_emu_index){1, 65536, 1}, one, 0), EMU_BAD_GRID);
  ck_assert_int_eq(launch(log_order, one, one, 96 * 1024 + 1), EMU_TOO_MUCH_SHARED);
  ck_assert_int_eq(result_count, 0);
}

enum {
  SKIPS_BARRIER,
  SKIPS_SHUFFLE,
  OTHER_BARRIER,
  HOST_POINTER,
  PAST_SHARED,
  MISALIGNED,
  ATOMIC_PAST_END,
  FAULTS
};
static int planted_fault;
static char *nine_bytes;

static void faulty_kernel(const void *closure) {
  (void)closure;
  bool is_culprit = own_number() == 5;
  if (planted_fault == SKIPS_BARRIER && !is_culprit) acc2gpu_emu_sync_block(1);
  if (planted_fault == SKIPS_SHUFFLE && !is_culprit) acc2gpu_emu_shuffle(0, 0, 4);
  if (planted_fault == OTHER_BARRIER) acc2gpu_emu_sync_block(1 + is_culprit);
  if (planted_fault == HOST_POINTER && is_culprit) load(&result_count);
  if (planted_fault == PAST_SHARED) load(&shared_words()[own_number() + 1]);
  if (planted_fault == MISALIGNED) acc2gpu_emu_read4((char *)results + 2);
  if (planted_fault == ATOMIC_PAST_END) acc2gpu_emu_check_atomic(nine_bytes + 8, 4);
}

START_TEST(a_faulty_kernel_stops_the_program) {
  planted_fault = _i;
  backend.allocate(MEMORY_DEVICE, 256, (void **)&nine_bytes);
  backend.claim(nine_bytes, 9, "nine_bytes");
  dup2(fileno(tmpfile()), STDERR_FILENO);
  run_blocks(faulty_kernel, 1, 64);
}

Suite *test_suite(void) {
  TCase *tests = tcase_create("threads");
  tcase_add_test(tests, every_thread_of_every_block_runs_once);
  tcase_add_test(tests, order_varies_and_thread_zero_is_never_first);
  tcase_add_test(tests, a_barrier_orders_the_whole_block);
  tcase_add_loop_test(tests, groups_of_a_warp_shuffle_apart, 0, 2);
  tcase_add_test(tests, a_group_barrier_orders_its_group_alone);
  tcase_add_test(tests, a_write_races_with_earlier_reads);
  tcase_add_test(tests, a_block_sees_nothing_of_the_one_before);
  tcase_add_test(tests, an_update_that_is_not_atomic_loses);
  tcase_add_test(tests, launch_limits_are_those_of_a_gpu);
  tcase_add_loop_exit_test(tests, a_faulty_kernel_stops_the_program, 1, 0, FAULTS);
  Suite *suite = suite_create("emu threads");
  suite_add_tcase(suite, tests);
  return suite;
}
