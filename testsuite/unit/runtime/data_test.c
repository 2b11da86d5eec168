/* What sections move, and how pointers find their data. */
#include "directives.h"

#include "core/devices/managed.h"
#include "core/queues/queue.h"
#include <stdlib.h>

static int *counting(int *values, size_t count) {
  for (size_t i = 0; i < count; i++) values[i] = (int)i;
  return values;
}

static size_t count_offset_by(const int *values, size_t count, int offset) {
  size_t right = 0;
  for (size_t i = 0; i < count; i++) right += values[i] == (int)i + offset;
  return right;
}

START_TEST(large_copies_survive_slicing) {
  static const size_t counts[] = {131071, 131073, 300001, 1 << 21, 9000017};
  for (int k = 0; k < 2 * COUNT(counts); k++) {
    long count = (long)counts[k / 2];
    int *block = malloc((count + 1) * sizeof *block), *values = counting(block + 1, count);
    int async = k % 2 ? 5 : acc_async_sync;
    for (int round = 0; round < 2; round++)
      add_one(&POINTER(values, ACC2GPU_WRITTEN, 0, count), 1, 0, count, async);
    acc_wait(async);
    ck_assert_uint_eq(count_offset_by(values, count, 2), count);
    free(block);
  }
}
END_TEST

START_TEST(async_copies_do_not_stop_the_host) {
  static int values[1 << 20];
  counting(values, COUNT(values));
  add_one(&POINTER(values, ACC2GPU_WRITTEN, 0, COUNT(values)), 1, 0, COUNT(values), 1);
  ck_assert_uint_eq(find_queue(current_device(), 1)->completed, 0);
  acc_wait(1);
  ck_assert_uint_eq(count_offset_by(values, COUNT(values), 1), COUNT(values));
}
END_TEST

START_TEST(synchronous_work_waits_for_creation_and_before_removal) {
  int values[4] = {0};
  acc_copyin_async(values, sizeof values, 1);
  add_one(&POINTER(values, ACC2GPU_WRITTEN, 0, 4), 1, 0, 4, acc_async_sync);
  add_one(&POINTER(values, ACC2GPU_WRITTEN, 0, 4), 1, 0, 4, 2);
  acc_update_self(values, sizeof values);
  ck_assert_int_eq(values[3], 1);
  acc_copyout(values, sizeof values);
  ck_assert_int_eq(values[3], 2);
}
END_TEST

START_TEST(a_scalar_is_read_after_its_creation) {
  int values[4] = {0}, count = 4;
  acc_copyin_async(&count, sizeof count, 1);
  acc2gpu_argument both[] = {
      POINTER(values, ACC2GPU_WRITTEN, 0, 4),
      {.passing = ACC2GPU_CURRENT_VALUE, .host = &count, .size = sizeof count}};
  both[0].use |= ACC2GPU_DEREFERENCED; /* Another value would leave it with no reach. */
  add_one(both, 2, 0, 4, acc_async_sync);
  ck_assert_int_eq(values[3], 1);
}
END_TEST

START_TEST(a_variable_makes_every_queue_synchronous) {
  setenv("NVCOMPILER_ACC_SYNCHRONOUS", "1", 1);
  int values[4] = {0};
  add_one(&POINTER(values, ACC2GPU_WRITTEN, 0, 4), 1, 0, 4, 1);
  ck_assert_int_eq(values[3], 1);
}
END_TEST

START_TEST(variables_choose_the_default_device) {
  setenv("ACC_DEVICE_TYPE", " Host ", 1);
  setenv("ACC_DEVICE_NUM", " 1\t", 1);
  ck_assert_int_eq(acc_get_device_type(), acc_device_host);
  acc_set_device_type(acc_device_nvidia);
  ck_assert_int_eq(acc_get_device_num(acc_device_nvidia), 1);
}
END_TEST

