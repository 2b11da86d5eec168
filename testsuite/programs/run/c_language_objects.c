/* Records, variable-length arrays, complex numbers, long double and the library, on the device. The
 * checks run on the host too, where the C compiler confirms the expected values. */
#define _GNU_SOURCE
#include <complex.h>
#include <float.h>
#include <math.h>
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One printf for each function, since hipcc takes half a second over each. */
#define EXPECT(condition) (bad = (condition) ? bad : __LINE__)
#define OUTCOME (bad && printf("line %d failed\n", bad) * 0 + 1)
#define NEAR(a, b) (cabs((a) - (b)) < 1e-6)

struct empty {};
struct __attribute__((packed)) packed_bits {
  char tag;
  unsigned low : 3, straddles : 31;
  int : 2;
  long wide : 40;
};
#pragma pack(push, 4)
struct by_four {
  char tag;
  double value;
};
#pragma pack(pop)
struct mixture {
  char tag;
  struct empty nothing;
  _Alignas(32) short roomy;
  unsigned : 5;
  unsigned after_gap : 4;
  struct packed_bits bits;
  struct by_four four;
  int (*callback)(int);
  float __attribute__((vector_size(16))) vector;
  long double precise;
  long double _Complex turn;
  struct mixture *next;
  int rest[];
};

static void change(volatile struct mixture *m) {
  struct by_four copy = m->four;
  struct mixture fresh = {'f', {}, 9, 3};
  m->roomy += fresh.roomy + fresh.after_gap + (m->after_gap - 16 < 0);
  m->after_gap += 7;
  m->bits.straddles += m->bits.low++;
  m->bits.wide *= -2;
  copy.value += m->rest[1];
  m->four = copy;
  m->precise = m->precise++ * 0 + 2.5L;
  m->turn *= 2 * I;
  fresh.vector = m->vector;
  m->vector = fresh.vector;
}

static int records(void) {
  int bad = 0, size = sizeof(struct mixture) + 2 * sizeof(int);
  char *bytes = aligned_alloc(32, 256);
  struct mixture *m = (struct mixture *)bytes;
  *m = (struct mixture){'m', {}, 1, 10, {'b', 7, 1 << 30, 1L << 37}, {'4', 0.5}, abs, {1, 2, 3, 4}};
  m->turn = 3 + 4 * I;
  m->rest[1] = 6;
#pragma acc serial copy(bytes[0 : size])
  change((struct mixture *)bytes);
  EXPECT(m->tag == 'm' && m->roomy == 14 && m->after_gap == 1 && m->four.value == 6.5);
  EXPECT(m->bits.low == 0 && m->bits.straddles == (1 << 30) + 7 && m->bits.wide == -(1L << 38));
  EXPECT(m->callback(-2) == 2 && m->vector[3] == 4 && m->precise == 2.5 && m->turn == -8 + 6 * I);
  free(bytes);
  return OUTCOME;
}

static int corner(int n, int m, int cube[n][3][m][2]) { return cube[n - 1][2][m - 1][1]; }

static int variable_arrays(int one) {
  int bad = 0, n = 2 * one, m = 5 * one;
  int cube[n][3][m][2], large[200 * n], (*row)[m][2] = cube[0], (*whole)[n][3][m][2] = &cube;
  m = 0;
  for (int i = 0; i < 60; i++) ((int *)cube)[i] = large[399 - i] = i;
  EXPECT(corner(n, 5, cube) == 59 && sizeof cube == 240 && sizeof *row == 40 && large[340] == 59);
  EXPECT((*row++)[1][1] == 3 && ***row == 10 && (row + 2)[one][0][0] == 40 && row - cube[0] == 1);
  row += 3;
  EXPECT(&cube[1][1] == row && (*whole)[1][0][4][0] == 38 && (--row)[0][0][1] == 31);
  return OUTCOME;
}

static const double _Complex unit = I;

static int complex_numbers(int one) {
  int bad = 0, at = 0;
  double _Complex z = CMPLX(3 * one, 4), huge = 1e300 * z, list[2] = {1, z};
  float _Complex w = z;
  double real = z;
  EXPECT(real == 3 && z * unit == -4 + 3 * I && 25 / z == ~z && NEAR(huge / huge, 1) && w == z);
  EXPECT(z && !!unit && !(z - z) && (one ? 2 : z) == 2 && cabs(z) == 5 && cimagf(w) == 4);
  EXPECT(creal(2 * CMPLX(1, INFINITY)) == 2 && isinf(creal(z / (z - z))) && (int)z == 3);
  w *= z;
  list[at++] += w;
  real *= z;
  __imag__ z = 1;
  z /= 2;
  z++;
  EXPECT(w == -7 + 24 * I && at == 1 && list[0] == w + 1 && real == 9 && z == 2.5 + 0.5 * I);
  z = 0.5 * one + 0.25 * I;
  EXPECT(NEAR(csqrt(w), 3 + 4 * I) && csqrt(CMPLX(-4 * one, -0.0)) == -2 * I && csqrtf(w) != 0);
  EXPECT(NEAR(cexp(z), 1.5974665 + 0.4079002 * I) && NEAR(clog(cexp(z)), z) && cproj(z) == z);
  EXPECT(NEAR(csin(z), 0.4944858 + 0.2216882 * I) && NEAR(ccos(z), 0.9051502 - 0.1211088 * I));
  EXPECT(NEAR(ctan(z), csin(z) / ccos(z)) && NEAR(ctanh(z), csinh(z) / ccosh(z)));
  EXPECT(NEAR(casin(csin(z)), z) && NEAR(cacos(ccos(z)), z) && NEAR(catan(ctan(z)), z));
  EXPECT(NEAR(casinh(csinh(z)), z) && NEAR(cacosh(ccosh(z)), z) && NEAR(catanh(ctanh(-z)), -z));
  EXPECT(NEAR(cpow(z, 2), z * z) && NEAR(carg(unit), M_PI / 2) && NEAR(cexpl(z), cexp(z)));
  return OUTCOME;
}

