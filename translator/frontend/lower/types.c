/* libclang's types to ours. It cannot say which expression gave a variable-length array its
 * length, so lower_declarator pairs a type's dimensions with its declaration's children, and
 * expressions take such types from their operands. */
#include "frontend/lower/lowering.h"

#include <string.h>

typedef struct {
  Lowering *lowering;
  Record *record;
} RecordBuilder;

static enum CXVisitorResult add_field(CXCursor cursor, CXClientData data) {
  Lowering *lowering = ((RecordBuilder *)data)->lowering;
  Record *record = ((RecordBuilder *)data)->record;
  Field *field = NEW(lowering->arena, Field, .name = spelling_of(lowering, cursor),
                     .type = lower_type(lowering, clang_getCursorType(cursor)),
                     .bit_offset = clang_Cursor_getOffsetOfField(cursor),
                     .is_bit_field = clang_Cursor_isBitField(cursor));
  if (field->is_bit_field) field->bit_width = clang_getFieldDeclBitWidth(cursor);
  if (!is_identifier(field->name)) {
    field->is_anonymous = !field->is_bit_field;
    field->name = field->is_bit_field
                      ? NULL
                      : arena_format(lowering->arena, "anonymous_%d", record->fields.count);
  }
  record_cursor(lowering, cursor, field);
  LIST_ADD(lowering->arena, record->fields, field);
  return CXVisit_Continue;
}

/* libclang spells a type without a tag as its first typedef. */
static const char *record_name(Lowering *lowering, CXCursor cursor) {
  const char *name = take_string(lowering, clang_getTypeSpelling(clang_getCursorType(cursor)));
  if (starts_with(name, "struct ") || starts_with(name, "union ")) name = strchr(name, ' ') + 1;
  return is_identifier(name) ? name : NULL;
}

static Record *record_for(Lowering *lowering, CXType type) {
  CXCursor cursor = clang_getTypeDeclaration(type);
  Record *record = lowered_declaration(lowering, cursor);
  if (record) return record;
  long size = clang_isInvalidDeclaration(cursor) ? -1 : clang_Type_getSizeOf(type);
  record =
      NEW(lowering->arena, Record, .name = record_name(lowering, cursor),
          .location = location_at(lowering, offset_of(cursor)),
          .is_union = cursor.kind == CXCursor_UnionDecl, .is_complete = size >= 0,
          .size = size < 0 ? -1 : size, .alignment = size < 0 ? 1 : clang_Type_getAlignOf(type));
  if (record->name && clang_getCursorLexicalParent(cursor).kind == CXCursor_TranslationUnit)
    record->spelling = take_string(lowering, clang_getTypeSpelling(clang_getCursorType(cursor)));
  record_cursor(lowering, cursor, record);
  if (record->is_complete)
    clang_Type_visitFields(type, add_field, &(RecordBuilder){lowering, record});
  return record;
}

static bool describe_basic_type(enum CXTypeKind kind, Type *type) {
  static const struct {
    enum CXTypeKind clang_kind;
    TypeKind kind;
    const char *name;
    bool is_signed;
  } types[] = {{CXType_Void, TYPE_VOID, "void", false},
               {CXType_Bool, TYPE_BOOL, "_Bool", false},
               {CXType_Char_S, TYPE_INTEGER, "char", true},
               {CXType_Char_U, TYPE_INTEGER, "char", false},
               {CXType_SChar, TYPE_INTEGER, "signed char", true},
               {CXType_UChar, TYPE_INTEGER, "unsigned char", false},
               {CXType_Short, TYPE_INTEGER, "short", true},
               {CXType_UShort, TYPE_INTEGER, "unsigned short", false},
               {CXType_Int, TYPE_INTEGER, "int", true},
               {CXType_UInt, TYPE_INTEGER, "unsigned int", false},
               {CXType_Long, TYPE_INTEGER, "long", true},
               {CXType_ULong, TYPE_INTEGER, "unsigned long", false},
               {CXType_LongLong, TYPE_INTEGER, "long long", true},
               {CXType_ULongLong, TYPE_INTEGER, "unsigned long long", false},
               {CXType_Int128, TYPE_INTEGER, "__int128", true},
               {CXType_UInt128, TYPE_INTEGER, "unsigned __int128", false},
               {CXType_Float, TYPE_FLOAT, "float", true},
               {CXType_Double, TYPE_FLOAT, "double", true},
               {CXType_LongDouble, TYPE_FLOAT, "long double", true}};
  for (int i = 0; i < COUNT_OF(types); i++) {
    if (types[i].clang_kind != kind) continue;
    type->kind = types[i].kind;
    type->name = types[i].name;
    type->is_signed = types[i].is_signed;
    return true;
  }
  return false;
}

