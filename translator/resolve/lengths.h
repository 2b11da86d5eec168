/* Programs written for nvc say create(a[n]) for a[0:n]. To OpenACC that is the one element n. */
#ifndef RESOLVE_LENGTHS_H
#define RESOLVE_LENGTHS_H

#include "resolve/program.h"

/* Turns such a subscript of a data clause into a section, where the program shows it is a length.
 */
void read_subscripts_as_lengths(const Program *program);

#endif
