/* A double that a whole kernel divides by. The launcher takes its reciprocal once, and each
 * quotient then costs a multiplication and two fused steps.
 *
 * The result is the correctly rounded one as long as nothing overflows or underflows (Markstein's
 * correction step). Anything near those limits takes the plain division. */
#ifndef ACC2GPU_DIVISOR_H
#define ACC2GPU_DIVISOR_H

#include "c_language.h"
#include "ranges.h"

namespace acc {

struct divisor {
  double value, reciprocal;

  explicit divisor(double value)
      : value(value), reciprocal(is_moderate<200>(value) ? 1 / value : 0) {}

  /* Between 2^-limit and 2^limit in size. */
  template <unsigned limit> static ACC_ANYWHERE bool is_moderate(double x) {
    unsigned exponent_and_fraction = unsigned(bit_cast<unsigned long>(x) >> 32) << 1;
    return exponent_and_fraction - ((1023 - limit) << 21) < 2 * limit << 21;
  }
};

ACC_DEVICE double operator/(double x, const divisor &by) {
  double guess = x * by.reciprocal;
  if (!divisor::is_moderate<600>(guess)) return x == 0 && by.reciprocal != 0 ? guess : x / by.value;
  return fma(fma(-by.value, guess, x), by.reciprocal, guess);
}

/* For a float, and an odd whole number below 2^20. No such quotient is near a tie, at any size, so
 * the correction needs no branch. The remainder is NaN only if the guess is not finite. */
struct odd_divisor {
  float value, reciprocal;

  explicit odd_divisor(float value) : value(value), reciprocal(1 / value) {}
};

ACC_DEVICE float operator/(float x, const odd_divisor &by) {
  const float guess = x * by.reciprocal, remainder = fmaf(-by.value, guess, x);
  return fabsf(remainder) > 0 ? fmaf(remainder, by.reciprocal, guess) : guess;
}

/* The same for an int. The multiplier is 2^shift / |value|, rounded up: with 31 bits more than the
 * divisor has, its error cannot reach the quotient of any int (Granlund and Montgomery). */
struct int_divisor {
  int value;
  unsigned multiplier = 0, shift = 31;

  explicit int_divisor(int value) : value(value) {
    trip size = magnitude(value);
    while (trip(1) << (shift - 31) < size) shift++;
    if (size) multiplier = unsigned(divide_up(trip(1) << shift, size));
  }

  static ACC_ANYWHERE unsigned magnitude(int x) { return x < 0 ? -unsigned(x) : unsigned(x); }
};

ACC_DEVICE int operator/(int x, const int_divisor &by) {
  unsigned size = unsigned(trip(int_divisor::magnitude(x)) * by.multiplier >> by.shift);
  return int((x ^ by.value) < 0 ? -size : size);
}

ACC_DEVICE int operator%(int x, const int_divisor &by) {
  return int(unsigned(x) - unsigned(x / by) * unsigned(by.value));
}

} // namespace acc
#endif
