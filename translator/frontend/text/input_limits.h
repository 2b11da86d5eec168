/* How large and how deep a source may be. docs/limits.md states these numbers. */
#ifndef FRONTEND_TEXT_INPUT_LIMITS_H
#define FRONTEND_TEXT_INPUT_LIMITS_H

#include "frontend/text/source.h"

enum {
  MOST_SOURCE_MEBIBYTES = 64,
  DEEPEST_NESTING = 1000,
  LONGEST_CHAIN = 5000,
  MOST_STATEMENT_TOKENS = 100000,
  MOST_INITIALIZER_ELEMENTS = 1 << 22
};

/* Reports the first place, in the code or in a directive, where a limit is passed. */
bool is_within_limits(const Source *source);

#endif
