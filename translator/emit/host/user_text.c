/* Carries edits over from the preprocessed text to the user's own file.
 *
 * The file is cut into passages: whole lines that no macro call can reach out of. Line markers say
 * which preprocessed tokens each passage became. Within a passage, a place is certain if it is at
 * one end, or if the two agree token for token from there to one end. A passage with an edit at any
 * other place is replaced by its expansion. */
#include "emit/host/edits.h"
#include "emit/host/expansion.h"
#include "emit/host/macros.h"
#include "emit/text/wrap.h"
#include "support/strings.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  LexemeList written, expanded; /* Views into the lists of the whole texts. */
  int first_line;
  bool is_unbalanced; /* A macro call may reach out of it after all. */
  EditList edits;
} Passage;

typedef struct {
  Arena *arena;
  const char *text;
  Span span;
  LexemeList lexemes;
  LIST(Passage *) passages;
  const Map *macros;
  EditList edits;
  Map left_out; /* The openings of optional edits that have no certain place. */
  bool keeps_directives;
} Source;

static bool is_macro(const Source *source, const Lexeme *lexeme) {
  return lexeme->kind == LEXEME_WORD && map_get_text(source->macros, lexeme->text);
}

static int nesting_change(const Lexeme *lexeme) {
  return (lexeme->text[0] == '(') - (lexeme->text[0] == ')');
}

static void cut_passages(Source *source) {
  LineCounter lines = {.text = source->text, .line = 1};
  Passage *passage = NULL;
  int depth = 0;
  for (int i = 0; i < source->lexemes.count; i++) {
    Lexeme *lexeme = &source->lexemes.items[i];
    if (!passage || lexeme->kind == LEXEME_DIRECTIVE || lexeme[-1].kind == LEXEME_DIRECTIVE ||
        (lexeme->starts_line && !depth &&
         (lexeme->text[0] != '(' || strchr(";{}", lexeme[-1].text[0])))) {
      if (passage && depth) passage->is_unbalanced = true;
      count_lines_to(&lines, lexeme->span.begin);
      passage = NEW(source->arena, Passage, .written.items = lexeme, .first_line = lines.line);
      LIST_ADD(source->arena, source->passages, passage);
      depth = 0;
    }
    passage->written.count++;
    depth += nesting_change(lexeme);
    if (depth < 0) passage->is_unbalanced = true, depth = 0;
  }
}

/* Gives each passage its expansion. False if the markers do not go through the file in order. */
static bool match_expansions(Source *source, const TranslateOptions *options) {
  LexemeList all =
      scan_lexemes(source->arena, options->preprocessed, (Span){0, options->preprocessed_length});
  LineCounter lines = {.text = options->preprocessed, .line = 1, .reads_markers = true};
  int current = 0, kept = 0;
  FOR_EACH(lexeme, all) {
    count_lines_to(&lines, lexeme.span.begin + 1);
    if (is_line_marker(&lexeme) || lines.include_depth) continue;
    Passage **passages = source->passages.items;
    while (current + 1 < source->passages.count && passages[current + 1]->first_line <= lines.line)
      current++;
    if (!source->passages.count || lines.line < passages[current]->first_line) return false;
    if (!passages[current]->expanded.count++) passages[current]->expanded.items = &all.items[kept];
    all.items[kept++] = lexeme;
  }
  return true;
}

static Span span_of(LexemeList lexemes) {
  return (Span){lexemes.items[0].span.begin, LIST_LAST(lexemes).span.end};
}

static bool only_comments(const Edit *edit) { return edit->comment && !*edit->text; }

static void leave_out(Source *source, const Edit *edit) {
  map_put(source->arena, &source->left_out, edit->opening ? edit->opening : edit, edit);
}

/* False if an edit that matters is in a header. */
static bool share_out_edits(Source *source, EditList edits) {
  int next = 0;
  FOR_EACH(edit, edits) {
    for (; next < source->passages.count; next++) {
      LexemeList expanded = source->passages.items[next]->expanded;
      if (expanded.count && span_of(expanded).end >= edit->span.end) break;
    }
    Passage *passage = next < source->passages.count ? source->passages.items[next] : NULL;
    if (passage && span_of(passage->expanded).begin <= edit->span.begin)
      LIST_ADD(source->arena, passage->edits, edit);
    else if (edit->is_optional)
      leave_out(source, edit);
    else if (only_comments(edit))
      source->keeps_directives = true;
    else
      return false;
  }
  return true;
}

static bool is_same(const Source *source, const Lexeme *written, const Lexeme *expanded) {
  return !strcmp(written->text, expanded->text) && !is_macro(source, written);
}

/* The user's own token that became token `index` of the expansion, or null. Counted from the end,
 * it must be outside parentheses, which may be a macro call's. */
static const Lexeme *written_as(const Source *source, const Passage *passage, int index) {
  LexemeList written = passage->written, expanded = passage->expanded;
  for (int i = 0; i < written.count && is_same(source, &written.items[i], &expanded.items[i]); i++)
    if (i == index) return &written.items[i];
  int shift = written.count - expanded.count, depth = 0;
  for (int i = expanded.count - 1; i >= index; i--) {
    if (i + shift < 0 || !is_same(source, &written.items[i + shift], &expanded.items[i])) break;
    depth -= nesting_change(&written.items[i + shift]);
    if (i == index && !depth) return &written.items[i + shift];
  }
  return NULL;
}

