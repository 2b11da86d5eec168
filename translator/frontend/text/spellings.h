/* What the driver needs to know of a preprocessed text before any C is parsed. */
#ifndef FRONTEND_TEXT_SPELLINGS_H
#define FRONTEND_TEXT_SPELLINGS_H

#include "support/list.h"

/* A copy that gives every token one spelling, at the same offset: digraphs become what they stand
 * for, comments become blanks, a pragma starts as a preprocessor writes it, and a carriage return
 * that ends a line alone becomes a newline. */
const char *plainly_spelt(Arena *arena, const char *original, size_t length);

/* Errs towards yes: scan_source decides, and reports what only looks like a directive. */
bool may_have_directives(const char *text, size_t length);

/* The first name that starts with `prefix`, that `header` declares, and that a function of `text`
 * calls before anything at file scope has named it. Null if there is none. */
const char *first_undeclared_call(Arena *arena, const char *text, const char *header,
                                  const char *prefix);

#endif
