/* Walks the scalars that a layout string lists. acc2gpu_runtime.h gives the string's form. */
#ifndef CORE_SUPPORT_LAYOUT_H
#define CORE_SUPPORT_LAYOUT_H

#include <stdbool.h>
#include <stddef.h>

size_t scalar_size(char kind);

/* Of one element. Zero for a null layout. */
size_t layout_size(const char *layout);

/* Steps through the scalars that lie wholly within some bytes of an array. */
typedef struct Cursor {
  char kind;
  ptrdiff_t at; /* From the start of those bytes. */

  const char *layout, *groups;
  size_t left;
  ptrdiff_t next, end;
} Cursor;

/* For `bytes` that start `offset` past element 0. An unknown layout has no scalars. */
Cursor cursor_on(const char *layout, ptrdiff_t offset, size_t bytes);

/* Both give false at the end. */
bool next_scalar(Cursor *cursor);
bool next_pointer(Cursor *cursor);

/* The element that holds the byte `offset` past element 0, which may be negative. */
static inline ptrdiff_t element_at(ptrdiff_t offset, ptrdiff_t element_size) {
  return offset / element_size - (offset % element_size < 0);
}

#endif
