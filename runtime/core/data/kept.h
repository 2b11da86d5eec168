/* Generated code describes a directive on the stack of a function that has returned by the time
 * that the construct ends. */
#ifndef CORE_DATA_KEPT_H
#define CORE_DATA_KEPT_H

#include "core/support/public.h"

/* A copy in one block for `free`, with the data clauses but not the waits, arguments and links. */
acc2gpu_directive *keep_directive(const acc2gpu_directive *directive);

#endif
