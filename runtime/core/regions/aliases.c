/* The compiler takes a pointer that is indexed or loaded for one to an array, and so not to a
 * scalar. Otherwise no loop that sums into a global could be proved parallel. */
#include "core/regions/aliases.h"

#include "core/data/attach.h"
#include "core/data/pointer_tables.h"

void acc2gpu_refuse_alias(const char *scalar, const char *pointer) {
  fail("the region changes '%s', and reaches it both by that name and through '%s'; use only one",
       scalar, pointer);
}

static void refuse(const acc2gpu_argument *scalar, const char *pointer, bool pointer_writes) {
  if (pointer_writes || is_written(scalar)) acc2gpu_refuse_alias(scalar->name, pointer);
}

static bool is_attached_row(const Mapping *table, const Binding *scalar) {
  if (!table || !scalar || !scalar->mapping || !scalar->mapping->is_target) return false;
  uintptr_t device = host_of(scalar->argument) + scalar->mapping->offset;
  for (const Attachment *at = NULL; (at = next_attachment(table, table->host, at));)
    if (at->value == device) return true;
  return false;
}

/* A value that is not present has no binding. */
static void check_scalar(const Region *region, const acc2gpu_argument *scalar,
                         const Binding *binding) {
  Range host = range_at(scalar->host, scalar->size);
  for (const Binding *at = region->bindings; at < region->bindings + region->count; at++) {
    const acc2gpu_argument *pointer = at->argument;
    if (pointer->passing == ACC2GPU_POINTER && covers(host, range_at(pointer->host, 1)) &&
        pointer->use & (ACC2GPU_DEREFERENCED | ACC2GPU_WRITTEN) &&
        !(pointer->use & ACC2GPU_GOES_BACK) && overlaps(reach_of(region, pointer), host))
      refuse(scalar, pointer->name, is_written(pointer));
  }
  for (int i = 0; i < region->directive->link_count; i++) {
    const acc2gpu_link *link = &region->directive->links[i];
    const Link *found = &region->links[i];
    if (link->stride
            ? is_attached_row(found->holder, binding)
            : !found->binding && found->target == host.low && !(link->use & ACC2GPU_GOES_BACK))
      refuse(scalar, link->name, link->use & ACC2GPU_WRITTEN);
  }
  for (int i = 0; i < region->implicit.count; i++) {
    const acc2gpu_data *table = &region->implicit.data[i];
    if (table->section.inner && has_row_in(table, host))
      refuse(scalar, table->name, table->action & ACC2GPU_COPYOUT);
  }
}

void refuse_aliased_scalars(const Region *region) {
  for (int i = 0; i < region->directive->argument_count; i++) {
    const acc2gpu_argument *argument = &region->directive->arguments[i];
    if (argument->use & ACC2GPU_UNALIASED) check_scalar(region, argument, region->by_index[i]);
  }
}
