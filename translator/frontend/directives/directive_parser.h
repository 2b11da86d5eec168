/* One directive line to a Directive whose expressions are still text. Needs no C parser. */
#ifndef FRONTEND_DIRECTIVES_DIRECTIVE_PARSER_H
#define FRONTEND_DIRECTIVES_DIRECTIVE_PARSER_H

#include "frontend/directives/grammar.h"
#include "ir/stmt.h"

/* A device_type clause and the clauses up to the next one. */
typedef struct {
  StringList names;
} DeviceGroup;

typedef struct {
  Clause *clause;
  const ClauseRule *rule;
  DeviceGroup *group; /* Null before the first device_type. */
  ClauseValue count;  /* What becomes clause->count. */
} ParsedClause;

typedef struct {
  Directive *directive; /* A combined construct still has the clauses of both its parts. */
  const DirectiveRule *rule;
  LIST(ParsedClause *) clauses;
  LIST(DeviceGroup *) groups;
  const char *function_name; /* routine(name) */
  Map offsets;               /* From an expression's text to where the line has it. */
  bool is_nameless;          /* Only data clauses, which PGI took for `declare`. */
  bool has_errors;           /* A clause in error is left out. */
} ParsedDirective;

typedef LIST(ClauseValue *) OperandList;

/* `line` starts with "#pragma acc", which is at `location`. Null for an unknown directive. */
ParsedDirective *parse_directive(Unit *unit, const char *line, Location location);
/* The C expressions in a directive's clauses. */
OperandList directive_operands(Arena *arena, ParsedDirective *parsed);

#endif
