/* Prints what copies an iteration's slices. A copy takes the array's own subscripts, or else is a
 * function that takes an access in the user's words, and gives its place in shared memory. */
#include "emit/kernel/emitter.h"

#include "analysis/uses/syntax.h"

static const char *anchor_text(Emitter *emitter, const Slice *slice) {
  const char *anchor = expr_text(emitter->printer, slice->anchor);
  return slice->lead ? TEXT(emitter, "%s, %d", anchor, slice->lead) : anchor;
}

static bool is_only_subscripted(const Slice *slice) {
  FOR_EACH(access, slice->accesses) {
    const Expr *element = access->expr;
    if (element->kind != EXPR_SUBSCRIPT || !is_variable(operand(element, 0), slice->array))
      return false;
  }
  return true;
}

static const char *fetch_text(Emitter *emitter, const Stage *stage) {
  const Slice *slice = stage->slice;
  int words = slice->bytes / slice->word;
  return TEXT(emitter, "%s.fetch<%d, %d>(%d, %s)%s", emitter->crew, slice->word, words,
              stage->offset, anchor_text(emitter, slice),
              is_only_subscripted(slice)
                  ? TEXT(emitter, ".of(%s)", variable_name(emitter->printer, slice->array))
                  : "");
}

static void redirect(Emitter *emitter, const Slice *slice, const char *copy) {
  Printer *printer = emitter->printer;
  bool is_view = is_only_subscripted(slice);
  if (is_view) map_put_text(emitter->arena, &emitter->views, copy, slice->array);
  FOR_EACH(access, slice->accesses) {
    if (is_view)
      map_put(emitter->arena, &printer->substitutes, operand(access->expr, 0), copy);
    else
      map_put(emitter->arena, &printer->redirections, access->expr,
              NEW(emitter->arena, Redirection, .function = copy));
  }
}

void print_fetches(Emitter *emitter) {
  const Kernel *kernel = emitter->kernel;
  Writer *out = emitter->out;
  if (!kernel->fixed.lanes) return;
  emitter->crew = fresh_name(emitter->printer, "team");
  write_line(out, "acc::fixed_team<%d, %d> %s;", kernel->fixed.lanes, kernel->fixed.bytes,
             emitter->crew);
  if (kernel->fixed.bytes) write_line(out, "%s.sync();", emitter->crew);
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
    map_put(emitter->arena, &emitter->names, stage, copy);
  }
  if (kernel->fixed.bytes) write_line(out, "acc::wait_for_slices(%s);", emitter->crew);
  /* Only now, since an anchor may be an access of another slice. */
  FOR_EACH(stage, kernel->stages) {
    if (stage->home != STAGE_CACHE)
      redirect(emitter, stage->slice, map_get(&emitter->names, stage));
  }
}
