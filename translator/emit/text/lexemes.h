/* Just enough of C's tokens to find places in a text, preprocessed or not, and the user's line for
 * each. Punctuation comes one character at a time, and a preprocessor line is one lexeme. */
#ifndef EMIT_TEXT_LEXEMES_H
#define EMIT_TEXT_LEXEMES_H

#include "support/diagnostics.h"

typedef enum { LEXEME_WORD, LEXEME_PUNCTUATION, LEXEME_LITERAL, LEXEME_DIRECTIVE } LexemeKind;

typedef struct {
  LexemeKind kind;
  Span span;
  const char *text; /* Without its line splices. */
  bool starts_line; /* The first of a logical line. */
} Lexeme;

typedef LIST(Lexeme) LexemeList;

/* A file, and its span after any byte order mark. Null if it cannot be read. */
const char *read_text(Arena *arena, const char *path, Span *span);
LexemeList scan_lexemes(Arena *arena, const char *text, Span span);
/* The same without the line markers of a preprocessed text. */
LexemeList scan_code(Arena *arena, const char *text, Span span);
/* What follows the '#' of a preprocessor line. */
LexemeList directive_words(Arena *arena, const Lexeme *directive);
/* Whether the compiler may number a file's lines otherwise than by counting newlines. */
bool renumbers_lines(Arena *arena, const char *text, LexemeList lexemes);
/* False for an index outside the list. */
bool lexeme_is(LexemeList lexemes, int index, const char *text);
/* How many of them end at or before an offset. */
int count_before(LexemeList lexemes, size_t offset);
bool is_line_marker(const Lexeme *lexeme);
/* Lexemes [begin, end) as C text, with a space where the source had a gap. */
const char *join_lexemes(Arena *arena, LexemeList lexemes, int begin, int end);

/* Follows a text from its start, counting lines. Starts as {.text, .line = 1, .reads_markers}. */
typedef struct {
  const char *text;
  bool reads_markers;
  size_t offset;
  int line;
  const char *file; /* The last marker's string literal, */
  int file_length;
  bool is_system; /* and its flag. */
  int include_depth;
} LineCounter;

/* Only moves forwards. */
void count_lines_to(LineCounter *counter, size_t offset);

#endif
