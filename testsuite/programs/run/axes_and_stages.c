/* Nests whose kernels combine tiles, stages and split axes. Each runs on the device and then on the
 * host, with whole numbers, so that any order of the sums gives the same. SCALE suits a real GPU. */
#include <stdio.h>
#include <stdlib.h>

#ifndef SCALE
#define SCALE 1
#endif
enum { SIZE = 40000 * SCALE };
typedef void Nest(int on, double *a, double *b, double *c);

static void wide_stencil(int on, double *a, double *b, double *c) {
  int nx = 45, ny = 27, nz = 31 * SCALE;
#pragma acc parallel loop collapse(3) if(on)
  for (int k = 3; k < nz - 3; k++)
    for (int j = 3; j < ny - 3; j++)
      for (int i = 3; i < nx - 3; i++) {
        int at = (k * ny + j) * nx + i;
        double sum = 0;
        for (int r = 1; r <= 3; r++) sum += r * (a[at - r] + a[at + r * nx] - a[at - r * nx * ny] + a[at + r * nx * ny]);
        if (b[at] > 1) c[at] -= sum;
      }
}

static void four_loops(int on, double *a, double *b, double *c) {
  int fields = 3 * SCALE, n = 17, m = 40;
#pragma acc parallel loop collapse(4) if(on)
  for (int v = 0; v < fields; v++)
    for (int k = 1; k < n; k++)
      for (int j = 1; j < n; j++)
        for (int i = 1; i < m; i++) {
          int at = ((v * n + k) * n + j) * m + i;
          c[at] = a[at] - a[at - m] + a[at - n * m] * b[at];
        }
}

static void solve_line(double *u, const double *w, int n, int stride) {
  double upper[64], carried = 0;
  for (int s = 0; s < n; s++) {
    upper[s] = (int)w[s * stride] % 2;
    u[s * stride] = carried = u[s * stride] - carried * upper[s];
  }
  for (int s = n - 2; s >= 0; s--) u[s * stride] += upper[s] * u[(s + 1) * stride];
}

static void line_solves(int on, double *a, double *b, double *c) {
  for (int n = 0; n < 36; n += 1 + n / 3)
    for (int stride = n == 4 ? 0 : -1; stride < 3; stride += 2) {
#pragma acc parallel loop if(on)
      for (int line = 1; line < 50; line++) solve_line(c + line * 200, a + line * 200, n, stride);
#pragma acc parallel loop if(on)
      for (int line = 0; line < 50; line++)
#pragma acc loop seq
        for (int s = 2; s < n; s++) b[s * 50 + line] += b[(s - 2) * 50 + line] - a[s * 50 + line];
    }
}

static void few_results(int on, double *a, double *b, double *c) {
  int rows = 1, length = SIZE - 9, columns = 5, height = SIZE / 5 - 1;
  double total = 0;
#pragma acc parallel loop reduction(+:total) if(on)
  for (int i = 0; i < rows; i++) {
    double sum = 0, squares = 0;
    int above = 0;
#pragma acc loop reduction(+:sum)
    for (int j = 0; j < length; j++) sum += a[i * length + j];
    int mean = sum / length;
    total += mean;
#pragma acc loop reduction(+:squares, above, total)
    for (int j = 0; j < length; j++) {
      b[i * length + j] = a[i * length + j] - mean;
      squares += b[i * length + j] * b[i * length + j], above += a[i * length + j] > mean, total++;
    }
    c[i] += squares + above;
  }
#pragma acc kernels if(on)
  for (int j = 0; j < columns; j++) {
    c[10 + j] = total;
    for (int i = 0; i < height; i++) c[10 + j] += a[i * columns + j] * b[i];
  }
}

static void uneven_rows(int on, double *a, double *b, double *c) {
  enum { ROWS = 3000 };
  int start[ROWS + 1] = {0};
  double total = 0;
  for (int i = 0; i < ROWS; i++) start[i + 1] = start[i] + (i % 997 == 5 ? 5000 : i % 211 == 0 ? 300 : i % 4);
#pragma acc parallel loop copyin(start) reduction(+:total) if(on)
  for (int i = 0; i < ROWS; i++) {
    if (i % 10 == 9) continue;
    double sum = b[i];
#pragma acc loop reduction(+:sum, total)
    for (int e = start[i]; e < start[i + 1]; e++) sum += a[e], total += 2;
    c[i] += sum;
    total += sum;
  }
#pragma acc serial if(on)
  c[ROWS] = total;
}

static void two_scatters(int on, double *a, double *b, double *c) {
  double sums[1100] = {0};
  int cells = 1100;
  long counts[7] = {0};
#pragma acc parallel loop copy(counts, sums) if(on)
  for (int i = 0; i < SIZE; i++) {
#pragma acc atomic
    sums[(i * 37 + (int)a[i]) % cells] += b[i];
#pragma acc atomic
    counts[i % 7]++;
  }
#pragma acc parallel loop copyin(counts, sums) if(on)
  for (int i = 0; i < cells; i++) c[i] = sums[i] + counts[i % 7];
}

/* Runs of every length meet in one target, which is too large for bins. */
static void sorted_scatter(int on, double *a, double *b, double *c) {
#pragma acc parallel loop if(on)
  for (int i = 0; i < SIZE - 5; i++) {
    int run = 1 + i / 1024 % 40;
#pragma acc atomic
    c[i / run] += b[i];
    if (i % 512 == 7) continue;
#pragma acc atomic
    c[i / 3 + (a[i] > 2)] -= a[i];
  }
}

static double gap(double x) { return x < 0 ? -x : x; }

static void two_products(int on, double *a, double *b, double *c) {
  int n = 70, depth = 37;
  double trace = 0;
#pragma acc parallel loop collapse(2) reduction(+:trace) if(on)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double product = 0, distance = 1;
      for (int k = 0; k < depth; k++) {
        product += a[i * depth + k] * b[k * n + j];
        distance += gap(a[i * depth + k] - b[k * n + j]);
      }
      c[i * n + j] = product - distance;
      trace += i == j ? product : 0;
    }
#pragma acc parallel loop collapse(2) if(on)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) c[(n + i) * n + j] = a[j * n + i] * b[j * n + i] + trace;
}

static int differs(const char *name, Nest *nest) {
  static double data[2][3][SIZE];
  for (int on = 0; on < 2; on++) {
    double *a = data[on][0], *b = data[on][1], *c = data[on][2];
    for (int i = 0; i < SIZE; i++) a[i] = i * 7 % 11, b[i] = i % 5, c[i] = i % 3;
#pragma acc data copy(a[0:SIZE], b[0:SIZE], c[0:SIZE]) if(on)
    nest(on, a, b, c);
  }
  for (int i = 0; i < 3 * SIZE; i++)
    if (data[0][i / SIZE][i % SIZE] != data[1][i / SIZE][i % SIZE]) return printf("%s: element %d\n", name, i), 1;
  return 0;
}

#define DIFFERS(nest) differs(#nest, nest)

int main(void) {
  return DIFFERS(wide_stencil) + DIFFERS(four_loops) + DIFFERS(line_solves) + DIFFERS(few_results) +
         DIFFERS(uneven_rows) + DIFFERS(two_scatters) + DIFFERS(sorted_scatter) + DIFFERS(two_products);
}
