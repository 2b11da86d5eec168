/* Mean, variance and skewness of a few long signals, and of the columns of a tall table.
   Stands for diagnostics and data analysis: reductions with very few results and very many terms.
 */
#include "../workloads/yardstick.h"

typedef struct {
  double mean, variance, skewness;
} Moments;

typedef struct {
  int rows, columns;
  double *value;
  Moments *result;
} Table;

#define VALUE(t, i, j) (t)->value[(size_t)(i) * (t)->columns + (j)]

#pragma acc routine seq
static Moments summary(double mean, double squares, double cubes, int n) {
  double variance = squares / n;
  return (Moments){mean, variance, cubes / n / (variance * sqrt(variance))};
}

static void row_moments(Table *t) {
#pragma acc parallel loop present(t[0 : 1])
  for (int i = 0; i < t->rows; i++) {
    double sum = 0, squares = 0, cubes = 0;
#pragma acc loop reduction(+ : sum)
    for (int j = 0; j < t->columns; j++) sum += VALUE(t, i, j);
    double mean = sum / t->columns;
#pragma acc loop reduction(+ : squares, cubes)
    for (int j = 0; j < t->columns; j++) {
      double d = VALUE(t, i, j) - mean;
      squares += d * d;
      cubes += d * d * d;
    }
    t->result[i] = summary(mean, squares, cubes, t->columns);
  }
}

static void column_moments(Table *t) {
#pragma acc parallel loop present(t[0 : 1])
  for (int j = 0; j < t->columns; j++) {
    double sum = 0, squares = 0, cubes = 0;
#pragma acc loop reduction(+ : sum)
    for (int i = 0; i < t->rows; i++) sum += VALUE(t, i, j);
    double mean = sum / t->rows;
#pragma acc loop reduction(+ : squares, cubes)
    for (int i = 0; i < t->rows; i++) {
      double d = VALUE(t, i, j) - mean;
      squares += d * d;
      cubes += d * d * d;
    }
    t->result[j] = summary(mean, squares, cubes, t->rows);
  }
}

int main(void) {
  enum { CHANNELS = 8, SAMPLES = 2000000, EVENTS = 800000, FEATURES = 20, N = CHANNELS * SAMPLES };
  Moments result[CHANNELS + FEATURES];
  Table signals = {CHANNELS, SAMPLES, random_doubles(N, 1), result};
  Table events = {EVENTS, FEATURES, random_doubles(EVENTS * FEATURES, 2), result + CHANNELS};
  double ms;
#pragma acc data copyin(signals, events)
#pragma acc data copyin(signals.value[0 : N], events.value[0 : EVENTS * FEATURES])                 \
    copyout(signals.result[0 : CHANNELS], events.result[0 : FEATURES])
  MEASURE(ms, 1, row_moments(&signals); column_moments(&events));
  CHECKSUM(sum, (double *)result, 3 * (CHANNELS + FEATURES));
  report("moments", ms, sum);
}
