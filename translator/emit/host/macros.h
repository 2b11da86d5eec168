/* A translated file is preprocessed again, with the user's macros. What we write in it has been
 * expanded already, and has names, such as `length`, that a macro may have too. */
#ifndef EMIT_HOST_MACROS_H
#define EMIT_HOST_MACROS_H

#include "ir/options.h"
#include "support/map.h"
#include "support/writer.h"

/* The macros that a text names, each once. `macros` has the names of them all. */
StringList macros_in(Arena *arena, const Map *macros, const char *text);
/* `text`, between lines that set aside the macros that `meaning` names and bring them back. */
const char *shielded_from_macros(Arena *arena, const Map *macros, const char *text,
                                 const char *meaning);
/* Writes lines that give the file the -D macros that it was translated with, and stop the compiler
 * if it has another that the user's files test. Else host code and kernels could disagree. */
void write_macro_guard(Writer *out, const TranslateOptions *options);

#endif
