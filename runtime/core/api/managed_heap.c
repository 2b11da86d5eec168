/* The heap of -gpu=managed. One pool serves every device. Its mutex is never held with a device's.
 */
#include "core/devices/managed.h"
#include "core/queues/waits.h"
#include "core/tools/callbacks.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static Pool pool = {.kind = MEMORY_MANAGED};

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

/* Any kernel may use managed memory, and programs count on the wait that cudaFree would make. */
static void await_queues(void) {
  for (int number = 0; number < device_count() && !has_failed && !is_in_callback; number++) {
    Device *device = device_numbered(number);
    hold_device(device);
    bool is_in_use = device->sync && has_other_work(device->sync);
    unlock_device(device);
    if (!is_in_use) continue;
    lock_device(device);
    drain_device(device);
    unlock_device(device);
    restore_selection();
  }
}

void acc2gpu_managed_free(void *memory) {
  Block *block = block_of(memory);
  if (!block) {
    free(memory);
    return;
  }
  await_queues();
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
  await_queues();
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
