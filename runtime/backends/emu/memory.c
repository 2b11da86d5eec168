/* Device memory is host memory that the emulator keeps apart. Two trees describe it: what has been
 * allocated, and what kernels may use. The core pools device memory, so of that only the claimed
 * parts are usable. */
#include "backends/emu/memory.h"

#include "acc2gpu/platform_emu_calls.h"
#include "backends/emu/devices.h"
#include "backends/emu/limits.h"
#include <search.h>
#include <stdlib.h>
#include <string.h>

/* Present when the program is linked with AddressSanitizer, which then bounds device memory. */
__attribute__((weak)) void __asan_poison_memory_region(const volatile void *low, size_t bytes);
__attribute__((weak)) void __asan_unpoison_memory_region(const volatile void *low, size_t bytes);

static void *allocations, *usable;
static size_t allocated_bytes[EMU_DEVICE_COUNT];

/* Ranges that overlap compare equal, so one byte finds the range that holds it. */
static int compare_ranges(const void *left, const void *right) {
  const EmuRange *a = left, *b = right;
  return a->high <= b->low ? -1 : a->low >= b->high;
}

static EmuRange *find_range(void **tree, uintptr_t address) {
  EmuRange **node = tfind(&(EmuRange){.low = address, .high = address + 1}, tree, compare_ranges);
  return node ? *node : NULL;
}

static void remove_range(void **tree, uintptr_t address) {
  EmuRange *range = find_range(tree, address);
  if (!range) return;
  tdelete(range, tree, compare_ranges);
  free(range);
}

static void add_range(void **tree, EmuRange range) {
  if (range.low == range.high) return;
  EmuRange *copy = allocate_zeroed(1, sizeof *copy);
  *copy = range;
  if (!tsearch(copy, tree, compare_ranges)) fail("out of host memory");
}

Status emu_free_memory(size_t *bytes) {
  emu_lock();
  *bytes = emu_settings.memory - allocated_bytes[emu_selected_device] - emu_reserved_bytes();
  emu_unlock();
  return EMU_SUCCESS;
}

static void record_allocation(MemoryKind kind, void *memory, size_t bytes) {
  EmuRange range = {(uintptr_t)memory, (uintptr_t)memory + bytes, kind, EMU_EVERY_DEVICE, NULL};
  if (kind == MEMORY_DEVICE) {
    range.device = emu_selected_device;
    allocated_bytes[range.device] += bytes;
    if (__asan_poison_memory_region) __asan_poison_memory_region(memory, bytes);
  } else {
    add_range(&usable, range);
  }
  add_range(&allocations, range);
}

Status emu_allocate(MemoryKind kind, size_t bytes, void **memory) {
  if (!bytes) bytes = 1;
  emu_lock();
  size_t room = SIZE_MAX;
  if (kind == MEMORY_DEVICE) emu_free_memory(&room);
  if (bytes <= room && posix_memalign(memory, 256, bytes) == 0)
    record_allocation(kind, *memory, bytes);
  else
    *memory = NULL;
  emu_unlock();
  return EMU_SUCCESS;
}

Status emu_release(MemoryKind kind, void *memory) {
  emu_lock();
  const EmuRange *range = find_range(&allocations, (uintptr_t)memory);
  bool is_allocated = range && range->low == (uintptr_t)memory && range->kind == kind;
  if (is_allocated) {
    if (kind == MEMORY_DEVICE) allocated_bytes[range->device] -= range->high - range->low;
    for (EmuRange **part; (part = tfind(range, &usable, compare_ranges));)
      remove_range(&usable, (*part)->low);
    remove_range(&allocations, (uintptr_t)memory);
    free(memory);
  }
  emu_unlock();
  return is_allocated ? EMU_SUCCESS : EMU_NOT_ALLOCATED;
}

MemoryKind emu_kind_of(const void *address) {
  emu_lock();
  const EmuRange *range = find_range(&allocations, (uintptr_t)address);
  MemoryKind kind = range ? range->kind : MEMORY_PAGEABLE;
  emu_unlock();
  return kind;
}

void emu_claim(void *device, size_t bytes, const char *name) {
  uintptr_t low = (uintptr_t)device;
  emu_lock();
  const EmuRange *owner = find_range(&allocations, low);
  if (owner && owner->kind == MEMORY_DEVICE) {
    add_range(&usable, (EmuRange){low, low + bytes, MEMORY_DEVICE, owner->device, name});
    if (__asan_unpoison_memory_region) __asan_unpoison_memory_region(device, bytes);
    memset(device, EMU_POISON, bytes);
  }
  emu_unlock();
}

void emu_disclaim(void *device, size_t bytes) {
  emu_lock();
  if (bytes && emu_kind_of(device) == MEMORY_DEVICE) {
    remove_range(&usable, (uintptr_t)device);
    if (__asan_poison_memory_region) __asan_poison_memory_region(device, bytes);
  }
  emu_unlock();
}

void acc2gpu_emu_add_variables(const char *low, const char *high) {
  emu_lock();
  add_range(&usable,
            (EmuRange){(uintptr_t)low, (uintptr_t)high, MEMORY_PAGEABLE, EMU_EVERY_DEVICE, NULL});
  emu_unlock();
}

const EmuRange *emu_usable_range(uintptr_t address) { return find_range(&usable, address); }

typedef struct NearestSearch {
  uintptr_t address, distance;
  const EmuRange *found;
} NearestSearch;

static void consider_range(const void *node, VISIT visit, void *context) {
  (void)visit;
  const EmuRange *range = *(EmuRange *const *)node;
  NearestSearch *search = context;
  uintptr_t distance = search->address < range->low    ? range->low - search->address
                       : search->address < range->high ? 0
                                                       : search->address - range->high;
  if (!range->name || distance >= search->distance) return;
  search->distance = distance;
  search->found = range;
}

const EmuRange *emu_nearest_named_range(uintptr_t address) {
  /* Outside device memory, only a near miss says anything about a variable. */
  bool is_on_device = emu_kind_of((void *)address) == MEMORY_DEVICE;
  NearestSearch search = {address, is_on_device ? UINTPTR_MAX : 64, NULL};
  twalk_r(usable, consider_range, &search);
  return search.found;
}
