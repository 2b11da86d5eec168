/* The pointers that a region loads from its data and follows, as in s.p[i] or rows[i][j]. One that
 * no clause has attached is attached for the region, to data that is found or copied as for any
 * pointer in no clause. The device's lock is held. */
#ifndef CORE_REGIONS_LINKS_H
#define CORE_REGIONS_LINKS_H

#include "core/regions/region.h"

/* Comes after the arguments' look-ups. May add bindings and implicit clauses. */
void find_links(Region *region);

/* Comes when the bindings have their addresses. */
void attach_links(Region *region);
void detach_links(const Region *region);

#endif
