/* No routine that this file declares has the pointer's type. */
void apply(double (*f)(double), double *x) {
#pragma acc parallel loop copy(x[0 : 4])
  for (int i = 0; i < 4; i++) x[i] = f(x[i]); /* error here */
}
