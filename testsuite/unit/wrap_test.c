/* Where long lines of generated code are broken. */
#include "emit/text/wrap.h"
#include "unit.h"

/* 45 columns. */
#define NAME "a_name_that_takes_up_almost_half_of_the_width"

static const struct {
  const char *line, *wrapped;
} cases[] = {
    {"x = " NAME " + " NAME ";", "x = " NAME " + " NAME ";\n"},
    {"x = a[i + 1] * " NAME " + b[i + 1] * " NAME ";",
     "x = a[i + 1] * " NAME " +\n    b[i + 1] * " NAME ";\n"},
    {"f(" NAME ", g<1, 2>(" NAME ", p->q));", "f(" NAME ",\n  g<1, 2>(" NAME ", p->q));\n"},
    {"f(' ', '\"', \"" NAME " \\\", " NAME ", (" NAME "\", 1);",
     "f(' ', '\"',\n  \"" NAME " \\\", " NAME ", (" NAME "\",\n  1);\n"},
    {NAME "(" NAME ", g(1, 2), 3);", NAME "(\n    " NAME ", g(1, 2), 3);\n"},
    {"a[" NAME "] = " NAME " + b[i] + 1;", "a[" NAME "] =\n    " NAME " + b[i] + 1;\n"},
    {"if (" NAME ") return " NAME ";", "if (" NAME ")\n  return " NAME ";\n"},
    {"/* it's copy(" NAME ", b) copy(" NAME ", d) */",
     "/* it's copy(" NAME ", b)\n   copy(" NAME ", d) */\n"},
    {"#line 1 \"" NAME " " NAME " " NAME "\"", "#line 1 \"" NAME " " NAME " " NAME "\"\n"},
};

START_TEST(breaks) {
  Arena arena = {0};
  Writer out = {.arena = &arena};
  write_wrapped(&out, cases[_i].line);
  ck_assert_str_eq(writer_text(&out), cases[_i].wrapped);
  arena_free(&arena);
}
END_TEST

Suite *test_suite(void) {
  Suite *suite = suite_create("wrap");
  TCase *tests = tcase_create("all");
  tcase_add_loop_test(tests, breaks, 0, COUNT_OF(cases));
  suite_add_tcase(suite, tests);
  return suite;
}
