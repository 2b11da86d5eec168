/* A line is broken at the last of its best gaps that fit: those in the fewest brackets, and then
 * those after the loosest operator. What follows is aligned with the bracket that it is in. */
#include "emit/text/wrap.h"

#include "emit/text/lexemes.h"
#include "support/strings.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

enum { CONTINUATION = 4, DEEPEST_ALIGNMENT = 56, PER_BRACKET = 10, LAST_RESORT = 1000 };
enum { DEEPEST_TEMPLATE = 8 };

static int nesting_change(char character) {
  return !!strchr("([{", character) - !!strchr(")]}", character);
}

/* For the gap at `blank`. */
static int cost_of_gap(const char *blank, int depth, bool is_comment) {
  char before = blank[-1], after = blank[1];
  int cost = depth * PER_BRACKET;
  if (is_comment) return after == '*' ? LAST_RESORT : cost + (depth && !strchr(",;", before));
  if (before == ',' || before == ';') return cost;
  if (strchr("&|", before) && blank[-2] == before) return cost + 1;
  if (after == '?' || after == ':') return cost + 2;
  if (before == '=' && !strchr("=!<>", blank[-2])) return cost + PER_BRACKET + 8;
  if (strchr("+-|<>=", before) || (before == '"' && after == '"')) return cost + 3;
  return strchr("*/%&^", before) ? cost + 4 : cost + LAST_RESORT;
}

/* Makes parentheses of the angle brackets in `name<...>`, where only types and numbers are inside.
 */
static void mask_template_brackets(char *code) {
  char *open[DEEPEST_TEMPLATE];
  int depth = 0;
  for (char *at = code; *at; at++) {
    bool follows_name = at > code && (isalnum((unsigned char)at[-1]) || at[-1] == '_');
    if (*at == '<' && follows_name && depth < DEEPEST_TEMPLATE)
      open[depth++] = at;
    else if (*at == '>' && depth && !strchr(" -", at[-1]))
      *open[--depth] = '(', *at = ')';
    else if (!isalnum((unsigned char)*at) && !strchr("_:, -*()[]", *at))
      depth = 0;
  }
}

/* A copy with every literal's contents made letters, so that they offer no gap and no bracket. */
static const char *masked(Arena *arena, const char *line) {
  char *copy = arena_string(arena, line, strlen(line));
  LexemeList lexemes = scan_lexemes(arena, line, (Span){0, strlen(line)});
  FOR_EACH(lexeme, lexemes) {
    size_t length = lexeme.span.end - lexeme.span.begin;
    if (lexeme.kind == LEXEME_LITERAL && length > 2)
      memset(copy + lexeme.span.begin + 1, 'x', length - 2);
  }
  mask_template_brackets(copy);
  return copy;
}

/* Users write `copy(a,b,c)`. */
static const char *with_gaps_after_commas(Arena *arena, const char *line) {
  const char *code = masked(arena, line);
  if (strstr(code, "R\"")) return line;
  char *spaced = arena_allocate(arena, 2 * strlen(line) + 1), *end = spaced;
  for (size_t at = 0; line[at]; at++) {
    *end++ = line[at];
    if (code[at] == ',' && line[at + 1] && line[at + 1] != ' ') *end++ = ' ';
  }
  return spaced;
}

static void write_broken(Writer *out, Arena *arena, const char *line) {
  size_t margin = strspn(line, " \t"), length = strlen(line);
  bool is_comment = starts_with(line + margin, "/*") && ends_with(line, "*/");
  const char *code = masked(arena, line);
  if (strstr(code, "R\"")) length = 0; /* The lexer does not know where a raw string ends. */
  LIST(size_t) brackets = {0};         /* The columns after those that are open. */
  size_t start = margin, column = margin;
  write_bytes(out, line, margin);
  while (length && column + length - start > LINE_WIDTH) {
    size_t best = 0;
    int lowest = INT_MAX, depth = brackets.count;
    for (size_t at = start; at < length && (!best || column + at - start <= LINE_WIDTH); at++) {
      /* A subscript is the last thing to break. */
      depth += nesting_change(code[at]) * (strchr("[]", code[at]) && !is_comment ? 2 : 1);
      if (code[at] != ' ' || at < start + 2) continue;
      int cost = cost_of_gap(code + at, depth, is_comment);
      if (is_comment && at - start < LINE_WIDTH / 3) cost += LAST_RESORT;
      if (cost <= lowest) lowest = cost, best = at;
    }
    if (!best) break;
    for (size_t at = start; at < best; at++) {
      if (nesting_change(code[at]) > 0) LIST_ADD(arena, brackets, column + at - start + 1);
      if (nesting_change(code[at]) < 0 && brackets.count) brackets.count--;
    }
    write_bytes(out, line + start, best - start);
    column = brackets.count ? LIST_LAST(brackets) : margin + CONTINUATION;
    if (brackets.count && !strchr(",;&|", code[best - 1])) column += 2;
    if (column > DEEPEST_ALIGNMENT) column = margin + CONTINUATION;
    if (is_comment && !brackets.count) column = margin + strlen("/* ");
    write_text(out, "\n%*s", (int)column, "");
    start = best + 1;
  }
  write_line(out, "%s", line + start);
}

void write_wrapped(Writer *out, const char *text) {
  while (*text) {
    size_t length = strcspn(text, "\n");
    if (length <= LINE_WIDTH || text[strspn(text, " \t")] == '#') {
      write_line(out, "%.*s", (int)length, text);
    } else {
      Arena scratch = {0};
      write_broken(out, &scratch,
                   with_gaps_after_commas(&scratch, arena_string(&scratch, text, length)));
      arena_free(&scratch);
    }
    text += length + (text[length] == '\n');
  }
}
