/* Errors, warnings and the remarks of --explain, each at a place in the user's source. */
#ifndef SUPPORT_DIAGNOSTICS_H
#define SUPPORT_DIAGNOSTICS_H

#include "support/list.h"
#include "support/map.h"

#include <stdio.h>

typedef struct {
  const char *file;
  int line, column;
  size_t offset; /* In the preprocessed text. */
} Location;

/* Bytes [begin, end) of the preprocessed text. */
typedef struct {
  size_t begin, end;
} Span;

typedef enum {
  REMARK_REGION,         /* What a construct became. */
  REMARK_DATA,           /* What moves, and why. */
  REMARK_INFERENCE,      /* A private variable, reduction or routine that no clause asked for. */
  REMARK_MAPPING,        /* Where a loop's iterations run. */
  REMARK_TRANSFORMATION, /* What was done for speed. */
  REMARK_SEQUENTIAL,     /* Why a loop is not parallel. */
  REMARK_WARNING         /* Something slow that the user can mend. */
} RemarkKind;

typedef struct {
  RemarkKind kind;
  Location location;
  const char *text;
} Remark;

typedef struct {
  Arena *arena;
  FILE *stream;             /* Null to count errors and show nothing. */
  const char *preprocessed; /* If given, columns are moved to where the user wrote the token. */
  bool hides_warnings;
  int error_count;
  LIST(Remark) remarks;
  Map reported; /* A message is given once, however many kernels hold its line. */
} Diagnostics;

#define REPORT_FORMAT(position) __attribute__((format(printf, position, position + 1)))

/* "file:line:column: error: ...", then the source line and a caret. */
void report_error(Diagnostics *diagnostics, Location at, const char *format, ...) REPORT_FORMAT(3);
void report_warning(Diagnostics *diagnostics, Location at, const char *format, ...)
    REPORT_FORMAT(3);
void report_remark(Diagnostics *diagnostics, RemarkKind kind, Location at, const char *format, ...)
    REPORT_FORMAT(4);

#endif
