/* Running sums of integers run in parallel chunks. The near misses feed their own terms, or round. */
#include <stdio.h>
#include <string.h>

enum { N = 40000 };

static long total[2];

static void through_memory(int *start, int *count, int n, int on) {
#pragma acc serial present(start, count) if(on)
  {
    start[0] = 5;
    for (int i = 0; i < n; i++) {
      start[i + 1] = start[i] + count[i];
      count[i] = start[i];
    }
  }
}

static void in_place(int *start, int *count, int n, int on) {
  (void)count;
#pragma acc parallel loop seq present(start) if(on)
  for (int i = 2; i <= n; i++) start[i] += start[i - 1];
}

static void in_a_scalar(int *start, int *count, int n, int on) {
  long sum = 3;
  int i, own;
#pragma acc kernels present(start, count) if(on)
  for (i = 0; i < n; i++) {
    own = count[i];
    count[i] = (int)sum;
    if (own % 3) sum += own;
    start[i] = (int)sum;
  }
  total[on] = sum;
}

static void in_one_gang(int *start, int *count, int n, int on) {
#pragma acc parallel num_gangs(1) vector_length(1) present(start, count) if(on)
  {
    unsigned sum = 0;
    for (int i = 0; i < n; i++) {
      start[i] = (int)sum;
      sum += (unsigned)count[i];
    }
    start[n] = (int)sum;
  }
}

static void feeds_itself(int *start, int *count, int n, int on) {
  int sum = 0;
#pragma acc serial present(start, count) if(on)
  for (int i = 0; i < n; i++) {
    start[i] = sum % 7;
    sum += start[i] + count[i];
  }
}

static void reads_behind(int *start, int *count, int n, int on) {
#pragma acc kernels present(start, count) if(on)
  for (int i = 2; i < n; i++) start[i] = start[i - 1] + start[i - 2] % 5;
}

static void rounds(int *start, int *count, int n, int on) {
  float sum = 0;
#pragma acc kernels present(start, count) if(on)
  for (int i = 0; i < n; i++) {
    sum += (float)count[i] / 3;
    start[i] = (int)sum;
  }
}

int main(void) {
  void (*const cases[])(int *, int *, int, int) = {through_memory, in_place, in_a_scalar, in_one_gang,
                                                   feeds_itself, reads_behind, rounds};
  /* A length, and how far the counts lie from the starts. */
  static const int shapes[][2] = {{N - 1, N}, {1000, N}, {32, N}, {1, N}, {0, N}, {20, 0}, {20, 1}};
  static int data[2][2 * N];
  for (unsigned test = 0; test < sizeof cases / sizeof *cases; test++)
    for (unsigned shape = 0; shape < sizeof shapes / sizeof *shapes; shape++) {
      for (int on = 0; on < 2; on++) {
        int *start = data[on];
        for (int i = 0; i < 2 * N; i++) start[i] = i * 7 % 11;
#pragma acc data copy(start[0 : 2 * N]) if(on)
        cases[test](start, start + shapes[shape][1], shapes[shape][0], on);
      }
      if (memcmp(data[0], data[1], sizeof data[0]) || total[0] != total[1])
        return printf("case %u, shape %u\n", test, shape);
    }
  return 0;
}
