/* The user's C compiler: GCC, Clang, or a wrapper around one of them. */
#ifndef DRIVER_HOST_COMPILER_H
#define DRIVER_HOST_COMPILER_H

#include "driver/driver.h"

/* Set for the tools that we start, since the host compiler may be a wrapper that calls us. */
#define NESTING_VARIABLE "ACC2GPU_NESTED"
const char *plain_c_compiler(Arena *arena);

/* The host compiler, followed by the user's words of these kinds. */
StringList host_command(const Driver *driver, unsigned kinds);
/* The same for compiling C, with the defaults of nvc that the user's words may override. */
StringList host_c_command(Driver *driver, unsigned kinds);

bool host_is_clang(Driver *driver);
/* The flags that make libclang read C as the host compiler will. */
StringList host_language_flags(Driver *driver);

#endif
