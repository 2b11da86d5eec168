/* The host's long double, which no GPU has: x87's 64 digits, or IEEE's 113. It is computed in
 * integers and rounded to nearest, so every operation here gives the host's bits. */
#ifndef ACC2GPU_C_LONG_DOUBLE_H
#define ACC2GPU_C_LONG_DOUBLE_H

#include "c_objects.h"

#include <float.h>

/* Inlined, a few dozen operations take a device compiler minutes. */
#define ACC2GPU_SOFT __host__ __device__ inline __attribute__((noinline))

namespace acc {

/* digits * 2^(exponent - 126), with bit 126 set unless it is zero. Below the digits that a format
 * keeps, the lowest bit also stands for all that were shifted out. */
struct unpacked {
  using word = unsigned long long;
  using wide = unsigned __int128;
  enum { point = 126, zero = -(1 << 20), infinite = 1 << 20, not_a_number };

  bool is_negative;
  int exponent;
  wide digits;

  ACC2GPU_ANYWHERE static wide shifted_right(wide bits, int count) {
    return count > 127 ? wide(bits != 0) : bits >> count | wide(bits >> count << count != bits);
  }

  ACC2GPU_SOFT static unpacked normalized(bool is_negative, int exponent, wide digits) {
    if (!digits) return {is_negative, zero, 0};
    if (digits >> 127) return {is_negative, exponent + 1, shifted_right(digits, 1)};
    for (int step = 64; step; step /= 2)
      if (!(digits >> (127 - step))) digits <<= step, exponent -= step;
    return {is_negative, exponent, digits};
  }

  ACC2GPU_ANYWHERE static unpacked special(bool is_negative, int exponent) {
    return {is_negative, exponent, wide(exponent == infinite ? 2 : 3) << (point - 1)};
  }

  ACC2GPU_ANYWHERE bool is_finite() const { return exponent < infinite; }
  ACC2GPU_ANYWHERE bool is_nan() const { return exponent == not_a_number; }
  ACC2GPU_ANYWHERE bool is_smaller(unpacked b) const {
    return exponent != b.exponent ? exponent < b.exponent : digits < b.digits;
  }

  enum direction { to_even, to_zero, outwards, half_outwards };

  /* To a multiple of 2^unit. */
  ACC2GPU_SOFT unpacked rounded(int unit, direction how = to_even) const {
    int dropped = point - (exponent - unit);
    if (!digits || !is_finite() || dropped < 2) return *this;
    wide kept = shifted_right(digits, dropped - 2);
    int rest = int(kept & 3);
    kept >>= 2;
    kept += how == to_even    ? rest + int(kept & 1) > 2
            : how == outwards ? rest > 0
                              : how == half_outwards && rest > 1;
    return normalized(is_negative, unit + point, kept);
  }

  /* The limits are those of <float.h>. */
  ACC2GPU_SOFT unpacked in_format(int precision, int least, int greatest) const {
    unpacked x = rounded((exponent < least ? least : exponent + 1) - precision);
    return x.exponent >= greatest && !is_nan() ? special(is_negative, infinite) : x;
  }

  ACC2GPU_SOFT static unpacked sum(unpacked a, unpacked b) {
    if (a.is_smaller(b)) {
      unpacked larger = b;
      b = a, a = larger;
    }
    bool cancels = a.is_negative != b.is_negative;
    if (!a.is_finite()) return cancels && !b.is_finite() ? special(false, not_a_number) : a;
    wide aligned = shifted_right(b.digits, a.exponent - b.exponent);
    wide total = cancels ? a.digits - aligned : a.digits + aligned;
    return normalized(a.is_negative && (total || !cancels), a.exponent, total);
  }

  ACC2GPU_SOFT static unpacked product(unpacked a, unpacked b) {
    bool sign = a.is_negative != b.is_negative;
    if (!a.is_finite() || !b.is_finite())
      return special(sign,
                     a.is_nan() || b.is_nan() || !a.digits || !b.digits ? not_a_number : infinite);
    wide a1 = a.digits >> 64, a0 = word(a.digits), b1 = b.digits >> 64, b0 = word(b.digits);
    wide low = a0 * b0, middle = a1 * b0 + a0 * b1 + (low >> 64);
    wide high = a1 * b1 + (middle >> 64);
    return normalized(sign, a.exponent + b.exponent + 2,
                      high | wide((word(middle) | word(low)) != 0));
  }

