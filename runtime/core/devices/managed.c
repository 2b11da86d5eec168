/* One pool serves every device. Its mutex is never held with a device's. */
#include "core/devices/managed.h"

#include "core/devices/device.h"
#include "core/support/range.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static Pool pool = {.kind = MEMORY_MANAGED};

/* The link of such a program defines it. */
extern const char acc2gpu_unified_memory __attribute__((weak, visibility("default")));

bool has_unified_memory(void) { return &acc2gpu_unified_memory != NULL; }

MemoryKind kind_for_kernels(const void *address) {
  MemoryKind kind = backend.kind_of(address);
  return kind != MEMORY_DEVICE && address && has_unified_memory() ? MEMORY_MANAGED : kind;
}

/* An address beyond the pool's alignment lies inside a larger block. */
void *acc2gpu_managed_aligned_alloc(size_t alignment, size_t bytes) {
  if (!device_count()) return aligned_alloc(alignment, bytes);
  if (!alignment || alignment & (alignment - 1)) {
    errno = EINVAL;
    return NULL;
  }
  size_t padded = bytes + (alignment > POOL_ALIGNMENT ? alignment : 0);
  pthread_mutex_lock(&mutex);
  Block *block = padded < bytes ? NULL : pool_take(&pool, padded, 0, NULL);
  void *memory = block ? (void *)round_up((uintptr_t)block->data, alignment) : NULL;
  pthread_mutex_unlock(&mutex);
  if (!memory) errno = ENOMEM;
  return memory;
}

void *acc2gpu_managed_malloc(size_t bytes) {
  return device_count() ? acc2gpu_managed_aligned_alloc(1, bytes) : malloc(bytes);
}

void *acc2gpu_managed_calloc(size_t count, size_t size) {
  size_t bytes;
  if (!device_count() || __builtin_mul_overflow(count, size, &bytes)) return calloc(count, size);
  void *memory = acc2gpu_managed_malloc(bytes);
  return memory ? memset(memory, 0, bytes) : NULL;
}

int acc2gpu_managed_posix_memalign(void **memory, size_t alignment, size_t bytes) {
  if (alignment % sizeof(void *)) return EINVAL;
  void *aligned = acc2gpu_managed_aligned_alloc(alignment, bytes);
  if (!aligned) return errno;
  *memory = aligned;
  return 0;
}

static Block *block_of(const void *memory) {
  pthread_mutex_lock(&mutex);
  Block *block = pool_find(&pool, memory);
  pthread_mutex_unlock(&mutex);
  return block;
}

void acc2gpu_managed_free(void *memory) {
  Block *block = block_of(memory);
  if (!block) {
    free(memory);
    return;
  }
  pthread_mutex_lock(&mutex);
  pool_give(&pool, block);
  pthread_mutex_unlock(&mutex);
}

void *acc2gpu_managed_realloc(void *memory, size_t bytes) {
  if (!memory) return acc2gpu_managed_malloc(bytes);
  const Block *block = block_of(memory);
  if (!block) return realloc(memory, bytes);
  void *moved = acc2gpu_managed_malloc(bytes);
  if (!moved) return NULL;
  memcpy(moved, memory, smaller(bytes, block->data + block->bytes - (char *)memory));
  acc2gpu_managed_free(memory);
  return moved;
}

/* The names that the linker's --wrap option calls. */
#define WRAP(name)                                                                                 \
  __attribute__((                                                                                  \
      visibility("default"),                                                                       \
      alias("acc2gpu_managed_" #name))) __typeof__(acc2gpu_managed_##name) __wrap_##name

WRAP(malloc);
WRAP(calloc);
WRAP(realloc);
WRAP(aligned_alloc);
WRAP(posix_memalign);
WRAP(free);
