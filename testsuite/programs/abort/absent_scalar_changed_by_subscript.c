/* A pointer that is indexed leads to a global that is passed by value; names: count */
int count = 5, seen[100];

static void mark(int *counts, int step) {
#pragma acc kernels
  for (int i = 0; i < 100; i++) {
    counts[i * step] += 1;
    seen[i] = count;
  }
}

int main(void) { mark(&count, 0); }
