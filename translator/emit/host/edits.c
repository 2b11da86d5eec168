/* In preprocessed text each generated line gets a marker of its own, which gives it the directive's
 * line and, by calling it a system header's, keeps it out of the user's warnings. In the user's own
 * text a #line comes only where the count has slipped. */
#include "emit/host/edits.h"

#include "emit/text/wrap.h"

#include <stdlib.h>
#include <string.h>

static int compare_edits(const void *left, const void *right) {
  const Edit *a = *(Edit *const *)left, *b = *(Edit *const *)right;
  if (a->span.begin != b->span.begin) return a->span.begin < b->span.begin ? -1 : 1;
  bool a_inserts = a->span.begin == a->span.end, b_inserts = b->span.begin == b->span.end;
  if (a_inserts != b_inserts) return b_inserts - a_inserts;
  if (a->span.end != b->span.end) return a->span.end > b->span.end ? -1 : 1;
  return a->order - b->order;
}

void sort_edits(EditList *edits) {
  if (edits->count) qsort(edits->items, edits->count, sizeof *edits->items, compare_edits);
  int kept = 0;
  FOR_EACH(edit, *edits) {
    if (!kept || edit->span.begin >= edits->items[kept - 1]->span.end) edits->items[kept++] = edit;
  }
  edits->count = kept;
}

typedef struct {
  Writer *out;
  LineCounter lines;
  bool has_slipped; /* The next of the user's text needs a line of its own, and its number. */
  int depth;        /* Of the generated braces around the user's text. */
} Splicer;

/* Preprocessed text keeps its columns, for the compiler's messages. */
static int margin(const Splicer *splicer) {
  return splicer->lines.reads_markers || splicer->depth < 0 ? 0 : 2 * splicer->depth;
}

/* Drops the blanks at the end of the output, and ends its line unless that is empty. */
static void start_line(Writer *out) {
  while (out->length && strchr(" \t", out->text[out->length - 1])) out->text[--out->length] = 0;
  if (out->length && out->text[out->length - 1] != '\n') write_bytes(out, "\n", 1);
}

static void write_mark(Writer *out, const LineCounter *lines, bool is_system) {
  start_line(out);
  if (!lines->reads_markers)
    write_line(out, "#line %d", lines->line);
  else if (lines->file)
    write_line(out, "# %d %.*s%s", lines->line, lines->file_length, lines->file,
               is_system ? " 3" : "");
}

static void resume_text(Splicer *splicer, size_t offset) {
  if (!splicer->has_slipped) return;
  count_lines_to(&splicer->lines, offset);
  write_mark(splicer->out, &splicer->lines, splicer->lines.is_system);
  splicer->has_slipped = false;
}

/* The margin, or as much of it as leaves within the width each of these lines that was. */
static int fitting_margin(const Splicer *splicer, size_t begin, size_t end) {
  int blanks = margin(splicer);
  for (size_t at = begin, length; blanks && at < end; at += length + 1) {
    length = strcspn(splicer->lines.text + at, "\n");
    if (length <= LINE_WIDTH && length + blanks > LINE_WIDTH && at + 1 < end)
      blanks = (int)(LINE_WIDTH - length) / 2 * 2;
  }
  return blanks;
}

/* Blanks would change a continued line, and one in a raw string. */
static void write_nested(Splicer *splicer, size_t begin, size_t end) {
  Writer *out = splicer->out;
  const char *text = splicer->lines.text;
  int blanks = fitting_margin(splicer, begin, end);
  bool can_indent = blanks && !memmem(text + begin, end - begin, "R\"", 2);
  for (size_t at = begin; can_indent && at < end; at++) {
    if (!at || text[at - 1] != '\n') continue;
    size_t last = at - 1, first = at + strspn(text + at, " \t");
    while (last && strchr(" \t\r", text[last - 1])) last--;
    if ((last && text[last - 1] == '\\') || first > end || strchr("#\r\n", text[first])) continue;
    write_bytes(out, text + begin, first - begin);
    write_text(out, "%*s", blanks, "");
    begin = first;
  }
  write_bytes(out, text + begin, end - begin);
}

