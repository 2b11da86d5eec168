#include "core/data/section.h"

#include "core/support/failure.h"
#include <stdlib.h>
#include <string.h>

/* The next dimension of the same level, or null. */
static const acc2gpu_section *within(const acc2gpu_section *dimension) {
  return dimension->inner && !dimension->inner->follows_pointer ? dimension->inner : NULL;
}

const acc2gpu_section *next_level(const acc2gpu_section *level) {
  while (within(level)) level = level->inner;
  return level->inner;
}

Range level_span(const acc2gpu_section *level, uintptr_t base) {
  uintptr_t first = base, last = base;
  for (;; level = level->inner) {
    if (level->length <= 0) return (Range){base, base};
    first += level->start * level->element_size;
    last += ((uintptr_t)level->start + level->length - 1) * level->element_size;
    if (!within(level)) return (Range){first, last + level->element_size};
  }
}

/* Whether each of the dimension's elements is taken whole. */
static bool is_dense(const acc2gpu_section *dimension) {
  const acc2gpu_section *inner = within(dimension);
  return !inner || (!inner->start && is_dense(inner) &&
                    inner->length * inner->element_size == dimension->element_size);
}

static bool extend(Strip *last, Strip strip) {
  size_t pitch = last->rows > 1 ? last->pitch : strip.offset - last->offset;
  if (strip.offset != last->offset + last->rows * pitch || pitch < strip.width) return false;
  if (strip.width != last->width || (strip.rows > 1 && strip.pitch != pitch)) return false;
  last->pitch = pitch;
  last->rows += strip.rows;
  return true;
}

static void add_strip(Strips *strips, Strip strip) {
  size_t count = strips->count;
  if (count && extend(&strips->items[count - 1], strip)) return;
  if (!(count & (count - 1))) strips->items = reallocate(strips->items, 2 * count, sizeof strip);
  strips->items[strips->count++] = strip;
}

static void add_dimension(Strips *strips, const acc2gpu_section *dimension, uintptr_t offset) {
  const acc2gpu_section *inner = within(dimension);
  size_t size = dimension->element_size, length = dimension->length;
  offset += dimension->start * size;
  if (is_dense(dimension)) {
    add_strip(strips, (Strip){offset, length * size, 1, 0});
  } else if (is_dense(inner)) {
    Range row = level_span(inner, offset);
    add_strip(strips, (Strip){row.low, range_size(row), length, size});
  } else {
    for (size_t i = 0; i < length; i++) add_dimension(strips, inner, offset + i * size);
  }
}

Strips level_strips(const acc2gpu_section *level) {
  Strips strips = {0};
  if (range_size(level_span(level, 0))) add_dimension(&strips, level, 0);
  return strips;
}

static uintptr_t *list_pointers(uintptr_t *next, uintptr_t base, const Strip *strip) {
  for (size_t row = 0; row < strip->rows; row++)
    for (size_t at = 0; at < strip->width; at += sizeof(void *))
      *next++ = base + strip->offset + row * strip->pitch + at;
  return next;
}

uintptr_t *level_pointers(const acc2gpu_section *level, const uintptr_t *bases, size_t *count) {
  Strips strips = level_strips(level);
  size_t each = 0;
  for (size_t s = 0; s < strips.count; s++)
    each += strips.items[s].rows * (strips.items[s].width / sizeof(void *));
  uintptr_t *pointers = reallocate(NULL, *count * each, sizeof *pointers), *next = pointers;
  for (size_t i = 0; i < *count; i++)
    for (size_t s = 0; bases[i] && s < strips.count; s++)
      next = list_pointers(next, bases[i], &strips.items[s]);
  free(strips.items);
  *count = next - pointers;
  return pointers;
}

uintptr_t read_pointer(uintptr_t address) {
  uintptr_t value;
  memcpy(&value, (void *)address, sizeof value);
  return value;
}

void check_section(const acc2gpu_data *data) {
  for (const acc2gpu_section *at = &data->section; at; at = at->inner) {
    long bytes;
    if (at->length < 0 && data->action & ACC2GPU_IMPLICIT) continue; /* A reach of nothing. */
    if (at->length < 0)
      fail_with(acc_error_invalid_data_section, &current_site, "'%s' has the negative length %ld",
                data->name, at->length);
    if (__builtin_mul_overflow(at->length, at->element_size, &bytes))
      fail_with(acc_error_invalid_data_section, &current_site,
                "'%s' has %ld elements of %lu bytes, which is more than any memory holds",
                data->name, at->length, at->element_size);
  }
}

char *describe_data(const acc2gpu_data *data, Range span) {
  const acc2gpu_section *section = &data->section;
  void *low = (void *)span.low;
  if (data->action & ACC2GPU_TARGET)
    return format_text("the target of '%s' (at %p)", data->name, (void *)data->base);
  if (section->length == 1 && !section->start && !section->inner)
    return format_text("'%s' (%zu bytes at %p)", data->name, range_size(span), low);
  return format_text("'%s' (elements %ld to %ld, %zu bytes at %p)", data->name, section->start,
                     section->start + section->length - 1, range_size(span), low);
}
