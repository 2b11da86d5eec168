/* The text that libclang parses. Each directive becomes a marker: a call that holds the expressions
 * of its clauses, so that they are typed in their scope.
 *
 *   a construct      if (__acc2gpu_marker(0, (a), (0), (n))); else
 *   stand-alone      __acc2gpu_marker(0, (a));
 *   at file scope    void __acc2gpu_marker_7(void) { __acc2gpu_marker(0, (a)); }
 *
 * Offsets in this text are called marked, and those in the preprocessed text original. */
#ifndef FRONTEND_DIRECTIVES_MARKERS_H
#define FRONTEND_DIRECTIVES_MARKERS_H

#include "frontend/directives/directive_parser.h"
#include "frontend/text/source.h"
#include "support/writer.h"

typedef struct {
  ParsedDirective *parsed;
  OperandList operands;
  Span span; /* Marked. Empty for a routine directive, unless it has gang(dim:). */
  bool is_at_file_scope, is_prefix, is_lowered;
} Marker;

/* From `marked` on, the text is a copy of what is at `original`, or was inserted there. */
typedef struct {
  size_t marked, original;
  bool is_copy;
} Segment;

typedef struct {
  const Source *source;
  Writer text;
  LIST(Segment) segments;
  LIST(Marker) markers;
  DirectiveList misplaced; /* They have no marker, since they seem to be outside any function. */
} MarkedText;

/* Parses every directive, and lists it in the unit. */
MarkedText mark_directives(const Source *source);
size_t original_offset(const MarkedText *marked, size_t offset);
/* The first marker that ends after this offset, or null. */
Marker *marker_from(const MarkedText *marked, size_t offset);
/* Whether the name that starts here is one of the markers' own. */
bool is_marker_name(const char *text);

#endif
