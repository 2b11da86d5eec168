/* Compares the device's results with the host's, scalar by scalar as a layout string lists them. */
#ifndef CORE_REGIONS_COMPARE_H
#define CORE_REGIONS_COMPARE_H

#include "core/support/layout.h"

/* Two images of the same bytes, which start `offset` bytes past element 0. */
typedef struct Images {
  const char *device, *host;
  size_t bytes;
  ptrdiff_t offset;
  const char *layout;
} Images;

static inline Cursor scalars_of(const Images *images) {
  return cursor_on(images->layout, images->offset, images->bytes);
}

/* How far rounding alone can move a value: that of a sum of `terms` numbers of size `magnitude`. */
typedef struct Rounding {
  double terms, magnitude;
} Rounding;

typedef struct Difference {
  size_t count;
  ptrdiff_t element; /* The rest describe the first. */
  size_t byte;       /* Within the element. */
  char device[48], host[48];
} Difference;

typedef struct Comparison {
  Difference wrong, rounded; /* Beyond the tolerance; the second kind within rounding. */
} Comparison;

/* Of the floating values in the host's image; zero if it has none. */
double typical_magnitude(const Images *images);

Comparison compare_images(const Images *images, Rounding rounding);

#endif
