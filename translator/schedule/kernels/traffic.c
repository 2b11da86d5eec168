#include "schedule/kernels/traffic.h"

#include "analysis/footprints/footprint.h"
#include "analysis/footprints/streams.h"
#include "plan/loops/invariants.h"
#include "schedule/kernels/variants.h"

/* The launcher counts a loop even if no iteration reaches it, so that must be harmless. */
static bool add_factor(const Context *context, StmtList launched, Stmt *loop, TrafficTerm *term) {
  if (bounds_may_trap(context, loop)) return false;
  if (launcher_knows_trips(context, loop, launched)) {
    LIST_ADD(context->arena, term->loops, loop);
    return true;
  }
  long most = most_trips(loop);
  Expr *mean = most ? NULL : estimate_trips(context->analysis, loop).mean;
  if (mean) LIST_ADD(context->arena, term->means, mean);
  if (most) term->bytes *= (double)most;
  return most ||
         (mean && !divides_by_variable(context, mean) && launcher_knows(context, mean, launched));
}

Traffic traffic_of(const Context *context, const Nest *nest) {
  StmtList launched = {.items = nest->loops.items, .count = 1};
  StreamList streams = streams_of(context->analysis, nest->loops.items[0]);
  Traffic traffic = {0};
  FOR_EACH(stream, streams) {
    TrafficTerm term = {.bytes = stream.bytes};
    bool covers_nest = knows_trips(context, nest, launched);
    FOR_EACH(loop, nest->loops) covers_nest &= LIST_HAS(stream.loops, loop);
    if (covers_nest) term.nest = nest;
    FOR_EACH(loop, stream.loops) {
      if (covers_nest && LIST_HAS(nest->loops, loop)) continue;
      if (!add_factor(context, launched, loop, &term)) return (Traffic){0};
    }
    if (term.bytes > 1e15) return (Traffic){0};
    LIST_ADD(context->arena, traffic, term);
  }
  return traffic;
}
