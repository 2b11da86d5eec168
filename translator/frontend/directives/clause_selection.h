/* Which of a directive's clauses hold for the target, and whether they can stand together. */
#ifndef FRONTEND_DIRECTIVES_CLAUSE_SELECTION_H
#define FRONTEND_DIRECTIVES_CLAUSE_SELECTION_H

#include "frontend/directives/directive_parser.h"

/* Drops the clauses for other device types, and puts the rest into the Directive. */
void select_clauses(Unit *unit, ParsedDirective *parsed);

#endif