  ACC2GPU_SOFT static unpacked quotient(unpacked a, unpacked b, int precision) {
    bool sign = a.is_negative != b.is_negative;
    if (a.is_nan() || b.is_nan() || (!a.digits && !b.digits) || (!a.is_finite() && !b.is_finite()))
      return special(sign, not_a_number);
    if (!a.is_finite() || !b.digits) return special(sign, infinite);
    if (!b.is_finite()) return {sign, zero, 0};
    wide result = 0, rest = a.digits;
    for (int bit = point; bit > point - precision - 3; bit--, rest <<= 1)
      if (rest >= b.digits) rest -= b.digits, result |= wide(1) << bit;
    return normalized(sign, a.exponent - b.exponent, result | wide(rest != 0));
  }

  /* Of the sign of `a`, and exact. */
  ACC2GPU_SOFT static unpacked remainder(unpacked a, unpacked b) {
    if (!a.is_finite() || b.is_nan() || !b.digits) return special(false, not_a_number);
    if (a.is_smaller(b)) return a;
    for (;; a.exponent--, a.digits <<= 1) {
      if (a.digits >= b.digits) a.digits -= b.digits;
      if (a.exponent == b.exponent) return normalized(a.is_negative, a.exponent, a.digits);
    }
  }

  /* Digit by digit, with the radicand scaled into [1, 4) and its point at bit 122. */
  ACC2GPU_SOFT unpacked root(int precision) const {
    if (digits && is_negative) return special(false, not_a_number);
    if (!digits || !is_finite()) return *this;
    wide result = 0, rest = digits >> (4 - (exponent & 1));
    for (int bit = 122; bit > 122 - precision - 2; bit--, rest <<= 1) {
      wide trial = 2 * result + (wide(1) << bit);
      if (rest >= trial) rest -= trial, result |= wide(1) << bit;
    }
    return normalized(false, (exponent >> 1) + 4, result | wide(rest != 0));
  }
};

/* Whether T is one of C's real types, other than long double. */
template <class T> using if_real = decltype(*(double *)0 = *(T *)0);

/* Through this base, templates find the functions of long double as they do the toolkit's. */
namespace extended {
struct functions {};
} // namespace extended

struct alignas(16) long_double : extended::functions {
  using word = unpacked::word;
  using wide = unpacked::wide;
#ifdef __x86_64__
  enum {precision = 64};
#else
  enum { precision = 113 };
#endif
  enum { bias = 16383, top_exponent = 0x7fff };

  word low, high;

  long_double() = default;

  /* Both formats have a head of a sign and 15 exponent bits. Only x87 stores the leading 1. */
  ACC2GPU_SOFT explicit long_double(unpacked x) {
    x = x.in_format(precision, 2 - bias, bias + 1);
    int biased = x.is_finite() ? x.exponent + bias : int(top_exponent);
    wide digits = x.digits >> (unpacked::point + 1 - precision);
    if (biased < 1) digits = digits ? digits >> (1 - biased) : 0, biased = 0;
    word head = word(x.is_negative) << 15 | biased;
    low = word(digits);
    high = precision == 64 ? head : head << 48 | word(digits >> 64) << 16 >> 16;
  }

  ACC2GPU_SOFT unpacked parts() const {
    int head = precision == 64 ? high & 0xffff : high >> 48, biased = head & top_exponent;
    wide one = wide(1) << (precision - 1), fraction = (wide(high) << 64 | low) & (one - 1);
    if (biased == top_exponent)
      return unpacked::special(head >> 15, fraction ? unpacked::not_a_number : unpacked::infinite);
    if (!biased)
      return unpacked::normalized(head >> 15, 2 - bias + unpacked::point - precision, fraction);
    return {bool(head >> 15), biased - bias, (one | fraction) << (unpacked::point + 1 - precision)};
  }

