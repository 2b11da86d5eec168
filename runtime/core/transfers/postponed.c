#include "core/transfers/postponed.h"

#include "core/devices/settings.h"
#include "core/queues/submit.h"
#include "core/queues/waits.h"
#include "core/tools/callbacks.h"
#include "core/transfers/exposure.h"
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

enum { MOST_POSTPONED = 16, LONGEST_PAUSE = 1 << 20 };

/* Kernels that run in the end have cost a wait, and their consumer has worked for nothing. So each
 * time in a row that this happens, their place in the program goes without for twice as long. */
typedef struct History {
  Node node;
  unsigned pause, left;
  bool may_be_unloaded;
} History;

typedef struct Touched {
  Range bytes;
  Block *block; /* Held, so that it outlasts its mapping. */
  bool is_written, is_deleted;
} Touched;

struct Postponed {
  Postponed *next;
  History *history;
  Sequence kernels;
  Touched *touched;
  int touched_count;
  size_t key_bytes;
  long key[];
};

static bool is_in_executable(const void *address) {
  Dl_info ours, program;
  return dladdr(address, &ours) && dladdr((void *)getauxval(AT_PHDR), &program) &&
         ours.dli_fbase == program.dli_fbase;
}

static History *history_of(Device *device, const void *site) {
  History *history = OWNER(tree_find(&device->histories, (uintptr_t)site), History, node);
  if (history) return history;
  history = allocate_zeroed(1, sizeof *history);
  history->may_be_unloaded = !is_in_executable(site);
  tree_insert(&device->histories, &history->node, (uintptr_t)site);
  return history;
}

static Status queue_alone(void *queue, const acc2gpu_kernel *kernel) {
  queue_kernel(queue, kernel, ALONE);
  return 0;
}

static void finish(Device *device, Postponed **link, bool is_needed) {
  Postponed *postponed = *link;
  History *history = postponed->history;
  *link = postponed->next;
  history->pause = is_needed ? smaller(2 * history->pause + 1, LONGEST_PAUSE) : 0;
  if (is_needed) {
    history->left = history->pause;
    for (size_t i = 0; i < postponed->kernels.count; i++)
      hand_over(&postponed->kernels, i, queue_alone, device->sync);
    drain_queue(device->sync);
  }
  for (int i = 0; i < postponed->touched_count; i++)
    pool_give(&device->memory, postponed->touched[i].block);
  free_sequence(&postponed->kernels);
  free(postponed->touched);
  free(postponed);
}

void catch_up(Device *device, Range bytes, bool is_written) {
  for (Postponed **link = &device->postponed; *link;) {
    bool is_needed = false;
    for (const Touched *at = (*link)->touched; at < (*link)->touched + (*link)->touched_count; at++)
      is_needed |= (is_written || at->is_written) && overlaps(at->bytes, bytes);
    is_needed ? finish(device, link, true) : (void)(link = &(*link)->next);
  }
}

void catch_up_exposed(Device *device) {
  for (Postponed **link = &device->postponed; *link;) {
    bool is_needed = false;
    for (int i = 0; i < (*link)->touched_count; i++)
      is_needed |= !is_ours_alone(device, (*link)->touched[i].block);
    is_needed ? finish(device, link, true) : (void)(link = &(*link)->next);
  }
}

void forget_postponed(Device *device, Range bytes, Range gap) {
  for (Postponed **link = &device->postponed; *link;) {
    bool is_alive = false;
    for (Touched *at = (*link)->touched; at < (*link)->touched + (*link)->touched_count; at++) {
      at->is_deleted |= overlaps(at->bytes, bytes) && covers(gap, at->bytes);
      is_alive |= at->is_written && !at->is_deleted;
    }
    is_alive ? (void)(link = &(*link)->next) : finish(device, link, false);
  }
}

static Block *own_block(Device *device, Range bytes) {
  Block *block = is_empty(bytes) ? NULL : pool_find(&device->memory, (void *)bytes.low);
  return block && covers(range_at(block->data, block->bytes), bytes) && is_ours_alone(device, block)
             ? block
             : NULL;
}

Sequence *postpone(Queue *queue, const acc2gpu_filling *filling, const acc2gpu_touches *touches) {
  Device *device = queue->device;
  History *history = history_of(device, filling->site);
  if (!is_sync(queue) || settings.synchronous || has_callbacks || history->may_be_unloaded)
    return NULL;
  if (history->left) {
    history->left--;
    return NULL;
  }
  for (int i = 0; i < touches->count; i++)
    if (!own_block(device, range_of_span(touches->spans[i]))) return NULL;

  size_t key_bytes = filling->key_count * sizeof(long);
  int others = 0;
  for (Postponed **link = &device->postponed; *link;) {
    if ((*link)->key_bytes == key_bytes && !memcmp((*link)->key, filling->key, key_bytes))
      finish(device, link, false);
    else
      link = &(*link)->next, others++;
  }
  if (others >= MOST_POSTPONED) return NULL;

  Postponed *postponed = allocate_zeroed(1, sizeof *postponed + key_bytes);
  postponed->history = history;
  postponed->key_bytes = key_bytes;
  postponed->touched = allocate_zeroed(touches->count, sizeof(Touched));
  postponed->touched_count = touches->count;
  memcpy(postponed->key, filling->key, key_bytes);
  for (int i = 0; i < touches->count; i++) {
    Range bytes = range_of_span(touches->spans[i]);
    postponed->touched[i] = (Touched){bytes, own_block(device, bytes), i < touches->written, false};
    postponed->touched[i].block->users++;
    catch_up(device, bytes, i < touches->written);
  }
  postponed->next = device->postponed;
  device->postponed = postponed;
  return &postponed->kernels;
}
