/* The user's comments, which the preprocessor drops, by the line of the code that they are about.
 */
#ifndef EMIT_TEXT_COMMENTS_H
#define EMIT_TEXT_COMMENTS_H

#include "support/list.h"

/* From index 0, for line 1: each line of the comments above it and at its end, without marks. */
typedef LIST(StringList) CommentsByLine;

/* None if the file cannot be read, or numbers its own lines. */
CommentsByLine read_comments(Arena *arena, const char *path);

#endif
