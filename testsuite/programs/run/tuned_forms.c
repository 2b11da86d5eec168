/* Each tuned form of kernel gives the plain loop's result, at sizes that do not divide its tiles,
   and steps aside when pointers overlap or are not aligned. */
#include <stdio.h>
#include <stdlib.h>
static int bad;
static void check(const char *what, long i, double got, double want) {
    if (got != want && bad++ < 10) printf("%s[%ld]: got %.17g, want %.17g\n", what, i, got, want);
}
#ifndef SCALE /* Large enough for a real GPU to choose every form. */
#include <openacc.h>
#define SCALE (acc_get_property_string(0, acc_get_device_type(), acc_property_vendor)[0] == 'N' ? 12 : 1)
#endif
static double *numbers(long n, int seed) {
    double *a = malloc(n * sizeof *a);
    for (long i = 0; i < n; i++) a[i] = (i * 7 + seed) % 11 - 5;
    return a;
}

static void add_shorts(int lo, int hi, short *out, const short *in) {
#pragma acc parallel loop
    for (int i = lo; i < hi; i++) out[i] = in[i] + 1;
}
static void packed(void) {
    static short a[1100], b[1100];
    for (int i = 0; i < 1100; i++) a[i] = 0, b[i] = i;
#pragma acc data copy(a, b)
    {
        add_shorts(3, 1001, a, b);
        add_shorts(0, 50, a + 1021, b + 3);
        add_shorts(0, 1100, b, b);
    }
    for (int i = 0; i < 1100; i++) {
        check("packed", i, a[i], i >= 3 && i < 1001 ? i + 1 : i >= 1021 && i < 1071 ? i - 1017 : 0);
        check("packed in place", i, b[i], i + 1);
    }
}

static void strips(int n, int m, int planes) {
    long cells = (long)planes * n * m;
    double *in = numbers(cells, 1), *out = calloc(cells, sizeof *out), sum = 0, want = 0;
#pragma acc kernels copyin(in[0:cells]) copy(out[0:cells])
    {
        for (int k = 1; k < planes - 1; k++)
            for (int i = 0; i < n; i++)
                for (int j = 2; j < m; j++) out[(k * n + i) * m + j] = in[((k - 1) * n + i) * m + j] - in[((k + 1) * n + i) * m + j - 2];
        for (int j = 1; j < m; j++)
            for (int i = 0; i < planes * n; i++) sum += in[i * m + j];
    }
    for (long at = 0; at < cells; at++) {
        int k = at / n / m, j = at % m;
        check("strips", at, out[at], k > 0 && k < planes - 1 && j > 1 ? in[at - n * m] - in[at + n * m - 2] : 0);
        want += j ? in[at] : 0;
    }
    check("strips sum", 0, sum, want);
    free(in), free(out);
}

static void transposed(int n, int m) {
    double *in = numbers(n * m, 2), sum = 0, want = 0;
    float *out = malloc(n * m * sizeof *out);
#pragma acc parallel loop tile(32, 32) copyin(in[0:n * m]) copyout(out[0:n * m]) reduction(+:sum)
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++) sum += out[j * n + i] = in[i * m + j] * in[i * m + j] + i;
    for (int at = 0; at < n * m; at++) {
        check("transposed", at, out[at % m * n + at / m], in[at] * in[at] + at / m);
        want += in[at] * in[at] + at / m;
    }
    check("transposed sum", 0, sum, want);
    free(in), free(out);
}

static void contractions(int m, int n, int depth) {
    double *a = numbers(m * depth, 3), *b = numbers(n * depth, 4), *c = numbers(m * n, 5), *d = numbers(m * n, 6), *before = numbers(m * n, 5);
    int *e = malloc(m * n * sizeof *e);
#pragma acc kernels copyin(a[0:m * depth], b[0:n * depth]) copy(c[0:m * n]) copyout(d[0:m * n], e[0:m * n])
    {
        for (int i = 0; i < m; i++)
            for (int j = 0; j < n; j++) {
                c[i * n + j] *= 2;
                for (int k = 0; k < depth; k++) {
                    c[i * n + j] += 4 * a[i * depth + k] * b[j * depth + k];
                    c[i * n + j] -= b[j * depth + k] * a[i * depth + k];
                }
            }
        for (int i = 0; i < m; i++) {
            for (int j = 0; j < n; j++) d[i * n + j] = 1;
            for (int k = 0; k < depth; k++) {
                double factor = a[i * depth + k];
                for (int j = 0; j < n; j++) d[i * n + j] -= factor * b[k * n + j];
            }
        }
        for (int j = 0; j < n; j++)
            for (int i = 0; i < m; i++) {
                int last = j; /* The order of the terms matters here. */
                for (int k = 1; k < depth; k++) last = a[k * m + i] > b[k * n + j] ? (int)a[k * m + i] : last;
                e[i * n + j] = last + i;
            }
    }
    for (int at = 0; at < m * n; at += m * n / 20000 * 2 + 1) {
        int i = at / n, j = at % n, last = j;
        double first = 0, second = 0;
        for (int k = 0; k < depth; k++) {
            first += a[i * depth + k] * b[j * depth + k], second += a[i * depth + k] * b[k * n + j];
            if (k && a[k * m + i] > b[k * n + j]) last = a[k * m + i];
        }
        check("A B^T", at, c[at], 2 * before[at] + 3 * first);
        check("i-k-j", at, d[at], 1 - second);
        check("in order", at, e[at], last + i);
    }
    free(a), free(b), free(c), free(d), free(e), free(before);
}

