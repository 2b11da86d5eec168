#include "core/data/kept.h"

#include "core/support/failure.h"

acc2gpu_directive *keep_directive(const acc2gpu_directive *directive) {
  int count = directive->data_count;
  size_t bytes = sizeof *directive + count * sizeof(acc2gpu_data);
  for (int i = 0; i < count; i++)
    for (const acc2gpu_section *at = directive->data[i].section.inner; at; at = at->inner)
      bytes += sizeof *at;
  acc2gpu_directive *kept = allocate_bytes(bytes);
  *kept = *directive;
  kept->data = (acc2gpu_data *)(kept + 1);
  kept->wait_count = kept->argument_count = kept->link_count = 0;
  acc2gpu_section *next = (acc2gpu_section *)(kept->data + count);
  for (int i = 0; i < count; i++) {
    kept->data[i] = directive->data[i];
    for (acc2gpu_section *at = &kept->data[i].section; at->inner; at = next++) {
      *next = *at->inner;
      at->inner = next;
    }
  }
  return kept;
}
