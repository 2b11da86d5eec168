#include "frontend/directives/grammar.h"

#include "support/writer.h"

#include <ctype.h>
#include <string.h>

/* clang-format off */
static const DirectiveRule directive_rules[] = {
  /* name           kind                  combined statement  required clauses */
  {"parallel",      DIRECTIVE_PARALLEL,   false, true,  0},
  {"serial",        DIRECTIVE_SERIAL,     false, true,  0},
  {"kernels",       DIRECTIVE_KERNELS,    false, true,  0},
  {"parallel loop", DIRECTIVE_PARALLEL,   true,  true,  0},
  {"serial loop",   DIRECTIVE_SERIAL,     true,  true,  0},
  {"kernels loop",  DIRECTIVE_KERNELS,    true,  true,  0},
  {"loop",          DIRECTIVE_LOOP,       false, true,  0},
  {"data",          DIRECTIVE_DATA,       false, true,  0},
  {"host_data",     DIRECTIVE_HOST_DATA,  false, true,  ONLY(CLAUSE_USE_DEVICE)},
  {"atomic",        DIRECTIVE_ATOMIC,     false, true,  0},
  {"enter data",    DIRECTIVE_ENTER_DATA, false, false, ONLY(CLAUSE_COPYIN) | ONLY(CLAUSE_CREATE) |
                                                        ONLY(CLAUSE_ATTACH)},
  {"exit data",     DIRECTIVE_EXIT_DATA,  false, false, ONLY(CLAUSE_COPYOUT) | ONLY(CLAUSE_DELETE) |
                                                        ONLY(CLAUSE_DETACH)},
  {"update",        DIRECTIVE_UPDATE,     false, false, ONLY(CLAUSE_UPDATE_SELF) |
                                                        ONLY(CLAUSE_UPDATE_DEVICE)},
  {"wait",          DIRECTIVE_WAIT,       false, false, 0},
  {"init",          DIRECTIVE_INIT,       false, false, 0},
  {"shutdown",      DIRECTIVE_SHUTDOWN,   false, false, 0},
  {"set",           DIRECTIVE_SET,        false, false, ONLY(CLAUSE_DEFAULT_ASYNC) |
                                                        ONLY(CLAUSE_DEVICE_NUM) |
                                                        ONLY(CLAUSE_DEVICE_TYPE)},
  {"cache",         DIRECTIVE_CACHE,      false, false, 0},
  {"declare",       DIRECTIVE_DECLARE,    false, false, ~(KindSet)0},
  {"routine",       DIRECTIVE_ROUTINE,    false, false, 0},
  {"shape",         DIRECTIVE_IGNORED,    false, false, 0},
  {"policy",        DIRECTIVE_IGNORED,    false, false, 0},
};

enum {
  PARALLEL = 1 << DIRECTIVE_PARALLEL, SERIAL = 1 << DIRECTIVE_SERIAL,
  KERNELS = 1 << DIRECTIVE_KERNELS,   LOOP = 1 << DIRECTIVE_LOOP,
  DATA = 1 << DIRECTIVE_DATA,         HOST_DATA = 1 << DIRECTIVE_HOST_DATA,
  ENTER = 1 << DIRECTIVE_ENTER_DATA,  EXIT = 1 << DIRECTIVE_EXIT_DATA,
  UPDATE = 1 << DIRECTIVE_UPDATE,     WAIT = 1 << DIRECTIVE_WAIT,
  SET = 1 << DIRECTIVE_SET,           ATOMIC = 1 << DIRECTIVE_ATOMIC,
  DECLARE = 1 << DIRECTIVE_DECLARE,   ROUTINE = 1 << DIRECTIVE_ROUTINE,
  COMPUTE = PARALLEL | SERIAL | KERNELS,
  REGION = COMPUTE | DATA,
  QUEUED = REGION | ENTER | EXIT | UPDATE,
  SETUP = 1 << DIRECTIVE_INIT | 1 << DIRECTIVE_SHUTDOWN | SET,
  FILTERED = REGION | LOOP | UPDATE | ROUTINE,
  /* A directive's own list is parsed as a clause that has the directive's name. */
  OWN_LIST = 1 << 30,
  TUNING = AT_MOST_ONCE | PER_DEVICE_TYPE,
  MOVES_IN = MODIFIER_ALWAYS | MODIFIER_ALWAYSIN | MODIFIER_CAPTURE,
  MOVES_OUT = MODIFIER_ALWAYS | MODIFIER_ALWAYSOUT | MODIFIER_CAPTURE
};

