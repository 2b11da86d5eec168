/* All that the driver knows of a backend is its Target: a file in targets/, and an entry of
 * `targets`. */
#ifndef DRIVER_TARGET_H
#define DRIVER_TARGET_H

#include "driver/driver.h"
#include "ir/options.h"

/* What a real GPU's backend has besides. */
typedef struct {
  /* The folder that holds its include/ and lib/, or null if they are the system's. `compiler` may
   * be a script or ccache, far from there. */
  const char *(*find_root)(Driver *driver, const char *compiler);
  void (*add_libraries)(const Driver *driver, StringList *flags);

  const char *architecture_prefix;
  /* Those asked for, else those of this machine, else a portable choice. */
  StringList (*choose_architectures)(Driver *driver);
  const char *(*architecture_flag)(Arena *arena, const char *name);
  bool has_portable_code; /* It runs on GPUs that it was not compiled for. */

  /* The device link. Sections and symbols are known by how their names begin. */
  const char *relocatable_section, *awaited_symbol;
  void (*add_device_link_flags)(Driver *driver, StringList *command, StringList architectures);
  bool links_to_archive; /* Which holds the host objects too. */
} Toolkit;

struct Target {
  Backend backend;
  const char *summary;
  bool uses_openmp;          /* Regions stay in the host file, and there is no device file. */
  const char *printed_flags; /* What --print-compile-flags adds, or null. */

  const char *compiler, *suffix; /* Of the device file. */
  const char *host_pass_prefix;  /* Hands a flag to that compiler's pass over host code. */
  void (*add_compile_flags)(const Driver *driver, StringList *command, bool relocatable);
  const Toolkit *toolkit; /* Or null. */
};

extern const Target cuda_target, hip_target, multicore_target, emu_target;
/* In order of preference, and ended by null. */
extern const Target *const targets[];

const Target *find_target(const char *name);
const char *target_name(const Target *target);
/* From the command line, the environment and the compilers on PATH. */
void choose_target(Driver *driver);
/* Exits with the list of choices if there is none. */
const Target *required_target(const Driver *driver);

/* Exits if it is missing. */
const char *device_compiler(const Driver *driver);
/* A folder of the target's toolkit, or null if it is missing or is one of the system's. */
const char *toolkit_folder(Driver *driver, const char *name);
/* The folder that `command` prints after `key` at the start of a line, or null. */
const char *printed_folder(Driver *driver, StringList command, const char *key);

#define DEVICE_STANDARD_FLAG "-std=c++17"
/* What our device code gets, and the user's own does not. */
void add_generated_code_flags(Arena *arena, const Target *target, StringList *command);

/* Empty without a toolkit. */
StringList target_architectures(Driver *driver);
void add_architecture_flags(const Driver *driver, StringList *command, StringList architectures);

#endif
