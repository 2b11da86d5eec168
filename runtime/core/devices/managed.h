/* The heap of a program built with -gpu=managed: memory that the host and the device share. Without
 * a GPU these are the C library's functions. `free` and `realloc` take its pointers too. */
#ifndef CORE_DEVICES_MANAGED_H
#define CORE_DEVICES_MANAGED_H

#include "core/devices/backend.h"

/* Under -gpu=mem:unified, all of the host's memory counts as managed. */
bool has_unified_memory(void);
MemoryKind kind_for_kernels(const void *address);

#pragma GCC visibility push(default)
void *acc2gpu_managed_malloc(size_t bytes);
void *acc2gpu_managed_calloc(size_t count, size_t size);
void *acc2gpu_managed_realloc(void *memory, size_t bytes);
void *acc2gpu_managed_aligned_alloc(size_t alignment, size_t bytes);
int acc2gpu_managed_posix_memalign(void **memory, size_t alignment, size_t bytes);
void acc2gpu_managed_free(void *memory);
#pragma GCC visibility pop

#endif