static bool is_array_kind(enum CXTypeKind kind) {
  return kind == CXType_ConstantArray || kind == CXType_IncompleteArray ||
         kind == CXType_VariableArray;
}

/* An array and its elements have the same qualifiers. */
static Type *qualified(Arena *arena, const Type *type, const Type *like) {
  Type *result = arena_copy(arena, type, sizeof *type);
  result->is_const |= like->is_const;
  result->is_volatile |= like->is_volatile;
  result->is_restrict |= like->is_restrict;
  if (type->kind == TYPE_ARRAY) result->element = qualified(arena, type->element, like);
  return result;
}

static void describe_derived_type(Lowering *lowering, CXType type, Type *result) {
  if (type.kind == CXType_Pointer) {
    result->kind = TYPE_POINTER;
    result->element = lower_type(lowering, clang_getPointeeType(type));
  } else if (is_array_kind(type.kind)) {
    result->kind = TYPE_ARRAY;
    result->length = clang_getArraySize(type);
    result->element =
        qualified(lowering->arena, lower_type(lowering, clang_getElementType(type)), result);
    result->alignment = result->element->alignment;
  } else if (type.kind == CXType_Record) {
    result->kind = TYPE_RECORD;
    result->record = record_for(lowering, type);
  } else if (type.kind == CXType_Complex &&
             lower_type(lowering, clang_getElementType(type))->kind == TYPE_FLOAT) {
    result->kind = TYPE_COMPLEX;
    result->element = lower_type(lowering, clang_getElementType(type));
  } else {
    result->is_function = type.kind == CXType_FunctionProto || type.kind == CXType_FunctionNoProto;
    result->name = take_string(lowering, clang_getTypeSpelling(type));
  }
}

Type *lower_type(Lowering *lowering, CXType type) {
  type = clang_getCanonicalType(type);
  Type *result = map_get(&lowering->types, type.data[0]);
  if (result) return result;
  result = NEW(lowering->arena, Type, .kind = TYPE_OPAQUE, .size = -1, .alignment = 1,
               .is_const = clang_isConstQualifiedType(type),
               .is_volatile = clang_isVolatileQualifiedType(type),
               .is_restrict = clang_isRestrictQualifiedType(type));
  bool has_layout = type.kind > CXType_Void && type.kind != CXType_Dependent &&
                    type.kind != CXType_Overload && type.kind != CXType_FunctionProto &&
                    type.kind != CXType_FunctionNoProto;
  if (has_layout && clang_Type_getSizeOf(type) >= 0) {
    result->size = clang_Type_getSizeOf(type);
    result->alignment = clang_Type_getAlignOf(type);
  }
  CXType basic =
      type.kind == CXType_Enum
          ? clang_getCanonicalType(clang_getEnumDeclIntegerType(clang_getTypeDeclaration(type)))
          : type;
  if (!describe_basic_type(basic.kind, result)) describe_derived_type(lowering, type, result);
  result->is_enum = type.kind == CXType_Enum;
  result->is_told_to_wrap = lowering->unit->wraps_signed_integers;
  if (type.data[0]) map_put(lowering->arena, &lowering->types, type.data[0], result);
  return result;
}

Record *packed_holder(Lowering *lowering, Type *type, Location at) {
  Record *record = map_get(&lowering->packed_holders, type);
  if (record) return record;
  record = NEW(lowering->arena, Record, .name = "unaligned", .location = at, .is_complete = true,
               .size = type->size, .alignment = 1);
  LIST_ADD(lowering->arena, record->fields,
           NEW(lowering->arena, Field, .name = "value", .type = type));
  map_put(lowering->arena, &lowering->packed_holders, type, record);
  return record;
}

bool is_variably_modified(const Type *type) {
  for (; type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY; type = type->element)
    if (type->kind == TYPE_ARRAY && type->length < 0) return true;
  return false;
}

typedef struct {
  Lowering *lowering;
  CursorList sizes; /* Innermost dimension first, as libclang visits them. */
  int next_size;
  const char *name;
} Declarator;

static const char *element_text(Arena *arena, const char *object) {
  return object ? arena_format(arena, "%s[0]", object) : NULL;
}

static Variable *declare_extent(Declarator *declarator, Expr *size, const Type *element,
                                const char *object, int dimension) {
  Lowering *lowering = declarator->lowering;
  Arena *arena = lowering->arena;
  Variable *extent = hidden_variable(
      arena, arena_format(arena, "%s_dim%d", declarator->name, dimension), long_type());
  extent->location = size->location;
  extent->size_expression = converted_expr(arena, long_type(), size);
  if (object) extent->host_text = arena_format(arena, "sizeof %s / sizeof %s[0]", object, object);
  if (object && element->size <= 0)
    extent->host_text = arena_format(arena, "(sizeof %s[0] ? %s : 0)", object, extent->host_text);
  declare(lowering, extent, extent->size_expression);
  return extent;
}

