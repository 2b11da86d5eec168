/* Prints what copies an iteration's slices. Each copy is a function that takes an access in the
 * user's words, and gives its place in shared memory. */
#include "emit/kernel/emitter.h"

static const char *anchor_text(Emitter *emitter, const Slice *slice) {
  const char *anchor = expr_text(emitter->printer, slice->anchor);
  return slice->lead ? TEXT(emitter, "%s, %d", anchor, slice->lead) : anchor;
}

static const char *fetch_text(Emitter *emitter, const Stage *stage) {
  const Slice *slice = stage->slice;
  int words = slice->bytes / slice->word;
  return TEXT(emitter, "%s.fetch<%d, %d>(%d, %s)", emitter->crew, slice->word, words, stage->offset,
              anchor_text(emitter, slice));
}

/* An access may lie in another's subscript, and is then part of its text. */
static void substitute_within(Emitter *emitter, const Map *copies, const Expr *expr) {
  Map *substitutes = &emitter->printer->substitutes;
  if (map_get(substitutes, expr)) return;
  FOR_EACH(child, expr->operands) substitute_within(emitter, copies, child);
  const char *copy = map_get(copies, expr);
  if (copy)
    map_put(emitter->arena, substitutes, expr,
            TEXT(emitter, "%s(%s)", copy, expr_text(emitter->printer, expr)));
}

void print_fetches(Emitter *emitter) {
  const Kernel *kernel = emitter->kernel;
  Writer *out = emitter->out;
  if (!kernel->fixed.lanes) return;
  emitter->crew = fresh_name(emitter->printer, "team");
  write_line(out, "acc::fixed_team<%d, %d> %s;", kernel->fixed.lanes, kernel->fixed.bytes,
             emitter->crew);
  if (kernel->fixed.bytes) write_line(out, "%s.sync();", emitter->crew);
  Map copies = {0};
  FOR_EACH(stage, kernel->stages) {
    const Slice *slice = stage->slice;
    if (stage->home == STAGE_CACHE) {
      write_line(out, "%s.prefetch<%d>(%s);", emitter->crew, slice->bytes,
                 anchor_text(emitter, slice));
      continue;
    }
    const char *copy = fresh_name(
        emitter->printer, TEXT(emitter, "%s_copy", variable_name(emitter->printer, slice->array)));
    write_line(out, "auto %s = %s;", copy, fetch_text(emitter, stage));
    FOR_EACH(access, slice->accesses) map_put(emitter->arena, &copies, access->expr, copy);
  }
  if (kernel->fixed.bytes) write_line(out, "acc::wait_for_slices(%s);", emitter->crew);
  FOR_EACH(stage, kernel->stages)
    FOR_EACH(access, stage->slice->accesses) substitute_within(emitter, &copies, access->expr);
}
