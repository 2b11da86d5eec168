/* Memory of one kind, kept for reuse because the platform's allocator is slow and synchronizes.
 * The caller does the locking, and gives a block back only when no queued work uses it. */
#ifndef CORE_DEVICES_POOL_H
#define CORE_DEVICES_POOL_H

#include "core/devices/backend.h"
#include "core/support/tree.h"
#include "core/tools/events.h"

enum { POOL_ALIGNMENT = 256 };

typedef struct Block {
  Node node; /* By address while in use, by size while idle. */
  char *start;
  size_t size;
  struct Block *before, *after; /* Its neighbours in one allocation of the backend's. */

  char *data; /* What was asked for. */
  size_t bytes;
  size_t users; /* Zero while idle. */
  bool owned_by_program;
  unsigned exposure; /* See exposure.h. */
} Block;

typedef struct Pool {
  MemoryKind kind;
  bool exact;            /* Keep nothing, and pad nothing. */
  const Origin *watched; /* If not null, tools hear of its blocks. */
  Tree used, idle;
  size_t used_bytes, idle_bytes, peak_bytes;
  Block *spare;
} Pool;

/* A block with one user, whose data starts `skew` bytes past an aligned address; null if the
 * platform has no room even after the pool has returned what it does not use. */
Block *pool_take(Pool *pool, size_t bytes, size_t skew, const char *name);

/* Drops one user. */
void pool_give(Pool *pool, Block *block);

/* The block in use whose data holds `address`, or null. */
Block *pool_find(const Pool *pool, const void *address);

/* Returns every wholly idle allocation to the platform. */
void pool_trim(Pool *pool);

#endif
