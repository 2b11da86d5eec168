/* The host would get a device address. */
int *first_negative(int *a, int n) {
  int *found = 0;
#pragma acc parallel loop copyin(a[0:n])
  for (int i = 0; i < n; i++) /* error here */
    if (a[i] < 0) found = &a[i];
  return found;
}
