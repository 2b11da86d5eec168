/* What a compute construct certainly does to its data, and the pointers that it finds there. A
 * reach only bounds what it may do. */
#ifndef ANALYSIS_REACH_COVERAGE_H
#define ANALYSIS_REACH_COVERAGE_H

#include "analysis/analysis.h"

typedef struct {
  bool is_exact;  /* It does touch the first and the last element of the reach. */
  bool goes_back; /* It may step back from the pointer, by an amount that is not known. */
  Reach written;  /* The elements from the first to the last that it does write. May be null. */
  Expr *filled;   /* How many bytes it writes before it reads any. Null if that is not known. */
} Coverage;

/* Of a pointer's target or an array. With `by_members`, as for reach_by_members. */
Coverage coverage_of(Analysis *analysis, const Stmt *construct, const Variable *variable,
                     bool by_members);

typedef enum {
  ELEMENTS_NONE,
  ELEMENTS_BY_DATA, /* As in a[index[i]], which may always be that one. */
  ELEMENTS_UNKNOWN,
  ELEMENTS_OTHERS,
  ELEMENTS_THAT_ONE
} ElementUse;

/* Which elements of a pointer's target or an array the construct uses, beside the one at `index`.
 */
ElementUse element_use(Analysis *analysis, const Stmt *construct, const Variable *variable,
                       const Expr *index);

/* A pointer that the construct loads and follows, such as s.p, or a table of them, as in
 * cells[i].p[j]. The construct does not set it. */
typedef struct Link {
  const char *name;
  Variable *variable;        /* Where the chain of pointers starts. */
  const struct Link *parent; /* Whose target holds it. Null for the variable's own data. */
  const Field *field;        /* The member that it is, or null. */
  Type *element;
  long offset, stride; /* In bytes. A single pointer has no stride. */
  Reach pointers;      /* Which of a table's are loaded. Both reaches may be null. */
  Reach reach;
  VariableList holders; /* See reach_by_members. */
  long partner;         /* If not 0, it moves as the pointer this many bytes further on does. */
  bool is_exact, is_written;
  bool is_in_global; /* It is, or lies in, a global that routines use where it is stored. */
  bool is_followed;  /* Under no test, other than those of loops. */
} Link;

typedef LIST(Link *) LinkList;

/* Each comes after its parent. `globals` are those that go to the device for routines' sake. */
LinkList links_of(Analysis *analysis, const Stmt *construct, VariableList globals);

#endif