typedef struct { int layers, rows, columns; } Shape;
static inline long at(int i, int j, int width) { return (long)i * width + j; }
static void respelled(const Shape *s, int depth, int missing) {
    int n = s->rows, m = s->columns, cells = 3 * n * m, from;
    double *a = numbers(cells, 8), *b = numbers(depth * m, 9);
    double *c = numbers(cells, 0), *d = numbers(cells, 0), *e = calloc(n * m, sizeof *e);
#pragma acc data copyin(s[0:1], a[0:cells], b[0:depth * m]) copy(c[0:cells], d[0:cells], e[0:n * m])
    {
#pragma acc parallel loop collapse(3)
        for (int p = 0; p < s->layers; p++)
            for (int i = 0; i < s->rows; i++)
                for (int j = 0; j < s->columns; j++) {
                    const double *row = &a[(p * n + i) * depth];
                    double sum = 0;
                    for (int k = 0; k < depth; k++) sum += row[k] * b[at(k, j, m)];
                    c[at(p * n + i, j, m)] = sum;
                }
#pragma acc parallel loop collapse(3)
        for (int j = 0; j < m; j++)
            for (int p = 0; p < s->layers; p++)
                for (int i = 0; i < n; i++) d[(j * s->layers + p) * n + i] = a[(p * n + i) * m + j];
#pragma acc parallel loop
        for (int t = 0; t < n * m - missing; t++) {
            from = t % n * m + t / n;
            e[t] = a[from];
        }
    }
    for (int t = 0; t < s->layers * n * m; t++) {
        int p = t / n / m, i = t / m % n, j = t % m;
        double sum = 0;
        for (int k = 0; k < depth; k++) sum += a[(p * n + i) * depth + k] * b[k * m + j];
        check("batch", t, c[t], sum);
        check("axes reversed", t, d[(j * s->layers + p) * n + i], a[t]);
        if (!p) check("flat index", t, e[j * n + i], j * n + i < n * m - missing ? a[t] : 0);
    }
    free(a), free(b), free(c), free(d), free(e);
}

static void add_rows(int n, int m, const double *a, double *y) {
#pragma acc kernels
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++) y[j] = a[i * m + j] - y[j];
}
static void interchanged(int n, int m, int y_from) {
    double *a = numbers((n + 1) * m, 10), *want = numbers((n + 1) * m, 10);
#pragma acc data copy(a[0:(n + 1) * m])
    add_rows(n, m, a, a + y_from);
    for (int t = 0; t < n * m; t++) want[y_from + t % m] = want[t] - want[y_from + t % m];
    for (int t = 0; t < (n + 1) * m; t++) check("interchanged", t, a[t], want[t]);
    free(a), free(want);
}

static void sum_both_ways(int n, int m, const double *a, double *rows, double *columns) {
#pragma acc parallel loop
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++) rows[i] += a[i * m + j];
#pragma acc parallel loop
    for (int j = 0; j < m; j++)
#pragma acc loop
        for (int i = 0; i < n; i++) columns[j] = columns[j] - a[i * m + j];
}
static void rows_and_columns(int n, int m) {
    double *a = numbers(n * m, 7), *sums = calloc(n + m, sizeof *sums);
#pragma acc data copyin(a[0:n * m]) copy(sums[0:n + m])
    sum_both_ways(n, m, a, sums, sums + n);
    for (int at = 0; at < n * m; at++) sums[at / m] -= a[at], sums[n + at % m] += a[at];
    for (int i = 0; i < n + m; i++) check("rows and columns", i, sums[i], 0);
    free(a), free(sums);
}
/* The sum is one of its own terms, so it cannot wait in a register. */
static void running_sum(int m, double *total, const double *a) {
#pragma acc parallel loop
    for (int i = 0; i < m / 40; i++)
        for (int j = 0; j < m; j++) total[i] += a[i * m + j];
}

