/* Who can reach a block of device memory without the runtime's knowing. mirror.h marks them. */
#ifndef CORE_TRANSFERS_EXPOSURE_H
#define CORE_TRANSFERS_EXPOSURE_H

#include "core/devices/device.h"

/* Who else may write to a block, as a set. */
enum {
  BLOCK_POINTED_TO = 1,     /* A kernel, through a pointer that it loads. */
  BLOCK_SEEN = 2,           /* Any code, since the program has its address. */
  BLOCK_HOLDS_POINTERS = 4, /* Whoever has its address can learn those of other blocks. */
  BLOCK_UNMIRRORED = 8      /* Something that does not tell us. */
};

static inline bool is_known_to_program(const Mirror *mirror, const Block *block) {
  return block->owned_by_program || block->exposure & BLOCK_SEEN ||
         (block->exposure & BLOCK_POINTED_TO && mirror->has_seen_pointers);
}

static inline bool is_ours_alone(const Device *device, const Block *block) {
  return !is_known_to_program(&device->mirror, block) && !(block->exposure & BLOCK_UNMIRRORED);
}

#endif