START_TEST(nvcs_variables_come_first) {
  setenv("ACC_DEVICE_TYPE", "host", 1);
  setenv("ACC_DEVICE_NUM", "0", 1);
  setenv("NV_ACC_DEVICE_TYPE", "tesla", 1);
  setenv("NVCOMPILER_ACC_DEVICE_NUM", "1", 1);
  ck_assert_int_eq(acc_get_device_type(), acc_device_nvidia);
  ck_assert_int_eq(acc_get_device_num(acc_device_nvidia), 1);
}
END_TEST

START_TEST(only_the_right_maker_has_devices) {
  ck_assert_int_eq(acc_get_num_devices(acc_device_nvidia), 2);
  ck_assert_int_eq(acc_get_num_devices(acc_device_radeon), 0);
}
END_TEST

START_TEST(pinned_memory_goes_direct) {
  enum { LENGTH = 1 << 18 };
  void *memory;
  backend.allocate(MEMORY_PINNED, LENGTH * sizeof(int), &memory);
  int *values = counting(memory, LENGTH);
  add_one(&POINTER(values, ACC2GPU_WRITTEN | ACC2GPU_EXACT, 0, LENGTH), 1, 0, LENGTH,
          acc_async_sync);
  ck_assert_uint_eq(count_offset_by(values, LENGTH, 1), LENGTH);
  ck_assert_uint_le(current_device()->pinned.peak_bytes, POOL_ALIGNMENT); /* The signal's word. */
}
END_TEST

static bool is_inside(long index, const acc2gpu_section *dimension) {
  return index >= dimension->start && index < dimension->start + dimension->length;
}

static acc2gpu_section random_dimension(unsigned *seed, long extent, size_t element_size) {
  long start = rand_r(seed) % 2 ? rand_r(seed) % extent : 0;
  long length = rand_r(seed) % 2 ? 1 + rand_r(seed) % (extent - start) : extent - start;
  return (acc2gpu_section){start, length, element_size, NULL, false};
}

START_TEST(a_box_moves_only_its_own_elements) {
  enum { X = 5, Y = 4, Z = 6, ALL = X * Y * Z };
  static int cube[X][Y][Z];
  int *flat = counting((int *)cube, ALL);
  acc_copyin(cube, sizeof cube);
  for (unsigned seed = 1, round = 0; round < 500; round++) {
    acc2gpu_directive update = DIRECTIVE(SECTION(ACC2GPU_COPYOUT, cube, 0, X));
    acc2gpu_section *x = &update.data->section, y = random_dimension(&seed, Y, sizeof **cube),
                    z = random_dimension(&seed, Z, sizeof(int));
    *x = random_dimension(&seed, X, sizeof *cube);
    x->inner = &y;
    y.inner = &z;
    memset(cube, -1, sizeof cube);
    acc2gpu_update(&update);
    int right = 0;
    for (int i = 0; i < ALL; i++) {
      bool inside = is_inside(i / (Y * Z), x) && is_inside(i / Z % Y, &y) && is_inside(i % Z, &z);
      right += flat[i] == (inside ? i : -1);
    }
    ck_assert_int_eq(right, ALL);
  }
}
END_TEST

START_TEST(overlapping_clauses_get_each_others_copies) {
  int values[10], *tail = counting(values, 10) + 4;
  acc2gpu_directive region = DIRECTIVE(SECTION(ACC2GPU_COPYOUT | ACC2GPU_ZERO, tail, 0, 6),
                                       SECTION(ACC2GPU_COPYIN, values, 0, 6));
  acc2gpu_directive *begun = acc2gpu_data_begin(&region);
  add_one(&POINTER(values, ACC2GPU_WRITTEN, 0, 10), 1, 0, 10, acc_async_sync);
  acc2gpu_data_end(begun);
  ck_assert_mem_eq(values, ((int[]){0, 1, 2, 3, 5, 6, 1, 1, 1, 1}), sizeof values);
}
END_TEST

