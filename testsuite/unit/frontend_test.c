/* The front end on small sources, judged by its messages and by the dump of its IR. */
#include "unit.h"

#include "frontend/frontend.h"
#include "ir/dump.h"
#include "ir/walk.h"
#include "support/writer.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static Arena arena;
static TranslateOptions options;
static Diagnostics diagnostics;
static Unit unit;

static void *read_on_thread(void *unused) {
  read_unit(&unit);
  return unused;
}

/* The messages, or without errors the dump. Like the driver, it gives the parser a large stack. */
static const char *read_source(const char *source) {
  char *output = NULL;
  size_t length = 0;
  options = (TranslateOptions){
      .source_path = "absent.c", .preprocessed = source, .preprocessed_length = strlen(source)};
  diagnostics = (Diagnostics){.arena = &arena, .stream = open_memstream(&output, &length)};
  unit = (Unit){.arena = &arena, .options = &options, .diagnostics = &diagnostics};
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 1 << 28);
  ck_assert_int_eq(pthread_create(&thread, &attributes, read_on_thread, NULL), 0);
  pthread_join(thread, NULL);
  pthread_attr_destroy(&attributes);
  if (!diagnostics.error_count && strlen(source) < 1 << 14) dump_unit(&unit, diagnostics.stream);
  fclose(diagnostics.stream);
  const char *text = arena_string(&arena, output, length);
  free(output);
  return text;
}

/* The code is the body of a function, starts on line 1, and has `@` for "#pragma acc ". */
static const char *read_body(const char *code) {
  Writer source = {.arena = &arena};
  write_line(&source, "struct s { int a; struct { int b; union { float c; int d; }; }; unsigned f "
                      ": 3, : 2; char n[3]; };");
  write_line(
      &source,
      "float sqrtf(float); double sqrt(double); long double sqrtl(long double); int next(void);");
  write_line(&source,
             "void f(int n, int m, double x, double *p, double g[n][m], struct s s, int w[8]) {");
  write_line(&source, "#pragma acc wait\n# 1 \"absent.c\"");
  for (; *code; code++)
    *code == '@' ? write_text(&source, "#pragma acc ") : write_bytes(&source, code, 1);
  write_line(&source, "\n}");
  return read_source(writer_text(&source));
}

static void assert_holds(const char *output, const char *part) {
  ck_assert_msg(strstr(output, part), "wanted: %s\ngot: %.2000s", part, output);
}