static const ClauseRule clause_rules[] = {
  {"copy",            CLAUSE_COPY,            REGION | DECLARE,         SHAPE_VARIABLES, IN_FUNCTION, MOVES_IN | MOVES_OUT},
  {"copyin",          CLAUSE_COPYIN,          REGION | DECLARE | ENTER, SHAPE_VARIABLES, 0, MOVES_IN | MODIFIER_READONLY},
  {"copyout",         CLAUSE_COPYOUT,         REGION | DECLARE | EXIT,  SHAPE_VARIABLES, IN_FUNCTION, MOVES_OUT | MODIFIER_ZERO},
  {"create",          CLAUSE_CREATE,          REGION | DECLARE | ENTER, SHAPE_VARIABLES, 0, MODIFIER_CAPTURE | MODIFIER_ZERO},
  {"no_create",       CLAUSE_NO_CREATE,       REGION,                   SHAPE_VARIABLES, 0, 0},
  {"present",         CLAUSE_PRESENT,         REGION | DECLARE,         SHAPE_VARIABLES, IN_FUNCTION, 0},
  {"deviceptr",       CLAUSE_DEVICEPTR,       REGION | DECLARE,         SHAPE_POINTERS,  0, 0},
  {"attach",          CLAUSE_ATTACH,          REGION | ENTER,           SHAPE_POINTERS,  0, 0},
  {"detach",          CLAUSE_DETACH,          EXIT,                     SHAPE_POINTERS,  0, 0},
  {"delete",          CLAUSE_DELETE,          EXIT,                     SHAPE_VARIABLES, 0, 0},
  {"device_resident", CLAUSE_DEVICE_RESIDENT, DECLARE,                  SHAPE_VARIABLES, 0, 0},
  {"link",            CLAUSE_LINK,            DECLARE,                  SHAPE_VARIABLES, 0, 0},
  {"use_device",      CLAUSE_USE_DEVICE,      HOST_DATA,                SHAPE_VARIABLES, 0, 0},
  {"self",            CLAUSE_UPDATE_SELF,     UPDATE,                   SHAPE_VARIABLES, 0, 0},
  {"host",            CLAUSE_UPDATE_SELF,     UPDATE,                   SHAPE_VARIABLES, 0, 0},
  {"device",          CLAUSE_UPDATE_DEVICE,   UPDATE,                   SHAPE_VARIABLES, 0, 0},
  {"cache",           CLAUSE_CACHE,           OWN_LIST,                 SHAPE_VARIABLES, 0, MODIFIER_READONLY},
  {"private",         CLAUSE_PRIVATE,         COMPUTE | LOOP,           SHAPE_VARIABLES, 0, 0},
  {"firstprivate",    CLAUSE_FIRSTPRIVATE,    PARALLEL | SERIAL,        SHAPE_VARIABLES, 0, 0},
  {"reduction",       CLAUSE_REDUCTION,       COMPUTE | LOOP,           SHAPE_REDUCTION, 0, 0},

  {"default",       CLAUSE_DEFAULT_NONE,  REGION,             SHAPE_DEFAULT,   AT_MOST_ONCE, 0},
  {"if",            CLAUSE_IF,            QUEUED | WAIT | SETUP | HOST_DATA | ATOMIC,
                                                              SHAPE_CONDITION, AT_MOST_ONCE, 0},
  {"self",          CLAUSE_SELF,          COMPUTE,            SHAPE_CONDITION, AT_MOST_ONCE | MAY_BE_BARE, 0},
  {"if_present",    CLAUSE_IF_PRESENT,    UPDATE | HOST_DATA, SHAPE_NONE,      0, 0},
  {"finalize",      CLAUSE_FINALIZE,      EXIT,               SHAPE_NONE,      0, 0},
  {"async",         CLAUSE_ASYNC,         QUEUED | WAIT,      SHAPE_INTEGER,   TUNING | MAY_BE_BARE, 0},
  {"wait",          CLAUSE_WAIT,          QUEUED | OWN_LIST,  SHAPE_WAIT,      PER_DEVICE_TYPE | MAY_BE_BARE, 0},
  {"num_gangs",     CLAUSE_NUM_GANGS,     PARALLEL | KERNELS, SHAPE_INTEGERS,  TUNING, 0},
  {"num_workers",   CLAUSE_NUM_WORKERS,   PARALLEL | KERNELS, SHAPE_INTEGER,   TUNING | POSITIVE, 0},
  {"vector_length", CLAUSE_VECTOR_LENGTH, PARALLEL | KERNELS, SHAPE_INTEGER,   TUNING | POSITIVE, 0},

  {"gang",        CLAUSE_GANG,        LOOP | ROUTINE, SHAPE_GANG,     TUNING | MAY_BE_BARE, 0},
  {"worker",      CLAUSE_WORKER,      LOOP,           SHAPE_INTEGER,  TUNING | MAY_BE_BARE, MODIFIER_NUM},
  {"vector",      CLAUSE_VECTOR,      LOOP,           SHAPE_INTEGER,  TUNING | MAY_BE_BARE, MODIFIER_LENGTH},
  {"worker",      CLAUSE_WORKER,      ROUTINE,        SHAPE_NONE,     TUNING, 0},
  {"vector",      CLAUSE_VECTOR,      ROUTINE,        SHAPE_NONE,     TUNING, 0},
  {"seq",         CLAUSE_SEQ,         LOOP | ROUTINE, SHAPE_NONE,     PER_DEVICE_TYPE, 0},
  {"auto",        CLAUSE_AUTO,        LOOP,           SHAPE_NONE,     PER_DEVICE_TYPE, 0},
  {"independent", CLAUSE_INDEPENDENT, LOOP,           SHAPE_NONE,     PER_DEVICE_TYPE, 0},
  {"collapse",    CLAUSE_COLLAPSE,    LOOP,           SHAPE_COLLAPSE, TUNING, MODIFIER_FORCE},
  {"tile",        CLAUSE_TILE,        LOOP,           SHAPE_SIZES,    TUNING | POSITIVE, 0},

  {"device_type",   CLAUSE_DEVICE_TYPE,   FILTERED, SHAPE_DEVICE_FILTER, PER_DEVICE_TYPE, 0},
  {"device_type",   CLAUSE_DEVICE_TYPE,   SETUP,    SHAPE_DEVICE_TYPES,  AT_MOST_ONCE, 0},
  {"device_num",    CLAUSE_DEVICE_NUM,    SETUP,    SHAPE_INTEGER,       AT_MOST_ONCE, 0},
  {"default_async", CLAUSE_DEFAULT_ASYNC, SET,      SHAPE_INTEGER,       AT_MOST_ONCE, 0},
  {"bind",          CLAUSE_BIND,          ROUTINE,  SHAPE_NAME,          TUNING, 0},
  {"nohost",        CLAUSE_NOHOST,        ROUTINE,  SHAPE_NONE,          0, 0},
  {"read",          CLAUSE_READ,          ATOMIC,   SHAPE_NONE,          AT_MOST_ONCE, 0},
  {"write",         CLAUSE_WRITE,         ATOMIC,   SHAPE_NONE,          AT_MOST_ONCE, 0},
  {"update",        CLAUSE_UPDATE,        ATOMIC,   SHAPE_NONE,          AT_MOST_ONCE, 0},
  {"capture",       CLAUSE_CAPTURE,       ATOMIC,   SHAPE_NONE,          AT_MOST_ONCE, 0},
};

