/* A time step often goes through functions that hold no directive, so batches and groups need to
 * see them. */
#include "frontend/lower/lowering.h"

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

typedef struct {
  Lowering *lowering;
  Function *function;
} Notes;

static enum CXChildVisitResult note_declaration(CXCursor cursor, CXCursor parent,
                                                CXClientData data) {
  (void)parent;
  Lowering *lowering = ((Notes *)data)->lowering;
  if (clang_isDeclaration(cursor.kind) && cursor.kind != CXCursor_FieldDecl) {
    Map *names = &((Notes *)data)->function->local_names;
    const char *name = spelling_of(lowering, cursor);
    const int *count = map_get_text(names, name);
    map_put_text(lowering->arena, names, name, NEW(lowering->arena, int, count ? *count + 1 : 1));
  }
  Variable *variable =
      cursor.kind == CXCursor_VarDecl ? lowered_declaration(lowering, cursor) : NULL;
  CXCursor value = variable ? clang_Cursor_getVarDeclInitializer(cursor) : clang_getNullCursor();
  if (clang_isExpression(value.kind) && value.kind != CXCursor_InitListExpr) {
    Span span = new_stmt(lowering, STMT_EXPRESSION, span_of(value))->span;
    map_put(lowering->arena, &lowering->unit->initializers, variable,
            arena_copy(lowering->arena, &span, sizeof span));
  }
  return CXChildVisit_Recurse;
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
    clang_visitChildren(entry->cursor, note_declaration, &(Notes){lowering, function});
    LIST_ADD(unit->arena, unit->host_functions, function);
  }
  fclose(sink);
  free(messages);
}