static int mathematics(int one) {
  int bad = 0, power, quotient;
  double x = 0.5 * one, whole, sine, cosine;
  float f = x;
  long double precise = 2.25L * one, integral;
  sincos(x, &sine, &cosine);
  EXPECT(NEAR(asin(sine), x) && NEAR(acosf(cosine), x) && NEAR(atan2(sine, cosine), atan(tan(x))));
  EXPECT(NEAR(asinh(sinh(x)) + acosh(cosh(x)) + atanhf(tanhf(f)), 1.5) &&
         NEAR(erf(x) + erfc(x), 1));
  EXPECT(NEAR(log1p(expm1(x)) + log2(exp2(x)) + log10(exp10(x)) + logf(expf(f)), 2));
  EXPECT(NEAR(tgamma(5 * one), 24) && NEAR(lgammaf(one), 0) && NEAR(cbrt(27 * one), hypot(3, 0)));
  EXPECT(NEAR(j0(x), jn(0, x)) && NEAR(y1(x), yn(1, x)) && NEAR(j1f(f), 0.2422685) && y0(x) < 0);
  EXPECT(ceil(x) + floor(-x) + trunc(x) + rint(x) + nearbyint(x) == 0 && round(x) == lround(x));
  EXPECT(llround(x) + lrint(x) + llrintf(f) == 1 && ilogb(x) == logb(x) && fdim(2, x) == 1.5);
  EXPECT(frexp(12 * one, &power) == 0.75 && power == 4 && modf(2 + x, &whole) == x && whole == 2);
  EXPECT(remquo(7, 2 * one, &quotient) == -1 && quotient == 4 && remainder(7, 4) == -fmod(7, 2));
  EXPECT(ldexp(x, 2) == scalbn(one, 1) && scalbln(x, 1) == fma(x, x, 0.75) && copysign(2, -x) < 0);
  EXPECT(nextafter(one, 2) == 1 + DBL_EPSILON && nexttowardf(one, 1 + 1e-9) == 1 + FLT_EPSILON);
  EXPECT(fmax(NAN, x) == fminf(f, INFINITY) && NEAR(pow(f, 2), 0.25) && HUGE_VAL > DBL_MAX * x);
  EXPECT(sqrtl(precise) == 1.5 && modfl(precise, &integral) == 0.25 && integral == 2);
  EXPECT(isnan(nan("") * x) && isinf(-one / 0.0) == -1 && isfinite(f) && signbit(-x));
  EXPECT(fpclassify(FLT_MIN * f) == FP_SUBNORMAL && isnormal(FLT_MIN * x) && isless(f, one));
  EXPECT(isunordered(x, NAN) && !islessgreater(x, f) && isgreaterequal(x, f) && labs(-one) == 1);
  return OUTCOME;
}

static int bytes_and_bits(int one) {
  int bad = 0, *zeros = calloc(4, sizeof *zeros);
  char text[8];
  memset(text, 0, sizeof text);
  memcpy(text, "abcde", 4 + one);
  memmove(text + 1, text, 3);
  EXPECT(strlen(text) == 5 && !strcmp(text, "aabce") && strncmp(text, "aac", 3) < 0);
  EXPECT(memcmp(text, "aa\377", 3) < 0 && zeros[3 * one] == 0 && __builtin_expect(one, 0));
  EXPECT(__builtin_popcount(-one) == 32 && __builtin_clzl(one) == 63 && __builtin_clz(one) == 31);
  EXPECT(__builtin_ctzll((long long)one << 40) == 40 && __builtin_ffs(8 * one) == 4);
  EXPECT(__builtin_bswap32(one) == 1 << 24 && __builtin_parity(7 * one) == 1);
  free(zeros);
  return OUTCOME;
}

static int volatile_records(void) {
  struct pair { int a, b; };
  struct holder { volatile struct pair one, two[2]; volatile double _Complex z; };
  int bad = 0, out[4] = {5};
#pragma acc parallel num_gangs(1) copy(out)
  {
    volatile struct pair changed;
    changed.a = out[0]++;
#pragma acc loop vector
    for (int i = 0; i < 4; i++) {
      struct holder first = {{1, 2}, {{3, 4}}, 6}, second = first;
      second.two[1] = second.one;
      (double _Complex)i;
      out[i] = changed.a + second.two[1].b + second.two[0].a + creal(second.z);
    }
  }
  EXPECT(out[3] == 16);
  return OUTCOME;
}

static int check_all(int one) {
  return variable_arrays(one) + complex_numbers(one) + mathematics(one) + bytes_and_bits(one);
}

int main(int argc, char **argv) {
  int bad = check_all(argc) + records() + volatile_records();
  int is_offloaded = acc_get_device_type() != acc_device_host;
#pragma acc parallel loop reduction(+ : bad)
  for (int i = 0; i < 2; i++) {
    bad += check_all(argc);
    EXPECT(acc_on_device(acc_device_not_host) == is_offloaded);
    EXPECT(acc_on_device(acc_device_host) != is_offloaded);
    if (i) printf("%zu %s ", sizeof i, "printed"), putchar('>'), puts(" done");
  }
  return bad != 0;
}
