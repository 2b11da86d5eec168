/* A loop makes as many trips as C says, where its index wraps around or is rounded in its test. */
#include <math.h>
#include <stdio.h>

static int failures;

static void expect(long got, long wanted, int line) {
    if (got != wanted) failures++, printf("line %d: got %ld, want %ld\n", line, got, wanted);
}

#define CHECK(directive, ...)                         \
    do {                                              \
        long sum = 0, wanted = 0;                     \
        for (__VA_ARGS__) wanted += 1000 + j % 1000;  \
        _Pragma(directive)                            \
        for (__VA_ARGS__) sum += 1000 + j % 1000;     \
        expect(sum, wanted, __LINE__);                \
    } while (0)
#define TRUSTED "acc parallel loop reduction(+:sum)"

static void wrapping(int step, unsigned limit) {
    CHECK("acc kernels", unsigned short j = 1; j < 65535; j += 4094);
    CHECK(TRUSTED, unsigned char j = 200; j > 1; j -= step);
    CHECK(TRUSTED, signed char j = 0; j <= 125; j += step);
    CHECK(TRUSTED, signed char j = 0; j < sizeof(char[256]); j++);
    CHECK(TRUSTED, unsigned char j = 0; j != 1; j += 3);
    CHECK(TRUSTED, unsigned j = 5; j < limit; j += 1500000000u);
    CHECK(TRUSTED, unsigned j = 99; j < 100; j -= step);
}

/* Later laps come back between the elements of the first. */
static void neighbours(void) {
    int got[257] = {0}, wanted[257] = {0};
    for (unsigned char j = 1; j < 255; j += 3) wanted[j + 1] = wanted[j] + 1;
#pragma acc kernels
    for (unsigned char j = 1; j < 255; j += 3) got[j + 1] = got[j] + 1;
    for (int i = 0; i < 256; i++) expect(got[i], wanted[i], __LINE__);
}

static void rounding(float limit, double wide) {
    CHECK(TRUSTED, int j = 99999900; j < limit; j++);
    CHECK(TRUSTED, int j = 99999900; j <= limit; j++);
    CHECK("acc kernels", int j = -99999900; j > -limit; j--);
    CHECK(TRUSTED, long j = (1L << 60) + 900; j >= wide; j--);
}

int main(void) {
    wrapping(7, 4200000000u);
    neighbours();
    rounding(1e8f, 0x1p60);
    rounding(100000008.f, 0x1p60 + 256);
    rounding(NAN, NAN);
    rounding(-INFINITY, 1e300);
    return failures != 0;
}
