/* The emulator: CUDA's kernels, compiled as plain C++. */
#include "driver/target.h"

#include <string.h>

/* The emulator checks loads and stores through ThreadSanitizer's hooks, unless AddressSanitizer
 * does, and names a faulting line from the debug information. */
static void add_compile_flags(const Driver *driver, StringList *command, bool relocatable) {
  (void)relocatable;
  Arena *arena = driver->arena;
  StringList sanitizers = driver->line->sanitizer_flags;
  ADD_WORDS(arena, command, "-x", "c++", driver->line->debugs_kernels ? "-Og" : "-O1",
            driver->line->has_debug_info ? "-g" : "-g1", "-fPIC", "-fno-rtti", "-ffp-contract=off");
  add_strings(arena, command, sanitizers);
  FOR_EACH(flag, sanitizers) {
    if (starts_with(flag, "-fsanitize=") && strstr(flag, "address")) return;
  }
  ADD_WORDS(arena, command, "-fsanitize=thread", "--param=tsan-instrument-func-entry-exit=0",
            "--param=tsan-distinguish-volatile=1");
}

const Target emu_target = {.backend = BACKEND_EMU,
                           .summary = "an emulated GPU, for testing",
                           .printed_flags = "-fno-strict-aliasing",
                           .compiler = "g++",
                           .suffix = ".cu",
                           .host_pass_prefix = "",
                           .add_compile_flags = add_compile_flags};