/* A thread stores a strip's results after all of its loads, so each must still get its own. */
static void late_stores(int n, int m) {
    double *cells = numbers(n * m, 3), **in = malloc(n * sizeof *in);
    short **out = malloc(n * sizeof *out);
    for (int i = 0; i < n; i++) {
        in[i] = cells + i * m, out[i] = malloc(m * sizeof **out);
        for (int j = 0; j < m; j++) out[i][j] = j;
    }
#pragma acc parallel loop collapse(2) copyin(in[0:n][0:m]) copy(out[0:n][0:m])
    for (int i = 1; i < n; i++)
        for (int j = 0; j < m - 1; j++) out[i][j] -= in[i - 1][j] / 2 - in[i][j + 1];
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
            check("late store", i * m + j, out[i][j], (short)(i && j < m - 1 ? j - (in[i - 1][j] / 2 - in[i][j + 1]) : j));
}

static void window(int n, int m) {
    double *in = numbers(n * m, 5), *out = calloc(n * m, sizeof *out);
#pragma acc parallel loop collapse(2) copyin(in[0:n * m]) copy(out[0:n * m])
    for (int i = 1; i < n - 1; i++)
        for (int j = 0; j < m - 2; j++) {
            double sum = 0;
            for (int y = -1; y <= 1; y++)
                for (int x = 0; x < 3; x++) sum += (x + 2 * y) * in[(i + y) * m + j + x];
            out[i * m + j] = sum;
        }
    for (int at = 0; at < n * m; at++) {
        double want = 0;
        for (int k = 0; k < 9 && at >= m && at < (n - 1) * m && at % m < m - 2; k++)
            want += (k % 3 + 2 * (k / 3 - 1)) * in[at + (k / 3 - 1) * m + k % 3];
        check("window", at, out[at], want);
    }
}

/* Each half of a 64-bit bin overflows again and again. */
static void wide_bins(int n) {
    long got[5] = {0}, want[5] = {0};
#pragma acc parallel loop copy(got)
    for (int i = 0; i < n; i++) {
#pragma acc atomic
        got[i % 5] += i % 3 ? 3000000001L + i : -i;
#pragma acc atomic
        got[i % 4] -= i % 7 - 2;
#pragma acc loop seq private(got)
        for (int k = 0; k < 2; k++) {
            /* A private copy is no bin. */
#pragma acc atomic
            got[k]++;
        }
    }
    for (int i = 0; i < n; i++) want[i % 5] += i % 3 ? 3000000001L + i : -i, want[i % 4] -= i % 7 - 2;
    for (int i = 0; i < 5; i++) check("wide bin", i, got[i], want[i]);
}

static void bins(int n) {
    int counts[2][7] = {{0}}, *row = counts[1];
    float weight = 1;
    long reduced[3] = {5};
#pragma acc parallel loop copy(row[2:5])
    for (int i = 0; i < n; i++) {
#pragma acc atomic
        row[2 + i % 5] -= 2;
    }
#pragma acc parallel loop
    for (int i = 0; i < n; i++) {
#pragma acc atomic
        weight += 0.5f;
    }
#pragma acc parallel loop reduction(+:reduced)
    for (int i = 0; i < n; i++) reduced[i % 3]++;
    for (int k = 0; k < 3; k++) check("reduced counts", k, reduced[k], 5 * !k + (n - k + 2) / 3);
    for (int k = 0; k < 7; k++) check("bins", k, counts[0][k] + row[k], k < 2 ? 0 : -2 * ((n - k + 6) / 5));
    check("scalar bin", 0, weight, 1 + n * 0.5);
}

static void interleaved(int n, int length) {
    int *work = NULL, wide[3000], *out = malloc(n * sizeof *out);
#pragma acc parallel loop private(work[2:length], wide) copyout(out[0:n])
    for (int i = 0; i < n; i++) {
        work[2] = wide[2999] = i;
        for (int k = 3; k < length + 2; k++) work[k] = work[k - 1] + 1;
        out[i] = work[length + 1] + wide[2999];
    }
    for (int i = 0; i < n; i++) check("interleaved", i, out[i], 2 * i + length - 1);
    free(out);
}

