#include "core/data/spacing.h"

#include "core/data/attach.h"
#include "core/queues/waits.h"
#include "core/transfers/transfer.h"
#include <stdlib.h>

/* The attachment of the pointer at `place`, if that leads to the runtime's own memory. */
static const Attachment *attachment_of(const Device *device, uintptr_t place) {
  const Mapping *holder = find_by_device(device, place);
  const Attachment *attachment =
      holder ? OWNER(tree_find(&holder->attachments, place - holder->offset), Attachment, node)
             : NULL;
  return attachment && attachment->is_ours && attachment->target ? attachment : NULL;
}

/* By what the table's pointers were attached to. */
static bool measure(const Device *device, Spacing *spacing) {
  Range table = spacing->watch.bytes;
  const Block *block = NULL;
  for (size_t i = 0; i < range_size(table) / sizeof(void *); i++) {
    const Attachment *attachment = attachment_of(device, table.low + i * sizeof(void *));
    const Mapping *row = attachment ? find_by_device(device, attachment->target) : NULL;
    if (!row || (i && row->block != block)) return false;
    Range bytes = shifted(row->host, row->offset);
    spacing->rows = i ? hull(spacing->rows, bytes) : bytes;
    block = row->block;
    if (i == 0) spacing->first = attachment->value;
    if (i <= 1) spacing->pitch = (long)(i ? attachment->value - spacing->first : range_size(bytes));
    if (attachment->value != spacing->first + i * spacing->pitch) return false;
  }
  return spacing->pitch > 0;
}

/* A kernel or a copy may have stored other pointers since they were attached. */
static bool holds_on_device(Queue *queue, const Spacing *spacing) {
  Range table = spacing->watch.bytes;
  size_t count = range_size(table) / sizeof(void *), same = 0;
  uintptr_t *values = reallocate(NULL, count, sizeof *values);
  if (has_other_work(queue)) drain_device(queue->device);
  fetch(queue, values, (void *)table.low, count * sizeof *values);
  while (same < count && values[same] == spacing->first + same * spacing->pitch) same++;
  free(values);
  return same == count;
}

static void drop_watches(Device *device, const Watch *stale) {
  for (Watch **link = &device->mirror.watches; *link;) {
    Watch *watch = *link;
    if (watch == stale || watch->is_written || !find_by_device(device, watch->bytes.low)) {
      *link = watch->next;
      free(watch);
    } else {
      link = &watch->next;
    }
  }
}

const Spacing *spacing_of(Queue *queue, Range table) {
  Device *device = queue->device;
  const Mapping *mapping = is_unknown(table) ? NULL : find_by_device(device, table.low);
  if (!mapping || !mapping->block) return NULL;
  table = hull(table, shifted(mapping->host, mapping->offset));

  Watch *watch = device->mirror.watches;
  while (watch && !(covers(watch->bytes, table) && covers(table, watch->bytes)))
    watch = watch->next;
  const Spacing *known = (const Spacing *)watch;
  /* "No" is always safe, and stands until something names the table in a write. */
  if (known && !(known->pitch ? may_have_changed(device, watch) : watch->is_written)) return known;

  drop_watches(device, watch);
  Spacing *spacing = allocate_zeroed(1, sizeof *spacing);
  spacing->watch.bytes = table;
  if (!measure(device, spacing) || !holds_on_device(queue, spacing)) spacing->pitch = 0;
  spacing->watch = watch_of(device, table);
  spacing->watch.next = device->mirror.watches;
  device->mirror.watches = &spacing->watch;
  return spacing;
}
