/* What a region's kernels reach, for the mirror and for batches. The device's lock is held. */
#ifndef CORE_REGIONS_LOADS_H
#define CORE_REGIONS_LOADS_H

#include "core/regions/region.h"

/* Before the launcher runs. */
void note_arguments(Region *region);

/* Whether its kernels, so far and the next, may print, or use host memory other than a result's. */
bool may_reach_host(const Region *region);

/* Before a kernel that may touch any of the region's data. */
void catch_up_with_region(const Region *region);

/* After each of its kernels is queued. */
void note_kernel(Region *region);

#endif
