/* Variables that ask for more alignment than their type has. */
#ifndef RESOLVE_ALIGNMENT_H
#define RESOLVE_ALIGNMENT_H

#include "resolve/program.h"

/* Marks those whose alignment this device code could tell, and refuses any that would lose it. */
void check_alignments(const Program *program, StmtList code);

#endif
