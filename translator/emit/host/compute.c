/* Compute constructs: the arguments for the launcher, and around the user's own statement, which is
 * the host version, the shadows that keep private things private. */
#include "emit/host/links.h"

#include "analysis/escapes.h"
#include "ir/walk.h"

#include <string.h>

static const char *capture_text(Arena *arena, const Variable *variable) {
  return variable->host_text ? grouped(arena, variable->host_text) : variable->name;
}

static const char *implicit_entry(Site *site, const Capture *capture) {
  static const char *const actions[] = {[IMPLICIT_COPY] = "ACC2GPU_COPY | ACC2GPU_IMPLICIT",
                                        [IMPLICIT_COPYIN] = "ACC2GPU_COPYIN | ACC2GPU_IMPLICIT",
                                        [IMPLICIT_PRESENT] = "ACC2GPU_PRESENT | ACC2GPU_IMPLICIT"};
  if (!capture->implicit || capture->passing == PASS_RESULT) return NULL;
  const DataItem *item = capture->item ? capture->item : whole_item(site->arena, capture->variable);
  return add_entry(site, entry_initializer(site, actions[capture->implicit], item));
}

/* A scalar that is only read goes as a copy, so that the host code can keep it in a register. */
static const char *value_address(Site *site, const Capture *capture) {
  const Variable *variable = capture->variable;
  const char *text = capture_text(site->arena, variable);
  if (variable->is_hidden) {
    const char *type = is_arithmetic(variable->type) ? describe_type(site->arena, variable->type)
                                                     : "const volatile void *";
    return arena_format(site->arena, "&(%s){%s}", type, variable->host_text);
  }
  const Use *use = find_use(usage_of(site->host->program->analysis, site->stmt), variable);
  if (capture->passing == PASS_VALUE && is_arithmetic(variable->type) && use && !use->is_written &&
      !use->is_address_taken)
    return arena_format(site->arena, "&(%s){%s}", describe_type(site->arena, variable->type), text);
  drop_register(site->host, variable);
  return object_address(site->arena, variable->type, text);
}

static bool bounds_loop(const Site *site, const Variable *variable) {
  StmtList loops = find_statements(site->arena, site->stmt, STMT_FOR);
  FOR_EACH(loop, loops) {
    if (!loop->form) continue;
    Analysis *analysis = site->host->program->analysis;
    if (find_use(usage_of_expr(analysis, loop->form->first), variable) ||
        find_use(usage_of_expr(analysis, loop->form->limit), variable))
      return true;
  }
  return false;
}

static const char *use_flags(const Site *site, const Capture *capture, const CaptureUse *use) {
  Arena *arena = site->arena;
  StringList flags = {0};
  if (capture->is_dereferenced) LIST_ADD(arena, flags, "ACC2GPU_DEREFERENCED");
  if (capture->is_written) LIST_ADD(arena, flags, "ACC2GPU_WRITTEN");
  if (capture->rows.depth) LIST_ADD(arena, flags, "ACC2GPU_TABLE");
  if (capture->rows.is_written) LIST_ADD(arena, flags, "ACC2GPU_ROWS_WRITTEN");
  if (capture->passing > PASS_CURRENT_VALUE &&
      may_store_address(site->host->program->analysis, site->stmt->body, capture->variable))
    LIST_ADD(arena, flags, "ACC2GPU_ESCAPES");
  if (capture->passing == PASS_CURRENT_VALUE && bounds_loop(site, capture->variable))
    LIST_ADD(arena, flags, "ACC2GPU_BOUNDS_LOOP");
  if (capture->is_order_dependent) LIST_ADD(arena, flags, "ACC2GPU_ORDER_DEPENDENT");
  if (capture->compared_with) LIST_ADD(arena, flags, "ACC2GPU_COMPARED");
  if (use->kept_with)
    LIST_ADD(arena, flags, use->is_subtracted ? "ACC2GPU_SUBTRACTED" : "ACC2GPU_ORDERED");
  if (use->coverage.is_exact) LIST_ADD(arena, flags, "ACC2GPU_EXACT");
  if (use->coverage.goes_back) LIST_ADD(arena, flags, "ACC2GPU_GOES_BACK");
  if (capture->must_be_present) LIST_ADD(arena, flags, "ACC2GPU_MUST_BE_PRESENT");
  return flags.count ? join_strings(arena, flags, " | ") : NULL;
}

