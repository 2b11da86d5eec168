/* The memory that the platform sets aside for kernels' stacks and for their malloc. The device's
 * lock is held. */
#ifndef CORE_DEVICES_RESERVES_H
#define CORE_DEVICES_RESERVES_H

#include "core/devices/device.h"

/* Before every launcher: the heap cannot grow once a kernel has used it. */
void size_heap(Device *device, bool is_used);

/* How many threads the heap has room for, if each holds `bytes`. Negative bytes are not known. */
size_t threads_in_heap(const Device *device, long bytes);

/* Before each kernel. `demands` are its region's. */
void size_stack(Device *device, unsigned demands);

/* Gives back what deep stacks have taken, until a kernel needs them again. False if nothing. */
bool shrink_stack(Device *device);

#endif
