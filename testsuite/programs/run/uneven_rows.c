/* Sparse rows with a few far longer than the rest, for every width of team that their usual length
 * gives. The loop with a total has fewer teams than rows, so teams go on after a long row. */
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 2500 };

static int count_wrong(int usual) {
  int start[ROWS + 1] = {0}, wrong = 0;
  for (int i = 0; i < ROWS; i++)
    start[i + 1] = start[i] + (i == 5 || i == ROWS - 1 ? 2100 : i % 97 < 2 ? 33 * (usual / 3 + 1) : usual + i % 2);
  int entries = start[ROWS], *value = malloc(entries * sizeof *value);
  long sums[ROWS], again[ROWS], total = 0;
  for (int e = 0; e < entries; e++) value[e] = e % 13;
#pragma acc data copyin(start, value[0:entries]) copyout(sums, again)
  {
#pragma acc parallel loop
    for (int i = 0; i < ROWS; i++) {
      long sum = i;
#pragma acc loop reduction(+:sum)
      for (int e = start[i]; e < start[i + 1]; e++) sum += value[e];
      sums[i] = sum;
    }
#pragma acc parallel loop reduction(+:total)
    for (long i = ROWS - 1; i >= 0; i--) {
      long sum = i;
#pragma acc loop reduction(+:sum)
      for (int e = start[i]; e < start[i + 1]; e++) sum += value[e];
      again[i] = sum;
      total += sum;
    }
  }
  for (int i = 0; i < ROWS; i++) {
    long sum = i;
    for (int e = start[i]; e < start[i + 1]; e++) sum += value[e];
    wrong += sums[i] != sum || again[i] != sum;
    total -= sum;
  }
  free(value);
  if (wrong || total) printf("rows of %d: %d wrong, total off by %ld\n", usual, wrong, total);
  return wrong || total;
}

int main(void) {
  int wrong = 0;
  for (int usual = 0; usual < 200; usual = usual ? 2 * usual : 3) wrong += count_wrong(usual);
  return wrong;
}