static bool is_plain_reach(Reach reach) {
  return is_plain_expr(reach.start) && is_plain_expr(reach.length);
}

/* How many levels of rows the runtime is told of: all or none. */
static int row_levels(const Capture *capture) {
  FOR_EACH(columns, capture->rows.columns) {
    if (!is_plain_reach(columns)) return 0;
  }
  return capture->rows.columns.count;
}

/* `array` is C for the first table or row at this depth. */
static const char *reach_section(Arena *arena, const Capture *capture, int depth,
                                 const char *array) {
  Reach reach = depth ? capture->rows.columns.items[depth - 1] : capture->reach;
  const char *section =
      section_of(arena, c_long_field(arena, reach.start), c_long_field(arena, reach.length), array);
  const char *more = depth ? ", .follows_pointer = 1" : "";
  if (depth < row_levels(capture))
    more =
        arena_format(arena, "%s,\n           .inner = &(acc2gpu_section)%s", more,
                     reach_section(arena, capture, depth + 1, arena_format(arena, "%s[0]", array)));
  return arena_format(arena, "%.*s%s}", (int)strlen(section) - 1, section, more);
}

/* Bounds in a struct that is present still serve an absent pointer, if both copies agree. */
static StringList agreements(Site *site, const Capture *capture) {
  Arena *arena = site->arena;
  const Variable *pointer = capture->variable;
  StringList places = {0}, tests = {0};
  if (!capture->reach_holders.count || capture->item || pointer->type->kind != TYPE_POINTER ||
      capture->rows.depth)
    return tests;
  add_member_places(site->host->program->analysis, site->stmt, capture->reach.start, &places);
  add_member_places(site->host->program->analysis, site->stmt, capture->reach.length, &places);
  FOR_EACH(place, places) {
    add_field(arena, &tests, "acc2gpu_bounds_copy(%s, &%s, sizeof %s)",
              pointer_value(arena, pointer->type, capture_text(arena, pointer)), place, place);
  }
  return tests;
}

static void add_reach(Site *site, StringList *fields, const Capture *capture) {
  Arena *arena = site->arena;
  Variable *variable = capture->variable;
  if (capture->passing == PASS_SNAPSHOT) {
    const DataItem *item = capture->item ? capture->item : whole_item(arena, variable);
    add_field(arena, fields, ".reach = %s", section_initializer(site, item));
  } else if (capture->has_reach && is_plain_reach(capture->reach)) {
    const char *section = reach_section(arena, capture, 0, capture_text(arena, variable));
    add_field(arena, fields, ".reach = %s",
              guarded_section(site, capture->reach_holders, agreements(site, capture), section));
  }
}

static void add_members(Arena *arena, StringList *fields, UsedMemberList members) {
  StringList items = {0};
  FOR_EACH(member, members) {
    add_field(arena, &items, "{.offset = %ld, .size = %ld%s}", member.offset,
              member.type->size > 0 ? member.type->size : 0,
              member.type->kind == TYPE_ARRAY ? ", .is_array = 1" : "");
  }
  if (items.count)
    add_field(arena, fields, ".members = (const acc2gpu_member[])%s, .member_count = %d",
              braced(arena, items), items.count);
}

