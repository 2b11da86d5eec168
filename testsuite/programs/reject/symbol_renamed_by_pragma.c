#pragma redefine_extname erf own_erf
double erf(double);

int main(void) {
  double a[4];
#pragma acc parallel loop
  for (int i = 0; i < 4; i++) a[i] = erf(i); /* error here */
  return a[0];
}
