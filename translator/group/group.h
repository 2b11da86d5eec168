/* Finds the runs of host statements that can be groups: see resolve/grouped.h. */
#ifndef GROUP_GROUP_H
#define GROUP_GROUP_H

#include "resolve/grouped.h"

/* Adds their regions to the program's. No two share a statement. */
void find_groups(Program *program);
void dump_groups(const Program *program, FILE *stream);

#endif
