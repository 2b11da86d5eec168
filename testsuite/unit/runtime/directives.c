#include "directives.h"

#include "acc2gpu/platform_emu_calls.h"
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct Addition {
  int *values;
  long first, count;
} Addition;

static _Thread_local Addition addition;

acc2gpu_directive *on_queue(acc2gpu_directive *directive, int async) {
  directive->flags |= ACC2GPU_ASYNC;
  directive->async = async;
  return directive;
}

static void add_one_kernel(const void *closure) {
  const Addition *work = closure;
  for (long i = work->first; i < work->first + work->count; i++) work->values[i]++;
}

void launch_addition(acc2gpu_launch *launch, int *values, long first, long count) {
  static const unsigned size = sizeof(Addition);
  static const acc2gpu_platform platform = {.mover = (void *)acc2gpu_emu_move};
  acc2gpu_run(launch,
              &(acc2gpu_kernel){.name = "add_one",
                                .function = (void *)add_one_kernel,
                                .platform = &platform,
                                .grid = {1, 1, 1},
                                .block = {1, 1, 1},
                                .argument_count = 1,
                                .sizes = &size,
                                .arguments = (void *[]){&(Addition){values, first, count}}});
}

static void launch_add_one(acc2gpu_launch *launch) {
  launch_addition(launch, launch->arguments[0].device, addition.first, addition.count);
}

void add_one(acc2gpu_argument *arguments, int argument_count, long first, long count, int async) {
  acc2gpu_directive region = {.file = "test.c",
                              .line = 77,
                              .name = "parallel",
                              .launcher = launch_add_one,
                              .arguments = arguments,
                              .argument_count = argument_count};
  addition = (Addition){.first = first, .count = count};
  if (acc2gpu_compute_begin(on_queue(&region, async))) ck_abort_msg("it ran on the host");
}

int on_device(const int *host) {
  int value = 0;
  acc_memcpy_from_device(&value, acc_deviceptr((int *)host), sizeof value);
  return value;
}

void expect_stop(void (*action)(void), const char *const words[]) {
  FILE *log = tmpfile();
  pid_t child = fork();
  if (!child) {
    dup2(fileno(log), STDERR_FILENO);
    action();
    _exit(0);
  }
  int status;
  ck_assert_int_eq(waitpid(child, &status, 0), child);
  char message[1000] = "";
  rewind(log);
  ck_assert_msg(fread(message, 1, sizeof message - 1, log), "no message about %s", *words);
  fclose(log);
  ck_assert_msg(WIFEXITED(status) && WEXITSTATUS(status) == 1, "status %d: %s", status, message);
  for (; *words; words++) ck_assert_msg(strstr(message, *words), "no '%s' in: %s", *words, message);
}

Suite *suite_of(const char *name, const TTest *const tests[], int count) {
  Suite *suite = suite_create(name);
  TCase *cases = tcase_create(name);
  for (int i = 0; i < count; i++) tcase_add_test(cases, tests[i]);
  suite_add_tcase(suite, cases);
  return suite;
}
