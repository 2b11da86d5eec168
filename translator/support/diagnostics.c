/* The preprocessor changes spacing and expands macros, so a column is found again in the user's
 * line: the token is the same, and as many like it come before it. */
#include "support/diagnostics.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { WIDEST_EXCERPT = 200, MOST_ERRORS_SHOWN = 200 };

/* Null if it cannot be read. A #line directive can name a pipe or a device, which is left alone. */
static const char *read_line(Arena *arena, Location at) {
  struct stat status;
  if (at.line < 1 || stat(at.file, &status) || !S_ISREG(status.st_mode)) return NULL;
  FILE *file = fopen(at.file, "r");
  if (!file) return NULL;
  char *line = NULL;
  size_t capacity = 0;
  int number = 0;
  while (number < at.line && getline(&line, &capacity, file) >= 0) number++;
  const char *text = number == at.line ? arena_string(arena, line, strcspn(line, "\r\n")) : NULL;
  free(line);
  fclose(file);
  return text && number == 1 && !strncmp(text, "\xEF\xBB\xBF", 3) ? text + 3 : text;
}

static bool is_word_byte(char c) { return isalnum((unsigned char)c) || c == '_' || (c & 0x80); }

static size_t token_length(const char *text) {
  size_t length = 1;
  while (is_word_byte(*text) && is_word_byte(text[length])) length++;
  return length;
}

static bool same_token(const char *a, const char *b) {
  return token_length(a) == token_length(b) && !memcmp(a, b, token_length(a));
}

/* The line's first token stands in for one that a macro made. */
static int user_column(const char *preprocessed, Location at, const char *line) {
  const char *token = preprocessed + at.offset, *start = token, *found = NULL;
  while (start > preprocessed && start[-1] != '\n') start--;
  int earlier = 0;
  for (; start < token; start += token_length(start)) earlier += same_token(start, token);
  for (const char *next = line; *next && earlier >= 0; next += token_length(next))
    if (same_token(next, token)) found = next, earlier--;
  return 1 + (int)(found ? (size_t)(found - line) : strspn(line, " \t"));
}

static void print_excerpt(FILE *stream, int number, const char *line, int column) {
  int before = (int)strnlen(line, column > 0 ? (size_t)column - 1 : 0);
  if (before > WIDEST_EXCERPT / 2 && strlen(line) > WIDEST_EXCERPT) {
    line += before - WIDEST_EXCERPT / 2;
    before = WIDEST_EXCERPT / 2;
  }
  int margin = fprintf(stream, "%5d", number);
  fputs(" | ", stream);
  for (int i = 0; i < WIDEST_EXCERPT && line[i]; i++)
    fputc(iscntrl((unsigned char)line[i]) && line[i] != '\t' ? ' ' : line[i], stream);
  fprintf(stream, "\n%*s | ", margin, "");
  for (int i = 0; i < before; i++)
    if ((line[i] & 0xC0) != 0x80) fputc(line[i] == '\t' ? '\t' : ' ', stream);
  fputs("^\n", stream);
}

static bool is_new(Diagnostics *diagnostics, const char *kind, Location at, const char *text) {
  const char *key =
      arena_format(diagnostics->arena, "%s:%s:%d:%s", kind, at.file ? at.file : "", at.line, text);
  if (map_get_text(&diagnostics->reported, key)) return false;
  map_put_text(diagnostics->arena, &diagnostics->reported, key, key);
  return true;
}

static void print_message(Diagnostics *diagnostics, const char *severity, Location at,
                          const char *text) {
  if (!diagnostics->stream) return;
  if (!at.file) {
    fprintf(diagnostics->stream, "acc2gpu: %s: %s\n", severity, text);
    return;
  }
  const char *line = read_line(diagnostics->arena, at);
  if (line && diagnostics->preprocessed)
    at.column = user_column(diagnostics->preprocessed, at, line);
  fprintf(diagnostics->stream, "%s:%d:%d: %s: %s\n", at.file, at.line, at.column, severity, text);
  if (line) print_excerpt(diagnostics->stream, at.line, line, at.column);
}

void report_error(Diagnostics *diagnostics, Location at, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *text = arena_vformat(diagnostics->arena, format, arguments);
  va_end(arguments);
  if (++diagnostics->error_count > MOST_ERRORS_SHOWN) {
    if (diagnostics->error_count == MOST_ERRORS_SHOWN + 1 && diagnostics->stream)
      fputs("acc2gpu: note: further errors are not shown\n", diagnostics->stream);
  } else if (is_new(diagnostics, "error", at, text)) {
    print_message(diagnostics, "error", at, text);
  }
}

void report_warning(Diagnostics *diagnostics, Location at, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *text = arena_vformat(diagnostics->arena, format, arguments);
  va_end(arguments);
  if (!diagnostics->hides_warnings && is_new(diagnostics, "warning", at, text))
    print_message(diagnostics, "warning", at, text);
}

void report_remark(Diagnostics *diagnostics, RemarkKind kind, Location at, const char *format,
                   ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *text = arena_vformat(diagnostics->arena, format, arguments);
  va_end(arguments);
  if (is_new(diagnostics, "remark", at, text))
    LIST_ADD(diagnostics->arena, diagnostics->remarks, (Remark){kind, at, text});
}
