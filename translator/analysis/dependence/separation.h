/* Gathers what a launcher must check for references of one iteration to be to different places. */
#ifndef ANALYSIS_DEPENDENCE_SEPARATION_H
#define ANALYSIS_DEPENDENCE_SEPARATION_H

#include "analysis/trace/trace.h"

typedef struct {
  Trace *trace;
  PolynomialList conditions; /* None is negative. */
  VariablePairList disjoint;
} Separation;

/* They start from the same pointer or array, which the code names. */
static inline bool has_same_name(const Address *a, const Address *b) {
  return a->root != ROOT_OPAQUE && a->root == b->root && a->variable == b->variable &&
         a->home == b->home;
}

/* Its statement is just `element = value;`, for a number in an array from outside the construct. */
bool is_plain_store(const Trace *trace, const Reference *store);
/* These are false where no check would do. */
bool require_gap(Separation *separation, const Polynomial *bytes, long size);
bool keep_arrays_apart(Separation *separation, const Reference *a, const Reference *b);
bool keep_apart(Separation *separation, const Reference *a, const Reference *b);
Dependence checks_of(const Separation *separation);

#endif
