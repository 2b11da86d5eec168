/* Device code has no files, in a function that a region calls as in the region itself. */
#include <stdio.h>
static FILE *journal;
static void complain(int i) { fprintf(journal, "%d\n", i); /* error here */ }
int main(void) {
#pragma acc parallel loop
  for (int i = 0; i < 4; i++) complain(i);
}
