/* names: values */
/* Data that starts where a present object ends is not that object's end. */
struct grid { long n; double *values; };

int main(void) {
  struct { struct grid grid; double behind[8]; } both = {{8, both.behind}, {0}};
  struct grid *g = &both.grid;
#pragma acc enter data copyin(g[0:1])
#pragma acc parallel loop present(g[0:1])
  for (int i = 0; i < g->n; i++) g->values[i] += 1;
  return 0;
}
