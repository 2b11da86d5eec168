#include "frontend/directives/clause_selection.h"

#include "frontend/text/tokens.h"

#include <strings.h>

enum { NVIDIA = 1 << BACKEND_CUDA | 1 << BACKEND_EMU, RADEON = 1 << BACKEND_HIP };
enum { MULTICORE = 1 << BACKEND_MULTICORE };

/* The backends that a device type stands for; none if it is unknown. */
static unsigned backends_named(const char *name) {
  static const struct {
    const char *name;
    unsigned backends;
  } types[] = {
      {"nvidia", NVIDIA},       {"radeon", RADEON},  {"not_host", NVIDIA | RADEON},
      {"multicore", MULTICORE}, {"host", MULTICORE}, {"default", NVIDIA | RADEON | MULTICORE}};
  if (starts_with(name, "acc_device_")) name += sizeof "acc_device_" - 1;
  for (int i = 0; i < COUNT_OF(types); i++)
    if (!strcasecmp(types[i].name, name)) return types[i].backends;
  return 0;
}

static bool names_target(const Unit *unit, const DeviceGroup *group, bool through_star) {
  FOR_EACH(name, group->names) {
    if (through_star ? *name == '*' : backends_named(name) >> unit->options->backend & 1)
      return true;
  }
  return false;
}

/* The clauses that a loop or routine cannot have beside this one. */
static KindSet conflicts(const Directive *directive, ClauseKind kind) {
  KindSet modes = ONLY(CLAUSE_SEQ) | ONLY(CLAUSE_AUTO) | ONLY(CLAUSE_INDEPENDENT);
  KindSet forms = ONLY(CLAUSE_READ) | ONLY(CLAUSE_WRITE) | ONLY(CLAUSE_UPDATE);
  KindSet found = ONLY(kind) & modes ? modes : 0;
  if (ONLY(kind) & (forms | ONLY(CLAUSE_CAPTURE))) found = forms | ONLY(CLAUSE_CAPTURE);
  if (kind == CLAUSE_SEQ) found |= LEVEL_CLAUSES;
  if (ONLY(kind) & LEVEL_CLAUSES)
    found = ONLY(CLAUSE_SEQ) | (directive->kind == DIRECTIVE_ROUTINE ? LEVEL_CLAUSES : 0);
  return found & ~ONLY(kind);
}

static void refuse(Unit *unit, ParsedDirective *parsed, const Clause *clause, const char *why) {
  report_error(unit->diagnostics, clause->location, "'%s' %s", clause->name, why);
  parsed->has_errors = true;
}

/* A clause for the target replaces the default clauses that it repeats or contradicts. */
static void filter_by_device_type(Unit *unit, ParsedDirective *parsed) {
  bool through_star = true;
  FOR_EACH(group, parsed->groups) {
    through_star &= !names_target(unit, group, false);
    FOR_EACH(name, group->names) {
      if (*name != '*' && !backends_named(name))
        report_warning(unit->diagnostics, parsed->directive->location,
                       "unknown device type '%s': its clauses have no effect", name);
    }
  }
  KindSet replaced = 0;
  FOR_EACH(entry, parsed->clauses) {
    if (entry->group && !(entry->rule->flags & PER_DEVICE_TYPE))
      refuse(unit, parsed, entry->clause, "must come before the first 'device_type'");
    if (entry->group && names_target(unit, entry->group, through_star))
      replaced |= ONLY(entry->rule->kind) | conflicts(parsed->directive, entry->rule->kind);
  }
  int kept = 0;
  FOR_EACH(entry, parsed->clauses) {
    if (entry->group ? names_target(unit, entry->group, through_star)
                     : !(replaced & ONLY(entry->rule->kind)))
      parsed->clauses.items[kept++] = entry;
  }
  parsed->clauses.count = kept;
}

static void check_arguments(Unit *unit, ParsedDirective *parsed, const Clause *clause) {
  DirectiveKind kind = parsed->directive->kind;
  if (clause->kind == CLAUSE_NUM_GANGS && clause->values.count > 3)
    refuse(unit, parsed, clause, "takes at most three dimensions");
  if (clause->kind == CLAUSE_NUM_GANGS && clause->values.count > 1 && kind == DIRECTIVE_KERNELS)
    refuse(unit, parsed, clause, "takes one argument on 'kernels'");
  if (clause->kind != CLAUSE_DEVICE_TYPE) return;
  if (kind == DIRECTIVE_SET && clause->values.count > 1)
    refuse(unit, parsed, clause, "takes one name on 'set'");
  FOR_EACH(name, clause->values) {
    if (!backends_named(name.text))
      refuse(unit, parsed, clause,
             arena_format(unit->arena, "takes nvidia, radeon, multicore, host or default, not '%s'",
                          name.text));
  }
}

void select_clauses(Unit *unit, ParsedDirective *parsed) {
  Directive *directive = parsed->directive;
  KindSet seen = 0, parts = directive_parts(parsed->rule), required = parsed->rule->required;
  filter_by_device_type(unit, parsed);
  FOR_EACH(entry, parsed->clauses) {
    KindSet conflicting = seen & conflicts(directive, entry->rule->kind);
    /* On a loop, check_structure decides between `seq` and a level. */
    if (directive->kind != DIRECTIVE_ROUTINE)
      conflicting &= ONLY(entry->rule->kind) & LEVEL_CLAUSES ? 0 : ~LEVEL_CLAUSES;
    if ((entry->rule->flags & AT_MOST_ONCE) && (seen & ONLY(entry->rule->kind)))
      refuse(unit, parsed, entry->clause, "may appear only once");
    if (conflicting)
      refuse(unit, parsed, entry->clause,
             arena_format(unit->arena, "cannot be combined with %s",
                          clause_names(unit->arena, conflicting, parts)));
    check_arguments(unit, parsed, entry->clause);
    seen |= ONLY(entry->rule->kind);
    LIST_ADD(unit->arena, directive->clauses, entry->clause);
  }
  if (required && !(seen & required) && !parsed->has_errors)
    report_error(unit->diagnostics, directive->location, "'%s' needs a clause: %s", directive->name,
                 clause_names(unit->arena, required, parts));
}
