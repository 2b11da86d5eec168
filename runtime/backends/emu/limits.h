/* The stack and heap limits, with CUDA's defaults and rules. A thread's stack is deep whatever its
 * limit says, but what is reserved beyond the defaults is missing from the device's memory. */
#ifndef EMU_LIMITS_H
#define EMU_LIMITS_H

#include "core/devices/backend.h"

size_t emu_get_limit(Limit limit);
bool emu_set_limit(Limit limit, size_t bytes);
size_t emu_reserved_bytes(void); /* Needs the lock. */

/* For running threads. The first is false if there is no room. */
bool emu_take_heap(int device, size_t bytes);
void emu_give_heap(int device, size_t bytes);

#endif
