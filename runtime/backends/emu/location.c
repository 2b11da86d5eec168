/* Kernels carry #line marks and line tables, which addr2line reads. The user's line is the
 * innermost frame outside acc2gpu's own files. Where there is none, the region's directive is
 * named. */
#include "backends/emu/location.h"

#include "backends/emu/threads.h"
#include "core/support/failure.h"
#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <link.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { INNERMOST_FRAMES = 32 };

static const char *const emulator_files[] = {"\\?\\?", "*/backends/emu/*", "*/acc2gpu/platform*.h",
                                             NULL};
static const char *const other_own_files[] = {"*/include/acc2gpu*.h", "*.cu", "/usr/include/*",
                                              NULL};

static bool matches(const char *file, const char *const *patterns) {
  for (; *patterns; patterns++)
    if (fnmatch(*patterns, file, 0) == 0) return true;
  return false;
}

/* The output lists the line of `code`, then those of the calls that it was inlined into. */
static pid_t start_addr2line(const void *code, int output) {
  Dl_info symbol;
  struct link_map *module;
  if (!dladdr1(code, &symbol, (void **)&module, RTLD_DL_LINKMAP)) return 0;
  char *file =
      *module->l_name ? format_text("%s", module->l_name) : format_text("/proc/%d/exe", getpid());
  char *offset = format_text("%#lx", (unsigned long)code - 1 - module->l_addr);
  char *arguments[] = {"addr2line", "-i", "-e", file, offset, NULL};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  pid_t child;
  if (posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ)) child = 0;
  posix_spawn_file_actions_destroy(&actions);
  free(file);
  free(offset);
  return child;
}

/* Line tables hold absolute paths, but the user knows the file as the command line named it.
 * The result lasts until the next call. */
static const char *users_spelling(const char *path) {
  size_t length = strlen(path), known = current_site.file ? strlen(current_site.file) : length;
  if (known < length && path[length - known - 1] == '/' &&
      strcmp(path + length - known, current_site.file) == 0)
    return current_site.file;
  static char *copy;
  free(copy);
  return copy = format_text("%s", path);
}

static bool parse_line(char *text, bool users_only, Site *site) {
  char *colon = strrchr(text, ':');
  if (!colon) return false;
  *colon = '\0';
  int line = (int)strtol(colon + 1, NULL, 10);
  if (!line || matches(text, emulator_files) || (users_only && matches(text, other_own_files)))
    return false;
  site->file = users_spelling(text);
  site->line = line;
  return true;
}

static bool locate(const void *code, bool users_only, Site *site) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC)) return false;
  pid_t child = start_addr2line(code, ends[1]);
  close(ends[1]);
  FILE *output = fdopen(ends[0], "r");
  bool is_found = false;
  char *text = NULL;
  for (size_t room = 0; output && getline(&text, &room, output) > 0;)
    is_found = is_found || parse_line(text, users_only, site);
  free(text);
  if (output) fclose(output);
  if (child) waitpid(child, NULL, 0);
  return is_found;
}

char *emu_describe_code(const void *code) {
  Site site = current_site;
  return locate(code, false, &site) ? site_text(&site) : format_text("an unknown line");
}

static Site running_site(void) {
  void *frames[INNERMOST_FRAMES];
  int count = backtrace(frames, INNERMOST_FRAMES);
  Site site = current_site;
  for (int i = 0; i < count; i++)
    if (locate(frames[i], true, &site)) break;
  return site;
}

static char *with_thread(const char *format, va_list values) {
  char *message;
  if (vasprintf(&message, format, values) < 0) fail("out of host memory");
  acc2gpu_emu_index block = acc2gpu_emu_block_index, thread = acc2gpu_emu_thread_index;
  char *region = current_site.file ? site_text(&current_site) : format_text("an unknown line");
  char *text =
      format_text("%s\n  in block (%u,%u,%u), thread (%u,%u,%u) of the region at %s", message,
                  block.x, block.y, block.z, thread.x, thread.y, thread.z, region);
  free(message);
  free(region);
  return text;
}

void emu_fault(const char *format, ...) {
  va_list values;
  va_start(values, format);
  Site site = running_site();
  fail_with(acc_error_execution, &site, "%s", with_thread(format, values));
}

void emu_warn(const char *format, ...) {
  va_list values;
  va_start(values, format);
  Site site = running_site();
  char *text = with_thread(format, values);
  va_end(values);
  say_at(&site, "warning", "%s", text);
  free(text);
}
