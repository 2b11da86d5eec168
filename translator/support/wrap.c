/* Each place where a line could break has a penalty, by how deep in brackets it lies and how
 * tightly its operator binds. The breaks with the least sum are found from the line's end back. */
#include "support/wrap.h"

#include "support/strings.h"

#include <ctype.h>

enum {
  STEP = 4, /* Of indentation, for each open bracket. */
  DEEPEST_MARGIN = LINE_WIDTH / 2,
  LINE_PENALTY = 50,
  BRACKET_PENALTY = 55, /* Times the square of the depth. */
  OPENING_PENALTY = 30, /* Between a bracket and its first item. */
  WORD_PENALTY = 200,   /* Within a declaration, say. */
  OVERFLOW_PENALTY = 10000
};

typedef struct {
  size_t end, start; /* Of the text before it, and after it. */
  size_t margin;
  long penalty; /* Its own, and then with that of the best way on from it, */
  int next;     /* which is to this break. */
} Break;

typedef LIST(Break) BreakList;

/* For the space after `word`. */
static long penalty_after(const char *word, size_t length) {
  static const char *const ranks[] = {
      "||",        "&& ? :", "= += -= *= /= %= &= |= ^= <<= >>=", "| ^ &", "== != < > <= >=",
      "+ - << >>", "* / %"};
  char text[4] = "";
  if (strchr(",;{", word[length - 1])) return 0;
  if (length < sizeof text) memcpy(text, word, length);
  for (int rank = 0; *text && rank < COUNT_OF(ranks); rank++)
    if (is_one_of(text, ranks[rank])) return 2 + 3L * rank;
  return word[length - 1] == ')' ? BRACKET_PENALTY : WORD_PENALTY;
}

/* The last byte of the literal or comment that starts at `at`, or `at` itself. */
static size_t skip_unbreakable(const char *line, size_t at, size_t length) {
  if (starts_with(line + at, "/*")) {
    for (at += 3; at < length && (line[at - 1] != '*' || line[at] != '/');) at++;
  } else if (line[at] == '"' || line[at] == '\'') {
    char quote = line[at];
    for (at++; at < length && line[at] != quote; at++) at += line[at] == '\\';
  }
  return at;
}

static BreakList find_breaks(Arena *arena, const char *line, size_t length, size_t margin,
                             bool is_comment) {
  BreakList breaks = {0};
  LIST_ADD(arena, breaks, (Break){0});
  size_t depth = 0, word = margin;
  for (size_t at = margin; at + 1 < length; at++) {
    if (!is_comment && (at = skip_unbreakable(line, at, length)) + 1 >= length) break;
    char here = line[at], before = at ? line[at - 1] : ' ';
    bool is_attached = isalnum((unsigned char)before) || strchr("_*>", before);
    if (strchr("([{", here) || (here == '<' && is_attached)) depth++;
    if (depth && (strchr(")]}", here) || (here == '>' && is_attached && line[word] != '>')))
      depth--;
    Break found = {at, at + 1, margin + STEP * (depth ? depth : 1),
                   BRACKET_PENALTY * (long)(depth * depth), 0};
    if (is_comment) found.margin = margin + strlen(" * ");
    if (found.margin > margin + DEEPEST_MARGIN / 2) found.margin = margin + DEEPEST_MARGIN / 2;
    if (here == ' ' && at > word && !(is_comment && starts_with(line + at, " */"))) {
      if (!is_comment || depth) found.penalty += penalty_after(line + word, at - word);
      if (line[at + 1] == '{' || line[at + 1] == '}') found.penalty += WORD_PENALTY;
      LIST_ADD(arena, breaks, found);
    } else if (strchr("([", here) && is_attached && !is_comment && !strchr(")]", line[at + 1])) {
      found.end++;
      found.penalty += here == '(' ? OPENING_PENALTY : WORD_PENALTY;
      LIST_ADD(arena, breaks, found);
    }
    if (here == ' ') word = at + 1;
  }
  LIST_ADD(arena, breaks, (Break){.end = length});
  return breaks;
}

static void choose_breaks(BreakList breaks) {
  for (int from = breaks.count - 2; from >= 0; from--) {
    Break *first = &breaks.items[from];
    long best = 0;
    for (int to = from + 1; to < breaks.count; to++) {
      long excess = (long)(first->margin + breaks.items[to].end - first->start) - LINE_WIDTH;
      if (excess > 0 && first->next) break;
      long penalty = breaks.items[to].penalty + (excess > 0 ? OVERFLOW_PENALTY + 100 * excess : 0);
      if (!first->next || penalty <= best) best = penalty, first->next = to;
    }
    first->penalty += best + LINE_PENALTY;
  }
}

static void write_broken(Writer *out, const char *line, size_t length) {
  size_t margin = strspn(line, " ");
  if (length <= LINE_WIDTH || line[margin] == '#' || margin > DEEPEST_MARGIN) {
    write_bytes(out, line, length);
    return;
  }
  bool is_comment =
      starts_with(line + margin, "/*") && skip_unbreakable(line, margin, length) + 1 == length;
  BreakList breaks = find_breaks(out->arena, line, length, margin, is_comment);
  choose_breaks(breaks);
  for (const Break *at = breaks.items; at->next; at = &breaks.items[at->next]) {
    const char *lead = arena_format(out->arena, "\n%*s", (int)at->margin, is_comment ? "* " : "");
    if (at != breaks.items) write_bytes(out, lead, strlen(lead));
    write_bytes(out, line + at->start, breaks.items[at->next].end - at->start);
  }
}

void write_wrapped(Writer *out, const char *code) {
  while (*code) {
    size_t length = strcspn(code, "\n");
    write_broken(out, code, length);
    code += length;
    if (*code) write_bytes(out, code++, 1);
  }
}
