#include "emit/host/expansion.h"

#include "support/strings.h"

typedef struct {
  Writer out;
  LexemeList lexemes;
  int next;
  int enclosed; /* In how many parentheses and initializers, where no line ends. */
} Printer;

static bool is_at_line_start(const Writer *out) {
  return !out->length || out->text[out->length - 1] == '\n';
}

static void end_line(Writer *out) {
  if (!is_at_line_start(out)) write_bytes(out, "\n", 1);
}

static void change_depth(Writer *out, int change) {
  out->depth = out->depth + change < 0 ? 0 : out->depth + change;
}

static void print_until(Printer *printer, int end) {
  Writer *out = &printer->out;
  LexemeList all = printer->lexemes;
  for (int i = printer->next; i < end; printer->next = ++i) {
    const Lexeme *lexeme = &all.items[i];
    const char *text = lexeme->text;
    bool is_directive = lexeme->kind == LEXEME_DIRECTIVE;
    bool opens = *text == '{' && !printer->enclosed && !lexeme_is(all, i - 1, "=");
    bool closes = *text == '}' && !printer->enclosed;
    if (closes || is_directive) end_line(out);
    if (closes) change_depth(out, -1);
    bool has_gap = i && !is_at_line_start(out) && lexeme[-1].span.end < lexeme->span.begin;
    write_text(out, "%s%s", has_gap ? " " : "", text);
    if (opens) change_depth(out, 1);
    if (!opens && strchr("({", *text)) printer->enclosed++;
    if (printer->enclosed && strchr(")}", *text)) printer->enclosed--;
    bool goes_on = i + 1 < all.count && is_one_of(lexeme[1].text, "else while ; ,");
    if (is_directive || opens || (closes && !goes_on) || (*text == ';' && !printer->enclosed))
      end_line(out);
  }
}

Edit expand_with_edits(Arena *arena, LexemeList written, LexemeList expanded, EditList edits) {
  Printer printer = {.out.arena = arena, .lexemes = expanded};
  Writer *out = &printer.out;
  int depth = 0;
  FOR_EACH(edit, edits) depth += edit->depth;
  change_depth(out, -depth); /* An edit that closes braces is written at the outer margin. */
  write_line(out, "/* Expanded from: %s */",
             comment_text(arena, join_lexemes(arena, written, 0, written.count)));
  FOR_EACH(edit, edits) {
    print_until(&printer, count_before(expanded, edit->span.begin));
    printer.next = count_before(expanded, edit->span.end);
    if (edit->is_word) {
      write_text(out, "%s%s ", is_at_line_start(out) ? "" : " ", edit->text);
      continue;
    }
    end_line(out);
    if (edit->depth < 0) change_depth(out, edit->depth);
    if (edit->comment) write_line(out, "/* %s */", comment_text(arena, edit->comment));
    write_text(out, "%s", edit->text);
    end_line(out);
    if (edit->depth > 0) change_depth(out, edit->depth);
  }
  print_until(&printer, expanded.count);
  end_line(out);
  return (Edit){.text = arena_string(arena, out->text, out->length - 1), .depth = depth};
}