static const struct { const char *old, *current; } old_spellings[] = {
  {"pcopy",    "copy"},    {"present_or_copy",    "copy"},
  {"pcopyin",  "copyin"},  {"present_or_copyin",  "copyin"},
  {"pcopyout", "copyout"}, {"present_or_copyout", "copyout"},
  {"pcreate",  "create"},  {"present_or_create",  "create"},
  {"dtype",    "device_type"},
  {"region",   "kernels"}, {"region for", "kernels loop"}, {"region loop", "kernels loop"},
  {"for",      "loop"},    {"data region", "data"}, {"data update", "update"},
  {"kernels for", "kernels loop"}, {"parallel for", "parallel loop"},
};
/* clang-format on */

static const char *current_spelling(const char *name) {
  for (int i = 0; i < COUNT_OF(old_spellings); i++)
    if (!strcmp(old_spellings[i].old, name)) return old_spellings[i].current;
  return name;
}

const DirectiveRule *find_directive_rule(const char *name) {
  name = current_spelling(name);
  for (int i = 0; i < COUNT_OF(directive_rules); i++)
    if (!strcmp(directive_rules[i].name, name)) return &directive_rules[i];
  return NULL;
}

const ClauseRule *find_clause_rule(const char *name, KindSet directives) {
  name = current_spelling(name);
  for (int i = 0; i < COUNT_OF(clause_rules); i++)
    if ((clause_rules[i].directives & directives) && !strcmp(clause_rules[i].name, name))
      return &clause_rules[i];
  return NULL;
}

