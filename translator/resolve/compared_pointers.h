/* Pointers that a region only compares with another, or subtracts, such as the end of an array. */
#ifndef RESOLVE_COMPARED_POINTERS_H
#define RESOLVE_COMPARED_POINTERS_H

#include "resolve/data_use.h"

/* Sets `compared_with` in the region's captures. */
void pair_compared_pointers(Arena *arena, const Region *region);

/* Pointers that it also follows cannot be moved, so their data must lie in one block. Sets
 * `kept_with`. */
void pair_followed_pointers(Arena *arena, const Region *region, CaptureUse *uses);
/* Adds a link for each member that is only compared with another of its struct, as `v.end` is with
 * `v.begin`, or with one of the region's pointers. */
void link_compared_members(Arena *arena, const Region *region, LinkList *links);

#endif
