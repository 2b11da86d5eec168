#include "core/data/level.h"

#include <stdlib.h>

Level *list_rows(const Level *first) {
  const acc2gpu_section *section = next_level(first->section);
  if (!section) return NULL;
  Level *level = allocate_zeroed(1, sizeof *level);
  *level = (Level){.data = first->data, .section = section, .count = first->count};
  level->pointers = level_pointers(first->section, first->bases, &level->count);
  level->bases = reallocate(NULL, level->count, sizeof *level->bases);
  level->mappings = allocate_zeroed(level->count, sizeof *level->mappings);
  for (size_t i = 0; i < level->count; i++) level->bases[i] = read_pointer(level->pointers[i]);
  level->next = list_rows(level);
  return level;
}

void free_rows(Level *rows) {
  if (!rows) return;
  free_rows(rows->next);
  free(rows->pointers);
  free(rows->bases);
  free(rows->mappings);
  free(rows);
}

Mapping *find_present(const Device *device, const acc2gpu_data *data, Range span) {
  Mapping *mapping = find_overlap(device, span);
  if (mapping && !covers(mapping->host, span) && !(data->action & ACC2GPU_IMPLICIT))
    fail_partly_present(data, span, mapping);
  return mapping;
}

void require_accessible(const acc2gpu_data *data, Range span) {
  if (!is_empty(span) && !is_device_accessible(span.low))
    fail_with(acc_error_not_present, &current_site, "%s is not present on the device",
              describe_data(data, span));
}

static bool needs_mapping(const Level *level, size_t index) {
  Range span = part_span(level, index);
  return !level->mappings[index] && !is_empty(span) && !is_device_accessible(span.low);
}

/* Rows are packed, so that one copy moves them all. A row that occurs twice is mapped once. */
static void create_rows(Queue *queue, Level *level) {
  Device *device = queue->device;
  size_t *absent = reallocate(NULL, level->count, sizeof *absent), count = 0;
  for (size_t i = 0; i < level->count; i++)
    if (needs_mapping(level, i)) absent[count++] = i;
  size_t width = range_size(level_span(level->section, 0)), bytes;
  if (__builtin_mul_overflow(count, width, &bytes)) bytes = SIZE_MAX;
  Block *block = count ? take_device_block(device, bytes, 0, level->data->name) : NULL;
  if (block && level->data->action & ACC2GPU_ZERO) zero_on_device(queue, block->data, bytes);
  for (size_t k = 0; k < count; k++) {
    size_t i = absent[k];
    Range span = part_span(level, i);
    if ((level->mappings[i] = find_present(device, level->data, span))) continue;
    block->users++;
    level->mappings[i] =
        add_mapping(device, level->data, level->bases[i], span, block->data + k * width, block);
    if (level->next) level->mappings[i]->layout = "P";
  }
  if (block) pool_give(&device->memory, block);
  free(absent);
}

void find_rows(Queue *queue, Level *level, bool create) {
  for (size_t i = 0; i < level->count; i++)
    level->mappings[i] = find_present(queue->device, level->data, part_span(level, i));
  if (create) create_rows(queue, level);
}

/* Parts that are evenly spaced on the device, collected into one transfer. */
typedef struct Batch {
  Queue *queue;
  Transfer transfer;
  char **rows;
} Batch;

static void flush(Batch *batch) {
  Rows *host = &batch->transfer.host;
  if (!host->count) return;
  host->first = batch->rows[0];
  host->scattered = host->count > 1 ? batch->rows : NULL;
  transfer(batch->queue, &batch->transfer);
  host->count = 0;
}

static bool continues(Transfer *transfer, const char *device) {
  size_t count = transfer->host.count, distance = (uintptr_t)device - (uintptr_t)transfer->device;
  if (count > 1) return distance == count * transfer->device_pitch;
  transfer->device_pitch = distance;
  return distance >= transfer->host.width && distance <= INT32_MAX;
}

/* Rows of separate blocks may lie in separate allocations, which one copy cannot span. */
static void add_to_batch(Batch *batch, const Transfer *part, bool same_block) {
  Transfer *transfer = &batch->transfer;
  if (transfer->host.count && !(same_block && continues(transfer, part->device))) flush(batch);
  size_t count = transfer->host.count;
  if (!count) *transfer = *part;
  batch->rows[count] = part->host.first;
  transfer->host.count = count + 1;
}

static Transfer strip_transfer(const Level *level, size_t index, Strip strip, Direction direction) {
  uintptr_t host = level->bases[index] + strip.offset;
  return (Transfer){.direction = direction,
                    .host = {(char *)host, strip.width, strip.rows, strip.pitch, NULL,
                             level->mappings[index]->original},
                    .device = hand_out(level->mappings[index], host),
                    .device_pitch = strip.pitch,
                    .name = level->data->name};
}

/* Of an implicit clause's data, only a part may be mapped. */
static void move_overlap(Queue *queue, const Level *level, size_t index, Direction direction) {
  const Mapping *mapping = level->mappings[index];
  Range part = intersection(mapping->host, part_span(level, index));
  Strip strip = {part.low - level->bases[index], range_size(part), 1, 0};
  Transfer whole = strip_transfer(level, index, strip, direction);
  transfer_mapped(queue, mapping, &whole);
}

static void move_parts(Batch *batch, const Level *level, const Strips *strips, Direction direction,
                       bool (*wanted)(const Mapping *)) {
  const Block *block = NULL;
  for (size_t i = 0; i < level->count; i++) {
    const Mapping *mapping = level->mappings[i];
    if (!mapping || !wanted(mapping)) continue;
    if (!covers(mapping->host, part_span(level, i))) {
      move_overlap(batch->queue, level, i, direction);
      continue;
    }
    for (size_t s = 0; s < strips->count; s++) {
      Transfer part = strip_transfer(level, i, strips->items[s], direction);
      if (strips->count > 1 || part.host.count > 1 || mapping->attachments.root ||
          mapping->original.block) {
        transfer_mapped(batch->queue, mapping, &part);
      } else {
        add_to_batch(batch, &part, block && block == mapping->block);
        block = mapping->block;
      }
    }
  }
  flush(batch);
}

void move_level(Queue *queue, const Level *level, Direction direction,
                bool (*wanted)(const Mapping *)) {
  size_t first = 0;
  while (first < level->count && !(level->mappings[first] && wanted(level->mappings[first])))
    first++;
  if (first == level->count) return;
  Strips strips = level_strips(level->section);
  Batch batch = {.queue = queue, .rows = reallocate(NULL, level->count, sizeof(char *))};
  move_parts(&batch, level, &strips, direction, wanted);
  free(batch.rows);
  free(strips.items);
}