  ACC2GPU_SOFT static unpacked parts_of(double value) {
    word bits = bit_cast<word>(value), fraction = bits << 12 >> 12;
    int biased = bits >> 52 & 0x7ff;
    if (biased == 0x7ff)
      return unpacked::special(bits >> 63, fraction ? unpacked::not_a_number : unpacked::infinite);
    if (!biased) return unpacked::normalized(bits >> 63, unpacked::point - 1074, fraction);
    return {bool(bits >> 63), biased - 1023, wide(1ULL << 52 | fraction) << (unpacked::point - 52)};
  }
  ACC2GPU_SOFT static unpacked parts_of(float value) { return parts_of(double(value)); }
  template <class Integer> ACC2GPU_SOFT static unpacked parts_of(Integer value) {
    bool is_negative = value < Integer(1) && value;
    return unpacked::normalized(is_negative, unpacked::point,
                                is_negative ? -wide(value) : wide(value));
  }

  template <class T, class = if_real<T>>
  ACC2GPU_SOFT long_double(T value) : long_double(parts_of(value)) {}

  /* A literal that no double holds: 0.digits * 2^exponent. */
  ACC2GPU_SOFT long_double(word upper, word lower, int exponent)
      : long_double(unpacked::normalized(false, exponent - 2, wide(upper) << 64 | lower)) {}

  ACC2GPU_SOFT static double as_double(unpacked x) {
    double magnitude = x.is_finite() ? ::ldexp(double(word(x.digits >> 63)), x.exponent - 63)
                       : x.is_nan()  ? __builtin_nan("")
                                     : __builtin_huge_val();
    return ::copysign(magnitude, x.is_negative ? -1.0 : 1.0);
  }
  ACC2GPU_SOFT explicit operator double() const {
    return as_double(parts().in_format(DBL_MANT_DIG, DBL_MIN_EXP, DBL_MAX_EXP));
  }
  ACC2GPU_SOFT explicit operator float() const {
    return float(as_double(parts().in_format(FLT_MANT_DIG, FLT_MIN_EXP, FLT_MAX_EXP)));
  }
  ACC2GPU_SOFT explicit operator bool() const { return parts().digits != 0; }
  template <class Integer, class = if_real<Integer>>
  ACC2GPU_SOFT explicit operator Integer() const {
    unpacked x = parts();
    wide whole = x.exponent < 0 || x.exponent > 127 ? 0 : x.digits << 1 >> (127 - x.exponent);
    return Integer(x.is_negative ? -whole : whole);
  }

  ACC2GPU_ANYWHERE long_double with_sign(bool is_negative) const {
    long_double x = *this;
    word bit = 1ULL << (precision == 64 ? 15 : 63);
    x.high = is_negative ? high | bit : high & ~bit;
    return x;
  }

  friend ACC2GPU_SOFT long_double operator+(long_double a) { return a; }
  friend ACC2GPU_SOFT long_double operator-(long_double a) {
    return a.with_sign(!a.parts().is_negative);
  }
  friend ACC2GPU_SOFT long_double operator+(long_double a, long_double b) {
    return long_double(unpacked::sum(a.parts(), b.parts()));
  }
  friend ACC2GPU_SOFT long_double operator-(long_double a, long_double b) { return a + -b; }
  friend ACC2GPU_SOFT long_double operator*(long_double a, long_double b) {
    return long_double(unpacked::product(a.parts(), b.parts()));
  }
  friend ACC2GPU_SOFT long_double operator/(long_double a, long_double b) {
    return long_double(unpacked::quotient(a.parts(), b.parts(), precision));
  }

  friend ACC2GPU_SOFT bool operator<(long_double left, long_double right) {
    unpacked a = left.parts(), b = right.parts();
    if (a.is_nan() || b.is_nan() || (!a.digits && !b.digits)) return false;
    if (a.is_negative != b.is_negative) return a.is_negative;
    return a.is_negative ? b.is_smaller(a) : a.is_smaller(b);
  }
  friend ACC2GPU_SOFT bool operator==(long_double left, long_double right) {
    unpacked a = left.parts(), b = right.parts();
    return !a.is_nan() && a.exponent == b.exponent && a.digits == b.digits &&
           (a.is_negative == b.is_negative || !a.digits);
  }
  friend ACC2GPU_SOFT bool operator!=(long_double a, long_double b) { return !(a == b); }
  friend ACC2GPU_SOFT bool operator>(long_double a, long_double b) { return b < a; }
  friend ACC2GPU_SOFT bool operator<=(long_double a, long_double b) { return a < b || a == b; }
  friend ACC2GPU_SOFT bool operator>=(long_double a, long_double b) { return b <= a; }

