/* Each run of absent bytes gets an implicit clause of its own. The struct is then present in
 * pieces, which are gathered as an array's are. */
#include "core/data/members.h"

#include "core/data/attach.h"
#include "core/support/layout.h"
#include <stdlib.h>

/* The members are listed in the order of their offsets. */
static bool uses_flexible_member(const acc2gpu_argument *argument) {
  return argument->member_count && !argument->members[argument->member_count - 1].size;
}

/* The bytes of the elements that the argument stands for: element 0 if that is not known. */
static Range span_of_elements(const acc2gpu_argument *argument, Range reach, size_t size) {
  if (argument->passing == ACC2GPU_POINTER &&
      (!(argument->use & ACC2GPU_DEREFERENCED) || argument->use & ACC2GPU_TABLE))
    return (Range){0};
  if (is_unknown(reach)) return range_at(argument->host, size + uses_flexible_member(argument));
  return uses_flexible_member(argument) ? hull(range_at(argument->host, size), reach) : reach;
}

static bool has_whole_element(const Device *device, uintptr_t host, size_t size) {
  Range sections = based_at(device, host);
  Range element = range_at((void *)(is_empty(sections) ? host : sections.low), size);
  const Mapping *mapping = find_overlap(device, element);
  return mapping && covers(mapping->host, element);
}

/* A reach that is too wide, or element 0 of a pointer that is indexed from 1, may lie across other
 * data, which are no members. */
static bool is_mapped_by_members(const Device *device, const acc2gpu_argument *argument,
                                 Range elements, size_t size) {
  const Mapping *first = size ? find_overlap(device, elements) : NULL;
  if (!first || covers(first->host, elements)) return false;
  if (uses_flexible_member(argument)) return true;
  if (has_whole_element(device, (uintptr_t)argument->host, size)) return false;
  bool cuts_element = (first->host.low - elements.low) % size || range_size(first->host) % size;
  if (!cuts_element || !covers(elements, first->host)) return false;
  Range sections = based_at(device, (uintptr_t)argument->host);
  return is_empty(sections) || overlaps(elements, sections);
}

static void enter_gap(Queue *queue, const acc2gpu_argument *argument, Members *members,
                      Range elements, Range gap) {
  Clauses *gaps = &members->gaps;
  gaps->data = reallocate(gaps->data, gaps->count + 1, sizeof *gaps->data);
  acc2gpu_data *data = &gaps->data[gaps->count++];
  /* Bytes that are no members may be another argument's, which it writes. */
  bool copies_back = argument->use & ACC2GPU_WRITTEN || !members->count;
  *data = (acc2gpu_data){
      .action = ACC2GPU_IMPLICIT | (copies_back ? ACC2GPU_COPY | MAY_EXCEED : ACC2GPU_COPYIN),
      .name = argument->name,
      .base = (void *)elements.low,
      .section = {(long)(gap.low - elements.low), (long)range_size(gap), .element_size = 1},
      .layout = argument->layout};
  enter_clauses(queue, &(Clauses){data, 1, LIFETIME_COMPUTE, false});
  Mapping *mapping = held_mapping(data);
  if (!mapping) return;
  mapping->is_gap = !members->count;
  if (members->count) attach_members(queue, mapping, argument->layout, gap.low - elements.low);
}

static void enter_gaps(Queue *queue, const acc2gpu_argument *argument, Members *members,
                       Range elements, Range used) {
  while (!is_empty(used)) {
    const Mapping *next = find_overlap(queue->device, used);
    Range gap = {used.low, next ? next->host.low : used.high};
    used.low = next ? next->host.high : used.high;
    if (!is_empty(gap)) enter_gap(queue, argument, members, elements, gap);
  }
}

Members enter_members(Queue *queue, const acc2gpu_argument *argument, Range reach) {
  Members members = {.gaps.lifetime = LIFETIME_COMPUTE};
  size_t size = layout_size(argument->layout);
  Range elements = span_of_elements(argument, reach, size);
  if (!is_mapped_by_members(queue->device, argument, elements, size)) return members;
  bool is_listed =
      uses_flexible_member(argument) || (argument->member_count && range_size(elements) == size);
  acc2gpu_member whole = {.size = range_size(elements)};
  members.count = is_listed ? argument->member_count : 1;
  members.used = reallocate(NULL, members.count, sizeof *members.used);
  for (int i = 0; i < members.count; i++) {
    const acc2gpu_member *member = is_listed ? &argument->members[i] : &whole;
    uintptr_t start = elements.low + member->offset;
    Range used = members.used[i] =
        (Range){start, member->size ? start + member->size : elements.high};
    /* As with any array, a part that is present stands for it all. */
    if (member->is_array && find_overlap(queue->device, used)) continue;
    if (member->size || !is_unknown(reach)) enter_gaps(queue, argument, &members, elements, used);
  }
  return members;
}

void enter_absent_bytes(Queue *queue, const acc2gpu_argument *argument, Members *members,
                        Range range) {
  members->gaps.lifetime = LIFETIME_COMPUTE;
  enter_gaps(queue, argument, members, range, range);
}

void exit_members(Queue *queue, const Members *members) {
  if (members->gaps.count) exit_clauses(queue, &members->gaps);
  free(members->gaps.data);
  free(members->used);
}

bool holds_member(const Members *members, const Mapping *mapping) {
  for (int i = 0; i < members->count; i++)
    if (overlaps(members->used[i], mapping->host)) return true;
  return false;
}
