/* The directives and clauses of OpenACC 3.4 for C, as tables. A new clause is a ClauseKind and
 * one row, which says where it may stand and what its arguments must be. */
#ifndef FRONTEND_DIRECTIVES_GRAMMAR_H
#define FRONTEND_DIRECTIVES_GRAMMAR_H

#include "ir/directive.h"

/* Sets of directive kinds and of clause kinds. */
typedef unsigned long long KindSet;
#define ONLY(kind) ((KindSet)1 << (kind))
_Static_assert(CLAUSE_KIND_COUNT <= 64, "a KindSet has one bit for each kind");
#define LEVEL_CLAUSES (ONLY(CLAUSE_GANG) | ONLY(CLAUSE_WORKER) | ONLY(CLAUSE_VECTOR))

typedef struct {
  const char *name;
  DirectiveKind kind;
  bool is_combined;
  bool takes_statement;
  KindSet required; /* It needs at least one of these clauses. */
} DirectiveRule;

/* What stands between a clause's parentheses. */
typedef enum {
  SHAPE_NONE,
  SHAPE_VARIABLES,
  SHAPE_POINTERS, /* Variables whose subscripts select a pointer, and not a section. */
  SHAPE_REDUCTION,
  SHAPE_CONDITION,
  SHAPE_INTEGER,
  SHAPE_INTEGERS,
  SHAPE_SIZES, /* Integers or `*`. */
  SHAPE_COLLAPSE,
  SHAPE_GANG,
  SHAPE_WAIT,
  SHAPE_DEFAULT,
  SHAPE_NAME,
  SHAPE_DEVICE_TYPES,
  SHAPE_DEVICE_FILTER /* Device types that the clauses after it are for. */
} Shape;

enum {
  MAY_BE_BARE = 1,
  AT_MOST_ONCE = 2,
  PER_DEVICE_TYPE = 4, /* May follow a device_type clause. */
  POSITIVE = 8,        /* A constant argument must be at least 1. */
  IN_FUNCTION = 16     /* Not on a `declare` at file scope. */
};

typedef struct {
  const char *name;
  ClauseKind kind;
  KindSet directives;
  Shape shape;
  unsigned flags;
  unsigned modifiers;
} ClauseRule;

/* Each returns null for a name that it does not know. */
const DirectiveRule *find_directive_rule(const char *name);
const ClauseRule *find_clause_rule(const char *name, KindSet directives);
Modifier find_modifier(const char *name);
const char *nearest_directive_name(const char *name);
const char *nearest_clause_name(const char *name, KindSet directives);

/* "'copyin', 'create' or 'attach'" */
const char *clause_names(Arena *arena, KindSet clauses, KindSet directives);
static inline bool makes_private_copy(ClauseKind kind) {
  return kind == CLAUSE_PRIVATE || kind == CLAUSE_FIRSTPRIVATE || kind == CLAUSE_REDUCTION;
}
/* The directive kinds whose clauses it takes: two for a combined construct. */
KindSet directive_parts(const DirectiveRule *rule);

#endif
