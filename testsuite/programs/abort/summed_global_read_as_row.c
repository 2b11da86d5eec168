/* A row is the global that the loop adds to; names: total */
double total, terms[100], running[100];
int places[100];

static void add_up(double **rows) {
#pragma acc kernels copy(total) copyin(rows[0:1][0:1])
  for (int i = 0; i < 100; i++) {
    total += terms[i];
    running[i] = rows[0][places[i]];
  }
}

int main(void) { add_up(&(double *){&total}); }
