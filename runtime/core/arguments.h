/* Turns a compute region's variables into what its kernels need. The device's lock is held. */
#ifndef CORE_ARGUMENTS_H
#define CORE_ARGUMENTS_H

#include "core/members.h"

/* What one argument uses for the length of a region. */
typedef struct Binding {
  Mapping *mapping;
  acc2gpu_data *implicit; /* The clause that the runtime added for it. */
  Range pieces;           /* Not empty if it spans several mappings, gathered in `temporary`. */
  Members members;
  Block *temporary, *result_slot;
  void *value; /* The device's value of a scalar. */
} Binding;

typedef struct Region {
  acc2gpu_launch launch; /* First, so that a launcher's pointer leads here. */
  const acc2gpu_directive *directive;
  Queue *queue;
  Binding *bindings; /* One for each argument. */
  Clauses implicit;  /* With room for one for each argument. */
  bool reaches_are_stale;
  uint64_t launches; /* Of the tickets that it has taken, those for kernels. */
  size_t threads;    /* In the largest kernel so far. */
} Region;

void bind_arguments(Region *region);
void release_arguments(Region *region);

#endif
