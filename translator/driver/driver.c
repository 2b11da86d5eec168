#include "driver/driver.h"

#include <stdio.h>
#include <stdlib.h>

void warn_user(const Driver *driver, const char *format, ...) {
  if (driver->line->hides_warnings) return;
  va_list arguments;
  va_start(arguments, format);
  fprintf(stderr, "acc2gpu: warning: %s\n", arena_vformat(driver->arena, format, arguments));
  va_end(arguments);
}

const char *setting(const char *flag_value, const char *variable) {
  const char *value = flag_value ? flag_value : getenv(variable);
  return value && *value ? value : NULL;
}

const char *installation_root(Arena *arena, const char *program) {
  const char *path = real_path(arena, program);
  if (!path) fail("cannot tell where '%s' is installed", program);
  return folder_name(arena, folder_name(arena, path));
}

const char *include_folder(const Driver *driver) {
  return arena_format(driver->arena, "%s/include/acc2gpu", driver->root);
}

void add_openacc_flags(const Driver *driver, StringList *command) {
  ADD_WORDS(driver->arena, command, arena_format(driver->arena, "-I%s", include_folder(driver)),
            OPENACC_MACRO_FLAG);
}
