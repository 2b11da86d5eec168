/* Blocks run one after another. Within one, a fiber runs thread after thread to completion, and
 * only a thread that has to wait keeps its fiber, so a kernel without barriers is a plain loop.
 *
 * The schedule is hostile but repeatable. Thread 0 and block 0 never go first, woken threads run
 * ahead of those not yet started, and now and then a thread is held between a load and a store
 * while the rest of its block runs, so that an update that should be atomic loses. */
#include "backends/emu/threads.h"

#include "backends/emu/barriers.h"
#include "backends/emu/shared.h"
#include "core/support/failure.h"
#include <stdint.h>

_Thread_local Thread *emu_running;
acc2gpu_emu_index acc2gpu_emu_thread_index, acc2gpu_emu_block_index, acc2gpu_emu_block_size,
    acc2gpu_emu_grid_size;
unsigned emu_stores_until_preemption;

/* Gives each number below `count` once, as a counter with some of its bits flipped. */
typedef struct Order {
  uint64_t count, left, step, flips;
} Order;

static const acc2gpu_emu_kernel *kernel;
static Fiber host;
static Order unstarted;
static ThreadList ready, preempted;
static Thread *idle;
static unsigned unfinished;
static uint64_t random_state;

static unsigned next_random(void) {
  random_state = random_state * 6364136223846793005u + 1442695040888963407u;
  return random_state >> 33;
}

static Order order_of(acc2gpu_emu_index size, uint64_t flips) {
  uint64_t count = (uint64_t)size.x * size.y * size.z;
  uint64_t mask = count > 1 ? UINT64_MAX >> __builtin_clzll(count - 1) : 0;
  return (Order){.count = count, .left = count, .flips = (flips | 1) & mask};
}

static uint64_t take_next(Order *order) {
  order->left--;
  while ((order->step ^ order->flips) >= order->count) order->step++;
  return order->step++ ^ order->flips;
}

static acc2gpu_emu_index index_of(uint64_t number, acc2gpu_emu_index size) {
  if (number < size.x) return (acc2gpu_emu_index){number, 0, 0};
  uint64_t row = number / size.x;
  return (acc2gpu_emu_index){number % size.x, row % size.y, row / size.y};
}

static void append_list(ThreadList *list, ThreadList more) {
  *(list->first ? &list->last->next : &list->first) = more.first;
  list->last = more.last;
}

static Thread *pop_list(ThreadList *list) {
  Thread *thread = list->first;
  if (thread) list->first = thread->next;
  return thread;
}

static void carry_threads(void);

/* Fibers are kept for the life of the process. */
static Thread *take_idle_fiber(void) {
  Thread *thread = idle;
  if (thread) {
    idle = thread->next;
  } else {
    thread = allocate_zeroed(1, sizeof *thread);
    emu_create_fiber(&thread->fiber, carry_threads);
  }
  return thread;
}

/* Null when no thread of the block can go on. */
static Thread *choose_thread(void) {
  if (ready.first) return pop_list(&ready);
  return unstarted.left ? take_idle_fiber() : pop_list(&preempted);
}

static void run_others(void) {
  Thread *from = emu_running, *to = choose_thread();
  if (to == from) return;
  emu_running = to;
  if (to) acc2gpu_emu_thread_index = to->index;
  emu_switch_fiber(from ? &from->fiber : &host, to ? &to->fiber : &host);
}

static void carry_threads(void) {
  Thread *self = emu_running;
  for (;;) {
    do {
      self->number = take_next(&unstarted);
      acc2gpu_emu_thread_index = self->index = index_of(self->number, kernel->block);
      kernel->run(kernel->closure);
      unfinished--;
    } while (unstarted.left && !ready.first);
    self->next = idle;
    idle = self;
    run_others();
  }
}

void emu_sleep_on(ThreadList *list) {
  emu_running->next = NULL;
  append_list(list, (ThreadList){emu_running, emu_running});
  run_others();
}

void emu_wake(ThreadList *list) {
  if (list->first) append_list(&ready, *list);
  list->first = NULL;
}

void emu_preempt(void) {
  emu_stores_until_preemption = 64 + next_random() % 256;
  if (!preempted.first) emu_sleep_on(&preempted);
}

static void run_block(uint64_t flips) {
  unstarted = order_of(kernel->block, flips);
  unfinished = unstarted.count;
  emu_stores_until_preemption = 1 + next_random() % 4;
  emu_begin_barriers(unfinished);
  run_others();
  if (unfinished) emu_report_deadlock();
  emu_poison_shared();
}

void emu_run_grid(const acc2gpu_emu_kernel *launched, unsigned long seed) {
  kernel = launched;
  random_state = seed;
  acc2gpu_emu_block_size = kernel->block;
  acc2gpu_emu_grid_size = kernel->grid;
  emu_size_dynamic_shared(kernel->shared_bytes);
  next_random();
  /* Every other launch runs exactly backwards, which breaks a dependence of any distance. */
  uint64_t flips = seed % 2 ? UINT64_MAX : next_random();
  for (Order blocks = order_of(kernel->grid, flips); blocks.left;) {
    acc2gpu_emu_block_index = index_of(take_next(&blocks), kernel->grid);
    run_block(flips);
  }
}
