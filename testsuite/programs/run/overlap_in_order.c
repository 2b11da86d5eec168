/* A nest under `kernels` is parallel where its arrays are apart. Where they overlap, each iteration
 * must see what the ones before it stored. */
#include <stdio.h>
#include <string.h>

enum { SIZE = 20000 };

static long relax(int on, int n, int m, int *to, const int *from) {
  long sum = 7;
  int mean;
#pragma acc kernels present(to[0:n * m], from[0:n * m]) if(on)
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < m - 1; j++) {
      mean = (from[i * m + j - 1] + from[(i - 1) * m + j] + from[(i + 1) * m + j]) / 3;
      sum += mean;
      to[i * m + j] = mean + j % 5;
    }
  return sum;
}

static int differs(int n, int m, int shift) {
  static int data[2][2 * SIZE];
  long sums[2];
  for (int on = 0; on < 2; on++) {
    int *a = data[on];
    for (int i = 0; i < 2 * SIZE; i++) a[i] = i * 37 % 101;
#pragma acc data copy(a[0:2 * SIZE]) if(on)
    sums[on] = relax(on, n, m, a + shift, a);
  }
  if (sums[0] == sums[1] && !memcmp(data[0], data[1], sizeof data[0])) return 0;
  return printf("%d by %d, shifted by %d\n", n, m, shift), 1;
}

int main(void) {
  int wrong = differs(100, 200, SIZE);
  wrong += differs(100, 200, 0) + differs(30, 9, 3);
  return wrong + differs(9, 5, SIZE);
}
