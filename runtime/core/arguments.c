/* Arguments are bound in passes: values, since they decide whether the reaches hold; the absent
 * members of structs that are partly present; look-ups, which may ask for implicit copies; then
 * addresses, once those copies are mapped. */
#include "core/arguments.h"

#include "core/attach.h"
#include "core/pointer_tables.h"
#include "core/section.h"
#include "core/settings.h"
#include "core/transfer.h"
#include <stdlib.h>
#include <string.h>

static const Range all_memory = {0, UINTPTR_MAX};

static uintptr_t host_of(const acc2gpu_argument *argument) { return (uintptr_t)argument->host; }

static bool is_variable(const acc2gpu_argument *argument) {
  return (argument->passing == ACC2GPU_OBJECT || argument->passing == ACC2GPU_RESULT) &&
         argument->size;
}

static bool is_mapped(const acc2gpu_argument *argument) {
  return argument->passing == ACC2GPU_OBJECT || argument->passing == ACC2GPU_RESULT ||
         (argument->passing == ACC2GPU_POINTER && !(argument->use & ACC2GPU_COMPARED));
}

static bool is_written(const acc2gpu_argument *argument) {
  return argument->use & ACC2GPU_WRITTEN || argument->passing == ACC2GPU_RESULT;
}

static bool knows_reach(const Region *region, const acc2gpu_argument *argument) {
  return argument->reach.element_size && !region->reaches_are_stale;
}

/* The host bytes that the region can touch through an argument; all memory if that is unknown. */
static Range reach_of(const Region *region, const acc2gpu_argument *argument) {
  Range limit = is_variable(argument) ? range_at(argument->host, argument->size) : all_memory;
  if (!knows_reach(region, argument)) return limit;
  Range span = level_span(&argument->reach, host_of(argument));
  return span.low > span.high ? limit : intersection(span, limit);
}

static void set_address(acc2gpu_argument *argument, uintptr_t offset, Range host_bounds) {
  Range bounds = is_unknown(host_bounds) ? all_memory : shifted(host_bounds, offset);
  argument->device = (void *)(host_of(argument) + offset);
  argument->low = (char *)bounds.low;
  argument->high = (char *)bounds.high;
}

static void bind_current_value(Region *region, acc2gpu_argument *argument, Binding *binding) {
  Device *device = region->queue->device;
  Range host = range_at(argument->host, argument->size);
  settle(device, host);
  Mapping *mapping = find_overlap(device, host);
  if (!mapping || !covers(mapping->host, host)) return;
  binding->mapping = mapping;
  note_use(mapping, region->queue);
  argument->device = binding->value = allocate_zeroed(1, argument->size);
  fetch(region->queue, binding->value, device_address(mapping, host.low), argument->size);
  if (memcmp(binding->value, (void *)host.low, argument->size) != 0)
    region->reaches_are_stale = true;
}

/* Looking up. */

static bool is_piece(const acc2gpu_argument *argument, const Mapping *mapping) {
  return is_variable(argument) || mapping->base == host_of(argument);
}

static int kinship(const acc2gpu_argument *argument, const Mapping *mapping) {
  return is_piece(argument, mapping) ? 2 : covers(mapping->host, range_at(argument->host, 1));
}

/* A bare pointer's clause may hold the pointer's own mapping, and knows nothing of the reach. */
static Mapping *named_mapping(const Device *device, const acc2gpu_argument *argument) {
  const acc2gpu_data *data = argument->data;
  if (!data || data->base != argument->host || data->action & ACC2GPU_TARGET) return NULL;
  Mapping *mapping = held_mapping(data);
  if (!mapping || mapping->device != device) return NULL;
  bool is_one_of_many = is_variable(argument) && data->section.length == 1;
  bool whole = covers(mapping->host, range_at(argument->host, argument->size));
  return whole || !(is_one_of_many || data->action & ACC2GPU_IMPLICIT) ? mapping : NULL;
}

static bool is_own_clause(const acc2gpu_directive *directive, const acc2gpu_data *data) {
  return covers(range_at(directive->data, directive->data_count * sizeof *data), range_at(data, 1));
}

