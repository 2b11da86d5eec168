#include "core/queues/faults.h"

#include "core/devices/mailbox.h"
#include "core/support/hash.h"
#include <string.h>

enum { MOST_NAMED = 16 };

/* A region that has run in a batch. It may be running until its ticket is completed. */
typedef struct Running {
  Node node; /* By launcher and line. */
  Site site;
  uint64_t ticket;
} Running;

bool list_as_running(Queue *queue, const acc2gpu_directive *directive) {
  Tree *regions = &queue->device->batched_regions;
  uintptr_t key = hash_word((uintptr_t)directive->launcher, (unsigned)directive->line);
  Running *running = OWNER(tree_find(regions, key), Running, node);
  bool is_known = running;
  if (!is_known) tree_insert(regions, &(running = allocate_zeroed(1, sizeof *running))->node, key);
  running->site = current_site;
  running->ticket = queue->issued;
  return is_known;
}

static const char *other_suspects(const Queue *queue) {
  if (!is_sync(queue)) return ", or of an earlier one on its queue,";
  const Tree *regions = &queue->device->batched_regions;
  const char *places = NULL;
  int count = 0;
  for (Node *node = tree_ceiling(regions, 0); node; node = tree_next(regions, node)) {
    const Running *at = OWNER(node, Running, node);
    if (at->ticket <= queue->completed || is_same_site(&at->site, &queue->last_region) ||
        ++count > MOST_NAMED)
      continue;
    places = places ? format_text("%s or %s", places, site_text(&at->site)) : site_text(&at->site);
  }
  if (!places) return "";
  if (count > MOST_NAMED) places = format_text("%s or %d more", places, count - MOST_NAMED);
  return format_text(", or of that at %s (NVCOMPILER_ACC_SYNCHRONOUS=1 tells which),", places);
}

static const char *likely_cause(const Device *device, const char *status_text) {
  if (!strstr(status_text, "illegal memory access")) return "";
  if (device->stray_pointer)
    return format_text("; '%s' points to host memory, so it may need a data clause such as "
                       "copy(%s[0:n])",
                       device->stray_pointer, device->stray_pointer);
  return "; look for an index outside a mapped section, or for a pointer in a struct or a table "
         "whose target is in no data clause, such as copy(s.p[0:n]) or copy(a[0:n][0:m])";
}

void check_work(const Queue *queue, Status status) {
  read_mail_of(queue->device);
  if (!status) return;
  const char *text = backend.status_text(status);
  const Site *last = &queue->device->last_region;
  if (queue->last_launch > queue->completed)
    fail_with(acc_error_execution, &queue->last_region,
              "a kernel of this region%s failed on the device: %s%s%s", other_suspects(queue), text,
              likely_cause(queue->device, text),
              queue->device->reserves.launched & ACC2GPU_RECURSES
                  ? "; if it recurses deeply, raise NVCOMPILER_ACC_CUDA_STACKSIZE"
                  : "");
  if (!last->name) fail_with(acc_error_execution, &current_site, "the device failed: %s", text);
  fail_with(acc_error_execution, &current_site,
            "the device failed: %s; the last region launched was at %s", text, site_text(last));
}

void issue(Queue *queue, Status status) {
  check_work(queue, status);
  queue->issued++;
}
