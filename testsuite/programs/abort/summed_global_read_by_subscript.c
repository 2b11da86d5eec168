/* A pointer that is indexed leads to the global that the loop adds to; names: total */
double total, terms[100], running[100];

static void add_up(const double *from, int step) {
#pragma acc kernels
  for (int i = 0; i < 100; i++) {
    total += terms[i];
    running[i] = from[i * step];
  }
}

int main(void) { add_up(&total, 0); }