static const char *const bodies[][2] = {
    /* Expressions */
    {"x = n+++m - -1.5f;", "(= x (double (- (float (+ (post++ n) m)) (- 1.5f))))"},
    {"x = 2[p];", "(= x ([] p 2))"},
    {"s.f <<= 2L;", "(<<= (.f s) (int 2L))"},
    {"n = s.d;", "(.d (.anonymous_1 (.anonymous_1 s)))"},
    {"n = (n + 1) ?: m;", "(?: (= first (+ n 1)) first m)"},
    {"enum { E = -3 }; n = E + 'a' + L'b' + sizeof w;", "(+ (+ -3 'a') 98)) 8)"},
    {"n = _Generic(x, int: 1, double: _Generic(n, long: 2, default: 3));", "(= n 3)"},
    {"x = __builtin_tgmath(sqrtf, sqrt, sqrtl, (2.f));", "(call sqrtf 2.f)"},
    {"x = __builtin_tgmath(sqrtf, sqrt, sqrtl, (n));", "(call sqrt (double n))"},
    {"x = __imag__ (2.0i);", "(__imag__ 2.0*i)"},
    {"n = __func__[0];", "\"f\""},
    {"{ __label__ l; l:; } { __label__ l; goto l; l:; }", "goto l_2\n    1: label l_2"},
    /* Initializers */
    {"struct s t = {1, 2, .d = 4, 5, \"abc\"};",
     "({} 1 ({} 2 ({.d} 4)) (unsigned int 5) ({} 97 98 99))"},
    {"int t[][2] = {1, [2] = {3}, 4, [0][1] = 5};", "int[4][2] ({} ({} 1 5) _ ({} 3) ({} 4))"},
    {"int t[] = {[1 ... 2] = n, 7};", "({} _ n n 7)"},
    {"struct s t[2] = {s, 1};", "({} s ({} 1))"},
    {"switch (n) { case 1: int k = 2; default: }", "declare k: int 2"},
    /* Variable-length arrays */
    {"x = (g + 1)[0][n];", "([] (double * ([] (+ g 1) 0)) n)"},
    {"n = sizeof *g;", "(* (unsigned long g_dim1) 8)"},
    {"typedef int row[n]; row t[m]; __typeof__(t) *q;", "declare q: int[t_dim0][row_dim0] *"},
    {"n = sizeof(float[m][2]);", "(* (unsigned long cast_dim1) 8)"},
    {"const int k = 3; int t[k];", "declare t: int[3]"},
    {"x = n ? ((double (*)[m])p)[1][1] : 0;", "declare cast_dim1: long (long m)"},
    {"n = w && sizeof(char[*w]);", "(, (= cast_dim1 (long (* w)))"},
    /* Loop forms */
    {"for (n = 9; 2 < n; n = n - m);", "count n from 9 while > 2 by (- (long m))"},
    {"for (unsigned i = 9; i != 0; i += -1);", "while != (unsigned int 0) by -1"},
    {"for (int i = 0; i < s.a; i++) s.n[i] = 0;", "count i"},
    {"for (int i = 0; i < s.a; i++) s.a = 0;", "1: for"},
    {"for (int i = 0; i < n; i++) i++;", "1: for"},
    {"for (int i = 0; i < next(); i++);", "1: for"},
    {"for (unsigned i = 5; i < 6; i--);", "1: for"},
    {"for (unsigned i = 9; i != 0; i += -1u);", "by -1"},
    {"for (unsigned i = 0; i < 9; i += 3000000000u);", "by 3000000000"},
    /* Atomic forms */
    {"@atomic\nn = n - m + 2;", "n -= (- m 2)"},
    {"@atomic\nx = 1 / x;", "x reversed /= (double 1)"},
    {"@atomic read\nx = n;", "n, old value to x"},
    {"@atomic capture\nm = x++;", "x += (double 1), old value to m"},
    {"@atomic capture\n{ n *= 2; m = n; }", "n *= 2, new value to m"},
    {"@atomic capture\n{ m = n; n = 7; }", "n = 7, old value to m"},
    {"@atomic capture\nm = w[m]++;", "([] w m) += 1, old value to m"},
    /* Directives */
    {"if (n)\n@data copy(w[2:])\n@kernels\n@loop\n#pragma unroll\nfor (;;) break;\nelse n = 1;",
     "else 7: evaluate"},
    {"@data copy(w[2:])\n;", "copy(w [2:(8) - (2)])"},
    {"@parallel loop reduction(+:x) async\n{ for (int i = 0; i < n; i++); }",
     "acc parallel loop async\n"},
    {"@kernels loop gang vector\nfor (;;)\n@loop gang vector\nfor (;;);",
     "4: acc loop gang vector"},
    {"@routine(sqrt) seq bind(\"fast\")",
     "function sqrt(argument_1: double): double, bound to fast"},
    {"@routine vector\nint h(void);", "function h(): int, acc routine vector"},
    {"@loop gang\nfor (n = 0; n < m; n++);", "1:1: warning: 'loop' has no effect here"},
    {"@data default(none)\n@data default(present)\n@data\n@serial\n;", "acc serial default\n"},
    /* Host code that libclang rejects keeps its variables. */
    {"x = 1.0df + m;", "invalid suffix 'df' on floating constant)> x m)"},
    {"int k = m + 1.0df;", "invalid suffix 'df' on floating constant)> k m)"},
    {"enum { E = (int)2.0df, F }; n = F;", "(= n (unsupported"},
    {"struct t { _Decimal64 d; }; struct { struct t *t; int k; } u; int k = sizeof(struct "
     "t);\n@serial\nu.k = k;",
     "(= (.k u) k)"},
    /* Errors */
    {"@serial\nn = absent;", "2:5: error: use of undeclared identifier 'absent'"},
    {"real *q;\n@update self(q[0:n])", "1:1: error: use of undeclared identifier 'real'"},
    {"@kernels private(n, w[0:8])\n;", "'w[0:8]' cannot be private to 'kernels'"},
    {"@data\nint k;", "1:1: error: 'data' must be followed by a statement"},
    {"@data copy(p[0:x])\n;", "1:27: error: the length of a section must be an integer"},
    {"@data copy(n + 1)\n;", "'n + 1' is not a variable"},
    {"@data copy(p[0:1][1:1])\n;", "has more dimensions"},
    {"@data deviceptr(n)\n;", "'n' must be a pointer"},
    {"@serial reduction(^:x)\n;", "'double', which '^' cannot reduce"},
    {"@serial private(s.a)\n;", "'s.a' cannot be in a 'private' clause"},
    {"@loop collapse(n)\nfor (;;);", "must be a constant"},
    {"@parallel loop\nfor (int i = 1; i < n; i *= 2);", "2:1: error: 'parallel loop' cannot count"},
    {"int a[9];\n@parallel loop\nfor (int i = 0; i < *(n + a); i++) n++;", "its body changes 'n'"},
    {"int a[9];\n@parallel loop\nfor (int *q = a; q < &a[n]; q++) n++;", "its body changes 'n'"},
    {"int a[9];\n@parallel loop\nfor (int i = 0; i < *(a + 1); i++) a[i]++;",
     "its body changes 'a'"},
    {"@loop tile(2, *)\nfor (int i = 0; i < n; i++);", "'tile' covers 2 nested loops"},
    {"@loop collapse(2)\nfor (int i = 0; i < n; i++) { x++; for (int j = 0; j < m; j++); }",
     "2:31: error: no statement may come between"},
    {"@parallel loop worker\nfor (int i = 0; i < n; i++)\n@loop worker\nfor (int j = 0; j < m; "
     "j++);",
     "3:1: error: a worker loop cannot be inside"},
    {"@serial\n{\n@update self(n)\n}", "3:1: error: 'update' cannot be inside"},
    {"if (n)\n@wait\n;", "2:1: error: 'wait' is not a statement"},
    {"@data\nreturn;", "2:1: error: 'return' cannot leave"},
    {"goto in;\n@data\n{ in:; }", "1:1: error: 'goto' cannot enter"},
    {"for (;;)\n@data\ncontinue;", "'continue' cannot leave"},
    {"switch (n) {\n@data\n{ case 1:; } }", "a switch cannot jump into"},
    {"@atomic\nn = n * 2 + 1;", "2:1: error: 'atomic update' needs"},
    {"@atomic capture\n{ m = n; n = n * n + 1; }", "must not read 'n'"},
    {"@atomic capture\n{ m = n; n = m + 1; }", "must not read 'm'"},
    {"@atomic capture\n{ m = w[m]; w[m]++; }", "must not read 'm'"},
    {"@atomic capture\n{ w[n] = n; n++; }", "must not read 'n'"},
    {"typedef _Decimal64 t;\n@serial\nn = sizeof(t);",
     "3:12: error: 't' depends on code that libclang"},
    {"typedef char t[(int)8.df]; struct { t a; int b; } *u;\n@serial\nn = u->b;", "'b' depends on"},
    {"struct t { _Decimal64 d; }; enum { E = sizeof(struct t) }; const int k = E;\n@serial\nn = k;",
     "'k' depends on"},
    {"struct { int v; } __attribute__((scalar_storage_order(\"big-endian\"))) u;\n@serial\nn = "
     "u.v;",
     "'scalar_storage_order'"},
    {"@parallel loop private(p[0:2]) reduction(+:p[0:1])\nfor (n = 0; n < m; n++);",
     "'p[0:1]' is already in a 'private' clause"},
    {"@serial reduction(max:x) reduction(+:x)\n;", "'x' is already in a 'reduction' clause"},
    {"@serial private(x) firstprivate(x)\n;", "'x' is already in a 'private' clause"},
    {"@routine(next) bind(\"a\")\n@routine(next) bind(\"b\")", "'next' is already bound to 'a'"},
    {"@parallel loop gang seq num_gangs(2)\nfor (n = 0; n < m; n++);",
     "'seq' cannot be combined with 'gang'"},
};

