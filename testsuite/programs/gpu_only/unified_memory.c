/* Kernels use the heap, the stack and globals where they are, or the program says that this device
 * cannot. flags: -gpu=mem:unified */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 5000 };
typedef struct Node {
  struct Node *next;
  long value;
} Node;

static long scale = 1, totals[N];

#pragma acc routine seq
static long scaled(long value) { return scale * value; }

static void walk_lists(void) {
  Node last = {NULL, 1}, *first = malloc(sizeof *first);
  *first = (Node){&last, 2};
  for (scale = 1; scale <= 5; scale++) {
    long sum = 0;
#pragma acc parallel loop copyin(totals) reduction(+:sum)
    for (int i = 0; i < N; i++) {
      for (const Node *node = first; node; node = node->next) totals[i] += scaled(node->value);
      sum += totals[i];
    }
    assert(totals[N - 1] == 3 * scale * (scale + 1) / 2 && sum == N * totals[0]);
  }
  free(first);
  puts("walked");
}

int main(int argc, char **argv) {
  if (argc > 1) {
    walk_lists();
    return 0;
  }
  char line[4200];
  snprintf(line, sizeof line, "'%s' again 2>&1", argv[0]);
  FILE *output = popen(line, "r");
  line[fread(line, 1, sizeof line - 1, output)] = 0;
  fputs(line, stdout);
  return pclose(output) ? !strstr(line, "cannot reach the host's pageable memory") : !strstr(line, "walked");
}
