#include "driver/alias.h"

#include "driver/text.h"

#include <string.h>

/* pgcc is PGI's last release. Later ones define __NVCOMPILER, and CMake then no longer says "PGI",
 * which is what the projects that ask for pgcc test. */
static const Alias aliases[] = {
    {"nvc", "25.1-0",
     "-D__NVCOMPILER -D__NVCOMPILER_MAJOR__=25 -D__NVCOMPILER_MINOR__=1 "
     "-D__NVCOMPILER_PATCHLEVEL__=0 -D__PGI -D__PGIC__=25 -D__PGIC_MINOR__=1 "
     "-D__PGIC_PATCHLEVEL__=0"},
    {"pgcc", "20.4-0", "-D__PGI -D__PGIC__=20 -D__PGIC_MINOR__=4 -D__PGIC_PATCHLEVEL__=0"}};

const Alias *alias_of(const char *program) {
  for (int i = 0; i < COUNT_OF(aliases); i++)
    if (strcmp(base_name(program), aliases[i].name) == 0) return &aliases[i];
  return NULL;
}