/* A length that is a const variable makes an ordinary array. */
static void size_array(Declarator *declarator, Type *array, enum CXTypeKind kind,
                       const char *object, int dimension) {
  if (kind != CXType_IncompleteArray && declarator->next_size < declarator->sizes.count) {
    CXCursor cursor = declarator->sizes.items[declarator->next_size++];
    Expr *size = kind == CXType_VariableArray ? lower_expr(declarator->lowering, cursor) : NULL;
    long long length = 0;
    if (size && constant_integer(size, &length) && length > 0 && length < 1L << 31)
      array->length = length;
    else if (size)
      array->extent = declare_extent(declarator, size, array->element, object, dimension);
  }
  if (array->length < 0 || array->element->size < 0 ||
      __builtin_mul_overflow(array->length, array->element->size, &array->size))
    array->size = -1;
}

/* What a typedef name or a typeof stands for. */
static Type *named_type(Declarator *declarator, CXType type) {
  Lowering *lowering = declarator->lowering;
  if (type.kind == CXType_Elaborated) return named_type(declarator, clang_Type_getNamedType(type));
  if (type.kind == CXType_Typedef)
    return lowered_declaration(lowering, clang_getTypeDeclaration(type));
  if (declarator->next_size == declarator->sizes.count) return NULL;
  CXCursor operand = declarator->sizes.items[declarator->next_size];
  if (!is_variably_modified(lower_type(lowering, clang_getCursorType(operand)))) return NULL;
  declarator->next_size++;
  return lower_expr(lowering, operand)->type;
}

static Type *spelt_type(Declarator *declarator, CXType type, const char *object, int dimension,
                        bool decays) {
  Arena *arena = declarator->lowering->arena;
  Type *plain = lower_type(declarator->lowering, type);
  if (type.kind == CXType_Pointer || is_array_kind(type.kind)) {
    Type *result = arena_copy(arena, plain, sizeof *plain);
    CXType element =
        type.kind == CXType_Pointer ? clang_getPointeeType(type) : clang_getElementType(type);
    result->element =
        spelt_type(declarator, element, element_text(arena, object), dimension + 1, false);
    if (type.kind == CXType_Pointer) return result;
    size_array(declarator, result, type.kind, decays ? NULL : object, dimension);
    return result;
  }
  if (!is_variably_modified(plain)) return plain;
  Type *named = named_type(declarator, type);
  if (named) return qualified(arena, named, plain);
  CXType canonical = clang_getCanonicalType(type);
  return canonical.kind == type.kind ? plain
                                     : spelt_type(declarator, canonical, object, dimension, decays);
}

Type *lower_declarator(Lowering *lowering, CXCursor cursor, CXType type, const char *name,
                       const char *object) {
  Type *plain = lower_type(lowering, type);
  if (!is_variably_modified(plain) || !lowering->place.statements) return plain;
  Declarator declarator = {lowering, expressions_of(lowering, cursor), 0, name};
  /* The operand of a typeof that does not vary comes first, and is no length. */
  if (declarator.sizes.count) {
    size_t first = span_of(declarator.sizes.items[0]).begin;
    bool is_length = find_token(lowering->text, (Span){span_of(cursor).begin, first}, "[") < first;
    Type *operand = lower_type(lowering, clang_getCursorType(declarator.sizes.items[0]));
    declarator.next_size = !is_length && !is_variably_modified(operand);
  }
  return spelt_type(&declarator, type, object, 0, cursor.kind == CXCursor_ParmDecl);
}

Type *decayed_type(Lowering *lowering, Type *type) {
  return type->kind == TYPE_ARRAY ? pointer_to(lowering->arena, type->element) : type;
}

static long precision(const Type *type) {
  return type->kind == TYPE_COMPLEX ? type->element->size
         : type->kind == TYPE_FLOAT ? type->size
                                    : 0;
}

Type *common_type(Lowering *lowering, Type *a, Type *b) {
  if (!precision(a) && !precision(b))
    return a->size > b->size || (a->size == b->size && !a->is_signed) ? a : b;
  Type *wider = precision(a) >= precision(b) ? a : b, *other = wider == a ? b : a;
  if (wider->kind == TYPE_COMPLEX || other->kind != TYPE_COMPLEX) return wider;
  return NEW(lowering->arena, Type, .kind = TYPE_COMPLEX, .size = 2 * wider->size,
             .alignment = wider->alignment, .element = wider);
}
