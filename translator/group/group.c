/* Finds the runs that are worth trying as groups: the longest ones, of the outermost blocks, from
 * one statement that runs a region to another. */
#include "group/group.h"

#include "analysis/uses/syntax.h"
#include "group/build.h"
#include "ir/dump.h"
#include "ir/walk.h"
#include "plan/version.h"

#include <string.h>

typedef struct {
  Program *program;
  Arena *arena;
  Map has_regions; /* Function -> bool */
  Map barred, assigned;
  Map names;
} Finder;

static bool survey_function(Finder *finder, const Function *function);

typedef struct {
  Finder *finder;
  int count;
} Count;

static bool count_region(void *context, Stmt *stmt) {
  ((Count *)context)->count += is_compute_construct(stmt);
  return !is_compute_construct(stmt);
}

static bool count_call(void *context, Expr *expr) {
  Count *count = context;
  count->count += expr->kind == EXPR_CALL && survey_function(count->finder, expr->function);
  return true;
}

/* Its compute constructs, and its calls that lead to some. */
static int places_with_regions(Finder *finder, const Stmt *stmt) {
  Count count = {finder, 0};
  walk_stmt(&(Visitor){count_region, count_call, &count}, stmt);
  return count.count;
}

/* The declarators of one declaration are statements with one span. */
static bool is_boundary(StmtList statements, int index) {
  return index <= 0 || index >= statements.count ||
         statements.items[index - 1]->span.begin != statements.items[index]->span.begin;
}

static StmtList part_of(StmtList statements, int start, int end) {
  return (StmtList){.items = statements.items + start, .count = end - start};
}

static void add_group(Finder *finder, const Function *site, Group *group) {
  Arena *arena = finder->arena;
  Region *region = group->region;
  const char *stem =
      arena_format(arena, "%s_%d_group", site->name, region->construct->location.line);
  int *count = map_get_text(&finder->names, stem);
  if (!count) map_put_text(arena, &finder->names, stem, NEW(arena, int, 1));
  region->name = count ? arena_format(arena, "%s%d", stem, ++*count) : stem;
  region->launcher = arena_format(arena, "acc2gpu_%s_%s", region->name, finder->program->suffix);
  LIST_ADD(arena, finder->program->regions, region);
  if (group->saves_wait) map_put(arena, &finder->barred, site, group);
}

/* The end of the statements from `start` that are worth trying, of those before `end`. */
static int trimmed_end(Finder *finder, StmtList statements, int start, int end) {
  int last = end;
  while (last > start && statements.items[last - 1]->kind != STMT_STANDALONE &&
         !places_with_regions(finder, statements.items[last - 1]))
    last--;
  while (last < end && !is_boundary(statements, last)) last++;
  if (last <= start || !is_boundary(statements, last)) return start;
  /* One block or call alone is better grouped from inside. */
  const Stmt *only = last == start + 1 ? statements.items[start] : NULL;
  bool is_alone = only && !is_loop(only) && !is_compute_construct(only) &&
                  (only->body || only->statements.count || places_with_regions(finder, only) < 2);
  return is_alone ? start : last;
}

/* Returns where the group that starts here ends, or `start` if there is none. `tried` gets the end
 * of a run that came to nothing, so that its parts are not tried in turn. */
static int try_run(Finder *finder, const Function *site, StmtList statements, int start,
                   int *tried) {
  enum { MOST_TRIES = 3 }; /* Some obstacles show only at the end. */
  int first = start;
  while (!is_boundary(statements, first)) first--;
  Run run = {finder->program,
             site,
             &finder->barred,
             &finder->assigned,
             part_of(statements, first, statements.count),
             NULL};
  Group *group = NULL;
  int last = first + longest_run(&run) + 1;
  for (int tries = 0; !group && tries < MOST_TRIES; tries++) {
    last = trimmed_end(finder, statements, start, last - 1);
    if (last == start) break;
    run.statements = part_of(statements, first, last);
    group = build_group(&run);
    *tried = last;
  }
  if (!group) return start;
  add_group(finder, site, group);
  return last;
}

