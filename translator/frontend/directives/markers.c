#include "frontend/directives/markers.h"

#include "frontend/text/rewrites.h"

#include <string.h>

#define MARKER "__acc2gpu_marker"

static void start_segment(MarkedText *marked, size_t original, bool is_copy) {
  LIST_ADD(marked->text.arena, marked->segments, (Segment){marked->text.length, original, is_copy});
}

static void insert(MarkedText *marked, size_t original, const char *text) {
  start_segment(marked, original, false);
  write_bytes(&marked->text, text, strlen(text));
}

static void copy_exactly(MarkedText *marked, const char *text, size_t length, size_t original) {
  start_segment(marked, original, true);
  write_bytes(&marked->text, text, length);
}

/* `text` is what the preprocessed text has at `original`. */
static void copy(MarkedText *marked, const char *text, size_t length, size_t original) {
  RewriteList rewrites = find_rewrites(marked->text.arena, text, (Span){0, length});
  size_t at = 0;
  FOR_EACH(rewrite, rewrites) {
    copy_exactly(marked, text + at, rewrite.span.begin - at, original + at);
    insert(marked, original + rewrite.span.begin, rewrite.text);
    at = rewrite.span.end;
  }
  copy_exactly(marked, text + at, length - at, original + at);
}

static void write_call(MarkedText *marked, const Marker *marker) {
  size_t line = marker->parsed->directive->span.begin;
  insert(marked, line, MARKER "(0");
  FOR_EACH(value, marker->operands) {
    size_t original = (size_t)map_get(&marker->parsed->offsets, value->text);
    insert(marked, original ? original : line, ", (");
    copy(marked, value->text, strlen(value->text), original ? original : line);
    insert(marked, original ? original : line, ")");
  }
  insert(marked, line, ")");
}

static void write_marker(MarkedText *marked, Marker *marker) {
  const Directive *directive = marker->parsed->directive;
  const char *before = marker->is_prefix ? "if (" : "",
             *after = marker->is_prefix ? "); else" : ";";
  if (marker->is_at_file_scope) {
    before = arena_format(marked->text.arena, "void " MARKER "_%d(void) { ", marked->markers.count);
    after = "; }";
  }
  marker->span.begin = marked->text.length;
  if (directive->kind != DIRECTIVE_ROUTINE || marker->operands.count) {
    insert(marked, directive->span.begin, before);
    write_call(marked, marker);
    insert(marked, directive->span.end - 1, after);
  }
  marker->span.end = marked->text.length;
  LIST_ADD(marked->text.arena, marked->markers, *marker);
}

/* Where the scan of the code between directives stands. */
typedef struct {
  size_t at;
  int brace_depth;
  bool awaits_statement;
} Scan;

static void scan_to(Scan *scan, const char *code, size_t end) {
  for (scan->at = skip_blanks(code, scan->at); scan->at < end;
       scan->at = next_token(code, scan->at)) {
    char c = code[scan->at];
    scan->brace_depth += (c == '{') - (c == '}');
    scan->awaits_statement = !strchr("{};:", c);
  }
}

/* False for a directive that cannot be at file scope. */
static bool check_file_scope(MarkedText *marked, const ParsedDirective *parsed) {
  Unit *unit = marked->source->unit;
  const Directive *directive = parsed->directive;
  if (directive->kind != DIRECTIVE_DECLARE && directive->kind != DIRECTIVE_ROUTINE) {
    LIST_ADD(unit->arena, marked->misplaced, parsed->directive);
    return false;
  }
  FOR_EACH(entry, parsed->clauses) {
    if (entry->rule->flags & IN_FUNCTION)
      report_error(unit->diagnostics, entry->clause->location,
                   "'%s' is not allowed on a 'declare' at file scope", entry->clause->name);
  }
  return true;
}

/* Whether only other `data` directives are left before the closing brace. */
static bool ends_block(const Source *source, const Directive *data, const Scan *scan) {
  if (source->code[scan->at] != '}') return false;
  const char *text = source->unit->options->preprocessed;
  int last = LIST_COUNT_BELOW(source->directives, begin, scan->at) - 1;
  for (; source->directives.items[last].begin > data->span.begin; last--) {
    size_t pragma = skip_blanks(text, source->directives.items[last].begin + 1);
    if (!token_is(text, next_token(text, next_token(text, pragma)), "data")) return false;
  }
  return true;
}

/* `cache` may come between a loop's header and its body. */
static void mark_directive(MarkedText *marked, ParsedDirective *parsed, Scan *scan) {
  Unit *unit = marked->source->unit;
  if (parsed->directive->kind == DIRECTIVE_UPDATE && scan->brace_depth <= 0) {
    report_warning(unit->diagnostics, parsed->directive->location,
                   "'update' outside a function never runs; a global in 'declare' starts with its "
                   "initial value anyway");
    parsed->directive->kind = DIRECTIVE_IGNORED;
  }
  /* In a function they mostly stand for `data`, and `declare` would copy back too late. */
  if (parsed->is_nameless) {
    report_warning(
        unit->diagnostics, parsed->directive->location,
        scan->brace_depth > 0
            ? "clauses without a directive are ignored; put 'data' or 'enter data' before them"
            : "OpenACC wants 'declare' before these clauses");
    if (scan->brace_depth > 0) parsed->directive->kind = DIRECTIVE_IGNORED;
  }
  DirectiveKind kind = parsed->directive->kind;
  LIST_ADD(unit->arena, unit->directives, parsed->directive);
  unit->declare_count += parsed->directive->kind == DIRECTIVE_DECLARE;
  if (kind == DIRECTIVE_IGNORED) return;
  Marker marker = {.parsed = parsed,
                   .operands = directive_operands(unit->arena, parsed),
                   .is_at_file_scope = scan->brace_depth <= 0,
                   .is_prefix = parsed->rule->takes_statement ||
                                (kind == DIRECTIVE_CACHE && scan->awaits_statement)};
  if (kind == DIRECTIVE_DATA && ends_block(marked->source, parsed->directive, scan))
    marker.is_prefix = false;
  scan->awaits_statement = marker.is_prefix;
  if (!marker.is_at_file_scope || check_file_scope(marked, parsed)) write_marker(marked, &marker);
}

MarkedText mark_directives(const Source *source) {
  Unit *unit = source->unit;
  MarkedText marked = {.source = source, .text = {.arena = unit->arena}};
  insert(&marked, 0, "int " MARKER "(int, ...);\n");
  Scan scan = {0};
  size_t copied = 0;
  FOR_EACH(line, source->directives) {
    copy(&marked, source->code + copied, line.begin - copied, copied);
    copied = line.end;
    scan_to(&scan, source->code, line.begin);
    const char *text =
        arena_string(unit->arena, unit->options->preprocessed + line.begin, line.end - line.begin);
    ParsedDirective *parsed = parse_directive(unit, text, locate(source, line.begin));
    if (parsed) mark_directive(&marked, parsed, &scan);
  }
  copy(&marked, source->code + copied, unit->options->preprocessed_length - copied, copied);
  return marked;
}

size_t original_offset(const MarkedText *marked, size_t offset) {
  int started = LIST_COUNT_BELOW(marked->segments, marked, offset + 1);
  const Segment *segment = &marked->segments.items[started - 1];
  return segment->original + (segment->is_copy ? offset - segment->marked : 0);
}

Marker *marker_from(const MarkedText *marked, size_t offset) {
  int ended = LIST_COUNT_BELOW(marked->markers, span.end, offset + 1);
  return ended < marked->markers.count ? &marked->markers.items[ended] : NULL;
}

bool is_marker_name(const char *text) { return starts_with(text, MARKER); }
