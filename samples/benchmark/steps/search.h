/* The input of `search`: a directed graph in compressed rows, whose degrees follow a power law. */
#include "../workloads/yardstick.h"

enum { VERTICES = 1 << 21, SOURCE = 12345, UNSEEN = -1 };

typedef struct {
  int vertices, edges, *start, *target, *level;
} Graph;

/* Scatters the vertices, so that the hubs are not neighbours in memory. */
static inline int vertex_of_rank(unsigned rank) { return (int)(rank * 2654435761u % VERTICES); }

static inline Graph power_law_graph(void) {
  Graph g = {VERTICES, 0, (int *)calloc(VERTICES + 1, sizeof(int)), NULL,
             (int *)calloc(VERTICES, sizeof(int))};
  for (int rank = 0; rank < VERTICES; rank++)
    g.start[vertex_of_rank(rank) + 1] = 2 + (int)(60000 * pow(rank + 1.5, -2.0 / 3));
  for (int v = 0; v < VERTICES; v++) g.start[v + 1] += g.start[v];
  g.edges = g.start[VERTICES];
  g.target = (int *)malloc(g.edges * sizeof(int));
  for (int e = 0; e < g.edges; e++) {
    double u = noise(e, 1);
    g.target[e] = vertex_of_rank((unsigned)(u * u * u * VERTICES));
  }
  return g;
}
