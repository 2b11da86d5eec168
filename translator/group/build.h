#ifndef GROUP_BUILD_H
#define GROUP_BUILD_H

#include "group/group.h"

typedef struct {
  const Program *program;
  const Function *site;
  const Map *barred;   /* The functions that are not to be inlined. */
  const Map *assigned; /* The variables that have more than their first value. */
  StmtList statements;
  const Stmt *loop; /* If not null they are its body, and must leave results that can come late. */
} Run;

/* How many of the statements, from the first on, a group could take. */
int longest_run(const Run *run);
/* Null unless it can take them all. Its region has no name yet. */
Group *build_group(const Run *run);

#endif
