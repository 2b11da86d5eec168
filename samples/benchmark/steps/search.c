/* Breadth-first search of a power-law graph, one level at a time. Stands for graph analysis:
   rows of wildly different lengths, and a flag that tells the host whether to go on. */
#include "search.h"

static void reset(Graph *g, int source) {
#pragma acc parallel loop present(g[0 : 1])
  for (int v = 0; v < g->vertices; v++) g->level[v] = v == source ? 0 : UNSEEN;
}

/* Returns the number of levels. */
static int search(Graph *g, int source) {
  int depth = 0, changed;
  reset(g, source);
  do {
    changed = 0;
#pragma acc parallel loop present(g[0 : 1]) copy(changed)
    for (int v = 0; v < g->vertices; v++)
      if (g->level[v] == depth) {
#pragma acc loop
        for (int e = g->start[v]; e < g->start[v + 1]; e++) {
          int w = g->target[e];
          if (g->level[w] == UNSEEN) {
            g->level[w] = depth + 1;
            changed = 1;
          }
        }
      }
    depth++;
  } while (changed);
  return depth;
}

int main(void) {
  Graph graph = power_law_graph(), *g = &graph;
  int levels = 0;
  double ms;
#pragma acc data copyin(g[0 : 1])
#pragma acc data copyin(g->start[0 : g->vertices + 1], g->target[0 : g->edges])                    \
    copyout(g->level[0 : g->vertices])
  MEASURE(ms, 4, levels = search(g, SOURCE));
  CHECKSUM(sum, g->level, g->vertices);
  report("search", ms, sum * levels);
}
