/* Just enough of C's lexical rules to step through preprocessed text, which ends with a zero. */
#ifndef FRONTEND_TEXT_TOKENS_H
#define FRONTEND_TEXT_TOKENS_H

#include "support/diagnostics.h"
#include "support/strings.h"

typedef LIST(Span) SpanList;

bool starts_word(char c);
/* False for a name with a letter outside ASCII, which the preprocessor spells as an escape. */
bool is_spelt_plainly(const char *name);
bool is_identifier(const char *text);
/* Skips white space, comments and the preprocessor's lines. */
size_t skip_blanks(const char *text, size_t at);
size_t token_end(const char *text, size_t at);
size_t next_token(const char *text, size_t at);
bool token_is(const char *text, size_t at, const char *spelling);
/* Where the first such token of a range is, or the range's end. */
size_t find_token(const char *text, Span range, const char *spelling);
/* The first of the characters `stops` outside brackets and outside `? :`. Failing that, the bracket
 * that closes the enclosing group, or the end of the text. */
size_t find_separator(const char *text, size_t at, const char *stops);
/* The comma-separated parts of the group that opens here. */
SpanList split_group(Arena *arena, const char *text, size_t opening);

#endif