static bool find_span(const Source *source, const Passage *passage, Span expanded, Span *span) {
  int begin = count_before(passage->expanded, expanded.begin);
  int end = count_before(passage->expanded, expanded.end);
  bool is_whole = !passage->is_unbalanced;
  const Lexeme *last = is_whole && end == passage->expanded.count ? &LIST_LAST(passage->written)
                       : end ? written_as(source, passage, end - 1)
                             : NULL;
  const Lexeme *first = begin == end         ? last
                        : is_whole && !begin ? &passage->written.items[0]
                                             : written_as(source, passage, begin);
  if (!first || !last || first > last) return false;
  *span = (Span){begin == end ? last->span.end : first->span.begin, last->span.end};
  return true;
}

/* A raw string would not survive being cut into lexemes. */
static bool can_expand(const Passage *passage) {
  FOR_EACH(lexeme, passage->expanded) {
    if (ends_with(lexeme.text, "R") && lexeme_index + 1 < passage->expanded.count &&
        passage->expanded.items[lexeme_index + 1].text[0] == '"')
      return false;
  }
  return !passage->is_unbalanced && passage->written.items[0].kind != LEXEME_DIRECTIVE;
}

static void drop_unplaced_options(Source *source) {
  Span span;
  FOR_EACH(passage, source->passages)
    FOR_EACH(edit, passage->edits) {
      if (edit->is_optional && !find_span(source, passage, edit->span, &span) &&
          !can_expand(passage))
        leave_out(source, edit);
    }
  FOR_EACH(passage, source->passages) {
    EditList kept = {0};
    FOR_EACH(edit, passage->edits) {
      if (!map_get(&source->left_out, edit->opening ? edit->opening : edit))
        LIST_ADD(source->arena, kept, edit);
    }
    passage->edits = kept;
  }
}

/* Directives are often at the margin, so the next line of code decides. */
static const char *indent_at(const Source *source, const Lexeme *lexeme) {
  while (lexeme->kind == LEXEME_DIRECTIVE && lexeme < &LIST_LAST(source->lexemes)) lexeme++;
  size_t begin = lexeme->span.begin;
  while (begin > source->span.begin && source->text[begin - 1] != '\n') begin--;
  const char *line = source->text + begin;
  return arena_format(source->arena, "%.*s%s", (int)strspn(line, " \t"), line,
                      lexeme->text[0] == '}' ? "  " : "");
}

static const char *on_one_line(Arena *arena, const char *text) {
  char *line = arena_allocate(arena, strlen(text) + 1), *end = line;
  for (; *text; text++)
    if (!strchr(" \t\r\n", *text))
      *end++ = *text;
    else if (end > line && end[-1] != ' ')
      *end++ = ' ';
  return line;
}

static void add_edit(Source *source, Edit edit) {
  edit.text = shielded_from_macros(source->arena, source->macros, edit.text, edit.text);
  LIST_ADD(source->arena, source->edits, arena_copy(source->arena, &edit, sizeof edit));
}

static bool place_edits(Source *source, const Passage *passage) {
  const Lexeme *first = &passage->written.items[0], *last = &LIST_LAST(passage->written);
  const char *indent = indent_at(source, first);
  bool is_directive = first->kind == LEXEME_DIRECTIVE, is_placed = true;
  if (is_directive &&
      (passage->expanded.count > 1 || passage->expanded.items[0].kind != LEXEME_DIRECTIVE))
    return false;
  int earlier_count = source->edits.count;
  FOR_EACH(edit, passage->edits) {
    edit->indent = edit->opening ? edit->opening->indent : indent;
    if (edit->has_own_lines && !edit->opening && last < &LIST_LAST(source->lexemes) &&
        edit->span.begin >= span_of(passage->expanded).end)
      edit->indent = indent_at(source, last + 1);
    Edit placed = *edit;
    if (is_directive && edit->comment) placed.comment = on_one_line(source->arena, first->text);
    if (find_span(source, passage, edit->span, &placed.span))
      add_edit(source, placed);
    else if (only_comments(edit))
      source->keeps_directives = true;
    else
      is_placed = false;
  }
  if (is_placed || passage->is_unbalanced) return is_placed;
  source->edits.count = earlier_count;
  Edit expansion =
      expand_with_edits(source->arena, passage->written, passage->expanded, passage->edits);
  expansion.span = span_of(passage->written);
  expansion.indent = indent;
  add_edit(source, expansion);
  return true;
}

bool write_edited_source(Writer *out, const TranslateOptions *options, const Map *macros,
                         EditList edits, const char *ending) {
  Source source = {.arena = out->arena, .macros = macros};
  source.text = read_text(source.arena, options->source_path, &source.span);
  if (!source.text) return false;
  source.lexemes = scan_lexemes(source.arena, source.text, source.span);
  if (renumbers_lines(source.arena, source.text, source.lexemes)) return false;
  cut_passages(&source);
  if (!match_expansions(&source, options) || !share_out_edits(&source, edits)) return false;
  drop_unplaced_options(&source);
  FOR_EACH(passage, source.passages) {
    if (passage->edits.count && !place_edits(&source, passage)) return false;
  }
  if (source.keeps_directives)
    write_line(out, "#pragma GCC diagnostic ignored \"-Wunknown-pragmas\"");
  write_line(out, "#line 1 %s", c_string(source.arena, options->source_path));
  write_edited(out, (LineCounter){.text = source.text, .line = 1}, source.span, source.edits);
  write_line(out, "%s", "");
  write_wrapped(out, shielded_from_macros(source.arena, macros, ending, ending));
  return true;
}