START_TEST(constants_are_not_written_back) {
  static const int table[300000] = {1, 2, 3};
  acc2gpu_directive region = DIRECTIVE(SECTION(ACC2GPU_COPY, table, 0, COUNT(table)));
  acc2gpu_directive *begun = acc2gpu_data_begin(&region);
  ck_assert_int_eq(on_device(table + 2), 3);
  acc2gpu_data_end(begun);
}
END_TEST

START_TEST(copies_of_a_struct_leave_attached_pointers_alone) {
  int cells[4];
  struct {
    int before, *cells, after;
  } holder = {1, cells, 2}, image;
  void *target = acc_create(cells, sizeof cells), *device = acc_copyin(&holder, sizeof holder);
  acc_attach(&holder.cells);
  holder.after = 3;
  acc_update_device(&holder, sizeof holder);
  acc_memcpy_from_device(&image, device, sizeof image);
  ck_assert(image.cells == target && image.after == 3);
  holder.before = 0;
  acc_copyout_async(&holder, sizeof holder, 1);
  acc_wait(1);
  ck_assert(holder.cells == cells && holder.before == 1);
}
END_TEST

/* The base of a one-based array lies in whatever precedes it. */
START_TEST(a_base_outside_its_section_finds_it) {
  int both[20] = {0}, *second = both + 9;
  acc_copyin(both, 10 * sizeof(int));
  acc2gpu_enter_data(&DIRECTIVE(SECTION(ACC2GPU_COPYIN, second, 1, 10)));
  acc2gpu_argument argument = {.passing = ACC2GPU_POINTER, .host = second};
  add_one(&argument, 1, 1, 10, acc_async_sync);
  ck_assert_int_eq(on_device(both + 10), 1);
  ck_assert_ptr_eq(argument.low, acc_deviceptr(both + 10));
  ck_assert_int_eq(argument.high - argument.low, 10 * sizeof(int));
  add_one(&POINTER(second, ACC2GPU_WRITTEN, -2, 3), 1, -2, 3, acc_async_sync);
  ck_assert_int_eq(on_device(both + 9), 1);
}
END_TEST

START_TEST(a_neighbour_of_present_data_is_copied) {
  int both[20] = {0}, *second = both + 10;
  acc_copyin(both, 10 * sizeof(int));
  add_one(&POINTER(second, ACC2GPU_WRITTEN, 0, 10), 1, 0, 10, acc_async_sync);
  ck_assert_int_eq(both[19], 1);
}
END_TEST

START_TEST(overlapping_reaches_share_one_copy) {
  int values[10] = {0}, *later = values + 3;
  acc2gpu_argument both[] = {POINTER(later, ACC2GPU_WRITTEN, 0, 7), POINTER(values, 0, 0, 5)};
  add_one(both, 2, 0, 7, acc_async_sync);
  ck_assert_ptr_eq(both[0].device, (int *)both[1].device + 3);
  ck_assert(values[2] == 0 && values[3] == 1 && values[9] == 1);
}
END_TEST

START_TEST(pieces_of_a_variable_are_gathered) {
  int values[8] = {0};
  acc_copyin(values, sizeof values / 2);
  acc_copyin(values + 4, sizeof values / 2);
  acc2gpu_argument whole = {
      .passing = ACC2GPU_OBJECT, .host = values, .size = sizeof values, .use = ACC2GPU_WRITTEN};
  add_one(&whole, 1, 0, 8, acc_async_sync);
  ck_assert(on_device(values) == 1 && on_device(values + 7) == 1 && values[0] == 0);
}
END_TEST

/* Gathering the other section would write stale values over another queue's results. */
START_TEST(a_clause_keeps_a_region_to_its_section) {
  int values[8] = {0};
  acc2gpu_enter_data(&DIRECTIVE(SECTION(ACC2GPU_COPYIN, values, 0, 4)));
  acc2gpu_directive outer = DIRECTIVE(SECTION(ACC2GPU_COPY, values, 4, 4));
  acc2gpu_directive *begun = acc2gpu_data_begin(&outer);
  acc2gpu_argument argument = POINTER(values, ACC2GPU_WRITTEN, 0, 8);
  argument.data = begun->data;
  add_one(&argument, 1, 4, 4, acc_async_sync);
  ck_assert_ptr_eq(argument.low, acc_deviceptr(values + 4));
  acc2gpu_data_end(begun);
}
END_TEST

