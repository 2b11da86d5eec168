/* A routine's global pointer leads to absent data of unknown extent. names: weights */
#include <stdlib.h>
static double *weights;
static int order[8];
#pragma acc routine seq
static double weight(int i) { return weights[order[i]]; }
int main(void) {
  double sum = 0;
  weights = calloc(8, sizeof *weights);
#pragma acc parallel loop reduction(+ : sum)
  for (int i = 0; i < 8; i++) sum += weight(i);
  return sum != 0;
}