START_TEST(lowers_and_checks) { assert_holds(read_body(bodies[_i][0]), bodies[_i][1]); }
END_TEST

START_TEST(lowers_only_what_the_device_reaches) {
  const char *dump =
      read_source("int k(a) float a; { return a; }\nint unused(void) { return absent; }\n"
                  "inline int h(void) { return k(1.0); }\n"
                  "void f(void) {\n#pragma acc serial\nh();\nunused(); }\n");
  assert_holds(dump, "(call k (float 1.0))");
  ck_assert_int_eq(unit.functions.count, 3);
  ck_assert(unit.functions.items[0]->is_external && !unit.functions.items[1]->is_external);
}
END_TEST

START_TEST(maps_places_to_the_source) {
  const char *source = "# 7 \"a \\\"b\\\\\\303\\251.c\"\nvoid f(int n, int a[n][n]) {\n"
                       "#pragma acc data copy(a)\n  if (n) n = _Generic(n, int: 1) ; /*\xe9*/ }\n";
  read_source(source);
  const Function *function = unit.functions.items[0];
  const Stmt *data = find_statements(&arena, function->body, STMT_CONSTRUCT).items[0];
  ck_assert_str_eq(data->location.file, "a \"b\\\303\251.c");
  ck_assert_int_eq(data->body->location.line, 9);
  ck_assert_str_eq(
      arena_string(&arena, source + data->span.begin, data->span.end - data->span.begin),
      "#pragma acc data copy(a)\n  if (n) n = _Generic(n, int: 1) ;");
  ck_assert_str_eq(function->parameters.items[1]->type->element->extent->host_text,
                   "sizeof a[0] / sizeof a[0][0]");
}
END_TEST

