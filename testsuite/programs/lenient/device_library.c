/* <ctype.h>, <string.h> and <openacc_curand.h> in device code, and error paths that are not taken. */
#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <openacc_curand.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static unsigned classes(int c) {
  int tests[] = {isalnum(c), isalpha(c), isblank(c), iscntrl(c), isdigit(c), isgraph(c), islower(c),
                 isprint(c), ispunct(c), isspace(c), isupper(c), isxdigit(c), (isalpha)(c), (isspace)(c)};
  unsigned bits = 0;
  for (int i = 0; i < 14; i++) bits = 2 * bits + !!tests[i];
  return bits << 18 ^ (toupper(c) & 511) << 9 ^ (tolower(c) & 511);
}

static int strings(char *text, int i) {
  if (i < 0) {
    fprintf(stderr, "%d is negative in %s\n", i, __func__);
    fputs("giving up\n", stdout);
    fflush(stdout);
    exit(3);
  }
  strcpy(text, "one,");
  strncat(strcat(text, "Two"), ";three-four", 2 + i);
  *strchr(text, ',') = '/';
  char padded[6];
  strncpy(padded, text + 4, i);
  int sum = strrchr(text, 'o') - text + 10 * (strpbrk(text, ";T") - text) + (i ? 100 * padded[i - 1] : 0);
  char spare[8] = "1234567";
  bzero(spare + i, 1);
  bcopy(spare, spare + 1, 3);
  sum += stpncpy(padded, spare, 4) - padded + !bcmp(spare, "112", 3) + 2 * (strcoll(spare, "1123") > 0);
  sum += 3 * !memccpy(padded, text, '/', i) + (i ? padded[0] : 0);
  sum += 1000 * !!strstr(text, "thr") + 2000 * !memchr(text, 'r', 10) + 4000 * !strncasecmp(text, "ONE/t", 5);
  return sum + 10000 * (strspn(text, "neo") + strcspn(text, "w") + strnlen(text, 11)) + (strcasecmp(text, "ONE") > 0);
}

int main(void) {
  unsigned got[257];
#pragma acc parallel loop copyout(got)
  for (int c = EOF; c < 256; c++) got[c + 1] = classes(c);
  for (int c = EOF; c < 256; c++) assert(got[c + 1] == classes(c));

  char texts[6][24] = {{0}}, text[24];
  int sums[6];
#pragma acc parallel loop copy(texts) copyout(sums)
  for (int i = 0; i < 6; i++) sums[i] = strings(texts[i], i);
  for (int i = 0; i < 6; i++) assert(sums[i] == strings(text, i) && !strcmp(text, texts[i]));

  enum { STREAMS = 64, DRAWS = 100 };
  curandState_t states[STREAMS];
  double uniform = 0, square = 0, logarithm = 0;
  int repeats = 0, skips = 0;
#pragma acc data create(states)
  {
#pragma acc parallel loop
    for (int i = 0; i < STREAMS; i++) curand_init(7, i, 0, &states[i]);
#pragma acc parallel loop reduction(+ : uniform, square, logarithm, repeats, skips)
    for (int i = 0; i < STREAMS; i++) {
      curandState_t ahead, other;
      curand_init(7, i, 1, &ahead);
      curand_init(7, i + 1, 0, &other);
      repeats += curand(&states[i]) == curand(&other);
      skipahead(5, &states[i]);
      skipahead(5, &ahead);
      skips += curand(&states[i]) == curand(&ahead);
      for (int k = 0; k < DRAWS; k++) {
        uniform += curand_uniform(&states[i]) + curand_uniform_double(&states[i]);
        square += pow(curand_normal(&states[i]), 2);
        logarithm += log(curand_log_normal_double(&states[i], 3, 0.5));
      }
    }
  }
  int count = STREAMS * DRAWS;
  assert(!repeats && skips == STREAMS && fabs(uniform / count - 1) < 0.03);
  assert(fabs(square / count - 1) < 0.1 && fabs(logarithm / count - 3) < 0.04);
}
