/* C that libclang cannot parse, or whose meaning it hides, reworded for it. */
#ifndef FRONTEND_TEXT_REWRITES_H
#define FRONTEND_TEXT_REWRITES_H

#include "frontend/text/source.h"

typedef struct {
  Span span;
  const char *text;
} Rewrite;

typedef LIST(Rewrite) RewriteList;

/* In order, and disjoint. */
RewriteList find_rewrites(Arena *arena, const char *text, Span range);

/* pgcc took `restrict double *p`, which neither libclang nor the host compiler does. */
void blank_stray_restricts(Source *source);

#endif
