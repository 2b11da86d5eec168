/* long double gives the host's bits on the device, at the ends of its range and in between. Its
 * elementary functions are as near as the host's own. */
#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 96, RESULTS = 30 };
static const double thirds[] = {1.0L / 3, -DBL_MAX, 0.1L};

#pragma acc routine seq
static void compute(long double a, long double b, long double out[RESULTS]) {
  long double whole, small = fabsl(a) < 0x1p62L ? a : 1;
  int power = 0, at = 0;
  double narrow = 1;
  narrow += a;
  out[at++] = a + b;
  out[at++] = a - b;
  out[at++] = a * b;
  out[at++] = a / b;
  out[at++] = (a < b) + 2 * (a == b) + 4 * (a >= b) + 8 * !a + 16 * (a && b) + 32 * isunordered(a, b);
  out[at++] = (double)a;
  out[at++] = (float)a;
  out[at++] = narrow;
  out[at++] = (long)small + 0.1L;
  out[at++] = (unsigned long)(fabsl(small) * 3) + 1;
  out[at++] = -(__int128)(small * 0x1p60L) - 1;
  out[at++] = sqrtl(a);
  out[at++] = fmodl(a, b);
  out[at++] = floorl(a);
  out[at++] = ceill(a);
  out[at++] = roundl(a);
  out[at++] = rintl(a);
  out[at++] = modfl(a, &whole);
  out[at++] = whole;
  out[at++] = frexpl(a, &power);
  out[at++] = ldexpl(b, isfinite(a) ? power : 0);
  out[at++] = a == b ? 0 : fmaxl(a, b) - fminl(a, b);
  out[at++] = fdiml(a, b);
  out[at++] = copysignl(a, b);
  out[at++] = fpclassify(a) + 8 * !!isinf(a) + lroundl(small);
  out[at++] = a > 0 ? LDBL_MAX : b < 0 ? -LDBL_MIN : HUGE_VALL;
  out[at++] = thirds[0] + thirds[2] * a;
  out[at++] = nexttoward(1.0, 1 + a);
  out[at++] = cimagl(CMPLXL(small, 0.1L) * conjl(CMPLXL(3, small)));
  out[at++] = ++a;
}

enum { FUNCTIONS = 22 };

#pragma acc routine seq
static void approximate(long double a, long double b, long double out[FUNCTIONS]) {
  long double angle = fabsl(a) < 1e30 || !isfinite(a) ? a : M_PI * 1e9L;
  long double all[FUNCTIONS] = {
      expl(a),  exp2l(a), expm1l(a),   logl(a),     log2l(a),    log10l(a),    log1pl(a), cbrtl(a),
      sinhl(a), coshl(a), tanhl(a),    sinl(angle), cosl(angle), tanl(angle),  asinl(a),  acosl(a),
      atanl(a), powl(a, b), atan2l(a, b), hypotl(a, b), cabsl(CMPLXL(a, b)), powl(10, 18) - 1e18L};
  for (int i = 0; i < FUNCTIONS; i++) out[i] = all[i];
}

static int differs(long double a, long double b) {
  return isnan(a) ? !isnan(b) : a != b || !signbit(a) != !signbit(b);
}

static int elementary_functions(const long double in[COUNT]) {
  enum { SECOND = 22 };
  static long double got[COUNT][SECOND][FUNCTIONS];
  int bad = 0;
#pragma acc parallel loop collapse(2) copyin(in[0 : COUNT]) copyout(got)
  for (int i = 0; i < COUNT; i++)
    for (int j = 0; j < SECOND; j++)
      if (i < SECOND || j == i % SECOND) approximate(in[i], in[j], got[i][j]);
  for (int i = 0; i < COUNT; i++)
    for (int j = 0; j < SECOND; j++) {
      if (i >= SECOND && j != i % SECOND) continue;
      long double want[FUNCTIONS];
      approximate(in[i], in[j], want);
      for (int k = 0; k < FUNCTIONS; k++) {
        long double room = isfinite(want[k]) && want[k] ? 4 * LDBL_EPSILON * fmaxl(fabsl(want[k]), LDBL_MIN) : 0;
        if (differs(got[i][j][k], want[k]) && !(fabsl(got[i][j][k] - want[k]) < room) && bad++ < 10)
          printf("function %d of %Lg, %Lg: %La, not %La\n", k, in[i], in[j], got[i][j][k], want[k]);
      }
    }
  return bad;
}

int main(void) {
  static long double in[COUNT] = {0, -0.0L, 1, -1, 0.5L, -2.5L, 3, 0x1p63L, 1 - LDBL_EPSILON / 2,
      LDBL_EPSILON / 2, LDBL_MAX, -LDBL_MAX, LDBL_MIN, -LDBL_MIN / 3, LDBL_MIN * LDBL_EPSILON, DBL_MAX,
      0x1.8p-1074L, 0x1p-150L, 1e4000L, INFINITY, -INFINITY, NAN};
  static long double got[COUNT][COUNT][RESULTS];
  for (int i = 22; i < COUNT; i++)
    in[i] = ldexpl((rand() - 1e9L) / (rand() + 1.0L), i % 3 ? rand() % (i % 2 ? 140 : 12) - (i % 2 ? 70 : 4) : rand() % 32800 - 16420);
  int bad = elementary_functions(in);
#pragma acc parallel loop collapse(2) copyin(in) copyout(got)
  for (int i = 0; i < COUNT; i++)
    for (int j = 0; j < COUNT; j++) compute(in[i], in[j], got[i][j]);
  for (int i = 0; i < COUNT; i++)
    for (int j = 0; j < COUNT; j++) {
      long double want[RESULTS];
      compute(in[i], in[j], want);
      for (int k = 0; k < RESULTS; k++)
        if (differs(got[i][j][k], want[k]) && bad++ < 10)
          printf("result %d of %La, %La: %La, not %La\n", k, in[i], in[j], got[i][j][k], want[k]);
    }

  long double sum = 0x1p62L, most = -1, limit = 9.5L, unit = 1;
  long double _Complex turn = 0x1p62L;
#pragma acc parallel loop reduction(+ : sum, turn) reduction(max : most)
  for (int i = 0; i < limit; i++) {
    sum += unit;
    turn += unit + I;
    most = fmaxl(most, 0x1p62L + i);
  }
  return bad || sum != 0x1p62L + 10 || most != 0x1p62L + 9 || turn != 0x1p62L + 10 + 10 * I;
}