static const char *argument_initializer(Site *site, const Capture *capture, const CaptureUse *use) {
  static const char *const passings[] = {"VALUE",   "CURRENT_VALUE",  "OBJECT",  "RESULT",
                                         "POINTER", "DEVICE_POINTER", "SNAPSHOT"};
  Arena *arena = site->arena;
  Type *type = capture->variable->type;
  const char *text = capture_text(arena, capture->variable);
  bool is_target = capture->passing >= PASS_POINTER && type->kind == TYPE_POINTER;
  const char *size = capture->variable->is_hidden ? arena_format(arena, "%ld", type->size)
                                                  : object_size(arena, type, text);
  const char *entry = implicit_entry(site, capture), *flags = use_flags(site, capture, use);
  if (!entry && capture->item) entry = map_get(&site->host->entries, capture->item);
  StringList fields = {0};
  add_field(arena, &fields, ".passing = ACC2GPU_%s", passings[capture->passing]);
  add_field(arena, &fields, ".name = %s", c_string(arena, capture->variable->name));
  add_field(arena, &fields, ".host = %s",
            is_target ? pointer_value(arena, type, text) : value_address(site, capture));
  if (size && !is_target) add_field(arena, &fields, ".size = %s", size);
  if (flags) add_field(arena, &fields, ".use = %s", flags);
  if (entry) add_field(arena, &fields, ".data = %s", entry);
  add_reach(site, &fields, capture);
  Reach written = use->coverage.written;
  if (written.start && is_plain_reach(written) &&
      !(use->coverage.is_exact && same_expr(written.start, capture->reach.start) &&
        same_expr(written.length, capture->reach.length)))
    add_field(arena, &fields, ".written = &(const acc2gpu_section)%s",
              section_of(arena, c_long_field(arena, written.start),
                         c_long_field(arena, written.length), text));
  if (use->coverage.filled && is_plain_expr(use->coverage.filled))
    add_field(arena, &fields, ".filled = %s", c_long_field(arena, use->coverage.filled));
  for (int levels = row_levels(capture); levels; levels--) type = type->element;
  if (capture->passing > PASS_CURRENT_VALUE)
    add_layout(arena, &fields, is_target ? type->element : type);
  add_members(arena, &fields, capture->members);
  const Capture *partner = capture->compared_with ? capture->compared_with : use->kept_with;
  if (partner) add_field(arena, &fields, ".partner = %d", partner->argument);
  return braced(arena, fields);
}

static StringList argument_initializers(Site *site, const Region *region, const CaptureUse *uses) {
  StringList arguments = {0};
  FOR_EACH(capture, region->captures) {
    while (capture->argument >= arguments.count) LIST_ADD(site->arena, arguments, NULL);
    if (capture->passing != PASS_NOTHING)
      arguments.items[capture->argument] =
          argument_initializer(site, capture, &uses[capture->argument]);
  }
  return arguments;
}

/* Declares the data and the arguments, and returns the directive's fields for the launch. */
static StringList describe_launch(Site *site, const Region *region) {
  Arena *arena = site->arena;
  DataUse data = resolve_data_use(site->host->program, region);
  StringList fields = {0}, arguments = argument_initializers(site, region, data.uses);
  FOR_EACH(global, region->callee_globals) {
    if (!global->code_of) add_entry(site, declare_callee_global(site, global));
  }
  write_line(&site->out, "extern void %s(acc2gpu_launch *);", region->launcher);
  declare_entries(site);
  add_field(arena, &fields, ".launcher = %s", region->launcher);
  if (arguments.count) {
    const char *name = generated_name(site, "arguments");
    declare_array(site, "acc2gpu_argument", name, arguments);
    add_field(arena, &fields, ".arguments = %s, .argument_count = %d", name, arguments.count);
  }
  describe_links(site, region, data.links, &fields);
  if (region->unverifiable)
    add_field(arena, &fields, ".unverifiable = %s", c_string(arena, region->unverifiable));
  return fields;
}

/* The hidden variable that takes the bound to the launcher must not evaluate it again. */
static void evaluate_bound(Site *site, const Region *region, ClauseValue bound) {
  const char *value = repeatable_value(site, bound, false);
  Variable *hidden = bound.expr ? map_get(&region->clause_values, bound.expr) : NULL;
  if (hidden) hidden->host_text = value;
}

/* The host version needs these bounds even where the device is not used. */
static void evaluate_private_bounds(Site *site, const Region *region, const Directive *directive) {
  FOR_EACH(clause, directive->clauses) {
    if (clause->kind != CLAUSE_PRIVATE && clause->kind != CLAUSE_FIRSTPRIVATE &&
        clause->kind != CLAUSE_REDUCTION)
      continue;
    FOR_EACH(item, clause->items)
      FOR_EACH(bounds, item->bounds) {
        evaluate_bound(site, region, bounds.start);
        evaluate_bound(site, region, bounds.length);
      }
  }
}

