/* libFuzzer target: the input is what follows "#pragma acc " on one line.

   clang-16 -g -O1 -fsanitize=fuzzer,address,undefined -D_GNU_SOURCE -Itranslator \
     testsuite/fuzz/directive_fuzzer.c translator/ir/{describe,expr,type}.c \
     translator/frontend/{directive_parser,clause_selection,grammar,tokens}.c \
     $(find translator/support -name '*.c') -o directive_fuzzer
   ./directive_fuzzer -max_total_time=1200 */
#include "frontend/directives/directive_parser.h"

#include <stdlib.h>
#include <string.h>

/* Whatever the parser passes on to the C parser must lie where it says, in the line. */
static void check_operands(Arena *arena, ParsedDirective *parsed, const char *line) {
  OperandList operands = directive_operands(arena, parsed);
  FOR_EACH(value, operands) {
    size_t offset = (size_t)map_get(&parsed->offsets, value->text);
    const char *written = offset ? line + offset : "1";
    if (!*value->text || strncmp(written, value->text, strlen(value->text)) != 0) abort();
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static FILE *sink;
  if (!sink) sink = fopen("/dev/null", "w");
  Arena arena = {0};
  char *line =
      arena_format(&arena, "#pragma acc %s", arena_string(&arena, (const char *)data, size));
  line[strcspn(line, "\n")] = 0;
  TranslateOptions options = {.backend = (Backend)(size % (BACKEND_EMU + 1))};
  Diagnostics diagnostics = {.arena = &arena, .stream = sink};
  Unit unit = {.arena = &arena, .options = &options, .diagnostics = &diagnostics};
  ParsedDirective *parsed = parse_directive(&unit, line, (Location){.file = "", .column = 1});
  if (parsed) check_operands(&arena, parsed, line);
  if ((!parsed || parsed->has_errors) && !diagnostics.error_count) abort();
  arena_free(&arena);
  return 0;
}
