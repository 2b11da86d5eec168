/* Routines that need more stack or heap than a GPU has by default. */
#include <assert.h>
#include <stdlib.h>

#pragma acc routine seq
static int walk(int depth) {
  volatile int frame[16];
  frame[depth % 16] = depth;
  return depth ? walk(depth - 1) + (frame[depth % 16] == depth) : 0;
}

/* Touches only the ends, so that the test is about room. */
#pragma acc routine seq
static long ends(int i, int length) {
  volatile long w[length];
  w[0] = i;
  w[length - 1] = length;
  return w[0] + w[length - 1];
}

#pragma acc routine seq
static long fixed_ends(int i) {
  volatile long w[25000];
  w[0] = i;
  w[1 + i % 24999] = 1;
  return w[0] + w[1 + i % 24999];
}

static void recursion(int depth) {
  int out[64];
#pragma acc parallel loop copyout(out)
  for (int i = 0; i < 64; i++) out[i] = walk(depth + i % 2);
  assert(out[0] == depth && out[63] == depth + 1);
}

static void arrays(int count, int length) {
  long known = 0, varying = 0, want = 0;
#pragma acc parallel loop reduction(+:known)
  for (int i = 0; i < count; i++) known += ends(i, 2 * length);
#pragma acc parallel loop reduction(+:varying)
  for (int i = 0; i < count; i++) varying += ends(i, 100 + i % 2);
  for (int i = 0; i < count; i++) want += i;
  assert(known == want + 2L * length * count && varying == want + 100L * count + count / 2);
}

static void large_arrays(void) {
  long sum = 0;
#pragma acc parallel loop reduction(+:sum)
  for (int i = 0; i < 300; i++) sum += fixed_ends(i);
  assert(sum == 300 * 301 / 2);
}

/* 16 MiB stay allocated between the regions. */
static void kept_allocations(void) {
  char *blocks[256];
  int kept = 0;
#pragma acc data create(blocks)
  {
#pragma acc parallel loop
    for (int i = 0; i < 256; i++) blocks[i] = malloc(64 << 10);
#pragma acc parallel loop reduction(+:kept)
    for (int i = 0; i < 256; i++) {
      kept += blocks[i] != 0;
      free(blocks[i]);
    }
  }
  assert(kept == 256);
}

int main(int argc, char **argv) {
  recursion(499 + argc);
  arrays(40000, 50 * argc);
  arrays(8, 1000000 * argc / 2);
  large_arrays();
  kept_allocations();
}
