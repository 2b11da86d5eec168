/* C's types, with typedefs resolved and enums replaced by their integer types. */
#ifndef IR_TYPE_H
#define IR_TYPE_H

#include "support/diagnostics.h"

typedef struct Type Type;
typedef struct Variable Variable;

typedef enum {
  TYPE_VOID,
  TYPE_BOOL,
  TYPE_INTEGER,
  TYPE_FLOAT,
  TYPE_COMPLEX,
  TYPE_POINTER,
  TYPE_ARRAY,
  TYPE_RECORD,
  TYPE_OPAQUE /* A function, vector, _Float128 and so on: device code can only carry its bytes. */
} TypeKind;

typedef struct {
  const char *name; /* Null for an unnamed bit-field. An anonymous member is given a name. */
  Type *type;
  long bit_offset;
  bool is_bit_field;
  int bit_width;
  bool is_anonymous;
} Field;

/* One per struct or union definition. */
typedef struct {
  const char *name;     /* Its tag, else its first typedef, else null. Not unique. */
  const char *spelling; /* "struct tag" or that typedef, if it means this at the file's end. */
  Location location;
  bool is_union, is_complete;
  long size, alignment;
  LIST(Field *) fields;
} Record;

struct Type {
  TypeKind kind;
  const char *name; /* The C spelling of a void, bool, integer, floating or opaque type. */
  long size;        /* In bytes; -1 if incomplete or known only at run time. */
  long alignment;
  bool is_signed, is_const, is_volatile, is_restrict;
  bool is_enum;         /* Of an integer. */
  bool is_function;     /* Of an opaque type. */
  bool is_told_to_wrap; /* A signed integer under -fwrapv. */
  Type *element;        /* Of a pointer, array or complex type. */
  long length;          /* Of an array; -1 if incomplete or variable. */
  Variable *extent;     /* Of a variable-length array: a hidden `long` that holds its length. */
  Record *record;
  int width; /* Of an integer that GCC computes in fewer bits than its size. Only for lowering. */
};

Type *int_type(void);
Type *long_type(void);
Type *double_type(void);
Type *pointer_to(Arena *arena, Type *element);

/* Copies. Both go through arrays to their elements. */
Type *without_const(Arena *arena, const Type *type);
Type *unqualified_type(Arena *arena, const Type *type);

/* Of an integer type of the size of int or more. */
Type *unsigned_type(Arena *arena, const Type *type);

bool is_integer(const Type *type); /* _Bool too. */
bool is_arithmetic(const Type *type);
bool is_scalar(const Type *type);
/* An integer, a float or a double. */
static inline bool is_plain_number(const Type *type) {
  return type->kind == TYPE_INTEGER || (type->kind == TYPE_FLOAT && type->size <= 8);
}
bool is_function_pointer(const Type *type);
/* An array type with a run-time length in any dimension. */
bool is_variable_array(const Type *type);
/* Or one that leads to such an array through pointers. */
bool has_extent(const Type *type);
/* What remains when every array dimension is removed. */
Type *innermost_element(Type *type);
/* Ignores qualifiers at the top level only. */
bool same_type(const Type *a, const Type *b);
/* For messages: "double *", "int[4][n]". Qualifiers are left out. */
const char *describe_type(Arena *arena, const Type *type);

#endif