/* A construct's own clauses list all that it uses. Other sections may belong to other queues. */
static bool names_other_piece(const acc2gpu_directive *directive, const acc2gpu_argument *argument,
                              const Mapping *named, Range reach) {
  for (int i = 0; i < directive->data_count; i++) {
    const acc2gpu_data *data = &directive->data[i];
    const Mapping *other = data->base == argument->host ? held_mapping(data) : NULL;
    if (other && other != named && is_piece(argument, other) && overlaps(other->host, reach))
      return true;
  }
  return false;
}

/* Of the enclosing constructs' clauses only one is known, so the table must tell of the others. */
static bool reaches_other_piece(const Region *region, const acc2gpu_argument *argument,
                                const Mapping *named, Range reach) {
  Range span = is_unknown(reach) ? based_at(named->device, host_of(argument)) : reach;
  for (const Mapping *other = NULL; (other = next_overlap(named->device, span, other));) {
    if (other == named || !is_piece(argument, other)) continue;
    if (!overlaps(named->host, reach)) return true;
    if (other->structured && (knows_reach(region, argument) || other->born == named->born))
      return true;
  }
  return false;
}

/* Whether the argument needs more than the section of its clause, as after copy(a[0:n], a[m:n]). */
static bool needs_other_piece(const Region *region, const acc2gpu_argument *argument,
                              const Mapping *named, Range reach) {
  if (is_empty(reach) || covers(named->host, reach)) return false;
  return is_own_clause(region->directive, argument->data)
             ? names_other_piece(region->directive, argument, named, reach)
             : reaches_other_piece(region, argument, named, reach);
}

/* The nearest kin wins, and then the larger overlap. Several pieces of one variable all count. */
static void choose_by_reach(const Device *device, const acc2gpu_argument *argument, Range reach,
                            Binding *binding) {
  Range pieces = {0};
  int best_kinship = -1;
  size_t best_overlap = 0;
  for (Mapping *mapping = NULL; (mapping = next_overlap(device, reach, mapping));) {
    Range part = intersection(mapping->host, reach);
    int kin = kinship(argument, mapping);
    if (is_piece(argument, mapping)) pieces = hull(pieces, part);
    if (kin < best_kinship || (kin == best_kinship && range_size(part) <= best_overlap)) continue;
    binding->mapping = mapping;
    best_kinship = kin;
    best_overlap = range_size(part);
  }
  if (!is_empty(pieces) && !covers(binding->mapping->host, pieces)) binding->pieces = pieces;
}

static void choose_by_members(const Device *device, Binding *binding) {
  Range pieces = {0};
  for (const Range *used = binding->members.used;
       used < binding->members.used + binding->members.count; used++)
    for (Mapping *mapping = NULL; (mapping = next_overlap(device, *used, mapping));) {
      binding->mapping = mapping;
      /* Where a flexible array ends, only its mapping can tell. */
      pieces = hull(pieces, (Range){larger(used->low, mapping->host.low), mapping->host.high});
    }
  if (binding->mapping && !covers(binding->mapping->host, pieces)) binding->pieces = pieces;
}

/* Data that was mapped through another pointer, and is the lesser part of the reach, is most likely
 * a neighbour. It cannot stand for the rest, and nor can the rest be copied around it. */
static void refuse_neighbour(const acc2gpu_argument *argument, const Mapping *mapping,
                             Range reach) {
  if (kinship(argument, mapping) ||
      2 * range_size(intersection(mapping->host, reach)) >= range_size(reach))
    return;
  fail_partly_present(&(acc2gpu_data){.name = argument->name, .section = argument->reach}, reach,
                      mapping);
}

static void look_up(const Region *region, const acc2gpu_argument *argument, Binding *binding) {
  const Device *device = region->queue->device;
  uintptr_t host = host_of(argument);
  if (!host) return;
  if (binding->members.count) choose_by_members(device, binding);
  if (binding->mapping) return;
  Range reach = reach_of(region, argument);
  const Mapping *named = binding->mapping = named_mapping(device, argument);
  if (named && !needs_other_piece(region, argument, named, reach)) return;
  bool is_vague = is_unknown(reach) || is_empty(reach);
  choose_by_reach(device, argument, is_vague ? based_at(device, host) : reach, binding);
  if (is_empty(reach)) binding->pieces = (Range){0};
  if (binding->mapping && !named && !is_vague) refuse_neighbour(argument, binding->mapping, reach);
  if (binding->mapping || !is_vague) return;
  binding->mapping = find_containing(device, host);
  if (!binding->mapping && argument->passing == ACC2GPU_POINTER)
    binding->mapping = find_containing(device, host - 1);
}

