/* Usage, liveness, and what becomes of the scalars that a loop writes. */
#include "analysis_cases.h"

/* Own storage in capitals, the target in lower case, & for an address and ! for an escape. */
static const char *describe_usage(const Subject *subject) {
  const Usage *usage = usage_of(subject->analysis, subject->construct);
  Writer text = {.arena = subject->arena};
  FOR_EACH(use, usage->uses) {
    write_text(&text, "%s%s:%s%s%s%s%s%s%s", use_index ? " " : "",
               use->variable->is_hidden ? "extent" : use->variable->name, use->is_read ? "R" : "",
               use->is_written ? "W" : "", use->is_target_read ? "r" : "",
               use->is_target_written ? "w" : "", use->is_atomic_target ? "a" : "",
               use->is_address_taken ? "&" : "", use->escapes ? "!" : "");
  }
  FOR_EACH(variable, usage->globals) write_text(&text, " global(%s)", variable->name);
  write_text(&text, "%s%s%s%s", usage->reads_unnamed_memory ? " reads-unnamed" : "",
             usage->writes_unnamed_memory ? " writes-unnamed" : "",
             usage->has_ordered_effect ? " ordered" : "", usage->recurses ? " recurses" : "");
  return writer_text(&text);
}

static const Case usage_cases[] = {
    {KERNELS("a[i] = sqrt(*(b + 1));"), "a:Rw i:R b:Rr"},
    {KERNELS("c[0][1] = matrix[1][2];"), "c:Rw extent:R matrix:R"},
    {KERNELS("double *p = a + 1, *q = p; q[0] = 1;"), "p:RWw! a:Rw! q:RWw"},
    {KERNELS("s = get(scratch, 0);"), "s:W scratch:R&!"},
    {KERNELS("put(scratch, 0, 1);"), "scratch:W&!"},
    {KERNELS("memcpy(a, b, 8);"), "a:Rrw! b:Rr!"},
    {KERNELS("rows[0][1] = g->v[0];"), "rows:Rr g:Rr reads-unnamed writes-unnamed"},
    {KERNELS("rows[0] = a; rows[0][1] = 1;"), "rows:Rrw a:Rw! writes-unnamed"},
    {KERNELS("s = counted();"), "s:W global(calls) global(global) reads-unnamed writes-unnamed"},
    {KERNELS("fill(a, 3);"), "a:Rrw! reads-unnamed writes-unnamed ordered recurses"},
    {KERNELS(ACC("atomic") "idx[0]++;"), "idx:Rrwa ordered"},
    {ACC("parallel loop private(t, a[0:m])") FOR_I ";", "t: a: m:R i:RW n:R"},
};

static const char *describe_liveness(const Subject *subject) {
  const Variable *t = variable_named(subject, "t");
  return is_live_after(subject->analysis, subject->loops.items[0], t) ? "live" : "dead";
}

#define SETS_T KERNELS(FOR_I "{ t = a[i]; b[i] = t; }")

