/* The directive parser alone, on lines of text. */
#include "unit.h"

#include "frontend/directives/directive_parser.h"

#include <stdlib.h>
#include <string.h>

static Arena arena;
static char *messages;

static Directive *parse_for(Backend backend, const char *text) {
  size_t length = 0;
  free(messages);
  FILE *stream = open_memstream(&messages, &length);
  TranslateOptions options = {.backend = backend};
  Diagnostics diagnostics = {.arena = &arena, .stream = stream};
  Unit unit = {.arena = &arena, .options = &options, .diagnostics = &diagnostics};
  ParsedDirective *parsed = parse_directive(&unit, arena_format(&arena, "#pragma acc %s", text),
                                            (Location){"absent.c", 1, 1, 0});
  fclose(stream);
  return parsed ? parsed->directive : NULL;
}

static Clause *clause_of(const char *text, ClauseKind kind) {
  Clause *clause = find_clause(parse_for(BACKEND_CUDA, text), kind);
  ck_assert_str_eq(messages, "");
  ck_assert_ptr_nonnull(clause);
  return clause;
}

static const char *or_empty(const char *text) { return text ? text : ""; }

static const struct {
  const char *text;
  ClauseKind kind;
  const char *parts;
} items[] = {
    {"data copy(a)", CLAUSE_COPY, "a"},
    {"data pcopyin(p->v[0:n][:m])", CLAUSE_COPYIN, "p->v|0|n||m"},
    {"data present_or_create(a[c ? 1 : 2 : b[0]])", CLAUSE_CREATE, "a|c ? 1 : 2|b[0]"},
    {"update host(s[i].v[2:])", CLAUSE_UPDATE_SELF, "s[i].v|2|"},
    {"update device(a[i][j])", CLAUSE_UPDATE_DEVICE, "a[i]|j|1"},
    {"loop reduction(+:a[i][0:4])", CLAUSE_REDUCTION, "a|i|1|0|4"},
    {"enter data attach(rows[i])", CLAUSE_ATTACH, "rows[i]"},
    {"parallel deviceptr(p[0:n])", CLAUSE_DEVICEPTR, "p"},
    {"cache(readonly: a[i - 1:3],)", CLAUSE_CACHE, "a|i - 1|3"},
    {"kernels, copyout(zero: (*p)[f(1, 2):1]),;", CLAUSE_COPYOUT, "(*p)|f(1, 2)|1"},
};

START_TEST(splits_items_into_base_and_bounds) {
  const DataItem *item = clause_of(items[_i].text, items[_i].kind)->items.items[0];
  const char *parts = item->base.text;
  FOR_EACH(bounds, item->bounds)
    parts = arena_format(&arena, "%s|%s|%s", parts, or_empty(bounds.start.text),
                         or_empty(bounds.length.text));
  ck_assert_str_eq(parts, items[_i].parts);
}
END_TEST

START_TEST(reads_modifiers) {
  ck_assert(clause_of("data create(zero: a)", CLAUSE_CREATE)->modifiers == MODIFIER_ZERO);
  ck_assert(!clause_of("data create(zero)", CLAUSE_CREATE)->modifiers);
  ck_assert(clause_of("loop collapse(force: 2)", CLAUSE_COLLAPSE)->modifiers == MODIFIER_FORCE);
  ck_assert_int_eq(clause_of("loop reduction(-: s)", CLAUSE_REDUCTION)->reduction, OP_ADD);
  const Clause *gang = clause_of("loop gang(static: *, num: n + 1, dim: 2)", CLAUSE_GANG);
  ck_assert_str_eq(gang->static_chunk.text, "*");
  ck_assert_str_eq(gang->values.items[0].text, "n + 1");
  const Clause *wait = clause_of("wait(devnum: d : queues: 1, q) async", CLAUSE_WAIT);
  ck_assert_str_eq(wait->device_number.text, "d");
  ck_assert_int_eq(wait->values.count, 2);
}
END_TEST