/* The usual case, which needs no search: its clause's mapping holds all that the region can reach.
 */
static Mapping *plain_mapping(const Device *device, const acc2gpu_argument *argument, Range reach) {
  Mapping *named =
      argument->member_count || is_empty(reach) ? NULL : named_mapping(device, argument);
  return named && covers(named->host, reach) ? named : NULL;
}

static void find_whole_or_members(Region *region, const acc2gpu_argument *argument,
                                  Binding *binding) {
  Range reach = reach_of(region, argument);
  binding->mapping = plain_mapping(region->queue->device, argument, reach);
  if (!binding->mapping) binding->members = enter_members(region->queue, argument, reach);
}

static _Noreturn void fail_absent(const acc2gpu_argument *argument) {
  const char *name = argument->name;
  void *host = (void *)argument->host;
  if (argument->use & ACC2GPU_MUST_BE_PRESENT)
    fail("'%s' (at %p) is not present on the device, as default(present) requires", name, host);
  fail("'%s' points to %p, which is not present on the device, and the extent that the region uses "
       "is unknown; add a data clause such as copy(%s[0:n]%s)",
       name, host, name, argument->use & ACC2GPU_TABLE ? "[0:m]" : "");
}

/* A variable is copied whole, and a pointer's target over its reach. */
static void add_implicit_copy(Region *region, const acc2gpu_argument *argument, Binding *binding) {
  binding->implicit = &region->implicit.data[region->implicit.count++];
  acc2gpu_section whole = {.length = 1, .element_size = argument->size};
  bool is_whole = is_variable(argument) &&
                  !find_overlap(region->queue->device, range_at(argument->host, argument->size));
  bool copies_back =
      argument->reach.inner ? argument->use & ACC2GPU_ROWS_WRITTEN : is_written(argument);
  *binding->implicit =
      (acc2gpu_data){.action = ACC2GPU_IMPLICIT | (copies_back ? ACC2GPU_COPY : ACC2GPU_COPYIN),
                     .name = argument->name,
                     .base = argument->host,
                     .section = is_whole ? whole : argument->reach,
                     .layout = argument->layout};
}

static void plan_absent(Region *region, const acc2gpu_argument *argument, Binding *binding) {
  Range reach = reach_of(region, argument);
  bool no_create = argument->data && argument->data->action & ACC2GPU_NO_CREATE;
  if (argument->passing == ACC2GPU_RESULT) {
    if (settings.verify) add_implicit_copy(region, argument, binding);
    return;
  }
  if (!argument->host || is_empty(reach) || no_create) return;
  if (is_device_accessible(is_unknown(reach) ? host_of(argument) : reach.low)) return;
  if (!is_unknown(reach) && is_device_accessible(host_of(argument))) return;
  if (!is_unknown(reach) && !(argument->use & ACC2GPU_MUST_BE_PRESENT))
    add_implicit_copy(region, argument, binding);
  else if (argument->use & ACC2GPU_DEREFERENCED || argument->passing == ACC2GPU_OBJECT)
    fail_absent(argument);
}

/* Giving addresses. */

static void bind_as_it_is(const Region *region, acc2gpu_argument *argument) {
  Range bounds = argument->host ? reach_of(region, argument) : (Range){0};
  const Block *block =
      is_unknown(bounds) ? pool_find(&region->queue->device->memory, (void *)argument->host) : NULL;
  set_address(argument, 0, block ? range_at(block->data, block->bytes) : bounds);
}

static char *bind_temporary(const Region *region, acc2gpu_argument *argument, Binding *binding,
                            Range host) {
  size_t skew = host.low - host_of(argument);
  binding->temporary =
      take_device_block(region->queue->device, range_size(host), skew, argument->name);
  set_address(argument, (uintptr_t)binding->temporary->data - host.low, host);
  return binding->temporary->data;
}

static void bind_snapshot(const Region *region, acc2gpu_argument *argument, Binding *binding) {
  Range host = argument->reach.element_size ? level_span(&argument->reach, host_of(argument))
                                            : range_at(argument->host, argument->size);
  if (is_empty(host) || !argument->host) {
    set_address(argument, 0, (Range){0});
    return;
  }
  char *device = bind_temporary(region, argument, binding, host);
  if (backend.kind_of((void *)host.low) == MEMORY_DEVICE) {
    copy_on_device(region->queue, device, (void *)host.low, range_size(host));
    return;
  }
  Transfer copy =
      plain_transfer(TO_DEVICE, (void *)host.low, device, range_size(host), argument->name);
  copy.immediate = true;
  transfer(region->queue, &copy);
}

