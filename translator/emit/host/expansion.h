/* A macro call with an edit inside it is replaced by what it expands to. */
#ifndef EMIT_HOST_EXPANSION_H
#define EMIT_HOST_EXPANSION_H

#include "emit/host/edits.h"

/* Preprocessed lexemes with the sorted edits made, one statement to a line. */
const char *edited_expansion(Arena *arena, LexemeList lexemes, EditList edits);

#endif
