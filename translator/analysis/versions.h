/* What the transforms need from the analyses. */
#ifndef ANALYSIS_VERSIONS_H
#define ANALYSIS_VERSIONS_H

#include "analysis/analysis.h"

/* Counts what a rewritten copy of a construct does with addresses among what its function does. */
void admit_version(Analysis *analysis, const Stmt *construct);

/* Whether anything in a construct can change what a load gives, by the types and names in its
 * stores. The load's address must be the same throughout. */
bool may_store_to(Analysis *analysis, const Stmt *construct, const Expr *load);

#endif
