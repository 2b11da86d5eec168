#include "core/api/results.h"

#include "core/api/directive.h"
#include "core/data/data.h"
#include "core/queues/batch.h"
#include <stdlib.h>

typedef struct Kept {
  acc2gpu_data data;
  Device *device;
  int depth; /* Of the batch. */
  struct Kept *earlier;
} Kept;

/* Only a pointer: a library that is opened at run time has little room for thread-local data. */
static _Thread_local Kept *latest;

static void deliver_results(int depth) {
  if (!latest || latest->depth <= depth) return;
  Queue *queue = open_queue(latest->device, acc_async_sync);
  for (Kept *kept; (kept = latest) && kept->depth > depth; free(kept)) {
    exit_clauses(queue, &(Clauses){&kept->data, 1, LIFETIME_DATA, false});
    latest = kept->earlier;
  }
  close_queue(queue);
}

void keep_unread_results(Queue *queue, const acc2gpu_directive *directive) {
  for (int i = 0; i < directive->argument_count; i++) {
    const acc2gpu_argument *result = &directive->arguments[i];
    if (!(result->use & ACC2GPU_UNREAD) || !is_batching(queue->device) ||
        find_overlap(queue->device, range_at(result->host, result->size)))
      continue;
    acc2gpu_data data = {.action = ACC2GPU_COPY,
                         .name = result->name,
                         .base = result->host,
                         .section = {.length = 1, .element_size = result->size},
                         .layout = result->layout};
    Kept *kept = allocate_bytes(sizeof *kept);
    *kept = (Kept){data, queue->device, call_at_batch_ends(deliver_results), latest};
    latest = kept;
    enter_clauses(queue, &(Clauses){&kept->data, 1, LIFETIME_DATA, false});
  }
}
