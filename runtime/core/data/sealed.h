/* Data is sealed if each pointer in it is attached to sealed data in the runtime's own memory. A
 * kernel that follows only such pointers cannot reach the host. Everything needs the device's lock.
 */
#ifndef CORE_DATA_SEALED_H
#define CORE_DATA_SEALED_H

#include "core/data/present.h"

/* A kernel may come to the mapping without naming it. */
void note_target(Mapping *mapping);

/* One more or one fewer of its pointers is attached, to null or to such a target. */
void count_attached(Mapping *holder, int change);

bool has_pointers(const char *layout);

/* Whether some pointer in it is not attached. */
bool is_loose(Mapping *mapping);

#endif
