/* Tables of rows whose addresses kernels compute, and the near misses where they must load them. */
#include <stdio.h>
#include <stdlib.h>

static int failures;
#define EXPECT(test) ((test) ? 0 : (failures++, printf("line %d: %s\n", __LINE__, #test)))
#define ALL for (int i = 0; i < N; i++) for (int j = 0; j < M; j++)
enum { N = 19, M = 37 };

/* Row i starts at place[i] in one allocation, or with no places at i * M. */
static int **matrix(const int *place) {
  int **a = malloc(N * sizeof *a), *all = malloc(2 * N * M * sizeof *all);
  for (int i = 0; i < 2 * N * M; i++) all[i] = i;
  for (int i = 0; i < N; i++) a[i] = all + (place ? place[i] : i * M);
  return a;
}

static void add_above(int **to, int **from, int n, int m) {
#pragma acc kernels present(to, from)
  for (int i = 1; i < n; i++)
    for (int j = 0; j < m; j++) to[i][j] += from[i - 1][j];
}

static void packed_and_aliased(void) {
  int **a = matrix(NULL), **b = matrix(NULL);
#pragma acc data copy(a[0:N][0:M], b[0:N][0:M])
  {
    add_above(a, b, N, M);
    add_above(b, b, N, M);
  }
  ALL EXPECT(a[i][j] == i * M + j + (i ? (i - 1) * M + j : 0));
  ALL EXPECT(b[i][j] == i * (i + 1) / 2 * M + (i + 1) * j);
}

static void number(int **a, int n, int m) {
#pragma acc kernels present(a)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) a[i][j] = 100 * i + j;
}

/* Padded, descending, uneven at the very end, all the same, and overlapping by half. */
static void rows_in_mapped_data(void) {
  for (int kind = 0; kind < 5; kind++) {
    int place[N], wanted[2 * N * M];
    for (int i = 0; i < N; i++)
      place[i] = (int[]){i * (M + 3), (N - 1 - i) * M, i * M + (i == N - 1), 0, i * 18}[kind];
    int **a = matrix(place), *all = a[0] - place[0];
    for (int k = 0; k < 2 * N * M; k++) wanted[k] = k;
    ALL wanted[place[i] + j] = 100 * i + j;
#pragma acc data copy(all[0:2 * N * M])
#pragma acc data copyin(a[0:N][0:M])
    number(a, N, M);
    for (int k = 0; k < 2 * N * M; k++) EXPECT(all[k] == wanted[k]);
  }
}

static void lower_bounds(void) {
  int **a = matrix(NULL);
#pragma acc data copy(a[2:N - 2][3:M - 3])
#pragma acc parallel loop
  for (int i = 2; i < N; i++) {
    int *row = a[i];
    for (int j = 3; j < M; j++) row[j] = -a[i][j];
  }
  ALL EXPECT(a[i][j] == (i < 2 || j < 3 ? 1 : -1) * (i * M + j));
  a = matrix(NULL);
#pragma acc data copy(a[0:N][0:M])
  number(a + 4, N - 4, M);
  ALL EXPECT(a[i][j] == (i < 4 ? i * M + j : 100 * (i - 4) + j));
}

static void exchange(int **a) {
#pragma acc serial present(a)
  {
    int *row = a[3];
    a[3] = a[7], a[7] = row;
  }
}

static void table_changed_on_device(void) {
  int **a = matrix(NULL), sum = 0;
#pragma acc data copyin(a[0:N][0:M])
  for (int round = 0; round < 3; round++) {
    int first[N];
#pragma acc parallel loop copyout(first)
    for (int i = 0; i < N; i++) first[i] = a[i][0];
    sum = 10 * sum + first[3] / M;
    exchange(a);
  }
  EXPECT(sum == 373);
}

typedef struct { int layers; int ***cell; } Stack;

/* The region itself exchanges rows, with no subscript on the left. */
static void table_changed_in_region(void) {
  int **a = matrix(NULL), **layer = matrix(NULL), ***cube = &layer, first[N], second[N];
#pragma acc parallel loop copyin(a[0:N][0:M]) copyout(first[0:N - 1])
  for (int i = 0; i < N - 1; i += 2) {
    int *row = a[i];
    *(a + i) = a[i + 1], *(a + i + 1) = row;
    first[i] = a[i][0], first[i + 1] = a[i + 1][0];
  }
#pragma acc parallel loop copyin(cube[0:1][0:N][0:M]) copyout(second[0:N - 1])
  for (int i = 0; i < N - 1; i += 2) {
    int l = i / N, *row = cube[l][i];
    *(cube[l] + i) = cube[l][i + 1], *(cube[l] + i + 1) = row;
    second[i] = cube[l][i][0], second[i + 1] = cube[l][i + 1][0];
  }
  for (int i = 0; i < N - 1; i++) EXPECT(first[i] == (i ^ 1) * M && second[i] == first[i]);
}

static void scale(Stack *s) {
#pragma acc kernels present(s[0:1])
  for (int l = 0; l < s->layers; l++)
    for (int i = 0; i < N; i++)
      for (int j = 0; j < M; j++) s->cell[l][i][j] *= l + 2;
}

/* The second round finds two rows exchanged, by a kernel that does not name their table. */
static void three_levels_in_a_struct(void) {
  Stack stack = {3, malloc(3 * sizeof(int **))}, *s = &stack;
  int seen[2];
  for (int l = 0; l < 3; l++) s->cell[l] = matrix(NULL);
#pragma acc data copyin(s[0:1])
#pragma acc data copy(s->cell[0:3][0:N][0:M])
  {
    scale(s);
    for (int round = 0; round < 2; round++) {
#pragma acc parallel loop copyout(seen[round:1])
      for (int k = 0; k < 1; k++) seen[round] = s->cell[k + 1][k + 3][k];
#pragma acc serial
      {
        int *row = s->cell[1][3];
        s->cell[1][3] = s->cell[1][7], s->cell[1][7] = row;
      }
    }
  }
  EXPECT(seen[0] == 9 * M && seen[1] == 21 * M);
  for (int l = 0; l < 3; l++) ALL EXPECT(s->cell[l][i][j] == (l + 2) * (i * M + j));
}

static void bytes_without_clauses(unsigned char **image, int n, int m) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) image[i][j] = i + 2 * j;
}

static void rows_mapped_one_by_one(void) {
  int **a = matrix(NULL);
#pragma acc enter data copyin(a[0:N])
  for (int i = 0; i < N; i++) {
#pragma acc enter data copyin(a[i][0:M])
  }
  number(a, N, M);
  for (int i = 0; i < N; i++) {
#pragma acc exit data copyout(a[i][0:M])
  }
#pragma acc exit data delete(a[0:N])
  ALL EXPECT(a[i][j] == 100 * i + j);
}

int main(void) {
  packed_and_aliased();
  rows_in_mapped_data();
  lower_bounds();
  table_changed_on_device();
  table_changed_in_region();
  three_levels_in_a_struct();
  rows_mapped_one_by_one();
  unsigned char **image = malloc(N * sizeof *image);
  for (int i = 0; i < N; i++) image[i] = malloc(M);
  bytes_without_clauses(image, N, M);
  ALL EXPECT(image[i][j] == i + 2 * j);
  return failures != 0;
}
