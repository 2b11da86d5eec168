/* A reduction that no clause asks for leaves what the loop would, whatever the values are. */
#include <math.h>
#include <stdio.h>

#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
enum { N = 2100, ROW = 70 };

static int failures;
static double x[N], y[N];

static void expect(double got, double wanted, int line) {
    if (got != wanted && !(isnan(got) && isnan(wanted)))
        failures++, printf("line %d: got %g, want %g\n", line, got, wanted);
}

/* Runs the statement on the host, and again under the directive. */
#define CHECK(type, start, directive, ...) \
    do {                                   \
        type s = start;                    \
        __VA_ARGS__;                       \
        type wanted = s;                   \
        s = start;                         \
        _Pragma(directive) __VA_ARGS__;    \
        expect(s, wanted, __LINE__);       \
    } while (0)
#define EACH for (int i = 0; i < n; i++)

static void extremes(double start, int n) {
    CHECK(double, start, "acc kernels", EACH s = fmax(s, x[i]));
    CHECK(double, start, "acc kernels", EACH if (x[i] < s) s = x[i]);
    CHECK(double, start, "acc kernels", EACH s = MAX(s, x[i]));
    CHECK(float, start, "acc parallel loop num_gangs(3)", EACH s = MIN(s, x[i]));
    CHECK(double, start, "acc kernels", for (int j = 0; j < n / ROW; j++) for (int i = 0; i < ROW; i++) {
        y[j * ROW + i] = 2 * x[j * ROW + i];
        s = MAX(s, fabs(y[j * ROW + i] - x[j * ROW + i]));
    });
}

/* The stores destroy what the maximum was computed from. */
static void in_place(int n) {
    double wanted = 0, got = 0;
    EACH y[i] = 1, wanted = MAX(wanted, fabs(x[i] - 1));
#pragma acc kernels loop
    EACH {
        double old = y[i];
        y[i] *= x[i];
        got = MAX(got, fabs(y[i] - old));
    }
    expect(got, wanted, __LINE__);
    expect(y[5], x[5], __LINE__);
}

/* The loop's other results still arrive. */
static void beside_others(int n) {
    double wanted = 0, got = 0;
    int count = 0, named = 0, flag = 0;
    EACH wanted = MAX(wanted, x[i]);
#pragma acc parallel loop
    EACH {
        got = MAX(got, x[i]);
        count++;
        if (i == 7) flag = 1;
    }
    expect(got, wanted, __LINE__);
    got = 0;
#pragma acc parallel
    {
#pragma acc loop reduction(+:named)
        EACH got = MAX(got, x[i]), named += 2;
    }
    expect(got, wanted, __LINE__);
    expect(count, n, __LINE__);
    expect(named, 2 * n, __LINE__);
    expect(flag, 1, __LINE__);
    got = 0;
#pragma acc parallel loop
    EACH got = MAX(got, x[i]), count = count / 2 + i;
    expect(got, wanted, __LINE__);
}

static void others(int n, int from) {
    CHECK(double, 1e-300, "acc kernels", for (int i = 0; i < 400; i++) s *= 8);
    CHECK(int, 7, "acc kernels", EACH if (i >= from) s = s && i < 2000);
    CHECK(int, 7, "acc kernels", EACH if (i >= from) s = s || i > N);
    CHECK(int, 7, "acc kernels", EACH if (i == from) s = 3);
    CHECK(char, 7, "acc parallel loop", EACH if (i == from) s = 0);
}

/* In every order of the iterations, these leave the same. */
static void with_clauses(int n) {
    EACH y[i] = NAN;
    CHECK(double, 0, "acc parallel loop reduction(max:s)", EACH s = MAX(s, y[i]));
    CHECK(float, 0, "acc parallel reduction(min:s)", { _Pragma("acc loop") EACH s = MIN(s, y[i]); });
    CHECK(double, 0, "acc kernels", for (int j = 0; j < n / ROW; j++) {
        _Pragma("acc loop reduction(max:s)") for (int i = 0; i < ROW; i++) s = MAX(s, y[j * ROW + i]);
    });
    CHECK(double, 0, "acc parallel loop reduction(max:s)", EACH s = fmax(s, y[i]));
    CHECK(double, NAN, "acc parallel loop reduction(max:s)", EACH s = fmax(s, i));
    CHECK(double, NAN, "acc parallel loop reduction(max:s)", EACH if (i > s) s = i);
}

int main(void) {
    const int nans[][2] = {{0, 0}, {0, N}, {0, 1}, {N - 1, N}, {1500, 1503}};
    for (int k = 0; k < 5; k++) {
        for (int i = 0; i < N; i++) x[i] = i >= nans[k][0] && i < nans[k][1] ? NAN : (i % 2 ? 1 : -1) * (N - i);
        extremes(k % 2 ? 0 : NAN, N);
        in_place(N);
        beside_others(N);
    }
    extremes(NAN, 0);
    with_clauses(N);
    others(N, N);
    others(N, 100);
    others(1000, 100);
    others(0, 0);
    return failures != 0;
}
