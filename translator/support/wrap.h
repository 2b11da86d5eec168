/* Breaks the long lines of C or C++ that we print. */
#ifndef SUPPORT_WRAP_H
#define SUPPORT_WRAP_H

#include "support/writer.h"

enum { LINE_WIDTH = 100 };

/* Appends `code` with the same tokens, in lines that fit wherever its tokens do. Binary operators
 * must have spaces around them, and each comment must end on its line. A line that is one comment
 * is broken between words. Preprocessor lines stay whole. */
void write_wrapped(Writer *out, const char *code);

#endif
