/* Makes a kernel, and finds what must hold at run time for it to be chosen. */
#ifndef SCHEDULE_KERNELS_VARIANTS_H
#define SCHEDULE_KERNELS_VARIANTS_H

#include "schedule/code/code.h"

/* Whether the launcher can count a nest's iterations before it launches these statements. */
bool knows_trips(const Context *context, const Nest *nest, StmtList statements);

/* A kernel with its code planned and its parameters listed. */
Kernel *new_kernel(const Context *context, const CodeRequest *request);
/* The same for a nest, with each iteration in one thread. */
Kernel *one_thread_each(const Context *context, const Nest *nest);

/* With what its unproved loops need in order to be independent. */
Variant variant_of(const Context *context, Kernel *kernel);
/* The same, for when none of these pairs overlap either. */
Variant tuned_variant(const Context *context, Kernel *kernel, VariablePairList overlaps);

static inline bool has_checks(Variant variant) {
  return variant.conditions.count || variant.disjoint.count;
}

#endif
