/* Loops that get lanes, or give them up, against what they look like; and their near misses. */
#include <stdio.h>

static int failures;
#define EXPECT(test) ((test) ? 0 : (failures++, printf("line %d: %s\n", __LINE__, #test)))
#define ALL for (int i = 0; i < N; i++) for (int j = 0; j < M; j++)
enum { N = 21, M = 70 };
static int a[N][M], b[N][M];

static void left_plus_two(int n, int m, int to[][M], int from[][M]) {
#pragma acc parallel loop present(to, from)
  for (int i = 0; i < n; i++)
#pragma acc loop seq
    for (int j = 1; j < m; j++) to[i][j] = from[i][j - 1] + 2;
}

static void seq_rows(void) {
  float sums[N];
  int last[N], order[N][M], tickets[N] = {0};
  ALL a[i][j] = b[i][j] = i;
#pragma acc data copy(a, b)
  {
    left_plus_two(N, M, a, b);
    left_plus_two(N, M, b, b);
  }
  ALL EXPECT(a[i][j] == i + 2 * !!j && b[i][j] == i + 2 * j);
#pragma acc parallel loop
  for (int i = 0; i < N; i++) {
    float sum = 1 << 24;
#pragma acc loop seq
    for (int j = 0; j < M; j++) sum += a[i][j] >= 0;
    sums[i] = sum;
  }
#pragma acc parallel loop
  for (int i = 0; i < N; i++) {
    int value = 0;
#pragma acc loop seq
    for (int j = 0; j < M; j++) a[i][j] = value = b[i][j];
    last[i] = value;
  }
#pragma acc parallel loop
  for (int i = 0; i < N; i++)
#pragma acc loop seq
    for (int j = 0; j < M; j++) {
#pragma acc atomic capture
      order[i][j] = tickets[i]++;
    }
  ALL EXPECT(sums[i] == 1 << 24 && last[i] == i + 2 * (M - 1) && order[i][j] == j);
}

static void neighbours(void) {
  enum { SIDE = 6, CELLS = SIDE * SIDE };
  int start[CELLS + 1] = {0}, weight[CELLS * 40], found[CELLS];
  for (int c = 0; c < CELLS; c++) start[c + 1] = start[c] + c * 7 % 40;
  for (int p = 0; p < start[CELLS]; p++) weight[p] = p;
#define GATHER \
  for (int y = c / SIDE - 1; y <= c / SIDE + 1; y++) \
    for (int x = c % SIDE - 1; x <= c % SIDE + 1; x++) { \
      if (x < 0 || y < 0 || x >= SIDE || y >= SIDE) continue; \
      for (int p = start[y * SIDE + x]; p < start[y * SIDE + x + 1]; p++) sum += weight[p]; \
    }
#pragma acc parallel loop
  for (int c = 0; c < CELLS; c++) {
    int sum = 0;
    GATHER
    found[c] = sum;
  }
  for (int c = 0; c < CELLS; c++) {
    int sum = 0;
    GATHER
    EXPECT(found[c] == sum);
  }
}

static void triangles(void) {
  ALL a[i][j] = i;
#pragma acc parallel loop
  for (int i = 0; i < N; i++) {
    int own[5];
    for (int r = 0; r < 5; r++) own[r] = a[i][r];
    for (int r = 1; r < 5; r++)
      for (int c = 0; c < r; c++) own[r] += own[c];
    for (int r = 0; r < 5; r++) a[i][r] = own[r];
  }
  ALL EXPECT(a[i][j] == (j < 5 ? i << j : i));
}

/* Sums over three loops, with few results and with many. */
static void windows(int results, int layers, int rows, int columns) {
  int sums[3000];
#pragma acc parallel loop copyout(sums[0:results])
  for (int x = 0; x < results; x++) {
    int sum = 0;
    for (int l = 1; l <= layers; l++)
      for (int r = 0; r < rows; r++)
        for (int c = columns; c > 0; c--) sum += x + 100 * l + 10 * r + c;
    sums[x] = sum;
  }
  for (int x = 0; x < results; x++)
    EXPECT(2 * sums[x] == layers * rows * columns * (2 * x + 100 * (layers + 1) + 10 * (rows - 1) + columns + 1));
}

static const int steps[3] = {5, 6, 7};
static int step_for(int j) { return steps[j % 3]; }

static void constant_table(int *to, int n) {
#pragma acc kernels copy(to[0:n])
  for (int j = 0; j < n; j++) to[j] = step_for(j);
}

static int pitch;
#pragma acc declare create(pitch)
static int place(int i, int j) { return i * pitch + j; }

static void global_pitch(int *to, const int *from, int n, int m) {
  pitch = M;
#pragma acc update device(pitch)
#pragma acc parallel loop collapse(2) copy(to[0:N * M]) copyin(from[0:N * M])
  for (int i = 1; i < n; i++)
    for (int j = 0; j < m; j++) to[place(i, j)] = from[place(i, j)] + from[place(i - 1, j)];
}

/* The launcher needs the first table, and only kernels the second. */
static void folded_tables(int *to) {
  static const int rounds[2] = {2, 3}, signs[2] = {1, -1};
#pragma acc kernels copy(to[0:M])
  for (int t = 0; t < rounds[1]; t++) {
    for (int j = 0; j < M; j++) to[j] += rounds[j % 2];
    for (int j = 0; j < M; j++) to[j] *= signs[j % 2];
  }
}

int main(void) {
  seq_rows();
  neighbours();
  triangles();
  windows(3000, 2, 3, 3);
  windows(5, 2, 200, 3);
  windows(5, 150, 2, 2);
  windows(5, 2, 2, 0);
  constant_table(a[0], M);
  for (int j = 0; j < M; j++) EXPECT(a[0][j] == 5 + j % 3);
  folded_tables(a[0]);
  for (int j = 0; j < M; j++) EXPECT(a[0][j] == (j % 2 ? -(5 + j % 3) - 3 : 11 + j % 3));
  ALL b[i][j] = i + j;
  global_pitch(a[0], b[0], N, M);
  ALL EXPECT(!i || a[i][j] == 2 * (i + j) - 1);
  return failures != 0;
}
