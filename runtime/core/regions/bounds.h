#ifndef CORE_REGIONS_BOUNDS_H
#define CORE_REGIONS_BOUNDS_H

#include "core/regions/region.h"

/* Says once for a mapping that a loop's bound in it is not the host's, unless a region wrote it. */
void warn_of_stale_bound(Mapping *mapping, const char *name);

/* The same for the bounds in a region's data. After the launch the mirror knows what the launcher
 * read, so nothing waits for the device. */
void check_loop_bounds(const Region *region);

#endif
