/* Loads of what a nearby iteration of the same nest stores. */
#ifndef ANALYSIS_DEPENDENCE_PRODUCERS_H
#define ANALYSIS_DEPENDENCE_PRODUCERS_H

#include "analysis/analysis.h"

enum { MOST_SHIFTED_LOOPS = 3 };

/* From one iteration to another, along each loop from the outermost. */
typedef struct {
  int trips[MOST_SHIFTED_LOOPS];
} Shift;

typedef struct {
  const Access *load, *store;
  Shift shift; /* To the iteration of the store. */
} ShiftedLoad;

typedef LIST(ShiftedLoad) ShiftedLoadList;
typedef struct Producer Producer;

/* Null unless all that some statements of a nest's body do to memory is to store numbers, once for
 * each time that they run, from arrays that the nest leaves alone, to arrays that nothing else in
 * it stores to. The loops have unit steps, and the statements' iterations are independent. */
Producer *find_producer(Analysis *analysis, StmtList loops, StmtList statements);
AccessList stores_of(const Producer *producer);
/* The loads in other statements that read its stores, if the shifted iteration does run it. */
ShiftedLoadList shifted_loads_in(Producer *producer, StmtList statements);
/* What all the answers so far need at launch. */
Dependence needs_of(const Producer *producer);

#endif
