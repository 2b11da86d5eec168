/* Copies overlapped with kernels. The array goes through the GPU in chunks on three queues, so one
 * chunk can be computed while the next is copied in and the last is copied out.
 * A chunk's kernel must outlast the time that the host takes to queue the next copy, or nothing
 * overlaps: on an H100, chunks of 65,536 elements are too small. The timeline shows it.
 *
 *   acc2gpu overlap.c -o overlap && ACC2GPU_TIMELINE=overlap.json ./overlap [CHUNK_SIZE] */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { CHUNKS = 12, USUAL_SIZE = 1 << 20, LARGEST_SIZE = 1 << 27, QUEUES = 3 };

#pragma acc routine seq
static double cube_root(double x) {
  double root = x;
  for (int step = 0; step < 60; step++) root -= (root - x / (root * root)) / 3;
  return root;
}

int main(int argc, char **argv) {
  long wanted = argc > 1 ? strtol(argv[1], NULL, 10) : USUAL_SIZE;
  if (wanted < 1 || wanted > LARGEST_SIZE) {
    fprintf(stderr, "usage: overlap [CHUNK_SIZE], from 1 to %d\n", LARGEST_SIZE);
    return 2;
  }
  int size = (int)wanted, n = CHUNKS * size;
  double *a = malloc(n * sizeof *a);
  if (!a) return 2;
  for (int i = 0; i < n; i++) a[i] = i + 1;

#pragma acc data create(a[0 : n])
  {
    for (int chunk = 0; chunk < CHUNKS; chunk++) {
      int first = chunk * size, queue = chunk % QUEUES;
#pragma acc update device(a[first : size]) async(queue)
#pragma acc parallel loop async(queue)
      for (int i = first; i < first + size; i++) a[i] = cube_root(a[i]);
#pragma acc update self(a[first : size]) async(queue)
    }
#pragma acc wait
  }

  int wrong = 0;
  for (int i = 0; i < n; i++) wrong += !(fabs(a[i] - cbrt(i + 1)) < 1e-11);
  printf("%d cube roots in %d chunks, %d wrong\n", n, CHUNKS, wrong);
  free(a);
  return wrong != 0;
}
