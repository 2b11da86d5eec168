/* Every way in which the runtime stops a program. */
#include "directives.h"

#include "core/queues/faults.h"
#include "core/queues/queue.h"
#include <limits.h>
#include <stdlib.h>

static int values[100];

/* Each case is a statement that must stop the program, and words that its message must have. */
#define STOPS(name, statements, ...)                                                               \
  static void name##_action(void) { statements; }                                                  \
  START_TEST(name) { EXPECT_STOP(name##_action, __VA_ARGS__); }                                    \
  END_TEST

static void enter(unsigned action, long first, long count) {
  acc2gpu_data_begin(&DIRECTIVE(SECTION(action, values, first, count)));
}

static void use(unsigned uses, unsigned long element_size) {
  acc2gpu_argument argument = POINTER(values, ACC2GPU_DEREFERENCED | uses, 0, 10);
  argument.reach.element_size = element_size;
  add_one(&argument, 1, 0, 10, acc_async_sync);
}

static void update(void) { acc2gpu_update(&DIRECTIVE(SECTION(ACC2GPU_COPYOUT, values, 0, 4))); }
static void host_data(void) { acc2gpu_use_device(&DIRECTIVE(SECTION(0, values, 0, 1))); }
static void map_values(void) { acc_map_data(values, acc_malloc(sizeof values), sizeof values); }
static void fault(const char *kind) { setenv("ACC2GPU_EMU_FAULT", kind, 1); }

static void reach_into_neighbour(void) {
  int *next = values + 9;
  acc2gpu_data_begin(&DIRECTIVE(SECTION(ACC2GPU_COPY, next, 0, 10)));
  use(ACC2GPU_EXACT | ACC2GPU_WRITTEN, sizeof(int));
}

static void refuse_launch(acc2gpu_launch *launch) {
  acc2gpu_run(launch, &(acc2gpu_kernel){.name = "solve_12",
                                        .grid = {7, 1, 1},
                                        .block = {2048, 1, 1},
                                        .argument_count = 1,
                                        .sizes = &(unsigned){0},
                                        .arguments = (void *[]){values}});
}

static void launch_badly(void) {
  acc2gpu_compute_begin(&(acc2gpu_directive){.file = "a.c", .line = 12, .launcher = refuse_launch});
}

static void fault_later(void) {
  enter(ACC2GPU_COPY, 0, 10);
  add_one(&POINTER(values, 0, 0, 10), 1, 0, 10, 4);
  name_routine("acc_wait");
  check_work(find_queue(current_device(), 4), 1);
}

static int refuse_binding(int index, void *device) { return !index && device; }

static void bind_badly(void) {
  acc2gpu_register(&(acc2gpu_module){
      .format = ACC2GPU_FORMAT,
      .backend = "emu",
      .file = "lib.c",
      .globals = &(acc2gpu_global){.name = "values", .host = values, .size = sizeof values},
      .global_count = 1,
      .bind_global = refuse_binding});
  use(0, sizeof(int));
}

static void register_as(int format, const char *name) {
  acc2gpu_register(&(acc2gpu_module){.format = format, .backend = name, .file = "lib.c"});
}

// clang-format off
STOPS(absent, enter(ACC2GPU_PRESENT, 5, 10), "test.c:", "'values' (elements 5 to 14", "not present")
STOPS(partly_present, acc_copyin(values, 40); enter(ACC2GPU_COPY, 5, 10),
      "'values' (elements 5 to 14", "partly", "mapped by acc_copyin")
STOPS(partly_deleted, enter(ACC2GPU_COPY, 5, 10); acc_delete(values, 40),
      "acc_delete: error", "partly", "mapped by test.c:")
STOPS(update_absent, update(), "'values'", "not present")
STOPS(use_device_absent, host_data(), "'values'", "use_device")
STOPS(negative_length, enter(ACC2GPU_COPY, 0, -3), "'values'", "negative length -3")
STOPS(impossible_length, enter(ACC2GPU_COPY, 0, LONG_MAX), "'values'", "more than any memory")
STOPS(unknown_extent, use(0, 0), "test.c:77", "copy(values[0:n])")
STOPS(default_present, use(ACC2GPU_MUST_BE_PRESENT, sizeof(int)), "'values'", "default(present)")
STOPS(only_a_neighbour, reach_into_neighbour(), "'values' (elements 0 to 9", "partly", "'next'")
STOPS(out_of_memory, fault("memory=300"); enter(ACC2GPU_COPY, 0, 100),
      "test.c:", "out of device memory for 'values'", "400 bytes")
STOPS(failed_launch, launch_badly(), "a.c:12", "solve_12", "2048x1x1")
STOPS(faulting_kernel, fault_later(), "test.c:77", "failed on the device")
STOPS(failed_binding, bind_badly(), "lib.c", "'values'")
STOPS(no_gpu_for_program, fault("no-device"); acc_init(acc_device_nvidia), "asks for a GPU")
STOPS(no_gpu_for_variable, fault("no-device"); setenv("ACC_DEVICE_TYPE", "NVIDIA", 1); update(),
      "ACC_DEVICE_TYPE asks for a GPU")
STOPS(bad_type_variable, setenv("ACC_DEVICE_TYPE", "abacus", 1); update(), "'abacus'")
STOPS(bad_number_variable, setenv("ACC_DEVICE_NUM", "9", 1); update(), "ACC_DEVICE_NUM is 9")
STOPS(bad_setting, setenv("ACC2GPU_PROFILE", "yes", 1); update(), "ACC2GPU_PROFILE", "'yes'")
STOPS(bad_number, acc_shutdown_device(9, acc_device_nvidia), "acc_shutdown_device", "no device 9")
STOPS(bad_type, acc_set_device_type(99), "99 is not a device type")
STOPS(bad_type_name, acc2gpu_init(&(acc2gpu_directive){.device_type = "abacus"}), "'abacus'")
STOPS(bad_queue, acc_wait(-9), "acc_wait", "-9 is not a valid")
STOPS(double_free, void *block = acc_malloc(8); acc_free(block); acc_free(block), "freed already")
STOPS(free_of_mapping, acc_free(acc_copyin(values, 8)), "not memory from acc_malloc")
STOPS(mapped_twice, map_values(); map_values(), "acc_map_data", "mapped already")
STOPS(map_of_null, acc_map_data(values, NULL, 8), "device address is null")
STOPS(unmap_of_copyin, acc_copyin(values, 8); acc_unmap_data(values), "acc_unmap_data")
STOPS(unmap_in_use, map_values(); enter(ACC2GPU_PRESENT, 0, 1); acc_unmap_data(values), "in use")
STOPS(copy_to_null, acc_memcpy_to_device(NULL, values, 8), "destination is null")
STOPS(other_format, register_as(ACC2GPU_FORMAT + 1, "emu"), "format", "translate it again")
STOPS(other_backend, register_as(ACC2GPU_FORMAT, "hip"), "lib.c", "hip backend", "emu")
// clang-format on

SUITE("errors", absent, partly_present, partly_deleted, update_absent, use_device_absent,
      negative_length, impossible_length, unknown_extent, default_present, only_a_neighbour,
      out_of_memory, failed_launch, faulting_kernel, failed_binding, no_gpu_for_program,
      no_gpu_for_variable, bad_type_variable, bad_number_variable, bad_setting, bad_number,
      bad_type, bad_type_name, bad_queue, double_free, free_of_mapping, mapped_twice, map_of_null,
      unmap_of_copyin, unmap_in_use, copy_to_null, other_format, other_backend)
