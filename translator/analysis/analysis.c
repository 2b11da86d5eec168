/* The life of an Analysis. */
#include "analysis/cache.h"

#include <isl/ctx.h>

Analysis *start_analysis(Unit *unit) {
  return NEW(unit->arena, Analysis, .unit = unit, .arena = unit->arena,
             .has_strict_aliasing = unit->has_strict_aliasing);
}

void finish_analysis(Analysis *analysis) {
  if (analysis->isl) isl_ctx_free(analysis->isl);
  analysis->isl = NULL;
}
