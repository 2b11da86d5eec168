/* Rather than walk from each region's data, the table counts the targets that have a loose pointer.
 */
#include "core/data/sealed.h"

#include "core/support/layout.h"
#include <string.h>

enum { WHOLE_LAYOUT = 1000 }; /* A longer one may have been cut short. */

bool has_pointers(const char *layout) { return layout && strchr(layout, 'P'); }

/* Bytes may be anything, so they count as a pointer that is never attached. */
static size_t pointers_in(const Mapping *mapping) {
  const char *layout = mapping->layout;
  if (!mapping->block || !layout || !strcasecmp(layout, "b") || strlen(layout) > WHOLE_LAYOUT)
    return SIZE_MAX;
  if (!has_pointers(layout)) return 0;
  size_t size = layout_size(layout), each = 0;
  for (Cursor cursor = cursor_on(layout, 0, size); next_pointer(&cursor);) each++;
  return each * round_up(range_size(mapping->host), size) / size;
}

bool is_loose(Mapping *mapping) {
  if (!mapping->has_counted_pointers) mapping->pointers = pointers_in(mapping);
  mapping->has_counted_pointers = true;
  return mapping->attached != mapping->pointers;
}

void note_target(Mapping *mapping) {
  if (!mapping->is_target) mapping->device->table.loose_targets += is_loose(mapping);
  mapping->is_target = true;
}

void count_attached(Mapping *holder, int change) {
  size_t *loose = &holder->device->table.loose_targets;
  if (holder->is_target) *loose -= is_loose(holder);
  holder->attached += change;
  if (holder->is_target) *loose += is_loose(holder);
}
