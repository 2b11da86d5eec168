/* Nests whose inner loops get threads, jammed threads or teams, by their sizes at launch. */
#include <stdio.h>
#include <string.h>

enum { N = 9000 };

static void smooth(const int *in, int *out, int n, int width, int on) {
  int y, x, d, sum;
#pragma acc parallel loop collapse(2) present(in, out) if(on)
  for (y = 1; y <= n / width; y++)
    for (x = 0; x < width; x++) {
      sum = y;
      for (d = -width % 7; d <= width % 7; d++) {
        int near = x + d < 0 ? 0 : x + d >= width ? width - 1 : x + d;
        sum += in[d + 7] * in[(y - 1) * width + near];
      }
      out[(y - 1) * width + x] += sum;
    }
}

static void assign(const int *in, int *out, int n, int width, int on) {
#pragma acc parallel loop present(in, out) if(on)
  for (int i = 0; i < n / 5; i++) {
    int best = 1 << 30, at = -1;
    for (int k = 0; k < width % 50; k++) {
      int sum = 0;
      for (int j = 0; j < n % 3 + 3; j++) sum += in[i * (n % 3 + 3) + j] ^ in[k * 8 + j];
      if (sum < best) best = sum, at = k;
    }
    out[i] = at;
  }
}

/* Its own store feeds the next sum, so those are not jammed. */
static void feed(const int *in, int *out, int n, int width, int on) {
  (void)in;
#pragma acc parallel loop present(out) if(on)
  for (int i = 0; i < n / 9; i++)
    for (int k = 0; k < width % 50; k++) {
      int sum = k;
      for (int j = 0; j < n % 3 + 3; j++) sum += out[i * 9 + j];
      out[i * 9 + 1] = sum % 13;
    }
}

static void pairs(const int *in, int *out, int n, int width, int on) {
  static int counts[2][16];
  int *count = counts[on];
#pragma acc parallel loop present(in) copy(count[0:16]) if(on)
  for (int i = 0; i < width; i++)
#pragma acc loop
    for (int j = i; j < n / 9; j++) {
#pragma acc atomic
      count[(in[i] + in[j]) % 16]++;
    }
#pragma acc parallel loop present(out) copyin(count[0:16]) if(on)
  for (int i = 0; i < 16; i++) out[i] = count[i];
}

static void repeat(const int *in, int *out, int n, int width, int on) {
#pragma acc parallel loop present(in, out) if(on)
  for (int i = 0; i < width; i++)
    if (in[i] % 3) {
      int sum = 0;
      for (int j = 0; j < n / 20; j++) sum += in[j] * in[i];
      out[i] = sum;
    }
}

int main(void) {
  void (*const cases[])(const int *, int *, int, int, int) = {smooth, assign, feed, pairs, repeat};
  static const int sizes[][2] = {{N, 97}, {N - 1, 11}, {900, 61}, {40, 13}, {0, 5}};
  static int in[N], results[2][N];
  for (int i = 0; i < N; i++) in[i] = i * i % 29;
  for (unsigned test = 0; test < sizeof cases / sizeof *cases; test++)
    for (unsigned size = 0; size < sizeof sizes / sizeof *sizes; size++) {
      for (int on = 0; on < 2; on++) {
        int *out = results[on];
#pragma acc data copyin(in) copy(out[0:N]) if(on)
        cases[test](in, out, sizes[size][0], sizes[size][1], on);
      }
      if (memcmp(results[0], results[1], sizeof results[0]))
        return printf("case %u, size %u\n", test, size);
    }
  return 0;
}
