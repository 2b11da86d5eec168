/* The compiler calls these hooks before each access (see platform_emu_checks.h). A kernel may touch
 * its thread's stack, usable ranges of its device, shared memory and the program's constants.
 * Nearly every instruction stays within one array, so each remembers the area that it last used. */
#include "backends/emu/access.h"

#include "backends/emu/devices.h"
#include "backends/emu/limits.h"
#include "backends/emu/location.h"
#include "backends/emu/memory.h"
#include "backends/emu/shared.h"
#include "backends/emu/threads.h"
#include "core/devices/device.h"
#include "core/devices/managed.h"
#include "core/support/readable.h"
#include <link.h>
#include <stdlib.h>
#include <string.h>

enum { REMEMBERED_AREAS = 256, HOST_AREA_BYTES = 4096 };

/* Atomic and volatile accesses are meant to meet others, so they race only as reads do. */
typedef enum AccessKind { ACCESS_READ, ACCESS_WRITE, ACCESS_SYNCHRONIZING } AccessKind;

static Area remembered[REMEMBERED_AREAS];
static int running_device;

void emu_begin_checks(int device) {
  running_device = device;
  memset(remembered, 0, sizeof remembered);
}

static bool holds(const Area *area, uintptr_t address, size_t bytes) {
  return address >= area->low && address < area->high && bytes <= area->high - address;
}

typedef struct SegmentSearch {
  uintptr_t address;
  AccessKind kind;
  Area found;
} SegmentSearch;

static Area segment_area(const struct dl_phdr_info *module, const ElfW(Phdr) * segment,
                         const SegmentSearch *search) {
  uintptr_t locals = (uintptr_t)module->dlpi_tls_data, low = module->dlpi_addr + segment->p_vaddr;
  if (segment->p_type == PT_TLS && locals && search->address - locals < segment->p_memsz)
    return emu_static_shared_area(module->dlpi_tls_modid, locals, segment->p_memsz);
  bool is_constant =
      segment->p_type == PT_GNU_RELRO || (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W));
  if (is_constant && search->kind != ACCESS_WRITE) return (Area){low, low + segment->p_memsz, NULL};
  return (Area){0};
}

static int search_module(struct dl_phdr_info *module, size_t size, void *context) {
  (void)size;
  SegmentSearch *search = context;
  for (int i = 0; i < module->dlpi_phnum; i++) {
    search->found = segment_area(module, &module->dlpi_phdr[i], search);
    if (holds(&search->found, search->address, 1)) return 1;
  }
  return 0;
}

/* The area that holds the address if there is one, else some other. */
static Area find_area(uintptr_t address, AccessKind kind) {
  const EmuRange *range = emu_usable_range(address);
  if (range && (range->device == running_device || range->device == EMU_EVERY_DEVICE))
    return (Area){range->low, range->high, NULL};
  SegmentSearch search = {address, kind, emu_dynamic_shared_area()};
  if (!holds(&search.found, address, 1)) dl_iterate_phdr(search_module, &search);
  if (!holds(&search.found, address, 1) && has_unified_memory() &&
      emu_kind_of((void *)address) != MEMORY_DEVICE &&
      is_readable_on_host(range_at((void *)address, 1)))
    return (Area){address - address % HOST_AREA_BYTES, address + HOST_AREA_BYTES, NULL};
  return search.found;
}

static const char *describe_address(uintptr_t address) {
  const EmuRange *range = emu_usable_range(address);
  if (range && range->device != running_device && range->device != EMU_EVERY_DEVICE)
    return format_text("in the memory of device %d, but runs on device %d", range->device,
                       running_device);
  const EmuRange *near = emu_nearest_named_range(address);
  if (near)
    return format_text("at offset %ld of '%s', outside the %lu bytes that are on the device",
                       (long)(address - near->low), near->name,
                       (unsigned long)(near->high - near->low));
  if (address < 4096) return "through a null pointer";
  if (address + 4096 < 4096) return "through a pointer that was never set on the device";
  if (range || emu_kind_of((void *)address) == MEMORY_DEVICE)
    return "in device memory that is not, or no longer, mapped";
  if (address - emu_dynamic_shared_area().low < EMU_MOST_SHARED_BYTES)
    return "beyond its dynamic shared memory";
  const char *stray = device_numbered(running_device)->stray_pointer;
  if (stray)
    return format_text("at %p, which is not device memory; '%s' points to host memory, so it may "
                       "need a data clause such as copy(%s[0:n])",
                       (void *)address, stray, stray);
  return format_text("at %p, which is not device memory: a host pointer, such as one in a struct "
                     "or a table whose target is in no data clause, or an index far outside a "
                     "mapped section",
                     (void *)address);
}

