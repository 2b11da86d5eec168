#include "core/regions/compare.h"

#include "core/devices/settings.h"
#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_floating(char kind) { return strchr("fdg", kind); }

static long double floating_at(const char *bytes, char kind) {
  union {
    float f;
    double d;
    long double g;
  } value;
  memcpy(&value, bytes, scalar_size(kind));
  return kind == 'f' ? value.f : kind == 'd' ? value.d : value.g;
}

static void print_value(char *text, size_t size, const char *bytes, char kind) {
  if (is_floating(kind)) {
    snprintf(text, size, "%.*Lg", kind == 'f' ? 9 : 17, floating_at(bytes, kind));
    return;
  }
  unsigned long long value = 0, sign = 1ULL << (8 * scalar_size(kind) - 1);
  memcpy(&value, bytes, scalar_size(kind));
  if (islower(kind))
    snprintf(text, size, "%lld", (long long)((value ^ sign) - sign));
  else
    snprintf(text, size, "%llu", value);
}

/* A geometric mean, so that garbage in bytes that were never written does not loosen the check. */
double typical_magnitude(const Images *images) {
  long double logarithms = 0;
  size_t count = 0;
  for (Cursor cursor = scalars_of(images); next_scalar(&cursor);) {
    if (!is_floating(cursor.kind)) continue;
    double value = (double)floating_at(images->host + cursor.at, cursor.kind);
    if (!isnormal(value) || fabs(value) > 1e30) continue;
    logarithms += ilogb(value);
    count++;
  }
  return count ? exp2((double)(logarithms / count)) : 0;
}

static void count_difference(Difference *difference, const Images *images, const Cursor *cursor) {
  if (difference->count++) return;
  ptrdiff_t size = (ptrdiff_t)layout_size(images->layout), at = images->offset + cursor->at;
  difference->element = element_at(at, size);
  difference->byte = at - difference->element * size;
  print_value(difference->device, sizeof difference->device, images->device + cursor->at,
              cursor->kind);
  print_value(difference->host, sizeof difference->host, images->host + cursor->at, cursor->kind);
}

/* A value that is small next to its neighbours has usually lost its digits by cancellation, so the
 * default tolerance is relative to the larger of the two. */
static long double tolerance(char kind, long double scale, double typical) {
  double relative = settings.relative_tolerance, absolute = settings.absolute_tolerance;
  if (relative < 0) relative = kind == 'f' ? 1e-4 : 1e-9;
  return relative * scale + (absolute < 0 ? relative * typical : absolute);
}

static void compare_floating(Comparison *comparison, const Images *images, const Cursor *cursor,
                             double typical, Rounding rounding) {
  long double device = floating_at(images->device + cursor->at, cursor->kind);
  long double host = floating_at(images->host + cursor->at, cursor->kind);
  if (device == host || (isnan(device) && isnan(host))) return;
  long double error = fabsl(device - host), scale = fmaxl(fabsl(device), fabsl(host));
  if (isfinite(error) && error <= tolerance(cursor->kind, scale, typical)) return;
  double epsilon = cursor->kind == 'f' ? FLT_EPSILON : DBL_EPSILON;
  bool rounded =
      isfinite(error) && error <= epsilon * rounding.terms * fmaxl(scale, rounding.magnitude);
  count_difference(rounded ? &comparison->rounded : &comparison->wrong, images, cursor);
}

Comparison compare_images(const Images *images, Rounding rounding) {
  Comparison comparison = {0};
  if (!memcmp(images->device, images->host, images->bytes)) return comparison;
  double typical = typical_magnitude(images);
  for (Cursor cursor = scalars_of(images); next_scalar(&cursor);) {
    if (!memcmp(images->device + cursor.at, images->host + cursor.at, scalar_size(cursor.kind)))
      continue;
    if (is_floating(cursor.kind))
      compare_floating(&comparison, images, &cursor, typical, rounding);
    else if (cursor.kind != 'P')
      count_difference(&comparison.wrong, images, &cursor);
  }
  return comparison;
}
