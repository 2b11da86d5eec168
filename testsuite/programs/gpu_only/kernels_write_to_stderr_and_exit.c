/* What kernels write to stderr and stdout reaches the host, and so does the status of their exit. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

enum { N = 1 << 16, EVERY = 64, STEPS = 6 };

static void fail_in_last_step(int queue) {
  static int a[N];
#pragma acc data copy(a)
  for (int step = 0; step < STEPS; step++) {
#pragma acc parallel loop async(queue)
    for (int i = 0; i < N; i++) {
      a[i] += i;
      if (step < STEPS - 1 && i % EVERY == 0) fprintf(stderr, "%s %d %.1f\n", "cell", i, step + 0.5);
      if (step == STEPS - 1 && i == N / 2 + 3) {
        printf("leaving at %d\n", i);
        fprintf(stderr, "failed at %d\n", i);
        exit(3);
      }
    }
  }
}

int main(int argc, char **argv) {
  if (argc > 1) {
    fail_in_last_step(atoi(argv[1]));
    return 0;
  }
  enum { SYNCHRONOUS = -2 };
  for (int queue = SYNCHRONOUS; queue <= 1; queue += 3) {
    char line[4200];
    snprintf(line, sizeof line, "'%s' %d 2>&1", argv[0], queue);
    FILE *output = popen(line, "r");
    long cells = 0;
    double steps = 0, step;
    int i, failures = 0, farewells = 0;
    while (fgets(line, sizeof line, output)) {
      if (sscanf(line, "cell %d %lf", &i, &step) == 2) cells += i / EVERY + 1, steps += step;
      failures += !strcmp(line, "failed at 32771\n");
      farewells += !strcmp(line, "leaving at 32771\n");
    }
    int status = pclose(output), each = N / EVERY;
    assert(WIFEXITED(status) && WEXITSTATUS(status) == 3);
    assert(cells == (STEPS - 1L) * each * (each + 1) / 2 && steps == 12.5 * each);
    assert(failures == 1);
    assert(farewells == 1);
  }
}
