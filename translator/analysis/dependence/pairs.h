/* Sets of unordered pairs of variables, for the lists of what must not overlap. */
#ifndef ANALYSIS_DEPENDENCE_PAIRS_H
#define ANALYSIS_DEPENDENCE_PAIRS_H

#include "analysis/analysis.h"

/* All the pairs of the 512 pointers that 4 KiB of kernel parameters hold. */
enum { MOST_DISJOINT_PAIRS = 512 * 512 / 2 };

/* Starts as {0}. */
typedef struct {
  Map numbers; /* Of the variables, from 1. */
  Map bits;    /* A sparse matrix, 64 columns to an entry. */
} PairSet;

/* Adds the pair to the list, unless the set has seen it either way round. */
void add_pair_once(Arena *arena, PairSet *seen, VariablePairList *list, VariablePair pair);

#endif
