/* C that the host compiler takes and libclang hides or rejects keeps its meaning in a region. */
#include <stdio.h>
#include <stdlib.h>
#include <tgmath.h>

static int bad;
#define CHECK(condition) ((condition) || (bad = printf("line %d: %s\n", __LINE__, #condition)))

static double last_of_row(int m, double rows[][m], int i) { return rows[i][m - 1]; }

static void variable_lengths(int n, int m) {
  typedef double row[m];
  row *rows = malloc(n * sizeof(row));
  double(*cube)[n][m] = (double(*)[n][m])rows, last = 0;
  size_t sizes = 0;
  m = 1;
#pragma acc parallel loop collapse(2) copyout(rows[0 : n])
  for (int i = 0; i < n; i++)
    for (int j = 0; j < 5; j++) rows[i][j] = 10 * i + j;
#pragma acc serial copyin(cube[0 : 1]) copy(last, sizes)
  {
    last = last_of_row(5, *cube, 2) + cube[0][1][3];
    sizes = sizeof(row) + sizeof *cube + sizeof(char[n][2]);
  }
  CHECK(last == 24 + 13);
  CHECK(sizes == 40 + 120 + 6);
  free(rows);
}

static void type_generic_math(float x) {
  double results[4];
#pragma acc serial copyout(results)
  {
    results[0] = sqrt(x);
    results[1] = sqrt((int)x);
    results[2] = fabs(3 + 2 * x * I);
    results[3] = sizeof ldexp(x, 2) + 10 * sizeof pow(x, 2);
  }
  CHECK(results[0] == sqrtf(2) && results[1] == sqrt(2.0));
  CHECK(results[2] == 5 && results[3] == 84);
}

static void loop_limits_and_atomic_chains(double limit) {
  int rising = 0, falling = 0, chain = 100;
#pragma acc parallel loop reduction(+ : rising) copy(chain)
  for (int i = -9; i < -limit; i++) {
    rising++;
#pragma acc atomic
    chain = chain - i - 1 + 3;
  }
#pragma acc parallel loop reduction(+ : falling)
  for (int i = 9; i >= limit; i--) falling++;
  CHECK(rising == 7 && falling == 7 && chain == 100 + 42 + 14);
}

typedef unsigned word;

static void colons(long wide) {
#if !defined(__clang__) || __clang_major__ >= 18
  word out[4];
#pragma acc parallel loop copyout(out)
  for (int i = 0; i < 4; i++) {
    switch (i) {
    case 0:
      word *slot = &out[i];
      *slot = i ? 5 : sizeof wide == sizeof(long);
      break;
    case 1:typedef word pair[2];
      out[i] = sizeof(int[]){1, 2, 3};
      break;
    case 2:
      pair both = {3, 4};
      if (!wide)
      never:
        both[0] = 0;
      out[i] = both[0] + both[1];
      break;
    default:
      word (last) = 9;
      out[i] = last;
    done:
    }
  }
  CHECK(out[0] == 1 && out[1] == 12 && out[2] == 7 && out[3] == 9);
#endif
}

int main(void) {
  colons(1);
  variable_lengths(3, 5);
  type_generic_math(2);
  loop_limits_and_atomic_chains(2.5);
  return bad != 0;
}