START_TEST(knows_the_standard) {
  const char *flags[] = {"-std=gnu89", "-std=iso9899:1999", "-fpack-struct=90",
                         "-std=iso9899:199409"};
  ck_assert_int_eq(is_c89(&(TranslateOptions){.language_flags = {.items = flags, .count = _i}}),
                   _i == 1 || _i == 4);
}
END_TEST

static const struct {
  const char *repeated;
  int count;
  const char *error;
} sizes[] = {{"p[1] * x + ", 10000, NULL},
             {"(", 100000, "more than 1000 nested brackets"},
             {"x + ", 100000, "more than 100000 tokens in one statement"},
             {"- ", 10000, "more than 5000 operators"},
             {"if (n) x++; else ", 10000, "more than 5000 else branches"},
             {"while (n) ", 2000, "more than 1000 nested statements"}};

START_TEST(keeps_to_its_limits) {
  Writer code = {.arena = &arena};
  for (int i = 0; i < sizes[_i].count; i++) write_text(&code, "%s", sizes[_i].repeated);
  write_text(&code, "x;");
  const char *output = read_body(writer_text(&code));
  ck_assert_int_eq(diagnostics.error_count > 0, sizes[_i].error != NULL);
  if (sizes[_i].error) assert_holds(output, sizes[_i].error);
}
END_TEST

Suite *test_suite(void) {
  Suite *suite = suite_create("front end");
  TCase *cases = tcase_create("sources");
  tcase_add_loop_test(cases, lowers_and_checks, 0, COUNT_OF(bodies));
  tcase_add_test(cases, lowers_only_what_the_device_reaches);
  tcase_add_test(cases, maps_places_to_the_source);
  tcase_add_loop_test(cases, knows_the_standard, 0, 5);
  tcase_add_loop_test(cases, keeps_to_its_limits, 0, COUNT_OF(sizes));
  suite_add_tcase(suite, cases);
  return suite;
}
