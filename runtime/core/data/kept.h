/* Generated code describes a directive on the stack of a function that has returned by the time
 * that the construct ends. */
#ifndef CORE_DATA_KEPT_H
#define CORE_DATA_KEPT_H

#include "core/support/public.h"

typedef struct Kept {
  acc2gpu_directive directive; /* First, so that freeing it frees all. */
  struct Kept *outer;          /* For the caller. */
  acc2gpu_data data[];         /* Their inner dimensions follow. */
} Kept;

/* A copy in one block, with the data clauses but without the waits, arguments and links. */
Kept *keep_directive(const acc2gpu_directive *directive);

#endif
