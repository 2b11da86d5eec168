/* Inner loops that only add to array elements which stay put, as y[i] += a[i][j] * x[j] does. Such
 * an element is a reduction variable in all but name. */
#ifndef PLAN_LOOPS_ACCUMULATIONS_H
#define PLAN_LOOPS_ACCUMULATIONS_H

#include "plan/context.h"

typedef struct {
  ExprGroups elements;
  Dependence dependence; /* What must hold for the loop to be independent but for them. */
} Accumulations;

/* Null if the loop writes anything else that its iterations share. */
const Accumulations *find_accumulations(const Context *context, const Stmt *loop);

#endif
