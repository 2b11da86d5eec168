/* Wrapping arithmetic, wide bit-fields and alignment mean in a region what they do on the host. */
#pragma GCC optimize("wrapv")
#include <limits.h>
#include <stdint.h>
#include <stdio.h>

static int bad;
#define CHECK(condition) ((condition) || (bad = printf("line %d: %s\n", __LINE__, #condition)))

enum { RESULTS = 20 };
struct fields { unsigned long a : 40, b : 33, word : 32; long c : 40; };

#pragma acc routine seq
static void wide_fields(struct fields f, int minus, unsigned long out[RESULTS]) {
  unsigned long all[RESULTS] = {
      f.a + 1,       f.a * f.a,     f.b - f.a,   f.a << 4,     -f.b,
      ~f.a,          f.a + 1L,      f.b + minus, f.a == minus, f.b / minus,
      f.a + 1 > f.a, f.c + 2u,      f.a | minus, f.a > -1L,    (f.a + 1) / 2,
      f.a + f.word,  minus ? minus : f.b, (unsigned long)f.a + 1, (unsigned long)(f.a + 0) + 1, (0, f.a) + 1};
  for (int i = 0; i < RESULTS; i++) out[i] = all[i];
}

static void bit_fields(int minus) {
  struct fields f = {0xffffffffff, 5, 7, -9};
  unsigned long got[RESULTS], want[RESULTS];
#pragma acc serial copyout(got)
  wide_fields(f, minus, got);
  wide_fields(f, minus, want);
  for (int i = 0; i < RESULTS; i++) CHECK(got[i] == want[i]);
}

static void wrapping(int most, long least) {
#ifndef __clang__ /* It has no such pragma. */
  int seen[6], slots[4] = {0}, half = INT_MIN;
#pragma acc serial copyout(seen)
  {
    int up = most, doubled = most;
    seen[0] = most + 1 < most;
    seen[1] = least - 1 > least;
    seen[2] = most * 2 / 2;
    seen[3] = -least < 0;
    seen[4] = ++up < most;
    seen[5] = (doubled *= 2) > 0;
  }
  CHECK(seen[0] && seen[1] && seen[2] == -1 && seen[3] && seen[4] && !seen[5]);
#pragma acc kernels copy(slots)
  for (int i = 0; i < 64; i++) slots[i * 2 * half] += 1;
  CHECK(slots[0] == 64);
  int trips = 0, limit = most / 2 + most / 3;
#pragma acc parallel loop reduction(+ : trips)
  for (int i = 0; i < limit; i += 9 << 27) trips++;
  CHECK(trips == 23);
#endif
}

static int is_off(const void *address, int alignment) {
  volatile uintptr_t number = (uintptr_t)address;
  return number % alignment != 0;
}

typedef double lined __attribute__((aligned(64)));

static void alignment(void) {
  _Alignas(64) char first[3], second[5], large[1 << 16];
  static const char table[3] __attribute__((aligned((128)))) = "ab";
  int off = 0;
#pragma acc parallel loop gang private(first, second, large) reduction(+ : off)
  for (int i = 0; i < 5; i++) {
    _Alignas(32) short pair[2] = {1, 2}, one = 1;
    lined x = 0;
    first[0] = second[0] = large[0] = i;
    off += is_off(first, 64) + is_off(second, 64) + is_off(large, 64) + is_off(table, 128);
    off += is_off(pair, 32) + is_off(&one, 32) + is_off(&x, 64);
  }
  CHECK(!off);
}

int main(int argc, char **argv) {
  bit_fields(-argc);
  wrapping(INT_MAX / argc, LONG_MIN / argc);
  alignment();
  return bad != 0;
}
