/* Loops with few trips run with a thread for each, in an instance of their own. The sizes lie on
 * both sides of its limit on the emulator and on large cards, and arrays are apart or overlap. */
#include <assert.h>
#include <string.h>

enum { ROOM = 150000 };
typedef struct {
  int x, y, z, w;
} Quad;
static int data[2][2 * ROOM];

static void step(int on, int n, int m, int *to, const int *from) {
#pragma acc kernels present(to[0:n * m], from[0:n * m]) if(on)
  for (int i = 1; i < n; i++)
    for (int j = 0; j < m; j++)
      if (from[i * m + j] % 3) to[i * m + j] = (from[(i - 1) * m + j] + j) % 1009;
}

static void turn(int on, int n, Quad *to, const Quad *from) {
#pragma acc parallel loop present(to[0:n], from[0:n]) if(on)
  for (long i = n - 1; i >= 0; i -= 2) {
    to[i].x = from[i].y + 1;
    to[i].y = to[i].x + from[i].w;
    to[i].z = from[i].x;
  }
}

static void check(int n, int m, int shift) {
  for (int on = 0; on < 2; on++) {
    int *a = data[on];
    for (int i = 0; i < 2 * ROOM; i++) a[i] = i * 37 % 101;
#pragma acc data copy(a[0:2 * ROOM]) if(on)
    for (int t = 0; t < 2; t++) {
      step(on, n, m, a + shift, a);
      turn(on, n * m / 4, (Quad *)a, (Quad *)(a + ROOM));
      turn(on, n * m / 4, (Quad *)(a + ROOM + 1), (Quad *)(a + ROOM + 1));
    }
  }
  assert(!memcmp(data[0], data[1], sizeof data[0]));
}

int main(void) {
  check(1, 5, ROOM);
  check(2, 1, ROOM);
  check(5, 4, ROOM);
  check(5, 4, 2);
  check(2, 17, ROOM);
  check(265, 256, ROOM);
  check(266, 256, ROOM);
}
