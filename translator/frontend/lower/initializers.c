/* Initializers (C11 6.7.9). libclang shows them as written, so designators and elided braces are
 * resolved here, with a stack of the aggregates that enclose the current object. */
#include "frontend/lower/lowering.h"

#include <string.h>

typedef struct {
  Expr *aggregate;
  long index; /* Of an element, or among the named fields. */
} Frame;

typedef struct {
  Lowering *lowering;
  LIST(Frame) frames;
  const char *failure;
} Filler;

static Field *named_field(const Record *record, long index) {
  FOR_EACH(field, record->fields) {
    if (field->name && !index--) return field;
  }
  return NULL;
}

/* Null past the end. */
static Type *member_type(Frame frame) {
  const Type *type = frame.aggregate->type;
  if (type->kind == TYPE_ARRAY)
    return frame.index >= 0 && (type->length < 0 || frame.index < type->length) ? type->element
                                                                                : NULL;
  Field *field = named_field(type->record, frame.index);
  return field ? field->type : NULL;
}

static bool is_aggregate(const Type *type) {
  return type->kind == TYPE_ARRAY || type->kind == TYPE_RECORD;
}

static bool is_union(const Type *type) { return type->record && type->record->is_union; }

/* Where the current object's initializer goes. Choosing another member of a union forgets the
 * first. */
static Expr **current_slot(Filler *filler) {
  Frame frame = LIST_LAST(filler->frames);
  ExprList *elements = &frame.aggregate->operands;
  if (is_union(frame.aggregate->type)) {
    Field *field = named_field(frame.aggregate->type->record, frame.index);
    if (frame.aggregate->field != field) elements->count = 0;
    frame.aggregate->field = field;
    frame.index = 0;
  }
  if (frame.index >= MOST_INITIALIZER_ELEMENTS) {
    filler->failure =
        arena_format(filler->lowering->arena, "an initializer of more than %d elements",
                     MOST_INITIALIZER_ELEMENTS);
    frame.index = 0;
  }
  while (elements->count <= frame.index) LIST_ADD(filler->lowering->arena, *elements, NULL);
  return &elements->items[frame.index];
}

static Expr *empty_initializer(Lowering *lowering, Type *type, Location at) {
  Expr *expr = new_expr(lowering, EXPR_INITIALIZER, type, at, NULL);
  if (is_union(type)) expr->field = named_field(type->record, 0);
  return expr;
}

static Expr *characters_of(Lowering *lowering, Type *array, const Expr *string) {
  Expr *expr = empty_initializer(lowering, array, string->location);
  long size = string->type->element->size;
  for (long i = 0; i < string->type->length && (array->length < 0 || i < array->length); i++) {
    long long value = 0;
    memcpy(&value, string->text + i * size, (size_t)size);
    Expr *unit = converted_expr(lowering->arena, array->element,
                                integer_expr(lowering->arena, long_type(), value));
    constant_integer(unit, &value);
    LIST_ADD(lowering->arena, expr->operands, integer_expr(lowering->arena, array->element, value));
    LIST_LAST(expr->operands)->location = string->location;
  }
  return expr;
}

static void descend(Filler *filler, Location at) {
  Type *type = member_type(LIST_LAST(filler->frames));
  Expr **slot = current_slot(filler);
  if (*slot && (*slot)->kind == EXPR_STRING) *slot = characters_of(filler->lowering, type, *slot);
  if (!*slot || (*slot)->kind != EXPR_INITIALIZER)
    *slot = empty_initializer(filler->lowering, type, at);
  LIST_ADD(filler->lowering->arena, filler->frames, (Frame){*slot, 0});
}

static void advance(Filler *filler) {
  Frame *frame = &LIST_LAST(filler->frames);
  const Type *type = frame->aggregate->type;
  frame->index = is_union(type) ? type->record->fields.count : frame->index + 1;
}

/* Leaves the aggregates that are full. False if the outermost one is. */
static bool find_room(Filler *filler) {
  while (!member_type(LIST_LAST(filler->frames))) {
    if (filler->frames.count == 1) return false;
    filler->frames.count--;
    advance(filler);
  }
  return true;
}

static bool initializes_whole(const Type *type, const Expr *value) {
  if (type->kind == TYPE_ARRAY)
    return is_integer(type->element) && without_conversions(value)->kind == EXPR_STRING;
  return !is_aggregate(type) || same_type(type, value->type) || value->kind == EXPR_UNSUPPORTED;
}

/* A string stays one only where its final zero fits an array of plain bytes. */
static Expr *whole_value(Lowering *lowering, Type *type, Expr *value) {
  if (type->kind != TYPE_ARRAY) return convert(lowering, type, value);
  value = without_conversions(value);
  if (value->kind != EXPR_STRING) return value;
  bool fits = type->element->size == 1 && value->type->length <= type->length;
  return fits ? value : characters_of(lowering, type, value);
}

