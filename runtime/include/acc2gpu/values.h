/* Several values that are staged or accumulated together. */
#ifndef ACC2GPU_VALUES_H
#define ACC2GPU_VALUES_H

#include "ranges.h"

namespace acc {

template <class... T> struct values {};
template <class First, class... Rest> struct values<First, Rest...> {
  First first;
  values<Rest...> rest;
};
template <class Last> struct values<Last> {
  Last first;
};

ACC_DEVICE values<> bundle() { return {}; }
template <class First, class... Rest>
ACC_DEVICE values<First, Rest...> bundle(First first, Rest... rest) {
  if constexpr (sizeof...(Rest) == 0)
    return {first};
  else
    return {first, bundle(rest...)};
}

/* Calls use(leading..., each of the values), with references to them. */
template <class Use, class... T, class... Leading>
ACC_DEVICE void spread(Use &&use, values<T...> &all, Leading &&...leading) {
  if constexpr (sizeof...(T) == 0)
    use(leading...);
  else if constexpr (sizeof...(T) == 1)
    use(leading..., all.first);
  else
    spread(use, all.rest, leading..., all.first);
}

} // namespace acc
#endif
