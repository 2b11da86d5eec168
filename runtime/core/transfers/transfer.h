/* Copies between the host and a device, in a queue's order. Everything needs the device's lock. */
#ifndef CORE_TRANSFERS_TRANSFER_H
#define CORE_TRANSFERS_TRANSFER_H

#include "core/transfers/blocks.h"

typedef struct Transfer {
  Direction direction;
  Rows host;
  char *device;
  size_t device_pitch;
  const char *name; /* For the reports, which leave out a transfer that has none. */
  bool immediate;   /* Be done with the host's memory on return, even if it is pinned. */
} Transfer;

static inline Transfer plain_transfer(Direction direction, const volatile void *host,
                                      const void *device, size_t bytes, const char *name) {
  return (Transfer){.direction = direction,
                    .host = {.first = (char *)host, .width = bytes, .count = 1},
                    .device = (char *)device,
                    .name = name};
}

/* An upload takes the values that earlier downloads leave in the host's memory. A download has
 * arrived when the queue has been waited for. An upload with an `original` is one run, and fills
 * it.
 */
void transfer(Queue *queue, const Transfer *whole);

/* Immediate transfers of the runtime's own. */
void fetch(Queue *queue, void *host, const void *device, size_t bytes);
void store(Queue *queue, void *device, const void *host, size_t bytes);

/* The device's value of a few bytes, in the queue's order, from the mirror if that has them. */
void load(Queue *queue, void *host, const void *device, size_t bytes, bool is_for_kernel);

void copy_on_device(Queue *queue, void *to, const void *from, size_t bytes);
void zero_on_device(Queue *queue, void *device, size_t bytes);

#endif
