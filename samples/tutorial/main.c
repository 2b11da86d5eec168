/* Times a Jacobi solver for Poisson's equation on a square with a hot spot in the middle.
 * docs/tutorial.md takes solve() from step1.c to step3.c.
 *
 *   acc2gpu -O2 main.c step1.c -o step1 && ./step1 POINTS_PER_SIDE MOST_SWEEPS */
#include "solve.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double milliseconds(void) {
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

int main(int argc, char **argv) {
  int n = argc == 3 ? atoi(argv[1]) : 0, most = argc == 3 ? atoi(argv[2]) : 0;
  if (n < 3 || n > 40000 || most < 1) return fputs("arguments: 3..40000 MOST_SWEEPS\n", stderr), 2;
  double *u = calloc((size_t)n * n, sizeof *u), *next = calloc((size_t)n * n, sizeof *next);
  double *f = calloc((size_t)n * n, sizeof *f);
  if (!u || !next || !f) abort();
  for (int i = n / 4; i < n - n / 4; i++)
    for (int j = n / 4; j < n - n / 4; j++) f[i * n + j] = 1;

#pragma acc init /* Starting the device is not part of the time. */
  double start = milliseconds();
  int sweeps = solve(n, most, u, next, f);
  double elapsed = milliseconds() - start;

  double heat = 0;
  for (int i = 0; i < n * n; i++) heat += u[i] * u[i];
  printf("%d sweeps, sum of squares %.8e\n", sweeps, heat);
  printf("time per sweep: %.3f ms\n", elapsed / sweeps);
  free(u);
  free(next);
  free(f);
  return 0;
}
