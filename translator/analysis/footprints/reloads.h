/* Loads of what the same iteration of a loop has stored before. */
#ifndef ANALYSIS_FOOTPRINTS_RELOADS_H
#define ANALYSIS_FOOTPRINTS_RELOADS_H

#include "analysis/analysis.h"

/* Which trip of the store's own loop it reads: the value of an index, or else a number. */
typedef struct {
  const Access *load;
  Variable *index;
  long trip;
} Reload;

/* A statement `element = value;` that every iteration runs: once, or in each trip of a short loop
 * from 0, for different elements. */
typedef struct {
  const Access *store;
  const Stmt *loop; /* Or null. */
  LIST(Reload) reloads;
  bool passes_same_array; /* Other elements of its array are stored before the last reload. */
  Dependence needs;       /* The conditions on which no other store comes between. */
} StoredValue;

typedef LIST(StoredValue *) StoredValueList;

/* Those with reloads, in a loop whose body is a block, and whose iterations are independent. */
StoredValueList stored_values(Analysis *analysis, const Stmt *loop);

#endif
