/* Kernels reach a variable through one address, so data that is present in separate pieces is
 * copied into one block for the region, its window, and back. The device's lock is held. */
#ifndef CORE_REGIONS_WINDOWS_H
#define CORE_REGIONS_WINDOWS_H

#include "core/regions/region.h"

/* Gives addresses to the bindings that have `pieces`, and to all that share bytes with those.
 * False if there are none. */
bool place_windows(Region *region);

void gather_pieces(Region *region);
void scatter_pieces(const Region *region);

#endif
