#include "frontend/text/spellings.h"

#include "frontend/text/tokens.h"
#include "support/map.h"

#include <ctype.h>

/* GNU C has C++'s R"x(...)x", inside which nothing is a token. */
static size_t raw_string_end(Arena *arena, const char *text, size_t quote) {
  int length = (int)strcspn(text + quote + 1, "(\n");
  const char *closing = arena_format(arena, ")%.*s\"", length, text + quote + 1);
  const char *end = strstr(text + quote, closing);
  return end ? (size_t)(end - text) + strlen(closing) : quote + 1;
}

static size_t blank_comment(char *text, size_t at) {
  const char *close = text[at + 1] == '*' ? strstr(text + at + 2, "*/") : NULL;
  size_t end = close ? (size_t)(close - text) + 2 : at + strcspn(text + at, "\n");
  for (; at < end; at++)
    if (text[at] != '\n') text[at] = ' ';
  return end;
}

/* The blanks in `  #  pragma  omp` move to after its last word. */
static void close_up_pragma(char *line) {
  static const char start[] = "#pragma ";
  char *word = line + strspn(line, " \t");
  if (*word++ != '#' || !token_is(word += strspn(word, " \t"), 0, "pragma")) return;
  word += strlen("pragma");
  word += strspn(word, " \t");
  if (word < line + strlen(start) || !isalpha((unsigned char)*word)) return;
  size_t length = token_end(word, 0), gained = (size_t)(word - line) - strlen(start);
  memmove(word - gained, word, length);
  memcpy(line, start, sizeof start - 1);
  memset(word - gained + length, ' ', gained);
}

const char *plainly_spelt(Arena *arena, const char *original, size_t length) {
  static const char digraphs[][2][3] = {
      {"<%", "{ "}, {"%>", " }"}, {"<:", "[ "}, {":>", " ]"}, {"%:", "# "}};
  char *text = arena_string(arena, original, length);
  for (size_t at = 0; at < length; at++)
    if (text[at] == '\r' && text[at + 1] != '\n') text[at] = '\n';
  for (size_t at = 0; at < length;) {
    for (int i = 0; i < COUNT_OF(digraphs); i++)
      if (text[at] == digraphs[i][0][0] && text[at + 1] == digraphs[i][0][1])
        memcpy(text + at, digraphs[i][1], 2);
    if (text[at] == '/' && (text[at + 1] == '/' || text[at + 1] == '*'))
      at = blank_comment(text, at);
    else if (text[at] == '"' && at && text[at - 1] == 'R')
      at = raw_string_end(arena, text, at);
    else
      at = text[at] ? token_end(text, at) : at + 1;
  }
  for (size_t at = 0; at < length; at += strcspn(text + at, "\n") + 1) close_up_pragma(text + at);
  return text;
}

bool may_have_directives(const char *text, size_t length) {
  const char *end = text + length;
  while ((text = memmem(text, (size_t)(end - text), "ragma", strlen("ragma")))) {
    /* The letters may have anything between them. */
    const char *wanted = "acc";
    for (text += strlen("ragma"); *wanted && text < end && *text != '\n'; text++) {
      wanted += tolower((unsigned char)*text) == *wanted;
      text += *text == '\\' && text[1] == '\n';
    }
    if (!*wanted) return true;
  }
  return false;
}

const char *first_undeclared_call(Arena *arena, const char *text, const char *header,
                                  const char *prefix) {
  Span whole_header = {0, strlen(header)};
  Map seen = {0};
  int depth = 0;
  for (size_t at = skip_blanks(text, 0), next; text[at]; at = next) {
    next = next_token(text, at);
    depth += (text[at] == '{') - (text[at] == '}');
    if (!starts_with(text + at, prefix)) continue;
    const char *name = arena_string(arena, text + at, token_end(text, at) - at);
    if (map_get_text(&seen, name)) continue;
    map_put_text(arena, &seen, name, name);
    if (depth && text[next] == '(' && find_token(header, whole_header, name) < whole_header.end)
      return name;
  }
  return NULL;
}
