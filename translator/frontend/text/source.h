/* The preprocessed text, line by line: where each line came from, and which are directives. */
#ifndef FRONTEND_TEXT_SOURCE_H
#define FRONTEND_TEXT_SOURCE_H

#include "frontend/text/tokens.h"
#include "ir/stmt.h"

typedef struct {
  size_t offset;
  const char *file;
  int number;
  bool is_system_header;
} SourceLine;

typedef struct {
  Unit *unit;
  /* The same bytes at the same offsets, with blanks for every `#` line but `#pragma pack`. */
  char *code;
  LIST(SourceLine) lines;
  SpanList directives, openmp_pragmas;
  Map openmp_reads;          /* The words in those pragmas' expressions. */
  Map weak_names;            /* Those of `#pragma weak`. */
  Map symbols;               /* By name, those that a pragma gives to functions. */
  SpanList big_endian_spans; /* Under `#pragma scalar_storage_order big-endian`. */
} Source;

Source scan_source(Unit *unit);

Location locate(const Source *source, size_t offset);
bool is_in_system_header(const Source *source, size_t offset);

#endif
