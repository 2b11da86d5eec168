/* A pointer that is indexed leads to the loop's bound; names: count */
int count = 5;

static void mark(int *counts, int sets, int *marks) {
#pragma acc kernels copy(count, marks[0:100])
  {
    for (int k = 0; k < sets; k++) counts[k] = 50;
    for (int i = 0; i < count; i++) marks[i] = 1;
  }
}

int main(void) {
  int marks[100] = {0};
  mark(&count, 1, marks);
}
