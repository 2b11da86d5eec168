/* What a launcher uses where a kernel computes a temporary's values for itself, so that the kernels
 * which fill it can wait until something else needs it. */
#ifndef ACC2GPU_POSTPONED_H
#define ACC2GPU_POSTPONED_H

#include "launch.h"

namespace acc {

/* The memory of some kernels. They write to the first `written` of these, and read the rest. */
template <int count> struct memory {
  int written;
  acc2gpu_span spans[count];

  acc2gpu_touches touches() const { return {spans, written, count}; }
};

template <int written, class... Arguments>
memory<sizeof...(Arguments)> writing_first(Arguments... arguments) {
  return {written, {{arguments.passed.low, arguments.passed.high}...}};
}

/* If true, kernels are only recorded until the next `touch`. With the same `key`, from any site,
 * they write the same elements. */
template <int count, class... Key>
bool postpone(acc2gpu_launch *launch, const char &site, const memory<count> &used, Key... key) {
  const long words[] = {(long)key...};
  const acc2gpu_filling filling = {&site, words, sizeof...(Key)};
  const acc2gpu_touches touches = used.touches();
  return acc2gpu_postpone(launch, &filling, &touches);
}

/* The next kernel uses no other memory of the program's. */
template <int count> void touch(acc2gpu_launch *launch, const memory<count> &used) {
  const acc2gpu_touches touches = used.touches();
  acc2gpu_touch(launch, &touches);
}

} // namespace acc

#endif
