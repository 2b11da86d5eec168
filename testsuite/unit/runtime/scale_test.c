/* Costs that must not grow, measured by counting. */
#include "directives.h"

#include "core/queues/queue.h"
#include <malloc.h>
#include <stdlib.h>

enum { MILLION = 1000000, MEBIBYTE = 1 << 20 };

static int depth_of(const Node *node) {
  if (!node) return 0;
  int left = depth_of(node->child[0]), right = depth_of(node->child[1]);
  return 1 + (left > right ? left : right);
}

START_TEST(a_million_mappings_stay_shallow) {
  char *host = malloc(MILLION), *device = acc_malloc(MILLION);
  for (int i = 0; i < MILLION; i++) acc_map_data(host + i, device + MILLION - 1 - i, 1);
  const Table *table = &current_device()->table;
  ck_assert_int_le(depth_of(table->by_host.root), 28);
  ck_assert_int_le(depth_of(table->by_device.root), 28);
  for (int i = 0; i < MILLION; i++)
    if (i % 1000) acc_unmap_data(host + i);
  ck_assert_int_le(depth_of(table->by_host.root), 14);
  ck_assert_ptr_eq(acc_deviceptr(host + 5000), device + MILLION - 5001);
  ck_assert_ptr_eq(acc_hostptr(device + MILLION - 5001), host + 5000);
  ck_assert_ptr_null(acc_deviceptr(host + 5001));
  free(host);
}
END_TEST

static size_t memory_held(void) {
  const Device *device = current_device();
  return mallinfo2().uordblks + device->memory.used_bytes + device->memory.idle_bytes +
         device->pinned.used_bytes + device->pinned.idle_bytes;
}

START_TEST(a_million_regions_leave_memory_flat) {
  static int values[300];
  size_t early = 0;
  for (int i = 0; i < MILLION; i++) {
    int async = i % 3 ? i % 3 : acc_async_sync;
    add_one(&POINTER(values, i % 64 ? ACC2GPU_EXACT : 0, 0, 1 + i % COUNT(values)), 1, 0, 1, async);
    if (i == MILLION / 20) early = memory_held();
  }
  ck_assert_uint_le(memory_held(), early + MEBIBYTE);
}
END_TEST

START_TEST(a_region_on_present_data_only_launches_and_waits) {
  static int values[8];
  acc_copyin(values, sizeof values);
  add_one(&POINTER(values, ACC2GPU_WRITTEN, 0, 8), 1, 0, 8, acc_async_sync);
  const Device *device = current_device();
  uint64_t issued = device->sync->issued, changes = device->table.changes;
  add_one(&POINTER(values, ACC2GPU_WRITTEN, 0, 8), 1, 0, 8, acc_async_sync);
  ck_assert_uint_le(device->sync->issued - issued, 3); /* The kernel, its region, the signal. */
  ck_assert_uint_eq(device->table.changes, changes);
  ck_assert_int_eq(on_device(values + 7), 2);
}
END_TEST

START_TEST(rows_move_in_bulk) {
  enum { ROWS = 100000, WIDTH = 3 };
  int **rows = malloc(ROWS * sizeof *rows), *cells = calloc(ROWS, 2 * sizeof(int[WIDTH]));
  for (long i = 0; i < ROWS; i++) (rows[i] = cells + i * 7919 % ROWS * 2 * WIDTH)[1] = (int)i;
  acc2gpu_directive region = DIRECTIVE(SECTION(ACC2GPU_COPY, rows, 0, ROWS));
  region.data->section.inner = &(acc2gpu_section){0, WIDTH, sizeof(int), NULL, true};
  acc2gpu_directive *begun = acc2gpu_data_begin(&region);
  ck_assert_int_eq(on_device(&rows[777][1]), 777);
  memset(cells, 0, 2 * sizeof(int[WIDTH]) * ROWS);
  ck_assert_int_le(depth_of(current_device()->memory.used.root), 2);
  acc2gpu_data_end(begun);
  ck_assert_uint_lt(current_device()->sync->issued, 50);
  int right = 0;
  for (int i = 0; i < ROWS; i++) right += rows[i][1] == i;
  ck_assert_int_eq(right, ROWS);
  ck_assert_uint_eq(current_device()->memory.used_bytes, 0);
  free(rows);
  free(cells);
}
END_TEST

START_TEST(the_pool_gives_memory_back_before_it_fails) {
  setenv("ACC2GPU_EMU_FAULT", "memory=41943040", 1);
  static char host[6][5 * MEBIBYTE];
  for (int i = 0; i < 6; i++) acc_create(host[i], sizeof host[i]);
  ck_assert_ptr_null(acc_malloc(30L * MEBIBYTE));
  for (int i = 0; i < 6; i++) acc_delete_async(host[i], sizeof host[i], i);
  ck_assert_ptr_nonnull(acc_malloc(39L * MEBIBYTE));
}
END_TEST

START_TEST(without_the_pool_allocations_are_exact) {
  setenv("ACC2GPU_POOL", "0", 1);
  size_t before = acc_get_property(0, acc_device_nvidia, acc_property_free_memory), now;
  void *block = acc_malloc(13);
  backend.free_memory(&now);
  ck_assert_uint_eq(now, before - 13);
  acc_free(block);
  backend.free_memory(&now);
  ck_assert_uint_eq(now, before);
}
END_TEST

START_TEST(the_program_can_have_idle_memory_returned) {
  size_t before = acc_get_free_memory(), now;
  ck_assert_uint_eq(acc_get_memory(), acc_get_property(0, acc_device_nvidia, acc_property_memory));
  void *block = acc_malloc(MEBIBYTE);
  ck_assert_uint_le(acc_get_free_memory(), before - MEBIBYTE);
  acc_free(block);
  backend.free_memory(&now);
  ck_assert_uint_lt(now, before);
  acc_clear_freelists();
  backend.free_memory(&now);
  ck_assert_uint_eq(now, before);
}
END_TEST

SUITE("scale", a_million_mappings_stay_shallow, a_million_regions_leave_memory_flat,
      a_region_on_present_data_only_launches_and_waits, rows_move_in_bulk,
      the_pool_gives_memory_back_before_it_fails, without_the_pool_allocations_are_exact,
      the_program_can_have_idle_memory_returned)
