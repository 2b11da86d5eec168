/* No clause is silently ignored: on every directive that the grammar allows it on, it changes the
 * generated code, causes an error, or is listed here as having no need to. A new ClauseKind fails
 * until it has a row. */
#include "unit.h"

#include "frontend/directives/grammar.h"
#include "support/writer.h"
#include "translate.h"

#include <string.h>

/* The cache directive's list has no name of its own. */
static const char *const clauses[CLAUSE_KIND_COUNT] = {
    [CLAUSE_COPY] = "copy(p[0:9])",
    [CLAUSE_COPYIN] = "copyin(p[0:9])",
    [CLAUSE_COPYOUT] = "copyout(p[0:9])",
    [CLAUSE_CREATE] = "create(p[0:9])",
    [CLAUSE_NO_CREATE] = "no_create(p[0:9])",
    [CLAUSE_PRESENT] = "present(p[0:9])",
    [CLAUSE_DEVICEPTR] = "deviceptr(p)",
    [CLAUSE_ATTACH] = "attach(p)",
    [CLAUSE_DETACH] = "detach(p)",
    [CLAUSE_DELETE] = "delete(p[0:9])",
    [CLAUSE_DEVICE_RESIDENT] = "device_resident(global)",
    [CLAUSE_LINK] = "link(global)",
    [CLAUSE_USE_DEVICE] = "use_device(p)",
    [CLAUSE_UPDATE_SELF] = "self(p[0:9])",
    [CLAUSE_UPDATE_DEVICE] = "device(p[0:9])",
    [CLAUSE_CACHE] = "",
    [CLAUSE_PRIVATE] = "private(global)",
    [CLAUSE_FIRSTPRIVATE] = "firstprivate(global)",
    [CLAUSE_REDUCTION] = "reduction(+:global)",
    [CLAUSE_DEFAULT_NONE] = "default(none)",
    [CLAUSE_DEFAULT_PRESENT] = "default(present)",
    [CLAUSE_IF] = "if(n)",
    [CLAUSE_SELF] = "self(n)",
    [CLAUSE_IF_PRESENT] = "if_present",
    [CLAUSE_FINALIZE] = "finalize",
    [CLAUSE_ASYNC] = "async(n)",
    [CLAUSE_WAIT] = "wait(n)",
    [CLAUSE_NUM_GANGS] = "num_gangs(7)",
    [CLAUSE_NUM_WORKERS] = "num_workers(n)",
    [CLAUSE_VECTOR_LENGTH] = "vector_length(1)",
    [CLAUSE_GANG] = "gang",
    [CLAUSE_WORKER] = "worker",
    [CLAUSE_VECTOR] = "vector",
    [CLAUSE_SEQ] = "seq",
    [CLAUSE_AUTO] = "auto",
    [CLAUSE_INDEPENDENT] = "independent",
    [CLAUSE_COLLAPSE] = "collapse(2)",
    [CLAUSE_TILE] = "tile(4, 4)",
    [CLAUSE_DEVICE_TYPE] = "device_type(nvidia)",
    [CLAUSE_DEVICE_NUM] = "device_num(n)",
    [CLAUSE_DEFAULT_ASYNC] = "default_async(n)",
    [CLAUSE_BIND] = "bind(\"other\")",
    [CLAUSE_NOHOST] = "nohost",
    [CLAUSE_READ] = "read",
    [CLAUSE_WRITE] = "write",
    [CLAUSE_UPDATE] = "update",
    [CLAUSE_CAPTURE] = "capture",
};

/* Hints, and clauses that say what would be done here anyway. */
static bool needs_no_effect(const DirectiveRule *directive, const ClauseRule *clause) {
  KindSet hints = ONLY(CLAUSE_VECTOR_LENGTH) | ONLY(CLAUSE_NOHOST) | ONLY(CLAUSE_UPDATE);
  if (directive->is_combined) hints |= LEVEL_CLAUSES;
  if (directive->kind == DIRECTIVE_PARALLEL) hints |= ONLY(CLAUSE_INDEPENDENT);
  if (directive->kind == DIRECTIVE_KERNELS)
    hints |= ONLY(CLAUSE_NUM_GANGS) | ONLY(CLAUSE_AUTO) | ONLY(CLAUSE_COLLAPSE) | ONLY(CLAUSE_TILE);
  if (directive->kind == DIRECTIVE_ROUTINE) hints |= ONLY(CLAUSE_SEQ);
  if (directive->kind == DIRECTIVE_ATOMIC) hints |= ONLY(CLAUSE_IF);
  if (directive->kind == DIRECTIVE_SERIAL)
    hints |= ONLY(CLAUSE_SEQ) | ONLY(CLAUSE_AUTO) | ONLY(CLAUSE_INDEPENDENT) |
             ONLY(CLAUSE_COLLAPSE) | ONLY(CLAUSE_TILE);
  return hints & ONLY(clause->kind) || clause->shape == SHAPE_DEVICE_FILTER;
}

