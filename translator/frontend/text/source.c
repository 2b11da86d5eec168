#include "frontend/text/source.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Preprocessors escape a file name with \\, \", \n, \t and three octal digits. */
static const char *unescaped_name(Arena *arena, const char *text, size_t length) {
  char *name = arena_allocate(arena, length + 1), *out = name;
  for (const char *end = text + length; text < end; text++) {
    if (*text != '\\') {
      *out++ = *text;
    } else if (end - text > 3 && isdigit((unsigned char)text[1])) {
      *out++ = (char)((text[1] - '0') * 64 + (text[2] - '0') * 8 + (text[3] - '0'));
      text += 3;
    } else {
      text++;
      *out++ = (char)(*text == 'n' ? '\n' : *text == 't' ? '\t' : *text);
    }
  }
  return name;
}

/* # 12 "file.c" 1 3. The flag 3 marks a system header. */
static void read_line_marker(Arena *arena, const char *line, size_t at, SourceLine *next) {
  next->number = (int)(strtoul(line + at, NULL, 10) & 0x3fffffff);
  at = next_token(line, at);
  size_t end = token_end(line, at);
  if (line[at] != '"' || end < at + 2) return;
  const char *file = unescaped_name(arena, line + at + 1, end - at - 2);
  if (strcmp(file, next->file) != 0) next->file = file;
  next->is_system_header = strchr(line + end, '3');
}

/* How many bytes here show as nothing or as a blank, or may: all that is not printable ASCII. */
static size_t unprintable_length(const char *text) {
  if (*text == '\\')
    return text[1] == 'U' ? strnlen(text, 10) : text[1] == 'u' ? strnlen(text, 6) : 1;
  return *text && !isprint((unsigned char)*text) && !isspace((unsigned char)*text);
}

/* A pragma that a reader takes for a directive, and that every compiler would ignore. */
static void report_lookalike(Source *source, size_t offset) {
  const char *text = source->code + offset, *wanted = "acc";
  Diagnostics *diagnostics = source->unit->diagnostics;
  if (!strncasecmp(text, wanted, 3) && token_end(text, 0) == 3) {
    report_warning(diagnostics, locate(source, offset),
                   "this pragma is ignored: write 'acc' in lower case");
    return;
  }
  bool has_unprintable = false;
  while (*wanted || unprintable_length(text)) {
    size_t length = unprintable_length(text);
    has_unprintable |= length > 0;
    if (length || (has_unprintable && isspace((unsigned char)*text)))
      text += length ? length : 1;
    else if (*text++ != *wanted++)
      return;
  }
  if (has_unprintable)
    report_error(diagnostics, locate(source, offset),
                 "a no-break space or other stray character is next to 'acc'; type this "
                 "directive again");
}

static void note_storage_order(Source *source, size_t offset, bool is_big_endian) {
  SpanList *spans = &source->big_endian_spans;
  if (spans->count && LIST_LAST(*spans).end > offset) LIST_LAST(*spans).end = offset;
  if (is_big_endian) LIST_ADD(source->unit->arena, *spans, (Span){offset, SIZE_MAX});
}

static const char *word_at(Arena *arena, const char *line, size_t at) {
  return arena_string(arena, line + at, line[at] ? token_end(line, at) - at : 0);
}

/* `weak name`, `weak name = symbol` or `redefine_extname name symbol`. */
static void note_symbol_pragma(Source *source, const char *line, size_t at) {
  Arena *arena = source->unit->arena;
  bool is_weak = token_is(line, at, "weak");
  const char *name = word_at(arena, line, at = next_token(line, at));
  if (is_weak) map_put_text(arena, &source->weak_names, name, name);
  if (line[at]) at = next_token(line, at);
  if (line[at] == '=') at = next_token(line, at);
  if (line[at]) map_put_text(arena, &source->symbols, name, word_at(arena, line, at));
}

