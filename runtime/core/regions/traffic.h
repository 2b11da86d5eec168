/* For the profile: the least that a kernel moves to and from device memory, if it touches all the
 * data that its arguments lead to. The device's lock is held. */
#ifndef CORE_REGIONS_TRAFFIC_H
#define CORE_REGIONS_TRAFFIC_H

#include "core/regions/region.h"
#include "core/reports/observe.h"

Traffic estimate_traffic(const Region *region, const acc2gpu_kernel *kernel);

#endif
