/* Loops that read one section of an array and write another, which only a test at launch tells
 * apart. Each runs with sections that are apart, that touch, that overlap and that are the same. */
#include <stdio.h>
#include <string.h>

enum { N = 24, SIZE = 3 * N * N };

static unsigned device[SIZE], host[SIZE];
int side = N;

#define BOTH(call) (call(device, 1, first, second), call(host, 0, first, second))

static void levels(unsigned *flat, int is_on_device, int now, int before) {
  unsigned(*u)[N][N] = (void *)flat;
#pragma acc kernels copy(u[0:3]) if(is_on_device)
  for (int i = 1; i < N - 1; i++)
    for (int j = 1; j < N - 1; j++) u[now][i][j] = u[before][i - 1][j] + 3 * u[before][i][j - 1];
}

static void flat_levels(unsigned *u, int is_on_device, int now, int before) {
  int n = side;
#pragma acc kernels copy(u[0:SIZE]) if(is_on_device)
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n; j++)
      u[(now * n + i) * n + j] = u[(before * n + i - 1) * n + j] + 3 * u[(before * n + i) * n + j - 1];
}

static void swap(unsigned *a, int is_on_device, int one, int other) {
#pragma acc kernels copy(a[0:SIZE]) if(is_on_device)
  for (int j = 0; j < 300; j++) {
    unsigned kept = a[one + j];
    a[one + j] = a[other + j] + 1;
    a[other + j] = 3 * kept;
  }
}

static void halo(unsigned *a, int is_on_device, int n, int shift) {
#pragma acc kernels copy(a[0:SIZE]) if(is_on_device)
  for (int j = 0; j < n; j++) a[(n - 2) * n + j + shift] = 3 * a[j + 6] + 1;
}

static void lagged(unsigned *a, int is_on_device, int n, int lag) {
#pragma acc kernels copy(a[0:SIZE]) if(is_on_device)
  for (int j = 0; j < n; j++) a[600 + j] = 3 * a[600 + j - lag] + 1;
}

/* A negative remainder starts a row outside it, and a colour in a second row is no colour. */
static void colours(unsigned *a, int is_on_device, int n, int colour) {
#pragma acc kernels copy(a[0:SIZE]) if(is_on_device)
  {
    for (int i = 2; i < n - 1; i++)
      for (int j = 1 + (i + colour) % 2; j < n - 1; j += 2)
        a[i * n + j] = a[i * n + j - 1] + 3 * a[i * n + j + 1] + 5 * a[(i - 1) * n + j];
    for (int i = 1; i < n - 1; i++)
      for (int j = 1 + ((i + colour) & 1); j < n - 1; j += 2)
        a[i * n + j] = a[i * n + j - 1] + 3 * a[(i + 1) * n + j];
  }
}

static void edges(unsigned *flat, int is_on_device, int n, int m) {
  unsigned *rows[N], **a = rows;
  for (int i = 0; i < N; i++) a[i] = flat + i * N;
#pragma acc kernels copy(a[0:N][0:N]) if(is_on_device)
  {
    for (int j = 0; j < m; j++) a[0][j] = a[n][j] + 1, a[n + 1][j] = 3 * a[1][j];
    for (int i = 1; i < n; i++)
      for (int j = 1; j < m; j++) a[i][j] += a[0][j - 1];
  }
}

int main(void) {
  for (int i = 0; i < SIZE; i++) device[i] = host[i] = i * 2654435761u;
  for (int first = 0; first < 3; first++)
    for (int second = 0; second < 3; second++) BOTH(levels), BOTH(flat_levels);
  const int starts[] = {0, 1, 299, 300, 301, 600};
  for (int i = 0; i < 36; i++) {
    int first = starts[i / 6], second = starts[i % 6];
    BOTH(swap);
  }
  for (int first = 2; first < 8; first++)
    for (int second = 0; second < 12; second++) BOTH(halo);
  for (int first = 0; first < 600; first += 299)
    for (int second = -300; second < 302; second += 60 + first % 2 * 239) BOTH(lagged);
  for (int first = 8; first < 10; first++)
    for (int second = -9; second < 2; second += 1 + (second < -3)) BOTH(colours);
  for (int first = 0, second = N; first < N; first += 1 + (first > 1) * 19) BOTH(edges);
  if (!memcmp(device, host, sizeof host)) return 0;
  puts("the device's results differ");
  return 1;
}
