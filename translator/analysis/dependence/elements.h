/* Which accesses of straight-line statements are to the same element, and which to different ones.
 */
#ifndef ANALYSIS_DEPENDENCE_ELEMENTS_H
#define ANALYSIS_DEPENDENCE_ELEMENTS_H

#include "analysis/analysis.h"

typedef struct {
  const Access *access;
  int position; /* Of its statement among the others. */
} Mention;

typedef LIST(Mention) MentionList;

typedef struct {
  MentionList mentions; /* In the order in which they happen. */
  bool is_base_written; /* This or another element of its array. */
} Element;

typedef LIST(Element *) ElementList;

/* Stmt -> AccessList, for the statements in a loop. Empty if their addresses are not known. */
Map accesses_by_statement(Analysis *analysis, const Stmt *loop);

/* The arithmetic elements that a variable could stand in for throughout the statements, in order of
 * first mention, if different pointers and arrays do not overlap. None is read in a subscript, and
 * the statements change no memory that a subscript reads. They must follow each other in one block,
 * call only pure library functions, and assign only at their top. `accesses` are those
 * of a loop around them. */
ElementList separate_elements(Analysis *analysis, const Map *accesses, StmtList statements);

#endif
