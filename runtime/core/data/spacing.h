/* The rows of a `T **` are often evenly spaced on the device, since a clause packs those that it
 * creates. Kernels can then compute a row's address. Everything needs the device's lock. */
#ifndef CORE_DATA_SPACING_H
#define CORE_DATA_SPACING_H

#include "core/transfers/mirror.h"

typedef struct {
  Watch watch;     /* On the table. It comes first, so that each watch is its Spacing. */
  long pitch;      /* In bytes; 0 unless all rows lie in one block, evenly spaced and ascending. */
  uintptr_t first; /* The table's first pointer. */
  Range rows;
} Spacing;

/* Of the table that lies in these device bytes, as the device has it. Null if they are not data
 * that a clause has mapped. */
const Spacing *spacing_of(Queue *queue, Range table);

#endif
