#include "core/api/results.h"

#include "core/api/directive.h"
#include "core/data/data.h"
#include "core/queues/batch.h"

enum { MOST_KEPT = 16 };

static _Thread_local struct {
  int count;
  Device *device;
  acc2gpu_data data[MOST_KEPT];
  int depths[MOST_KEPT];
} kept;

static void deliver_results(int depth) {
  int staying = kept.count;
  while (staying && kept.depths[staying - 1] > depth) staying--;
  if (staying == kept.count) return;
  Queue *queue = open_queue(kept.device, acc_async_sync);
  exit_clauses(queue, &(Clauses){kept.data + staying, kept.count - staying, LIFETIME_DATA, false});
  kept.count = staying;
  close_queue(queue);
}

void keep_unread_results(Queue *queue, const acc2gpu_directive *directive) {
  for (int i = 0; i < directive->argument_count && kept.count < MOST_KEPT; i++) {
    const acc2gpu_argument *result = &directive->arguments[i];
    if (!(result->use & ACC2GPU_UNREAD) || !is_batching(queue->device) ||
        find_overlap(queue->device, range_at(result->host, result->size)))
      continue;
    kept.device = queue->device;
    kept.depths[kept.count] = call_at_batch_ends(deliver_results);
    acc2gpu_data *data = &kept.data[kept.count++];
    *data = (acc2gpu_data){.action = ACC2GPU_COPY,
                           .name = result->name,
                           .base = result->host,
                           .section = {.length = 1, .element_size = result->size},
                           .layout = result->layout};
    enter_clauses(queue, &(Clauses){data, 1, LIFETIME_DATA, false});
  }
}
