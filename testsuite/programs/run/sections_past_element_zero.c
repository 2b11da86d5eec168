/* Private, reduced and cached sections that start past element 0. No kernel may form a pointer
 * before its local or shared memory, which the emulator checks. */
#include <assert.h>

enum { N = 96 };

#pragma acc routine seq
static double sum_of(const double *w, int first, int count) {
  double sum = 0;
  for (int k = first; k < first + count; k++) sum += w[k];
  return sum;
}

#pragma acc routine vector
static double in_routine(double *w, int first) {
  double total = 0;
#pragma acc loop vector private(w[first:4]) reduction(+:total)
  for (int j = 0; j < 5; j++) {
    for (int k = 0; k < 4; k++) w[first + k] = j;
    total += sum_of(w, first, 4);
  }
  return total;
}

static void private_sections(int one) {
  double store[4 * N], *w = store, grid[N][6], out[N];
#pragma acc parallel loop private(w[1:8]) copyout(out)
  for (int i = 0; i < N; i++) {
    for (int k = 1; k <= 8; k++) w[k] = i + k;
    out[i] = w[1 + i * one % 8];
  }
  for (int i = 0; i < N; i++) assert(out[i] == i + 1 + i % 8);

#pragma acc parallel loop private(w[3:4]) copyout(out)
  for (int i = 0; i < N; i++) {
    for (int k = 3; k < 7; k++) w[k] = i;
    out[i] = sum_of(w, 3, 4);
  }
  for (int i = 0; i < N; i++) assert(out[i] == 4 * i);

#pragma acc parallel loop gang private(w[one:32], grid[2:1][one:3]) copyout(out)
  for (int i = 0; i < N; i++) {
#pragma acc loop vector
    for (int k = 0; k < 32; k++) w[one + k] = i;
#pragma acc loop vector
    for (int k = 0; k < 3; k++) grid[2][one + k] = k;
    out[i] = sum_of(w, one, 32) + grid[2][3];
  }
  for (int i = 0; i < N; i++) assert(out[i] == 32 * i + 2);

#pragma acc parallel loop gang copyout(out) create(w[0:8])
  for (int i = 0; i < 4; i++) out[i] = in_routine(w, one + i);
  for (int i = 0; i < 4; i++) assert(out[i] == 40);

  for (int k = 0; k < 8; k++) w[k] = k;
#pragma acc parallel loop gang firstprivate(w[2:5]) copyout(out)
  for (int i = 0; i < N; i++) out[i] = w[2 + i % 5];
  for (int i = 0; i < N; i++) assert(out[i] == 2 + i % 5);
}

static void reduced_sections(int one) {
  int columns = 3 + one, rows[N][4] = {{0}}, varying[N][columns], counts[8] = {0};
  for (int i = 0; i < N; i++)
    for (int k = 0; k < columns; k++) varying[i][k] = 0;
#pragma acc parallel loop gang copy(rows, varying) reduction(+:counts[5:2])
  for (int i = 0; i < N; i++) {
#pragma acc loop vector reduction(+:rows[i][1:3], varying[i][2:2], counts[5:2])
    for (int j = 0; j < 60; j++) {
      rows[i][1 + j % 3] += i;
      varying[i][2 + j % 2] += 1;
      counts[5 + j % 2]++;
    }
  }
  for (int i = 0; i < N; i++) {
    assert(!rows[i][0] && rows[i][1] == 20 * i && rows[i][3] == 20 * i);
    assert(!varying[i][1] && varying[i][2] == 30 && varying[i][3] == 30);
  }
  assert(!counts[4] && counts[5] == 30 * N && counts[6] == 30 * N && !counts[7]);
}

static void cached_section(void) {
  double a[32 * N], out[N];
  for (int i = 0; i < 32 * N; i++) a[i] = i;
#pragma acc parallel loop gang copyin(a) copyout(out)
  for (int i = 0; i < N; i++) {
#pragma acc cache(a[32 * i:32])
    double sum = 0;
#pragma acc loop vector reduction(+:sum)
    for (int k = 0; k < 32; k++) sum += a[32 * i + k];
    out[i] = sum;
  }
  for (int i = 0; i < N; i++) assert(out[i] == 1024 * i + 496);
}

static void histogram(int *bins, int n) {
#pragma acc parallel loop copy(bins[3:4])
  for (int i = 0; i < n; i++) {
#pragma acc atomic update
    bins[3 + i % 4]++;
  }
  assert(!bins[2] && bins[3] == n / 4 && bins[6] == n / 4 && !bins[7]);
}

int main(int argc, char **argv) {
  private_sections(argc);
  reduced_sections(argc);
  cached_section();
  histogram((int[8]){0}, 4096);
}
