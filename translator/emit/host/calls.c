/* The acc2gpu_directive that describes one execution of a directive, and the directives that need
 * little else: all but host_data and the compute constructs. */
#include "emit/host/site.h"

#include "ir/walk.h"

#include <string.h>

static ClauseValue value_of(const Site *site, ClauseKind kind) {
  const Clause *clause = find_clause(site->directive, kind);
  return clause && clause->values.count ? clause->values.items[0] : (ClauseValue){0};
}

void declare_guard(Site *site) {
  StringList tests = {0};
  const char *condition = value_of(site, CLAUSE_IF).text, *self = value_of(site, CLAUSE_SELF).text;
  if (condition) add_field(site->arena, &tests, "!!%s", grouped(site->arena, condition));
  if (find_clause(site->directive, CLAUSE_SELF))
    add_field(site->arena, &tests, self ? "(!%s)" : "0", grouped(site->arena, self ? self : ""));
  if (!tests.count) return;
  site->guard = generated_name(site, "enabled");
  write_line(&site->out, "int %s = %s;", site->guard, join_strings(site->arena, tests, " & "));
}

void add_directive_entries(Site *site) {
  FOR_EACH(clause, site->directive->clauses)
    FOR_EACH(item, clause->items) add_item_entry(site, clause, item);
}

void declare_entries(Site *site) {
  Table *table = site->table;
  if (table->entries.count)
    declare_array(&table->out, "acc2gpu_data", table->clauses, table->entries);
}

/* What the clauses other than those of data say, as C in the table. */
typedef struct {
  StringList flags, waits, device_types;
  const char *async;
  ClauseValue device_num;
} Options;

static void read_option(Site *site, Options *options, const Clause *clause) {
  Arena *arena = site->arena;
  ClauseValue value = clause->values.count ? clause->values.items[0] : (ClauseValue){0};
  switch (clause->kind) {
  case CLAUSE_ASYNC:
  case CLAUSE_DEFAULT_ASYNC:
    LIST_ADD(arena, options->flags,
             clause->kind == CLAUSE_ASYNC ? "ACC2GPU_ASYNC" : "ACC2GPU_DEFAULT_ASYNC");
    options->async =
        value.text ? pass_value(site, int_type(), "queue", value) : "ACC2GPU_DEFAULT_QUEUE";
    break;
  case CLAUSE_DEVICE_NUM: options->device_num = value; break;
  case CLAUSE_FINALIZE: LIST_ADD(arena, options->flags, "ACC2GPU_FINALIZE"); break;
  case CLAUSE_IF_PRESENT: LIST_ADD(arena, options->flags, "ACC2GPU_IF_PRESENT"); break;
  case CLAUSE_WAIT:
    if (!value.text) LIST_ADD(arena, options->flags, "ACC2GPU_WAIT_ALL");
    if (clause->device_number.text) options->device_num = clause->device_number;
    FOR_EACH(queue, clause->values) {
      if (queue.text) LIST_ADD(arena, options->waits, pass_value(site, int_type(), "wait", queue));
    }
    break;
  case CLAUSE_DEVICE_TYPE:
    FOR_EACH(type, clause->values) LIST_ADD(arena, options->device_types, type.text);
    break;
  default: break;
  }
}

static void add_options(Site *site, StringList *fields) {
  Arena *arena = site->arena;
  const Directive *directive = site->directive;
  Options options = {0};
  FOR_EACH(clause, directive->clauses) read_option(site, &options, clause);
  const char *device = pass_value(site, int_type(), "device", options.device_num);
  if (device) LIST_ADD(arena, options.flags, "ACC2GPU_DEVICE_NUM");
  if (directive->kind == DIRECTIVE_WAIT && !find_clause(directive, CLAUSE_WAIT))
    LIST_ADD(arena, options.flags, "ACC2GPU_WAIT_ALL");
  if (is_in_host_loop(site->stmt)) LIST_ADD(arena, options.flags, "ACC2GPU_IN_HOST_LOOP");
  if (options.flags.count)
    add_field(arena, fields, ".flags = %s", join_strings(arena, options.flags, " | "));
  if (options.async) add_field(arena, fields, ".async = %s", options.async);
  if (options.waits.count) {
    const char *name = table_name(site, "waits");
    write_line(&site->table->out, "const int %s[] = %s;", name, braced(arena, options.waits));
    add_field(arena, fields, ".waits = %s, .wait_count = %d", name, options.waits.count);
  }
  if (device) add_field(arena, fields, ".device_num = %s", device);
  if (options.device_types.count)
    add_field(arena, fields, ".device_type = %s",
              quoted(arena, join_strings(arena, options.device_types, ", ")));
}

const char *call_directive(Site *site, StringList more_fields, const char *result, const char *role,
                           const char *call) {
  Arena *arena = site->arena;
  Table *table = site->table;
  StringList fields = {0};
  add_field(arena, &fields, ".file = %s", quoted(arena, site->directive->location.file));
  add_field(arena, &fields, ".line = %d", site->line);
  if (site->stmt) add_field(arena, &fields, ".function = %s", quoted(arena, site->host->function));
  add_field(arena, &fields, ".name = %s", quoted(arena, site->directive->name));
  add_options(site, &fields);
  if (table->entries.count)
    add_field(arena, &fields, ".data = %s, .data_count = %d", table->clauses, table->entries.count);
  FOR_EACH(field, more_fields) LIST_ADD(arena, fields, field);
  const char *name = table_name(site, "directive");
  write_line(&table->out, "acc2gpu_directive %s =\n  %s;", name, braced(arena, fields));
  return close_table(
      site, result, role,
      arena_format(arena, "%s%s(&%s);", strcmp(result, "void") ? "return " : "", call, name));
}

