/* GCC's `optimize` may hold for one function. Both of its options that matter only define what was
 * undefined, so they are applied to the whole file. */
#include "frontend/text/dialect.h"

#include "frontend/text/tokens.h"

static void apply_option(Unit *unit, const char *option) {
  unit->wraps_signed_integers |= strstr(option, "wrapv") || strstr(option, "no-strict-overflow");
  unit->has_strict_aliasing &= !strstr(option, "no-strict-aliasing");
}

static void read_optimize_options(Unit *unit, const char *text) {
  static const char word[] = "optimize";
  for (const char *at = text; (at = strstr(at, word)); at += strlen(word)) {
    size_t next = next_token(at, 0);
    for (; at[next] && strchr("(,\"", at[next]); next = next_token(at, next))
      apply_option(unit, arena_string(unit->arena, at + next, token_end(at, next) - next));
  }
}

void read_dialect(Unit *unit) {
  unit->has_strict_aliasing = true;
  FOR_EACH(flag, unit->options->language_flags) {
    unit->has_strict_aliasing |= !strcmp(flag, "-fstrict-aliasing");
    apply_option(unit, flag);
  }
  read_optimize_options(unit, unit->options->preprocessed);
}
