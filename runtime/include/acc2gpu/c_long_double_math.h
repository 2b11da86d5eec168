/* The elementary functions of long double. They are summed from series with 126 digits and an
 * exponent that cannot overflow, and rounded once. */
#ifndef ACC2GPU_C_LONG_DOUBLE_MATH_H
#define ACC2GPU_C_LONG_DOUBLE_MATH_H

#include "c_library.h"

namespace acc::extended {

struct precise {
  unpacked parts;

  ACC2GPU_ANYWHERE precise(unpacked parts) : parts(parts) {}
  ACC2GPU_ANYWHERE precise(long_double x) : parts(x.parts()) {}
  ACC2GPU_ANYWHERE precise(int x) : parts(long_double::parts_of(x)) {}
  ACC2GPU_ANYWHERE precise(unpacked::word upper, unpacked::word lower, int exponent)
      : parts(unpacked::normalized(false, exponent, unpacked::wide(upper) << 64 | lower)) {}

  ACC2GPU_SOFT long_double rounded() const { return long_double(parts); }
  ACC2GPU_SOFT double roughly() const { return double(rounded()); }
  ACC2GPU_SOFT precise root() const { return parts.root(118); }
  ACC2GPU_ANYWHERE precise operator-() const {
    return unpacked{!parts.is_negative, parts.exponent, parts.digits};
  }
  ACC2GPU_ANYWHERE precise operator+(precise b) const { return unpacked::sum(parts, b.parts); }
  ACC2GPU_ANYWHERE precise operator-(precise b) const { return *this + -b; }
  ACC2GPU_ANYWHERE precise operator*(precise b) const { return unpacked::product(parts, b.parts); }
  ACC2GPU_ANYWHERE precise operator/(precise b) const {
    return unpacked::quotient(parts, b.parts, 123);
  }
};

ACC2GPU_SOFT precise log_of_2() { return {0x58b90bfbe8e7bcd5, 0xe4f1d9cc01f97b57, -1}; }
ACC2GPU_SOFT precise half_pi() { return {0x6487ed5110b4611a, 0x62633145c06e0e68, 0}; }
ACC2GPU_SOFT precise rest_of_half_pi() { return {0x4a4093822299f31d, 0x0082efa98ec4e6c8, -127}; }

/* The sum of x^k / (first + 1)(first + 2)...(first + k * step), for |x| < 1. */
ACC2GPU_SOFT precise factorial_series(precise x, int first, int step) {
  precise sum = 1, term = 1;
  for (int n = first + step; term.parts.exponent > -128; n += step)
    sum = sum + (term = term * x / (step == 1 ? n : n * (n - 1)));
  return sum;
}

/* 1 + x / 3 + x^2 / 5 + ..., for a small x. */
ACC2GPU_SOFT precise odd_series(precise x) {
  precise sum = 1, power = 1;
  for (int n = 3; power.parts.exponent > -128; n += 2) sum = sum + (power = power * x) / n;
  return sum;
}

ACC2GPU_SOFT precise exponential(precise x) {
  if (x.parts.is_nan()) return x;
  if (x.parts.exponent > 14) x = x.parts.is_negative ? -32768 : 32768;
  int twos = int(x.roughly() / M_LN2);
  precise result = factorial_series(x - log_of_2() * twos, 0, 1);
  result.parts.exponent += twos;
  return result;
}

ACC2GPU_SOFT precise exponential_less_one(precise x) {
  return x.parts.exponent < 0 ? x * factorial_series(x, 1, 1) : exponential(x) - 1;
}

ACC2GPU_SOFT precise logarithm_near_one(precise excess) {
  precise ratio = excess / (excess + 2);
  return ratio * 2 * odd_series(ratio * ratio);
}

ACC2GPU_SOFT precise logarithm(precise x) {
  if (!x.parts.digits) return unpacked::special(true, unpacked::infinite);
  if (x.parts.is_negative) return unpacked::special(false, unpacked::not_a_number);
  if (!x.parts.is_finite()) return x;
  int twos = x.parts.exponent + int(x.parts.digits >> (unpacked::point - 1) & 1);
  x.parts.exponent -= twos;
  return logarithm_near_one(x - 1) + log_of_2() * twos;
}

/* sin(|x| + turns * pi / 2) */
ACC2GPU_SOFT precise sine(long_double x, int turns) {
  if (!isfinite(x)) return x - x;
  if (x.parts().exponent > 120)
    __assert_fail("a long double angle is below 2^121", __FILE__, __LINE__, "sinl");
  precise circle = half_pi() * 4, angle = unpacked::remainder(fabs(x).parts(), circle.parts);
  precise circles = (precise(fabs(x)) - angle) / circle;
  int quarters = int(::rint((angle - circles * 4 * rest_of_half_pi()).roughly() / M_PI_2));
  for (int i = 0; i < quarters; i++) angle = angle - half_pi();
  angle = angle - (circles * 4 + quarters) * rest_of_half_pi();
  turns += quarters;
  precise result = factorial_series(-angle * angle, !(turns & 1), 2) * (turns & 1 ? 1 : angle);
  return turns & 2 ? -result : result;
}

/* A double of the same sign, and on the same side of 0, 1 and infinity. With these, the toolkit's
 * functions decide the special cases. */
ACC2GPU_SOFT double likeness(long_double x) {
  if (!x || !isfinite(x)) return double(x);
  return ::copysign(fabs(x) < 1 ? 0.5 : fabs(x) > 1 ? 2.0 : 1.0, signbit(x) ? -1.0 : 1.0);
}

ACC2GPU_SOFT long_double angle_of(precise y, precise x) {
  if (!x.parts.digits || !y.parts.digits || !x.parts.is_finite() || !y.parts.is_finite()) {
    double eighths = ::rint(::atan2(likeness(y.rounded()), likeness(x.rounded())) / M_PI_4);
    return (half_pi() * long_double(eighths) / 2).rounded();
  }
  precise slope = y / x;
  for (int i = 0; i < 3; i++) slope = slope / ((slope * slope + 1).root() + 1);
  precise angle = slope * 8 * odd_series(-slope * slope);
  return (x.parts.is_negative ? angle + half_pi() * (y.parts.is_negative ? -2 : 2) : angle)
      .rounded();
}

ACC2GPU_SOFT long_double odd_in(long_double x, precise y) {
  return (signbit(x) ? -y : y).rounded();
}
ACC2GPU_SOFT precise other_side(precise x) { return ((-x + 1) * (x + 1)).root(); }

ACC2GPU_SOFT long_double exp(long_double x) { return exponential(x).rounded(); }
ACC2GPU_SOFT long_double exp2(long_double x) { return exponential(log_of_2() * x).rounded(); }
ACC2GPU_SOFT long_double expm1(long_double x) { return exponential_less_one(x).rounded(); }
ACC2GPU_SOFT long_double log(long_double x) { return logarithm(x).rounded(); }
ACC2GPU_SOFT long_double log2(long_double x) { return (logarithm(x) / log_of_2()).rounded(); }
ACC2GPU_SOFT long_double log10(long_double x) { return (logarithm(x) / logarithm(10)).rounded(); }
ACC2GPU_SOFT long_double log1p(long_double x) {
  return (fabs(x) < 0.25 ? logarithm_near_one(x) : logarithm(precise(x) + 1)).rounded();
}
ACC2GPU_SOFT long_double cbrt(long_double x) {
  return odd_in(x, exponential(logarithm(fabs(x)) / 3));
}

ACC2GPU_SOFT long_double pow(long_double x, long_double y) {
  double parity = y != trunc(y) ? 0.5 : fmod(y, 2) ? 1 : 2;
  double like = ::pow(likeness(x), y && isfinite(y) ? (y < 0 ? -parity : parity) : double(y));
  if (!x || !y || !isfinite(x) || !isfinite(y) || like != like) return like;
  return odd_in(like, exponential(logarithm(fabs(x)) * y));
}

ACC2GPU_SOFT long_double hypot(long_double x, long_double y) {
  return isinf(x) || isinf(y) ? infinity() : (precise(x) * x + precise(y) * y).root().rounded();
}

ACC2GPU_SOFT long_double sin(long_double x) { return odd_in(x, sine(x, 0)); }
ACC2GPU_SOFT long_double cos(long_double x) { return sine(x, 1).rounded(); }
ACC2GPU_SOFT long_double tan(long_double x) { return odd_in(x, sine(x, 0) / sine(x, 1)); }
ACC2GPU_SOFT long_double atan2(long_double y, long_double x) { return angle_of(y, x); }
ACC2GPU_SOFT long_double atan(long_double x) { return angle_of(x, 1); }
ACC2GPU_SOFT long_double asin(long_double x) { return angle_of(x, other_side(x)); }
ACC2GPU_SOFT long_double acos(long_double x) { return angle_of(other_side(x), x); }

ACC2GPU_SOFT long_double sinh(long_double x) {
  precise excess = exponential_less_one(fabs(x));
  return odd_in(x, (excess + excess / (excess + 1)) / 2);
}
ACC2GPU_SOFT long_double cosh(long_double x) {
  return ((exponential(x) + exponential(-x)) / 2).rounded();
}
ACC2GPU_SOFT long_double tanh(long_double x) {
  precise excess = exponential_less_one(precise(fabs(x)) * 2);
  return odd_in(x, excess / (excess + 2));
}

} // namespace acc::extended

#endif
