/* What a tile touches, which loads may run ahead, and the verifier of transformed trees. */
#include "analysis/footprints/footprint.h"
#include "analysis_cases.h"
#include "ir/verify.h"

/* Loads and stores of a tile of 4 by 1 points of the first two loops. */
static const char *describe_tile(const Subject *subject) {
  StmtList loops = {.items = subject->loops.items, .count = 2};
  Footprint tile = footprint_of(subject->analysis, loops.items[1]->body, loops, (int[]){4, 1});
  return arena_format(subject->arena, "%d, %d", tile.loads, tile.stores);
}

#define NEST(body) KERNELS(FOR_I FOR_J "{" body "}")

static const Case tile_cases[] = {
    {NEST("b[i * m + j] = a[i * m + j];"), "4, 4"},
    {NEST("b[i * m + j] += a[j];"), "5, 4"},
    {NEST("b[i * m + j] = a[(i - 1) * m + j] + a[i * m + j + m];"), "6, 4"},
    {NEST("int at = j + m * i; b[at] = a[at - m] + *(a + m + at);"), "6, 4"},
    {NEST("b[i * m + j] = c[i - 1][j] + c[i + 1][j];"), "6, 4"},
    {NEST("b[i * m + j] = a[i * m + j - 1] + a[i * m + j + 1];"), "8, 4"},
    {NEST("s = 0; for (k = -2; k <= 2; k++) s += a[(i + k) * m + j]; b[i * m + j] = s;"), "8, 4"},
    {NEST("double own[2] = {a[j], 1}; b[i * m + j] = own[i & 1];"), "1, 4"},
};

TABLE_TEST(tiles, tile_cases, describe_tile)

static const char *describe_lookahead(const Subject *subject) {
  VariableList nonzero = {0};
  AccessList loads = loads_ahead_of_stores(subject->analysis, subject->loops.items[0], 4, &nonzero);
  Writer text = {.arena = subject->arena};
  FOR_EACH(load, loads) write_text(&text, "%s;", describe_expr(subject->arena, load->expr));
  FOR_EACH(variable, nonzero) write_text(&text, " if %s", variable->name);
  return writer_text(&text);
}

static const Case lookahead_cases[] = {
    {KERNELS(FOR_I "a[i + 1] = a[i] * b[i];"), "b[i];"},
    {KERNELS(FOR_I "a[i + 3] = a[i];"), ""},
    {KERNELS(FOR_I "a[i + 9] = a[i];"), "a[i];"},
    {KERNELS(FOR_I "a[i * w] = s = s + a[i * w];"), "a[i * w]; if w"},
    {KERNELS(FOR_I "a[idx[i]] = a[i];"), "idx[i];"},
};

TABLE_TEST(lookahead, lookahead_cases, describe_lookahead)

static const char *fault_of(const Subject *subject) {
  const char *fault = tree_fault(subject->arena, subject->construct);
  return fault ? strchr(fault, ':') + 2 : "sound";
}

static const char *fault_after_swap(const Subject *subject) {
  Stmt **statements = subject->loops.items[0]->body->statements.items, *first = statements[0];
  statements[0] = statements[1], statements[1] = first;
  return fault_of(subject);
}

static const char *fault_after_repeat(const Subject *subject) {
  Stmt **statements = subject->loops.items[0]->body->statements.items;
  statements[1] = statements[0];
  return fault_of(subject);
}

START_TEST(verifier) {
  const char *code = KERNELS(FOR_I "{ double y = a[i]; b[i] = y; }");
  check_case(&(Case){code, "sound"}, fault_of, NULL);
  check_case(&(Case){code, "a variable is used outside its scope"}, fault_after_swap, NULL);
  check_case(&(Case){code, "a statement occurs twice"}, fault_after_repeat, NULL);
}
END_TEST

Suite *test_suite(void) {
  Suite *suite = suite_create("footprints");
  TCase *tests = tcase_create("all");
  tcase_add_loop_test(tests, tiles, 0, COUNT_OF(tile_cases));
  tcase_add_loop_test(tests, lookahead, 0, COUNT_OF(lookahead_cases));
  tcase_add_test(tests, verifier);
  suite_add_tcase(suite, tests);
  return suite;
}
