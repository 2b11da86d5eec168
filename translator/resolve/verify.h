/* What later passes take for granted in regions, as the front end and `infer` leave them. */
#ifndef RESOLVE_VERIFY_H
#define RESOLVE_VERIFY_H

#include "resolve/program.h"

/* Stops the translator if one is malformed. */
void verify_regions(const Program *program);

#endif
