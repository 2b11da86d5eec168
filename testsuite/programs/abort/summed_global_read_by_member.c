/* An attached member leads to the global that the loop adds to; names: total */
double total, terms[100], running[100];
struct view { double *from; int step; };

static void add_up(const struct view *v) {
#pragma acc kernels copy(total) copyin(v[0:1], v->from[0:1])
  for (int i = 0; i < 100; i++) {
    total += terms[i];
    running[i] = v->from[i * v->step];
  }
}

int main(void) { add_up(&(struct view){&total, 0}); }
