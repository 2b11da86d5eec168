/* Turns a compute region's variables into what its kernels need. The device's lock is held. */
#ifndef CORE_REGIONS_ARGUMENTS_H
#define CORE_REGIONS_ARGUMENTS_H

#include "core/regions/region.h"

void bind_arguments(Region *region);
void release_arguments(Region *region);

#endif
