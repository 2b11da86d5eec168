/* Counters, sums, seeds and flags that are members, or that a pointer or a callee reaches. */
#include <assert.h>

enum { N = 300 };

static unsigned global_seed = 1;

static unsigned next(unsigned *seed) { return *seed = *seed * 69069 + 1; }
static unsigned next_global(void) { return global_seed = global_seed * 69069 + 1; }

static void check(int value, int *is_bad) {
  if (value == 77) *is_bad = 1;
}

struct tally {
  int sum;
};

static void add_to(struct tally *tally, int term) { tally->sum += term; }

static void reduced_member(struct tally *tally) {
#pragma acc parallel loop copy(tally[0:1]) reduction(+:tally->sum)
  for (int i = 0; i < N; i++) tally->sum += 1, tally[0].sum += 2;
#pragma acc parallel loop copy(tally[0:1]) reduction(+:tally->sum)
  for (int i = 0; i < N; i++) tally->sum += 4, add_to(tally, 8);
  assert(tally->sum == 15 * N);
}

int main(void) {
  struct {
    int count, items[N];
  } list = {0};
#pragma acc parallel loop
  for (int i = 0; i < N; i++)
    if (i % 3) list.items[list.count++] = i;
  assert(list.count == 200 && list.items[0] == 1 && list.items[199] == N - 1);

  struct {
    double energy;
  } state = {0};
  double total = 0, *sum = &total;
#pragma acc parallel loop
  for (int i = 0; i < N; i++) state.energy += i;
#pragma acc parallel loop
  for (int i = 0; i < N; i++) *sum += i;
  assert(state.energy == N * (N - 1) / 2 && total == state.energy);

  unsigned seed = 1, expected = 1, first[N], second[N];
#pragma acc parallel loop
  for (int i = 0; i < N; i++) first[i] = next(&seed);
#pragma acc parallel loop
  for (int i = 0; i < N; i++) second[i] = next_global();
  for (int i = 0; i < N; i++) assert(first[i] == next(&expected) && second[i] == expected);
  assert(seed == expected && global_seed == expected);

  int counts[3] = {0}, kind = 1, rows[4];
#pragma acc parallel loop
  for (int i = 0; i < N; i++)
    if (i % 3) counts[kind]++;
  assert(counts[1] == 200);
  state.energy = 0;
#pragma acc parallel loop
  for (int i = 0; i < N; i++)
    if (i % 97 > state.energy) state.energy = i % 97;
  assert(state.energy == 96);
#pragma acc parallel loop gang
  for (int j = 0; j < 4; j++) {
    int force[2] = {0, j};
#pragma acc loop vector
    for (int i = 0; i < N; i++) force[1] += i;
    rows[j] = force[1];
  }
  assert(rows[3] == 3 + total);

  int is_bad = 0;
#pragma acc parallel loop
  for (int i = 0; i < N; i++) check(i, &is_bad);
  assert(is_bad);
  reduced_member(&(struct tally){0});
}
