/* AMD GPUs, through hipcc. */
#include "driver/target.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

/* hipcc is slow to start, so it is asked only if it is not in its toolkit. */
static const char *find_root(Driver *driver, const char *compiler) {
  const char *root = installation_root(driver->arena, compiler);
  if (file_exists(arena_format(driver->arena, "%s/include/hip", root))) return root;
  StringList command = {0};
  ADD_WORDS(driver->arena, &command, "env", "HIPCC_VERBOSE=2", compiler, "--short-version");
  return printed_folder(driver, command, "HIP_PATH=");
}

static void add_libraries(const Driver *driver, StringList *flags) {
  ADD_WORDS(driver->arena, flags, "-lamdhip64", "-Xlinker", "--wrap=hipDeviceSynchronize");
}

/* The kernel gives gfx90a as 90010, and a CPU as 0. */
static StringList local_amd_gpus(Arena *arena) {
  static const char key[] = "gfx_target_version ";
  StringList found = {0};
  glob_t nodes;
  if (glob("/sys/class/kfd/kfd/topology/nodes/*/properties", 0, NULL, &nodes) != 0) return found;
  for (size_t i = 0; i < nodes.gl_pathc; i++) {
    const char *properties = try_read_file(arena, nodes.gl_pathv[i]).text;
    const char *entry = properties ? strstr(properties, key) : NULL;
    unsigned long version = entry ? strtoul(entry + strlen(key), NULL, 10) : 0;
    const char *name =
        arena_format(arena, "gfx%lu%lx%lx", version / 10000, version / 100 % 100, version % 100);
    if (version) add_string_once(arena, &found, name);
  }
  globfree(&nodes);
  return found;
}

static const char *architecture_flag(Arena *arena, const char *name) {
  return arena_format(arena, "--offload-arch=%s", name);
}

/* Its Clang must know the name, and find a device library for it. */
static bool hipcc_knows(Driver *driver, const char *name) {
  StringList command = {0};
  ADD_WORDS(driver->arena, &command, device_compiler(driver),
            architecture_flag(driver->arena, name), "-###", "-c", "-x", "hip", "/dev/null");
  const char *log = temporary_path(driver->workspace, "log");
  /* Clang before 17 exits 0 from -### after an error. */
  return run_tool(driver->workspace, command, log) &&
         !bytes_contain(read_file(driver->arena, log), "error: ");
}

static StringList choose_architectures(Driver *driver) {
  StringList chosen = driver->line->architectures;
  if (!chosen.count) chosen = local_amd_gpus(driver->arena);
  if (chosen.count) return chosen;
  ADD_WORDS(driver->arena, &chosen, "gfx90a", "gfx1030");
  StringList newer = split_words(driver->arena, "gfx942 gfx1100");
  FOR_EACH(name, newer) {
    if (hipcc_knows(driver, name)) LIST_ADD(driver->arena, chosen, name);
  }
  return chosen;
}

static void add_compile_flags(const Driver *driver, StringList *command, bool relocatable) {
  Arena *arena = driver->arena;
  const CommandLine *line = driver->line;
  /* nvcc does not infer from types that pointers differ, and programs rely on that. */
  ADD_WORDS(arena, command, "-O3", "-fPIC", "-fno-strict-aliasing");
  /* Else hipcc inlines every call, and a deep tree of routines takes minutes. */
  ADD_WORDS(arena, command, "--hipcc-func-supp");
  if (relocatable) ADD_WORDS(arena, command, "-fgpu-rdc");
  if (line->debugs_kernels)
    ADD_WORDS(arena, command, "-g", "-Og");
  else if (line->has_debug_info || line->has_line_info)
    ADD_WORDS(arena, command, "-gline-tables-only");
  /* As nvcc's: faster functions and division. -ffast-math would also assume that nothing is NaN. */
  if (line->has_fast_math) ADD_WORDS(arena, command, "-fapprox-func", "-freciprocal-math");
  if (line->forbids_fma) ADD_WORDS(arena, command, "-ffp-contract=off");
  if (line->flushes_denormals) ADD_WORDS(arena, command, "-fgpu-flush-denormals-to-zero");
  add_strings(arena, command, line->hipcc_flags);
}

/* Debian's hipcc would take the system's lld, which may not read its compiler's bitcode. */
static const char *matching_tools_flag(Driver *driver, StringList architectures) {
  StringList command = {0};
  ADD_WORDS(driver->arena, &command, device_compiler(driver),
            "-print-prog-name=clang-offload-bundler");
  add_architecture_flags(driver, &command, architectures);
  StringList lines = split_at(driver->arena, tool_output(driver->workspace, command), "\n");
  const char *bundler = lines.count ? LIST_LAST(lines) : "";
  return arena_format(driver->arena, "-B%s", folder_name(driver->arena, bundler));
}

static void add_device_link_flags(Driver *driver, StringList *command, StringList architectures) {
  ADD_WORDS(driver->arena, command, "-fgpu-rdc", "--emit-static-lib", "--hipcc-func-supp",
            matching_tools_flag(driver, architectures));
  add_strings(driver->arena, command, driver->line->hipcc_flags);
}

static const Toolkit toolkit = {.find_root = find_root,
                                .add_libraries = add_libraries,
                                .architecture_prefix = "gfx",
                                .choose_architectures = choose_architectures,
                                .architecture_flag = architecture_flag,
                                .relocatable_section = "__CLANG_OFFLOAD_BUNDLE__hip",
                                .awaited_symbol = "__hip_fatbin",
                                .add_device_link_flags = add_device_link_flags,
                                .links_to_archive = true};

const Target hip_target = {.backend = BACKEND_HIP,
                           .summary = "AMD GPUs, with hipcc",
                           .printed_flags = "-std=c++17 -fno-strict-aliasing",
                           .compiler = "hipcc",
                           .suffix = ".hip",
                           .host_pass_prefix = "",
                           .add_compile_flags = add_compile_flags,
                           .toolkit = &toolkit};
