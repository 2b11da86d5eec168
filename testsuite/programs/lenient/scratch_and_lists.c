/* Scratch arrays with no `private` clause, pointers that no clause attaches, and sections that a
 * region may leave or never uses. */
#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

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

static void cleared_scratch(void) {
  int marks[3], counts[8];
#pragma acc parallel loop
  for (int i = 0; i < N; i++) {
    memset(marks, 0, sizeof marks);
    marks[i % 3] = i;
    for (int k = 0; k < 8; k++) counts[k] = 0;
    for (int k = 0; k < 20; k++) counts[i * k & 7]++;
    x[i] = marks[0] + marks[1] + marks[2] + N * counts[0];
  }
  for (int i = 0; i < N; i++) assert(x[i] == i + N * (i % 2 ? 3 : i % 4 ? 5 : i % 8 ? 10 : 20));

  char word[4];
#pragma acc parallel loop
  for (int i = 0; i < N; i++) {
    bzero(marks, sizeof marks);
    strcpy(word, i % 2 ? "odd" : "no");
    for (int k = 0; word[k]; k++) marks[(i + k) % 3]++;
    x[i] = marks[0] + marks[1] + marks[2];
  }
  for (int i = 0; i < N; i++) assert(x[i] == 2 + i % 2);

  double parts[2], pairs[4];
  static const double pair[] = {1, 2};
#pragma acc parallel loop
  for (int i = 0; i < N; i++) {
    memcpy(pairs, pair, sizeof pair);
    memcpy(pairs + 2, pair, sizeof pair);
    pairs[i % 4] += i;
    parts[0] = modf(i * 0.5, &parts[1]);
    x[i] = pairs[0] + pairs[1] + pairs[2] + pairs[3] + 2 * (parts[0] + parts[1]);
  }
  for (int i = 0; i < N; i++) assert(x[i] == 6 + 2 * i);
}

struct span {
  double *begin, *end;
};

static long length_of(const struct span *span) { return span->end - span->begin; }
static long distance(const double *from, const double *to) { return to - from; }

static double sum_of(const double *at, const double *end) {
  double sum = 0;
  while (at != end) sum += *at++;
  return sum;
}

/* Each end is where the next section starts, or where nothing is present. */
static void end_pointers(void) {
  struct span parts[4], one = {x + 25, x + 50};
  double sums[4], *first = x, *second = x + 25, *third = x + 50, *far = x + 500;
  for (int i = 0; i < 100; i++) x[i] = i / 25 + 1;
  for (int i = 0; i < 4; i++) parts[i] = (struct span){x + 25 * i, x + 25 * i + 25};
#pragma acc enter data copyin(parts)
  for (int i = 0; i < 4; i++) {
#pragma acc enter data copyin(parts[i].begin[0:25])
  }
#pragma acc parallel loop
  for (int i = 0; i < 4; i++) sums[i] = sum_of(parts[i].begin, parts[i].end);
  assert(sums[0] == 25 && sums[3] == 100);
#pragma acc parallel loop
  for (int i = 0; i < 4; i++) sums[i] = parts[i].end - parts[i].begin;
  assert(sums[0] == 25 && sums[3] == 25);
#pragma acc parallel loop
  for (int i = 0; i < 4; i++) sums[i] = one.begin[i] * length_of(&one);
  assert(sums[3] == 50);
#pragma acc parallel loop firstprivate(one)
  for (int i = 0; i < 4; i++) sums[i] = sum_of(one.begin + i, one.end);
  assert(sums[3] == 44);
#pragma acc serial
  {
    sums[0] = sum_of(first, second);
    sums[1] = first[0] + third[0] + distance(first, third);
    sums[2] = distance(first, far);
  }
  assert(sums[0] == 25 && sums[1] == 54 && sums[2] == 500);
  /* An end that the device has set stays as it is. */
#pragma acc serial
  parts[1].end = parts[1].begin + 3;
#pragma acc parallel loop
  for (int i = 0; i < 4; i++) sums[i] = sum_of(parts[i].begin, parts[i].end);
  assert(sums[1] == 6 && sums[2] == 75);
}

static void end_among_pieces(void) {
  struct span half = {x + 200, x + 225};
  double *start = half.begin, sum = 0;
  for (int i = 0; i < 50; i++) start[i] = 1;
#pragma acc data copyin(start[0:25], start[25:25])
  {
#pragma acc parallel loop reduction(+ : sum)
    for (int i = 0; i < half.end - half.begin; i++) sum += half.begin[i];
#pragma acc parallel loop reduction(+ : sum) firstprivate(half)
    for (int i = 0; i < half.end - half.begin; i++) sum += half.begin[i];
  }
  assert(sum == 50);
}

static void compared_members(void) {
  struct tree { struct tree *parent; } nodes[8];
  int places[8];
  for (int i = 0; i < 8; i++) nodes[i].parent = &nodes[i / 2 * 2];
#pragma acc parallel loop
  for (int i = 0; i < 8; i++) places[i] = nodes[i].parent == &nodes[i] ? -1 : nodes[i].parent - nodes;
  assert(places[4] == -1 && places[7] == 6);
}

int main(int argc, char **argv) {
  scratch(argc);
  lists();
  all_rows_as_one((double (*)[10])x, N - 5);
  sections(argc - 1);
  cleared_scratch();
  end_pointers();
  end_among_pieces();
  compared_members();
}
