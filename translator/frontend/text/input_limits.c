/* The limits are measured on tokens, before libclang sees the text: it recurses on nesting, and
 * takes quadratic time on a chain of operators or of else-ifs. */
#include "frontend/text/input_limits.h"

#include <ctype.h>
#include <string.h>

/* What has been seen inside one pair of brackets. */
typedef struct {
  bool is_list;  /* Each element of an initializer counts as a statement, so tables can be long. */
  int operators; /* Applied in a row to one operand or statement: p->a[i], -(int)x, if (a) if (b).
                  */
  int branches;  /* Links of an else-if chain, or labels on one statement. */
} Group;

typedef struct {
  const char *text;
  Group groups[DEEPEST_NESTING + 2];
  int depth, tokens;
  size_t previous;
} Meter;

static bool is_word_or_literal(char c) {
  return starts_word(c) || isdigit((unsigned char)c) || c == '"' || c == '\'';
}

static void count_chains(Meter *meter, size_t at) {
  const char *text = meter->text;
  Group *group = &meter->groups[meter->depth];
  char c = text[at], previous = text[meter->previous];
  bool is_else = token_is(text, at, "else"), ends_statement = previous == ';' || previous == '}';
  bool follows_operand = is_word_or_literal(previous) || previous == ')' || previous == ']';
  bool is_postfix = strchr("([.", c) || token_is(text, at, "->");
  if (ends_statement && !is_else) group->branches = 0;
  group->branches += is_else || token_is(text, at, "case");
  if (ends_statement || (follows_operand && !is_postfix && !is_word_or_literal(c)))
    group->operators = 0;
  group->operators += !is_word_or_literal(c) || token_is(text, at, "sizeof");
}

static void count_token(Meter *meter, size_t at) {
  char c = meter->text[at];
  bool is_in_list = meter->groups[meter->depth].is_list;
  count_chains(meter, at);
  meter->tokens = c == ';' || (c == ',' && is_in_list) ? 0 : meter->tokens + 1;
  if (strchr("([{", c))
    meter->groups[++meter->depth] =
        (Group){.is_list = c == '{' && (is_in_list || meter->text[meter->previous] == '=')};
  if (meter->depth && strchr(")]}", c)) meter->depth--;
  meter->previous = at;
}

static bool allows(const Source *source, size_t at, size_t count, int limit, const char *what) {
  if (count <= (size_t)limit) return true;
  report_error(source->unit->diagnostics, locate(source, at), "more than %d %s", limit, what);
  return false;
}

/* `text` is what the source has from `start` on. */
static bool is_text_within_limits(const Source *source, const char *text, size_t start) {
  Meter meter = {.text = text};
  for (size_t next = skip_blanks(text, 0); text[next]; next = next_token(text, next)) {
    const Group *group = &meter.groups[meter.depth];
    size_t at = start + next;
    count_token(&meter, next);
    if (!allows(source, at, meter.depth, DEEPEST_NESTING, "nested brackets") ||
        !allows(source, at, meter.tokens, MOST_STATEMENT_TOKENS, "tokens in one statement") ||
        !allows(source, at, group->branches, LONGEST_CHAIN, "else branches or labels in a row") ||
        !allows(source, at, group->operators, LONGEST_CHAIN,
                "operators or statement heads in a row"))
      return false;
  }
  return true;
}

bool is_within_limits(const Source *source) {
  const TranslateOptions *options = source->unit->options;
  size_t length = options->preprocessed_length;
  if (!allows(source, source->directives.items[0].begin, (length + (1 << 20) - 1) >> 20,
              MOST_SOURCE_MEBIBYTES, "MiB of preprocessed source"))
    return false;
  FOR_EACH(line, source->directives) {
    const char *text = arena_string(source->unit->arena, options->preprocessed + line.begin,
                                    line.end - line.begin);
    if (!is_text_within_limits(source, text, line.begin)) return false;
  }
  return is_text_within_limits(source, source->code, 0);
}
