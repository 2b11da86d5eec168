#include "frontend/text/rewrites.h"

#include "support/writer.h"

#include <stdlib.h>
#include <string.h>

/* Each level of nested type-generic calls doubles the text. Past this, a call is left as it is, and
 * is refused in device code. */
enum { LONGEST_SELECTOR = 1 << 16 };

typedef struct {
  Arena *arena;
  const char *text;
  Span range;
  bool is_evaluated; /* False in a copy, of which only the type matters. */
  RewriteList rewrites;
} Rewriter;

static RewriteList rewrite_range(Rewriter rewriter);

static void replace(Rewriter *rewriter, size_t begin, size_t end, const char *text) {
  if (end <= rewriter->range.end)
    LIST_ADD(rewriter->arena, rewriter->rewrites, (Rewrite){{begin, end}, text});
}

static const char *copy_for_type(const Rewriter *rewriter, Span range) {
  RewriteList rewrites =
      rewrite_range((Rewriter){.arena = rewriter->arena, .text = rewriter->text, .range = range});
  Writer out = {.arena = rewriter->arena};
  FOR_EACH(rewrite, rewrites) {
    write_bytes(&out, rewriter->text + range.begin, rewrite.span.begin - range.begin);
    write_bytes(&out, rewrite.text, strlen(rewrite.text));
    range.begin = rewrite.span.end;
  }
  write_bytes(&out, rewriter->text + range.begin, range.end - range.begin);
  return writer_text(&out);
}

/* libclang does not say which association _Generic chose. One more, which never matches, holds the
 * same selection over the associations' positions. */
static void reveal_choice(Rewriter *rewriter, size_t opening) {
  SpanList parts = split_group(rewriter->arena, rewriter->text, opening);
  Writer out = {.arena = rewriter->arena};
  write_text(&out, ", struct __acc2gpu_choice *: _Generic(%s",
             copy_for_type(rewriter, parts.items[0]));
  for (int i = 1; i < parts.count; i++) {
    Span type = {parts.items[i].begin, find_separator(rewriter->text, parts.items[i].begin, ":,")};
    write_text(&out, ", %s: %d", copy_for_type(rewriter, type), i);
  }
  write_text(&out, ")");
  replace(rewriter, LIST_LAST(parts).end, LIST_LAST(parts).end, writer_text(&out));
}

static bool is_float_variant(Arena *arena, const char *name, const char *of) {
  return !strcmp(name, arena_format(arena, "%sf", of));
}

/* How many leading arguments choose the function (C11 7.25). */
static int generic_argument_count(const char *function, int count) {
  static const char *const by_first[] = {"frexp", "ldexp", "scalbn", "scalbln", "nexttoward"};
  for (int i = 0; i < COUNT_OF(by_first); i++)
    if (!strcmp(function, by_first[i])) return 1;
  return count > 2 && !strcmp(function, "remquo") ? 2 : count;
}

/* GCC's <tgmath.h> gives __builtin_tgmath(sqrtf, sqrt, sqrtl, ..., csqrtf, csqrt, ..., (x)). It
 * becomes _Generic(type of x, float: sqrtf, ...)((x)). */
static void select_math_function(Rewriter *rewriter, size_t begin, size_t opening) {
  Arena *arena = rewriter->arena;
  SpanList parts = split_group(arena, rewriter->text, opening);
  StringList names = {0};
  while (names.count < parts.count && starts_word(rewriter->text[parts.items[names.count].begin])) {
    size_t at = parts.items[names.count].begin;
    LIST_ADD(arena, names,
             arena_string(arena, rewriter->text + at, token_end(rewriter->text, at) - at));
  }
  const char **real = names.items;
  if (names.count < 3 || names.count == parts.count || !is_float_variant(arena, real[0], real[1]))
    return;
  const char **complex = real + names.count / 2;
  if (names.count < 6 || !is_float_variant(arena, complex[0], complex[1])) complex = real;
  Writer type = {.arena = arena};
  for (int i = 0; i < generic_argument_count(real[1], parts.count - names.count); i++) {
    const char *argument = copy_for_type(rewriter, parts.items[names.count + i]);
    write_text(&type,
               "%s_Generic(%s, float: 0.f, long double: 0.L, float _Complex: 0.if, "
               "double _Complex: 0.i, long double _Complex: 0.iL, default: 0.)",
               i ? " + " : "", argument);
  }
  if (type.length > LONGEST_SELECTOR) return;
  const char *selection = arena_format(
      arena,
      "_Generic(%s, float: %s, double: %s, long double: %s, float _Complex: %s, "
      "double _Complex: %s, long double _Complex: %s)",
      writer_text(&type), real[0], real[1], real[2], complex[0], complex[1], complex[2]);
  Rewriter inner = {arena, selection, {0, strlen(selection)}, true, {0}};
  if (rewriter->is_evaluated) reveal_choice(&inner, strlen("_Generic"));
  replace(rewriter, begin, parts.items[names.count].begin,
          arena_format(arena, "%.*s%s)(", (int)inner.range.end - 1, selection,
                       inner.rewrites.count ? inner.rewrites.items[0].text : ""));
}

