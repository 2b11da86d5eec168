/* Finds the short runs of bytes that each iteration of a nest has for itself, as in an array of
 * structs or a[n][5]. Addresses decide, so any spelling of the subscripts gives the same. */
#ifndef ANALYSIS_FOOTPRINTS_RECORDS_H
#define ANALYSIS_FOOTPRINTS_RECORDS_H

#include "analysis/analysis.h"

enum { MOST_RECORD_LOOPS = 4 };

typedef struct {
  const Access *access;
  Expr *offset; /* Into the record, from the indices of inner loops. Null if it depends on more. */
  bool may_stray; /* Beyond the record, and then it goes to the array. */
} RecordUse;

/* All sizes and places are in bytes. */
typedef struct {
  Variable *array;
  LIST(RecordUse) uses;
  long size, pitch; /* The next trip of the last loop has its record `pitch` further on. */
  long alignment;   /* That the uses need of the record. It divides `size` and `pitch`. */
  long word;        /* 4 or 8. Each write covers whole words. */
  long traffic;     /* About what the uses move in an iteration. */
  bool is_read, is_written;
  /* A loose record fills its pitch, and may not hold all that its uses reach.
   * Its size and pitch are 0 if only the host knows them. */
  bool is_loose;
  /* A loose one's pitch, and the span of its widest use. Then the start of the first
   * iteration's record, and the pitches of the other loops from the innermost. */
  ExprList host_values;
} ThreadRecord;

typedef LIST(ThreadRecord *) ThreadRecordList;

/* `loops` are a nest's, in any order. If different pointers and arrays do not overlap, a copy can
 * stand in for a record: the nest uses its array in no other way. */
ThreadRecordList records_in(Analysis *analysis, StmtList loops, const Stmt *body);
/* The same for a team: all are loose, and any inner loops may go through them in any way. */
ThreadRecordList team_records_in(Analysis *analysis, StmtList loops, const Stmt *body);

/* Of the elements that these accesses reach in one trip of `loop`, about how many adjoin in the
 * longest run. */
long most_adjoining(Analysis *analysis, AccessList accesses, const Stmt *loop);

#endif
