/* The end of the host file, where every global has been declared: the constructor that registers
 * the file with the runtime, and the entries for globals that only routines name. */
#include "emit/host/site.h"

#include <acc2gpu/format.h>

/* A region cannot name such a global itself: a local may hide it, or its declaration come later. It
 * calls a function, since a thread-local variable has no constant address. */
static const char *callee_global_name(const Host *host, const Variable *variable) {
  return arena_format(host->arena, "acc2gpu_global_%s_%s", variable->name, host->program->suffix);
}

const char *declare_callee_global(Site *site, Variable *variable) {
  const char *name = callee_global_name(site->host, variable);
  LIST_ADD_ONCE(site->arena, site->host->callee_globals, variable);
  write_line(&site->out,
             "extern acc2gpu_data %s(void) __attribute__((__visibility__(\"hidden\")));", name);
  return arena_format(site->arena, "%s()", name);
}

static bool is_declared_in_function(const Host *host, const Variable *variable) {
  size_t offset = variable->location.offset;
  FOR_EACH(function, host->program->unit->functions) {
    if (function->body && function->body->span.begin < offset && offset < function->body->span.end)
      return true;
  }
  return false;
}

/* An `extern` inside a routine is out of scope here, so its bytes are declared anew. */
static DataItem *global_item(Site *site, Variable *variable) {
  DataItem *item = whole_item(site->arena, variable);
  if (!is_declared_in_function(site->host, variable)) return item;
  if (variable->storage != STORAGE_EXTERNAL)
    report_error(site->host->diagnostics, variable->location,
                 "the static variable '%s' of a routine must move to file scope", variable->name);
  Type *bytes = NEW(site->arena, Type, .kind = TYPE_ARRAY, .size = variable->type->size,
                    .length = variable->type->size,
                    .element = NEW(site->arena, Type, .kind = TYPE_OPAQUE, .size = 1));
  const char *alias = generated_name(site, variable->name);
  write_line(&site->out, "extern %schar %s[] __asm__(%s);",
             variable->is_thread_local ? "__thread " : "", alias,
             c_string(site->arena, variable->name));
  item = whole_item(site->arena, hidden_variable(site->arena, alias, bytes));
  item->text = variable->name;
  return item;
}

static void define_callee_global(Site *site, Variable *variable) {
  const char *action = innermost_element(variable->type)->is_const
                           ? "ACC2GPU_COPYIN | ACC2GPU_IMPLICIT"
                           : "ACC2GPU_COPY | ACC2GPU_IMPLICIT";
  const char *initializer = entry_initializer(site, action, global_item(site, variable));
  const char *name = callee_global_name(site->host, variable);
  write_line(&site->out, "extern acc2gpu_data %s(void);", name);
  write_open(&site->out, "acc2gpu_data %s(void) {", name);
  write_line(&site->out, "return %s(acc2gpu_data)%s;", site->host->extension, initializer);
  write_close(&site->out, "}");
}

static const char *locator_name(const Host *host, const Variable *variable) {
  return arena_format(host->arena, "acc2gpu_locate_%s_%s", variable->name, host->program->suffix);
}

static const char *global_address(Site *site, Variable *variable) {
  const Variable *named = global_item(site, variable)->variable;
  return object_address(site->arena, named->type, named->name);
}

static void define_locator(Site *site, Variable *variable) {
  const char *address = global_address(site, variable);
  write_line(&site->out, "static const volatile void *%s(void) { return %s; }",
             locator_name(site->host, variable), address);
}

static void describe_declares(Site *module, StringList *fields) {
  StringList declares = {0};
  FOR_EACH(directive, module->host->program->unit->declares) {
    Site site = start_site(module->host, directive, NULL);
    site.out = module->out;
    add_directive_entries(&site);
    declare_entries(&site);
    remark_on_data(&site, NULL);
    if (site.entries.count)
      LIST_ADD(site.arena, declares, directive_initializer(&site, (StringList){0}));
    module->out = site.out;
  }
  if (!declares.count) return;
  declare_array(module, "acc2gpu_directive", "acc2gpu_declares", declares);
  add_field(module->arena, fields, ".declares = acc2gpu_declares, .declare_count = %d",
            declares.count);
}

static void describe_globals(Site *site, StringList *fields) {
  const Program *program = site->host->program;
  StringList globals = {0};
  FOR_EACH(variable, program->globals) {
    if (variable->code_of) {
      add_field(site->arena, &globals,
                "{.name = %s, .host = __extension__(void *) %s, .kind = ACC2GPU_FUNCTION}",
                c_string(site->arena, variable->code_of->name), variable->code_of->name);
      continue;
    }
    const char *place = variable->is_thread_local ? locator_name(site->host, variable)
                                                  : global_address(site, variable);
    add_field(site->arena, &globals, "{.name = %s, .%s = %s, .size = %ld}",
              c_string(site->arena, variable->name), variable->is_thread_local ? "locate" : "host",
              place, variable->type->size > 0 ? variable->type->size : 0);
  }
  if (program->uses_mailbox)
    add_field(site->arena, &globals, "{.name = \"stderr\", .kind = ACC2GPU_MAILBOX}");
  if (!globals.count) return;
  write_line(&site->out, "extern int %s(int, void *);", global_binder_name(program));
  declare_array(site, "acc2gpu_global", "acc2gpu_globals", globals);
  add_field(site->arena, fields, ".globals = acc2gpu_globals, .global_count = %d", globals.count);
  add_field(site->arena, fields, ".bind_global = %s", global_binder_name(program));
}

const char *module_text(Host *host) {
  Arena *arena = host->arena;
  Site site = {.host = host, .arena = arena, .out.arena = arena};
  StringList fields = {0};
  FOR_EACH(variable, host->callee_globals) define_callee_global(&site, variable);
  FOR_EACH(variable, host->program->globals) {
    if (variable->is_thread_local && !host->is_multicore) define_locator(&site, variable);
  }
  define_quiet_symbols(&site);
  FOR_EACH(name, host->program->unit->inline_definitions) {
    write_line(&site.out, "extern __typeof__(%s) %s;", name, name);
  }
  /* The priority puts it before the program's own constructors. */
  write_open(&site.out, "__attribute__((constructor(101))) static void acc2gpu_register_%s(void) {",
             host->program->suffix);
  add_field(arena, &fields, ".format = %d", ACC2GPU_FORMAT);
  add_field(arena, &fields, ".backend = \"%s\"", backend_name(host->options->backend));
  add_field(arena, &fields, ".file = %s", c_string(arena, host->options->source_path));
  if (!host->is_multicore) {
    describe_declares(&site, &fields);
    describe_globals(&site, &fields);
    describe_replaceable(&site, &fields);
    Demand exported = host->program->exported_demand;
    if (host->program->uses_heap) add_field(arena, &fields, ".uses_heap = 1");
    if (exported.recurses || exported.uses_heap)
      add_field(arena, &fields, ".exported_demands = %s | %s",
                exported.recurses ? "ACC2GPU_RECURSES" : "0",
                exported.uses_heap ? "ACC2GPU_USES_HEAP" : "0");
  }
  write_open(&site.out, "%sacc2gpu_module acc2gpu_this_module =", host->extension);
  write_line(&site.out, "%s;", braced(arena, fields));
  site.out.depth--;
  write_line(&site.out, "acc2gpu_register(&acc2gpu_this_module);");
  write_close(&site.out, "}");
  return take_text(&site);
}
