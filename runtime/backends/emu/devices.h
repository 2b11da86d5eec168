/* The emulator's devices: their limits, their error codes, and the faults that tests plant. */
#ifndef EMU_DEVICES_H
#define EMU_DEVICES_H

#include "core/devices/backend.h"

/* Each limit is the lower of NVIDIA's and AMD's. */
enum {
  EMU_DEVICE_COUNT = 2,
  EMU_MULTIPROCESSORS = 4,
  EMU_THREADS_PER_MULTIPROCESSOR = 512,
  EMU_MOST_THREADS = 1024,
  EMU_MOST_SHARED_BYTES = 96 * 1024,
  EMU_MOST_ARGUMENT_BYTES = 4096,
};

enum {
  EMU_SUCCESS,
  EMU_NO_SUCH_DEVICE,
  EMU_NOT_ALLOCATED,
  EMU_BAD_BLOCK,
  EMU_BAD_GRID,
  EMU_TOO_MUCH_SHARED,
  EMU_TOO_MANY_ARGUMENTS,
  EMU_FOREIGN_STREAM,
  EMU_PLANTED_FAILURE,
};

typedef struct EmuSettings {
  size_t memory;                /* Of each device. */
  unsigned long failing_launch; /* Counted from 1, or 0 for none. */
  bool no_device, no_pageable_access;
} EmuSettings;

extern EmuSettings emu_settings;
extern _Thread_local int emu_selected_device;
__attribute__((visibility("default"))) extern int acc2gpu_emu_warp_size;

/* One lock guards all of the emulator, and is held while kernels run. It is recursive. */
void emu_lock(void);
void emu_unlock(void);

#endif
