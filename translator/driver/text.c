#include "driver/text.h"

#include "support/writer.h"

#include <ctype.h>
#include <string.h>

bool bytes_contain(Bytes bytes, const char *text) {
  return bytes.text && memmem(bytes.text, bytes.length, text, strlen(text));
}

Bytes without_byte_order_mark(Bytes bytes) {
  static const char mark[] = "\xef\xbb\xbf";
  size_t skipped = starts_with(bytes.text, mark) ? strlen(mark) : 0;
  return (Bytes){bytes.text + skipped, bytes.length - skipped};
}

bool is_same_bytes(Bytes one, Bytes other) {
  return one.length == other.length && !memcmp(one.text, other.text, one.length);
}

const char *line_end(Bytes text, const char *line) {
  const char *end = memchr(line, '\n', (size_t)(text.text + text.length - line));
  return end ? end + 1 : text.text + text.length;
}

LineMarker read_line_marker(Arena *arena, const char *line) {
  const char *at = starts_with(line, "#line ") || starts_with(line, "# ") ? strchr(line, ' ') : "";
  size_t gap = strspn(at, " 0123456789");
  if (gap < strlen(" 1 ") || at[gap] != '"') return (LineMarker){0};
  char *file = arena_allocate(arena, strlen(at)), *end = file;
  for (at += gap + 1; *at && *at != '"'; at++, end++) {
    bool is_escaped = *at == '\\' && at[1];
    *end = *(at += is_escaped);
    if (is_escaped && strspn(at, "01234567") >= 3) {
      *end = (char)((at[0] - '0') * 64 + (at[1] - '0') * 8 + at[2] - '0');
      at += 2;
    }
  }
  return (LineMarker){file, at + !!*at};
}

bool has_string(StringList strings, const char *text) {
  FOR_EACH(string, strings) {
    if (strcmp(string, text) == 0) return true;
  }
  return false;
}

void add_string_once(Arena *arena, StringList *strings, const char *text) {
  if (!has_string(*strings, text)) LIST_ADD(arena, *strings, text);
}

void add_strings(Arena *arena, StringList *strings, StringList more) {
  FOR_EACH(string, more) LIST_ADD(arena, *strings, string);
}

void add_terminated(Arena *arena, StringList *strings, const char *const *more) {
  for (; *more; more++) LIST_ADD(arena, *strings, *more);
}

StringList split_at(Arena *arena, const char *text, const char *separators) {
  StringList pieces = {0};
  while (*(text += strspn(text, separators))) {
    size_t length = strcspn(text, separators);
    LIST_ADD(arena, pieces, arena_string(arena, text, length));
    text += length;
  }
  return pieces;
}

/* Unquotes the word at `text` into `word`, and returns where it ends. */
static const char *read_word(const char *text, char *word) {
  char quote = 0;
  for (; *text && (quote || !isspace((unsigned char)*text)); text++) {
    if (*text == '\\' && text[1])
      *word++ = *++text;
    else if (*text == quote)
      quote = 0;
    else if (!quote && (*text == '\'' || *text == '"'))
      quote = *text;
    else
      *word++ = *text;
  }
  return text;
}

StringList split_words(Arena *arena, const char *text) {
  StringList words = {0};
  char *word = arena_allocate(arena, strlen(text) + 1);
  while (*(text += strspn(text, " \t\n\v\f\r"))) {
    text = read_word(text, word);
    LIST_ADD(arena, words, word);
    word += strlen(word) + 1;
  }
  return words;
}

static bool is_plain_character(char character) {
  return isalnum((unsigned char)character) || strchr("_-+=/.,:", character);
}

bool is_plain_word(const char *word) {
  for (; *word; word++)
    if (!is_plain_character(*word)) return false;
  return true;
}

const char *quoted_words(Arena *arena, StringList words) {
  Writer line = {.arena = arena};
  FOR_EACH(word, words) {
    if (line.length) write_bytes(&line, " ", 1);
    if (!*word) write_bytes(&line, "''", 2);
    for (; *word; word++) {
      if (*word == '\n') {
        write_bytes(&line, "'\n'", 3);
        continue;
      }
      if (!is_plain_character(*word) && isascii(*word)) write_bytes(&line, "\\", 1);
      write_bytes(&line, word, 1);
    }
  }
  return writer_text(&line);
}

const char *joined_path(Arena *arena, const char *folder, const char *name) {
  return arena_format(arena, "%s%s%s", folder, *folder && *name ? "/" : "", name);
}

const char *base_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

const char *folder_name(Arena *arena, const char *path) {
  size_t length = (size_t)(base_name(path) - path);
  return length ? arena_string(arena, path, length > 1 ? length - 1 : 1) : ".";
}

const char *suffix_of(const char *path) {
  const char *dot = strrchr(base_name(path), '.');
  return dot ? dot : path + strlen(path);
}

const char *with_suffix(Arena *arena, const char *path, const char *suffix) {
  return arena_format(arena, "%.*s%s", (int)(suffix_of(path) - path), path, suffix);
}
