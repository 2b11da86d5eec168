/* The matrix of `cg`: diffusion with random conductances on a cube, in compressed rows. */
#include "../workloads/yardstick.h"

enum { SIDE = 64, ROWS = SIDE * SIDE * SIDE, LONGEST_ROW = 7, ITERATIONS = 50 };

typedef struct {
  int rows, entries, *start, *column;
  double *value;
} Matrix;

static inline Matrix diffusion_matrix(void) {
  Matrix a = {ROWS, 0, (int *)calloc(ROWS + 1, sizeof(int)),
              (int *)calloc(ROWS * LONGEST_ROW, sizeof(int)),
              (double *)calloc(ROWS * LONGEST_ROW, sizeof(double))};
  for (int i = 0; i < ROWS; i++) {
    int diagonal = a.entries++;
    a.column[diagonal] = i;
    a.value[diagonal] = 0.05;
    for (int stride = 1; stride < ROWS; stride *= SIDE)
      for (int side = -1; side <= 1; side += 2) {
        int position = i / stride % SIDE + side, j = i + side * stride;
        if (position < 0 || position >= SIDE) continue;
        double conductance = 0.5 + noise(i + j, stride);
        a.column[a.entries] = j;
        a.value[a.entries++] = -conductance;
        a.value[diagonal] += conductance;
      }
    a.start[i + 1] = a.entries;
  }
  return a;
}
