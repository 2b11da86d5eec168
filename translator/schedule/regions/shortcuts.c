#include "schedule/regions/shortcuts.h"

#include "plan/loops/nests.h"
#include "schedule/kernels/kernels.h"
#include "schedule/kernels/variants.h"
#include "schedule/stages/tiling.h"
#include "transform/nests/nests.h"

/* The loop whose whole body is this launch, or null. */
static Stmt *loop_around(const Launch *launch) {
  Stmt *nest = launch->statements.items[0], *outer = nest->parent;
  while (outer->kind == STMT_BLOCK) outer = outer->parent;
  bool is_tight = outer->kind == STMT_FOR && without_braces(outer->body) == nest;
  return launch->is_nest && is_tight && outer->form && !is_short(outer) ? outer : NULL;
}

/* Null unless it has as many loops in parallel as before, or gains more than it loses. */
static Launch *plan_shortcut(const Context *original, const Version *version, int parallel_loops) {
  const Context inside = context_of(original, version), *context = &inside;
  if (!is_parallel(context, version->loop)) return NULL;
  Nest nest = build_nest(context, version->loop);
  if (nest.loops.count < version->loops_to_prove) return NULL;
  Launch *launch = NEW(context->arena, Launch, .is_nest = true, .version = version);
  LIST_ADD(context->arena, launch->statements, version->loop);
  if (nest.loops.count >= parallel_loops) {
    add_nest_variants(context, launch, NULL);
  } else {
    launch->variants = tune_nest(context, &nest, true).variants;
    if (!launch->variants.count || !launch->variants.items[0].kernel->contraction.loop) return NULL;
  }
  Variant last = LIST_LAST(launch->variants);
  launch->is_optional = last.is_tuned || has_checks(last);
  return launch;
}

void add_shortcuts(const Context *context) {
  Arena *arena = context->arena;
  RegionPlan *plan = context->plan;
  StmtList loops = {0};
  FOR_EACH(launch, plan->launches) {
    if (loop_around(launch)) LIST_ADD(arena, loops, loop_around(launch));
  }
  Map versions = transform_outer_loops(context, loops);
  LaunchList before = plan->launches;
  plan->launches = (LaunchList){0};
  FOR_EACH(launch, before) {
    Stmt *loop = loop_around(launch);
    const Version *version = loop ? map_get(&versions, loop) : NULL;
    Launch *shortcut =
        version ? plan_shortcut(context, version,
                                build_nest(context, launch->statements.items[0]).loops.count)
                : NULL;
    if (shortcut) {
      shortcut->statements = contents_of(arena, loop);
      map_put(arena, &plan->launch_by_statement, loop, shortcut);
      LIST_ADD(arena, plan->launches, shortcut);
    }
    if (!shortcut || shortcut->is_optional) LIST_ADD(arena, plan->launches, launch);
  }
}
