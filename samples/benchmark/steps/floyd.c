/* Shortest paths between all pairs of a road network, by Floyd and Warshall. Stands for elimination
   methods: a sequential loop over pivots around a 2-D parallel region, on a matrix that fits the
   cache. */
#include "../workloads/yardstick.h"

typedef struct {
  int n, *length, *distance;
} Network;

enum { NO_ROAD = 1 << 28 };
#define AT(i, j) ((i)*net->n + (j))

static void start(Network *net) {
#pragma acc kernels loop independent collapse(2) present(net[0 : 1])
  for (int i = 0; i < net->n; i++)
    for (int j = 0; j < net->n; j++) net->distance[AT(i, j)] = i == j ? 0 : net->length[AT(i, j)];
}

/* Row k and column k never improve by way of k, so no iteration writes what another reads. */
static void allow_stop(Network *net, int k) {
#pragma acc parallel loop collapse(2) present(net[0 : 1])
  for (int i = 0; i < net->n; i++)
    for (int j = 0; j < net->n; j++) {
      int detour = net->distance[AT(i, k)] + net->distance[AT(k, j)];
      if (detour < net->distance[AT(i, j)]) net->distance[AT(i, j)] = detour;
    }
}

static void shortest_paths(Network *net) {
  start(net);
  for (int k = 0; k < net->n; k++) allow_stop(net, k);
}

int main(void) {
  int n = 1024, pairs = n * n;
  Network network = {n, malloc(pairs * sizeof(int)), malloc(pairs * sizeof(int))}, *net = &network;
  for (int p = 0; p < pairs; p++)
    net->length[p] = noise(p, 1) < 0.02 ? 1 + (int)(1000 * noise(p, 2)) : NO_ROAD;
  double ms;
#pragma acc data copyin(net[0 : 1])
#pragma acc data copyin(net->length[0 : pairs]) copyout(net->distance[0 : pairs])
  MEASURE(ms, 2, shortest_paths(net));
  CHECKSUM(sum, net->distance, pairs);
  report("floyd", ms, sum);
}
