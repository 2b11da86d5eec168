/* Dependences, strides and reach: what follows from subscripts. */
#include "analysis_cases.h"

static const char *without_casts(Arena *arena, const Expr *expr) {
  static const char cast[] = "(long)";
  char *text = arena_format(arena, "%s", describe_expr(arena, expr));
  for (char *at; (at = strstr(text, cast));)
    memmove(at, at + strlen(cast), strlen(at + strlen(cast)) + 1);
  return text;
}

/* For each loop: yes, maybe or no to running in parallel, with the conditions of a yes. */
static const char *describe_dependences(const Subject *subject) {
  Writer text = {.arena = subject->arena};
  FOR_EACH(loop, subject->loops) {
    const Dependence *found = loop_dependence(subject->analysis, loop);
    ck_assert((found->verdict == INDEPENDENT) == !found->reason);
    write_text(&text, "%s%s", loop_index ? "; " : "",
               (const char *[]){"yes", "maybe", "no"}[found->verdict]);
    if (found->condition) write_text(&text, " if %s", without_casts(text.arena, found->condition));
    FOR_EACH(pair, found->disjoint)
      write_text(&text, " %s|%s", pair.first->name, pair.second->name);
  }
  return writer_text(&text);
}

#define LOOP(body) KERNELS(FOR_I "{" body "}")
#define NEST(body) KERNELS(FOR_I FOR_J "{" body "}")

