/* Wide stencils that march, solves along the contiguous index, and tall products. Each runs on the
 * device and on the host, with whole numbers. SCALE suits a real GPU. */
#include <stdio.h>

#ifndef SCALE
#define SCALE 1
#endif
enum { SIZE = 100000 * SCALE };
typedef void Nest(int on, float *a, float *b, double *c);

/* Rows of 64 floats are copied 16 bytes at a time, and the others one by one. */
static void star(int on, float *a, float *b, double *c) {
  for (int nx = 63; nx <= 64; nx++) {
    int ny = 35 * SCALE + 4, nz = 39;
#pragma acc parallel loop collapse(3) if(on)
    for (int k = 3; k < nz - 3; k++)
      for (int j = 4; j < ny - 4; j++)
        for (int i = 2; i < nx - 3; i++) {
          int at = (k * ny + j) * nx + i;
          float sum = a[at - 2];
          for (int r = 1; r <= 3; r++)
            sum += r * (a[at + r] - a[at + r * nx] + 2 * a[at - r * nx] + 3 * a[at + r * nx * ny] - a[at - r * nx * ny]);
          b[at] += sum * (float)c[at];
        }
  }
}

/* In registers. The last thread has only some of its rows, and its window passes the array's end. */
static void compact_box(int on, float *a, float *b, double *c) {
  int nx = 62, ny = 61 * SCALE + 2, nz = 24;
#pragma acc parallel loop collapse(3) if(on)
  for (int k = 1; k < nz - 1; k++)
    for (int j = 1; j < ny - 1; j++)
      for (int i = 1; i < nx - 1; i++) {
        float sum = 0;
        for (int z = -1; z <= 1; z++)
          for (int y = -1; y <= 1; y++)
            for (int x = -1; x <= 1; x++) sum += (9 * z + 3 * y + x) * a[SIZE - 1 - nx * ny * nz + ((k + z) * ny + j + y) * nx + i + x + 1];
        b[(k * ny + j) * nx + i] = sum / 27;
      }
}

/* The halo begins before the array and ends after it. */
static void guarded_box(int on, float *a, float *b, double *c) {
  int nx = 50, ny = 47 * SCALE, nz = 40;
  double total = 0, (*cell)[ny][nx] = (void *)c;
#pragma acc parallel loop collapse(3) reduction(+:total) if(on)
  for (int k = 0; k < nz; k++)
    for (int j = 0; j < ny; j++)
      for (int i = 0; i < nx; i++) {
        double sum = 0;
        for (int z = -1; z <= 1; z++)
          for (int y = -1; y <= 1; y++)
            for (int x = 1; x >= -1; x--)
              if (k + z >= 0 && k + z < nz && j + y >= 0 && j + y < ny && i + x >= 0 && i + x < nx)
                sum += (9 * z + 3 * y + x) * cell[k + z][j + y][i + x];
        b[(k * ny + j) * nx + i] = (float)sum;
        total += sum * (i % 3);
      }
#pragma acc serial if(on)
  a[0] = (float)total;
}

static void solve(double *u, const float *w, int n) {
  float upper[80];
  double carried = 0;
  for (int s = 0; s < n; s++) {
    upper[s] = (float)((int)w[s] % 2);
    u[s] = carried = u[s] - carried * upper[s];
  }
  for (int s = n - 2; s >= 0; s--) u[s] = (int)(u[s] + upper[s] * u[s + 1]) % 1000;
}

/* The last crew has idle lanes, and the lengths lie around whole chunks. */
static void solves(int on, float *a, float *b, double *c) {
  static const int lengths[] = {1, 8, 15, 16, 17, 32, 33, 79};
  for (int at = 0; at < 8; at++) {
    int n = lengths[at];
#pragma acc parallel loop if(on)
    for (int line = 0; line < 75; line++) solve(c + line * n, a + line * n, n);
  }
}

/* Each trip writes two cells of three numbers, one of which the next trip reads. */
static void cells(int on, float *a, float *b, double *c) {
  int n = 41;
  float (*rhs)[n][3] = (void *)b;
#pragma acc parallel loop if(on)
  for (int j = 0; j < 70; j++)
    for (int i = 0; i < n - 1; i++)
      for (int m = 0; m < 3; m++) {
        rhs[j][i][m] += a[j * n + i];
        rhs[j][i + 1][m] -= rhs[j][i][m];
      }
  /* Components that are planes apart, after a loop whose narrower numbers take more room. */
  double (*lhs)[40][n] = (void *)c;
#pragma acc parallel loop if(on)
  for (int j = 0; j < 40; j++) {
    for (int i = 1; i < n; i++) a[j * n + i] += a[j * n + i - 1], b[j * n + i] -= b[j * n + i - 1];
    for (int i = n - 2; i >= 0; i--)
      for (int m = 0; m < 2; m++) lhs[m][j][i] += lhs[m][j][i + 1];
  }
}

/* Few results, whose sums are cut into parts. Only the last run may start and finish them. */
static void tall_products(int on, float *a, float *b, double *c) {
  int m = 23, n = 26, terms = 1301 * SCALE;
#pragma acc parallel loop collapse(2) if(on)
  for (int i = 0; i < m; i++)
    for (int j = 1; j < n; j++) {
      double sum = c[i * n + j] += 1;
      int count = 5;
      for (int k = 2; k < terms; k++) sum += a[k * m + i] * b[k * n + j], count += a[k * m + i] > b[k * n + j];
      c[i * n + j] += sum * count;
    }
}

/* Sums in a local array are reductions like any others. */
static void local_sums(int on, float *a, float *b, double *c) {
  int n = 30000 * SCALE;
#pragma acc parallel loop if(on)
  for (int i = 0; i < 3; i++) {
    double moments[3][3] = {{1}, {0, 2}};
    for (int k = 0; k < n; k++)
      for (int p = 0; p < 3; p++)
        for (int q = p; q < 3; q++) moments[p][q] += (a[3 * k + p] - i) * b[3 * k + q];
    for (int p = 0; p < 3; p++)
      for (int q = 0; q < 3; q++) c[9 * i + 3 * p + q] = moments[p][q];
  }
}

static int differs(const char *name, Nest *nest) {
  static float floats[2][2][SIZE];
  static double doubles[2][SIZE];
  for (int on = 0; on < 2; on++) {
    float *a = floats[on][0], *b = floats[on][1];
    double *c = doubles[on];
    for (int i = 0; i < SIZE; i++) a[i] = i * 2654435761u >> 29, b[i] = i % 11, c[i] = i * 40503u % 97 % 5;
#pragma acc data copy(a[0:SIZE], b[0:SIZE], c[0:SIZE]) if(on)
    nest(on, a, b, c);
  }
  for (int i = 0; i < SIZE; i++)
    if (floats[0][0][i] != floats[1][0][i] || floats[0][1][i] != floats[1][1][i] || doubles[0][i] != doubles[1][i])
      return printf("%s: element %d\n", name, i), 1;
  return 0;
}

#define DIFFERS(nest) differs(#nest, nest)

int main(void) {
  return DIFFERS(star) + DIFFERS(compact_box) +
         DIFFERS(guarded_box) + DIFFERS(solves) + DIFFERS(cells) + DIFFERS(tall_products) +
         DIFFERS(local_sums);
}