static const Case liveness_cases[] = {
    {SETS_T, "dead"},
    {SETS_T "s = t;", "live"},
    {SETS_T FOR_I "{ t = 1; s += t; }" SETS_T, "dead"},
    {SETS_T FOR_I "t = 1; s = t;", "live"},
    {SETS_T "if (n) t = 1; else t = 2; s = t;", "dead"},
    {SETS_T "if (n) t = 1; s = t;", "live"},
    {SETS_T "if (n) return; else t = 2; s = t;", "dead"},
    {SETS_T "n && (t = 1); s = t;", "live"},
    {SETS_T "n ? (t = 1) : (t = 2); s = t;", "dead"},
    {SETS_T "do { if (n) break; t = 1; } while (0); s = t;", "live"},
    {SETS_T "switch (n) { case 0: t = 1; break; default: t = 2; } s = t;", "dead"},
    {SETS_T "switch (n) { case 0: t = 1; case 1: s = t; }", "live"},
    {SETS_T "if (n) goto end; t = 1; end: s = t;", "live"},
    {SETS_T "if (n) goto end; t = 1; s = t; end:;", "dead"},
    {"again: s = t;" SETS_T "if (n) goto again;", "live"},
    {"while (n) { s = t;" SETS_T "}", "live"},
    {"while (n) {" SETS_T "}", "dead"},
    {"for (;; s = t) {" SETS_T "if (n) continue; t = 0; }", "live"},
    {"unknown(&t);" SETS_T, "live"},
    {SETS_T ACC("update device(a[0:1]) if(t > 0)"), "live"},
    {SETS_T ACC("parallel") "{ t = 0; } s = t;", "live"},
    {SETS_T ACC("parallel loop private(t)") FOR_I "a[i] = t;", "dead"},
    {ACC("data copy(t)") "{" SETS_T "t = 0;" KERNELS("a[0] = t;") "}", "live"},
    {ACC("data copy(t)") "{" SETS_T "}", "dead"},
    {"{ static double t;" SETS_T "}", "dead"},
};

/* These close the function, to declare `t` at file scope and a function that sets it. */
#define STATIC_T(others) "} static double t; void set(int n, double *a, double *b);" others SETTER
#define SETTER "void set(int n, double *a, double *b) { int i;" SETS_T

static const Case static_cases[] = {
    {STATIC_T("") "unknown(a);", "dead"},
    {STATIC_T("") "b[0] = t;", "live"},
    {STATIC_T("double other(double x) { t = x; return t * t; }"), "dead"},
    {STATIC_T("double other(double t) { return t; }"), "dead"},
    {STATIC_T("double other(void) { unknown(0); t = 1; return t; }"), "dead"},
    {STATIC_T("double other(void) { return t; }"), "live"},
    {STATIC_T("double other(double *a) { t = 1; set(1, a, a); return t; }"), "live"},
    {STATIC_T("double other(void call(void)) { t = 1; call(); return t; }"), "live"},
    {STATIC_T("double other(void) { t = 1; while (t < 2) unknown(0); return 0; }"), "live"},
    {STATIC_T("void other(void) { t = 1; unknown(&t); }"), "live"},
    {STATIC_T("double *const place = &t;"), "live"},
    {STATIC_T("void other(void) { t = 1; __asm__(\"\" : : \"m\"(t)); }"), "live"},
    {STATIC_T("void other(void) {" ACC("enter data create(t)") "}"), "live"},
    {STATIC_T(ACC("declare create(t)")), "live"},
    {"} double t;" SETTER, "live"},
};

static const char *describe_scalars(const Subject *subject) {
  const LoopScalars *scalars = loop_scalars(subject->analysis, subject->loops.items[0]);
  Arena *arena = subject->arena;
  StringList words = {0};
  FOR_EACH(reduction, scalars->reductions) {
    LIST_ADD(arena, words,
             arena_format(arena, "%s:%s", operator_text(reduction.op), reduction.variable->name));
  }
  FOR_EACH(variable, scalars->temporaries) LIST_ADD(arena, words, variable->name);
  FOR_EACH(variable, scalars->carried) {
    LIST_ADD(arena, words, arena_format(arena, "carried:%s", variable->name));
  }
  return join_strings(arena, words, " ");
}

#define LOOP(body) KERNELS(FOR_I "{" body "}")