static const Case dependence_cases[] = {
    {LOOP("a[i] = 2 * a[i];"), "yes"},
    {LOOP("a[i] = b[i - 1] + r[i] + idx[i] + scratch[0];"), "yes a|b"},
    {LOOP("a[i] = table[i];"), "yes a|table"},
    {"double *p = r + 1;" LOOP("r[i] = p[i];"), "yes r|p"},
    {LOOP("a[i] = a[i - 1];"), "no"},
    {"double _Complex pair[99];" LOOP(
         "double *part = &__imag__ pair[i]; part[1] = __real__ pair[i];"),
     "maybe"},
    {LOOP("a[i] = a[i + n];"), "yes"},
    {LOOP("a[i] = a[i + m];"), "yes if max(max(m - n, -1 * m - n), min(-1 * m, m)) >= 0"},
    {LOOP("a[2 * i] = a[2 * i + 1];"), "yes"},
    {LOOP("a[i / 2] = 1;"), "maybe"},
    {LOOP("a[i % m] = 1;"), "maybe"},
    {LOOP("a[idx[i]] = 1;"), "maybe"},
    {LOOP("a[0] += r[i];"), "no"},
    {LOOP("if (i == 0) a[0] = 1; else a[i] = 2;"), "yes"},
    {LOOP("if (i % 2 == 0) a[i] = a[i + 1];"), "yes"},
    {LOOP("if (i < 2) a[0] = i;"), "no"},
    {LOOP("k = i; if (idx[i]) k = 0; a[k] = 1;"), "maybe"},
    {LOOP("k = i; idx[i] && (k = 0); a[k] = 1;"), "maybe"},
    {LOOP("k = i; switch (idx[i]) { case 0: k = 0; case 1: a[k] = 1; }"), "maybe"},
    {LOOP("k = 0; if (idx[i]) goto skip; k = i; skip: a[k] = 1;"), "maybe"},
    {LOOP("if (idx[i]) goto skip; a[i] = 1; skip:;"), "yes"},
    {LOOP("k = i; while (idx[k]) { a[k] = 1; k++; }"), "maybe"},
    {LOOP("k = i; int *p = &k; *p = 0; a[k] = 1;"), "no"},
    {LOOP("a[i * w] = 1;"), "yes if max(w, -1 * w) > 0"},
    {KERNELS("for (i = n; i > 0; i -= 2) a[i] = a[i - 1];"), "yes"},
    {KERNELS("for (i = 0; i < n; i += w) a[i] = 1;"), "yes"},
    {KERNELS("for (i = 0; i < n; i += w) a[i] = a[i + 1];"), "yes if w > 1"},
    {KERNELS("for (double *p = a; p < a + n; p++) *p = 1;"), "yes"},
    /* Periodic subscripts, and blocks. */
    {LOOP("a[(i + 1) % n] = r[i];"), "yes"},
    {LOOP("a[((i - w) % n + n) % n] += 1;"), "yes"},
    {LOOP("a[(i + 1) % (n - 1)] = 1;"), "maybe"},
    {LOOP("a[2 * i % n] = 1;"), "maybe"},
    {LOOP("a[(i + 1) % n] = a[i % n];"), "maybe"},
    {NEST("a[(i + n - 1) % n * m + (j + 1) % m] = 1;"), "yes; yes"},
    {NEST("a[(i + j) % m] = 1;"), "maybe; yes"},
    {KERNELS("for (i = 0; i < n; i += 2 * w) for (j = i; j < i + w; j++) a[j] += a[j + w];"),
     "yes; yes"},
    {KERNELS("for (i = 0; i < n; i += 2 * w) for (j = 0; j <= w; j++) a[i + j] = a[i + j + w];"),
     "maybe; maybe"},
    {"m = w / 2;" KERNELS("for (i = 0; i < n; i += w)" FOR_J "a[i + j] += a[i + j + m];"),
     "yes if w >= 0 && w >= 2 * m; yes"},
    {KERNELS("for (i = 0; i < n; i += w)" FOR_J "a[i + j] += 1;"), "maybe; yes"},
    /* Rows and columns. */
    {NEST("c[i][j] = c[i - 1][j];"), "no; yes"},
    {NEST("c[i][j] = c[i - 1][j + 1];"), "no; yes"},
    {NEST("for (k = 0; k < w; k++) c[i][j] += r[k];"), "yes; yes; no"},
    {NEST("int at = i * m + j; a[at] = r[at];"), "yes; yes"},
    {NEST("a[j * n + i] = 1;"), "yes; yes"},
    {NEST("a[i * w + j] = 1;"), "yes if w >= m; yes"},
    {NEST("a[i * 64 + j] = 1;"), "yes if 64 >= m; yes"},
    {NEST("a[(i + 1) * (m + 2) + j + 1] = 1;"), "yes; yes"},
    {NEST("a[i * m + j] = a[i * m + j + 1];"), "maybe; no"},
    {NEST("a[i * m + j] = a[(i - 1) * m + j];"), "no; yes"},
    {NEST("a[i * m + j] = a[i * m + m - 1 - j];"), "yes; maybe"},
    {NEST("a[i + j] = 1;"), "no; yes"},
    {NEST("for (k = 0; k < w; k++) a[(i * m + j) * w + k] = 1;"), "yes; yes; yes"},
    {NEST("for (k = 0; k < 3; k++) a[(i * m + j) * 3 + k] = 1;"), "yes; yes; yes"},
    {NEST("for (k = 0; k < m; k++) a[i * w * w + j * w + k] = 1;"),
     "yes if w >= m; yes if w >= m; yes"},
    {NEST("double *row = a + i * m; row[j] = b[j];"), "yes a|b; yes a|b"},
    {NEST("((double (*)[w])a)[i][j] = 1;"), "yes; yes"},
    {NEST("put(a, flat(i, j, m), get(r, j));"), "yes; yes"},
    {NEST("double *p = &matrix[0][0]; p[64 + j] = matrix[1][j + 1];"), "no; no"},
    {NEST("double *p = &matrix[i][j]; p[0] += p[-64];"), "no; yes if 64 >= m"},
    {LOOP("double *p = &c[i][0]; p[0] += p[-m];"), "yes if c_dim1 > m && m + c_dim1 > 0"},
    {NEST("double *row = c[i]; row[m - 1 - j] = 1;"), "yes; yes"},
    {NEST("double *row = c[i]; row[idx[j]]++;"), "yes; maybe"},
    {LOOP("c[i / m][i % m] = 1;"), "yes"},
    {KERNELS("for (k = 0; k < n; k++) for (i = k + 1; i < n; i++) for (j = k + 1; j < n; j++)"
             "a[i * n + j] -= a[i * n + k] * a[k * n + j];"),
     "no; yes; yes"},
    /* Sections of one array. */
    {LOOP("c[m][i] = c[w][i + 1];"), "yes if max(w - m - 1, m - w - 1) >= 0"},
    {LOOP("c[m][i] = c[m][i + w];"), "yes if max(max(w - n, -1 * w - n), min(-1 * w, w)) >= 0"},
    {LOOP("a[i] = a[(n - 2) * n + i];"), "yes if n * n >= 3 * n"},
    {LOOP("a[i + m] = a[i + idx[0]];"), "maybe"},
    /* Wrap-around. */
    {KERNELS("for (size_t e = 1; e < size - 1; e++) a[e + 1] = r[e - 1];"), "yes"},
    {KERNELS("for (size_t e = 0; e < size; e++) for (size_t o = 0; o < u; o++) a[e * u + o] = 1;"),
     "yes; yes"},
    {KERNELS("for (unsigned e = 1; e < u; e++) a[e - 1] = r[e + 1];"), "yes"},
    {KERNELS("for (unsigned e = 1; e < u; e++) a[e] = a[e + 4294967295u];"), "no"},
    {KERNELS("for (unsigned e = u - 1; e < u; e -= w) a[e] = 1;"), "yes"},
    {KERNELS("for (size_t e = 5; e < size; e += idx[0]) a[e] = 1;"), "yes"},
    {KERNELS("for (size_t e = 5; e < size; e += u) a[e] = 1;"), "yes"},
    {LOOP("a[(unsigned char)i] = 1;"), "yes if 256 >= n"},
    {KERNELS("for (unsigned e = 0; e < u; e++) if (e - 1 >= 5) a[0] = 1; else a[e] = 2;"), "maybe"},
    /* Structs and loaded pointers. */
    {LOOP("pairs[i].re = pairs[i + 1].im;"), "yes"},
    {LOOP("pairs[i].re = 1; Pair next = pairs[i + 1];"), "no"},
    {LOOP("pairs[i].im = ((double *)pairs)[2 * i + 3];"), "no"},
    {LOOP("bits[i].low = bits[i + 1].high;"), "no"},
    {KERNELS("for (i = 0; i < g->n; i++) for (j = 0; j < g->m; j++) a[i * g->m + j] = 1;"),
     "yes; yes"},
    {LOOP("idx[i + g->n] = 1;"), "maybe"},
    {LOOP("g->v[i] *= 2;"), "yes"},
    {LOOP("g->v[i] = g->w[i];"), "maybe"},
    {LOOP("g->r[i] = g->w[i] + a[i];"), "yes"},
    {"double *p = g->r, *q = p;" LOOP("g->r[i] = q[i + 1];"), "maybe"},
    {LOOP("put_cell(*g, i + 1, get_cell(*g, i));"), "maybe"},
    {NEST("rows[i][j] = 1;"), "maybe; yes"},
    {NEST("own[i][j] = a[j];"), "yes; yes"},
    {NEST("own[i][j] = own[i - 1][j];"), "no; yes"},
    {KERNELS("double *p = a; a = b; b = p;" FOR_I "a[i] = b[i];"), "maybe"},
    {KERNELS(FOR_I "for (j = start[i]; j < start[i + 1]; j++) a[j] = r[idx[j]];"), "maybe; yes"},
    /* Private data, atomics, calls and jumps. */
    {LOOP("scratch[0] = a[i]; a[i] = scratch[0];"), "no"},
    {LOOP("double own[2]; own[0] = a[i]; put(own, 1, 0); a[i] = own[0];"), "yes"},
    {KERNELS(ACC("loop private(scratch)") FOR_I "{ scratch[0] = a[i]; a[i] = scratch[0]; }"),
     "yes"},
    {KERNELS(ACC("loop reduction(+:scratch)") FOR_I "scratch[idx[i]]++;"), "yes"},
    {LOOP(ACC("atomic") "a[idx[i]]++;"), "yes"},
    {LOOP(ACC("atomic") "count++; a[i] = count;"), "no"},
    {LOOP("a[i] = t; t = r[i];"), "no"},
    {LOOP("put(a, 0, i);"), "no"},
    {LOOP("a[i] = counted();"), "no"},
    {LOOP("s += a[i]; set_int(&i, i + 2);"), "maybe"},
    {LOOP("if (a[i] < 0) set_int(&n, 0);"), "maybe"},
    {KERNELS("for (i = set_int(idx, 0); i < n; i++) a[i] = 1;"), "maybe"},
    {KERNELS("for (i = 0; i < set_int(&k, k - 1); i++) a[i] = 1;"), "maybe"},
    {LOOP("fill(a, i);"), "maybe"},
    {LOOP("unknown(0);"), "maybe"},
    {LOOP("memcpy(a + i, r, 16);"), "maybe"},
    {LOOP("printf(\"%d\", i);"), "no"},
    {LOOP("if (a[i] < 0) abort(); make(a[i], &z); a[i] = z.im;"), "yes"},
    {LOOP("if (a[i] < 0) break;"), "no"},
    {ACC("wait") FOR_I "a[i] = r[i];" FOR_I "a[i] = b[i];" FOR_I "a[i * w] = 1;",
     "yes; maybe; maybe"},
};

