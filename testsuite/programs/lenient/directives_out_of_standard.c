/* Directives that OpenACC forbids and nvc takes. */
#include <assert.h>
#include <math.h>
#include <openacc.h>
#include <stdlib.h>

#pragma acc routine(renamed_long_ago) seq

struct track {
  int count;
  double *length;
#pragma acc shape(length[0:count]) init_needed(count)
#pragma acc policy<lengths> copyin(length)
};

static void seq_loops(void) {
  long last[40];
  int digits[40];
#pragma acc parallel loop copyout(last, digits)
  for (int i = 0; i < 40; i++) {
    long x = i;
    int rest = 30 * i, count = 0;
#pragma acc loop vector seq
    for (int k = 0; k < 3; k++) x = 2 * x + k;
#pragma acc loop seq worker
    for (int k = 0; k < 2; k++) x = 3 * x + k;
#pragma acc loop seq
    while (rest >= 100) rest /= 10, count++;
#pragma acc loop seq
    do count++;
    while (rest /= 10);
    last[i] = x, digits[i] = count;
  }
#pragma acc parallel loop gang seq copy(digits)
  for (int i = 1; i < 40; i++) digits[i] += digits[i - 1];
  for (int i = 0; i < 40; i++) assert(last[i] == 72 * i + 37);
  int steps = 0;
#pragma acc parallel loop seq copy(steps)
  while (steps < 5) steps++;
  assert(steps == 5);
  assert(digits[39] == 1 + 3 * 2 + 30 * 3 + 6 * 4);
}

static void open_sections(void) {
  struct track t = {50, malloc(50 * sizeof(double))};
  double *v = t.length;
  for (int i = 0; i < 50; i++) {
    v[i] = i;
#pragma acc data copyin(v[0:50])
#pragma acc data copyin(t)
  }
#pragma acc enter data copyin(v[0:50])
#pragma acc parallel loop present(v[:])
  for (int i = 0; i < 50; i++) v[i] *= 2;
#pragma acc update self(v[0:])
#pragma acc exit data delete(v[:])
  assert(v[49] == 98);
  free(v);
}

static void reductions_on_kernels(void) {
  double change = 0, product = 1;
  int bins[4] = {0};
#pragma acc kernels reduction(max : change)
  for (int i = 0; i < 400; i++) change = fmax(change, i == 123 ? 8 : 1);
#pragma acc kernels reduction(+ : bins) reduction(* : product)
  {
#pragma acc loop independent
    for (int i = 0; i < 400; i++) bins[i * i % 4]++;
#pragma acc loop independent
    for (int i = 0; i < 400; i++) product *= i % 100 ? 1 : 2;
  }
  assert(change == 8 && bins[0] == 200 && bins[1] == 200 && product == 16);
}

static int first_index = 27;
#pragma acc declare create(first_index)
#pragma acc update device(first_index)

static void update_at_file_scope(void) {
  int seen = 0;
#pragma acc serial copyout(seen)
  seen = first_index;
  assert(seen == 27);
}

static void privates_on_kernels(void) {
  int i, k, sum, sums[300];
#pragma acc kernels private(i, k, sum)
#pragma acc loop independent
  for (i = 0; i < 300; i++) {
    sum = 0;
    for (k = 0; k <= i; k++) sum += k;
    sums[i] = sum;
  }
  for (i = 0; i < 300; i++) assert(sums[i] == i * (i + 1) / 2);
}

static void reductions_on_members(void) {
  struct census { int boxes, atoms, most, kinds[3]; } all = {90, 5}, *c = &all, rows[6] = {{0}};
#pragma acc parallel loop reduction(+ : c->atoms) reduction(max : c->most)
  for (int b = 0; b < c->boxes; b++) {
    c->atoms += b % 5;
    if (b > c->most) c->most = b;
  }
  assert(all.atoms == 185 && all.most == 89);
#pragma acc parallel loop gang num_gangs(7) reduction(+ : all.atoms)
  for (int b = 0; b < 90; b++)
#pragma acc loop vector reduction(+ : all.atoms)
    for (int k = 0; k < 70; k++) all.atoms++;
  assert(all.atoms == 185 + 6300);
#pragma acc parallel reduction(+ : all.most)
  {
#pragma acc loop
    for (int b = 0; b < 90; b++) all.most += 2;
  }
#pragma acc kernels loop independent reduction(+ : c->most)
  for (int b = 0; b < 90; b++) c->most++;
  assert(all.most == 89 + 270);
#pragma acc parallel loop gang
  for (int r = 0; r < 6; r++)
#pragma acc loop vector reduction(+ : rows[r].atoms)
    for (int k = 0; k < 70; k++) rows[r].atoms += r;
#pragma acc parallel loop reduction(+ : all.kinds[0:3])
  for (int b = 0; b < 90; b++) all.kinds[b % 3]++;
#pragma acc parallel loop
  for (int r = 0; r < 60; r++)
#pragma acc loop reduction(+ : c->boxes)
    for (int k = 0; k < 70; k++) c->boxes++;
  assert(all.boxes == 90 + 4200);
  int *count = calloc(3, sizeof *count);
#pragma acc parallel loop reduction(+ : count[0:all.kinds[0] / 10])
  for (int b = 0; b < 90; b++) count[b % 3]++;
#pragma acc parallel
#pragma acc loop reduction(+ : count[0:c->kinds[0] / 10])
  for (int b = 0; b < 90; b++) count[b % 3]++;
  assert(count[2] == 60);
  free(count);
  assert(rows[5].atoms == 350 && all.kinds[2] == 30);
}