  friend ACC2GPU_SOFT bool isnan(long_double x) { return x.parts().is_nan(); }
  friend ACC2GPU_SOFT bool isinf(long_double x) { return x.parts().exponent == unpacked::infinite; }
  friend ACC2GPU_SOFT bool isfinite(long_double x) { return x.parts().is_finite(); }
  friend ACC2GPU_SOFT bool signbit(long_double x) { return x.parts().is_negative; }
};

/* The functions of <math.h> whose result is exact or correctly rounded. */
namespace extended {

ACC2GPU_SOFT long_double infinity() { return __builtin_huge_val(); }
ACC2GPU_SOFT long_double nan(const void *) { return __builtin_nan(""); }

ACC2GPU_SOFT long_double whole(long_double x, unpacked::direction how) {
  return long_double(x.parts().rounded(0, how));
}
ACC2GPU_SOFT long_double trunc(long_double x) { return whole(x, unpacked::to_zero); }
ACC2GPU_SOFT long_double round(long_double x) { return whole(x, unpacked::half_outwards); }
ACC2GPU_SOFT long_double rint(long_double x) { return whole(x, unpacked::to_even); }
ACC2GPU_SOFT long_double nearbyint(long_double x) { return rint(x); }
ACC2GPU_SOFT long_double ceil(long_double x) {
  return x < 0 ? trunc(x) : whole(x, unpacked::outwards);
}
ACC2GPU_SOFT long_double floor(long_double x) { return -ceil(-x); }
ACC2GPU_SOFT long lround(long_double x) { return long(round(x)); }
ACC2GPU_SOFT long lrint(long_double x) { return long(rint(x)); }
ACC2GPU_SOFT long long llround(long_double x) { return lround(x); }
ACC2GPU_SOFT long long llrint(long_double x) { return lrint(x); }

ACC2GPU_SOFT long_double fabs(long_double x) { return x.with_sign(false); }
ACC2GPU_SOFT long_double copysign(long_double x, long_double y) { return x.with_sign(signbit(y)); }
ACC2GPU_SOFT long_double fmax(long_double x, long_double y) { return x < y || isnan(x) ? y : x; }
ACC2GPU_SOFT long_double fmin(long_double x, long_double y) { return y < x || isnan(x) ? y : x; }
ACC2GPU_SOFT long_double fdim(long_double x, long_double y) {
  return x <= y ? long_double(0) : x - y;
}
ACC2GPU_SOFT long_double sqrt(long_double x) { return long_double(x.parts().root(x.precision)); }
ACC2GPU_SOFT long_double fmod(long_double x, long_double y) {
  return long_double(unpacked::remainder(x.parts(), y.parts()));
}

ACC2GPU_SOFT long_double ldexp(long_double x, long power) {
  enum { beyond_range = 1 << 16 };
  unpacked scaled = x.parts();
  if (!scaled.digits || !scaled.is_finite()) return x;
  scaled.exponent += power > beyond_range    ? long(beyond_range)
                     : power < -beyond_range ? -long(beyond_range)
                                             : power;
  return long_double(scaled);
}
ACC2GPU_SOFT long_double scalbn(long_double x, long power) { return ldexp(x, power); }
ACC2GPU_SOFT long_double scalbln(long_double x, long power) { return ldexp(x, power); }

ACC2GPU_SOFT long_double frexp(long_double x, int *power) {
  *power = x && isfinite(x) ? x.parts().exponent + 1 : 0;
  return ldexp(x, -*power);
}

ACC2GPU_SOFT long_double modf(long_double x, long_double *integral) {
  *integral = trunc(x);
  return (isinf(x) ? long_double(0) : x - *integral).with_sign(signbit(x));
}

} // namespace extended
} // namespace acc

#endif
