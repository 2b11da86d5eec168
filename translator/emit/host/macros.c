#include "emit/host/macros.h"

#include "emit/host/lexemes.h"
#include "support/writer.h"

#include <string.h>

StringList macros_in(Arena *arena, const Map *macros, const char *text) {
  LexemeList lexemes = scan_code(arena, text, (Span){0, strlen(text)});
  StringList names = {0};
  Map seen = {0};
  FOR_EACH(lexeme, lexemes) {
    /* OpenMP's clauses are expanded too. */
    LexemeList words = directive_words(arena, &lexeme);
    if (lexeme.kind != LEXEME_DIRECTIVE) words = (LexemeList){.items = &lexeme, .count = 1};
    FOR_EACH(word, words) {
      if (!map_get_text(macros, word.text) || map_get_text(&seen, word.text)) continue;
      map_put_text(arena, &seen, word.text, word.text);
      LIST_ADD(arena, names, word.text);
    }
  }
  return names;
}

const char *shielded_from_macros(Arena *arena, const Map *macros, const char *text,
                                 const char *meaning) {
  Writer out = {.arena = arena};
  StringList names = macros_in(arena, macros, meaning);
  FOR_EACH(name, names) write_text(&out, "#pragma push_macro(\"%s\")\n#undef %s\n", name, name);
  write_bytes(&out, text, strlen(text));
  FOR_EACH(name, names) write_text(&out, "\n#pragma pop_macro(\"%s\")", name);
  return writer_text(&out);
}
