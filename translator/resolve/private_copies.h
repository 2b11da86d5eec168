/* A private or reduced copy hides the original only from the code that names it, and holds only
 * what the clause says. */
#ifndef RESOLVE_PRIVATE_COPIES_H
#define RESOLVE_PRIVATE_COPIES_H

#include "resolve/program.h"

/* Refuses code that would miss the copy: by another element, or by a global's name in a callee. */
void check_copies_in_use(const Program *program);

#endif