static bool is_among(const char *text, size_t at, const char *const *words) {
  while (*words && !token_is(text, at, *words)) words++;
  return *words;
}

static bool is_type_keyword(const char *text, size_t at) {
  static const char *const keywords[] = {"void",   "char",   "short",  "int",      "long",
                                         "float",  "double", "signed", "unsigned", "_Bool",
                                         "struct", "union",  "enum",   NULL};
  return is_among(text, at, keywords);
}

static bool starts_type_name(const char *text, size_t at) {
  static const char *const keywords[] = {"const", "volatile", "_Complex", "__int128", NULL};
  return is_type_keyword(text, at) || is_among(text, at, keywords);
}

/* The type in sizeof(double[n]) is hidden, but that in a cast is not: sizeof(*(double(*)[n])0). */
static void reveal_array_type(Rewriter *rewriter, size_t opening) {
  const char *text = rewriter->text;
  if (!starts_type_name(text, next_token(text, opening))) return;
  size_t bracket = find_separator(text, opening + 1, "[(");
  if (text[bracket] != '[') return;
  size_t closing = find_separator(text, bracket, "");
  if (text[next_token(text, closing)] == '{') return; /* A compound literal. */
  replace(rewriter, opening + 1, opening + 1, "*(");
  replace(rewriter, bracket, bracket, "(*)");
  replace(rewriter, closing, closing, ")0");
}

/* Before version 18, libclang wants a statement after a label. Where a declaration follows, only
 * the parser can tell, so a blank is kept for end_labels to put one in. */
static void follow_colon(Rewriter *rewriter, size_t colon, size_t next) {
  const char *text = rewriter->text;
  if (text[next] == '}')
    replace(rewriter, colon + 1, colon + 1, ";");
  else if (text[colon + 1] != ' ' && text[colon + 1] != ':')
    replace(rewriter, colon + 1, colon + 1, " ");
}

static int by_position(const void *a, const void *b) {
  Span x = ((const Rewrite *)a)->span, y = ((const Rewrite *)b)->span;
  return x.begin != y.begin ? (x.begin > y.begin) - (x.begin < y.begin)
                            : (x.end > y.end) - (x.end < y.end);
}

static RewriteList rewrite_range(Rewriter rewriter) {
  const char *text = rewriter.text;
  for (size_t at = skip_blanks(text, rewriter.range.begin), next; at < rewriter.range.end;
       at = next) {
    next = next_token(text, at);
    if (text[at] == ':' && next < rewriter.range.end) follow_colon(&rewriter, at, next);
    if (text[next] != '(') continue;
    if (token_is(text, at, "__builtin_tgmath")) select_math_function(&rewriter, at, next);
    if (rewriter.is_evaluated && token_is(text, at, "_Generic")) reveal_choice(&rewriter, next);
    if (rewriter.is_evaluated && token_is(text, at, "sizeof")) reveal_array_type(&rewriter, next);
  }
  if (rewriter.rewrites.count)
    qsort(rewriter.rewrites.items, (size_t)rewriter.rewrites.count, sizeof(Rewrite), by_position);
  return rewriter.rewrites;
}

RewriteList find_rewrites(Arena *arena, const char *text, Span range) {
  return rewrite_range((Rewriter){arena, text, range, true, {0}});
}

void blank_stray_restricts(Source *source) {
  static const char *const spellings[] = {"restrict", "__restrict", "__restrict__", NULL};
  char *text = source->code;
  for (size_t at = skip_blanks(text, 0), before = at, next; text[at]; before = at, at = next) {
    next = next_token(text, at);
    if (!is_among(text, at, spellings)) continue;
    size_t type = token_is(text, next, "const") ? next_token(text, next) : next;
    if (!is_type_keyword(text, type) && !(is_type_keyword(text, before) && text[next] == '*'))
      continue;
    Span span = {at, token_end(text, at)};
    report_warning(source->unit->diagnostics, locate(source, at),
                   "'restrict' is ignored here: it belongs after the '*'");
    LIST_ADD(source->unit->arena, source->unit->stray_restricts, span);
    memset(text + at, ' ', span.end - at);
  }
}
