/* Fields behind tables of pointers and structs passed by value, and blocks with arrays of their own. */
#include <stdio.h>
#include <stdlib.h>

enum { FIELDS = 3, N = 300, BLOCKS = 2 };

typedef struct { int *u[FIELDS], *v[FIELDS]; } State;
typedef struct { int n, *cells; } Block;

static int wrong;

static void check(const char *what, int found, int wanted) {
  if (found != wanted && !wrong++) printf("%s: %d, not %d\n", what, found, wanted);
}

/* The last two fields of v are one array. */
static void tables(void) {
  static int data[2 * FIELDS][N + 1];
  State state = {{data[0], data[1], data[2]}, {data[3], data[4], data[4]}}, *s = &state;
  int m = -1;
  for (int i = 0; i < FIELDS * N; i++) data[i % FIELDS][i / FIELDS] = i;
#pragma acc data copy(data) copyin(s[0:1])
#pragma acc data attach(s->u[0], s->u[1], s->u[2], s->v[0], s->v[1], s->v[2])
#pragma acc kernels
  for (int i = 0; i < N; i++)
    for (m = 0; m < FIELDS; m++) s->v[m][i] = 2 * s->v[m][i] + s->u[m][i];
  check("index", m, FIELDS);
  for (int i = 0; i < N; i++) check("first", data[3][i], 3 * i), check("twice", data[4][i], 9 * i + 4);
}

static int *at(Block block, int i) { return &block.cells[i % block.n]; }

/* The copy keeps the length that the original loses. */
static void shrink(Block copy, Block *original) {
  original->n = 1;
  original->cells[0] = copy.n;
}

static void by_value(void) {
  static int cells[N];
  Block block = {N, cells};
#pragma acc data copyin(block) copy(block.cells[0:N])
  {
#pragma acc parallel loop
    for (int i = 0; i < N; i++) *at(block, i + 7) = i;
#pragma acc parallel loop
    for (int i = 0; i < 5; i++) {
      Block own = {i + 2, block.cells + i};
      shrink(own, &own);
    }
  }
  for (int i = 0; i < N; i++) check("by value", cells[i], i < 5 ? i + 2 : (i + N - 7) % N);
}

static void blocks(void) {
  Block b[BLOCKS];
  for (int p = 0; p < BLOCKS; p++) b[p] = (Block){5 + 300 * p, calloc(N + 5, (N + 5) * sizeof(int))};
#pragma acc enter data copyin(b)
  for (int p = 0; p < BLOCKS; p++) {
#pragma acc enter data copyin(b[p].cells[0:b[p].n * b[p].n])
  }
#pragma acc parallel loop gang
  for (int p = 0; p < BLOCKS; p++) {
    int n = b[p].n;
#pragma acc loop vector collapse(2)
    for (int i = 0; i < n; i++)
      for (int j = 1; j < n; j++) b[p].cells[i * n + j] += i + 2 * j;
  }
  for (int p = 0; p < BLOCKS; p++) {
    int n = b[p].n;
#pragma acc exit data copyout(b[p].cells[0:n * n])
    for (int i = 0; i < n * n; i++) check("blocks", b[p].cells[i], i % n ? i / n + i % n * 2 : 0);
    free(b[p].cells);
  }
#pragma acc exit data delete(b)
}

/* Few gangs, whose workers are then spread over several blocks, twice. */
static void planes(int n) {
  static int cube[2][100][40], rows[2][100];
  int means[2];
  for (int i = 0; i < 2 * 100 * 40; i++) cube[i / 4000][i / 40 % 100][i % 40] = i % 4000 + i / 4000;
#pragma acc parallel loop gang
  for (int k = 0; k < 2; k++) {
    int sum = 0, most = 0;
#pragma acc loop worker reduction(+:sum)
    for (int j = 0; j < n; j++) {
      int row = 0;
#pragma acc loop vector reduction(+:row)
      for (int i = 0; i < 40; i++) row += cube[k][j][i];
      sum += row;
    }
    int mean = sum / (40 * n);
#pragma acc loop worker reduction(max:most)
    for (int j = 0; j < n; j++) {
      int above = 0;
#pragma acc loop vector reduction(+:above)
      for (int i = 0; i < 40; i++) above += cube[k][j][i] > mean;
      rows[k][j] += above;
      most = above > most ? above : most;
    }
    means[k] = mean + most;
  }
  for (int k = 0; k < 2; k++) check("mean", means[k], 1999 + k + 40);
  for (int j = 0; j < 2 * n; j++) check("above", rows[j / n][j % n], j % n < 50 ? 0 : 40);
}

static void count_visits(const int *nx, const int *ny, const int *skipped, int pitch, double *u) {
#pragma acc kernels present(u)
  for (int j = 0; j < *ny; j++)
    for (int i = 0; i < *nx; i++)
      if (!skipped || i != *skipped) u[j * pitch + i] += 1;
}

/* The sizes are the device's, and the rows overlap in the last call. */
static void sizes_by_reference(void) {
  double u[60] = {0};
  int nx = 4, ny = 3, one = 1;
#pragma acc data copy(u) copyin(nx)
  {
    count_visits(&nx, &ny, &one, 10, u);
#pragma acc serial present(nx)
    nx = 6;
    count_visits(&nx, &ny, 0, 10, u);
    count_visits(&nx, &ny, 0, 1, u);
  }
  check("first row", u[1], 3), check("overlap", u[3], 5), check("longer", u[25], 1);
}

int main(void) {
  tables(), by_value(), blocks(), planes(100), sizes_by_reference();
  return wrong;
}
