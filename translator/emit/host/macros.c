#include "emit/host/macros.h"

#include "emit/text/lexemes.h"
#include "support/strings.h"

#include <ctype.h>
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
  Arena scratch = {0}; /* The lexemes take many times the room of the text. */
  StringList names = macros_in(&scratch, macros, meaning);
  FOR_EACH(name, names) write_text(&out, "#pragma push_macro(\"%s\")\n#undef %s\n", name, name);
  write_bytes(&out, text, strlen(text));
  FOR_EACH(name, names) write_text(&out, "\n#pragma pop_macro(\"%s\")", name);
  arena_free(&scratch);
  return writer_text(&out);
}

/* The source, and the headers that it includes which are not the system's. */
static StringList user_files(Arena *arena, const TranslateOptions *options) {
  StringList paths = {0};
  Map seen = {0};
  LineCounter lines = {.text = options->preprocessed, .line = 1, .reads_markers = true};
  for (const char *at = lines.text; (at = strstr(at, "\n# ")); at++) {
    count_lines_to(&lines, (size_t)(strchrnul(at + 1, '\n') - lines.text));
    if (!lines.file || lines.is_system) continue;
    char *path = arena_allocate(arena, lines.file_length), *end = path;
    for (int i = 1; i < lines.file_length - 1; i++) *end++ = lines.file[i += lines.file[i] == '\\'];
    if (!map_get_text(&seen, path)) LIST_ADD(arena, paths, path);
    map_put_text(arena, &seen, path, path);
  }
  return paths;
}

/* Adds the names that a file's conditions test and that are not in `known`, to both. */
static void add_tested_names(Arena *arena, const char *path, Map *known, StringList *names) {
  Span span;
  const char *text = read_text(arena, path, &span);
  LexemeList lexemes = text ? scan_lexemes(arena, text, span) : (LexemeList){0};
  FOR_EACH(lexeme, lexemes) {
    LexemeList words = directive_words(arena, &lexeme);
    if (!words.count ||
        !(starts_with(words.items[0].text, "if") || starts_with(words.items[0].text, "elif")))
      continue;
    LexemeList next = lexeme_index + 1 < lexemes.count
                          ? directive_words(arena, &lexemes.items[lexeme_index + 1])
                          : (LexemeList){0};
    bool is_include_guard =
        next.count == 2 && lexeme_is(next, 0, "define") && lexeme_is(words, 1, next.items[1].text);
    for (int i = 1; i < words.count && !is_include_guard; i++) {
      const char *name = words.items[i].text;
      if (!isalpha((unsigned char)*name) || words.items[i].kind != LEXEME_WORD ||
          map_get_text(known, name))
        continue;
      map_put_text(arena, known, name, name);
      LIST_ADD(arena, *names, name);
    }
  }
}

void write_macro_guard(Writer *out, const TranslateOptions *options) {
  Arena *arena = out->arena;
  FOR_EACH(line, options->flag_definitions) write_line(out, "%s", line);
  Map known = {0};
  map_put_text(arena, &known, "defined", "");
  FOR_EACH(name, options->initial_macros) map_put_text(arena, &known, name, name);
  StringList paths = user_files(arena, options), names = {0};
  FOR_EACH(path, paths) add_tested_names(arena, path, &known, &names);
  if (!names.count) return;
  write_line(out, "#if defined %s", join_strings(arena, names, " || \\\n    defined "));
  write_line(out,
             "#error this file was translated with other -D flags: translate it again\n#endif");
}
