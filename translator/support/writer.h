/* Text built piece by piece, with each line indented. A writer starts as {.arena = arena}. */
#ifndef SUPPORT_WRITER_H
#define SUPPORT_WRITER_H

#include "support/list.h"

typedef struct {
  Arena *arena;
  char *text;
  size_t length, capacity;
  int depth;
} Writer;

#define WRITER_FORMAT __attribute__((format(printf, 2, 3)))

/* Appends bytes as they are. */
void write_bytes(Writer *writer, const char *bytes, size_t length);
/* Appends text, and indents each line that it starts. */
void write_text(Writer *writer, const char *format, ...) WRITER_FORMAT;
void write_line(Writer *writer, const char *format, ...) WRITER_FORMAT;
/* A line after which the text goes one level deeper, and one before which it comes back. */
void write_open(Writer *writer, const char *format, ...) WRITER_FORMAT;
void write_close(Writer *writer, const char *format, ...) WRITER_FORMAT;
const char *writer_text(const Writer *writer);

const char *join_strings(Arena *arena, StringList strings, const char *separator);
/* A C string literal, quotes included, that holds exactly these bytes. */
const char *c_string_literal(Arena *arena, const char *bytes, size_t length);
const char *c_string(Arena *arena, const char *text);
/* Text that cannot end, or continue, the one-line block comment that it is put in. */
const char *comment_text(Arena *arena, const char *text);

#endif
