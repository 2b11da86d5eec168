/* The platform reserves a stack for every thread that the device can hold, whatever the grid, so
 * 64 KiB takes 17 GB of an H100. Only a kernel that recurses is worth that. */
#include "core/devices/reserves.h"

#include "core/devices/settings.h"
#include "core/support/range.h"

enum {
  ALLOCATOR_STACK = 8 << 10, /* The device compiler does not know what malloc takes. */
  DEEPEST_STACK = 128 << 10,
  STACK_SHARE = 3, /* Of the free memory, one part in this many. */
  HEAP_SHARE = 16,
  UNKNOWN_BYTES = 16 << 10,
  HEAP_MARGIN = 4 /* For the allocator's rounding and gaps. */
};

static const size_t largest_heap = (size_t)4 << 30;

static size_t free_bytes(void) {
  size_t bytes;
  check_status(backend.free_memory(&bytes), "measuring free memory");
  return bytes;
}

static void set_as_asked(Limit limit, size_t bytes, const char *variable) {
  if (backend.get_limit(limit) && !backend.set_limit(limit, bytes))
    fail("the device cannot reserve the %zu bytes that %s asks for", bytes, variable);
}

/* The program may have raised the limit itself. */
static void raise_limit(Limit limit, size_t bytes) {
  size_t present = backend.get_limit(limit);
  while (present && bytes > present && !backend.set_limit(limit, bytes)) bytes /= 2;
}

void size_heap(Device *device, bool is_used) {
  Reserves *reserves = &device->reserves;
  if (reserves->heap || !(settings.heap_bytes || is_used)) return;
  size_t wanted = settings.heap_bytes;
  if (wanted)
    set_as_asked(LIMIT_HEAP, wanted, settings.heap_variable);
  else
    raise_limit(LIMIT_HEAP, wanted = smaller(free_bytes() / HEAP_SHARE, largest_heap));
  reserves->heap = backend.get_limit(LIMIT_HEAP);
  if (!reserves->heap) reserves->heap = larger(wanted, 1);
}

size_t threads_in_heap(const Device *device, long bytes) {
  size_t each = bytes < 0 ? UNKNOWN_BYTES : larger((size_t)bytes, 1);
  return larger(device->reserves.heap / HEAP_MARGIN / each, 1);
}

void size_stack(Device *device, unsigned demands) {
  Reserves *reserves = &device->reserves;
  if (settings.stack_bytes) {
    if (!reserves->has_asked_stack)
      set_as_asked(LIMIT_STACK, settings.stack_bytes, settings.stack_variable);
    reserves->has_asked_stack = true;
    return;
  }
  demands &= (ACC2GPU_RECURSES | ACC2GPU_USES_HEAP) & ~reserves->met;
  if (!demands) return;
  if (!reserves->met) reserves->first_stack = backend.get_limit(LIMIT_STACK);
  reserves->met |= demands;
  size_t bytes = ALLOCATOR_STACK;
  if (demands & ACC2GPU_RECURSES) {
    size_t threads =
        (size_t)device->facts.multiprocessors * device->facts.threads_per_multiprocessor;
    size_t share = free_bytes() / STACK_SHARE / threads / 1024 * 1024;
    bytes = larger(bytes, smaller(share, DEEPEST_STACK));
  }
  raise_limit(LIMIT_STACK, bytes);
}

bool shrink_stack(Device *device) {
  Reserves *reserves = &device->reserves;
  if (!reserves->met || !reserves->first_stack) return false;
  reserves->met = 0;
  return backend.set_limit(LIMIT_STACK, reserves->first_stack);
}