static const Case scalar_cases[] = {
    {LOOP("s = s + a[i] - b[i]; s = a[i] + s, s -= 2; count++;"), "+:s +:count"},
    {LOOP("s = a[i] - s;"), "carried:s"},
    {LOOP("s = s * 2 + a[i];"), "carried:s"},
    {LOOP("s += a[i]; s *= 2;"), "carried:s"},
    {LOOP("s += s;"), "carried:s"},
    {LOOP("b[i] = s += a[i];"), "carried:s"},
    {LOOP("a[count++] = 1;"), "carried:count"},
    {LOOP("count += a[i];"), "carried:count"},
    {LOOP("count = count + a[i];"), "carried:count"},
    {LOOP("count = (char)count + 1;"), "carried:count"},
    {LOOP("x += a[i]; count ^= size;"), "+:x ^:count"},
    {LOOP("any += idx[i];"), "carried:any"},
    {LOOP("any = any || a[i] > 0; count = count && idx[i];"), "||:any &&:count"},
    {LOOP("any = any || idx[i]++;"), "carried:any"},
    {LOOP("s = fmax(s, a[i]); t = fmin(b[i], fmin(t, 1)); x = fmax(x, a[i]);"),
     "max:s min:t max:x"},
    {LOOP("s = fmaxf(s, x);"), "carried:s"},
    {LOOP("s = s > a[i] ? s : a[i]; t = t > a[i] ? a[i] : t;"), "max:s min:t"},
    {LOOP("s = s > a[i] ? s : b[i];"), "carried:s"},
    {LOOP("if (a[i] > s) s = a[i]; if (i && x >= a[i]) { x = a[i]; }"), "max:s min:x"},
    {LOOP("if (a[i] > s) { s = a[i]; k = i; }"), "k carried:s"},
    {LOOP("if (size + i > count) count = size + i;"), "carried:count"},
    {LOOP("if (idx[i]) " FOR_J "s += a[j];"), "+:s j"},
    {LOOP("s = 0;" FOR_J "s += a[j]; b[i] = s;"), "s j"},
    {LOOP(ACC("loop reduction(max:s) private(t)") FOR_J "{ t = a[j]; s = fmax(s, t); }"), "max:s"},
    {LOOP("if (idx[i]) { t = a[i]; b[i] = t; }"), "t"},
    {LOOP("if (idx[i]) t = a[i]; b[i] = t;"), "carried:t"},
    {LOOP(FOR_J "t = a[j]; b[i] = t;"), "j carried:t"},
    {LOOP("if (a[i] < 0) any = 1;"), "flag:any"},
    {LOOP("z.re = a[i]; z.im = 0; pairs[i] = z;"), "z"},
    {LOOP("z.re = a[i]; pairs[i] = z;"), "carried:z"},
    {KERNELS("for (i = 0; i < z.im; i++) { z.re = a[i]; b[i] = z.re; }"), "carried:z"},
    {LOOP("b[i] = modf(a[i], &t); a[i] = t;"), "t"},
    {LOOP("make(a[i], &z); pairs[i] = z;"), "z"},
    {LOOP("try_root(a[i], &t); a[i] = t;"), "carried:t"},
    {LOOP("twice(a + i, &t); a[i] = t;"), "t"},
    {LOOP("twice(&t, &t); a[i] = t;"), "carried:t"},
    {LOOP("t = 1; a[i] = get(&t, 0);"), "t"},
    {LOOP("put(&t, 0, get(&t, 0) + 1);"), "carried:t"},
    {LOOP("global = a[i]; b[i] = counted();"), "carried:global"},
    {"double *p = &t;" LOOP("b[i] = *p; t = a[i];"), "carried:t"},
    {LOOP(ACC("atomic") "count++;"), ""},
};

TABLE_TEST(usage, usage_cases, describe_usage)
TABLE_TEST(liveness, liveness_cases, describe_liveness)
TABLE_TEST(statics, static_cases, describe_liveness)
TABLE_TEST(scalars, scalar_cases, describe_scalars)

Suite *test_suite(void) {
  Suite *suite = suite_create("scalars");
  TCase *tests = tcase_create("tables");
  tcase_add_loop_test(tests, usage, 0, COUNT_OF(usage_cases));
  tcase_add_loop_test(tests, liveness, 0, COUNT_OF(liveness_cases));
  tcase_add_loop_test(tests, statics, 0, COUNT_OF(static_cases));
  tcase_add_loop_test(tests, scalars, 0, COUNT_OF(scalar_cases));
  suite_add_tcase(suite, tests);
  return suite;
}
