/* One level of a clause's section, with the mappings of its parts. The first level has one part; a
 * later one has a part for each pointer in the level before, and handles them in bulk.
 * Everything here needs the device's lock. */
#ifndef CORE_DATA_LEVEL_H
#define CORE_DATA_LEVEL_H

#include "core/data/attach.h"
#include "core/data/section.h"

typedef struct Level {
  const acc2gpu_data *data;
  const acc2gpu_section *section;
  size_t count;
  uintptr_t *bases;
  Mapping **mappings;  /* Null for a part that is absent, empty or needs no mapping. */
  uintptr_t *pointers; /* Where the bases are stored. Null on the first level. */
  struct Level *next;
} Level;

static inline bool creates(const acc2gpu_data *data) {
  return data->action & (ACC2GPU_CREATE | ACC2GPU_COPY) && !(data->action & ACC2GPU_TARGET);
}

static inline Range part_span(const Level *level, size_t index) {
  uintptr_t base = level->bases[index];
  return base ? level_span(level->section, base) : (Range){0};
}

/* The chain of levels below `first`, from the host's pointers as they are now; null if none. */
Level *list_rows(const Level *first);
void free_rows(Level *rows);

/* The mapping that holds `span`, or null if none overlaps it. Stops the program if it is partly
 * present, unless the clause is implicit. */
Mapping *find_present(const Device *device, const acc2gpu_data *data, Range span);

/* Stops the program unless the absent `span` is empty or usable as it is. */
void require_accessible(const acc2gpu_data *data, Range span);

/* Fills in `mappings`. With `create`, absent rows are mapped in one block of device memory. */
void find_rows(Queue *queue, Level *level, bool create);

/* Copies the section's bytes of each part whose mapping `wanted` accepts. */
void move_level(Queue *queue, const Level *level, Direction direction,
                bool (*wanted)(const Mapping *));

#endif