/* Kernels write the result straight into pinned host memory, which spares two copies. */
static void bind_result_slot(const Region *region, acc2gpu_argument *argument, Binding *binding) {
  Device *device = region->queue->device;
  Range host = range_at(argument->host, argument->size);
  settle(device, host);
  binding->result_slot = take_staging(device, argument->size);
  memcpy(binding->result_slot->data, (void *)host.low, argument->size);
  set_address(argument, (uintptr_t)binding->result_slot->data - host.low, host);
}

static bool is_gathered(const acc2gpu_argument *argument, const Binding *binding,
                        const Mapping *mapping) {
  return binding->members.count
             ? holds_member(&binding->members, mapping)
             : overlaps(mapping->host, binding->pieces) && is_piece(argument, mapping);
}

/* Kernels reach a variable through one address, so separately mapped pieces are copied into one
 * block for the region, and back. */
static void move_pieces(const Region *region, const acc2gpu_argument *argument,
                        const Binding *binding, bool gather) {
  Queue *queue = region->queue;
  for (Mapping *piece = NULL; (piece = next_overlap(queue->device, binding->pieces, piece));) {
    if (!is_gathered(argument, binding, piece)) continue;
    Range part = intersection(piece->host, binding->pieces);
    char *own = device_address(piece, part.low);
    char *gathered = binding->temporary->data + (part.low - binding->pieces.low);
    copy_on_device(queue, gather ? gathered : own, gather ? own : gathered, range_size(part));
    note_use(piece, queue);
  }
}

static void refuse_aliases(const Region *region, const acc2gpu_argument *argument,
                           const Binding *binding) {
  for (int i = 0; i < region->directive->argument_count; i++) {
    const acc2gpu_argument *other = &region->directive->arguments[i];
    const Mapping *mapping = region->bindings[i].mapping;
    if (other != argument && mapping && is_gathered(argument, binding, mapping) &&
        (is_written(argument) || is_written(other)))
      fail("'%s' is present in separate pieces, and '%s' leads to one of them, mapped by %s; map "
           "them as one section",
           argument->name, other->name, site_text(&mapping->site));
  }
}

/* The device packs the rows of a T **, so a pointer to one leads to no other as on the host. A
 * reach can be a little too wide, so only one that holds another row whole counts. */
static void refuse_other_rows(const Region *region, const acc2gpu_argument *argument,
                              const Mapping *row) {
  Range reach = reach_of(region, argument);
  if (is_unknown(reach)) return;
  for (const Mapping *other = NULL; (other = next_overlap(row->device, reach, other));) {
    if (other->block == row->block && other->offset != row->offset && covers(reach, other->host))
      fail("'%s' reaches across rows of '%s', which %s mapped one by one; map '%s' itself before "
           "the rows",
           argument->name, row->name, site_text(&row->site), argument->name);
  }
}

/* Whether the mapping is there only because the region uses the argument. */
static bool is_implicit_copy(const acc2gpu_argument *argument, const Binding *binding) {
  const acc2gpu_data *data = binding->implicit ? binding->implicit : argument->data;
  return data && data->action & ACC2GPU_IMPLICIT && binding->mapping->structured == 1 &&
         !binding->mapping->dynamic;
}

static void bind_mapped(const Region *region, acc2gpu_argument *argument, Binding *binding) {
  if (binding->implicit) binding->mapping = held_mapping(binding->implicit);
  if (binding->implicit && argument->use & ACC2GPU_TABLE && !argument->reach.inner)
    attach_present_rows(region->queue, binding->implicit);
  /* A result, or a pointer that is not followed, may lie in another argument's implicit copy. */
  if (!binding->mapping && !(argument->use & ACC2GPU_DEREFERENCED) && region->implicit.count)
    look_up(region, argument, binding);
  Mapping *mapping = binding->mapping;
  if (!is_empty(binding->pieces)) {
    refuse_aliases(region, argument, binding);
    bind_temporary(region, argument, binding, binding->pieces);
    move_pieces(region, argument, binding, true);
  } else if (mapping) {
    if (mapping->is_row) refuse_other_rows(region, argument, mapping);
    if (is_implicit_copy(argument, binding) && !argument->reach.inner && !binding->members.count)
      attach_members(region->queue, mapping, argument->layout, 0);
    note_use(mapping, region->queue);
    set_address(argument, mapping->offset, intersection(mapping->host, reach_of(region, argument)));
  } else if (argument->passing == ACC2GPU_RESULT) {
    bind_result_slot(region, argument, binding);
  } else {
    bind_as_it_is(region, argument);
  }
}

