#include "backends/emu/limits.h"

#include "backends/emu/devices.h"
#include "core/support/range.h"

static const size_t defaults[] = {[LIMIT_STACK] = 1 << 10, [LIMIT_HEAP] = 8 << 20};
static const size_t copies[] = {
    [LIMIT_STACK] = (size_t)EMU_MULTIPROCESSORS * EMU_THREADS_PER_MULTIPROCESSOR, [LIMIT_HEAP] = 1};
enum { DEEPEST_STACK = 512 << 10 };

static struct {
  size_t limits[2]; /* Zero for the default. */
  size_t heap_in_use;
  bool has_used_heap;
} states[EMU_DEVICE_COUNT];

static size_t limit_of(int device, Limit limit) {
  return states[device].limits[limit] ? states[device].limits[limit] : defaults[limit];
}

static size_t reserved_for(Limit limit, size_t bytes) {
  return (larger(bytes, defaults[limit]) - defaults[limit]) * copies[limit];
}

size_t emu_reserved_bytes(void) {
  return reserved_for(LIMIT_STACK, limit_of(emu_selected_device, LIMIT_STACK)) +
         reserved_for(LIMIT_HEAP, limit_of(emu_selected_device, LIMIT_HEAP));
}

size_t emu_get_limit(Limit limit) {
  emu_lock();
  size_t bytes = limit_of(emu_selected_device, limit);
  emu_unlock();
  return bytes;
}

bool emu_set_limit(Limit limit, size_t bytes) {
  size_t room;
  emu_lock();
  backend.free_memory(&room);
  room += reserved_for(limit, limit_of(emu_selected_device, limit));
  bool is_allowed =
      limit == LIMIT_STACK ? bytes <= DEEPEST_STACK : !states[emu_selected_device].has_used_heap;
  is_allowed = is_allowed && reserved_for(limit, bytes) <= room;
  if (is_allowed) states[emu_selected_device].limits[limit] = bytes;
  emu_unlock();
  return is_allowed;
}

bool emu_take_heap(int device, size_t bytes) {
  states[device].has_used_heap = true;
  if (bytes > limit_of(device, LIMIT_HEAP) - states[device].heap_in_use) return false;
  states[device].heap_in_use += bytes;
  return true;
}

void emu_give_heap(int device, size_t bytes) { states[device].heap_in_use -= bytes; }
