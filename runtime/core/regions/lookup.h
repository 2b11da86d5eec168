/* Which present data an argument stands for. The device's lock is held. */
#ifndef CORE_REGIONS_LOOKUP_H
#define CORE_REGIONS_LOOKUP_H

#include "core/regions/region.h"

/* The usual case, which needs no search: one mapping holds all that the region can reach. */
Mapping *plain_mapping(const Region *region, const acc2gpu_argument *argument);

/* Sets `mapping` if any is present, and `pieces` if there are several. */
void look_up(const Region *region, Binding *binding);

/* Where the region reaches beyond what look_up found, maps the rest for it or stops the program.
 * Returns whether it mapped anything. */
bool complete_reach(const Region *region, Binding *binding);

/* Whether a mapping holds part of the first element of a reach, and part of the last. */
bool holds_ends(const Mapping *mapping, Range reach, size_t element_size);

_Noreturn void fail_beyond(const char *name, const acc2gpu_section *reach, Range bytes,
                           const Mapping *mapping);

#endif
