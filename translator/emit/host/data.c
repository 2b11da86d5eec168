/* The acc2gpu_data entries for the items of data clauses. */
#include "emit/host/site.h"

#include "ir/walk.h"

#include <string.h>

const char *array_length(Arena *arena, const Type *type, const char *array) {
  if (type->kind != TYPE_ARRAY) return NULL;
  if (type->length >= 0) return arena_format(arena, "%ld", type->length);
  if (!type->extent) return NULL;
  return type->extent->host_text ? grouped(arena, type->extent->host_text)
                                 : arena_format(arena, "(sizeof %s / sizeof %s[0])", array, array);
}

static bool is_variable(const DataItem *item) { return item->base.expr->kind == EXPR_VARIABLE; }

static Type *base_type(const DataItem *item) {
  return is_variable(item) ? item->variable->type : item->base.expr->type;
}

const char *repeatable_base(Site *site, const DataItem *item) {
  const Expr *base = item->base.expr;
  const char *text = item->base.text, *known = map_get(&site->host->evaluated, base);
  if (known) return known;
  if (!is_lvalue(base) || text[0] == '*') text = arena_format(site->arena, "(%s)", text);
  if (!has_side_effects(base)) return text;
  const char *name = generated_name(site, "base"), *address = is_lvalue(base) ? "&" : "";
  write_line(&site->out, "__typeof__(%s%s) %s = %s ? %s%s : 0;", address, text, name,
             site->guard ? site->guard : "1", address, text);
  text = is_lvalue(base) ? arena_format(site->arena, "(*%s)", name) : name;
  map_put(site->arena, &site->host->evaluated, base, text);
  return text;
}

DataItem *whole_item(Arena *arena, Variable *variable) {
  return NEW(arena, DataItem, .text = variable->name, .location = variable->location,
             .base = {variable->name, variable_expr(arena, variable)}, .variable = variable);
}

/* The length of the item's first dimension, by the declaration if it is an array parameter. */
static const char *declared_length(Site *site, const DataItem *item, const char *base) {
  const Type *type = is_variable(item) ? item->variable->declared_type : base_type(item);
  if (base_type(item)->kind == TYPE_ARRAY) return array_length(site->arena, base_type(item), base);
  if (type->kind != TYPE_ARRAY) return NULL;
  if (!type->extent || type->extent->host_text) return array_length(site->arena, type, base);
  const Expr *size = type->extent->size_expression;
  return size && is_plain_expr(size) ? c_operand(site->arena, size) : NULL;
}

typedef struct {
  const Stmt *place;
  const Variable *variable;
  bool is_found;
} Change;

static bool find_hiding(void *context, Stmt *stmt) {
  Change *change = context;
  change->is_found |= stmt->kind == STMT_DECLARE && stmt->variable != change->variable &&
                      !strcmp(stmt->variable->name, change->variable->name) &&
                      is_in_scope_of(change->place, stmt);
  return true;
}

static bool find_write(void *context, Expr *expr) {
  Change *change = context;
  if (expr->kind == EXPR_ASSIGN || expr->kind == EXPR_INCREMENT || expr->kind == EXPR_ADDRESS)
    change->is_found |=
        enclosing_variable(operand(expr, 0)) == change->variable &&
        (expr->location.offset < change->place->span.begin || is_in_host_loop(change->place));
  return true;
}

static bool uses_size(const DataItem *item, const Expr *size) {
  const Expr *length = item->bounds.count ? item->bounds.items[0].length.expr : NULL;
  return !length || length == size || (length->kind == EXPR_BINARY && operand(length, 0) == size);
}

void check_declared_length(Site *site, const DataItem *item) {
  if (!is_variable(item) || item->variable->storage != STORAGE_PARAMETER) return;
  const Variable *extent = item->variable->declared_type->extent;
  if (!extent || extent->host_text || !uses_size(item, extent->size_expression)) return;
  ExprList names = find_subexpressions(site->arena, extent->size_expression, EXPR_VARIABLE);
  FOR_EACH(name, names) {
    Change change = {site->stmt, name->variable, false};
    walk_stmt(&(Visitor){find_hiding, find_write, &change}, item->variable->function->body);
    if (change.is_found)
      report_error(site->host->diagnostics, item->location,
                   "'%s' may have changed since it gave '%s' its length; write [start:length]",
                   name->variable->name, item->variable->name);
  }
}

const char *dimension_text(Arena *arena, Dimension dimension) {
  StringList fields = {0};
  const struct {
    const char *name, *value, *zero;
  } parts[] = {{"start", dimension.start, "0"},
               {"length", dimension.length, "0"},
               {"element_size", dimension.element_size, "0UL"},
               {"inner", dimension.inner, "0"}};
  for (int i = 0; i < COUNT_OF(parts); i++) {
    const char *value = parts[i].value;
    if (!value || !strcmp(value, "0")) continue;
    if (dimension.condition)
      value = arena_format(arena, "%s ? %s : %s", dimension.condition, value, parts[i].zero);
    add_field(arena, &fields, ".%s = %s", parts[i].name, value);
  }
  if (dimension.follows_pointer) add_field(arena, &fields, ".follows_pointer = 1");
  return braced(arena, fields);
}

