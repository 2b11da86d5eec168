/* Each of the program's own threads gives a region's callee its own thread-local variable, and
 * atomic constructs that the threads run on the host lose no update. */
#include <pthread.h>

enum { THREADS = 4, COUNTS = 500000 };
static _Thread_local int rank = 5, calls[1];
static long hits, tickets;

static int offset(int i) { return rank * 100 + i; }
static void note(int count) { calls[0] += count; }

#pragma acc routine seq
static long count(volatile long *counter) {
  long old;
#pragma acc atomic capture
  old = (*counter)++;
  return old;
}

static void *work(void *result) {
  int *bad = result, out[8];
  rank = *bad;
  *bad = 0;
  for (int round = 0; round < 5; round++) {
#pragma acc parallel loop copyout(out)
    for (int i = 0; i < 8; i++) out[i] = offset(i);
#pragma acc serial
    note(out[0]);
    *bad |= out[3] != rank * 100 + 3;
  }
  *bad |= calls[0] != 500 * rank;
  for (int i = 0; i < COUNTS; i++) {
    int counted = count(&hits) >= 0;
#pragma acc atomic
    tickets += counted;
  }
  return 0;
}

int main(void) {
  pthread_t threads[THREADS];
  int results[THREADS], bad = 0;
  for (int t = 0; t < THREADS; t++) results[t] = t + 1, pthread_create(&threads[t], 0, work, &results[t]);
  for (int t = 0; t < THREADS; t++) pthread_join(threads[t], 0), bad |= results[t];
  return bad || hits != THREADS * COUNTS || tickets != hits;
}
