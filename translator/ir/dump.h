/* The IR as indented text, with every conversion and every loop form in sight. */
#ifndef IR_DUMP_H
#define IR_DUMP_H

#include "ir/stmt.h"

void dump_unit(const Unit *unit, FILE *stream);
void dump_tree(Arena *arena, const Stmt *root, FILE *stream);

#endif