const char *declare_dimension(Site *site, const char *hint, const char *initializer) {
  const char *name = table_name(site, hint);
  write_line(&site->table->out, "const acc2gpu_section %s = %s;", name, initializer);
  return arena_format(site->arena, "&%s", name);
}

static const char *checked_size(Site *site, const DataItem *item, const Type *type,
                                const char *element) {
  if (type->kind != TYPE_VOID && type->size < 0 && !is_variable_array(type))
    report_error(site->host->diagnostics, item->location,
                 "the size of '%s' is not known, since its type is incomplete", item->text);
  return element_size(site, type, element);
}

/* `array` is C for the first of the arrays or pointers that this dimension subscripts. */
static const char *dimension_initializer(Site *site, const DataItem *item, int index,
                                         const Type *type, const char *array) {
  Arena *arena = site->arena;
  Bounds bounds = index < item->bounds.count ? item->bounds.items[index] : (Bounds){0};
  const char *name = item->base.text, *hint = arena_format(arena, "%s_length", name);
  if (!index) check_declared_length(site, item);
  Dimension dimension = {.follows_pointer = index && type->kind == TYPE_POINTER};
  dimension.start =
      pass_value(site, long_type(), arena_format(arena, "%s_start", name), bounds.start);
  dimension.length = pass_value(site, long_type(), hint, bounds.length);
  if (!dimension.length) {
    const char *all = index ? array_length(arena, type, array) : declared_length(site, item, array);
    if (!all)
      report_error(site->host->diagnostics, item->location,
                   "the length of '%s' is not known here; give it as [start:length]", item->text);
    if (all && all[strspn(all, "0123456789")]) all = pass(site, "long", hint, all);
    dimension.length = all && dimension.start && strcmp(dimension.start, "0") != 0
                           ? arena_format(arena, "%s - %s", all, dimension.start)
                           : all;
  }
  const char *element = arena_format(arena, "%s[0]", array);
  dimension.element_size = checked_size(site, item, type->element, element);
  if (index + 1 < item->bounds.count)
    dimension.inner =
        declare_dimension(site, arena_format(arena, "%s_row", name),
                          dimension_initializer(site, item, index + 1, type->element, element));
  return dimension_text(arena, dimension);
}

/* Whether the item is elements that its base leads to, and not the base's own bytes. */
static bool has_elements(Site *site, const DataItem *item) {
  return item->bounds.count || base_type(item)->kind == TYPE_ARRAY ||
         declared_length(site, item, item->base.text);
}

const char *section_initializer(Site *site, const DataItem *item) {
  const char *base = repeatable_base(site, item);
  if (has_elements(site, item)) return dimension_initializer(site, item, 0, base_type(item), base);
  const char *size = checked_size(site, item, base_type(item), base);
  return dimension_text(site->arena, (Dimension){.length = "1", .element_size = size});
}

static bool is_data_pointer(const Type *type) {
  return type->kind == TYPE_POINTER && type->element->kind != TYPE_OPAQUE;
}

/* Taking a local pointer's address costs the host code, so it is not done in vain. */
static bool may_be_on_device(const Host *host, const DataItem *item) {
  if (host->is_multicore || base_type(item)->kind != TYPE_POINTER || !is_lvalue(item->base.expr))
    return false;
  const Variable *variable = item->variable;
  return !is_variable(item) || variable->storage == STORAGE_STATIC ||
         variable->storage == STORAGE_EXTERNAL || variable->is_address_taken ||
         map_get(&host->mapped_pointers, variable);
}

/* The type of the item's base, with the qualifiers of the structs that it is a member of. */
static Type *qualified_base(Arena *arena, const DataItem *item) {
  Type *type = arena_copy(arena, base_type(item), sizeof *type);
  for (const Expr *at = item->base.expr; at;) {
    const Type *own = at->kind == EXPR_VARIABLE ? at->variable->type : at->type;
    const Expr *outer =
        at->kind == EXPR_MEMBER || at->kind == EXPR_SUBSCRIPT || at->kind == EXPR_DEREFERENCE
            ? without_conversions(operand(at, 0))
            : NULL;
    if (at->kind == EXPR_MEMBER) own = at->field->type;
    if (outer && outer->type->kind == TYPE_POINTER) own = outer->type->element, outer = NULL;
    type->is_const |= own->is_const;
    type->is_volatile |= own->is_volatile;
    at = outer;
  }
  return type;
}

