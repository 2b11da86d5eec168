/* Runs the translator on a text, for the tests that read what a pass prints. */
#ifndef PASSES_H
#define PASSES_H

#include "translate.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>

/* The dump or remarks that the options ask for, of three joined pieces of C. `disabled` may be
 * null. The caller frees them. */
static inline char *printed_by(TranslateOptions options, const char *disabled, const char *before,
                               const char *code, const char *after) {
  Arena arena = {0};
  char *printed = NULL;
  size_t length = 0;
  options.source_path = "case.c";
  options.preprocessed = arena_format(&arena, "%s%s%s", before, code, after);
  options.preprocessed_length = strlen(options.preprocessed);
  options.diagnostics = open_memstream(&printed, &length);
  if (disabled) LIST_ADD(&arena, options.disabled, disabled);
  ck_assert(translate(&arena, &options, &(Translation){0}));
  fclose(options.diagnostics);
  arena_free(&arena);
  return printed;
}

#endif
