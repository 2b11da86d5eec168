#include "frontend/text/tokens.h"

#include <ctype.h>
#include <string.h>

/* A backslash starts a universal character name. */
bool starts_word(char c) {
  return isalpha((unsigned char)c) || c == '_' || c == '$' || c == '\\' || (c & 0x80);
}

bool is_spelt_plainly(const char *name) {
  while (*name && !(*name & 0x80)) name++;
  return !*name;
}

bool is_identifier(const char *text) { return starts_word(*text) && !text[token_end(text, 0)]; }

static bool continues_word(char c) { return starts_word(c) || isdigit((unsigned char)c); }

size_t skip_blanks(const char *text, size_t at) {
  for (;;) {
    if (isspace((unsigned char)text[at])) {
      at++;
    } else if ((text[at] == '/' && text[at + 1] == '/') ||
               (text[at] == '#' && at && text[at - 1] == '\n')) {
      at += strcspn(text + at, "\n");
    } else if (text[at] == '/' && text[at + 1] == '*') {
      const char *end = strstr(text + at + 2, "*/");
      at = end ? (size_t)(end - text) + 2 : at + strlen(text + at);
    } else {
      return at;
    }
  }
}

static size_t quoted_end(const char *text, size_t at) {
  char quote = text[at++];
  while (text[at] && text[at] != quote && text[at] != '\n')
    at += text[at] == '\\' && text[at + 1] ? 2 : 1;
  return at + (text[at] == quote);
}

static size_t number_end(const char *text, size_t at) {
  for (at++;; at++) {
    bool is_sign = (text[at] == '+' || text[at] == '-') && strchr("eEpP", text[at - 1]);
    bool is_separator = text[at] == '\'' && isxdigit((unsigned char)text[at + 1]);
    if (!continues_word(text[at]) && text[at] != '.' && !is_sign && !is_separator) return at;
  }
}

static size_t punctuator_length(const char *text) {
  if (starts_with(text, "...")) return 3;
  if (text[1] == *text && strchr("<>", *text)) return text[2] == '=' ? 3 : 2;
  if (text[1] == *text && strchr("+-&|", *text)) return 2;
  if (text[1] == '=' && strchr("+-*/%&|^<>=!", *text)) return 2;
  return starts_with(text, "->") ? 2 : 1;
}

size_t token_end(const char *text, size_t at) {
  char c = text[at];
  if (!c) return at;
  if (c == '"' || c == '\'') return quoted_end(text, at);
  if (isdigit((unsigned char)c) || (c == '.' && isdigit((unsigned char)text[at + 1])))
    return number_end(text, at);
  if (!starts_word(c)) return at + punctuator_length(text + at);
  while (continues_word(text[at])) at++;
  return at;
}

size_t next_token(const char *text, size_t at) { return skip_blanks(text, token_end(text, at)); }

bool token_is(const char *text, size_t at, const char *spelling) {
  return text[at] == *spelling && starts_with(text + at, spelling) &&
         token_end(text, at) == at + strlen(spelling);
}

size_t find_token(const char *text, Span range, const char *spelling) {
  for (size_t at = skip_blanks(text, range.begin); at < range.end && text[at];
       at = next_token(text, at))
    if (token_is(text, at, spelling)) return at;
  return range.end;
}

size_t find_separator(const char *text, size_t at, const char *stops) {
  int depth = 0, open_conditionals = 0;
  for (at = skip_blanks(text, at); text[at]; at = next_token(text, at)) {
    char c = text[at];
    if (!depth && c == ':' && open_conditionals) {
      open_conditionals--;
      continue;
    }
    if (!depth && (strchr(stops, c) || strchr(")]}", c))) break;
    open_conditionals += !depth && c == '?';
    depth += strchr("([{", c) ? 1 : strchr(")]}", c) ? -1 : 0;
  }
  return at;
}

SpanList split_group(Arena *arena, const char *text, size_t opening) {
  SpanList parts = {0};
  size_t at = opening;
  do {
    size_t begin = skip_blanks(text, at + 1);
    at = find_separator(text, begin, ",");
    LIST_ADD(arena, parts, (Span){begin, at});
  } while (text[at] == ',');
  return parts;
}
