/* The scalars on the device whose values a region's launcher knows. One that it has set is stored
 * only when a kernel names it, so a sum that starts from zero costs no copy. */
#ifndef CORE_REGIONS_KNOWN_H
#define CORE_REGIONS_KNOWN_H

#include "core/queues/queue.h"

enum { MOST_KNOWN = 16, LARGEST_KNOWN = 16 };

typedef struct Known {
  int count;
  struct KnownValue {
    void *device;
    size_t bytes;
    bool is_stored, is_taken;
    char value[LARGEST_KNOWN];
  } values[MOST_KNOWN];
} Known;

void set_known(Known *known, Queue *queue, void *device, const void *value, size_t bytes,
               bool is_stored);
bool read_known(const Known *known, void *host, const void *device, size_t bytes);
/* The same, for a total of the next kernel, which then needs no store for it. */
bool take_known(Known *known, void *host, const void *device, size_t bytes);
/* Before a kernel: stores those that it names, and forgets those that it may change. */
void hand_over_known(Known *known, Queue *queue, const acc2gpu_kernel *kernel);
void store_known(Known *known, Queue *queue);

#endif