/* The preprocessor makes a line of each. One that is left comes from a file that skips it. */
static void refuse_pragma_operators(Source *source, size_t length) {
  const char *code = source->code;
  if (!strstr(code, "_Pragma")) return;
  for (size_t at = 0; (at = find_token(code, (Span){at, length}, "_Pragma")) < length;
       at = next_token(code, at)) {
    const char *text = code + next_token(code, next_token(code, at));
    if (*text == '"' && token_is(text, skip_blanks(text, 1), "acc"))
      report_error(source->unit->diagnostics, locate(source, at),
                   "a preprocessed source must have '#pragma acc' in place of '_Pragma'");
  }
}

/* A clause that only lists variables reads none that its statement does not. */
static void note_openmp_pragma(Source *source, Span span, const char *line) {
  Arena *arena = source->unit->arena;
  LIST_ADD(arena, source->openmp_pragmas, span);
  bool is_list = false;
  int depth = 0;
  for (size_t at = 0; line[at]; at = next_token(line, at)) {
    depth += (line[at] == '(') - (line[at] == ')');
    if (!starts_word(line[at])) continue;
    const char *word = arena_string(arena, line + at, token_end(line, at) - at);
    if (!depth) is_list = is_one_of(word, "private firstprivate lastprivate shared reduction");
    if (depth && !is_list) map_put_text(arena, &source->openmp_reads, word, word);
  }
}

static void read_hash_line(Source *source, Span span, SourceLine *next) {
  Arena *arena = source->unit->arena;
  const char *line = arena_string(arena, source->code + span.begin, span.end - span.begin);
  size_t first = next_token(line, 0), second = next_token(line, first);
  if (token_is(line, first, "pragma")) {
    if (token_is(line, second, "pack")) return;
    if (token_is(line, second, "acc"))
      LIST_ADD(arena, source->directives, span);
    else if (token_is(line, second, "omp"))
      note_openmp_pragma(source, span, line);
    else if (token_is(line, second, "weak") || token_is(line, second, "redefine_extname"))
      note_symbol_pragma(source, line, second);
    else if (token_is(line, second, "scalar_storage_order"))
      note_storage_order(source, span.begin, token_is(line, next_token(line, second), "big"));
    else
      report_lookalike(source, span.begin + second);
  } else if (starts_with(line + first, "pragma")) {
    report_lookalike(source, span.begin + first + strlen("pragma"));
  } else if (token_is(line, first, "line") || isdigit((unsigned char)line[first])) {
    read_line_marker(arena, line, line[first] == 'l' ? second : first, next);
  }
  memset(source->code + span.begin, ' ', span.end - span.begin);
}

Source scan_source(Unit *unit) {
  size_t length = unit->options->preprocessed_length;
  Source source = {.unit = unit,
                   .code = arena_string(unit->arena, unit->options->preprocessed, length)};
  for (char *zero = source.code; (zero += strlen(zero)) < source.code + length;) *zero = ' ';
  SourceLine next = {.file = unit->options->source_path, .number = 1};
  while (next.offset < length) {
    const char *text = source.code + next.offset;
    Span line = {next.offset + strspn(text, " \t\f\v"), next.offset + strcspn(text, "\n")};
    if (line.begin < line.end || !source.lines.count) LIST_ADD(unit->arena, source.lines, next);
    next.number++;
    if (source.code[line.begin] == '#') read_hash_line(&source, line, &next);
    next.offset = line.end + 1;
  }
  refuse_pragma_operators(&source, length);
  return source;
}

static const SourceLine *line_at(const Source *source, size_t offset) {
  return &source->lines.items[LIST_COUNT_BELOW(source->lines, offset, offset + 1) - 1];
}

Location locate(const Source *source, size_t offset) {
  const SourceLine *line = line_at(source, offset);
  return (Location){line->file, line->number, (int)(offset - line->offset) + 1, offset};
}

bool is_in_system_header(const Source *source, size_t offset) {
  return line_at(source, offset)->is_system_header;
}
