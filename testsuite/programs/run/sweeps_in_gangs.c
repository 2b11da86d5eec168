/* A gang loop, sequential sweeps and vector loops inside them. Where each lane keeps to its own
 * line, the vector loop moves out. In the near misses lanes hand values to each other. */
#include <stdio.h>
#include <string.h>

enum { PLANES = 5, ROWS = 20, LANES = 70, SIZE = PLANES * ROWS * LANES };

#define AT(k, j, i) (((k) * rows + (j)) * lanes + (i))
#define PARAMETERS unsigned *a, unsigned *b, int rows, int lanes, int on
#define GANGS _Pragma("acc parallel loop gang present(a[0:SIZE], b[0:SIZE]) if(on)") for (int k = 0; k < PLANES; k++)
#define VECTOR _Pragma("acc loop vector")

static void solve(PARAMETERS) {
  GANGS {
    int i;
    unsigned t;
    VECTOR for (i = 0; i < lanes; i++) a[AT(k, 0, i)] += k;
    for (int j = 1; j < rows; j++) {
      unsigned factor = b[AT(k, j, 0)] | 1;
#pragma acc loop vector private(t)
      for (i = 0; i < lanes; i++) {
        t = a[AT(k, j - 1, i)] * factor;
        a[AT(k, j, i)] -= t + b[AT(k, j, i)];
      }
    }
#pragma acc loop seq
    for (int j = rows - 2; j >= 0; j--)
      if (j != k) VECTOR for (int x = 0; x < lanes; x++) a[AT(k, j, x)] += 3 * a[AT(k, j + 1, x)];
  }
}

/* With a == b each lane reads its neighbour's line, which only the launcher can tell. */
static void shifted(PARAMETERS) {
  GANGS for (int j = 1; j < rows; j++)
    VECTOR for (int i = 1; i < lanes; i++) a[AT(k, j, i)] = 5 * a[AT(k, j - 1, i)] + b[AT(k, j - 1, i - 1)];
}

static void diagonal(PARAMETERS) {
  GANGS for (int j = 1; j < rows; j++)
    VECTOR for (int i = 0; i < lanes - 1; i++) a[AT(k, j, i)] += 3 * a[AT(k, j - 1, i + 1)];
}

static void pivot(PARAMETERS) {
  GANGS for (int j = 1; j < rows; j++) {
    unsigned last = a[AT(k, j - 1, lanes - 1)];
    VECTOR for (int i = 0; i < lanes; i++) a[AT(k, j, i)] += last;
  }
}

static void through_local(PARAMETERS) {
  GANGS {
    unsigned row[LANES];
    for (int j = 0; j < rows; j++) {
      VECTOR for (int i = 0; i < lanes; i++) row[i] = a[AT(k, j, i)];
      VECTOR for (int i = 0; i < lanes; i++) a[AT(k, j, i)] = row[lanes - 1 - i] + j;
    }
  }
}

static void stores_between(PARAMETERS) {
  GANGS for (int j = 1; j < rows; j++) {
    b[AT(k, j, 0)] += 1;
    VECTOR for (int i = 0; i < lanes; i++) a[AT(k, j, i)] += a[AT(k, j - 1, i)];
  }
}

static void other_bounds(PARAMETERS) {
  GANGS for (int j = 1; j < rows; j++) {
    VECTOR for (int i = 0; i < lanes; i++) a[AT(k, j, i)] += a[AT(k, j - 1, i)];
    VECTOR for (int i = 1; i < lanes; i++) a[AT(k, j, i)] *= 3;
  }
}

/* Without its clause the inner `t` would replace the outer. */
static void shadowed(PARAMETERS) {
  GANGS {
    unsigned t = k;
    for (int j = 1; j < rows; j++) {
      unsigned before = t;
#pragma acc loop vector private(t)
      for (int i = 0; i < lanes; i++) t = 0, t += a[AT(k, j - 1, i)], a[AT(k, j, i)] += t + before;
    }
  }
}

static void summed(PARAMETERS) {
  GANGS {
    unsigned sum = 0;
    for (int j = 0; j < rows; j++) {
      unsigned before = sum;
#pragma acc loop vector reduction(+:sum)
      for (int i = 0; i < lanes; i++) sum += a[AT(k, j, i)] += before;
    }
  }
}

/* A thread for each line needs no test at launch here, so no other kernel follows it. */
static int unconditional_sweep(int n) {
  static int planes[3][2][8];
  for (int j = 0; j < 8; j++) planes[1][0][j] = j;
#pragma acc parallel loop copy(planes)
  for (int i = 0; i < 3; i++)
    for (int pass = 0; pass < n; pass++) {
#pragma acc loop
      for (int j = n + 3; j > 0; j--) planes[i][1 - pass % 2][j] = planes[i][pass % 2][j] + 1;
    }
  return planes[1][0][5] != 5 + n;
}

int main(void) {
  static unsigned a[2][SIZE], b[2][SIZE];
  void (*const sweeps[])(PARAMETERS) = {solve, shifted, diagonal, pivot, through_local, stores_between, other_bounds, shadowed, summed};
  for (int test = 0; test < 10; test++)
    for (int lanes = 1; lanes <= LANES; lanes += LANES - 1) {
      for (int on = 0; on < 2; on++) {
        unsigned *x = a[on], *y = b[on];
        for (int i = 0; i < SIZE; i++) x[i] = i * 2654435761u, y[i] = i * 40503u;
#pragma acc data copy(x[0:SIZE], y[0:SIZE]) if(on)
        (test < 9 ? sweeps[test] : shifted)(x, test < 9 ? y : x, ROWS, lanes, on);
      }
      if (memcmp(a[0], a[1], sizeof a[0]) || memcmp(b[0], b[1], sizeof b[0]))
        return printf("sweep %d differs with %d lanes\n", test, lanes);
    }
  return unconditional_sweep(4);
}
