/* Iterations with a struct or short row each, on the device and on the host, in whole numbers. */
#include <complex.h>
#include <stdio.h>
#include <string.h>

enum { COUNT = 1001, SIDE = 31 };

typedef struct {
  float charge;
  char kind;
  int cell;
  double position[3], velocity[3];
  short age;
  float complex phase;
} Particle;

typedef struct {
  Particle particles[COUNT + 1];
  double rows[COUNT * 5], total, sums[COUNT * 5 + 1];
  int links[COUNT][9];
} Data;

typedef void Nest(int on, Particle *p, double *rows, double *sums, int (*links)[9], double *total);

static void advance(Particle *p, double dt) {
  for (int d = 0; d < 3; d++) p->position[d] += dt * p->velocity[d];
}

/* Members of several widths, a callee, and writes that only some iterations make. */
static void members(int on, Particle *p, double *rows, double *sums, int (*links)[9], double *total) {
  double sum = 0;
#pragma acc parallel loop reduction(+:sum) if(on)
  for (int i = 0; i < COUNT; i++) {
    Particle *own = &p[i];
    if (own->kind == 2) continue;
    advance(own, own->charge);
    if (own->age % 2) own->cell++, own->phase *= I;
    sum += own->position[(int)own->kind];
  }
  *total = sum;
}

/* A narrow member is written, so the record stays where it is. */
static void narrow(int on, Particle *p, double *rows, double *sums, int (*links)[9], double *total) {
#pragma acc parallel loop if(on)
  for (int i = 0; i < COUNT; i++) {
    advance(&p[i], 2);
    p[i].age++;
  }
}

/* The first neighbour does not exist, and a record subscripts itself. */
static void neighbours(int on, Particle *p, double *rows, double *sums, int (*links)[9], double *total) {
#pragma acc parallel loop collapse(2) if(on)
  for (int y = 0; y < SIDE; y++)
    for (int x = 0; x < SIDE - 2; x++) {
      int at = y * SIDE + x;
      for (int m = 0; m < 9; m++) {
        double left = at > 0 ? rows[(at - 1) * 5 + m % 5] : 7;
        links[at][m] = links[at][links[at][m] % 9] + (int)left;
      }
    }
}

static void whole(int on, Particle *p, double *rows, double *sums, int (*links)[9], double *total) {
#pragma acc parallel loop if(on)
  for (int i = 3; i < COUNT; i += 2) {
    Particle copy = p[i];
    for (int m = 0; m < 5; m++) sums[5 * i + m] = copy.velocity[m % 3] * rows[5 * i + m];
  }
}

static void edges(int on, Particle *p, double *rows, double *sums, int (*links)[9], double *total) {
#pragma acc parallel loop if(on)
  for (int e = 0; e < COUNT; e++)
    for (int m = 0; m < 5; m++) {
#pragma acc atomic
      sums[e / 7 * 5 + m] -= rows[e * 5 + m];
      if (links[e][1] % 3) {
#pragma acc atomic
        sums[links[e][0] * 5 + m] += rows[e * 5 + m];
      }
    }
}

/* Only the launcher knows the rows' length, and the data lead into the next row. */
static void loose(int on, Particle *p, double *rows, double *sums, int (*links)[9], double *total) {
  for (int width = 3; width <= 13; width += 5) {
#pragma acc parallel loop if(on)
    for (int i = 1; i < 5 * COUNT / width - 1; i++) {
      int last = (int)rows[i * width + 1] % width;
      for (int m = width - 1; m > 0; m--)
        if (rows[i * width + m + last] > 4) sums[i * width + m] += sums[i * width + last] + m;
    }
  }
}

/* A pointer to one row walks on into the next. */
static void two_rows(int on, Particle *p, double *rows, double *sums, int (*links)[9], double *total) {
  int length = 18 + (int)*total;
#pragma acc parallel loop if(on)
  for (int i = 0; i < COUNT - 1; i += 2) {
    int *row = &links[i][0], sum = 0;
#pragma acc loop seq
    for (int m = 0; m < length; m++) row[m] = sum += row[m];
  }
}

