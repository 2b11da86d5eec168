#include "schedule/kernels/tables.h"

#include "ir/walk.h"

typedef struct {
  Arena *arena;
  const RegionPlan *plan;
  Map folded, needed;
} Survey;

static void need(Survey *survey, const Variable *variable) {
  if (variable) map_put(survey->arena, &survey->needed, variable, variable);
}

static void need_pairs(Survey *survey, VariablePairList pairs) {
  FOR_EACH(pair, pairs) need(survey, pair.first), need(survey, pair.second);
}

static bool note_launcher_use(void *survey, Expr *expr) {
  if (expr->kind == EXPR_VARIABLE) need(survey, expr->variable);
  return true;
}

static void note_kernels(Survey *survey, const Launch *launch) {
  if (launch->fusion) {
    need_pairs(survey, launch->fusion->disjoint);
    need_pairs(survey, launch->fusion->disjoint_or_same);
  }
  FOR_EACH(member, launch->members) note_kernels(survey, member);
  FOR_EACH(variant, launch->variants) {
    need_pairs(survey, variant.disjoint);
    need(survey, variant.kernel->walked);
    FOR_EACH(parameter, variant.kernel->parameters)
      map_put(survey->arena, parameter->kind == PARAMETER_TABLE ? &survey->folded : &survey->needed,
              parameter->variable, parameter);
  }
}

static bool note_launch(void *context, Stmt *stmt) {
  Survey *survey = context;
  const Launch *launch = map_get(&survey->plan->launch_by_statement, stmt);
  if (launch && stmt == launch->statements.items[0]) note_kernels(survey, launch);
  return !launch || launch->is_optional;
}

void find_folded_tables(Arena *arena, const RegionPlan *plan) {
  Survey survey = {.arena = arena};
  for (survey.plan = plan; survey.plan; survey.plan = survey.plan->fallback)
    walk_stmt(&(Visitor){note_launch, note_launcher_use, &survey},
              survey.plan->region->construct->body);
  FOR_EACH(capture, plan->region->captures) {
    if (capture->implicit == IMPLICIT_COPYIN && map_get(&survey.folded, capture->variable) &&
        !map_get(&survey.needed, capture->variable)) {
      capture->is_folded = true;
      capture->passing = PASS_VALUE;
      capture->implicit = IMPLICIT_NONE;
    }
  }
}
