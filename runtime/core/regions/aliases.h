#ifndef CORE_REGIONS_ALIASES_H
#define CORE_REGIONS_ALIASES_H

#include "core/regions/region.h"

/* Stops the program if a pointer leads to a scalar that the kernels take to have only its name, and
 * either is written. It follows the look-ups, and the planning of implicit copies. */
void refuse_aliased_scalars(const Region *region);

#endif
