/* Generated code is put together in lines of any length, and broken once its margin is known. */
#ifndef EMIT_TEXT_WRAP_H
#define EMIT_TEXT_WRAP_H

#include "support/writer.h"

enum { LINE_WIDTH = 100 };

/* Writes the lines of `text`, each broken to fit unless it is the preprocessor's. */
void write_wrapped(Writer *out, const char *text);

#endif
