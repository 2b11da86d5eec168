/* The state of one run of the driver: what was asked, and which tools will do it. */
#ifndef DRIVER_DRIVER_H
#define DRIVER_DRIVER_H

#include "driver/alias.h"
#include "driver/command_line.h"
#include "driver/process.h"

typedef struct Target Target;

typedef struct {
  Arena *arena;
  const CommandLine *line;
  Workspace *workspace;
  const char *root;   /* Holds bin/, lib/ and include/. */
  const Alias *alias; /* Or null. */
  Bytes standard_input;

  const Target *target; /* Null if none was named and no toolkit was found. */
  bool is_target_named; /* If not, the objects of a link may choose another. */

  /* Found when first needed. */
  const char *host_macros, *toolkit_root;
  StringList architectures;
  Bytes runtime_declarations;
} Driver;

void warn_user(const Driver *driver, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* A flag's value, else that of an environment variable. Null in place of an empty one. */
const char *setting(const char *flag_value, const char *variable);

/* The folder above the one that holds this program. */
const char *installation_root(Arena *arena, const char *program);
const char *include_folder(const Driver *driver);
#define OPENACC_MACRO_FLAG "-D_OPENACC=202506"
/* Our headers and _OPENACC. */
void add_openacc_flags(const Driver *driver, StringList *command);

#endif
