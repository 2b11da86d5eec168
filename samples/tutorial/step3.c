/* The two grids now take turns, so that nothing is copied between them until the end. */
#include "solve.h"

#include <math.h>

int solve(int n, int most, double *u, double *next, const double *f) {
  int sweeps = 0, moving = 1;
#pragma acc data copy(u[0 : n * n]) copyin(next[0 : n * n], f[0 : n * n])
  {
    while (moving && sweeps < most) {
      double *from = sweeps % 2 ? next : u, *to = sweeps % 2 ? u : next;
      moving = 0;
#pragma acc kernels
      for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++) {
          int at = i * n + j;
          to[at] = 0.25 * (from[at - 1] + from[at + 1] + from[at - n] + from[at + n] + f[at]);
          if (fabs(to[at] - from[at]) > TOLERANCE) moving = 1;
        }
      sweeps++;
    }
    if (sweeps % 2) {
#pragma acc kernels
      for (int at = 0; at < n * n; at++) u[at] = next[at];
    }
  }
  return sweeps;
}
