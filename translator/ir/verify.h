/* Checks what every pass assumes of a tree. */
#ifndef IR_VERIFY_H
#define IR_VERIFY_H

#include "ir/stmt.h"

/* The first thing that is wrong with the tree, or null. */
const char *tree_fault(Arena *arena, const Stmt *root);
/* Ends the translator on a fault, which is its own and not the program's. */
void verify_tree(Arena *arena, const Stmt *root, const char *name);

/* Ends the translator, unless `fault` is null. */
void stop_at_fault(const char *name, const char *fault);

#endif
