/* Recognizes nests that a specially tuned form of kernel suits. Each finds nothing, and leaves the
 * nest to the plain form, unless the tuned one computes the same. */
#ifndef SCHEDULE_PATTERNS_H
#define SCHEDULE_PATTERNS_H

#include "schedule/context.h"

/* A flat kernel whose loops have unit steps, and bounds that the launcher knows. */
typedef struct {
  const Context *context;
  const Kernel *flat;
  VariablePairList overlaps;
  /* Once `overlaps` are ruled out. Otherwise there is only the directives' word that no iteration
   * writes what another reads. */
  bool are_arrays_apart;
} Candidate;

/* Where the loop over columns is inside the one over terms, makes it part of the nest, and starts
 * the match that match_contraction must finish before the new nest means anything. */
bool interchange_contraction(const Context *context, Nest *nest, Contraction *found);

/* These work on the plane of the last two loops in the nest's order; others are its layers. */
bool match_contraction(const Candidate *candidate, Contraction *found);
/* The occurrences of the load to pass through a tile. It may change the order. */
ExprList match_transposition(const Candidate *candidate, Nest *nest);

/* How many iterations a thread should take at once, or 0; and the pointers that must be aligned. */
int match_tiles(const Context *context, const Kernel *flat, VariableList *aligned);

/* The assignment through a loaded pointer that ends the body, or null. As iterations are
 * independent, it can wait while the thread's next ones start their loads. */
const Stmt *match_last_store(const Context *context, const Nest *nest);

/* An array or scalar to which the flat kernel only adds, atomically, or null. */
Variable *match_bins(const Context *context, const Kernel *flat);

/* A read of memory that other iterations leave alone, done whenever `stmt` is, at an address that
 * depends on nothing but `indices` and values from outside. */
bool can_load_early(const Candidate *candidate, const Access *access, const Stmt *stmt,
                    VariableList indices);

#endif
