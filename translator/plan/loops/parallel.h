/* Which loops may run in parallel, and why the others may not. */
#ifndef PLAN_LOOPS_PARALLEL_H
#define PLAN_LOOPS_PARALLEL_H

#include "plan/loops/accumulations.h"

/* Its directive names the gang level, or leaves the levels open. */
bool is_gang_loop(const Stmt *stmt);
/* The program knows which gang runs which of its iterations. */
bool is_static_gang_loop(const Stmt *loop);
/* Its directive says that its iterations are independent. */
bool is_trusted(const Context *context, const Stmt *loop);
bool is_within_trusted_loop(const Context *context, const Stmt *loop);
/* Null if its directive or a proof makes it independent, given needed_checks. Else the conflict. */
const char *why_dependent(const Context *context, const Stmt *loop);
/* Null if the loop may run in parallel, else why not. */
const char *why_sequential(const Context *context, const Stmt *loop);
bool is_parallel(const Context *context, const Stmt *stmt);
/* Null unless the loop is parallel only because the elements that it adds to are reduced. */
const Accumulations *reduced_elements(const Context *context, const Stmt *loop);
/* What a parallel loop needs to hold at run time, or null. */
const Dependence *needed_checks(const Context *context, const Stmt *loop);
/* Whether the launcher can test its conditions. */
bool can_check(const Context *context, const Dependence *dependence);
/* A constant trip count too small to occupy lanes. */
bool is_short(const Stmt *loop);
bool has_unit_step(const Stmt *loop);
/* By ones, and up to a limit that it does not reach. */
bool counts_from_zero(const Stmt *loop);

#endif
