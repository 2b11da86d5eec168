#include "driver/target.h"

#include "support/writer.h"

#include <string.h>

const Target *const targets[] = {&cuda_target, &hip_target, &multicore_target, &emu_target, NULL};

const char *target_name(const Target *target) { return backend_name(target->backend); }

const Target *find_target(const char *name) {
  const Target *const *each = targets;
  while (*each && strcmp(name, target_name(*each)) != 0) each++;
  return *each;
}

static const char *list_of_choices(Arena *arena) {
  Writer list = {.arena = arena};
  for (const Target *const *each = targets; *each; each++)
    write_text(&list, "\n  --backend=%-10s %s", target_name(*each), (*each)->summary);
  return writer_text(&list);
}

static const Target *named_target(const Driver *driver) {
  const CommandLine *line = driver->line;
  if (!line->backend && line->wants_multicore) return &multicore_target;
  const char *name = setting(line->backend, "ACC2GPU_BACKEND");
  if (name && !find_target(name))
    fail("%s is '%s'; the choices are:%s", line->backend ? "--backend" : "ACC2GPU_BACKEND", name,
         list_of_choices(driver->arena));
  return name ? find_target(name) : NULL;
}

static const Target *target_of_architecture(const char *name) {
  for (const Target *const *each = targets; *each; each++) {
    const char *prefix = (*each)->toolkit ? (*each)->toolkit->architecture_prefix : NULL;
    if (prefix && starts_with(name, prefix) && strspn(name + strlen(prefix), "123456789"))
      return *each;
  }
  fail("unknown architecture '%s': expected one like sm_90 or gfx90a", name);
}

static const Target *installed_target(Arena *arena) {
  const Target *const *each = targets;
  while (*each && !((*each)->toolkit && find_program(arena, (*each)->compiler))) each++;
  return *each;
}

void choose_target(Driver *driver) {
  Mode mode = driver->line->mode;
  driver->target = named_target(driver);
  /* An export has no such backend, and that choice was meant for builds. */
  if (mode == MODE_EXPORT && driver->target == &multicore_target && !driver->line->backend &&
      !driver->line->wants_multicore)
    driver->target = NULL;
  driver->is_target_named = driver->target != NULL;
  FOR_EACH(name, driver->line->architectures) {
    const Target *owner = target_of_architecture(name);
    if (!driver->target) driver->target = owner;
  }
  if (!driver->target) driver->target = installed_target(driver->arena);
  bool needs_no_toolkit = mode == MODE_TRANSLATE || mode == MODE_EXPORT || mode == MODE_SYNTAX ||
                          mode == MODE_COMPILE_FLAGS;
  if (!driver->target && needs_no_toolkit) driver->target = targets[0];
}

const Target *required_target(const Driver *driver) {
  if (!driver->target)
    fail("found neither nvcc nor hipcc on PATH; add one, or choose a backend:%s",
         list_of_choices(driver->arena));
  return driver->target;
}

const char *device_compiler(const Driver *driver) {
  const Target *target = required_target(driver);
  const char *path = find_program(driver->arena, target->compiler);
  if (!path)
    fail("the %s backend needs %s, which is not on PATH", target_name(target), target->compiler);
  /* A compiler looks for its toolkit beside the name that it is started by. A link to another name,
   * such as ccache, must keep its own. */
  const char *real = real_path(driver->arena, path);
  return real && strcmp(base_name(real), target->compiler) == 0 ? real : path;
}

const char *printed_folder(Driver *driver, StringList command, const char *key) {
  Arena *arena = driver->arena;
  const char *log = temporary_path(driver->workspace, "log");
  run_tool(driver->workspace, command, log); /* If it is broken, a compile will say how. */
  StringList lines = split_at(arena, read_file(arena, log).text, "\n");
  FOR_EACH(line, lines) {
    if (starts_with(line, key)) return real_path(arena, line + strlen(key));
  }
  return NULL;
}

const char *toolkit_folder(Driver *driver, const char *name) {
  static const char system_root[] = "/usr";
  const Target *target = driver->target;
  if (!target || !target->toolkit || !find_program(driver->arena, target->compiler)) return NULL;
  if (!driver->toolkit_root) {
    const char *root = target->toolkit->find_root(driver, device_compiler(driver));
    driver->toolkit_root = root ? root : system_root;
  }
  const char *folder = arena_format(driver->arena, "%s/%s", driver->toolkit_root, name);
  return strcmp(driver->toolkit_root, system_root) != 0 && file_exists(folder) ? folder : NULL;
}

StringList target_architectures(Driver *driver) {
  const Target *target = required_target(driver);
  if (driver->architectures.count || !target->toolkit) return driver->architectures;
  FOR_EACH(name, driver->line->architectures) {
    if (target_of_architecture(name) != target)
      fail("%s is not an architecture of the %s backend", name, target_name(target));
  }
  driver->architectures = target->toolkit->choose_architectures(driver);
  return driver->architectures;
}

void add_generated_code_flags(Arena *arena, const Target *target, StringList *command) {
  /* Another library may have been built from the same source, with other flags. And with the last
   * two, the object links as C does, with no C++ library. */
  StringList flags =
      split_words(arena, "-fvisibility=hidden -fno-exceptions -fno-threadsafe-statics");
  ADD_WORDS(arena, command, "-w");
  FOR_EACH(flag, flags)
    ADD_WORDS(arena, command, arena_format(arena, "%s%s", target->host_pass_prefix, flag));
}

void add_architecture_flags(const Driver *driver, StringList *command, StringList architectures) {
  FOR_EACH(name, architectures) {
    ADD_WORDS(driver->arena, command,
              driver->target->toolkit->architecture_flag(driver->arena, name));
  }
}
