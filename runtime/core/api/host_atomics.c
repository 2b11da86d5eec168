/* One lock for host code's atomic constructs, unless OpenMP does them all. A construct's operand
 * may call a function that has another, so the thread that holds the lock can take it again. */
#include "core/data/module.h"
#include "core/support/public.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

static atomic_bool is_held;
static _Thread_local int depth;
static _Thread_local bool is_holder;

void acc2gpu_begin_atomic(void) {
  if (depth++ || !(is_holder = some_module_locks_atomics())) return;
  while (atomic_exchange_explicit(&is_held, true, memory_order_acquire)) sched_yield();
}

void acc2gpu_end_atomic(void) {
  if (!--depth && is_holder) atomic_store_explicit(&is_held, false, memory_order_release);
}