/* A goto repeats the additions. */
static void repeated(int on, Particle *p, double *rows, double *sums, int (*links)[9], double *total) {
#pragma acc parallel loop if(on)
  for (int e = 0; e < COUNT; e++) {
    int end = 0;
  again:
    for (int m = 0; m < 5; m++) {
#pragma acc atomic
      sums[links[e][end] * 5 + m] += m;
    }
    if (++end < 3) goto again;
  }
}

/* A team eliminates in its own matrix, whose pivots the data choose. */
static void matrices(int on, Particle *p, double *rows, double *sums, int (*links)[9], double *total) {
  for (int n = 3; n < 40; n += 17) {
#pragma acc parallel loop gang if(on)
    for (int e = 1; e < 5 * COUNT / (n * n); e++) {
      double *a = rows + e * n * n;
      for (int k = 0; k < n; k++) {
        int pivot = (int)a[k * n + k] % (k + 1);
        a[k * n + k] += 1;
#pragma acc loop vector
        for (int i = k + 1; i < n; i++)
          for (int j = k + 1; j <= i; j++) a[i * n + j] = (int)(a[i * n + j] + a[i * n + k] * a[pivot * n + j]) % 97;
      }
    }
  }
}

static void butterflies(int on, Particle *p, double *rows, double *sums, int (*links)[9], double *total) {
  double complex(*x)[128] = (void *)rows;
#pragma acc parallel loop if(on)
  for (int e = 0; e < 19; e++)
    for (int half = 1; half < 128; half *= 2) {
#pragma acc loop
      for (int t = 0; t < 64; t++) {
        int at = t / half * 2 * half + t % half;
        double complex u = x[e][at], v = x[e][at + half] * I;
        x[e][at] = u + v, x[e][at + half] = u - v;
      }
    }
}

/* A reduction ends in the matrix, by a pointer of the team's own. */
static void reduced_row(int on, Particle *p, double *rows, double *sums, int (*links)[9], double *total) {
  int n = 16 + (int)*total;
#pragma acc parallel loop gang if(on)
  for (int e = 0; e < 19; e++) {
    double *first = rows + e * n * n;
    for (int k = 1; k < n; k++) {
#pragma acc loop vector
      for (int i = 0; i < n; i++) rows[(e * n + i) * n + k] += rows[(e * n + i) * n + k - 1];
    }
#pragma acc loop vector reduction(+:first[0:16])
    for (int i = 0; i < n; i++)
      for (int j = 0; j < 16; j++) first[j] += i;
  }
}

static void run(Nest *nest, int on, Data *data) {
  Particle *p = data->particles;
  double *rows = data->rows, *sums = data->sums;
  int(*links)[9] = data->links;
  memset(data, 0, sizeof *data);
  for (int i = 0; i < COUNT; i++) {
    p[i].charge = (float)(i % 5), p[i].kind = (char)(i % 3), p[i].age = (short)(i % 7);
    p[i].phase = (float)(i + 1) + I;
    for (int d = 0; d < 3; d++) p[i].velocity[d] = i % 11 + d;
    for (int m = 0; m < 5; m++) rows[5 * i + m] = (i + m * m) % 13;
    for (int m = 0; m < 9; m++) links[i][m] = (i * 37 + m * 5) % COUNT;
  }
#pragma acc data copy(p[0:COUNT], rows[0:5 * COUNT], sums[0:5 * COUNT], links[0:COUNT]) if(on)
  nest(on, p, rows, sums, links, &data->total);
}

int main(void) {
  static Data host, device;
  Nest *nests[] = {members, narrow, neighbours, whole, edges, loose, two_rows, repeated, matrices, butterflies,
                   reduced_row};
  int failures = 0;
  for (unsigned i = 0; i < sizeof nests / sizeof *nests; i++) {
    run(nests[i], 0, &host), run(nests[i], 1, &device);
    if (memcmp((char *)&host, (char *)&device, sizeof host)) failures++, printf("nest %u differs\n", i);
  }
  return failures;
}