static void remember_area(Area *area, uintptr_t address, size_t bytes, size_t alignment,
                          AccessKind kind) {
  const char *verb = kind == ACCESS_READ ? "reads" : kind == ACCESS_WRITE ? "writes" : "accesses";
  *area = find_area(address, kind);
  if (!holds(area, address, bytes))
    emu_fault("the kernel %s %zu bytes %s", verb, bytes, describe_address(address));
  if (address % alignment)
    emu_fault("the kernel %s %zu bytes at the misaligned address %p", verb, bytes, (void *)address);
}

int acc2gpu_emu_is_local(const void *address) {
  return (uintptr_t)address - (uintptr_t)emu_running->fiber.stack < EMU_STACK_BYTES;
}

int acc2gpu_emu_is_shared(const void *address) {
  Area area = find_area((uintptr_t)address, ACCESS_READ);
  return area.history && holds(&area, (uintptr_t)address, 1);
}

static Area *area_of_code(const void *code) {
  return &remembered[(uintptr_t)code / 8 % REMEMBERED_AREAS];
}

__attribute__((noinline)) static void check_fully(uintptr_t address, size_t bytes, size_t alignment,
                                                  AccessKind kind, const void *code) {
  if (kind == ACCESS_WRITE && !emu_stores_until_preemption) emu_preempt();
  Area *area = area_of_code(code);
  if (!holds(area, address, bytes) || address % alignment)
    remember_area(area, address, bytes, alignment, kind);
  if (area->history) emu_note_shared_access(area, address, bytes, kind == ACCESS_WRITE, code);
}

/* Launchers are compiled with the kernels, so their host code comes here too. */
__attribute__((noinline)) static void check_on_host(uintptr_t address) {
  if (emu_kind_of((void *)address) == MEMORY_DEVICE)
    fail("the region's launcher uses device memory, which the host cannot reach");
}

__attribute__((always_inline)) static inline void
check_access(const volatile void *pointer, size_t bytes, size_t alignment, AccessKind kind) {
  uintptr_t address = (uintptr_t)pointer;
  const Thread *thread = emu_running;
  if (!thread) check_on_host(address);
  if (!thread || address - (uintptr_t)thread->fiber.stack < EMU_STACK_BYTES) return;
  const void *code = __builtin_return_address(0);
  const Area *area = area_of_code(code);
  bool is_due = kind == ACCESS_WRITE && !--emu_stores_until_preemption;
  if (is_due || !holds(area, address, bytes) || address % alignment || area->history)
    check_fully(address, bytes, alignment, kind, code);
}

#pragma GCC visibility push(default)

/* The compiler uses these where a type promises the alignment, and the ranges elsewhere. */
#define DEFINE_HOOKS(bytes, alignment)                                                             \
  void acc2gpu_emu_read##bytes(void *address) {                                                    \
    check_access(address, bytes, alignment, ACCESS_READ);                                          \
  }                                                                                                \
  void acc2gpu_emu_write##bytes(void *address) {                                                   \
    check_access(address, bytes, alignment, ACCESS_WRITE);                                         \
  }                                                                                                \
  void acc2gpu_emu_volatile##bytes(void *address) {                                                \
    check_access(address, bytes, alignment, ACCESS_SYNCHRONIZING);                                 \
  }

DEFINE_HOOKS(1, 1)
DEFINE_HOOKS(2, 2)
DEFINE_HOOKS(4, 4)
DEFINE_HOOKS(8, 8)
DEFINE_HOOKS(16, 8)

void acc2gpu_emu_read_range(void *address, size_t bytes) {
  check_access(address, bytes, 1, ACCESS_READ);
}

void acc2gpu_emu_write_range(void *address, size_t bytes) {
  check_access(address, bytes, 1, ACCESS_WRITE);
}

void acc2gpu_emu_ignore(void) {}

void *acc2gpu_emu_malloc(size_t bytes) {
  if (!emu_running) return malloc(bytes);
  if (!emu_take_heap(running_device, bytes ? bytes : 1)) return NULL;
  void *memory;
  emu_allocate(MEMORY_MANAGED, bytes, &memory);
  return memory ? memset(memory, EMU_POISON, bytes) : NULL;
}

void acc2gpu_emu_free(void *memory) {
  if (!emu_running || !memory) {
    free(memory);
    return;
  }
  const EmuRange *range = emu_usable_range((uintptr_t)memory);
  if (range) emu_give_heap(running_device, range->high - range->low);
  if (emu_release(MEMORY_MANAGED, memory))
    emu_fault("the kernel frees what malloc did not give it");
  emu_begin_checks(running_device);
}

#pragma GCC visibility pop

void acc2gpu_emu_check_atomic(const volatile void *address, unsigned long bytes) {
  check_access(address, bytes, bytes, ACCESS_SYNCHRONIZING);
}

void acc2gpu_emu_trap(const char *reason) { emu_fault("%s", reason); }