Modifier find_modifier(const char *name) {
  static const char *const names[] = {"readonly", "zero",  "always", "alwaysin", "alwaysout",
                                      "capture",  "force", "num",    "length"};
  for (int i = 0; i < COUNT_OF(names); i++)
    if (!strcmp(names[i], name)) return 1 << i;
  return 0;
}

/* Whether so many insertions, deletions, replacements and swaps turn one word into the other. */
static bool is_within_edits(const char *typed, const char *name, int edits) {
  while (*typed && tolower((unsigned char)*typed) == *name) typed++, name++;
  if (!*typed || !*name) return strlen(typed) + strlen(name) <= (size_t)edits;
  if (!edits--) return false;
  return is_within_edits(typed + 1, name, edits) || is_within_edits(typed, name + 1, edits) ||
         is_within_edits(typed + 1, name + 1, edits) ||
         (typed[0] == name[1] && typed[1] == name[0] &&
          is_within_edits(typed + 2, name + 2, edits));
}

static int most_edits(const char *name) { return strlen(name) > 7 ? 3 : strlen(name) > 4 ? 2 : 1; }

const char *nearest_directive_name(const char *name) {
  for (int edits = 0; edits <= most_edits(name); edits++)
    for (int i = 0; i < COUNT_OF(directive_rules); i++)
      if (is_within_edits(name, directive_rules[i].name, edits)) return directive_rules[i].name;
  return NULL;
}

const char *nearest_clause_name(const char *name, KindSet directives) {
  for (int edits = 0; edits <= most_edits(name); edits++)
    for (const ClauseRule *rule = clause_rules; rule < clause_rules + COUNT_OF(clause_rules);
         rule++)
      if ((rule->directives & directives) && is_within_edits(name, rule->name, edits))
        return rule->name;
  return NULL;
}

const char *clause_names(Arena *arena, KindSet clauses, KindSet directives) {
  StringList names = {0};
  for (const ClauseRule *rule = clause_rules; rule < clause_rules + COUNT_OF(clause_rules); rule++)
    if ((rule->directives & directives) && (clauses & ONLY(rule->kind)))
      LIST_ADD(arena, names, rule->name);
  const char *last = names.items[--names.count];
  return names.count ? arena_format(arena, "'%s' or '%s'", join_strings(arena, names, "', '"), last)
                     : arena_format(arena, "'%s'", last);
}

KindSet directive_parts(const DirectiveRule *rule) {
  return ONLY(rule->kind) | (rule->is_combined ? LOOP : 0);
}