static void store(Filler *filler, CXCursor cursor) {
  Lowering *lowering = filler->lowering;
  Expr *value = cursor.kind == CXCursor_InitListExpr ? NULL : lower_expr(lowering, cursor);
  while (find_room(filler)) {
    Type *type = member_type(LIST_LAST(filler->frames));
    if (!value || initializes_whole(type, value)) {
      value =
          value ? whole_value(lowering, type, value) : lower_initializer(lowering, type, cursor);
      *current_slot(filler) = value;
      advance(filler);
      return;
    }
    if (!type->size)
      advance(filler);
    else
      descend(filler, value->location);
  }
}

static bool select_field(Filler *filler, CXCursor reference, Location at) {
  Field *field = lowered_declaration(filler->lowering, clang_getCursorReferenced(reference));
  for (;;) {
    Frame *frame = &LIST_LAST(filler->frames);
    const Record *record = frame->aggregate->type->record;
    Field *step = record ? field_towards(record, field) : NULL;
    if (!step) return false;
    for (frame->index = 0; named_field(record, frame->index) != step;) frame->index++;
    if (step == field) return true;
    descend(filler, at);
  }
}

/* `parts` are designators and then the value. A GNU range [first ... last] is two of them. */
static void designate(Filler *filler, const CXCursor *parts, int count, Location at);

static void enter_designated(Filler *filler, const CXCursor *rest, int count, Location at) {
  Type *type = member_type(LIST_LAST(filler->frames));
  if (!type || (count > 1 && !is_aggregate(type))) {
    filler->failure = "this designator";
  } else if (count == 1) {
    store(filler, *rest);
  } else {
    descend(filler, at);
    designate(filler, rest, count - 1, at);
  }
}

static void designate(Filler *filler, const CXCursor *parts, int count, Location at) {
  const char *text = filler->lowering->text;
  long long first = 0, last = 0;
  bool is_field = parts->kind == CXCursor_MemberRef;
  bool is_range =
      !is_field && count > 1 && token_is(text, skip_blanks(text, span_of(*parts).end), "...");
  if (is_field ? !select_field(filler, *parts, at)
               : !evaluate_integer(*parts, &first) || !evaluate_integer(parts[is_range], &last))
    filler->failure = "this designator";
  if (first != last && has_side_effects(lower_expr(filler->lowering, parts[count])))
    filler->failure = "a range of elements with a side effect";
  int depth = filler->frames.count;
  for (long long index = first; index <= last && !filler->failure; index++) {
    filler->frames.count = depth;
    if (!is_field) LIST_LAST(filler->frames).index = index;
    enter_designated(filler, parts + 1 + is_range, count - is_range, at);
  }
}

static void add_element(Filler *filler, CXCursor element, Location at) {
  Lowering *lowering = filler->lowering;
  bool is_designated =
      element.kind == CXCursor_UnexposedExpr && clang_getCursorType(element).kind == CXType_Void;
  CursorList parts = is_designated ? children_of(lowering, element) : (CursorList){0};
  if (parts.count < 2) {
    store(filler, element);
    return;
  }
  filler->frames.count = 1;
  designate(filler, parts.items, parts.count - 1, at);
}

static bool is_string(Lowering *lowering, CXCursor cursor) {
  while (cursor.kind == CXCursor_ParenExpr) cursor = expressions_of(lowering, cursor).items[0];
  return cursor.kind == CXCursor_StringLiteral;
}

Expr *lower_initializer(Lowering *lowering, Type *type, CXCursor cursor) {
  if (cursor.kind != CXCursor_InitListExpr)
    return whole_value(lowering, type, lower_expr(lowering, cursor));
  CursorList elements = expressions_of(lowering, cursor);
  Location at = location_at(lowering, offset_of(cursor));
  if (type->kind == TYPE_OPAQUE) return unsupported_expr(lowering, cursor, type->name);
  if (!is_aggregate(type) && !elements.count)
    return convert(lowering, type, new_expr(lowering, EXPR_INTEGER, int_type(), at, NULL));
  if (!is_aggregate(type) || (elements.count && type->kind == TYPE_ARRAY &&
                              is_integer(type->element) && is_string(lowering, elements.items[0])))
    return lower_initializer(lowering, type, elements.items[0]);
  Filler filler = {.lowering = lowering};
  LIST_ADD(lowering->arena, filler.frames, (Frame){empty_initializer(lowering, type, at), 0});
  FOR_EACH(element, elements) {
    if (!filler.failure) add_element(&filler, element, at);
  }
  return filler.failure ? unsupported_expr(lowering, cursor, filler.failure)
                        : filler.frames.items[0].aggregate;
}
