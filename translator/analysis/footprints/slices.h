/* A slice is the few neighbouring bytes of an array that one iteration of a nest works on: a
 * struct, a short row, a small matrix, or the nodes of an element. Addresses decide, not their
 * spelling. */
#ifndef ANALYSIS_FOOTPRINTS_SLICES_H
#define ANALYSIS_FOOTPRINTS_SLICES_H

#include "analysis/analysis.h"

typedef struct {
  Variable *array;
  AccessList
      accesses; /* Those that a copy must serve. Any others keep clear of it, or only read. */
  Expr *anchor; /* An lvalue that can be spelled at the start of the body, */
  int lead;     /* and lies this many bytes into the slice. */
  int bytes;    /* Every iteration touches both ends. */
  int word, alignment; /* 4 or 8. All accesses are whole words, and none is more aligned. */
  long touched;        /* About how many of its bytes are, */
  long traffic;        /* and that with all repeats. */
  bool moves;          /* From one iteration to the next. */
} Slice;

typedef LIST(Slice *) SliceList;

/* The slices of up to `most_bytes`. If iterations are independent, and different pointers and
 * arrays do not overlap, a copy can stand in for each throughout an iteration. */
SliceList slices_in(Analysis *analysis, StmtList loops, const Stmt *body, int most_bytes);

#endif