/* Four planes of seven rows. An iteration owns one column of each array. */
#define AT(array, plane, k) array[((plane) * 7 + (k)) * lines + i]
#define ELIMINATE(x, y) \
    for (int k = 0; k < 6; k++) { \
        double pivot = AT(y, 0, k) / 2; \
        AT(x, 0, k) += pivot; \
        AT(x, 1, k) -= AT(x, 0, k); \
        AT(y, 1, k + 1) = AT(x, 1, k) + AT(y, 2, k); \
        AT(x, 0, k + 1) -= AT(x, 1, k + 1); \
        AT(x, 0, k) = AT(x, 0, k) - AT(y, 1, k + 1); \
        AT(y, 3, k)++; \
        AT(x, 2, k) = AT(x, 0, k) + AT(y, 3, k); \
    }
static void eliminate(int lines, double *x, double *y) {
#pragma acc parallel loop
    for (int i = 0; i < lines; i++) ELIMINATE(x, y)
}
static void held(int lines, int y_from) {
    int cells = 2 * 4 * 7 * lines;
    double *a = numbers(cells, 3), *want = numbers(cells, 3);
#pragma acc data copy(a[0:cells])
    eliminate(lines, a, a + y_from * lines);
    for (int i = 0; i < lines; i++) ELIMINATE(want, (want + y_from * lines))
    for (int t = 0; t < cells; t++) check("held", t, a[t], want[t]);
    free(a), free(want);
}

/* Quotients have the host's bits, at the edges of the range too. */
static void divide(double by) {
    enum { COUNT = 4000 };
    static double x[COUNT] = {0.0, -0.0, 1 / 0.0, 5e-324, -1.7e308, 2.3e-308, 1e-180, 1e200}, q[COUNT];
    unsigned long bits = 1;
    for (int i = 8; i < COUNT; i++) x[i] = (double)(long)(bits = bits * 6364136223846793005u + 1) / (1L << i % 60);
#pragma acc parallel loop
    for (int i = 0; i < COUNT; i++) q[i] = x[i] / by;
    for (int i = 0; i < COUNT; i++)
        if (x[i] / by == x[i] / by) check("quotient", i, q[i], x[i] / by), check("its sign", i, 1 / q[i], 1 / (x[i] / by));
    static float single[COUNT] = {0.0f, -0.0f, 1 / 0.0f, -1e-45f, 2e-44f, 3.4e38f, 1.2e-38f}, third[COUNT];
    for (int i = 7; i < COUNT; i++) single[i] = (float)(x[i] * (i % 2 ? 1 : 1e-50));
#pragma acc parallel loop
    for (int i = 0; i < COUNT; i++) third[i] = single[i] / 27;
    for (int i = 0; i < COUNT; i++)
        check("in float", i, third[i], single[i] / 27), check("its sign", i, 1 / third[i], 1 / (single[i] / 27));
}

int main(void) {
    double divisors[] = {3, -0.1, 1.9999999999999998, 1.0000000000000002, 0, 1e-310, 1e300, 7e-55, -1 / 0.0};
    for (int i = 0; i < 9; i++) divide(divisors[i]);
    int scale = SCALE;
    packed();
    strips(23 * scale, 67 * (scale > 1 ? 3 : 1), 27);
    transposed(131, 77);
    contractions(131 * scale, 773 * (scale > 1 ? 3 : 1), 19);
    contractions(45, 70, 9);
    contractions(5, 3, 40);
    respelled(&(Shape){3, 45, 70}, 11, 0);
    respelled(&(Shape){1, 33, 41}, 9, 1);
    respelled(&(Shape){0, 33, 41}, 9, 33 * 41);
    interchanged(19, 301, 19 * 301);
    interchanged(19, 301, 400);
    rows_and_columns(37, 1301);
    rows_and_columns(1301, 37);
    rows_and_columns(3, 2);
    double ones[40];
    for (int j = 0; j < 40; j++) ones[j] = 1;
#pragma acc data copy(ones)
    running_sum(40, ones + 20, ones);
    check("own term", 0, ones[20], 2 * 21 + 19);
    late_stores(131 * scale, 131 * (scale > 1 ? 3 : 1));
    window(131 * scale, 131 * (scale > 1 ? 3 : 1));
    bins(50003);
    wide_bins(50003);
    interleaved(701, 9);
    held(301, 4 * 7);
    held(301, 0);
    held(301, 1);
    return bad != 0;
}
