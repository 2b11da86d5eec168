/* A scalar that a pointer or another thread reaches is neither unchanged nor dead. */
#include <pthread.h>
#include <stdio.h>

static int failures;
#define EXPECT(test) (void)((test) || (failures++, printf("line %d: %s\n", __LINE__, #test)))

double total, gain;

static void record(const double *source, double *history, int n) {
#pragma acc kernels copy(total) copyout(history[0:n])
    for (int i = 0; i < n; i++) {
        history[i] = *source;
        total += 1;
    }
}

static void bump(double *value) { value[0] += 1; }

static void amplify(double *knob, double *history, int n) {
#pragma acc kernels copyout(history[0:n])
    for (int i = 0; i < n; i++) {
        bump(knob);
        history[i] = gain;
    }
}

static void store(void *where, int value) { *(int *)where = value; }

static void bound_set_through_void_pointer(void) {
    int count = 0, marks[100] = {0};
    void *slot = &count;
#pragma acc kernels copy(count, marks)
    {
        store(slot, 50);
        for (int i = 0; i < count; i++) marks[i] = 1;
    }
    EXPECT(count == 50 && marks[49] && !marks[50]);
}

struct model { int species, chunk; };

/* Only the clauses read through the pointer. */
static void mix(const struct model *m, int last, double *work, double *out) {
#pragma acc parallel loop gang(static:m->chunk) private(work[0:m->species]) copyout(out[0:64])
    for (int c = 0; c < 64; c++) {
        for (int s = 0; s <= last; s++) work[s] = c + s;
        out[c] = work[0] + work[last];
    }
}

static double last, cells[100];
static pthread_barrier_t ready;

static void *worker(void *unused) {
    pthread_barrier_wait(&ready);
#pragma acc kernels
    for (int i = 0; i < 100; i++) {
        last = cells[i] + i;
        cells[i] = last * 2;
    }
    return unused;
}

static void static_set_by_another_thread(void) {
    pthread_t thread;
    pthread_barrier_init(&ready, 0, 2);
    pthread_create(&thread, 0, worker, 0);
    last = -1;
    pthread_barrier_wait(&ready);
    pthread_join(thread, 0);
    EXPECT(last == 99);
}

struct view { double *to; };

static void by_member_and_in_serial(struct view *v, double *p, int step, double *history) {
    total = 0;
#pragma acc data copy(total, history[0:64]) copyin(v[0:1], v->to[0:1])
    {
#pragma acc kernels
        for (int i = 0; i < 32; i++) {
            total += 1;
            history[i] = *v->to;
        }
#pragma acc kernels
        for (int i = 32; i < 48; i++) {
            *v->to += 1;
            history[i] = total;
        }
#pragma acc serial
        for (int i = 48; i < 56; i++) {
            p[i * step] += 1;
            history[i] = total;
        }
#pragma acc serial
        for (int i = 56; i < 64; i++) {
            total += 1;
            history[i] = v->to[i * step];
        }
    }
    for (int i = 0; i < 64; i++) EXPECT(history[i] == i + 1);
}

int main(void) {
    double history[64], work[6];
    record(&total, history, 64);
    EXPECT(total == 64 && history[63] == 63);
    amplify(&gain, history, 64);
    EXPECT(gain == 64 && history[0] == 1 && history[63] == 64);
    bound_set_through_void_pointer();
    mix(&(struct model){6, 2}, 5, work, history);
    EXPECT(history[0] == 5 && history[63] == 131);
    static_set_by_another_thread();
    by_member_and_in_serial(&(struct view){&total}, &total, 0, history);
    return failures != 0;
}
