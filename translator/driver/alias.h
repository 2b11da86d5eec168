/* Started through a link named nvc or pgcc, acc2gpu passes for that compiler: build systems and
 * sources test a compiler's macros before they turn OpenACC on. */
#ifndef DRIVER_ALIAS_H
#define DRIVER_ALIAS_H

typedef struct {
  const char *name, *version;
  const char *macro_flags;
} Alias;

/* Null for any other name. */
const Alias *alias_of(const char *program);

#endif
