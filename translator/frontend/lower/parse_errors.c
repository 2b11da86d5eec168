/* What libclang rejects. The host compiler may well accept it, so an error is kept aside and
 * reported only when device code or a directive depends on it. */
#include "frontend/lower/lowering.h"

#include <stdlib.h>
#include <string.h>

static int by_offset(const void *a, const void *b) {
  size_t x = ((const ParseError *)a)->location.offset, y = ((const ParseError *)b)->location.offset;
  return (x > y) - (x < y);
}

void collect_parse_errors(Lowering *lowering, CXTranslationUnit parsed) {
  CXDiagnosticSet all = clang_getDiagnosticSetFromTU(parsed);
  lowering->errors.count = 0;
  for (unsigned i = 0; i < clang_getNumDiagnosticsInSet(all); i++) {
    CXDiagnostic found = clang_getDiagnosticInSet(all, i);
    if (clang_getDiagnosticSeverity(found) < CXDiagnostic_Error) continue;
    LIST_ADD(lowering->arena, lowering->errors,
             (ParseError){location_at(lowering, file_offset(clang_getDiagnosticLocation(found))),
                          take_string(lowering, clang_getDiagnosticSpelling(found))});
  }
  if (lowering->errors.count)
    qsort(lowering->errors.items, (size_t)lowering->errors.count, sizeof(ParseError), by_offset);
}

int first_error_from(const Lowering *lowering, size_t original) {
  return LIST_COUNT_BELOW(lowering->errors, location.offset, original);
}

bool end_labels(Lowering *lowering) {
  char *text = lowering->marked.text.text;
  bool is_changed = false;
  for (size_t at = skip_blanks(text, 0), next; lowering->errors.count && text[at]; at = next) {
    next = next_token(text, at);
    if (text[at] != ':' || text[at + 1] != ' ' || !starts_word(text[next])) continue;
    size_t original = original_offset(&lowering->marked, next);
    int first = first_error_from(lowering, original);
    if (first == first_error_from(lowering, original + 1)) continue;
    const char *message = lowering->errors.items[first].message;
    if (!starts_with(message, "expected expression") && !starts_with(message, "unexpected type"))
      continue;
    text[at + 1] = ';';
    is_changed = true;
  }
  return is_changed;
}

bool has_parse_errors(const Lowering *lowering, Span span) {
  return first_error_from(lowering, original_offset(&lowering->marked, span.begin)) !=
         first_error_from(lowering, original_offset(&lowering->marked, span.end));
}

static bool is_unknown_name(const ParseError *error) {
  return starts_with(error->message, "use of undeclared identifier") ||
         starts_with(error->message, "unknown type name");
}

/* Without a header or a macro, `real *p;` declares nothing. The fault is there, not where p is
 * used. */
static void report_first_unknown_name(Lowering *lowering) {
  FOR_EACH(error, lowering->errors) {
    if (!is_unknown_name(&error) ||
        is_in_system_header(lowering->marked.source, error.location.offset))
      continue;
    report_error(lowering->unit->diagnostics, error.location, "%s", error.message);
    return;
  }
}

bool report_parse_errors(Lowering *lowering, Span original) {
  int first = first_error_from(lowering, original.begin);
  int end = first_error_from(lowering, original.end);
  if (first < end && !lowering->unit->diagnostics->error_count &&
      is_unknown_name(&lowering->errors.items[first]))
    report_first_unknown_name(lowering);
  for (int i = first; i < end; i++)
    report_error(lowering->unit->diagnostics, lowering->errors.items[i].location, "%s",
                 lowering->errors.items[i].message);
  return first == end;
}

bool report_open_bracket(Lowering *lowering) {
  const Source *source = lowering->marked.source;
  const char *text = source->code;
  LIST(size_t) open = {0};
  for (size_t at = skip_blanks(text, 0); lowering->errors.count && text[at];
       at = next_token(text, at)) {
    const char *closing = strchr(")(][}{", text[at]);
    if (strchr("([{", text[at])) {
      LIST_ADD(lowering->arena, open, at);
    } else if (closing) {
      if (!open.count || text[LIST_LAST(open)] != closing[1])
        return report_syntax_error(lowering, at + 1);
      open.count--;
    }
  }
  if (open.count)
    report_error(lowering->unit->diagnostics, locate(source, LIST_LAST(open)),
                 "this '%c' is never closed, or one inside it is not", text[LIST_LAST(open)]);
  return open.count;
}

bool report_syntax_error(Lowering *lowering, size_t before) {
  FOR_EACH(error, lowering->errors) {
    size_t at = error.location.offset;
    if (at >= before) break;
    if (is_in_system_header(lowering->marked.source, at) ||
        !(starts_with(error.message, "expected") || starts_with(error.message, "extraneous") ||
          starts_with(error.message, "missing") ||
          starts_with(error.message, "function definition is not allowed")))
      continue;
    report_error(lowering->unit->diagnostics, error.location, "%s", error.message);
    return true;
  }
  return false;
}

static const char *describe_error(Lowering *lowering, const ParseError *error) {
  return arena_format(lowering->arena, "code that libclang rejects (%s:%d: %s)",
                      error->location.file, error->location.line, error->message);
}

