/* What the translator cannot see of a program, and that would let it tell when regions end. */
#ifndef CORE_QUEUES_LINKAGE_H
#define CORE_QUEUES_LINKAGE_H

#include "core/support/public.h"
#include <stdbool.h>

/* Whether the linker or loader has put other code in the place of a function that batches call. */
bool has_replaced_function(const acc2gpu_module *module);

/* Whether the module's library, or the executable, may jump out of a signal handler. */
bool may_jump_from_handler(const acc2gpu_module *module);

#endif
