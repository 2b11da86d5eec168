#include "schedule/host/host.h"

#include "ir/walk.h"
#include "resolve/grouped.h"

HostPlan schedule_host(const Program *program) {
  if (program->unit->options->backend == BACKEND_MULTICORE)
    return (HostPlan){.threads = plan_multicore(program)};
  HostPlan plan = {.batches = plan_batches(program)};
  FOR_EACH(region, program->regions) {
    if (!region->group || !region->group->is_kept) continue;
    FOR_EACH(callee, region->group->replaceable)
      LIST_ADD_ONCE(program->unit->arena, plan.batches.replaceable, callee);
  }
  return plan;
}

static void dump_statement(const HostPlan *plan, const Stmt *stmt, FILE *stream) {
  static const char *const kinds[STRETCH_KINDS] = {"pause", "batch", "exit", "host work"};
  const StretchList *stretches = map_get(&plan->batches.by_first, stmt);
  if (stretches)
    FOR_EACH(stretch, *stretches) {
      fprintf(stream, "%s: lines %d to %d\n", kinds[stretch->kind], stmt->location.line,
              stretch->last->location.line);
    }
  const ThreadedLoop *loop = map_get(&plan->threads.by_loop, stmt);
  if (loop)
    fprintf(stream, "threads at line %d: %d loops, %d privates, %d reductions, %d overlap tests\n",
            stmt->location.line, loop->nest.count, loop->privates.count, loop->reductions.count,
            loop->disjoint.count);
}

void dump_host_plan(const Program *program, const HostPlan *plan, FILE *stream) {
  const Unit *unit = program->unit;
  bool has_threads = unit->options->backend == BACKEND_MULTICORE;
  FunctionList functions = has_threads ? unit->functions : unit->host_functions;
  FOR_EACH(function, functions) {
    StmtList statements =
        all_statements(unit->arena, has_threads ? function->body : function->host_body);
    FOR_EACH(stmt, statements) dump_statement(plan, stmt, stream);
  }
}
