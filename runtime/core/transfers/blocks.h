/* The memory that data and its copies need. Everything here needs the device's lock. */
#ifndef CORE_TRANSFERS_BLOCKS_H
#define CORE_TRANSFERS_BLOCKS_H

#include "core/queues/backlog.h"

/* Memory from the device's pools, or a stop with a message. `try_device_block` gives null. */
Block *try_device_block(Device *device, size_t bytes, size_t skew, const char *name);
Block *take_device_block(Device *device, size_t bytes, size_t skew, const char *name);
Block *take_staging(Device *device, size_t bytes);

#endif
