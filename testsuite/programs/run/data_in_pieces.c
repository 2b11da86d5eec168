/* Data that is present in separate pieces, or in use on several queues, is never left stale. */
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>

static int bad;
#define CHECK(got, want) check(__LINE__, (got), (want))
static void check(int line, double got, double want) {
  if (got != want && bad++ < 20) printf("line %d: got %g, want %g\n", line, got, want);
}

static void chunks_on_their_own_queues(void) {
  enum { CHUNK = 100 };
  double *a = calloc(2 * CHUNK, sizeof *a);
  int place[2 * CHUNK];
  for (int i = 0; i < 2 * CHUNK; i++) place[i] = i / CHUNK * CHUNK + i * 7 % CHUNK;
#pragma acc enter data copyin(place, a[0:CHUNK])
#pragma acc enter data copyin(a[CHUNK:CHUNK])
  for (int c = 0; c < 2; c++) {
#pragma acc parallel loop default(present) async(c + 1)
    for (int i = c * CHUNK; i < (c + 1) * CHUNK; i++) a[place[i]] += 1;
  }
  while (!(acc_async_test(1) & acc_async_test(2))) continue;
  /* One queue gathers both chunks, while the other works on its own in place. */
#pragma acc parallel loop default(present) async(1)
  for (int i = 0; i < CHUNK; i++) a[place[i]] += 1;
#pragma acc parallel loop present(a[CHUNK:CHUNK]) async(2)
  for (int i = CHUNK; i < 2 * CHUNK; i++) a[i] += 1;
  while (!(acc_async_test(2) & acc_async_test(1))) continue;
#pragma acc exit data copyout(a[0:CHUNK]) delete(place)
#pragma acc exit data copyout(a[CHUNK:CHUNK])
  for (int i = 0; i < 2 * CHUNK; i++) CHECK(a[i], 2);
  free(a);
}

static void two_names_for_pieces(void) {
  int *a = calloc(40, sizeof *a), *inside = a + 30;
#pragma acc data copy(a[0:10], a[30:10])
#pragma acc serial
  a[1] = 4, a[31] = 5, inside[2] = inside[1] + a[1];
  CHECK(a[32], 9);
  free(a);
}

static void pieces_of_nested_constructs(void) {
  int *a = calloc(40, sizeof *a), place[2] = {31, 2};
#pragma acc data copy(a[30:10])
#pragma acc data copy(a[0:10])
#pragma acc parallel loop
  for (int i = 0; i < 2; i++) a[place[i]] += i + 4;
  CHECK(a[31], 4);
  CHECK(a[2], 5);
  free(a);
}

static void distances(void) {
  long *front = calloc(2000, sizeof *front), *back = front + 1500;
#pragma acc parallel loop copyout(front[0:50]) copyin(back[0:50])
  for (int i = 0; i < 50; i++) front[i] = back[i] + (back - front);
  CHECK(front[7], 1500);
#pragma acc parallel loop copyin(back[0:50]) copyout(front[0:50])
  for (int i = 0; i < 50; i++) front[i] = back[i] + (front + i < back);
  CHECK(front[7], 1);
  free(front);
}

static void end_beside_next_section(void) {
  static double pool[200];
  double *left = pool, *right = pool + 100, *end = left + 100, sum = 0;
  int back[3] = {1, 2, 3};
  left[99] = 5;
#pragma acc enter data copyin(left[0:100])
#pragma acc enter data copyin(right[0:100])
#pragma acc parallel loop copyin(back) reduction(+:sum)
  for (int i = 0; i < 3; i++) sum += end[-back[i]];
#pragma acc serial copy(sum)
  for (double *p = end; *--p;) sum += *p;
#pragma acc exit data delete(left[0:100], right[0:100])
  CHECK(sum, 10);
}

static void flat_pointer_across_rows(void) {
  double flat_array[24], *flat = flat_array, *table[4], **rows = table, picked[3];
  int places[3] = {1, 7, 14};
  for (int i = 0; i < 24; i++) flat[i] = i;
  for (int i = 0; i < 4; i++) rows[i] = flat + 6 * i;
#pragma acc data copy(rows[0:4][0:5])
  {
#pragma acc parallel loop copyin(places) copyout(picked)
    for (int i = 0; i < 3; i++) picked[i] = flat[places[i]];
#pragma acc parallel loop
    for (int i = 0; i < 4; i++) flat[i * 6 + 3] = -i;
  }
  CHECK(picked[1] + picked[2], 21);
  CHECK(rows[2][3], -2);
}

double table[100];
#pragma acc declare link(table)
#pragma acc routine seq
static double next(int i) { return table[i]++; }

static void global_in_halves(void) {
  int keys[2] = {1, 96};
  double values[2];
  for (int i = 0; i < 100; i++) table[i] = i;
#pragma acc enter data copyin(table[0:50])
#pragma acc enter data copyin(table[50:50])
  for (int round = 0; round < 2; round++) {
#pragma acc parallel loop copyin(keys) copyout(values)
    for (int i = 0; i < 2; i++) values[i] = next(keys[i]);
  }
#pragma acc exit data copyout(table[0:50], table[50:50])
  CHECK(values[0] + values[1], 99);
  CHECK(table[96], 98);
}

static void cached_tile_at_ragged_end(void) {
  enum { N = 1000 };
  static double in[N], out[N];
  for (int i = 0; i < N; i++) in[i] = i;
#pragma acc parallel loop gang copyin(in) copyout(out)
  for (int tile = 0; tile < N; tile += 64) {
#pragma acc cache(in[tile:64])
#pragma acc loop vector
    for (int j = 0; j < 64; j++)
      if (tile + j < N) out[tile + j] = 2 * in[tile + j];
  }
  CHECK(out[N - 1], 2 * (N - 1));
#pragma acc parallel loop gang copyin(in) copy(out)
  for (int tile = 0; tile < N; tile += 50) {
#pragma acc cache(in[tile - 1:52])
#pragma acc loop vector
    for (int j = 0; j < 50; j++) out[tile + j] = in[tile + j];
  }
  CHECK(out[N - 1], N - 1);
}

int main(void) {
  chunks_on_their_own_queues();
  two_names_for_pieces();
  pieces_of_nested_constructs();
  distances();
  end_beside_next_section();
  flat_pointer_across_rows();
  global_in_halves();
  cached_tile_at_ragged_end();
  return bad != 0;
}