static const char prelude[] = "int global[9];\n"
                              "int callee(int i) { return i; }\n"
                              "void f(int n, int *p) {\n";

#define NEST                                                                                       \
  "for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) p[i * j] = global[j] = callee(j);"
#define REGION "#pragma acc parallel loop\n" NEST

/* Each is in a function, and has %s where the clause goes. */
static const struct {
  const char *name, *code;
} directives[] = {
    {"parallel", "%s\n{\n#pragma acc loop\n" NEST "}"},
    {"serial", "%s\n" NEST},
    {"kernels", "%s\n{\n#pragma acc loop independent\n" NEST "}"},
    {"parallel loop", "%s\n" NEST},
    {"serial loop", "%s\n" NEST},
    {"kernels loop",
     "%s\nfor (int i = 0; i < n; i++) for (int j = 0; j < n; j++) p[n * i + j] = global[j];"},
    {"data", "copy(n) %s\n" REGION},
    {"host_data", "use_device(global) %s\ncallee(*p + *global);"},
    {"atomic", "%s\n*p += n;"},
    {"enter data", "copyin(n) %s"},
    {"exit data", "copyout(n) %s"},
    {"update", "self(n) %s"},
    {"wait", "%s"},
    {"init", "%s"},
    {"shutdown", "%s"},
    {"set", "device_num(0) %s"},
    {"declare", "copyin(n) %s\n" REGION},
    {"routine", "(callee) %s\n" REGION},
};

enum { HASH_DIGITS = 8 };

/* Without the quoted directives and the hash of them. Null after an error. */
static const char *generated_code(Arena *arena, int directive, const char *clause) {
  const char *rest = arena_format(arena, directives[directive].code, clause);
  const char *source =
      arena_format(arena, "%s#pragma acc %s %s\n}\n", prelude, directives[directive].name, rest);
  TranslateOptions options = {.source_path = "absent.c",
                              .preprocessed = source,
                              .preprocessed_length = strlen(source),
                              .diagnostics = tmpfile()};
  Translation translation;
  bool is_translated = translate(arena, &options, &translation);
  fclose(options.diagnostics);
  if (!is_translated) return NULL;
  char *text = arena_format(arena, "%s%s", translation.host_text, translation.device_text);
  for (char *at = text; (at = strchr(at, '_')); at++)
    if (strspn(at + 1, "0123456789abcdef") == HASH_DIGITS) memset(at + 1, '0', HASH_DIGITS);
  Writer code = {.arena = arena};
  for (char *line; (line = strsep(&text, "\n"));)
    if (!strstr(line, "pragma acc")) write_line(&code, "%s", line);
  return writer_text(&code);
}

START_TEST(every_clause_has_an_effect) {
  Arena arena = {0};
  const DirectiveRule *directive = find_directive_rule(directives[_i].name);
  const char *plain = generated_code(&arena, _i, "");
  ck_assert_ptr_nonnull(plain);
  ck_assert_msg(!strcmp(plain, generated_code(&arena, _i, ",")), "the text alone changes the code");
  for (ClauseKind kind = 0; kind < CLAUSE_KIND_COUNT; kind++) {
    const char *text = clauses[kind];
    ck_assert_msg(text, "clause kind %d has no row", kind);
    const ClauseRule *rule = find_clause_rule(arena_string(&arena, text, strcspn(text, "(")),
                                              directive_parts(directive));
    if (!rule || needs_no_effect(directive, rule)) continue;
    const char *code = generated_code(&arena, _i, text);
    ck_assert_msg(!code || strcmp(code, plain) != 0, "'%s' ignores %s", directive->name, text);
  }
  arena_free(&arena);
}
END_TEST

Suite *test_suite(void) {
  Suite *suite = suite_create("clause effects");
  TCase *cases = tcase_create("directives");
  tcase_add_loop_test(cases, every_clause_has_an_effect, 0, COUNT_OF(directives));
  suite_add_tcase(suite, cases);
  return suite;
}
