#include "core/regions/known.h"

#include "core/transfers/transfer.h"
#include <string.h>

static int place_of(const Known *known, const void *device) {
  int at = 0;
  while (at < known->count && known->values[at].device != device) at++;
  return at;
}

void set_known(Known *known, Queue *queue, void *device, const void *value, size_t bytes,
               bool is_stored) {
  int at = place_of(known, device);
  if (at == MOST_KNOWN || bytes > LARGEST_KNOWN) {
    if (!is_stored) store(queue, device, value, bytes);
    return;
  }
  known->count += at == known->count;
  known->values[at] = (struct KnownValue){.device = device, .bytes = bytes, .is_stored = is_stored};
  memcpy(known->values[at].value, value, bytes);
}

bool read_known(const Known *known, void *host, const void *device, size_t bytes) {
  int at = place_of(known, device);
  if (at == known->count || known->values[at].bytes != bytes) return false;
  memcpy(host, known->values[at].value, bytes);
  return true;
}

static void store_value(struct KnownValue *value, Queue *queue) {
  if (!value->is_stored) store(queue, value->device, value->value, value->bytes);
  value->is_stored = true;
}

bool take_known(Known *known, void *host, const void *device, size_t bytes) {
  if (!read_known(known, host, device, bytes)) return false;
  return known->values[place_of(known, device)].is_taken = true;
}

/* A total holds the address too, so one that it has taken must be named twice to be needed. */
void hand_over_known(Known *known, Queue *queue, const acc2gpu_kernel *kernel) {
  int mentions[MOST_KNOWN + 1] = {0};
  for (int i = 0; known->count && i < kernel->argument_count; i++)
    for (size_t offset = 0; offset + sizeof(void *) <= kernel->sizes[i]; offset += sizeof(void *)) {
      void *word;
      memcpy(&word, (char *)kernel->arguments[i] + offset, sizeof word);
      mentions[place_of(known, word)]++;
    }
  for (int at = known->count - 1; at >= 0; at--) {
    struct KnownValue *value = &known->values[at];
    if (mentions[at] > value->is_taken) store_value(value, queue);
    value->is_taken = false;
    if (mentions[at]) *value = known->values[--known->count];
  }
}

void store_known(Known *known, Queue *queue) {
  for (int at = 0; at < known->count; at++) store_value(&known->values[at], queue);
}
