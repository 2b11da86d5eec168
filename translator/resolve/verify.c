#include "resolve/verify.h"

#include "ir/rewrite.h"
#include "ir/verify.h"

static const char *capture_fault(const Region *region) {
  int arguments = 0;
  FOR_EACH(capture, region->captures) {
    if (find_capture(region, capture->variable) != capture) return "a variable is captured twice";
    if (capture->argument >= 0 && capture->argument != arguments++)
      return "its arguments are out of order";
  }
  return NULL;
}

void verify_regions(const Program *program) {
  Arena *arena = program->unit->arena;
  FOR_EACH(region, program->regions) {
    if (can_copy(arena, region->construct)) verify_tree(arena, region->construct, region->name);
    stop_at_fault(region->name, capture_fault(region));
  }
}