static const char *address_of_base(Site *site, const DataItem *item) {
  const Expr *base = item->base.expr;
  if (base->kind == EXPR_MEMBER && base->field->is_bit_field)
    report_error(site->host->diagnostics, item->location,
                 "'%s' is a bit-field, which cannot be moved alone; name its struct", item->text);
  drop_register(site->host, enclosing_variable(base));
  return pass_address(site, qualified_base(site->arena, item), repeatable_base(site, item));
}

static StringList entry_fields(Site *site, const char *action, const DataItem *item) {
  StringList fields = {0};
  add_field(site->arena, &fields, ".action = %s", action);
  add_field(site->arena, &fields, ".name = %s", quoted(site->arena, item->text));
  return fields;
}

static void add_base(Site *site, StringList *fields, const DataItem *item) {
  add_field(site->arena, fields, ".base = %s",
            pass_target(site, qualified_base(site->arena, item), repeatable_base(site, item)));
}

static void add_pointer(Site *site, StringList *fields, const DataItem *item) {
  if (may_be_on_device(site->host, item))
    add_field(site->arena, fields, ".pointer = %s", address_of_base(site, item));
}

static const char *target_initializer(Site *site, const char *action, const DataItem *item) {
  StringList fields =
      entry_fields(site, arena_format(site->arena, "%s | ACC2GPU_TARGET", action), item);
  add_base(site, &fields, item);
  add_pointer(site, &fields, item);
  add_layout(site->arena, &fields, base_type(item)->element);
  return braced(site->arena, fields);
}

static bool is_incomplete_array(const DataItem *item) {
  const Type *type = base_type(item);
  return !item->bounds.count && type->kind == TYPE_ARRAY && type->length < 0 && !type->extent;
}

const char *entry_initializer(Site *site, const char *action, const DataItem *item) {
  if (is_incomplete_array(item)) return target_initializer(site, action, item);
  StringList fields = entry_fields(site, action, item);
  Type *type = base_type(item);
  if (has_elements(site, item)) {
    add_base(site, &fields, item);
    for (int i = 0; i < item->bounds.count || !i; i++) type = type->element;
  } else {
    add_field(site->arena, &fields, ".base = %s", address_of_base(site, item));
  }
  add_field(site->arena, &fields, ".section = %s", section_initializer(site, item));
  if (has_elements(site, item)) add_pointer(site, &fields, item);
  add_layout(site->arena, &fields, type);
  return braced(site->arena, fields);
}

const char *add_entry(Site *site, const char *initializer) {
  Table *table = site->table;
  if (!table->clauses) table->clauses = table_name(site, "clauses");
  LIST_ADD(site->arena, table->entries, initializer);
  return arena_format(site->arena, "&%s[%d]", table->clauses, table->entries.count - 1);
}

const char *find_entry(Site *site, const DataItem *item) {
  const Entry *entry = map_get(&site->host->entries, item);
  if (!entry) return NULL;
  const Table *table = entry->table;
  if (table == site->table)
    return arena_format(site->arena, "&%s[%d]", table->clauses, entry->index);
  if (!table->construct) return NULL;
  const char *name =
      pass(site, "acc2gpu_directive *", table->construct + strlen("acc2gpu_"), table->construct);
  const char *text = arena_format(site->arena, "&%s->data[%d]", name, entry->index);
  return table->may_be_disabled ? arena_format(site->arena, "%s ? %s : 0", name, text) : text;
}

static const char *clause_action(Arena *arena, const Clause *clause) {
  static const char *const actions[CLAUSE_CAPTURE + 1] = {
      [CLAUSE_COPY] = "COPY",           [CLAUSE_COPYIN] = "COPYIN",
      [CLAUSE_COPYOUT] = "COPYOUT",     [CLAUSE_CREATE] = "CREATE",
      [CLAUSE_NO_CREATE] = "NO_CREATE", [CLAUSE_PRESENT] = "PRESENT",
      [CLAUSE_ATTACH] = "ATTACH",       [CLAUSE_DETACH] = "DETACH",
      [CLAUSE_DELETE] = "DELETE",       [CLAUSE_DEVICE_RESIDENT] = "CREATE",
      [CLAUSE_USE_DEVICE] = "PRESENT",  [CLAUSE_UPDATE_SELF] = "COPYOUT",
      [CLAUSE_UPDATE_DEVICE] = "COPYIN"};
  if (!actions[clause->kind]) return NULL;
  unsigned modifiers = clause->modifiers;
  bool is_always = modifiers & MODIFIER_ALWAYS;
  bool is_always_in =
      modifiers & MODIFIER_ALWAYSIN || (is_always && clause->kind != CLAUSE_COPYOUT);
  bool is_always_out =
      modifiers & MODIFIER_ALWAYSOUT || (is_always && clause->kind != CLAUSE_COPYIN);
  return arena_format(arena, "ACC2GPU_%s%s%s%s%s", actions[clause->kind],
                      modifiers & MODIFIER_ZERO ? " | ACC2GPU_ZERO" : "",
                      is_always_in ? " | ACC2GPU_ALWAYS_IN" : "",
                      is_always_out ? " | ACC2GPU_ALWAYS_OUT" : "",
                      modifiers & MODIFIER_CAPTURE ? " | ACC2GPU_CAPTURE" : "");
}

