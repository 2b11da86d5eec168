/* Runs nvcc, hipcc or, for the emulator, g++. The first two start shells, so every path and flag
 * that they get is one that we chose. */
#ifndef DRIVER_DEVICE_COMPILE_H
#define DRIVER_DEVICE_COMPILE_H

#include "driver/source.h"

/* What device code of the driver's own starts with. */
#define PLATFORM_PRELUDE                                                                           \
  "#define ACC2GPU_SOURCE_FORMAT ACC2GPU_FORMAT\n#include \"acc2gpu/platform.h\"\n"

typedef struct {
  Process process;
  StringList command; /* Without its files. */
  const char *text, *object, *log;
} DeviceJob;

DeviceJob start_device_compile(Driver *driver, const char *text, bool relocatable);
/* Exits if the compiler failed. */
void finish_device_compile(Driver *driver, DeviceJob job, const Source *source);

/* For CUDA or HIP that the user wrote. Returns the object, or null after an error. */
const char *compile_gpu_source(Driver *driver, const Source *source);

#endif
