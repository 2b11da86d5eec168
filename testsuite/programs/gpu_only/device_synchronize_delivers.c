/* The toolkit's own wait is enough to see the result of an async copy. */
#include <assert.h>

/* Only one of them is linked. */
int cudaDeviceSynchronize(void) __attribute__((weak));
int hipDeviceSynchronize(void) __attribute__((weak));

enum { N = 1000 };

int main(void) {
  static int a[N];
#pragma acc parallel loop copyout(a) async(1)
  for (int i = 0; i < N; i++) a[i] = i;
  int status = cudaDeviceSynchronize ? cudaDeviceSynchronize() : hipDeviceSynchronize();
  assert(status == 0);
  for (int i = 0; i < N; i++) assert(a[i] == i);
}