static const char *describe_reason(const Subject *subject) {
  return loop_dependence(subject->analysis, subject->loops.items[0])->reason;
}

static const Case reason_cases[] = {
    {LOOP("t = a[i - 1];\na[i] = t;"),
     "`a[i]` (line 5) writes what `a[i - 1]` (line 4) reads in another iteration"},
    {LOOP("a[idx[i]] = 1;"), "`a[idx[i]]` (line 4) may write the same place in two iterations"},
};

/* The strides of the last access to memory, in each loop from the outermost. */
static const char *describe_strides(const Subject *subject) {
  AccessList accesses = accesses_in(subject->analysis, LIST_LAST(subject->loops));
  StringList words = {0};
  FOR_EACH(loop, subject->loops) {
    Stride stride = access_stride(subject->analysis, LIST_LAST(accesses), loop);
    LIST_ADD(subject->arena, words, (const char *[]){"none", "unit", "large", "irregular"}[stride]);
  }
  return join_strings(subject->arena, words, " ");
}

static const Case stride_cases[] = {
    {NEST("c[i][j] = 0;"), "large unit"},
    {NEST("matrix[j][i] = 0;"), "unit large"},
    {NEST("a[3 * i + 1] = 0;"), "unit none"},
    {NEST("g[j].n = 0;"), "none unit"},
    {NEST("k = flat(i, j, m); a[k] = 0;"), "large unit"},
    {NEST("((double (*)[w])a)[j][i] = 0;"), "unit large"},
    {NEST("rows[i][j] = 0;"), "large unit"},
    {NEST("c[(i + 1) % n][j == 0 ? m - 1 : j - 1] = 0;"), "large unit"},
    {NEST("put(a + i * m, j, 0);"), "large unit"},
    {KERNELS(FOR_I "for (j = start[i]; j < start[i + 1]; j++) s += a[j];"), "irregular unit"},
    {KERNELS(FOR_I "for (j = start[i]; j < start[i + 1]; j++) s += a[idx[j]];"),
     "irregular irregular"},
};

