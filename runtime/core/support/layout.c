#include "core/support/layout.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

size_t scalar_size(char kind) {
  switch (tolower(kind)) {
  case 'h': return 2;
  case 'i':
  case 'f': return 4;
  case 'l':
  case 'd':
  case 'p': return 8;
  case 'g': return sizeof(long double);
  default: return 1;
  }
}

/* Reads one group, such as "3f", and returns its count. */
static size_t next_group(const char **layout, char *kind) {
  char *end;
  size_t count = strtoul(*layout, &end, 10);
  if (end == *layout) count = 1;
  *kind = *end;
  *layout = end + 1;
  return count;
}

size_t layout_size(const char *layout) {
  size_t size = 0;
  for (char kind; layout && *layout;) {
    size_t count = next_group(&layout, &kind);
    size += count * scalar_size(kind);
  }
  return size;
}

Cursor cursor_on(const char *layout, ptrdiff_t offset, size_t bytes) {
  ptrdiff_t size = (ptrdiff_t)layout_size(layout);
  if (!size) return (Cursor){0};
  return (Cursor){.layout = layout,
                  .groups = layout,
                  .next = element_at(offset, size) * size - offset,
                  .end = (ptrdiff_t)bytes};
}

bool next_scalar(Cursor *cursor) {
  if (!cursor->layout) return false;
  do {
    while (!cursor->left) {
      if (!*cursor->groups) cursor->groups = cursor->layout;
      cursor->left = next_group(&cursor->groups, &cursor->kind);
    }
    cursor->left--;
    cursor->at = cursor->next;
    cursor->next += (ptrdiff_t)scalar_size(cursor->kind);
    if (cursor->next > cursor->end) return false;
  } while (cursor->at < 0 || cursor->kind == 'x');
  return true;
}

bool next_pointer(Cursor *cursor) {
  if (!cursor->layout || !strchr(cursor->layout, 'P')) return false;
  while (next_scalar(cursor))
    if (cursor->kind == 'P') return true;
  return false;
}
