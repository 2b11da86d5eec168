/* Words, file names and command lines as text. Nothing here touches the system. */
#ifndef DRIVER_TEXT_H
#define DRIVER_TEXT_H

#include "support/list.h"
#include "support/strings.h"

/* A null `text` means that there is none. */
typedef struct {
  const char *text;
  size_t length;
} Bytes;

bool bytes_contain(Bytes bytes, const char *text);
/* For text that is to follow other text: the mark may only come first. */
Bytes without_byte_order_mark(Bytes bytes);
bool is_same_bytes(Bytes one, Bytes other);
const char *line_end(Bytes text, const char *line);
#define FOR_EACH_LINE(line, end, bytes)                                                            \
  for (const char *line = (bytes).text, *end; (end = line_end(bytes, line)) > line; line = end)

/* `# 1 "a.h" 1 3` or `#line 1 "a.h"`. The file is null for any other line. */
typedef struct {
  const char *file, *rest;
} LineMarker;

LineMarker read_line_marker(Arena *arena, const char *line);

bool has_string(StringList strings, const char *text);
void add_string_once(Arena *arena, StringList *strings, const char *text);
void add_strings(Arena *arena, StringList *strings, StringList more);
void add_terminated(Arena *arena, StringList *strings, const char *const *more);
#define ADD_WORDS(arena, strings, ...)                                                             \
  add_terminated(arena, strings, (const char *[]){__VA_ARGS__, NULL})

/* The pieces between separators, without the empty ones. */
StringList split_at(Arena *arena, const char *text, const char *separators);
/* Splits at blanks, with the quotes and backslashes of GCC's response files. */
StringList split_words(Arena *arena, const char *text);
/* One line that a shell, or split_words, reads back as these words. */
const char *quoted_words(Arena *arena, StringList words);
/* Whether a shell leaves this word as it is. */
bool is_plain_word(const char *word);

/* Either may be empty. */
const char *joined_path(Arena *arena, const char *folder, const char *name);
const char *base_name(const char *path);
const char *folder_name(Arena *arena, const char *path);
/* ".c", or "" */
const char *suffix_of(const char *path);
const char *with_suffix(Arena *arena, const char *path, const char *suffix);

#endif
