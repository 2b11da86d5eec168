/* always, alwaysin, alwaysout and capture. What is captured is separate on the host too. */
#include <assert.h>

enum { N = 40 };

static void set(int *a, int value) {
  for (int i = 0; i < N; i++) a[i] = value;
}

int main(void) {
  int a[N], b[N], always = 0, *rows[2] = {a, b};
  set(a, 0), set(b, 0);
#pragma acc data copyin(capture: a, b)
  {
    set(a, 1), set(b, 1);
#pragma acc parallel loop copy(always: a) copy(alwaysout: b)
    for (int i = 0; i < N; i++) a[i] += 10, b[i] += 10;
    assert(a[7] == 11 && b[7] == 10);
    set(a, 2), set(b, 2);
#pragma acc parallel loop copy(alwaysin: a) copyin(always, readonly: b[0:5])
    for (int i = 0; i < N; i++) a[i] += b[i];
    assert(a[4] == 2);
#pragma acc update self(a[4:2])
    assert(a[3] == 2 && a[4] == 4 && a[5] == 12);
    set(b, 3);
#pragma acc enter data copyin(always: b)
    set(b, 4);
#pragma acc exit data copyout(always: b)
    assert(b[7] == 3);
  }
#pragma acc data copyout(capture, zero: a)
  {
#pragma acc parallel loop copyin(capture: b)
    for (int i = 0; i < N; i++) a[i] += ++b[i];
    assert(a[7] == 2 && b[7] == 3);
  }
  assert(a[7] == 4);
#pragma acc data copyin(rows[0:2][0:N])
  for (int k = 0; k < 3; k++) {
    a[0] = k;
#pragma acc serial copy(always: rows[0:2][0:N]) copy(always)
    always = rows[1][0] = rows[0][0];
    assert(b[0] == k && always == k);
  }
}
