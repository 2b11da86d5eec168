/* Worker and vector routines whose loops, once inlined, are scheduled with their caller's. */
#include <stdio.h>

enum { N = 21, M = 37 };

#pragma acc routine vector
static int dot(int m, const int *a, const int *b) {
  int sum = 0, term;
#pragma acc loop vector reduction(+:sum) private(term)
  for (int j = 0; j < m; j++) {
    term = a[j] * b[j];
    sum += term;
  }
  return sum;
}

/* The second loop reads what other lanes wrote in the first. */
#pragma acc routine vector
static void reverse(int *row, int add) {
  int old[M];
  if (add % 5 == 4) return;
#pragma acc loop
  for (int j = 0; j < M; j++) old[j] = row[j];
#pragma acc loop
  for (int j = 0; j < M; j++) row[j] = old[M - 1 - j] + add;
}

#pragma acc routine vector
static void search(const int *row, int *place, int *count) {
#pragma acc loop vector
  for (int j = 0; j < M; j++) {
    if (j == 11) *place = row[j];
    if (row[j] % 2) {
#pragma acc atomic
      ++*count;
    }
  }
}

#pragma acc routine worker
static int gram(int (*a)[M], int i) {
  int total = 0;
#pragma acc loop worker reduction(+:total)
  for (int k = 0; k <= i; k++) total += dot(M, a[k], a[i]) % 100;
  return total;
}

static void compute(int on, int (*a)[M], int *out) {
  for (int i = 0; i < N * M; i++) a[i / M][i % M] = i * 7 % 10;
#pragma acc data copy(a[0:N]) copyout(out[0:N]) if(on)
  {
#pragma acc parallel loop gang if(on)
    for (int i = 0; i < N; i++) {
      int place = -1, count = 0;
      reverse(a[i], i);
      search(a[i], &place, &count);
      out[i] = dot(M - i, a[i], a[i] + i) + 1000 * dot(3, a[i], a[i]) + place * count;
    }
#pragma acc kernels loop independent gang if(on)
    for (int i = 0; i < N; i++) out[i] += gram(a, i);
  }
}

int main(void) {
  static int a[N][M], wanted[N], found[N];
  compute(0, a, wanted), compute(1, a, found);
  for (int i = 0; i < N; i++)
    if (found[i] != wanted[i]) return printf("row %d: %d, not %d\n", i, found[i], wanted[i]), 1;
  return 0;
}
