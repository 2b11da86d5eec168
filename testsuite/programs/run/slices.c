/* Structs, short rows and elements that lanes copy for each other, and the near misses that they
 * must not. Each runs on the device and on the host, with whole numbers. */
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { N = 133, SIZE = N * 64 };
typedef struct {
  double x, y, z;
} Vector;
typedef struct {
  int cell;
  Vector at, speed;
  float mass;
  char kind;
} Particle;
typedef void Nest(int on, double *a, double *b, Particle *p);

static void add_scaled(Vector *v, double scale, Vector w) {
  v->x += scale * w.x, v->y += scale * w.y, v->z += scale * w.z;
}

static void structs(int on, double *a, double *b, Particle *p) {
  double total = 0;
#pragma acc parallel loop reduction(+:total) if(on)
  for (int i = 0; i < N; i++) {
    Particle *q = &p[i];
    add_scaled(&q->at, q->mass, q->speed);
    if (q->at.x > 20) q->at.x -= 20;
    q->cell = (int)q->at.y & 3;
    q->speed = (Vector){a[q->cell], q->speed.x, 2};
    total += q->at.z;
  }
#pragma acc serial if(on)
  b[0] = total;
}

/* Element 3 is never touched, and the last row ends the array. */
static void rows_with_a_gap(int on, double *a, double *b, Particle *p) {
  double (*row)[6] = (void *)(b + SIZE - 6 * N);
#pragma acc parallel loop if(on)
  for (int i = N - 1; i >= 0; i--) {
    for (int m = 0; m < 3; m++) row[i][m] = a[6 * i + m] + p[i].mass;
    row[i][5] = row[i][4] + row[i][1];
    row[i][4] = row[i][2];
  }
}

static void gathered(int on, double *a, double *b, Particle *p) {
#pragma acc parallel loop if(on)
  for (int i = 0; i < N; i++) {
    int j = p[i].cell;
    j *= 1;
    int row = 5 * p[i].cell;
    for (int r = 0; r < 5; r++) {
      b[row + r] = j;
      for (int c = 0; c < 5; c++) b[row + r] += a[25 * i + 5 * r + c] * c;
    }
  }
}

/* Where the row is, is only known once the body has stored it. */
static void placed_late(int on, double *a, double *b, Particle *p) {
#pragma acc parallel loop if(on)
  for (int i = 0; i < N; i++) {
    p[i].cell = N - 1 - i;
    double *row = b + 4 * p[i].cell;
    for (int m = 0; m < 4; m++) row[m] += a[i] + m;
  }
}

static void lent(int on, double *a, double *b, Particle *p) {
#pragma acc parallel loop if(on)
  for (int i = 0; i < N; i++) {
    for (int m = 0; m < 4; m++) b[4 * i + m] = a[i] + m;
    b[4 * i] = modf(b[4 * i + 1] + p[i].mass, &b[4 * i + 2]) + b[4 * i + 3];
  }
}

/* Two queues store to different members of the same structs. */
static void side_by_side(int on, double *a, double *b, Particle *p) {
#pragma acc parallel loop async(1) if(on)
  for (int i = 0; i < N; i++) p[i].at.x = a[i], p[i].at.z = b[i], p[i].speed.y = i;
#pragma acc parallel loop async(2) if(on)
  for (int i = 0; i < N; i++) p[i].at.y = b[i], p[i].speed.x = a[i], p[i].speed.z = -i;
#pragma acc wait
}

/* A subscript that is set anew, in a loop that runs behind its loads. */
static void set_twice(int on, double *a, double *b, Particle *p) {
  double (*field)[64][N] = (void *)b;
  int m;
#pragma acc parallel loop if(on)
  for (int i = 0; i < N; i++)
    for (int k = 1; k < 34; k++) {
      m = 0;
      field[0][k + m][i] += field[0][k - 1][i];
      m = m + 30;
      field[0][k + m][i] -= a[k * N + i];
      m = m - (int)p[i].mass;
      m++;
      field[0][k][i] += m;
    }
}

#define ELEMENTS(name, P)                                                                          \
  static void name(int on, double *a, double *b, Particle *p) {                                    \
    _Pragma("acc parallel loop gang if(on)") for (int e = 0; e < 11; e++) {                        \
      double own[P][P][P];                                                                         \
      _Pragma("acc loop vector") for (int k = 0; k < P; k++)                                       \
        for (int j = 0; j < P; j++)                                                                \
          for (int i = 0; i < P; i++) {                                                            \
            double sum = p[e].mass;                                                                \
            for (int l = 0; l < P; l++) sum += a[P * k + l] * a[(((e + 1) * P + l) * P + j) * P + i]; \
            own[k][j][i] = sum;                                                                    \
          }                                                                                        \
      _Pragma("acc loop vector collapse(3)") for (int k = 0; k < P; k++)                           \
        for (int j = 0; j < P; j++)                                                                \
          for (int i = 0; i < P; i++) b[((e * P + k) * P + j) * P + i] += own[i][k][j];            \
    }                                                                                              \
  }
ELEMENTS(small_elements, 3)
ELEMENTS(large_elements, 7)

static double a[SIZE], b[2][SIZE];
static Particle p[2][N];

int main(void) {
  Nest *nests[] = {structs, rows_with_a_gap, gathered,       placed_late,
                   lent,    side_by_side,    small_elements, large_elements, set_twice};
  for (unsigned nest = 0; nest < sizeof nests / sizeof *nests; nest++) {
    for (int on = 0; on < 2; on++) {
      double *out = b[on];
      Particle *own = p[on];
      for (int i = 0; i < SIZE; i++) a[i] = i % 7, out[i] = i % 11;
      for (int i = 0; i < N; i++) {
        own[i].cell = i * 5 % N, own[i].mass = (float)(i % 3), own[i].kind = (char)(i % 5);
        own[i].at = (Vector){i % 23, i, -i}, own[i].speed = (Vector){1, i % 4, 3};
      }
#pragma acc data copyin(a) copy(out[0:SIZE], own[0:N]) if(on)
      nests[nest](on, a, out, own);
    }
    int differ = 0;
    for (int i = 0; i < SIZE; i++) differ |= b[0][i] != b[1][i];
    if (differ || memcmp((char *)p[0], (char *)p[1], sizeof p[0])) return printf("nest %u\n", nest), 1;
  }
  return 0;
}
