/* The parts that may_alias is made of. */
#ifndef ANALYSIS_TRACE_ALIAS_H
#define ANALYSIS_TRACE_ALIAS_H

#include "analysis/analysis.h"

/* Whether the statement may reach the variable without naming it: by a pointer or in a callee. */
bool is_reached_unnamed(Analysis *analysis, const Stmt *stmt, const Variable *variable,
                        unsigned effects);
/* Whether another function may have the address of a scalar or plain struct that can change. */
bool may_have_left_function(const Variable *variable);
/* Whether a pointer from outside the construct or function around `at` may lead to a scalar or
 * plain struct, whose address another function may have taken. One that is subscripted does not,
 * except under `serial`. */
bool may_lead_to(Analysis *analysis, const Stmt *at, const Variable *pointer,
                 const Variable *variable);
/* Whether the statement has one of these effects through such a pointer, or as `*s->p`. */
bool is_led_to(Analysis *analysis, const Stmt *stmt, const Variable *variable, unsigned effects);
/* C11 6.5p7: whether lvalues of these types can designate the same bytes. */
bool types_may_alias(const Analysis *analysis, const Type *a, const Type *b);
/* may_alias without the test of types. A pointer stands for its target. */
bool objects_may_overlap(Analysis *analysis, const Variable *a, const Variable *b);
/* Whether any pointer at all may lead into an object. */
bool may_be_pointed_into(Analysis *analysis, const Variable *object);
/* Whether a pointer is restricted, and its function stores no copy of it. */
bool is_only_way(Analysis *analysis, const Variable *pointer);

#endif