static bool can_map(const Directive *directive, const Clause *clause) {
  return directive->kind != DIRECTIVE_EXIT_DATA &&
         (clause->kind == CLAUSE_COPY || clause->kind == CLAUSE_COPYIN ||
          clause->kind == CLAUSE_COPYOUT || clause->kind == CLAUSE_CREATE ||
          clause->kind == CLAUSE_DEVICE_RESIDENT);
}

/* Where a clause can only find data, a bare pointer means whatever it leads to. An update of an
 * array parameter keeps to the declared extent, which may be a small part of that. */
static bool means_target(Site *site, const Clause *clause, const DataItem *item) {
  if (item->bounds.count || can_map(site->directive, clause)) return false;
  if (clause->kind == CLAUSE_USE_DEVICE && base_type(item)->kind == TYPE_ARRAY) return true;
  return is_data_pointer(base_type(item)) &&
         !(site->directive->kind == DIRECTIVE_UPDATE && has_elements(site, item));
}

static void warn_of_bare_pointer(Site *site, const Clause *clause, const DataItem *item) {
  if (!is_data_pointer(base_type(item)) || has_elements(site, item) || !is_variable(item) ||
      !item->variable->function || site->directive->kind == DIRECTIVE_DECLARE)
    return;
  report_warning(site->host->diagnostics, item->location,
                 "%s(%s) names the pointer and not what it points to; write %s[0:length]",
                 clause->name, item->text, item->text);
}

static const char *item_initializer(Site *site, const Clause *clause, const DataItem *item) {
  const char *action = clause_action(site->arena, clause);
  if (clause->kind == CLAUSE_ATTACH || clause->kind == CLAUSE_DETACH) {
    StringList fields = entry_fields(site, action, item);
    add_field(site->arena, &fields, ".pointer = %s", address_of_base(site, item));
    return braced(site->arena, fields);
  }
  if (means_target(site, clause, item)) return target_initializer(site, action, item);
  warn_of_bare_pointer(site, clause, item);
  if (site->directive->kind == DIRECTIVE_UPDATE && !item->bounds.count &&
      base_type(item)->kind == TYPE_POINTER && has_elements(site, item))
    action = arena_format(site->arena, "%s | ACC2GPU_IMPLICIT", action);
  return entry_initializer(site, action, item);
}

/* With one memory there is nothing to map, and a scalar is faster if its address is not taken. At
 * file scope, an array of unknown length is mapped by the file that defines it. */
static bool needs_entry(const Site *site, const Clause *clause, const DataItem *item) {
  if (!site->stmt) return !is_incomplete_array(item);
  return !site->host->is_multicore || clause->kind == CLAUSE_USE_DEVICE || !is_variable(item) ||
         item->bounds.count || !is_arithmetic(base_type(item));
}

/* Its argument says all that the clause does. */
static bool is_result(const Site *site, const DataItem *item) {
  const Region *region = map_get(&site->host->program->region_by_construct, site->stmt);
  const Capture *capture = region && item->variable ? find_capture(region, item->variable) : NULL;
  return capture && capture->passing == PASS_RESULT && capture->item == item;
}

void add_item_entry(Site *site, const Clause *clause, const DataItem *item) {
  if (!clause_action(site->arena, clause) || !needs_entry(site, clause, item)) return;
  if (site->stmt && is_result(site, item)) return;
  add_entry(site, item_initializer(site, clause, item));
  map_put(site->arena, &site->host->entries, item,
          NEW(site->arena, Entry, site->table, site->table->entries.count - 1));
}

static void note_items(Host *host, const Directive *directive, const Clause *clause) {
  FOR_EACH(item, clause->items) {
    if (!item->variable) continue;
    if (is_variable(item) && !item->bounds.count)
      map_put(host->arena, &host->mapped_pointers, item->variable, item);
    if (directive->kind == DIRECTIVE_ENTER_DATA || directive->kind == DIRECTIVE_DECLARE)
      map_put_text(host->arena, &host->entered, item->variable->name, item);
  }
}

void note_mapped_variables(Host *host) {
  FOR_EACH(directive, host->program->unit->directives) {
    FOR_EACH(clause, directive->clauses) {
      if (can_map(directive, clause)) note_items(host, directive, clause);
    }
  }
}
