/* Large downloads arrive whole in memory that is untouched, only read, or partly written. */
#include <stdio.h>
#include <stdlib.h>

enum { N = (1 << 19) + 77 };

static int value(int i, int gap) { return i % gap ? 0 : i + 1; }

static int count_wrong(int gap, int is_uploaded, int written) {
  int *a = calloc(N, sizeof *a), wrong = 0;
  for (int i = 0; i < written; i++) a[i] = -1;
#pragma acc enter data create(a[0:N])
#pragma acc update device(a[0:N]) if (is_uploaded)
#pragma acc parallel loop present(a[0:N])
  for (int i = 0; i < N; i++) a[i] = value(i, gap);
#pragma acc exit data copyout(a[0:N])
  for (int i = 0; i < N; i++) wrong += a[i] != value(i, gap);
  if (wrong) printf("gap %d, uploaded %d, written %d: %d wrong\n", gap, is_uploaded, written, wrong);
  return wrong; /* Not freed, so that the next array is fresh too. */
}

int main(void) {
  return count_wrong(1, 1, 0) || count_wrong(1, 0, 0) || count_wrong(70001, 1, 0) ||
         count_wrong(3, 1, N / 3);
}
