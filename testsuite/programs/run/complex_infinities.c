/* Complex arithmetic and functions treat zeros, infinities and NaN as Annex G says, and as the host
 * does. Signs of zeros and of parts beside a NaN are left open. */
#include <complex.h>
#include <math.h>
#include <stdio.h>

enum { PARTS = 11, COUNT = PARTS * PARTS, RESULTS = 16 };

#pragma acc routine seq
static void functions(double complex z, double complex out[RESULTS]) {
  double complex all[RESULTS] = {cexp(z),  clog(z),   csqrt(z),  csinh(z),  ccosh(z), ctanh(z),
                                 csin(z),  ccos(z),   ctan(z),   casin(z),  cacos(z), catan(z),
                                 casinh(z), cacosh(z), catanh(z), cabs(z)};
  for (int i = 0; i < RESULTS; i++) out[i] = all[i];
}

static int is_near(double got, double want, double beside) {
  if (isnan(beside)) got = fabs(got), want = fabs(want);
  return isnan(want) ? isnan(got) : got == want || fabs(got - want) < 1e-12 * fabs(want) + 1e-300;
}

static int kind(double complex z) {
  return isinf(creal(z)) || isinf(cimag(z)) ? 0 : isnan(creal(z)) || isnan(cimag(z)) ? 1 : z == 0 ? 2 : 3;
}

int main(void) {
  double parts[PARTS] = {0, -0.0, 1, -2, INFINITY, -INFINITY, NAN, 0.5, -710.25, 1e200, -1.5e308};
  static double complex in[COUNT], got[COUNT][RESULTS], products[COUNT][COUNT], ratios[COUNT][COUNT];
  int bad = 0;
  for (int i = 0; i < COUNT; i++) in[i] = CMPLX(parts[i / PARTS], parts[i % PARTS]);
#pragma acc parallel loop copyin(in) copyout(got, products, ratios)
  for (int i = 0; i < COUNT; i++) {
    functions(in[i], got[i]);
    for (int j = 0; j < COUNT; j++) products[i][j] = in[i] * in[j], ratios[i][j] = in[i] / in[j];
  }
  for (int i = 0; i < COUNT; i++) {
    double complex want[RESULTS];
    functions(in[i], want);
    for (int k = 0; k < RESULTS; k++) {
      double complex a = got[i][k], b = want[k];
      if (is_near(creal(a), creal(b), cimag(b) + cimag(in[i]) * 0) && is_near(cimag(a), cimag(b), creal(b) + creal(in[i]) * 0)) continue;
      bad = printf("function %d of (%g, %g): (%g, %g), not (%g, %g)\n", k, creal(in[i]), cimag(in[i]), creal(a), cimag(a), creal(b), cimag(b));
    }
    for (int j = 0; j < COUNT; j++) {
      if (i % PARTS > 7 || i / PARTS > 7 || j % PARTS > 7 || j / PARTS > 7) continue;
      if (kind(products[i][j]) != kind(in[i] * in[j]) || kind(ratios[i][j]) != kind(in[i] / in[j]))
        bad = printf("(%g, %g) times or over (%g, %g)\n", creal(in[i]), cimag(in[i]), creal(in[j]), cimag(in[j]));
    }
  }
  return bad != 0;
}
