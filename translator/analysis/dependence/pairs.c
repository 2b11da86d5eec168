#include "analysis/dependence/pairs.h"

static uintptr_t number_of(Arena *arena, PairSet *set, const Variable *variable) {
  uintptr_t number = (uintptr_t)map_get(&set->numbers, variable);
  if (number) return number;
  number = set->numbers.count + 1;
  map_put(arena, &set->numbers, variable, (void *)number);
  return number;
}

void add_pair_once(Arena *arena, PairSet *seen, VariablePairList *list, VariablePair pair) {
  uintptr_t a = number_of(arena, seen, pair.first), b = number_of(arena, seen, pair.second);
  uintptr_t row = a < b ? a : b, column = a < b ? b : a;
  const void *key = (const void *)(row << 32 | column / 64);
  uintptr_t bits = (uintptr_t)map_get(&seen->bits, key), bit = (uintptr_t)1 << column % 64;
  if (bits & bit) return;
  map_put(arena, &seen->bits, key, (void *)(bits | bit));
  LIST_ADD(arena, *list, pair);
}
