#include "driver/link.h"

#include "acc2gpu/format.h"
#include "driver/device_link.h"
#include "driver/host_compiler.h"
#include "driver/target.h"

#include <string.h>

void adopt_records(Driver *driver, const LinkInputs *inputs) {
  if (!inputs->records.count) return;
  BuildRecord first = inputs->records.items[0];
  FOR_EACH(record, inputs->records) {
    if (record.format != ACC2GPU_FORMAT)
      fail("'%s' is from another version of acc2gpu: translate it again", record.origin);
    if (strcmp(record.backend, first.backend) != 0)
      fail("'%s' was built for the %s backend, but '%s' for %s: rebuild one of them", first.origin,
           first.backend, record.origin, record.backend);
  }
  const Target *target = find_target(first.backend);
  if (!target)
    fail("'%s' was built for the %s backend, which this acc2gpu lacks", first.origin,
         first.backend);
  if (driver->is_target_named && target != driver->target)
    fail("'%s' was built for the %s backend, but this link is for %s: rebuild it", first.origin,
         first.backend, target_name(driver->target));
  if (target != driver->target) driver->toolkit_root = NULL;
  driver->target = target;
  driver->is_target_named = true;
}

static void add_library_folder(Arena *arena, StringList *flags, const char *folder) {
  ADD_WORDS(arena, flags, arena_format(arena, "-L%s", folder), "-Xlinker",
            arena_format(arena, "-rpath=%s", folder));
}

static const char *runtime_library(const Driver *driver) {
  return arena_format(driver->arena, "%s/lib/libacc2gpu-%s.so", driver->root,
                      target_name(driver->target));
}

static void add_toolkit_libraries(Driver *driver, StringList *flags) {
  const char *folder = toolkit_folder(driver, "lib64");
  if (!folder) folder = toolkit_folder(driver, "lib");
  if (folder) add_library_folder(driver->arena, flags, folder);
  driver->target->toolkit->add_libraries(driver, flags);
}

void add_memory_flags(Arena *arena, unsigned memory, StringList *flags) {
  static const char *const allocators[] = {"malloc", "calloc",        "realloc",
                                           "free",   "aligned_alloc", "posix_memalign"};
  for (int i = 0; memory & MANAGED_HEAP && i < COUNT_OF(allocators); i++)
    ADD_WORDS(arena, flags, "-Xlinker", arena_format(arena, "--wrap=%s", allocators[i]));
  /* The runtime asks only whether the symbol is defined. */
  if (memory & UNIFIED_MEMORY)
    ADD_WORDS(arena, flags, "-Xlinker", "--defsym=acc2gpu_unified_memory=1");
}

StringList runtime_link_flags(Driver *driver, unsigned memory) {
  Arena *arena = driver->arena;
  const char *name = target_name(required_target(driver));
  if (!file_exists(runtime_library(driver)))
    fail("'%s' is missing: build acc2gpu again where the %s toolkit is installed",
         runtime_library(driver), name);
  StringList flags = {0};
  add_library_folder(arena, &flags, folder_name(arena, runtime_library(driver)));
  ADD_WORDS(arena, &flags, arena_format(arena, "-lacc2gpu-%s", name));
  if (driver->target->toolkit) add_toolkit_libraries(driver, &flags);
  ADD_WORDS(arena, &flags, driver->target->uses_openmp ? "-fopenmp" : "-lstdc++", "-lm");
  add_memory_flags(arena, memory, &flags);
  return flags;
}

/* A program with no directive may still call the API, but it links without a backend too. */
static bool links_runtime(const Driver *driver, const LinkInputs *inputs) {
  const CommandLine *line = driver->line;
  if (inputs->records.count && line->links_statically)
    fail("-static cannot be used: the OpenACC runtime is a shared library");
  return inputs->records.count || (driver->target && !line->links_statically &&
                                   !line->disables_openacc && file_exists(runtime_library(driver)));
}