START_TEST(keeps_the_clauses_of_the_target) {
  const char *text = "parallel vector_length(1) dtype(*) vector_length(2) "
                     "device_type(radeon) vector_length(3) device_type(host, multicore) async";
  const char *lengths[] = {
      [BACKEND_CUDA] = "2", [BACKEND_HIP] = "3", [BACKEND_MULTICORE] = "1", [BACKEND_EMU] = "2"};
  const Directive *directive = parse_for((Backend)_i, text);
  ck_assert_str_eq(find_clause(directive, CLAUSE_VECTOR_LENGTH)->values.items[0].text, lengths[_i]);
  ck_assert_int_eq(directive->clauses.count, _i == BACKEND_MULTICORE ? 2 : 1);
  directive = parse_for((Backend)_i, "loop seq device_type(nvidia) vector");
  ck_assert_int_eq(directive->clauses.count, 1);
  ck_assert_int_eq(named_levels(directive) == LEVEL_VECTOR,
                   _i == BACKEND_CUDA || _i == BACKEND_EMU);
}
END_TEST

static const char *const errors[][2] = {
    {"paralel loop", "1:13: error: unknown directive 'paralel'; did you mean 'parallel'?"},
    {"enter dta copyin(a)", "did you mean 'enter data'?"},
    {"parallel lop", "did you mean 'parallel loop'?"},
    {"loop vectro", "did you mean 'vector'?"},
    {"", "expected a directive"},
    {"loop copy(a)", "'copy' is not allowed on 'loop'"},
    {"data copy(a[0:n]", "'(' is never closed"},
    {"data copy(a[0:n)]", "unmatched ')'"},
    {"data copy()", "expected a variable"},
    {"data copy", "'copy' needs arguments"},
    {"data copy(zero: a)", "'copy' has no modifier 'zero'"},
    {"data copy(a[0:n:2])", "expected ']' before ':'"},
    {"data copy(s[0:n].x)", "a member cannot be taken from the section 's[0:n]'"},
    {"data bad(a) worse(b)", "unknown clause 'worse'"},
    {"loop seq(1)", "'seq' takes no arguments"},
    {"routine gang seq", "'seq' cannot be combined with 'gang'"},
    {"data copyin(always, alwaysout: a)", "'copyin' has no modifier 'alwaysout'"},
    {"data copy(always, always: a)", "'always' may appear only once"},
    {"enter data create(capture: a)", "'capture' is not allowed on 'enter data'"},
    {"loop auto independent", "'independent' cannot be combined with 'auto'"},
    {"routine gang vector", "'vector' cannot be combined with 'gang'"},
    {"atomic read write", "'write' cannot be combined with 'read'"},
    {"parallel if(a) if(b)", "'if' may appear only once"},
    {"parallel default(shared)", "expected 'none' or 'present'"},
    {"parallel num_gangs(1, 2, 3, 4)", "at most three dimensions"},
    {"parallel device_type(nvidia) copy(a)", "must come before the first 'device_type'"},
    {"set device_type(quantum)", "not 'quantum'"},
    {"exit data async", "needs a clause: 'copyout', 'detach' or 'delete'"},
};

START_TEST(reports_errors) {
  parse_for(BACKEND_CUDA, errors[_i][0]);
  ck_assert_msg(strstr(messages, errors[_i][1]), "%s gave: %s", errors[_i][0], messages);
}
END_TEST

Suite *test_suite(void) {
  Suite *suite = suite_create("directive parser");
  TCase *cases = tcase_create("lines");
  tcase_add_loop_test(cases, splits_items_into_base_and_bounds, 0, COUNT_OF(items));
  tcase_add_test(cases, reads_modifiers);
  tcase_add_loop_test(cases, keeps_the_clauses_of_the_target, 0, BACKEND_EMU + 1);
  tcase_add_loop_test(cases, reports_errors, 0, COUNT_OF(errors));
  suite_add_tcase(suite, cases);
  return suite;
}
