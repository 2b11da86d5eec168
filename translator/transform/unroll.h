/* Writes out short loops, so that the subscripts that they sweep become constants. */
#ifndef TRANSFORM_UNROLL_H
#define TRANSFORM_UNROLL_H

#include "plan/version.h"

/* Puts a block of its trips in its place. False, with nothing changed, if that cannot be done. A
 * loop directive's index is its own, and gets no last value. */
bool unroll_loop(const Version *version, Stmt *loop);
/* Unrolls the loops inside `root` whose indices subscript `array`. False, leaving `root` unusable,
 * if one of them cannot be, or the code would grow too much. */
bool unroll_subscripting_loops(const Version *version, Stmt *root, const Variable *array);

#endif
