/* The launcher's test for overlap where the pairs are too many to spell out. */
#ifndef ACC2GPU_OVERLAPS_H
#define ACC2GPU_OVERLAPS_H

#include "launch.h"

#include <stdlib.h>

namespace acc {

/* Whether each of the first `leading` arguments overlaps no other argument. */
template <int count> bool first_apart(int leading, const argument (&arguments)[count]) {
  struct range {
    trip low, high;
    bool leads;
  } ranges[count];
  for (int i = 0; i < count; i++)
    ranges[i] = {trip(arguments[i].passed.low), trip(arguments[i].passed.high), i < leading};
  qsort(ranges, count, sizeof(range), [](const void *left, const void *right) {
    const range &a = *static_cast<const range *>(left), &b = *static_cast<const range *>(right);
    return a.low != b.low ? (a.low > b.low) - (a.low < b.low)
                          : (a.high > b.high) - (a.high < b.high);
  });
  trip end = 0, leading_end = 0;
  for (const range &next : ranges) {
    if (next.low < (next.leads ? end : leading_end)) return false;
    end = most(end, next.high);
    if (next.leads) leading_end = most(leading_end, next.high);
  }
  return true;
}

} // namespace acc

#endif
