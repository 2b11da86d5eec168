/* Rewrites the name of an array that has become a pointer, where sizeof, typeof or & could tell. */
#include "emit/host/site.h"

#include <string.h>

static bool is_whole_array(LexemeList code, int index, const char *name) {
  static const char *const operators[] = {"&", "sizeof", "typeof", "__typeof__", "__typeof"};
  if (!lexeme_is(code, index, name)) return false;
  int before = index - 1, after = index + 1;
  while (lexeme_is(code, before, "(") && lexeme_is(code, after, ")")) before--, after++;
  for (int i = 0; i < COUNT_OF(operators); i++)
    if (lexeme_is(code, before, operators[i])) return !lexeme_is(code, after, "[");
  return false;
}

static bool declares_name(Site *site, const char *name) {
  const Usage *usage = usage_of(site->host->program->analysis, site->stmt->body);
  FOR_EACH(use, usage->uses) {
    if (use->is_declared_here && !strcmp(use->variable->name, name)) return true;
  }
  return false;
}

void redirect_whole_array(Site *site, ShadowedArray array) {
  LexemeList code = code_in(site->host, site->stmt->span);
  bool is_ambiguous = declares_name(site, array.name);
  if (!is_ambiguous) LIST_ADD(site->arena, site->host->shadowed_arrays, array);
  FOR_EACH(lexeme, code) {
    if (!is_whole_array(code, lexeme_index, array.name)) continue;
    replace_span(site->host, lexeme.span, array.whole)->is_word = true;
    if (is_ambiguous)
      report_error(site->host->diagnostics, site->stmt->location,
                   "another variable named '%s' is declared in here; rename one of them",
                   array.name);
  }
}

const char *with_whole_arrays(const Host *host, const char *text, int count) {
  if (!count) return text;
  Writer out = {.arena = host->arena};
  LexemeList code = scan_lexemes(host->arena, text, (Span){0, strlen(text)});
  size_t copied = 0;
  FOR_EACH(lexeme, code) {
    const ShadowedArray *arrays = host->shadowed_arrays.items;
    int found = count - 1;
    while (found >= 0 && !is_whole_array(code, lexeme_index, arrays[found].name)) found--;
    if (found < 0) continue;
    write_text(&out, "%.*s%s", (int)(lexeme.span.begin - copied), text + copied,
               arrays[found].whole);
    copied = lexeme.span.end;
  }
  write_text(&out, "%s", text + copied);
  return writer_text(&out);
}
