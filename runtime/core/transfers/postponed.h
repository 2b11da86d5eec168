/* Kernels that fill temporaries which nothing may ever read, since the kernel after them computes
 * the values for itself. They are only recorded. They run before anything else touches what they
 * write or changes what they read, and are dropped if what they write is deleted or filled anew
 * first. Everything here needs the device's lock. */
#ifndef CORE_TRANSFERS_POSTPONED_H
#define CORE_TRANSFERS_POSTPONED_H

#include "core/queues/queue.h"

/* A record for the kernels to be added to, or null if they must run now. */
Sequence *postpone(Queue *queue, const acc2gpu_filling *filling, const acc2gpu_touches *touches);

/* Runs those that must come before an access to these device bytes, and waits for them. */
void catch_up(Device *device, Range bytes, bool is_written);
/* The same for those whose memory code other than ours may now reach. */
void catch_up_exposed(Device *device);

/* `bytes` have lost their mapping, and all of `gap` around them has none. */
void forget_postponed(Device *device, Range bytes, Range gap);

static inline Range range_of_span(acc2gpu_span span) {
  return (Range){(uintptr_t)span.low, (uintptr_t)span.high};
}

#endif