static void bind_compared(acc2gpu_argument *argument, const acc2gpu_argument *partner) {
  uintptr_t offset = (uintptr_t)partner->device - host_of(partner);
  set_address(argument, argument->host ? offset : 0, (Range){0});
}

static bool writes_to(const Region *region, const Mapping *mapping) {
  for (int i = 0; i < region->directive->argument_count; i++) {
    const acc2gpu_argument *argument = &region->directive->arguments[i];
    const Binding *binding = &region->bindings[i];
    if (is_written(argument) && binding->mapping == mapping) return true;
    if (argument->use & ACC2GPU_ROWS_WRITTEN && binding->implicit &&
        has_row_in(binding->implicit, mapping->host))
      return true;
  }
  return false;
}

/* A variable that the region only reads by name may still be written through a pointer. */
static void copy_back_aliased(const Region *region) {
  for (int i = 0; i < region->directive->data_count; i++) {
    acc2gpu_data *data = &region->directive->data[i];
    if (data->action != (ACC2GPU_COPYIN | ACC2GPU_IMPLICIT)) continue;
    const Mapping *mapping = held_mapping(data);
    if (mapping && writes_to(region, mapping)) data->action |= ACC2GPU_COPYOUT;
  }
}

void bind_arguments(Region *region) {
  acc2gpu_argument *arguments = region->directive->arguments;
  int count = region->directive->argument_count;
  Binding *bindings = region->bindings;
  for (int i = 0; i < count; i++) {
    bindings[i] = (Binding){0};
    arguments[i].device = (void *)arguments[i].host;
    if (arguments[i].passing == ACC2GPU_CURRENT_VALUE)
      bind_current_value(region, &arguments[i], &bindings[i]);
  }
  for (int i = 0; i < count; i++) {
    if (is_mapped(&arguments[i]) && arguments[i].host)
      find_whole_or_members(region, &arguments[i], &bindings[i]);
  }
  for (int i = 0; i < count; i++) {
    if (!is_mapped(&arguments[i]) || bindings[i].mapping) continue;
    look_up(region, &arguments[i], &bindings[i]);
    if (!bindings[i].mapping) plan_absent(region, &arguments[i], &bindings[i]);
  }
  if (region->implicit.count) enter_implicit_clauses(region->queue, &region->implicit);
  for (int i = 0; i < count; i++) {
    acc2gpu_argument *argument = &arguments[i];
    if (is_mapped(argument)) bind_mapped(region, argument, &bindings[i]);
    if (argument->passing == ACC2GPU_DEVICE_POINTER) bind_as_it_is(region, argument);
    if (argument->passing == ACC2GPU_SNAPSHOT) bind_snapshot(region, argument, &bindings[i]);
  }
  for (int i = 0; i < count; i++)
    if (arguments[i].use & ACC2GPU_COMPARED)
      bind_compared(&arguments[i], &arguments[arguments[i].partner]);
  copy_back_aliased(region);
}

void release_arguments(Region *region) {
  Queue *queue = region->queue;
  for (int i = 0; i < region->directive->argument_count; i++) {
    const acc2gpu_argument *argument = &region->directive->arguments[i];
    const Binding *binding = &region->bindings[i];
    if (argument->passing == ACC2GPU_VALUE) continue;
    if (!is_empty(binding->pieces) && is_written(argument))
      move_pieces(region, argument, binding, false);
    if (binding->temporary) release_later(queue, &queue->device->memory, binding->temporary);
    if (binding->result_slot)
      deliver_later(queue, binding->result_slot,
                    &(Rows){.first = (char *)argument->host, .width = argument->size, .count = 1},
                    false);
    free(binding->value);
  }
  for (int i = 0; i < region->directive->argument_count; i++)
    if (region->bindings[i].members.count) exit_members(queue, &region->bindings[i].members);
  if (region->implicit.count) exit_clauses(queue, &region->implicit);
}
