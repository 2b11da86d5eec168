/* The grids now stay on the device from the first sweep to the last. */
#include "solve.h"

#include <math.h>

int solve(int n, int most, double *u, double *next, const double *f) {
  int sweeps = 0, moving = 1;
#pragma acc data copy(u[0 : n * n]) create(next[0 : n * n]) copyin(f[0 : n * n])
  while (moving && sweeps < most) {
    moving = 0;
#pragma acc kernels
    {
      for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++) {
          int at = i * n + j;
          next[at] = 0.25 * (u[at - 1] + u[at + 1] + u[at - n] + u[at + n] + f[at]);
          if (fabs(next[at] - u[at]) > TOLERANCE) moving = 1;
        }
      for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++) u[i * n + j] = next[i * n + j];
    }
    sweeps++;
  }
  return sweeps;
}
