/* A negative constant added to an unsigned index steps back. Taken for nearly 2^32, it would make
 * the region reach the rows that lie behind its array. */
#include <stdlib.h>

enum { N = 64, WEST = -1 };

static void smooth(unsigned n, unsigned m, int *whole, int *view, int **last) {
#pragma acc data copy(whole[0:n * m], last[0:n][0:1])
#pragma acc parallel loop
  for (unsigned i = 0; i < n; i++) {
    for (int k = 1; k < N; k++) view[i * m + k + WEST] += view[i * m + k];
    last[i][0] = view[i * m];
  }
}

int main(void) {
  int *memory = malloc((2 * N + 2) * sizeof *memory), *last[] = {memory + 2 * N, memory + 2 * N + 1};
  for (int i = 0; i < 2 * N; i++) memory[i] = i;
  smooth(2, N, memory, memory, last);
  return last[0][0] != 1 || last[1][0] != 2 * N + 1;
}