static void flat_grid(int rows, int columns) {
  double *grid = calloc(rows * columns, sizeof *grid);
#pragma acc enter data create(grid[:rows][0:columns])
  assert(acc_is_present(grid, rows * columns * sizeof *grid));
#pragma acc parallel loop present(grid[:rows][:columns])
  for (int i = 0; i < rows * columns; i++) grid[i] = i;
#pragma acc exit data copyout(grid[:rows][:columns - 1 + 1])
  assert(grid[rows * columns - 1] == rows * columns - 1);
  free(grid);
}

#pragma acc routine
static void add_to_row(int *row) {
#pragma acc loop vector
  for (int k = 0; k < 40; k++) row[k] += k;
}

#pragma acc routine
static void add_to_rows(int (*rows)[40]) {
#pragma acc loop gang
  for (int r = 0; r < 9; r++) add_to_row(rows[r]);
}

static void routines_without_levels(void) {
  int rows[9][40] = {{0}};
#pragma acc parallel num_gangs(4) copy(rows)
  add_to_rows(rows);
  assert(rows[0][39] == 39 && rows[8][1] == 1);
}

static void scratch_for_each_gang(void) {
  int scratch[4] = {0}, sum = 0;
#pragma acc parallel loop gang num_gangs(4) copy(scratch)
  for (int i = 0; i < 300; i++) scratch[__pgi_gangidx()] += i;
  for (int g = 0; g < 4; g++) sum += scratch[g];
  assert(sum == 300 * 299 / 2);
}

static int tallies = 5;
#pragma acc copyin(tallies)

static void tally(int *bin) {
#pragma omp atomic
  *bin += 2;
#pragma omp atomic update
  tallies++;
}

static void openmp_atomics(void) {
  int bins[7] = {0}, doubled[7] = {0}, next = 0, places[700] = {0}, sum = 0;
#pragma acc present_or_copyin(tallies) copy(bins)
#pragma acc parallel loop copy(bins, doubled, places, next) reduction(+ : sum)
  for (int i = 0; i < 700; i++) {
    int place;
#pragma omp atomic capture
    place = next++;
    places[place]++;
    if (i % 2)
#pragma omp atomic
      bins[i * i % 7]++;
#pragma omp atomic
    sum += i;
    tally(&doubled[i % 7]);
#pragma omp atomic
#pragma acc atomic
    bins[3]++;
#pragma acc atomic
#pragma omp atomic
    bins[3]--;
  }
#pragma acc data update self(tallies)
  tally(&doubled[0]);
  assert(next == 700 && places[0] == 1 && places[699] == 1 && sum == 699 * 350);
  assert(bins[0] == 50 && bins[4] == 100 && doubled[0] == 202 && tallies == 706);
}

static int factors[2];
#pragma acc declare create(factors)

#pragma acc routine seq
static int factor(int which, int value) {
#pragma acc data copyout(factors)
  if (value) factors[which] = value;
#pragma acc update device(factors[which:1]) if(value)
  return factors[which];
}

static void data_directives_in_a_routine(void) {
  int sum = 0;
  factor(0, 3), factor(1, 4);
#pragma acc parallel loop reduction(+ : sum)
  for (int i = 0; i < 10; i++) sum += factor(i % 2, 0);
  assert(sum == 35);
}

static void bare_inner_loops(void) {
  int root[50], powers[50], k;
#pragma acc parallel loop copyout(root, powers)
  for (int i = 0; i < 50; i++) {
#pragma acc loop
    for (k = 0; k < 50; k++)
      if (k * k >= i) break;
    root[i] = k;
    int sum = 0;
#pragma acc loop reduction(+ : sum)
    for (int p = 1; p <= i; p *= 2) sum += p;
    powers[i] = sum;
  }
  assert(root[0] == 0 && root[37] == 7 && root[49] == 7 && powers[0] == 0 && powers[33] == 63);
}

int main(void) {
  bare_inner_loops();
  data_directives_in_a_routine();
  openmp_atomics();
  scratch_for_each_gang();
  flat_grid(5, 7);
  routines_without_levels();
  seq_loops();
  open_sections();
  reductions_on_kernels();
  privates_on_kernels();
  update_at_file_scope();
  reductions_on_members();
  acc_set_device(acc_device_host);
  assert(acc_get_device() == acc_device_host);
}
