/* Clauses that say too little, or none at all, still give what the sequential program gives. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

static int bad;
#define CHECK(got, want) check(__LINE__, (got), (want))
static void check(int line, double got, double want) {
  if (got != want && bad++ < 20) printf("line %d: got %g, want %g\n", line, got, want);
}

int large[300000] = {5, 6};
#pragma acc declare create(large)

static void host_goes_on_beside_a_queue(void) {
  struct { double x[4]; int step; } s = {{1}, 0};
#pragma acc parallel loop copy(s.x[0:4]) async(1)
  for (int i = 0; i < 4; i++) s.x[i] += large[1];
  s.step = 5;
#pragma acc wait(1)
  CHECK(s.x[0] + s.step, 12);
  float *pairs = calloc(200, sizeof *pairs);
#pragma acc parallel loop async(1)
  for (int i = 0; i < 100; i++) pairs[2 * i] = 1;
  pairs[7] = 3;
#pragma acc wait(1)
  CHECK(pairs[6] + pairs[7], 4);
  free(pairs);
}

static void scratch_ends_under_several_queues(void) {
  enum { Q = 4, N = 64 };
  static double scratch[Q * N], out[Q * N];
#pragma acc enter data create(out)
#pragma acc data create(scratch)
  for (int q = 0; q < Q; q++) {
#pragma acc parallel loop async(q)
    for (int i = 0; i < N; i++) scratch[q * N + i] = q + i;
#pragma acc parallel loop async(q)
    for (int i = 0; i < N; i++) out[q * N + i] = scratch[q * N + N - 1 - i];
  }
#pragma acc wait
#pragma acc exit data copyout(out)
  for (int k = 0; k < Q * N; k++) CHECK(out[k], k / N + N - 1 - k % N);
}

/* The loops could reach far past the short arrays, the first of which ends at a forbidden page. */
static void masked_use_of_short_arrays(void) {
  enum { N = 20000, PAGES = 1 << 16 };
  char *pages = mmap(0, 2 * PAGES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + PAGES, PAGES, PROT_NONE);
  double *source = (double *)(pages + PAGES) - 16, *sink = calloc(16, sizeof *sink), sum = 0;
  char *mask = calloc(N, 1);
  for (int i = 0; i < 16; i++) mask[i] = 1, source[i] = i;
#pragma acc parallel loop copyin(mask[0:N]) reduction(+:sum)
  for (int i = 0; i < N; i++)
    if (mask[i]) sum += sink[i] = source[i];
  CHECK(sum + sink[15], 135);
  double on_stack[16] = {1, 2}, *near = on_stack;
#pragma acc parallel loop reduction(+:sum)
  for (int i = 0; i < N; i++)
    if (mask[i]) sum += near[i];
  CHECK(sum, 123);
  free(mask);
  free(sink);
}

static void partly_present(void) {
  double *a = malloc(400 * sizeof *a), sum = 0;
  char mask[400] = {[399] = 1};
  for (int i = 0; i < 400; i++) a[i] = 1;
#pragma acc enter data copyin(a[0:10])
#pragma acc parallel loop reduction(+:sum)
  for (int i = 0; i < 400; i++) sum += a[i];
#pragma acc parallel loop
  for (int i = 0; i < 400; i++)
    if (mask[i]) a[i] = 7;
#pragma acc exit data copyout(a[0:10])
  CHECK(sum + a[399], 407);
#pragma acc parallel loop copy(a[0:20])
  for (int i = 0; i < 20; i++)
    for (int j = 0; j <= i; j++) a[i * 20 + j] = 2;
  CHECK(a[380] + a[379], 3);
  free(a);
}

struct series { unsigned char *samples; int count; };
struct atoms { int n; double *x; };
struct sim { struct atoms *atoms; double **rows; };

static void pointers_in_data(void) {
  struct series s = {calloc(8, 1), 8};
#pragma acc parallel loop
  for (int i = 0; i < s.count; i++) s.samples[i] = i;
  CHECK(s.samples[7], 7);

  double x[30] = {0}, y[30] = {0}, *rows[2] = {x, y};
  struct atoms atoms = {30, x}, cells[2] = {{30, x}, {30, y}};
  struct sim *sim = &(struct sim){&atoms, rows};
#pragma acc parallel loop copy(sim->atoms->x[0:30])
  for (int i = 0; i < 30; i++) sim->atoms->x[i] += 1;
#pragma acc parallel loop
  for (int i = 0; i < 30; i++) sim->atoms->x[i] += 1;
#pragma acc parallel loop collapse(2)
  for (int i = 0; i < 2; i++)
    for (int j = 0; j < 30; j++) rows[i][j] += 10;
#pragma acc parallel loop collapse(2)
  for (int i = 0; i < 2; i++)
    for (int j = 0; j < 30; j++) cells[i].x[j] += 100;
#pragma acc parallel loop collapse(2)
  for (int i = 0; i < 2; i++)
    for (int j = 0; j < 30; j++) sim->rows[i][j] += 1000;
  CHECK(x[29], 1112);
  CHECK(y[29], 1110);
  CHECK(rows[1] == y && cells[1].x == y && atoms.x == x && sim->atoms == &atoms, 1);

  /* The struct arrives after its data, so no clause attaches the member. */
#pragma acc data copy(x)
#pragma acc data copy(atoms)
#pragma acc parallel loop
  for (int i = 0; i < atoms.n; i++) atoms.x[i] = i;
  CHECK(x[29] + (atoms.x == x), 30);

  /* A pointer that is never followed needs no data. */
  struct atoms none = {0, malloc(1)};
#pragma acc data copyin(none, none.x[0:none.n])
#pragma acc parallel loop
  for (int i = 0; i < none.n; i++) none.x[i] = 0;
  free(none.x);
  free(s.samples);
}

