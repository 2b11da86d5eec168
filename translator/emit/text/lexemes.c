#include "emit/text/lexemes.h"

#include "support/writer.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { END = -1 };

/* `at` never rests on a line splice. `after` is just past the last character taken. */
typedef struct {
  const char *text;
  size_t at, after, end;
} Scanner;

static size_t past_splices(const Scanner *scanner, size_t at) {
  while (at < scanner->end && scanner->text[at] == '\\') {
    size_t next = at + 1 + strspn(scanner->text + at + 1, " \t\r");
    if (next >= scanner->end || scanner->text[next] != '\n') break;
    at = next + 1;
  }
  return at;
}

static int peek(const Scanner *scanner) {
  return scanner->at < scanner->end ? (unsigned char)scanner->text[scanner->at] : END;
}

static int take(Scanner *scanner) {
  int character = peek(scanner);
  if (character == END) return END;
  scanner->after = scanner->at + 1;
  scanner->at = past_splices(scanner, scanner->after);
  return character;
}

static bool take_pair(Scanner *scanner, const char *pair) {
  Scanner ahead = *scanner;
  if (take(&ahead) != pair[0] || take(&ahead) != pair[1]) return false;
  *scanner = ahead;
  return true;
}

static bool at_line_end(const Scanner *scanner) {
  return peek(scanner) == END || peek(scanner) == '\n' || peek(scanner) == '\r';
}

static bool take_comment(Scanner *scanner) {
  if (take_pair(scanner, "//")) {
    while (!at_line_end(scanner)) take(scanner);
    return true;
  }
  if (!take_pair(scanner, "/*")) return false;
  while (peek(scanner) != END && !take_pair(scanner, "*/")) take(scanner);
  return true;
}

static bool is_word_character(int character) {
  return character > '\x7f' || character == '_' || character == '$' || isalnum(character);
}

/* A quote that is not closed, as in skipped text, ends with its line. */
static LexemeKind take_lexeme(Scanner *scanner) {
  int first = take(scanner);
  if (is_word_character(first)) {
    while (is_word_character(peek(scanner)) || (isdigit(first) && peek(scanner) == '\''))
      take(scanner);
    return LEXEME_WORD;
  }
  if (first != '"' && first != '\'') return LEXEME_PUNCTUATION;
  for (int last = END; last != first && !at_line_end(scanner);)
    if ((last = take(scanner)) == '\\') take(scanner);
  return LEXEME_LITERAL;
}

static LexemeKind take_directive(Scanner *scanner) {
  while (!at_line_end(scanner))
    if (!take_comment(scanner)) take_lexeme(scanner);
  return LEXEME_DIRECTIVE;
}

static const char *without_splices(Arena *arena, const char *text, Span span) {
  char *copy = arena_allocate(arena, span.end - span.begin + 1);
  Scanner scanner = {.text = text, .at = span.begin, .end = span.end};
  for (char *next = copy; peek(&scanner) != END; next++) *next = (char)take(&scanner);
  return copy;
}

LexemeList scan_lexemes(Arena *arena, const char *text, Span span) {
  LexemeList lexemes = {0};
  Scanner scanner = {.text = text, .end = span.end};
  scanner.at = past_splices(&scanner, span.begin);
  bool starts_line = true;
  while (peek(&scanner) != END) {
    if (take_comment(&scanner)) continue;
    if (isspace(peek(&scanner))) {
      starts_line |= take(&scanner) == '\n';
      continue;
    }
    Lexeme lexeme = {.span.begin = scanner.at, .starts_line = starts_line};
    bool is_directive = starts_line && peek(&scanner) == '#';
    lexeme.kind = is_directive ? take_directive(&scanner) : take_lexeme(&scanner);
    lexeme.span.end = scanner.after;
    lexeme.text = without_splices(arena, text, lexeme.span);
    LIST_ADD(arena, lexemes, lexeme);
    starts_line = false;
  }
  return lexemes;
}

LexemeList scan_code(Arena *arena, const char *text, Span span) {
  LexemeList all = scan_lexemes(arena, text, span), code = {.items = all.items};
  FOR_EACH(lexeme, all) {
    if (!is_line_marker(&lexeme)) code.items[code.count++] = lexeme;
  }
  code.capacity = code.count;
  return code;
}

LexemeList directive_words(Arena *arena, const Lexeme *directive) {
  if (directive->kind != LEXEME_DIRECTIVE) return (LexemeList){0};
  return scan_lexemes(arena, directive->text, (Span){1, strlen(directive->text)});
}

bool renumbers_lines(Arena *arena, const char *text, LexemeList lexemes) {
  for (const char *at = text; (at = strchr(at, '\r')); at++)
    if (at[1] != '\n') return true;
  FOR_EACH(lexeme, lexemes) {
    LexemeList words = directive_words(arena, &lexeme);
    if (lexeme_is(words, 0, "line") || (words.count && strspn(words.items[0].text, "0123456789")))
      return true;
  }
  return false;
}

bool lexeme_is(LexemeList lexemes, int index, const char *text) {
  return index >= 0 && index < lexemes.count && !strcmp(lexemes.items[index].text, text);
}

int count_before(LexemeList lexemes, size_t offset) {
  return LIST_COUNT_BELOW(lexemes, span.end, offset + 1);
}

static bool starts_marker(const char *text) {
  return text[0] == '#' && text[1] == ' ' && isdigit((unsigned char)text[2]);
}

bool is_line_marker(const Lexeme *lexeme) { return starts_marker(lexeme->text); }

const char *join_lexemes(Arena *arena, LexemeList lexemes, int begin, int end) {
  Writer out = {.arena = arena};
  for (int i = begin; i < end; i++) {
    const Lexeme *lexeme = &lexemes.items[i];
    if (lexeme->kind == LEXEME_DIRECTIVE)
      write_line(&out, "\n%s", lexeme->text);
    else
      write_text(&out, "%s%s", i > begin && lexeme[-1].span.end < lexeme->span.begin ? " " : "",
                 lexeme->text);
  }
  return writer_text(&out);
}

/* # LINE "FILE" FLAGS, where flag 1 enters a file, 2 returns to one and 3 marks a system header. */
static void read_marker(LineCounter *counter, const char *marker) {
  char *at;
  counter->line = (int)strtol(marker + 1, &at, 10) - 1;
  if (at[0] != ' ' || at[1] != '"') return;
  counter->file = ++at;
  for (at++; *at && *at != '"'; at++) at += at[0] == '\\' && at[1];
  at += *at == '"';
  counter->file_length = (int)(at - counter->file);
  counter->is_system = false;
  for (; *at && *at != '\n'; at++) {
    counter->include_depth += (*at == '1') - (*at == '2');
    counter->is_system |= *at == '3';
  }
}

void count_lines_to(LineCounter *counter, size_t offset) {
  for (; counter->offset < offset; counter->offset++) {
    const char *at = counter->text + counter->offset;
    if (*at == '\n')
      counter->line++;
    else if (counter->reads_markers && starts_marker(at) && (!counter->offset || at[-1] == '\n'))
      read_marker(counter, at);
  }
}

const char *read_text(Arena *arena, const char *path, Span *span) {
  FILE *file = fopen(path, "rb");
  if (!file) return NULL;
  Writer text = {.arena = arena};
  char block[BUFSIZ];
  for (size_t length; (length = fread(block, 1, sizeof block, file));)
    write_bytes(&text, block, length);
  fclose(file);
  *span = (Span){strncmp(writer_text(&text), "\xef\xbb\xbf", 3) ? 0 : 3, text.length};
  return writer_text(&text);
}
