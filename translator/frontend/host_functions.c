/* A time step often goes through functions that hold no directive, so batches need to see them. */
#include "frontend/lowering.h"

#include <stdlib.h>

/* The IR does not show OpenMP directives. */
static bool has_openmp(const Lowering *lowering, Span body) {
  SpanList pragmas = lowering->marked.source->openmp_pragmas;
  return LIST_COUNT_BELOW(pragmas, begin, body.begin) < LIST_COUNT_BELOW(pragmas, begin, body.end);
}

/* Nothing in it is for the device, so what would be an error only keeps it out of batches. */
static Stmt *lower_apart(Lowering *lowering, FunctionEntry *entry, FILE *sink) {
  Unit *unit = lowering->unit;
  Diagnostics *diagnostics = unit->diagnostics, unheard = {.arena = unit->arena, .stream = sink};
  unit->diagnostics = &unheard;
  lower_body(lowering, entry);
  Stmt *body = entry->function.body;
  if (body) check_structure(unit, &entry->function, false);
  entry->function.body = NULL;
  unit->diagnostics = diagnostics;
  return unheard.error_count ? NULL : body;
}

void lower_host_functions(Lowering *lowering) {
  Unit *unit = lowering->unit;
  if (unit->options->backend == BACKEND_MULTICORE || unit->diagnostics->error_count) return;
  char *messages = NULL;
  size_t length;
  FILE *sink = open_memstream(&messages, &length);
  if (!sink) return;
  FOR_EACH(entry, lowering->functions) {
    Function *function = &entry->function;
    if (!function->is_defined || function->is_from_system_header) continue;
    Stmt *body = function->body ? function->body : lower_apart(lowering, entry, sink);
    if (!body || has_openmp(lowering, body->span)) continue;
    function->host_body = body;
    LIST_ADD(unit->arena, unit->host_functions, function);
  }
  fclose(sink);
  free(messages);
}
