#include "core/devices/managed.h"

/* The link of such a program defines it. */
extern const char acc2gpu_unified_memory __attribute__((weak, visibility("default")));

bool has_unified_memory(void) { return &acc2gpu_unified_memory != NULL; }

MemoryKind kind_for_kernels(const void *address) {
  MemoryKind kind = backend.kind_of(address);
  return kind != MEMORY_DEVICE && address && has_unified_memory() ? MEMORY_MANAGED : kind;
}
