#include "emit/kernel/launch.h"

#include "emit/kernel/call.h"

#include <string.h>

static void print_test(Writer *out, StringList tests, bool is_first) {
  out->depth -= !is_first;
  write_open(out, "%sif (%s) {", is_first ? "" : "} else ",
             join_strings(out->arena, tests, " && "));
}

/* Starts each variant's call, and makes once the overlap tests that several have. */
static void name_shared_values(Launcher *launcher, const Launch *launch, Map *names) {
  Map seen = {0};
  FOR_EACH(variant, launch->variants) {
    Call call = start_call(launcher, &variant, names);
    const char *test = overlap_test(&call);
    bool is_tested = variant_index + 1 < launch->variants.count || launch->is_optional;
    bool is_repeated =
        map_get_text(&seen, test) || launch->small == &launch->variants.items[variant_index];
    if (*test && is_tested && is_repeated) name_once(&call, names, launcher->apart, test);
    map_put_text(launcher->arena, &seen, test, test);
  }
}

static void print_else(Writer *out) {
  out->depth--;
  write_open(out, "} else {");
}

static void print_value(Launcher *launcher, LaunchValue value) {
  Printer *printer = launcher->printer;
  const Variable *variable = value.variable;
  write_line(printer->out, "%s = %s;",
             declaration_text(printer, variable->type, variable_name(printer, variable)),
             expr_text(printer, value.value));
}

static const char *traffic_text(const Launcher *launcher, TrafficTerm term, const Map *names) {
  Printer *printer = launcher->printer;
  Writer text = {.arena = launcher->arena};
  write_text(&text, "%.0f", term.bytes);
  if (term.nest) {
    const char *nest = nest_text(printer, term.nest), *name = map_get_text(names, nest);
    write_text(&text, " * %s.count", name ? name : nest);
  }
  FOR_EACH(loop, term.loops) write_text(&text, " * %s.count", range_text(printer, loop));
  FOR_EACH(mean, term.means) write_text(&text, " * acc::trip(%s)", expr_text(printer, mean));
  return writer_text(&text);
}

static const char *memory_text(const Launcher *launcher, const Memory *memory) {
  StringList bounds = {0};
  FOR_EACH(variable, memory->written)
    LIST_ADD(launcher->arena, bounds, map_get(&launcher->bounds, variable));
  FOR_EACH(variable, memory->read)
    LIST_ADD(launcher->arena, bounds, map_get(&launcher->bounds, variable));
  return TEXT(launcher, "acc::writing_first<%d>(%s)", memory->written.count,
              join_strings(launcher->arena, bounds, ", "));
}

static const char *filling_test(Launcher *launcher, const Filling *filling) {
  const char *site = fresh_name(launcher->printer, "site");
  write_line(launcher->printer->out, "static char %s;", site);
  StringList key = {0};
  FOR_EACH(variable, filling->fingerprint.variables)
    LIST_ADD(launcher->arena, key, variable_name(launcher->printer, variable));
  return TEXT(launcher, "acc::postpone(%s, %s, %s, 0x%016llx, %s)", launcher->handle, site,
              memory_text(launcher, &filling->memory),
              (unsigned long long)filling->fingerprint.pattern,
              join_strings(launcher->arena, key, ", "));
}

static void print_variants(Launcher *launcher, const Launch *launch, bool is_postponed) {
  Writer *out = launcher->printer->out;
  /* Then nothing follows it in its block. */
  bool is_alone = (launch->fusion && has_launch_tests(launch)) ||
                  (launcher->plan->launches.count == 1 &&
                   launch->statements.items[0] == launcher->plan->region->construct->body);
  Map names = {0};
  if (!is_alone) write_open(out, "{");
  const Stmt *first = launch->statements.items[0];
  Location at = first->directive ? first->directive->location : first->location;
  const Region *region = launcher->plan->region;
  if (region->group)
    write_line(out, "%s->line = %d;", launcher->handle,
               strcmp(at.file, region->construct->location.file) ? 0 : at.line);
  if (launch->memory && !is_postponed)
    write_line(out, "acc::touch(%s, %s);", launcher->handle, memory_text(launcher, launch->memory));
  if (launch->version)
    FOR_EACH(value, launch->version->values) print_value(launcher, value);
  name_shared_values(launcher, launch, &names);
  StringList traffic = {0};
  FOR_EACH(term, launch->traffic)
    LIST_ADD(launcher->arena, traffic, traffic_text(launcher, term, &names));
  if (traffic.count)
    write_line(out, "%s->traffic = %s;", launcher->handle,
               join_strings(launcher->arena, traffic, " + "));
  FOR_EACH(variant, launch->variants) {
    Call call = start_call(launcher, &variant, &names);
    bool is_first = !variant_index;
    if (launch->small == &launch->variants.items[variant_index]) {
      Call small = call;
      small.is_small = true;
      print_test(out, tests_of(&small), is_first);
      print_run(&small);
      is_first = false;
    }
    if (variant_index + 1 < launch->variants.count || launch->is_optional)
      print_test(out, tests_of(&call), is_first);
    else if (!is_first)
      print_else(out);
    print_run(&call);
  }
  if (launch->is_optional) {
    print_else(out);
    if (traffic.count) write_line(out, "%s->traffic = 0;", launcher->handle);
    print_plain_stmt(launcher->printer, launch->statements.items[0]);
  }
  if (launch->variants.count > 1 || launch->is_optional || launch->small) write_close(out, "}");
  if (!is_alone) write_close(out, "}");
}

void print_launch(Launcher *launcher, const Launch *launch) {
  Writer *out = launcher->printer->out;
  const Version *fusion = launch->fusion;
  StringList tests = {0};
  if (fusion) {
    FOR_EACH(value, fusion->values) print_value(launcher, value);
    if (fusion->condition)
      LIST_ADD(launcher->arena, tests, conjunct_text(launcher->printer, fusion->condition));
    add_overlap_tests(launcher, fusion->disjoint, &tests);
    FOR_EACH(pair, fusion->disjoint_or_same)
      LIST_ADD(launcher->arena, tests,
               TEXT(launcher, "acc::apart_or_same(%s, %s)",
                    (const char *)map_get(&launcher->bounds, pair.first),
                    (const char *)map_get(&launcher->bounds, pair.second)));
  }
  bool is_dead = launch->filling && launch->filling->is_dead;
  if (launch->filling && !is_dead)
    LIST_ADD(launcher->arena, tests, filling_test(launcher, launch->filling));
  if (tests.count) print_test(out, tests, true);
  if (is_dead) write_open(out, "if (%s->is_verified) {", launcher->handle);
  FOR_EACH(member, launch->members) {
    if (member->runs_ahead || member->is_filling)
      print_variants(launcher, member, member->is_filling && !is_dead);
  }
  if (is_dead) write_close(out, "}");
  print_variants(launcher, launch, false);
  if (!tests.count) return;
  print_else(out);
  FOR_EACH(member, launch->members) print_variants(launcher, member, false);
  write_close(out, "}");
}