START_TEST(results_follow_their_queue) {
  int sum = 5;
  acc2gpu_argument result = {.passing = ACC2GPU_RESULT, .host = &sum, .size = sizeof sum};
  add_one(&result, 1, 0, 1, acc_async_sync);
  ck_assert_int_eq(sum, 6);
  for (int i = 0; i < 3; i++) add_one(&result, 1, 0, 1, 2);
  acc_wait(2);
  ck_assert_int_eq(sum, 9);
  acc_copyin(&sum, sizeof sum);
  add_one(&result, 1, 0, 1, acc_async_sync);
  ck_assert(sum == 9 && on_device(&sum) == 10);
}
END_TEST

START_TEST(clauses_leave_managed_memory_alone) {
  int *values = acc2gpu_managed_realloc(acc2gpu_managed_calloc(4, sizeof(int)), 4000);
  ck_assert_ptr_eq(acc_copyin(values, 4000), values);
  add_one(&POINTER(values, 0, 0, 4), 1, 0, 4, acc_async_sync);
  ck_assert_int_eq(values[3], 1);
  ck_assert_ptr_null(current_device()->table.by_host.root);
  ck_assert_uint_eq((uintptr_t)acc2gpu_managed_aligned_alloc(8192, 8) % 8192, 0);
  acc2gpu_managed_free(values);
  acc2gpu_managed_free(malloc(1));
}
END_TEST

static int global[2] = {7, 8}, bindings;
static void *bound;

static int bind_global(int index, void *device) {
  bound = device;
  bindings++;
  return index;
}

static void register_global(int declare_count) {
  acc2gpu_register(&(acc2gpu_module){
      .format = ACC2GPU_FORMAT,
      .backend = "emu",
      .globals = &(acc2gpu_global){.name = "global", .host = global, .size = sizeof global},
      .global_count = !declare_count,
      .bind_global = bind_global});
  if (declare_count) acc2gpu_declare(&DIRECTIVE(SECTION(ACC2GPU_COPYIN, global, 0, 2)));
}

static void *bound_at_launch(void) {
  add_one(&(acc2gpu_argument){.passing = ACC2GPU_POINTER}, 1, 0, 0, acc_async_sync);
  return bound;
}

START_TEST(globals_follow_their_mapping) {
  register_global(0);
  void *device = acc_copyin(global, sizeof global);
  ck_assert(bound_at_launch() == device && bound_at_launch() == device && bindings == 1);
  acc_delete(global, sizeof global);
  ck_assert_ptr_null(bound_at_launch());
  register_global(1);
  register_global(1);
  ck_assert_ptr_nonnull(bound_at_launch());
  acc_set_device_num(1, acc_device_nvidia);
  acc_delete_finalize(global, sizeof global);
  ck_assert_int_eq(on_device(global + 1), 8);
}
END_TEST

SUITE("data", variables_choose_the_default_device, nvcs_variables_come_first,
      only_the_right_maker_has_devices, a_scalar_is_read_after_its_creation,
      a_variable_makes_every_queue_synchronous,
      synchronous_work_waits_for_creation_and_before_removal, large_copies_survive_slicing,
      async_copies_do_not_stop_the_host, pinned_memory_goes_direct,
      a_box_moves_only_its_own_elements, overlapping_clauses_get_each_others_copies,
      constants_are_not_written_back, copies_of_a_struct_leave_attached_pointers_alone,
      a_base_outside_its_section_finds_it, a_neighbour_of_present_data_is_copied,
      overlapping_reaches_share_one_copy, pieces_of_a_variable_are_gathered,
      a_clause_keeps_a_region_to_its_section, results_follow_their_queue,
      clauses_leave_managed_memory_alone, globals_follow_their_mapping)
