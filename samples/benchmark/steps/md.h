/* The input of `md`: a warm face-centred cubic crystal in a periodic box, and its neighbour lists.
 */
#include "../workloads/yardstick.h"

enum { SIDE = 40, ATOMS = 4 * SIDE * SIDE * SIDE, MOST_NEIGHBOURS = 96 };

typedef struct {
  double x, y, z;
} Vector;
typedef struct {
  Vector position, velocity, force;
  double mass;
} Atom;

typedef struct {
  int n, *count, *neighbour;
  double box, cutoff, dt;
  Atom *atom;
} System;

/* The atom at a site, given in half cells. The three coordinates have an even sum. */
static inline int site(int x, int y, int z) {
  x = (x + 2 * SIDE) % (2 * SIDE), y = (y + 2 * SIDE) % (2 * SIDE), z = (z + 2 * SIDE) % (2 * SIDE);
  return ((z / 2 * SIDE + y / 2) * SIDE + x / 2) * 4 + z % 2 * 2 + y % 2;
}

static inline System crystal(void) {
  double half_cell = 0.84;
  System s = {ATOMS,
              (int *)calloc(ATOMS, sizeof(int)),
              (int *)calloc(ATOMS * MOST_NEIGHBOURS, sizeof(int)),
              2 * SIDE * half_cell,
              2.5,
              0.004,
              (Atom *)calloc(ATOMS, sizeof(Atom))};
  for (int z = 0; z < 2 * SIDE; z++)
    for (int y = 0; y < 2 * SIDE; y++)
      for (int x = (y + z) % 2; x < 2 * SIDE; x += 2) {
        int i = site(x, y, z);
        Atom atom = {{x * half_cell, y * half_cell, z * half_cell},
                     {noise(i, 1) - 0.5, noise(i, 2) - 0.5, noise(i, 3) - 0.5},
                     {0, 0, 0},
                     1 + noise(i, 4)};
        s.atom[i] = atom;
        for (int c = -3; c <= 3; c++)
          for (int b = -3; b <= 3; b++)
            for (int a = -3 + (b + c + 7) % 2; a <= 3; a += 2) {
              int square = a * a + b * b + c * c;
              if (square > 0 && square <= 10)
                s.neighbour[i * MOST_NEIGHBOURS + s.count[i]++] = site(x + a, y + b, z + c);
            }
      }
  return s;
}
