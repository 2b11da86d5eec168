#include "transform/transform.h"

#include "ir/walk.h"

static Version *transform_region(const Program *program, const Region *region, const Map *stored) {
  Arena *arena = program->unit->arena;
  const Stmt *source = region->construct;
  if (!can_copy(arena, source) || !find_statements(arena, source, STMT_FOR).count) return NULL;
  Version *version = NEW(arena, Version, .program = program, .arena = arena,
                         .region = arena_copy(arena, region, sizeof *region),
                         .construct = copy_construct(arena, source, &(Map){0}));

  bool is_changed = is_enabled(program, "inline") && inline_calls(version);
  is_changed |= is_enabled(program, "narrow") && narrow_arithmetic(version);
  if (is_changed) {
    finish_construct(program, region, source = version->construct);
    version->construct = copy_construct(arena, source, &(Map){0});
  }
  if (is_enabled(program, "hoist") && hoist_members(version, source, stored))
    source = version->construct;

  version->region->construct = version->construct = (Stmt *)source;
  return source == region->construct ? NULL : version;
}

Map transform_regions(const Program *program) {
  Map versions = {0}, stored = stored_members(program);
  FOR_EACH(region, program->regions)
    map_put(program->unit->arena, &versions, region, transform_region(program, region, &stored));
  return versions;
}

void dump_versions(const Program *program, const Map *versions, FILE *stream) {
  FOR_EACH(region, program->regions) {
    const Version *version = map_get(versions, region);
    if (version) dump_version(version, stream);
  }
}