static const char *describe_reach(const Subject *subject) {
  Reach reach;
  if (!pointer_reach(subject->analysis, subject->construct, variable_named(subject, "a"), &reach))
    return "unknown";
  return arena_format(subject->arena, "[%s : %s]", without_casts(subject->arena, reach.start),
                      without_casts(subject->arena, reach.length));
}

static const Case reach_cases[] = {
    {LOOP("a[i] = 0;"), "[0 : n]"},
    {LOOP("b[i] = a[i - 1] + a[i + 1];"), "[-1 : n > 0 ? n + 2 : 0]"},
    {LOOP("if (i > 0) b[i] = a[i - 1] + a[i];"), "[0 : n > 1 ? n : 0]"},
    {LOOP("b[i] = a[i] + (i != n - 1 ? a[i + 1] : 0);"), "[0 : n]"},
    {LOOP("b[i] = a[(i + 1) % n];"), "[0 : n]"},
    {LOOP("k = i + 1; if (k == n) k = 0; b[i] = a[k];"), "[0 : n]"},
    {LOOP("b[i] = a[i * w];"),
     "[min(0, n * w - w) : n > 0 ? max(0, n * w - w) + 1 - min(0, n * w - w) : 0]"},
    {LOOP("k = idx[i]; if (k >= 0 && k < m) a[k] = 0;"), "[0 : n > 0 ? m : 0]"},
    {LOOP("((Pair *)a)[i].im = 0;"), "[1 : 2 * n - 1]"},
    {NEST("a[i * m + j] = 0;"), "[0 : n > 0 && m > 0 ? n * m : 0]"},
    {NEST("b[i] += get(a, j);"), "[0 : n > 0 ? m : 0]"},
    {KERNELS("for (i = 1; i < n; i += 3) a[i] = 0;"), "[1 : n > 1 ? 3 * ((n - 2) / 3) + 1 : 0]"},
    {KERNELS(FOR_I "for (j = 0; j < i; j++) a[i * n + j] = 0;"), "[n : n > 1 ? n * n - n - 1 : 0]"},
    {KERNELS(FOR_I "a[i] = 0;" FOR_J "a[j] = 1;"), "[0 : max(n > 0 ? n : 0, m > 0 ? m : 0)]"},
    {KERNELS("for (i = 1; i < n - 1; i++) for (j = 1; j < m - 1; j++)"
             "b[i * m + j] = a[i * m + j - 1] + a[i * m + j + 1] + a[(i - 1) * m + j] + a[(i + 1) "
             "* m + j];"),
     "[1 : n > 2 && m > 2 ? n * m - 2 : 0]"},
    {KERNELS("for (k = 0; k < n; k += 8) for (i = k; i < (k + 8 < n ? k + 8 : n); i++) a[i] = 0;"),
     "[0 : n]"},
    {KERNELS("for (unsigned e = 0; e < u; e++) a[2 * e] = 0;"), "[0 : 2 * u - 1]"},
    {KERNELS("for (size_t e = 0; e < size; e += w) a[e] = 0;"),
     "[0 : size > 0 ? size - (size - 1) % max(w, 1) : 0]"},
    {KERNELS("for (i = 0; i < n; i += 2 * w) a[i + w] = 0;"),
     "[w : n > 0 ? n - (n - 1) % max(2 * w, 1) : 0]"},
    {KERNELS("for (i = n; i > 0; i -= w) a[i - w] = 0;"),
     "[(n - 1) % max(w, 1) + 1 - w : n > 0 ? n - (n - 1) % max(w, 1) : 0]"},
    {KERNELS("for (size_t e = 5; e < size; e += w) a[e] = 0;"), "unknown"},
    {LOOP("a[idx[i]] = 0;"), "unknown"},
    {LOOP("double *p = i ? a : b; p[i] = 0;"), "unknown"},
    {LOOP("fill(a, i);"), "unknown"},
    {LOOP("b[i] = a[i] + ends(a + i);"), "unknown"},
    {ACC("data copy(n)") "{" LOOP("a[i] = 0;") KERNELS("n++;") "}", "unknown"},
    {LOOP("if (i < size) a[i] = 0;"), "[0 : n]"},
    {KERNELS("n = idx[0];" FOR_I "a[i] = 0;"), "unknown"},
};

TABLE_TEST(dependences, dependence_cases, describe_dependences)
TABLE_TEST(reasons, reason_cases, describe_reason)
TABLE_TEST(strides, stride_cases, describe_strides)
TABLE_TEST(reaches, reach_cases, describe_reach)

START_TEST(types_may_be_punned) {
  Case test = {LOOP("a[i] = idx[i];"), "yes a|idx"};
  check_case(&test, describe_dependences, "-fno-strict-aliasing");
}
END_TEST

Suite *test_suite(void) {
  Suite *suite = suite_create("dependence");
  TCase *tests = tcase_create("tables");
  tcase_add_loop_test(tests, dependences, 0, COUNT_OF(dependence_cases));
  tcase_add_loop_test(tests, reasons, 0, COUNT_OF(reason_cases));
  tcase_add_loop_test(tests, strides, 0, COUNT_OF(stride_cases));
  tcase_add_loop_test(tests, reaches, 0, COUNT_OF(reach_cases));
  tcase_add_test(tests, types_may_be_punned);
  suite_add_tcase(suite, tests);
  return suite;
}
