/* Which of the host's addresses can be read without a fault. */
#ifndef CORE_SUPPORT_READABLE_H
#define CORE_SUPPORT_READABLE_H

#include "core/support/range.h"

/* The part of `range` that could be one object: the run of readable pages that holds `inside`, or
 * else one beside it. */
Range readable_part(Range range, uintptr_t inside);

static inline bool is_readable_on_host(Range range) {
  return covers(readable_part(range, range.low), range);
}

#endif
