#include "core/data/present.h"

#include "core/data/section.h"
#include "core/devices/managed.h"
#include "core/tools/events.h"
#include "core/transfers/postponed.h"
#include <stdlib.h>

Mapping *next_overlap(const Device *device, Range host, const Mapping *after) {
  const Tree *tree = &device->table.by_host;
  if (after) host.low = after->host.high;
  if (is_empty(host)) return NULL;
  /* The highest is usually the only one. */
  Mapping *mapping = OWNER(tree_floor(tree, host.high - 1), Mapping, by_host);
  if (!mapping || mapping->host.high <= host.low) return NULL;
  if (mapping->host.low <= host.low) return mapping;
  mapping = OWNER(tree_floor(tree, host.low), Mapping, by_host);
  if (mapping && mapping->host.high > host.low) return mapping;
  return OWNER(tree_ceiling(tree, host.low), Mapping, by_host);
}

Mapping *find_by_device(const Device *device, uintptr_t address) {
  Mapping *mapping = OWNER(tree_floor(&device->table.by_device, address), Mapping, by_device);
  return mapping && address - mapping->offset < mapping->host.high ? mapping : NULL;
}

Mapping *find_target(const Device *device, uintptr_t pointer) {
  Mapping *around = find_containing(device, pointer);
  if (around && around->base == pointer) return around;
  Mapping *based = OWNER(tree_find(&device->table.by_base, pointer), Mapping, by_base);
  return based ? based : around;
}

Range based_at(const Device *device, uintptr_t base) {
  const Tree *tree = &device->table.by_base;
  Mapping *mapping = find_containing(device, base);
  Range all = mapping && mapping->base == base ? mapping->host : (Range){0};
  for (Node *node = tree_ceiling(tree, base); node && node->key == base;
       node = tree_next(tree, node))
    all = hull(all, OWNER(node, Mapping, by_base)->host);
  return all;
}

bool is_device_accessible(uintptr_t address) {
  MemoryKind kind = kind_for_kernels((void *)address);
  return kind == MEMORY_DEVICE || kind == MEMORY_MANAGED;
}

static void tell_of_mapping(acc_event_t type, const Mapping *mapping) {
  uintptr_t host = mapping->host.low;
  tell_tools_of_data(type, mapping->device->origin,
                     (EventData){mapping->name, range_size(mapping->host), (void *)host,
                                 device_address(mapping, host)});
}

Mapping *add_mapping(Device *device, const acc2gpu_data *data, uintptr_t base, Range host,
                     const char *device_start, Block *block) {
  Table *table = &device->table;
  Mapping *mapping = reallocate(NULL, 1, sizeof *mapping);
  *mapping = (Mapping){.host = host,
                       .offset = (uintptr_t)device_start - host.low,
                       .base = base,
                       .device = device,
                       .block = block,
                       .name = data->name,
                       .layout = data->layout,
                       .site = current_site,
                       .born = table->directive,
                       .maker = pthread_self()};
  tree_insert(&table->by_host, &mapping->by_host, host.low);
  tree_insert(&table->by_device, &mapping->by_device, (uintptr_t)device_start);
  if (base != host.low) tree_insert(&table->by_base, &mapping->by_base, base);
  table->has_outlying_pointers |= base < host.low || base >= host.high;
  table->changes++;
  tell_of_mapping(acc_ev_create, mapping);
  return mapping;
}

/* Rows that go together need one entry in the backlog, not one each. A program that deletes data
 * without waiting for the queues that use it must not corrupt other data. */
static void release_memory(Queue *queue, const Mapping *mapping) {
  Device *device = queue->device;
  if (mapping->original.block) release_later(queue, &device->pinned, mapping->original.block);
  if (mapping->next_dying && mapping->next_dying->block == mapping->block)
    pool_give(&device->memory, mapping->block);
  else if (device->last_async_directive >= mapping->born)
    release_after_users(queue, mapping->block, mapping->born);
  else
    release_later(queue, &device->memory, mapping->block);
}

/* The device memory without a mapping around an address that has none. */
static Range gap_around(const Table *table, uintptr_t address) {
  const Mapping *below = OWNER(tree_floor(&table->by_device, address), Mapping, by_device);
  const Node *above = tree_ceiling(&table->by_device, address);
  return (Range){below ? below->host.high + below->offset : 0, above ? above->key : UINTPTR_MAX};
}

void remove_mapping(Queue *queue, Mapping *mapping) {
  Table *table = &queue->device->table;
  tell_of_mapping(acc_ev_delete, mapping);
  table->loose_targets -= mapping->is_target && mapping->attached != mapping->pointers;
  tree_remove(&table->by_host, &mapping->by_host);
  tree_remove(&table->by_device, &mapping->by_device);
  if (mapping->base != mapping->host.low) tree_remove(&table->by_base, &mapping->by_base);
  table->changes++;
  table->row_epoch += mapping->is_row;
  for (Node *node; (node = mapping->attachments.root);) {
    tree_remove(&mapping->attachments, node);
    free(OWNER(node, Attachment, node));
  }
  for (Node *node; (node = mapping->vetted.root);) {
    tree_remove(&mapping->vetted, node);
    free(node);
  }
  Range bytes = shifted(mapping->host, mapping->offset);
  if (queue->device->postponed)
    forget_postponed(queue->device, bytes, gap_around(table, bytes.low));
  if (mapping->block) release_memory(queue, mapping);
  free(mapping);
}

void fail_partly_present(const acc2gpu_data *data, Range span, const Mapping *other) {
  fail_with(
      acc_error_partly_present, &current_site,
      "%s is only partly present on the device: it overlaps '%s' (%zu bytes at %p), mapped by %s",
      describe_data(data, span), other->name, range_size(other->host), (void *)other->host.low,
      site_text(&other->site));
}