const char *call_runtime(Site *site, const char *result, const char *function) {
  declare_entries(site);
  return call_directive(site, (StringList){0}, result, function,
                        arena_format(site->arena, "acc2gpu_%s", function));
}

static void emit_call(Site *site, const char *function) {
  const char *condition = value_of(site, CLAUSE_IF).text;
  add_directive_entries(site);
  remark_on_data(site, NULL);
  const char *call = call_runtime(site, "void", function);
  const char *declarations = writer_text(&site->out);
  site->out = (Writer){.arena = site->arena};
  if (!condition) write_text(&site->out, "%s", declarations);
  enclose_declarations(site);
  if (condition && *declarations) {
    write_open(&site->out, "if (%s) {", condition);
    write_line(&site->out, "%s%s;", declarations, call);
  } else if (condition) {
    write_line(&site->out, "if (%s) %s;", condition, call);
  } else {
    write_line(&site->out, "%s;", call);
  }
  while (site->out.depth) write_close(&site->out, "}");
}

/* Declares the variable that holds the construct. */
static void begin_data(Site *site, const char *attribute) {
  const char *call = call_runtime(site, "acc2gpu_directive *", "data_begin");
  if (site->guard) call = arena_format(site->arena, "%s ? %s : 0", site->guard, call);
  site->table->construct = generated_name(site, "data");
  site->table->may_be_disabled = site->guard;
  write_line(&site->out, "acc2gpu_directive *%s%s = %s;", site->table->construct, attribute, call);
}

/* The region's end would be reached without its start. */
static void refuse_jumps_past(Site *site) {
  const Stmt *declare = site->stmt, *body = declare;
  while (body->parent) body = body->parent;
  StmtList labels = find_statements(site->arena, declare->parent, STMT_LABEL);
  StmtList gotos = find_statements(site->arena, body, STMT_GOTO);
  StmtList cases = find_statements(site->arena, declare->parent, STMT_CASE);
  const Stmt *jump = NULL;
  FOR_EACH(label, labels)
    FOR_EACH(from, gotos) {
      if (!strcmp(from->text, label->text) && is_in_scope_of(label, declare) &&
          !is_in_scope_of(from, declare))
        jump = from;
    }
  FOR_EACH(label, cases) {
    const Stmt *from = label;
    while (from && from->kind != STMT_SWITCH) from = from->parent;
    if (from && is_in_scope_of(label, declare) && !is_in_scope_of(from, declare)) jump = label;
  }
  if (jump)
    report_error(site->host->diagnostics, jump->location,
                 "this jumps past the 'declare' directive on line %d", site->line);
}

/* A static variable that is only created keeps its device copy from one call to the next. */
static bool outlives_call(const Clause *clause, const DataItem *item) {
  return (clause->kind == CLAUSE_CREATE || clause->kind == CLAUSE_DEVICE_RESIDENT) &&
         item->variable && item->variable->storage == STORAGE_STATIC && !item->bounds.count;
}

/* A data region that ends with the enclosing block, however that is left. It is started in an
 * initializer, since declarations may follow. */
static void emit_declare(Site *site) {
  for (int lasting = 1; lasting >= 0; lasting--) {
    start_table(site);
    FOR_EACH(clause, site->directive->clauses)
      FOR_EACH(item, clause->items) {
        if (outlives_call(clause, item) == lasting) add_item_entry(site, clause, item);
      }
    if (!site->table->entries.count) continue;
    if (lasting)
      write_line(&site->out, "int %s __attribute__((unused)) = (%s, 1);",
                 generated_name(site, "entered"), call_runtime(site, "void", "enter_data"));
    else
      begin_data(site, " __attribute__((unused, cleanup(acc2gpu_declare_end)))");
    refuse_jumps_past(site);
  }
  remark_on_data(site, NULL);
}

void emit_standalone(Host *host, const Stmt *stmt) {
  static const char *const functions[DIRECTIVE_ROUTINE + 1] = {
      [DIRECTIVE_ENTER_DATA] = "enter_data",
      [DIRECTIVE_EXIT_DATA] = "exit_data",
      [DIRECTIVE_UPDATE] = "update",
      [DIRECTIVE_WAIT] = "wait",
      [DIRECTIVE_INIT] = "init",
      [DIRECTIVE_SHUTDOWN] = "shutdown",
      [DIRECTIVE_SET] = "set",
  };
  Site site = start_site(host, stmt->directive, stmt);
  DirectiveKind kind = stmt->directive->kind;
  if (functions[kind]) emit_call(&site, functions[kind]);
  if (kind == DIRECTIVE_DECLARE) emit_declare(&site);
  place_at_directive(&site);
}

void emit_data_construct(Host *host, const Stmt *construct) {
  Site site = start_site(host, construct->directive, construct);
  write_open(&site.out, "{");
  declare_guard(&site);
  add_directive_entries(&site);
  remark_on_data(&site, NULL);
  begin_data(&site, "");
  const Edit *opening = place_at_directive(&site);
  emit_inside(host, construct);
  write_line(&site.out, "acc2gpu_data_end(%s);", site.table->construct);
  write_close(&site.out, "}");
  place_after_statement(&site, opening);
}