static void copy_text(Splicer *splicer, size_t begin, size_t end) {
  const char *text = splicer->lines.text;
  if (splicer->has_slipped) {
    size_t next = begin + strspn(text + begin, " \t\r");
    if (next < end && text[next] == '\n') begin = next + 1;
    if (begin + strspn(text + begin, " \t") >= end) return;
    resume_text(splicer, begin);
  }
  write_nested(splicer, begin, end);
}

static void write_lines(Splicer *splicer, const Edit *edit, const char *text) {
  while (*text) {
    int length = (int)strcspn(text, "\n"), blanks = (int)strspn(text, " ");
    start_line(splicer->out);
    if (splicer->lines.reads_markers) write_mark(splicer->out, &splicer->lines, true);
    if (text[blanks] == '#')
      write_line(splicer->out, "%.*s", length - blanks, text + blanks);
    else if (splicer->lines.reads_markers || !length)
      write_line(splicer->out, "%.*s", length, text);
    else
      write_wrapped(splicer->out,
                    arena_format(splicer->out->arena, "%s%*s%.*s", edit->indent ? edit->indent : "",
                                 margin(splicer), "", length, text));
    text += length + (text[length] == '\n');
  }
  splicer->has_slipped = true;
}

static bool fits_in_line(const Splicer *splicer, const Edit *edit) {
  if (edit->has_own_lines || edit->depth > 0 ||
      memchr(splicer->lines.text + edit->span.begin, '\n', edit->span.end - edit->span.begin) ||
      strchr(edit->text, '\n') || edit->text[0] == '#')
    return false;
  size_t width = (edit->indent ? strlen(edit->indent) : 0) + margin(splicer) + strlen(edit->text) +
                 (edit->comment ? strlen(edit->comment) + strlen("/*  */ ") : 0);
  return edit->is_word ||
         (!splicer->has_slipped && !splicer->lines.reads_markers && width <= LINE_WIDTH);
}

static void write_in_line(Splicer *splicer, const Edit *edit, const char *comment) {
  Writer *out = splicer->out;
  resume_text(splicer, edit->span.begin);
  size_t line = out->length;
  while (line && strchr(" \t", out->text[line - 1])) line--;
  if (*comment && edit->indent && line && out->text[line - 1] == '\n') {
    start_line(out);
    write_text(out, "%s%*s", edit->indent, margin(splicer), "");
  }
  bool needs_space = *edit->text && (*comment || edit->opening);
  write_text(out, "%s%s%s", comment, needs_space ? " " : "", edit->text);
}

static void write_edit(Splicer *splicer, const Edit *edit) {
  Arena *arena = splicer->out->arena;
  const char *comment =
      edit->comment ? arena_format(arena, "/* %s */", comment_text(arena, edit->comment)) : "";
  count_lines_to(&splicer->lines, edit->span.begin);
  if (fits_in_line(splicer, edit)) {
    write_in_line(splicer, edit, comment);
    return;
  }
  write_lines(splicer, edit, comment);
  write_lines(splicer, edit, edit->text);
}

/* A comment after a statement stays on its line when closing lines follow. */
static size_t past_line_comment(const Splicer *splicer, const Edit *edit, size_t offset) {
  const char *text = splicer->lines.text;
  if (!(edit->opening || edit->has_own_lines) || fits_in_line(splicer, edit)) return offset;
  size_t begin = offset + strspn(text + offset, " \t"), end = begin + strcspn(text + begin, "\r\n");
  if (strncmp(text + begin, "//", 2) != 0) {
    const char *close = strncmp(text + begin, "/*", 2) ? NULL : strstr(text + begin + 2, "*/");
    return close && close + 2 == text + end ? end : offset;
  }
  return memchr(text + begin, '\\', end - begin) ? offset : end;
}

void write_edited(Writer *out, LineCounter lines, Span span, EditList edits) {
  Splicer splicer = {.out = out, .lines = lines};
  size_t copied = span.begin;
  FOR_EACH(edit, edits) {
    bool follows_comment = copied > edit->span.begin;
    if (!follows_comment) {
      size_t begin = past_line_comment(&splicer, edit, edit->span.begin);
      copy_text(&splicer, copied, begin);
      copied = begin > edit->span.end ? begin : edit->span.end;
    }
    if (edit->depth < 0) splicer.depth += edit->depth;
    write_edit(&splicer, edit);
    if (edit->depth > 0) splicer.depth += edit->depth;
  }
  copy_text(&splicer, copied, span.end);
}
