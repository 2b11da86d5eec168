/* ACC2GPU_VERIFY: a region runs on the device, and then on the host from the same starting values.
 * The host version works in place, so host memory is lent to it and restored afterwards. */
#ifndef CORE_REGIONS_VERIFY_H
#define CORE_REGIONS_VERIFY_H

#include "core/regions/region.h"

typedef struct Verification Verification;

/* With the device's lock. Null for a region that cannot be checked. */
Verification *verify_before_launch(const Region *region);
void verify_after_launch(Verification *verification, const Region *region);

/* Once the region is over as far as the device is concerned. The second reports, and frees. */
void verify_before_host(Verification *verification);
void verify_after_host(Verification *verification);

/* A group has no host version. It is rehearsed instead: it runs and is undone, and what it left is
 * compared with what its statements then leave. Both need the device's lock. */
void undo_rehearsal(Verification *verification, const Region *region);
void verify_rehearsal(Queue *queue);
bool is_rehearsed(const char *function);

/* Notes, once for each region, that the one in progress is not checked. */
void verify_skip(const char *why);

/* Sums up, and makes the exit status nonzero if any region differed. */
void verify_process_end(void);

#endif