const char *rejected_code(Lowering *lowering, Span span) {
  int after = first_error_from(lowering, original_offset(&lowering->marked, span.end) + 1);
  return after ? describe_error(lowering, &lowering->errors.items[after - 1])
               : "code that libclang cannot parse";
}

/* libclang goes on with a guess at what it rejects: a typedef becomes `int`, and a struct has the
 * size
 * 1. Nothing marks what is then built on that guess, so references are followed to their errors. */
typedef struct {
  Lowering *lowering;
  CXCursor skipped, reference;
  const ParseError *cause;
} Trace;

static const ParseError *cause_behind(Lowering *lowering, CXCursor declaration);

/* A pointer's target has no part in the layout of the struct that holds the pointer. */
static enum CXChildVisitResult follow(CXCursor cursor, CXCursor parent, CXClientData data) {
  (void)parent;
  Trace *trace = data;
  if (clang_equalCursors(cursor, trace->skipped) ||
      (cursor.kind == CXCursor_FieldDecl &&
       clang_getCanonicalType(clang_getCursorType(cursor)).kind == CXType_Pointer))
    return CXChildVisit_Continue;
  if (cursor.kind != CXCursor_TypeRef && cursor.kind != CXCursor_DeclRefExpr &&
      cursor.kind != CXCursor_MemberRefExpr)
    return CXChildVisit_Recurse;
  trace->reference = cursor;
  trace->cause = cause_behind(trace->lowering, clang_getCursorReferenced(cursor));
  return trace->cause ? CXChildVisit_Break : CXChildVisit_Recurse;
}

static Trace trace_references(Lowering *lowering, CXCursor cursor, CXCursor skipped) {
  Trace trace = {.lowering = lowering, .skipped = skipped};
  clang_visitChildren(cursor, follow, &trace);
  return trace;
}

/* Its extent may stop short of the part that was rejected, and a variable's holds its neighbours.
 */
static const ParseError *own_error(const Lowering *lowering, CXCursor declaration) {
  Span span = span_of(declaration);
  if (declaration.kind == CXCursor_VarDecl) span.begin = span.end = offset_of(declaration);
  span.end = find_separator(lowering->text, span.end, ";,={");
  if (!has_parse_errors(lowering, span)) return NULL;
  return &lowering->errors
              .items[first_error_from(lowering, original_offset(&lowering->marked, span.begin))];
}

/* libclang ignores GCC's pragma, and would lay the record out in the usual byte order. */
static const ParseError *byte_order_error(const Lowering *lowering, CXCursor declaration) {
  const Source *source = lowering->marked.source;
  if (declaration.kind != CXCursor_StructDecl && declaration.kind != CXCursor_UnionDecl)
    return NULL;
  size_t end = original_offset(&lowering->marked, span_of(declaration).end - 1);
  int started = LIST_COUNT_BELOW(source->big_endian_spans, begin, end);
  if (!started || source->big_endian_spans.items[started - 1].end < end) return NULL;
  return NEW(lowering->arena, ParseError,
             locate(source, source->big_endian_spans.items[started - 1].begin),
             "big-endian storage order is not supported");
}

/* The host computes a variable's first value, unless it is const. */
static const ParseError *find_cause(Lowering *lowering, CXCursor declaration) {
  bool is_const =
      clang_isConstQualifiedType(clang_getCanonicalType(clang_getCursorType(declaration)));
  CXCursor skipped =
      is_const ? clang_getNullCursor() : clang_Cursor_getVarDeclInitializer(declaration);
  const ParseError *cause = own_error(lowering, declaration);
  if (!cause) cause = byte_order_error(lowering, declaration);
  if (!cause) cause = trace_references(lowering, declaration, skipped).cause;
  if (!cause &&
      (declaration.kind == CXCursor_FieldDecl || declaration.kind == CXCursor_EnumConstantDecl))
    cause = cause_behind(lowering, clang_getCursorSemanticParent(declaration));
  return cause;
}

static const ParseError *cause_behind(Lowering *lowering, CXCursor declaration) {
  if (!clang_isDeclaration(declaration.kind) || declaration.kind == CXCursor_FunctionDecl)
    return NULL;
  CXCursor definition = clang_getCursorDefinition(declaration);
  if (!clang_Cursor_isNull(definition)) declaration = definition;
  const ParseError **cause = map_get(&lowering->causes, declaration_key(declaration));
  if (cause) return *cause;
  cause = NEW(lowering->arena, const ParseError *, NULL);
  map_put(lowering->arena, &lowering->causes, declaration_key(declaration), cause);
  return *cause = find_cause(lowering, declaration);
}

void report_device_errors(Lowering *lowering, CXCursor code, Span original) {
  if (!report_parse_errors(lowering, original)) return;
  if (!lowering->errors.count && !lowering->marked.source->big_endian_spans.count) return;
  Trace trace = trace_references(lowering, code, clang_getNullCursor());
  if (trace.cause)
    report_error(lowering->unit->diagnostics, location_at(lowering, offset_of(trace.reference)),
                 "'%s' depends on %s", spelling_of(lowering, trace.reference),
                 describe_error(lowering, trace.cause));
}
