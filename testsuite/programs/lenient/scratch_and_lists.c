/* Scratch arrays with no `private` clause, pointers that no clause attaches, and sections that a
 * region may leave or never uses. */
#include <assert.h>
#include <stdlib.h>

enum { N = 1000 };
static double x[N], shared[2];

static void fill(double *to, double from) {
  for (int k = 0; k < 4; k++) to[k] = from + k;
}

static double through_global(int i) {
  shared[0] = i, shared[1] = 2 * i;
  return shared[0] + shared[i >= 0];
}

static void scratch(int one) {
  double own[4], kept[4], result[2], *heap = malloc(4 * sizeof *heap);
#pragma acc parallel loop
  for (int i = 0; i < N; i++) {
    fill(own, i);
    x[i] = own[i % 4];
  }
#pragma acc kernels loop independent
  for (int i = 0; i < N; i++)
    if (x[i] >= 0) {
      for (int k = 0; k < 4; k++) own[k] = x[i] * k;
      x[i] = own[one];
    }
  for (int i = 0; i < N; i++) assert(x[i] == i + i % 4);
#pragma acc parallel loop create(heap[0:4])
  for (int i = 0; i < N; i++) {
    fill(heap, i);
    fill(kept, 2 * i);
    x[i] = heap[one] + kept[one];
  }
  for (int i = 0; i < N; i++) assert(x[i] == 3 * i + 2);
  assert(kept[0] == 2 * (N - 1));
#pragma acc parallel loop
  for (int i = 0; i < N; i++) x[i] = through_global(i);
  for (int i = 0; i < N; i++) assert(x[i] == 3 * i);
  /* No scratch: one iteration leaves a result. */
#pragma acc parallel loop
  for (int i = 0; i < N; i++)
    if (x[i] == 30) result[0] = i, result[1] = 2 * result[0];
  assert(result[0] == 10 && result[1] == 20);
  free(heap);
}

typedef struct Node {
  struct Node *next;
  int value;
} Node;

static void lists(void) {
  enum { COUNT = 5 };
  Node *nodes = calloc(COUNT, sizeof *nodes);
  int sums[COUNT];
  for (int i = 0; i < COUNT; i++) nodes[i] = (Node){i + 1 < COUNT ? nodes + i + 1 : NULL, 1};
#pragma acc data copy(nodes[0:COUNT])
#pragma acc parallel loop copyout(sums)
  for (int i = 0; i < COUNT; i++) {
    sums[i] = 0;
    for (const Node *node = &nodes[i]; node; node = node->next) sums[i] += node->value;
  }
  for (int i = 0; i < COUNT; i++) assert(sums[i] == COUNT - i);
  assert(nodes[0].next == nodes + 1);
  free(nodes);

  static int odd[N], even[N];
  struct { int *odd, *even; } both = {odd, even};
#pragma acc data copy(odd, even) copyin(both)
#pragma acc parallel loop
  for (int i = 0; i < N; i++) {
    int *to = i % 2 ? both.odd : both.even;
    to[i] = i;
  }
  assert(odd[7] == 7 && even[8] == 8 && !odd[8]);
}

static void sections(int steps) {
  double *a = calloc(N, sizeof *a), *mask = calloc(N, sizeof *mask);
  mask[3] = mask[N - 1] = 1;
#pragma acc enter data copyin(a[0:N / 2], mask[0:N])
#pragma acc parallel loop default(present)
  for (int i = 0; i < N; i++)
    if (mask[i]) a[i] = 7;
#pragma acc exit data copyout(a[0:N / 2], mask[0:N])
  for (int i = 0; i < N; i++) assert(a[i] == 7 * mask[i] && mask[i] == (i == 3 || i == N - 1));
#pragma acc data copyout(a[0:N])
  for (int t = 0; t < steps; t++) {
#pragma acc parallel loop
    for (int i = 0; i < N; i++) a[i] = t;
  }
  assert(a[3] == 7);
  free(a), free(mask);
}

static void all_rows_as_one(double (*rows)[10], int n) {
#pragma acc parallel loop
  for (int k = 0; k < n; k++) rows[0][k] = k;
  assert(x[n - 1] == n - 1);
}

int main(int argc, char **argv) {
  scratch(argc);
  lists();
  all_rows_as_one((double (*)[10])x, N - 5);
  sections(argc - 1);
}
