/* A `may_alias` pointer reads what another type wrote, and a cleanup reads a loop's last value. */
#include <assert.h>

typedef int __attribute__((may_alias)) Bits;
enum { N = 300 };

static void spread(float *values, const Bits *bits) {
#pragma acc kernels copy(values[0:N + 1])
  for (int i = 0; i < N; i++) values[i + 1] = bits[i] ? 2 : 0;
}

static double seen;
static void note(double *value) { seen = *value; }

static void double_all(float *values) {
  double last __attribute__((cleanup(note))) = 0;
#pragma acc kernels copy(values[0:N])
  for (int i = 0; i < N; i++) {
    last = values[i] + i;
    values[i] = 2 * last;
  }
}

int main(void) {
  float values[N + 1] = {1};
  spread(values, (Bits *)values);
  assert(values[N] == 2);
  double_all(values);
  assert(seen == N + 1);
}
