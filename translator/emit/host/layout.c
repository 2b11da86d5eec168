/* The `layout` strings by which ACC2GPU_VERIFY compares memory element by element. */
#include "emit/host/site.h"

/* The format cannot repeat a group, so an array of mixed structs inside a struct is spelt out. Past
 * this many characters, what remains of the struct is not compared. */
enum { LONGEST_LAYOUT = 2000 };

typedef struct {
  Writer out;
  char code; /* The run that has not been written yet. */
  long count;
  long bytes;
} Layout;

static void add_run(Layout *layout, char code, long count, long size) {
  if (!count) return;
  if (code != layout->code) {
    if (layout->count > 1) write_text(&layout->out, "%ld", layout->count);
    if (layout->count) write_text(&layout->out, "%c", layout->code);
    layout->code = code;
    layout->count = 0;
  }
  layout->count += count;
  layout->bytes += count * size;
}

static void skip_to(Layout *layout, long offset) {
  if (offset > layout->bytes) add_run(layout, 'x', offset - layout->bytes, 1);
}

static char scalar_code(const Type *type) {
  if (type->kind == TYPE_POINTER) return 'P';
  if (type->kind == TYPE_FLOAT)
    return "fdg"[(type->size > (long)sizeof(float)) + (type->size > (long)sizeof(double))];
  if (!is_integer(type) || type->size > (long)sizeof(long)) return 0;
  return (type->is_signed ? "bhil" : "BHIL")[__builtin_ctzl(type->size)];
}

/* Unions, bit-fields and padding are left for skip_to. */
static void add_objects(Layout *layout, Type *type, long offset, long bytes) {
  type = innermost_element(type);
  if (type->kind == TYPE_COMPLEX) type = type->element;
  if (type->size <= 0 || bytes <= 0) return;
  if (scalar_code(type)) {
    skip_to(layout, offset);
    add_run(layout, scalar_code(type), bytes / type->size, type->size);
  }
  if (type->kind != TYPE_RECORD || type->record->is_union) return;
  for (long at = offset; at < offset + bytes && layout->out.length < LONGEST_LAYOUT;
       at += type->size) {
    FOR_EACH(field, type->record->fields) {
      if (!field->is_bit_field)
        add_objects(layout, field->type, at + field->bit_offset / 8, field->type->size);
    }
  }
}

void add_layout(Arena *arena, StringList *fields, Type *type) {
  Layout layout = {.out.arena = arena};
  type = innermost_element(type);
  add_objects(&layout, type, 0, type->size);
  skip_to(&layout, type->size);
  add_run(&layout, 0, 1, 0);
  if (layout.out.length)
    add_field(arena, fields, ".layout = %s", quoted(arena, writer_text(&layout.out)));
}