#pragma acc routine seq
static double value_at(struct atoms copy, int i) { return copy.x[i]; }

static void copies_of_a_struct(void) {
  double x[30] = {0}, sum = 0;
  struct atoms atoms = {30, x};
  int count = 0;
#pragma acc parallel loop firstprivate(atoms)
  for (int i = 0; i < 30; i++) atoms.x[i] = 1;
#pragma acc parallel loop reduction(+:sum)
  for (int i = 0; i < 30; i++) sum += value_at(atoms, i);
#pragma acc data copyin(atoms) create(count)
  {
#pragma acc parallel loop reduction(+:count)
    for (int i = 0; i < 30; i++)
      if (i % 3 == 0) atoms.x[i] = 5, count++;
#pragma acc update self(count)
  }
  CHECK(sum + x[27] + x[28] + count, 46);
}

static void fill_inside(double (*grid)[8]) {
#pragma acc parallel loop present(grid[0:8])
  for (int i = 0; i < 8; i++)
    for (int j = 1; j < 7; j++) grid[i][j] = 2;
}

static void copyout_keeps_what_is_not_written(void) {
  double grid[8][8], marks[64];
  int odd = 1;
  for (int i = 0; i < 64; i++) marks[i] = grid[i / 8][i % 8] = 5;
#pragma acc parallel loop copyout(grid[0:8][0:8])
  for (int i = 0; i < 8; i++)
    for (int j = 1; j < 7; j++) grid[i][j] = 1;
  CHECK(grid[3][0] + grid[3][3], 6);
#pragma acc data copyout(grid, odd, marks)
  {
    fill_inside(grid);
#pragma acc parallel loop reduction(+:odd)
    for (int i = 0; i < 64; i++)
      if (grid[i / 8][i % 8] == 5) odd++, marks[i] = 0;
  }
  CHECK(grid[3][7] + grid[3][3], 7);
  CHECK(odd, 17);
  CHECK(marks[8] + marks[9], 5);
  struct atoms member = {64, marks};
#pragma acc parallel loop copyout(member.x[0:64])
  for (int i = 0; i < 9; i++) member.x[i] = 1;
  CHECK(marks[8] + marks[9], 6);
}

#pragma acc routine seq
static void put(double *to, int at, double value) { to[at] = value; }

static double sum_through(double *work, int size, int n) {
  double sum = 0;
#pragma acc data create(work[size])
  {
#pragma acc parallel loop
    for (int i = 0; i < n; i++) put(work, i, i);
#pragma acc parallel loop reduction(+:sum)
    for (int i = 0; i < n; i++) sum += work[i];
  }
  return sum;
}

struct shape { int angles, groups; };

#pragma acc routine vector
static void sweep_cell(struct shape d, int cell, double *scratch, double *out) {
  if (cell < 0 || cell > 7) return;
#pragma acc loop vector
  for (int a = 0; a < d.angles; a++) scratch[a + d.angles * cell] = a + cell;
  out[cell] = scratch[d.angles * (cell + 1) - 1];
}

static double sweep(struct shape d, double *scratch) {
  double out[8];
  int size = d.angles * 8;
#pragma acc parallel loop gang create(scratch[size])
  for (int cell = 0; cell < 8; cell++) sweep_cell(d, cell, scratch, out);
  return out[7];
}

static void lengths_without_a_colon(int n, int k) {
  double *work = malloc(n * sizeof *work), square[4][6] = {{0}};
  CHECK(sum_through(work, n, n), 4950);
  CHECK(sweep((struct shape){12}, work), 18);
#pragma acc enter data create(work[n])
#pragma acc parallel loop default(present) copy(square[4][6])
  for (int i = 0; i < 100; i++) work[i] = square[i % 4][i % 6] + i;
#pragma acc exit data copyout(work[n])
  CHECK(work[99], 99);
  double row[8], block[2][3];
#pragma acc parallel loop private(row[8], block[2][3])
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < 8; j++) row[j] = block[j % 2][j % 3] = i;
    work[i] = row[i % 8] + block[i % 2][i % 3] - i;
  }
  /* These are single elements. */
#pragma acc parallel loop copyout(work[k])
  for (int i = 0; i < n; i++)
    if (i == k) work[i] = -1;
#pragma acc serial copy(work[k + 1])
  put(work, k + 1, -2);
  CHECK(work[k - 1] + work[k] + work[k + 1], k - 4);
  free(work);
}

static void scratch_orders_queues(int n) {
  double *sums = calloc(8 * n, sizeof *sums), *scratch = malloc(n * sizeof *scratch);
#pragma acc data copy(sums[0 : 8 * n])
  {
    for (int level = 1; level < 8; level++)
#pragma acc kernels async(level * 3 % 4) present(sums) create(scratch[0 : n])
    {
      for (int i = 0; i < n; i++) scratch[i] = sums[(level - 1) * n + i] + 1;
      for (int i = 0; i < n; i++) sums[level * n + i] = 2 * scratch[n - 1 - i];
    }
#pragma acc wait
  }
  CHECK(sums[8 * n - 1], 254);
  free(sums);
  free(scratch);
}

int main(void) {
  scratch_orders_queues(50);
  host_goes_on_beside_a_queue();
  scratch_ends_under_several_queues();
  masked_use_of_short_arrays();
  partly_present();
  pointers_in_data();
  copies_of_a_struct();
  copyout_keeps_what_is_not_written();
  lengths_without_a_colon(100, 5);
  return bad != 0;
}
