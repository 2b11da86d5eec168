/* Moves bytes between the program's memory and a staging buffer. One core cannot keep up with the
 * bus, so large jobs are shared with persistent helper threads. */
#ifndef CORE_SUPPORT_COPIER_H
#define CORE_SUPPORT_COPIER_H

#include "core/support/range.h"
#include <stdatomic.h>

typedef enum Direction { TO_DEVICE, TO_HOST } Direction;

/* The values that some host bytes had when they went to the device. */
typedef struct Original {
  struct Block *block; /* Pinned. */
  uintptr_t offset;    /* Added to a host address, it gives that of the kept value. */
  size_t unit;         /* The size of the values that change as one: 1, 4 or 8. */
} Original;

/* `count` runs of `width` host bytes, which lie `pitch` apart or wherever `scattered` says. */
typedef struct Rows {
  char *first;
  size_t width, count, pitch;
  char **scattered;
  Original original; /* With a block, a download writes only the values that differ from these. */
} Rows;

static inline char *row_at(const Rows *rows, size_t index) {
  return rows->scattered ? rows->scattered[index] : rows->first + index * rows->pitch;
}

static inline size_t rows_bytes(const Rows *rows) { return rows->width * rows->count; }

Range rows_hull(const Rows *rows);

/* Host bytes that already hold the right values may be left unwritten, and are if all do. So
 * read-only memory survives being copied back. */
typedef struct Job {
  Rows rows;
  char *packed;
  Direction direction;
  bool bypass_cache;

  bool replaces_pages;
  atomic_size_t claimed;
  atomic_int helpers;
  struct Job *next;
} Job;

/* The job stays in place until it is finished. Finishing a zeroed or finished job does nothing. */
void start_job(Job *job);
void finish_job(Job *job);

#endif
