/* Whether device code can leave addresses behind it, by which other code may reach its data. */
#ifndef ANALYSIS_USES_ESCAPES_H
#define ANALYSIS_USES_ESCAPES_H

#include "analysis/analysis.h"

/* The address of the variable, or of its target, may be stored where we cannot follow it. */
bool may_store_address(Analysis *analysis, const Stmt *code, const Variable *variable);

/* The code, or a callee, may copy some pointer to other than a variable of its own. */
bool may_copy_pointers(Analysis *analysis, const Stmt *code);

/* It may follow a pointer that the types of its data do not show: one from a cast, or a union. */
bool may_hide_pointers(Analysis *analysis, const Stmt *code);

bool holds_pointer(const Type *type);

#endif
