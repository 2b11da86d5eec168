/* Sequences of one kernel and of many repeat, while their arguments and shapes change and earlier
 * replays are still queued. */
#include <assert.h>

enum { N = 3000, STEPS = 40, CHAIN = 11 };
static long a[N], b[N], wanted_a[N], wanted_b[N];

static void add(long *to, int n, long amount, int queue) {
#pragma acc parallel loop present(to[0:N]) async(queue)
  for (int i = 0; i < n; i++) to[i] = to[i] * 3 % 1009 + amount;
}

static void add_on_host(long *to, int n, long amount) {
  for (int i = 0; i < n; i++) to[i] = to[i] * 3 % 1009 + amount;
}

static void run(int queue) {
  for (int t = 0; t < STEPS; t++) {
    add(t % 2 ? a : b, N - 70 * t, t, queue);
#pragma acc update self(a[0:1]) async(queue)
  }
  for (int t = 0; t < STEPS; t++) add_on_host(t % 2 ? wanted_a : wanted_b, N - 70 * t, t);
  for (int t = 0; t < STEPS; t++)
    for (int k = 0; k < CHAIN; k++) add(k % 3 ? a : b, k == 4 ? 1 + 60 * t : N, t < 20 ? k : t, queue);
  for (int t = 0; t < STEPS; t++)
    for (int k = 0; k < CHAIN; k++)
      add_on_host(k % 3 ? wanted_a : wanted_b, k == 4 ? 1 + 60 * t : N, t < 20 ? k : t);
#pragma acc update self(a, b) async(queue)
#pragma acc wait
  for (int i = 0; i < N; i++) assert(a[i] == wanted_a[i] && b[i] == wanted_b[i]);
}

int main(void) {
  enum { SYNCHRONOUS = -2 };
#pragma acc data copyin(a, b)
  {
    run(SYNCHRONOUS);
    run(1);
  }
}
