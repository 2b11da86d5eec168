/* NVIDIA GPUs, through nvcc. */
#include "driver/target.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* Debian's nvcc names no folder. */
static const char *find_root(Driver *driver, const char *compiler) {
  StringList command = {0};
  ADD_WORDS(driver->arena, &command, compiler, "--dryrun", "-E", "-x", "cu", "/dev/null");
  return printed_folder(driver, command, "#$ TOP=");
}

static void add_libraries(const Driver *driver, StringList *flags) {
  FOR_EACH(name, driver->line->cuda_libraries) {
    ADD_WORDS(driver->arena, flags, arena_format(driver->arena, "-l%s", name));
  }
  ADD_WORDS(driver->arena, flags, "-lcudart", "-Xlinker", "--wrap=cudaDeviceSynchronize");
}

/* Asks the management library, which unlike CUDA itself does not have to start the GPU. */
static StringList local_nvidia_gpus(Arena *arena) {
  StringList found = {0};
  void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  if (!library) return found;
  int (*start)(void) = dlsym(library, "nvmlInit_v2");
  int (*get_device)(unsigned, void **) = dlsym(library, "nvmlDeviceGetHandleByIndex_v2");
  int (*get_version)(void *, int *, int *) = dlsym(library, "nvmlDeviceGetCudaComputeCapability");
  if (!start || !get_device || !get_version || start() != 0) return found;
  void *device;
  int major, minor;
  for (unsigned i = 0; !get_device(i, &device) && !get_version(device, &major, &minor); i++)
    add_string_once(arena, &found, arena_format(arena, "sm_%d%d", major, minor));
  return found;
}

static long capability(const char *name) { return strtol(name + strlen("sm_"), NULL, 10); }

/* Leaves out, with a warning, those that are too old for this nvcc. */
static StringList usable_by_nvcc(Driver *driver, StringList wanted, StringList known) {
  StringList usable = {0};
  FOR_EACH(name, wanted) {
    long number = capability(name);
    if (has_string(known, arena_format(driver->arena, "sm_%ld", number)))
      add_string_once(driver->arena, &usable, name);
    else if (number < capability(known.items[0]))
      warn_user(driver, "nvcc no longer compiles for %s (cc%ld): leaving it out", name, number);
    else
      fail("nvcc does not know %s; it has %s", name, quoted_words(driver->arena, known));
  }
  return usable;
}

/* Oldest first, and without those that lack double-precision atomics. */
static StringList known_to_nvcc(Driver *driver) {
  StringList command = {0}, known = {0};
  ADD_WORDS(driver->arena, &command, device_compiler(driver), "--list-gpu-code");
  StringList words = split_words(driver->arena, tool_output(driver->workspace, command));
  FOR_EACH(word, words) {
    if (starts_with(word, "sm_") && capability(word) >= 60) LIST_ADD(driver->arena, known, word);
  }
  if (!known.count) ADD_WORDS(driver->arena, &known, "sm_75");
  return known;
}

static StringList choose_architectures(Driver *driver) {
  StringList known = known_to_nvcc(driver), wanted = driver->line->architectures;
  if (!wanted.count && driver->line->wants_all_architectures) return known;
  if (!wanted.count) wanted = driver->line->nvc_architectures;
  StringList chosen = usable_by_nvcc(driver, wanted, known);
  if (chosen.count) return chosen;
  StringList local = local_nvidia_gpus(driver->arena);
  FOR_EACH(name, local) {
    if (has_string(known, name)) LIST_ADD(driver->arena, chosen, name);
  }
  if (!chosen.count) LIST_ADD(driver->arena, chosen, known.items[0]); /* Its PTX serves the rest. */
  return chosen;
}

static const char *architecture_flag(Arena *arena, const char *name) {
  const char *number = name + strlen("sm_");
  return arena_format(arena, "-gencode=arch=compute_%s,code=[%s,compute_%s]", number, name, number);
}

static void add_compile_flags(const Driver *driver, StringList *command, bool relocatable) {
  Arena *arena = driver->arena;
  const CommandLine *line = driver->line;
  ADD_WORDS(arena, command, "-O3", "-Xcompiler=-fPIC", "-Wno-deprecated-gpu-targets");
  /* See platform_cuda.h. An nvcc that lacks the option says so and goes on. */
  ADD_WORDS(arena, command, "-Xcicc=--Xllc,-do-base-address-strength-reduce=0",
            "-DACC2GPU_NVCC_WORKAROUND");
  if (relocatable) ADD_WORDS(arena, command, "-rdc=true");
  if (line->has_debug_info) ADD_WORDS(arena, command, "-g");
  if (line->debugs_kernels)
    ADD_WORDS(arena, command, "-G");
  else if (line->has_debug_info || line->has_line_info)
    ADD_WORDS(arena, command, "-lineinfo");
  if (line->has_fast_math) ADD_WORDS(arena, command, "--use_fast_math");
  if (line->forbids_fma) ADD_WORDS(arena, command, "-fmad=false");
  if (line->flushes_denormals) ADD_WORDS(arena, command, "-ftz=true");
  if (line->shows_kernel_resources) ADD_WORDS(arena, command, "--resource-usage");
  if (line->register_limit) ADD_WORDS(arena, command, "-maxrregcount", line->register_limit);
  add_strings(arena, command, line->nvcc_flags);
}

static void add_device_link_flags(Driver *driver, StringList *command, StringList architectures) {
  (void)architectures;
  ADD_WORDS(driver->arena, command, "-dlink", "-Xcompiler=-fPIC");
  add_strings(driver->arena, command, driver->line->nvcc_flags);
}

static const Toolkit toolkit = {.find_root = find_root,
                                .add_libraries = add_libraries,
                                .architecture_prefix = "sm_",
                                .choose_architectures = choose_architectures,
                                .architecture_flag = architecture_flag,
                                .has_portable_code = true,
                                .relocatable_section = "__nv_relfatbin",
                                .awaited_symbol = "__cudaRegisterLinkedBinary",
                                .add_device_link_flags = add_device_link_flags};

const Target cuda_target = {.backend = BACKEND_CUDA,
                            .summary = "NVIDIA GPUs, with the CUDA Toolkit's nvcc",
                            .compiler = "nvcc",
                            .suffix = ".cu",
                            .host_pass_prefix = "-Xcompiler=",
                            .add_compile_flags = add_compile_flags,
                            .toolkit = &toolkit};
