/* names: list.values */
/* A member is attached to its last section, from which the other is out of reach. */
#include <stdlib.h>

int main(void) {
  struct { float *values; } list = {calloc(40, sizeof(float))};
  float sum = 0;
#pragma acc parallel loop copyin(list.values[0:20], list.values[20:20]) reduction(+ : sum)
  for (int i = 0; i < 40; i++) sum += list.values[i];
  return sum != 0;
}
