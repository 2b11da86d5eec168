/* Data is sealed if each pointer in it is attached to sealed data in the runtime's own memory. A
 * kernel that follows only such pointers cannot reach the host. Everything needs the device's lock.
 */
#ifndef CORE_DATA_SEALED_H
#define CORE_DATA_SEALED_H

#include "core/regions/arguments.h"

/* A kernel may come to the mapping without naming it. */
void note_target(Mapping *mapping);

/* One more or one fewer of its pointers is attached, to null or to such a target. */
void count_attached(Mapping *holder, int change);

/* Before the mapping is removed. */
void forget_target(const Mapping *mapping);

bool follows_only_sealed(const Region *region);

#endif
