/* Directives as translated code builds them, for tests of the runtime core. */
#ifndef UNIT_RUNTIME_DIRECTIVES_H
#define UNIT_RUNTIME_DIRECTIVES_H

#include "core/devices/device.h"
#include "unit.h"

#define COUNT(...) (int)(sizeof(__VA_ARGS__) / sizeof *(__VA_ARGS__))

#define SECTION(verb, array, first, count)                                                         \
  ((acc2gpu_data){                                                                                 \
      .action = (verb),                                                                            \
      .name = #array,                                                                              \
      .base = (array),                                                                             \
      .section = {.start = (first), .length = (count), .element_size = sizeof *(array)}})

#define DIRECTIVE(...)                                                                             \
  ((acc2gpu_directive){.file = "test.c",                                                           \
                       .line = __LINE__,                                                           \
                       .name = "data",                                                             \
                       .data = (acc2gpu_data[]){__VA_ARGS__},                                      \
                       .data_count = COUNT((acc2gpu_data[]){__VA_ARGS__})})

#define POINTER(array, uses, first, count)                                                         \
  ((acc2gpu_argument){                                                                             \
      .passing = ACC2GPU_POINTER,                                                                  \
      .name = #array,                                                                              \
      .host = (array),                                                                             \
      .use = (uses),                                                                               \
      .reach = {.start = (first), .length = (count), .element_size = sizeof *(array)}})

acc2gpu_directive *on_queue(acc2gpu_directive *directive, int async);

/* For a launcher: one kernel that adds 1 to `count` ints from `first`. */
void launch_addition(acc2gpu_launch *launch, int *values, long first, long count);

/* Runs a region whose one kernel adds 1 to `count` ints from `first` through its first argument. */
void add_one(acc2gpu_argument *arguments, int argument_count, long first, long count, int async);

/* The int that the device holds for a host address. */
int on_device(const int *host);

/* Runs `action` in a child, which must stop with status 1 and a message that has each of the
 * `words`. A null ends them. */
void expect_stop(void (*action)(void), const char *const words[]);

#define EXPECT_STOP(action, ...) expect_stop(action, (const char *[]){__VA_ARGS__, NULL})

Suite *suite_of(const char *name, const TTest *const tests[], int count);

#define SUITE(name, ...)                                                                           \
  Suite *test_suite(void) {                                                                        \
    const TTest *tests[] = {__VA_ARGS__};                                                          \
    return suite_of(name, tests, COUNT(tests));                                                    \
  }

#endif
