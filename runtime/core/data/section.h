/* The geometry of array sections. A section that follows pointers, as a[0:n][0:m] of a T ** does,
 * is a chain of levels: the pointers, then the rows that they point to. */
#ifndef CORE_DATA_SECTION_H
#define CORE_DATA_SECTION_H

#include "core/support/public.h"
#include "core/support/range.h"

/* The level that this level's elements point to, or null. */
const acc2gpu_section *next_level(const acc2gpu_section *level);

/* From the level's first byte to its last. Empty if a length is not positive. */
Range level_span(const acc2gpu_section *level, uintptr_t base);

/* `rows` runs of `width` bytes, `pitch` apart, from `offset` past the base. */
typedef struct Strip {
  uintptr_t offset;
  size_t width, rows, pitch;
} Strip;

typedef struct Strips {
  Strip *items; /* The caller frees them. */
  size_t count;
} Strips;

/* Exactly the level's bytes, in as few strips as it takes. */
Strips level_strips(const acc2gpu_section *level);

/* The addresses of the pointers that a level holds, for each of its non-null bases. The caller
 * frees them. Replaces `count`, the number of bases, by the number of pointers. */
uintptr_t *level_pointers(const acc2gpu_section *level, const uintptr_t *bases, size_t *count);

uintptr_t read_pointer(uintptr_t address);

/* Stops the program if a length is negative, or the size is beyond any memory. */
void check_section(const acc2gpu_data *data);

/* "'a[0:n]' (elements 0 to 99, 800 bytes at 0x...)", for the last words of a program. */
char *describe_data(const acc2gpu_data *data, Range span);

#endif
