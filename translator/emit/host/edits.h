/* Changes to the preprocessed text, and the two ways to carry them out. */
#ifndef EMIT_HOST_EDITS_H
#define EMIT_HOST_EDITS_H

#include "emit/text/lexemes.h"
#include "ir/options.h"
#include "support/map.h"
#include "support/writer.h"

typedef struct Edit Edit;

struct Edit {
  Span span;           /* Empty to insert after the token that ends there. */
  const char *comment; /* The directive that stood here, or null. */
  const char *text;    /* Lines of C, with no newline after the last. */
  bool is_word;        /* Stands for a word or two within a line of the user's. */
  bool has_own_lines;
  bool is_optional;    /* Left out, with its partner, where either would expand the whole file. */
  const Edit *opening; /* The edit whose braces this one closes, or null. */
  int order;           /* Among insertions at one place. */
  int depth;           /* How many levels further in, or out, the text after it goes. */
  const char *indent;
};

typedef LIST(Edit *) EditList;

/* Puts edits in text order, and drops those that lie in what another one replaces. */
void sort_edits(EditList *edits);

/* Writes `span` of the counter's text with the sorted edits made, and with line markers or #line
 * wherever the user's text would otherwise change its line number. */
void write_edited(Writer *out, LineCounter lines, Span span, EditList edits);

/* Writes the user's own file with the sorted edits made, and `ending` after it. Writes nothing and
 * returns false if an edit has no certain place in it. */
bool write_edited_source(Writer *out, const TranslateOptions *options, const Map *macros,
                         EditList edits, const char *ending);

#endif
