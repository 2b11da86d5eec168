/* _Complex with C's layout, and <complex.h>. Infinite operands follow Annex G of the C standard.
 * The inverse functions use Kahan's formulas, so a zero's sign picks the side of a branch cut. */
#ifndef ACC2GPU_C_COMPLEX_H
#define ACC2GPU_C_COMPLEX_H

#include "c_objects.h"

#define ACC2GPU_CONSTANT constexpr ACC2GPU_ANYWHERE

namespace acc {

template <class T> struct complex {
  T re, im;

  complex() = default;
  ACC2GPU_CONSTANT complex(T re, T im = T()) : re(re), im(im) {}
  template <class U> ACC2GPU_CONSTANT complex(complex<U> z) : re(z.re), im(z.im) {}
  ACC2GPU_CONSTANT explicit operator bool() const { return re != 0 || im != 0; }

  template <class U> ACC2GPU_ANYWHERE complex &operator+=(U z) { return *this = *this + z; }
  template <class U> ACC2GPU_ANYWHERE complex &operator-=(U z) { return *this = *this - z; }
  template <class U> ACC2GPU_ANYWHERE complex &operator*=(U z) { return *this = *this * z; }
  template <class U> ACC2GPU_ANYWHERE complex &operator/=(U z) { return *this = *this / z; }

  friend ACC2GPU_CONSTANT complex operator+(complex z) { return z; }
  friend ACC2GPU_CONSTANT complex operator-(complex z) { return {-z.re, -z.im}; }
  friend ACC2GPU_CONSTANT complex operator~(complex z) { return {z.re, -z.im}; }

  friend ACC2GPU_CONSTANT bool operator==(complex a, complex b) {
    return a.re == b.re && a.im == b.im;
  }
  friend ACC2GPU_CONSTANT bool operator!=(complex a, complex b) { return !(a == b); }

  friend ACC2GPU_CONSTANT complex operator+(complex a, complex b) {
    return {a.re + b.re, a.im + b.im};
  }
  friend ACC2GPU_CONSTANT complex operator+(complex a, T b) { return {a.re + b, a.im}; }
  friend ACC2GPU_CONSTANT complex operator+(T a, complex b) { return {a + b.re, b.im}; }

  friend ACC2GPU_CONSTANT complex operator-(complex a, complex b) {
    return {a.re - b.re, a.im - b.im};
  }
  friend ACC2GPU_CONSTANT complex operator-(complex a, T b) { return {a.re - b, a.im}; }
  friend ACC2GPU_CONSTANT complex operator-(T a, complex b) { return {a - b.re, -b.im}; }

  friend ACC2GPU_CONSTANT complex operator*(complex a, complex b) {
    complex z = plain_product(a, b);
    return z.is_lost() ? recovered_product(a, b) : z;
  }
  friend ACC2GPU_CONSTANT complex operator*(complex a, T b) { return {a.re * b, a.im * b}; }
  friend ACC2GPU_CONSTANT complex operator*(T a, complex b) { return b * a; }

  friend ACC2GPU_CONSTANT complex operator/(complex a, complex b) {
    complex z = plain_quotient(a, b);
    return z.is_lost() ? recovered_quotient(a, b) : z;
  }
  friend ACC2GPU_CONSTANT complex operator/(complex a, T b) { return {a.re / b, a.im / b}; }
  friend ACC2GPU_CONSTANT complex operator/(T a, complex b) { return complex(a) / b; }

  static ACC2GPU_CONSTANT complex plain_product(complex a, complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }

  /* Smith's method, which squares nothing and so keeps the whole range. */
  static ACC2GPU_CONSTANT complex plain_quotient(complex a, complex b) {
    if (b.im == 0) return a / b.re;
    if ((b.re < 0 ? -b.re : b.re) < (b.im < 0 ? -b.im : b.im)) a = {a.im, -a.re}, b = {b.im, -b.re};
    T ratio = b.im / b.re;
    return complex(a.re + a.im * ratio, a.im - a.re * ratio) / (b.re + b.im * ratio);
  }

  /* A number is infinite if either part is, even beside a NaN. The formulas lose that. */
  ACC2GPU_CONSTANT bool is_lost() const { return __builtin_expect(re != re && im != im, 0); }
  ACC2GPU_ANYWHERE bool is_infinite() const { return isinf(re) || isinf(im); }
  ACC2GPU_ANYWHERE bool is_finite() const { return isfinite(re) && isfinite(im); }
  ACC2GPU_ANYWHERE complex direction() const {
    if (is_infinite()) return {copysign(T(!!isinf(re)), re), copysign(T(!!isinf(im)), im)};
    return {isnan(re) ? T(0) : re, isnan(im) ? T(0) : im};
  }

  static ACC2GPU_ANYWHERE complex recovered_product(complex a, complex b) {
    bool overflows = (a * b.re).is_infinite() || (a * b.im).is_infinite();
    T scale = T(a.is_infinite() || b.is_infinite() || overflows ? __builtin_huge_val()
                                                                : __builtin_nan(""));
    return plain_product(a.direction(), b.direction()) * scale;
  }

  static ACC2GPU_ANYWHERE complex recovered_quotient(complex a, complex b) {
    T scale = T(a.is_infinite() && b.is_finite()   ? __builtin_huge_val()
                : b.is_infinite() && a.is_finite() ? 0
                                                   : __builtin_nan(""));
    return plain_product(a.direction(), ~b.direction()) * scale;
  }
};

template <class T> ACC2GPU_CONSTANT complex<T> make_complex(T re, T im) { return {re, im}; }
template <class T> ACC2GPU_ANYWHERE complex<T> times_i(complex<T> z) { return {-z.im, z.re}; }
template <class T> ACC2GPU_ANYWHERE complex<T> over_i(complex<T> z) { return {z.im, -z.re}; }

template <class T> ACC2GPU_ANYWHERE T creal(complex<T> z) { return z.re; }
template <class T> ACC2GPU_ANYWHERE T cimag(complex<T> z) { return z.im; }
template <class T> ACC2GPU_ANYWHERE T cabs(complex<T> z) { return hypot(z.re, z.im); }
template <class T> ACC2GPU_ANYWHERE T carg(complex<T> z) { return atan2(z.im, z.re); }

#define ACC2GPU_COMPLEX template <class T> __host__ __device__ inline complex<T>

ACC2GPU_COMPLEX conj(complex<T> z) { return ~z; }

ACC2GPU_COMPLEX cproj(complex<T> z) {
  return isinf(z.re) || isinf(z.im) ? complex<T>(__builtin_huge_val(), copysign(T(0), z.im)) : z;
}

ACC2GPU_COMPLEX cexp(complex<T> z) {
  if (z.im == 0) return {exp(z.re), z.im};
  if (isinf(z.re) && !isfinite(z.im))
    return z.re < 0 ? complex<T>() : complex<T>(z.re, z.im - z.im);
  return exp(z.re) * complex<T>(cos(z.im), sin(z.im));
}

/* So far out that 1 is nothing beside z, and that the square of a part could overflow. */
template <class T> ACC2GPU_ANYWHERE bool is_far(complex<T> z) {
  return fmax(fabs(z.re), fabs(z.im)) > T(1e9);
}
template <class T> ACC2GPU_ANYWHERE T far_log(complex<T> z) {
  return log(cabs(z / T(2))) + T(M_LN2);
}

/* Near the unit circle, the logarithm of the modulus would cancel away its digits. */
ACC2GPU_COMPLEX clog(complex<T> z) {
  T modulus = cabs(z), large = fmax(fabs(z.re), fabs(z.im)), small = fmin(fabs(z.re), fabs(z.im));
  bool is_near_one = modulus > T(0.7) && modulus < T(1.4);
  return {is_far(z)     ? far_log(z)
          : is_near_one ? log1p((large - 1) * (large + 1) + small * small) / 2
                        : log(modulus),
          carg(z)};
}

ACC2GPU_COMPLEX cpow(complex<T> z, complex<T> power) {
  if (!z && power.im == 0) return pow(T(0), power.re);
  return cexp(power * clog(z));
}

ACC2GPU_COMPLEX csqrt(complex<T> z) {
  if (!z) return {0, z.im};
  if (isinf(z.im)) return {fabs(z.im), z.im};
  T scale = is_far(z) ? 2 : 1, divisor = 2 * scale * scale;
  T large = scale * sqrt(fabs(z.re) / divisor + cabs(z / divisor)),
    small = fabs(z.im) / (2 * large);
  return z.re >= 0 ? complex<T>(large, copysign(small, z.im))
                   : complex<T>(small, copysign(large, z.im));
}

ACC2GPU_COMPLEX csinh(complex<T> z) {
  if (z.im == 0) return {sinh(z.re), z.im};
  if (!isfinite(z.im) && (z.re == 0 || isinf(z.re))) return {z.re, z.im - z.im};
  return {sinh(z.re) * cos(z.im), cosh(z.re) * sin(z.im)};
}

ACC2GPU_COMPLEX ccosh(complex<T> z) {
  if (z.im == 0) return {cosh(z.re), copysign(T(0), z.re) * z.im};
  if (z.re == 0 && !isfinite(z.im)) return {z.im - z.im, z.re};
  if (isinf(z.re) && !isfinite(z.im)) return {fabs(z.re), z.im - z.im};
  return {cosh(z.re) * cos(z.im), sinh(z.re) * sin(z.im)};
}

ACC2GPU_COMPLEX ctanh(complex<T> z) {
  if (z.im == 0) return {tanh(z.re), z.im};
  if (isinf(z.re)) return copysign(T(1), z.re);
  if (!isfinite(z.im)) return {z.re == 0 ? z.re : z.im - z.im, z.im - z.im};
  if (fabs(z.re) > 20)
    return {copysign(T(1), z.re), 4 * sin(z.im) * cos(z.im) * exp(-2 * fabs(z.re))};
  T sine = sinh(z.re), cosine = cos(z.im);
  return complex<T>(sine * cosh(z.re), sin(z.im) * cosine) / (sine * sine + cosine * cosine);
}

ACC2GPU_COMPLEX casin(complex<T> z) {
  if (is_far(z)) return {atan2(z.re, fabs(z.im)), copysign(far_log(z) + T(M_LN2), z.im)};
  if (z.re == 0) return {z.re, asinh(z.im)};
  complex<T> a = csqrt(T(1) - z), b = csqrt(T(1) + z);
  return {atan2(z.re, (a * b).re), asinh((~a * b).im)};
}

ACC2GPU_COMPLEX cacos(complex<T> z) {
  if (is_far(z)) return {atan2(fabs(z.im), z.re), -casin(z).im};
  if (z.re == 0) return {T(M_PI_2), -asinh(z.im)};
  complex<T> a = csqrt(T(1) - z), b = csqrt(T(1) + z);
  return {2 * atan2(a.re, b.re), asinh((~b * a).im)};
}

ACC2GPU_COMPLEX cacosh(complex<T> z) {
  complex<T> angle = cacos(z);
  return {fabs(angle.im), copysign(angle.re, z.im)};
}

ACC2GPU_COMPLEX catanh(complex<T> z) {
  if (is_far(z)) {
    complex<T> inverse = z.is_infinite() ? complex<T>(copysign(T(0), z.re)) : T(0.5) / (z / T(2));
    return {inverse.re,
            isnan(inverse.im + z.im) ? inverse.im + z.im : copysign(T(M_PI_2), z.im) + inverse.im};
  }
  if (z.re == 0) return {z.re, atan(z.im)};
  T x = fabs(z.re), y = z.im;
  return {copysign(log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4, z.re),
          atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2};
}

ACC2GPU_COMPLEX csin(complex<T> z) { return over_i(csinh(times_i(z))); }
ACC2GPU_COMPLEX ccos(complex<T> z) { return ccosh(times_i(z)); }
ACC2GPU_COMPLEX ctan(complex<T> z) { return over_i(ctanh(times_i(z))); }
ACC2GPU_COMPLEX casinh(complex<T> z) { return over_i(casin(times_i(z))); }
ACC2GPU_COMPLEX catan(complex<T> z) { return over_i(catanh(times_i(z))); }

} // namespace acc

#undef ACC2GPU_COMPLEX
#undef ACC2GPU_CONSTANT
#endif
