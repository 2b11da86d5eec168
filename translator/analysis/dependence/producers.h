/* Loads of what a nearby iteration of the same nest stores. */
#ifndef ANALYSIS_DEPENDENCE_PRODUCERS_H
#define ANALYSIS_DEPENDENCE_PRODUCERS_H

#include "analysis/analysis.h"

enum { MOST_SHIFTED_LOOPS = 3 };

/* From one iteration to another, along each loop from the outermost. */
typedef struct {
  int trips[MOST_SHIFTED_LOOPS];
  /* Or an index of the loop's that is computed from the nest's, as a periodic neighbour is. */
  const Expr *indices[MOST_SHIFTED_LOOPS];
} Shift;

/* A mention of one of the elements that each iteration of a producer fills. */
typedef struct {
  const Expr *expr;
  int element;
  Shift shift; /* To the iteration that fills it. */
} ElementUse;

typedef LIST(ElementUse) ElementUseList;
typedef struct Producer Producer;

/* Null unless all that some statements of a nest's body do to memory is to give values to a few
 * elements, each time that they run, from arrays to which no later statement stores by name.
 * The loops have unit steps, and the statements' iterations are independent. */
Producer *find_producer(Analysis *analysis, StmtList loops, StmtList statements);
/* The first store to each element. */
AccessList first_stores_of(const Producer *producer);
ElementUseList own_uses_of(const Producer *producer);
/* The loads in other statements that read those elements, if the shifted iteration does run it.
 * False if the statements do anything else with their arrays. */
bool find_shifted_loads(Producer *producer, StmtList statements, ElementUseList *loads);
/* What all the answers so far need at launch, */
Dependence needs_of(const Producer *producer);
/* and whether some load is of such an element only under those conditions. */
bool has_doubtful_loads(const Producer *producer);

/* Two nests of unconditional stores write the same bytes if they have the same pattern, and the
 * same values of these variables in turn. */
typedef struct {
  uint64_t pattern;
  VariableList variables;
} Fingerprint;

/* False if what the nest stores to depends on more than that. */
bool add_to_fingerprint(Analysis *analysis, const Stmt *nest, Fingerprint *fingerprint);

#endif