/* Conda's GCC links against an older C library than the one that the runtime will find. */
static bool has_own_c_library(Driver *driver) {
  StringList command = host_command(driver, 0);
  ADD_WORDS(driver->arena, &command, "-print-sysroot");
  const char *root = printed_folder(driver, command, "");
  return root && strcmp(root, "/") != 0;
}

static void add_runtime(Driver *driver, const LinkInputs *inputs, StringList *command) {
  unsigned memory = memory_options(driver->line);
  FOR_EACH(record, inputs->records) memory |= record.memory;
  ADD_WORDS(driver->arena, command, "-Wl,-Bdynamic");
  if (has_own_c_library(driver)) ADD_WORDS(driver->arena, command, "-Wl,--allow-shlib-undefined");
  add_strings(driver->arena, command, runtime_link_flags(driver, memory));
  /* For -lcuda on a machine without NVIDIA's driver. The program must not find these when it runs.
   */
  const char *stubs = toolkit_folder(driver, "lib64/stubs");
  if (!stubs) stubs = toolkit_folder(driver, "lib/stubs");
  if (stubs) ADD_WORDS(driver->arena, command, arena_format(driver->arena, "-L%s", stubs));
  /* Programs written for nvc call omp_get_wtime without asking for OpenMP. */
  if (!driver->line->has_openmp && !driver->target->uses_openmp)
    ADD_WORDS(driver->arena, command, "-lgomp");
}

/* CUDA 12.9 dropped the library, as its headers need none. */
static bool is_missing_nvtx(Driver *driver, StringList words, const char *word) {
  if (strcmp(word, "-lnvToolsExt") != 0 || names_library(driver->arena, words, word + 2) ||
      toolkit_folder(driver, "lib64/libnvToolsExt.so"))
    return false;
  StringList command = host_command(driver, 0);
  ADD_WORDS(driver->arena, &command, "-print-file-name=libnvToolsExt.so");
  return *tool_output(driver->workspace, command) != '/';
}

void link_program(Driver *driver, StringList words, const char *output) {
  Arena *arena = driver->arena;
  LinkInputs inputs = read_link_inputs(driver, words);
  adopt_records(driver, &inputs);
  bool is_final = !driver->line->links_partially;
  /* The toolkits' linkers read only the first device code in an object. */
  if (!is_final && inputs.relocatable.count > 1)
    fail("-r cannot merge objects that share device routines; collect them in an archive");
  bool has_runtime = is_final && links_runtime(driver, &inputs);
  StringList command = host_command(driver, FLAG_COMMON), after_runtime = {0};
  const char *device_code = is_final ? link_device_code(driver, &inputs) : NULL;
  if (device_code) ADD_WORDS(arena, &command, device_code);
  /* libgomp has acc_* functions of its own, and the first library that has them wins. */
  FOR_EACH(word, words) {
    if (is_missing_nvtx(driver, words, word)) word = "-ldl";
    ADD_WORDS(arena, strcmp(word, "-lgomp") ? &command : &after_runtime, word);
  }
  if (is_final) {
    ADD_WORDS(arena, &command, "-Wl,--push-state,--as-needed");
    if (has_runtime) add_runtime(driver, &inputs, &command);
    ADD_WORDS(arena, &command, "-lm", "-Wl,--pop-state");
  }
  add_strings(arena, &command, after_runtime);
  ADD_WORDS(arena, &command, "-o", output);
  begin_output(driver->workspace, output);
  require_tool(driver->workspace, command);
}

void link_device_object(Driver *driver, StringList words, const char *output) {
  LinkInputs inputs = read_link_inputs(driver, words);
  adopt_records(driver, &inputs);
  const char *object = link_device_code(driver, &inputs);
  if (!object) {
    object = temporary_path(driver->workspace, "empty.o");
    StringList command = host_command(driver, 0);
    ADD_WORDS(driver->arena, &command, "-c", "-x", "c", "/dev/null", "-o", object);
    require_tool(driver->workspace, command);
  }
  begin_output(driver->workspace, output);
  write_file(output, read_file(driver->arena, object));
}