/* Whether the loop's whole body makes a group that the host need not wait for. */
static bool try_trip(Finder *finder, const Function *site, Stmt *loop) {
  StmtList body = loop->body->kind == STMT_BLOCK ? loop->body->statements
                                                 : (StmtList){.items = &loop->body, .count = 1};
  Run run = {finder->program, site, &finder->barred, &finder->assigned, body, loop};
  Group *group = body.count && !loop->directive ? build_group(&run) : NULL;
  if (group) add_group(finder, site, group);
  return group;
}

static void find_among(Finder *finder, const Function *site, StmtList statements) {
  for (int at = 0, tried = 0; at < statements.count;) {
    Stmt *stmt = statements.items[at];
    bool has_regions = places_with_regions(finder, stmt);
    int end = has_regions && at >= tried ? try_run(finder, site, statements, at, &tried) : at;
    if (end > at) {
      at = end;
      continue;
    }
    at++;
    /* A case or label must stay where a jump finds its statement. */
    if (!has_regions || is_compute_construct(stmt) || stmt->kind == STMT_LABEL ||
        (stmt->kind == STMT_CONSTRUCT && stmt->directive->kind != DIRECTIVE_DATA))
      continue;
    if (is_loop(stmt) && try_trip(finder, site, stmt)) continue;
    if (stmt->kind == STMT_BLOCK) find_among(finder, site, stmt->statements);
    if (stmt->body && stmt->kind != STMT_CASE)
      find_among(finder, site, (StmtList){.items = &stmt->body, .count = 1});
    if (stmt->otherwise)
      find_among(finder, site, (StmtList){.items = &stmt->otherwise, .count = 1});
  }
}

static bool note_assignment(void *context, Expr *expr) {
  Finder *finder = context;
  if ((expr->kind == EXPR_ASSIGN || expr->kind == EXPR_INCREMENT) &&
      operand(expr, 0)->kind == EXPR_VARIABLE)
    map_put(finder->arena, &finder->assigned, operand(expr, 0)->variable, expr);
  return true;
}

/* Finds its groups, after those of its callees. Returns whether it leads to a region. */
static bool survey_function(Finder *finder, const Function *function) {
  if (!function->host_body || function->routine) return false;
  bool *has_regions = map_get(&finder->has_regions, function);
  if (has_regions) return *has_regions;
  map_put(finder->arena, &finder->has_regions, function,
          has_regions = NEW(finder->arena, bool, false));
  *has_regions = places_with_regions(finder, function->host_body);
  /* --translate keeps the user's #include of a header that holds no directive. */
  const TranslateOptions *options = finder->program->unit->options;
  bool can_edit = function->body || !options->edits_user_text ||
                  !strcmp(function->host_body->location.file, options->source_path);
  if (!*has_regions || !can_edit) return *has_regions;
  walk_stmt(&(Visitor){.expr = note_assignment, .context = finder}, function->host_body);
  find_among(finder, function, function->host_body->statements);
  return true;
}

void find_groups(Program *program) {
  const TranslateOptions *options = program->unit->options;
  Finder finder = {.program = program, .arena = program->unit->arena};
  /* The host may load from managed memory what a kernel has just written there. */
  if (options->has_managed_heap || !is_enabled(program, "group")) return;
  FOR_EACH(function, program->unit->host_functions) survey_function(&finder, function);
}

void dump_groups(const Program *program, FILE *stream) {
  static const char *const needs[] = {"steady", "readable", "apart", "true",
                                      "absent", "present",  "alone"};
  Arena *arena = program->unit->arena;
  FOR_EACH(region, program->regions) {
    const Group *group = region->group;
    if (!group) continue;
    fprintf(stream, "group %s%s\n", group->region->name,
            group->saves_wait ? ", which saves a wait" : "");
    FOR_EACH(need, group->needs)
      fprintf(stream, "if %s: %s\n", needs[need.kind], describe_expr(arena, need.subject));
    FOR_EACH(input, group->inputs) fprintf(stream, "in: %s\n", describe_expr(arena, input.value));
    FOR_EACH(output, group->outputs) fprintf(stream, "out: %s\n", output.variable->name);
    dump_tree(arena, group->region->construct->body, stream);
  }
}
