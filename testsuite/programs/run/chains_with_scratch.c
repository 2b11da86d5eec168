/* Each tiny kernel reads, as read-only data, what other blocks of the one before it wrote. Scratch
 * memory is freed and taken again while kernels that use it are still queued. */
#include <assert.h>
#include <openacc.h>
#include <string.h>

enum { N = 700, STEPS = 60, QUEUE = 1 };
static int a[N], wanted[N];

static void mix(int *restrict to, const int *restrict from, int n, int queue) {
#pragma acc parallel loop deviceptr(to, from) async(queue)
  for (int i = 0; i < n; i++) to[i] = (from[0] + 3 * from[n - 1 - i] + i) % 1009;
}

static void step(int *values, int n, int queue) {
  int *scratch = acc_malloc(n * sizeof *scratch), *copy = acc_malloc(n * sizeof *copy);
  mix(scratch, values, n, queue);
  acc_memcpy_device_async(copy, scratch, n * sizeof *copy, queue);
  mix(scratch, copy, n, queue);
  mix(values, scratch, n, queue);
  if (queue == QUEUE) acc_wait(queue);
  acc_free(copy);
  acc_free(scratch);
}

static void mix_on_host(int n) {
  int next[N];
  for (int i = 0; i < n; i++) next[i] = (wanted[0] + 3 * wanted[n - 1 - i] + i) % 1009;
  for (int i = 0; i < n; i++) wanted[i] = next[i];
}

/* Small copies between kernels are kernels too, whatever their alignment. */
static void copy_pieces(void) {
  enum { ROOM = 5000 };
  static char bytes[ROOM], source[ROOM], expected[ROOM];
  char *device = acc_copyin(bytes, ROOM);
  for (int i = 0; i < ROOM; i++) source[i] = (char)(i % 113);
  for (int t = 1; t < 40; t++) {
    int at = 4 * t + t % 3, length = 52 * t + t % 5 / 4;
    acc_memcpy_to_device(device + at, source + t, length);
    acc_memcpy_device(device + ROOM / 2 + t / 2 * 4, device + at, length);
    memcpy(expected + at, source + t, length);
    memcpy(expected + ROOM / 2 + t / 2 * 4, expected + at, length);
#pragma acc serial present(bytes)
    bytes[at] ^= 1;
    expected[at] ^= 1;
  }
  acc_copyout(bytes, ROOM);
  assert(!memcmp(bytes, expected, ROOM));
}

int main(void) {
  copy_pieces();
  int *values = acc_copyin(a, sizeof a);
  for (int t = 0; t < STEPS; t++) {
    step(values, N >> t % 3, t % 7 ? acc_async_sync : QUEUE);
    if (t % 20 == 19) acc_update_self(a, sizeof a);
  }
  for (int t = 0; t < 3 * STEPS; t++) mix_on_host(N >> t / 3 % 3);
  for (int i = 0; i < N; i++) assert(a[i] == wanted[i]);
}