/* A launch size that nothing needs is evaluated all the same, and so counts as a use. */
static void evaluate_unused_sizes(Site *site, const Region *region) {
  FOR_EACH(clause, site->directive->clauses) {
    if (clause->kind != CLAUSE_NUM_GANGS && clause->kind != CLAUSE_NUM_WORKERS &&
        clause->kind != CLAUSE_VECTOR_LENGTH)
      continue;
    FOR_EACH(value, clause->values) {
      bool is_argument = !site->host->is_multicore && map_get(&region->clause_values, value.expr);
      if (value.expr && without_conversions(value.expr)->kind != EXPR_INTEGER && !is_argument &&
          !map_get(&site->host->evaluated, value.expr))
        write_line(&site->out, "(void)%s;", grouped(site->arena, value.text));
    }
  }
}

static void add_loop_shadows(Host *host, const Stmt *loop, ShadowList *shadows) {
  Site site = start_site(host, loop->directive, loop);
  add_index_shadows(&site, shadows);
  add_private_shadows(&site, shadows);
}

/* With `loop`, that loop's shadows are declared together with the region's. */
static void open_host_version(Site *site, const Region *region, const Stmt *loop,
                              ShadowList *shadows) {
  add_private_shadows(site, shadows);
  FOR_EACH(capture, region->captures) {
    if (capture->is_private && !capture->variable->is_hidden)
      add_shadow(site, shadows, capture->variable, NULL, capture->passing != PASS_NOTHING);
  }
  if (loop) add_loop_shadows(site->host, loop, shadows);
  prepare_shadows(site, *shadows);
  declare_shadows(site, *shadows);
}

/* Declares all that the runtime is given, and returns C for the pointer to the directive. */
static const char *describe_region(Site *site, const Region *region) {
  declare_guard(site);
  evaluate_private_bounds(site, region, site->directive);
  if (site->directive->is_combined) {
    const Stmt *loop = find_statements(site->arena, site->stmt, STMT_FOR).items[0];
    evaluate_private_bounds(site, region, loop->directive);
  }
  add_directive_entries(site);
  remark_on_data(site, region);
  if (!site->host->is_multicore) return declare_directive(site, describe_launch(site, region));
  declare_entries(site);
  declare_gang_limits(site);
  return declare_directive(site, (StringList){0});
}

void emit_compute(Host *host, const Stmt *construct) {
  const Region *region = map_get(&host->program->region_by_construct, construct);
  Site site = start_site(host, construct->directive, construct);
  write_open(&site.out, "{");
  const char *directive = describe_region(&site, region);
  evaluate_unused_sizes(&site, region);
  if (map_get(&host->plan.single_threaded, construct)) keep_to_one_thread(&site);
  if (host->is_multicore)
    write_open(&site.out, "acc2gpu_compute_begin(%s);\n{", directive);
  else
    write_open(&site.out, "if (acc2gpu_compute_begin(%s)) {", directive);
  const Stmt *loop = construct->body;
  if (loop->kind != STMT_FOR || !construct->directive->is_combined ||
      map_get(&host->plan.by_loop, loop))
    loop = NULL;
  ShadowList shadows = {0};
  open_host_version(&site, region, loop, &shadows);
  drop_loop_hints(host, construct->directive->span.begin);
  const Edit *opening = place_at_directive(&site);
  emit_inside(host, loop ? loop : construct);
  free_shadows(&site, shadows);
  write_close(&site.out, "}");
  write_line(&site.out, "acc2gpu_compute_end(%s);", directive);
  write_close(&site.out, "}");
  place_after_statement(&site, opening);
}

/* A short opening stays on the directive's line. */
static void join_short_lines(Writer *out) {
  enum { SHORT = 60 };
  if (out->length > SHORT) return;
  for (size_t i = 0; i + 1 < out->length; i++)
    if (out->text[i] == '\n') out->text[i] = ' ';
}

void emit_sequential_loop(Host *host, const Stmt *loop) {
  Site site = start_site(host, loop->directive, loop);
  ShadowList shadows = {0};
  add_loop_shadows(host, loop, &shadows);
  if (!shadows.count) {
    emit_inside(host, loop);
    return;
  }
  write_line(&site.out, "{");
  prepare_shadows(&site, shadows);
  declare_shadows(&site, shadows);
  join_short_lines(&site.out);
  drop_loop_hints(host, loop->directive->span.begin);
  const Edit *opening = place_at_directive(&site);
  emit_inside(host, loop);
  free_shadows(&site, shadows);
  write_line(&site.out, "}");
  place_after_statement(&site, opening);
}
