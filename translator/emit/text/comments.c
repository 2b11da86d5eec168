#include "emit/text/comments.h"

#include "emit/text/lexemes.h"
#include "support/strings.h"

#include <ctype.h>
#include <string.h>

/* Rulers and empty lines are left out. */
static void add_lines(Arena *arena, const char *at, const char *end, StringList *lines) {
  while (at < end) {
    at += strspn(at, " \t");
    const char *first = at + strspn(at, "*/");
    first = *first == ' ' ? first + strspn(first, " ") : at;
    const char *last = first;
    bool has_word = false;
    for (at = first; at < end && *at != '\n'; at++) {
      has_word |= isalnum((unsigned char)*at) || (unsigned char)*at > '\x7f';
      if (!isspace((unsigned char)*at)) last = at + 1;
    }
    if (has_word) LIST_ADD(arena, *lines, arena_string(arena, first, (size_t)(last - first)));
    at++;
  }
}

/* Between two lexemes there are only blanks, splices and comments. Returns where it stopped: at the
 * gap's end, or with `in_one_line` at the first newline outside a comment. */
static const char *add_comments(Arena *arena, const char *at, const char *end, bool in_one_line,
                                StringList *lines) {
  while (at < end && !(in_one_line && *at == '\n')) {
    bool is_block = starts_with(at, "/*");
    if (!is_block && !starts_with(at, "//")) {
      at++;
      continue;
    }
    const char *stop = at + 2;
    while (stop < end && !(is_block ? stop[0] == '*' && stop[1] == '/' : *stop == '\n')) stop++;
    add_lines(arena, at + 2, stop, lines);
    at = is_block ? stop + 2 : stop;
  }
  return at;
}

static void attach(Arena *arena, CommentsByLine *comments, int line, StringList lines) {
  while (lines.count && comments->count < line) LIST_ADD(arena, *comments, (StringList){0});
  FOR_EACH(text, lines) LIST_ADD(arena, comments->items[line - 1], text);
}

CommentsByLine read_comments(Arena *arena, const char *path) {
  CommentsByLine comments = {0};
  Span span;
  const char *text = read_text(arena, path, &span);
  if (!text) return comments;
  LexemeList lexemes = scan_lexemes(arena, text, span);
  if (renumbers_lines(arena, text, lexemes)) return comments;
  LineCounter counter = {.text = text, .line = 1};
  StringList above = {0};
  size_t gap = span.begin;
  FOR_EACH(lexeme, lexemes) {
    const char *at = text + gap, *end = text + lexeme.span.begin;
    gap = lexeme.span.end;
    if (lexeme.starts_line && lexeme_index) {
      StringList behind = {0};
      at = add_comments(arena, at, end, true, &behind);
      attach(arena, &comments, counter.line, behind);
    }
    if (lexeme.starts_line) add_comments(arena, at, end, false, &above);
    count_lines_to(&counter, lexeme.span.begin);
    if (lexeme_is(directive_words(arena, &lexeme), 0, "pragma")) continue;
    attach(arena, &comments, counter.line, above);
    above.count = 0;
  }
  return comments;
}
