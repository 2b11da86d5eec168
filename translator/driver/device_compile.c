#include "driver/device_compile.h"

#include "driver/target.h"
#include "support/writer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *device_file(Driver *driver, const char *text) {
  const char *name = arena_format(driver->arena, "device%s", driver->target->suffix);
  const char *path = temporary_path(driver->workspace, name);
  write_text_file(path, text);
  return path;
}

/* The folder's own path where possible, since debuggers and profilers look for headers there. */
static const char *plain_include_flag(Driver *driver) {
  const char *folder = include_folder(driver);
  if (!is_plain_word(folder) || strchr(folder, ',')) {
    const char *link = temporary_path(driver->workspace, "include");
    if (symlink(folder, link) != 0) fail("cannot write '%s': %s", link, strerror(errno));
    folder = link;
  }
  return arena_format(driver->arena, "-I%s", folder);
}

static StringList device_command(Driver *driver, bool relocatable) {
  StringList command = {0};
  ADD_WORDS(driver->arena, &command, device_compiler(driver), DEVICE_STANDARD_FLAG,
            plain_include_flag(driver));
  add_architecture_flags(driver, &command, target_architectures(driver));
  driver->target->add_compile_flags(driver, &command, relocatable);
  return command;
}

static DeviceJob start_job(Driver *driver, StringList flags, const char *text) {
  DeviceJob job = {.command = flags,
                   .text = text,
                   .object = temporary_path(driver->workspace, "device.o"),
                   .log = temporary_path(driver->workspace, "log")};
  StringList command = {0};
  add_strings(driver->arena, &command, flags);
  ADD_WORDS(driver->arena, &command, "-c", device_file(driver, text), "-o", job.object);
  job.process = start_tool(driver->workspace, command, job.log);
  return job;
}

DeviceJob start_device_compile(Driver *driver, const char *text, bool relocatable) {
  StringList command = device_command(driver, relocatable);
  add_generated_code_flags(driver->arena, driver->target, &command);
  /* Leaves out libstdc++'s special functions: a quarter of the time for a small file. */
  ADD_WORDS(driver->arena, &command, "-D_GLIBCXX_BITS_SPECFUN_H");
  return start_job(driver, command, text);
}

/* A full disk, an unknown architecture or a broken toolkit is not the generated code's fault. */
static bool is_machine_at_fault(Driver *driver, DeviceJob job) {
  Bytes log = read_file(driver->arena, job.log);
  if (bytes_contain(log, strerror(ENOSPC)) || bytes_contain(log, strerror(EFBIG)) ||
      bytes_contain(log, strerror(EDQUOT)))
    return true;
  return !tool_succeeds(start_job(driver, job.command, PLATFORM_PRELUDE).process);
}

static const char *keep_device_text(Driver *driver, const char *text) {
  const char *suffix = driver->target->suffix;
  char *path = arena_format(driver->arena, "%s/acc2gpu-bug-XXXXXX%s",
                            folder_name(driver->arena, driver->workspace->folder), suffix);
  close(mkstemps(path, (int)strlen(suffix)));
  write_text_file(path, text);
  return path;
}

void finish_device_compile(Driver *driver, DeviceJob job, const Source *source) {
  bool succeeded = tool_succeeds(job.process);
  if (!succeeded || driver->line->shows_kernel_resources) show_log(driver->workspace, job.log);
  if (succeeded) return;
  const char *compiler = base_name(job.process.name);
  if (is_machine_at_fault(driver, job))
    fail("%s cannot compile here, for the reason above; '%s' is not at fault", compiler,
         source->word.text);
  fail("%s rejected the code generated for '%s'. This is a bug in acc2gpu; the code is kept in %s",
       compiler, source->word.text, keep_device_text(driver, job.text));
}

/* The user's -I and -D flags reach the preprocessor in a file, out of the shell's sight. */
static const char *preprocessor_flags_file(Driver *driver, const Source *source) {
  Arena *arena = driver->arena;
  StringList flags = words_of_kind(arena, driver->line, FLAG_PREPROCESSOR);
  ADD_WORDS(arena, &flags, "-iquote", folder_name(arena, source->word.text));
  const char *path = temporary_path(driver->workspace, "flags");
  write_text_file(path, quoted_words(arena, flags));
  return arena_format(arena, "%s@%s", driver->target->host_pass_prefix, path);
}

const char *compile_gpu_source(Driver *driver, const Source *source) {
  Arena *arena = driver->arena;
  const Target *target = required_target(driver);
  if (!target->toolkit)
    fail("'%s' needs a GPU's backend, not %s", source->word.text, target_name(target));
  StringList command = device_command(driver, false);
  ADD_WORDS(arena, &command, preprocessor_flags_file(driver, source));
  const char *text = without_byte_order_mark(read_file(arena, source->path)).text;
  const char *name = c_string(arena, source->word.text);
  DeviceJob job = start_job(driver, command, arena_format(arena, "#line 1 %s\n%s", name, text));
  bool succeeded = tool_succeeds(job.process);
  show_log(driver->workspace, job.log);
  return succeeded ? job.object : NULL;
}
