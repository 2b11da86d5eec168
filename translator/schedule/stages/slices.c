/* A fixed team copies the slices that its loops read again and again to shared memory, and
 * prefetches the rest. */
#include "plan/cost.h"
#include "schedule/stages/stages.h"

static SliceList find_slices(const Tuning *tuning) {
  const Context *context = tuning->context;
  const Nest *nest = &tuning->kernel->top->nest;
  SliceList slices = {0};
  if (!is_enabled(context->program, "slices") ||
      usage_of(context->analysis, nest->body)->has_ordered_effect)
    return slices;
  SliceList found = slices_in(context->analysis, nest->loops, nest->body, TEAM_BYTES);
  FOR_EACH(slice, found) {
    if (is_in_device_memory(tuning, slice->array)) LIST_ADD(context->arena, slices, slice);
  }
  return slices;
}

/* False if it does not fit. */
static bool add_copy(const Tuning *tuning, const Slice *slice, int *bytes, long room) {
  int offset = (*bytes + slice->alignment - 1) & -slice->alignment;
  if (offset + slice->bytes > room) return false;
  Stage *stage = add_stage(tuning, STAGE_SHARED, STAGE_READ);
  stage->slice = slice, stage->offset = offset;
  *bytes = offset + slice->bytes;
  return true;
}

static bool is_only_read(const Slice *slice) {
  FOR_EACH(access, slice->accesses) {
    if (access->is_write) return false;
  }
  return true;
}

void stage_team_slices(const Tuning *tuning, long room) {
  SliceList slices = find_slices(tuning);
  int bytes = 0;
  FOR_EACH(slice, slices) {
    bool is_read = false;
    FOR_EACH(access, slice->accesses) is_read |= access->is_read;
    if (is_only_read(slice) && is_reused(slice) && is_dense(slice) &&
        add_copy(tuning, slice, &bytes, room))
      continue;
    if (is_read && slice->moves && is_dense(slice) && slice->bytes > WIDEST_ACCESS)
      add_stage(tuning, STAGE_CACHE, STAGE_READ)->slice = slice;
  }
  tuning->kernel->fixed.bytes = (bytes + 7) & -8;
}
