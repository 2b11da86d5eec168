/* Groups the accesses of a loop body that lie at small, constant distances from each other, as the
 * points of a stencil do. Addresses decide, so any spelling of the subscripts gives the same. */
#ifndef ANALYSIS_FOOTPRINTS_CLUSTERS_H
#define ANALYSIS_FOOTPRINTS_CLUSTERS_H

#include "analysis/analysis.h"

/* Distances count planes, rows and elements. */
enum { ALONG_PLANES, ALONG_ROWS, ALONG_ELEMENTS, DIRECTIONS };

typedef struct {
  int along[DIRECTIONS];
} Distance;

typedef LIST(Distance) DistanceList;

/* A loop of a few constant trips, each of which moves an access on. */
typedef struct {
  const Stmt *loop;
  Distance by;
} Sweep;

typedef struct {
  const Access *access;
  Distance first; /* In the first trip of its sweeps. */
  LIST(Sweep) sweeps;
} Neighbour;

typedef struct {
  Variable *array;
  Type *type;
  LIST(Neighbour) neighbours;
  DistanceList points; /* Each different one that they reach. */
  Distance low, high;
  bool is_read, is_written;
  int advance; /* In elements, for each trip of the last loop. */

  /* Of a box, in elements modulo 2^32: distance 0 in the nest's first iteration, and the two
   * pitches. */
  Expr *origin, *plane, *row;
  int first_wide_plane; /* The first with a point off the column, or else the last. */

  /* Of a line, which has only elements. */
  const Neighbour *anchor; /* At distance 0, and made by every trip. */
  Variable *unit;          /* A stride that is taken to be 1, which the host must check. Or null. */
  int first_write, last_write; /* Every trip writes all of these, and no others. */
} Cluster;

typedef LIST(Cluster *) ClusterList;

/* Boxes: reads that move by a plane, a row and an element with three nested loops, and that no
 * store of the same iteration comes before. Distance 0 is on the column with the most points. The
 * host can compute their origins and pitches. */
ClusterList boxes_in(Analysis *analysis, StmtList loops, const Stmt *body);

/* Lines: accesses that move by a few elements with a counted loop. If different pointers and arrays
 * do not overlap, a copy can stand in for a line: every trip touches both its ends, and the loop
 * reaches its elements in no other way, unless it only reads them. */
ClusterList lines_in(Analysis *analysis, const Stmt *loop);

/* Whether a counted loop has the same trips throughout an outer one. Then `extent` is how far its
 * index has to go, or null if the host cannot tell. */
bool has_fixed_trips(Analysis *analysis, const Stmt *loop, const Stmt *outer, Expr **extent);

#endif
