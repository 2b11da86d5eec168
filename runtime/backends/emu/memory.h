/* The emulator's memory, and the record of which addresses kernels may touch. */
#ifndef EMU_MEMORY_H
#define EMU_MEMORY_H

#include "core/devices/backend.h"
#include <stdint.h>

/* Fills memory that nothing has written. It reads as NaN, as -1 or as a wild pointer. */
enum { EMU_POISON = 0xff };

enum { EMU_EVERY_DEVICE = -1 };

typedef struct EmuRange {
  uintptr_t low, high;
  MemoryKind kind;
  int device;
  const char *name; /* The variable's, or null. */
} EmuRange;

Status emu_free_memory(size_t *bytes);
Status emu_allocate(MemoryKind kind, size_t bytes, void **memory);
Status emu_release(MemoryKind kind, void *memory);
MemoryKind emu_kind_of(const void *address);
void emu_claim(void *device, size_t bytes, const char *name);
void emu_disclaim(void *device, size_t bytes);

/* These two need the lock, and give null if there is no such range. */
const EmuRange *emu_usable_range(uintptr_t address);
const EmuRange *emu_nearest_named_range(uintptr_t address);

#endif
