/* Running libclang, and asking it plain questions. */
#include "frontend/lower/lowering.h"

#include <stdlib.h>
#include <string.h>

/* The text is preprocessed, maybe by GCC: its keywords are mapped, and nothing else is defined. */
static const char *const parser_flags[] = {
    "-xc", "-undef", "-nostdinc", "-fno-trigraphs", "-fno-spell-checking", "-fbracket-depth=4096",
    "-ferror-limit=0", "-Wno-everything", "-D_Float32=float", "-D_Float32x=double",
    "-D_Float64=double", "-D_Float64x=long double",
#ifdef __x86_64__
    "-D_Float128=__float128",
#else
    "-D_Float128=long double",
#endif
    "-D__float80=long double", "-D__malloc__(...)=__malloc__", "-D__PRETTY_FUNCTION__=__func__",
    /* libclang would ignore this attribute, so it is made an error. */
    "-Dscalar_storage_order(x)=aligned(scalar_storage_order)",
    "-D__scalar_storage_order__(x)=aligned(scalar_storage_order)"};

size_t file_offset(CXSourceLocation location) {
  unsigned offset = 0;
  clang_getExpansionLocation(location, NULL, NULL, NULL, &offset);
  return offset;
}

/* Every libclang knows C23 by its draft's name, and may know nothing later. */
static const char *portable_flag(const char *flag) {
  return starts_with(flag, "-std=c2") || starts_with(flag, "-std=gnu2") ? "-std=gnu2x" : flag;
}

static CXTranslationUnit parse_once(Lowering *lowering, CXIndex index) {
  StringList flags = {0};
  FOR_EACH(flag, lowering->unit->options->language_flags)
    LIST_ADD(lowering->arena, flags, portable_flag(flag));
  for (int i = 0; i < COUNT_OF(parser_flags); i++)
    LIST_ADD(lowering->arena, flags, parser_flags[i]);
  struct CXUnsavedFile file = {"/acc2gpu/marked.c", lowering->text, lowering->marked.text.length};
  /* Parse on the caller's large stack, and not on a small one of libclang's. */
  setenv("LIBCLANG_NOTHREADS", "1", 1);
  CXTranslationUnit parsed = NULL;
  enum CXErrorCode failure =
      clang_parseTranslationUnit2(index, file.Filename, flags.items, flags.count, &file, 1,
                                  CXTranslationUnit_KeepGoing, &parsed);
  clang_toggleCrashRecovery(0);
  if (!failure) {
    collect_parse_errors(lowering, parsed);
    return parsed;
  }
  report_error(lowering->unit->diagnostics, (Location){0}, "libclang cannot parse %s (error %d)",
               lowering->unit->options->source_path, failure);
  return NULL;
}

/* A declaration that is rejected after a label may be a typedef, and so hide the next one. */
CXTranslationUnit parse_marked_text(Lowering *lowering, CXIndex index) {
  enum { MOST_PARSES = 4 };
  CXTranslationUnit parsed = parse_once(lowering, index);
  for (int parses = 1; parsed && parses < MOST_PARSES && end_labels(lowering); parses++) {
    clang_disposeTranslationUnit(parsed);
    parsed = parse_once(lowering, index);
  }
  return parsed;
}

typedef struct {
  Arena *arena;
  bool takes_all;
  CursorList cursors;
} Collector;

static enum CXChildVisitResult collect(CXCursor cursor, CXCursor parent, CXClientData data) {
  (void)parent;
  Collector *collector = data;
  if (collector->takes_all || clang_isExpression(cursor.kind))
    LIST_ADD(collector->arena, collector->cursors, cursor);
  return CXChildVisit_Continue;
}

CursorList children_of(Lowering *lowering, CXCursor cursor) {
  Collector collector = {.arena = lowering->arena, .takes_all = true};
  clang_visitChildren(cursor, collect, &collector);
  return collector.cursors;
}

CursorList expressions_of(Lowering *lowering, CXCursor cursor) {
  Collector collector = {.arena = lowering->arena};
  clang_visitChildren(cursor, collect, &collector);
  return collector.cursors;
}

Span span_of(CXCursor cursor) {
  CXSourceRange range = clang_getCursorExtent(cursor);
  return (Span){file_offset(clang_getRangeStart(range)), file_offset(clang_getRangeEnd(range))};
}

size_t offset_of(CXCursor cursor) {
  return clang_isExpression(cursor.kind) ? span_of(cursor).begin
                                         : file_offset(clang_getCursorLocation(cursor));
}

Location location_at(const Lowering *lowering, size_t offset) {
  return locate(lowering->marked.source, original_offset(&lowering->marked, offset));
}

const char *take_string(Lowering *lowering, CXString string) {
  const char *text = clang_getCString(string);
  text = text ? arena_string(lowering->arena, text, strlen(text)) : "";
  clang_disposeString(string);
  return text;
}

const char *spelling_of(Lowering *lowering, CXCursor cursor) {
  return take_string(lowering, clang_getCursorSpelling(cursor));
}

const char *token_text(Lowering *lowering, size_t offset) {
  return arena_string(lowering->arena, lowering->text + offset,
                      token_end(lowering->text, offset) - offset);
}

bool evaluate_integer(CXCursor cursor, long long *value) {
  if (clang_getCursorType(cursor).kind == CXType_Dependent) return false;
  CXEvalResult result = clang_Cursor_Evaluate(cursor);
  bool is_integer = result && clang_EvalResult_getKind(result) == CXEval_Int;
  if (is_integer) *value = clang_EvalResult_getAsLongLong(result);
  if (result) clang_EvalResult_dispose(result);
  return is_integer;
}

/* A declaration cursor's first word is the address of its node. */
const void *declaration_key(CXCursor cursor) { return clang_getCanonicalCursor(cursor).data[0]; }

void *lowered_declaration(const Lowering *lowering, CXCursor cursor) {
  return map_get(&lowering->declarations, declaration_key(cursor));
}

void record_cursor(Lowering *lowering, CXCursor cursor, const void *lowered) {
  map_put(lowering->arena, &lowering->declarations, declaration_key(cursor), lowered);
}
