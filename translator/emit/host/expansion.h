/* A macro call with an edit inside it is replaced by what it expands to. */
#ifndef EMIT_HOST_EXPANSION_H
#define EMIT_HOST_EXPANSION_H

#include "emit/host/edits.h"

/* The text and depth of the edit that replaces `written` by `expanded` with the sorted edits made,
 * one statement to a line. */
Edit expand_with_edits(Arena *arena, LexemeList written, LexemeList expanded, EditList edits);

#endif
