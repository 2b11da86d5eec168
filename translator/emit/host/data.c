/* The acc2gpu_data entries for the items of data clauses. Sizes are left to the host compiler. */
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

/* An array's name may stand for a pointer here, or its type be completed only further down. */
const char *object_size(Arena *arena, const Type *type, const char *object) {
  if (type->kind == TYPE_POINTER)
    return "sizeof(void *)"; /* Compilers warn of an array parameter's. */
  if (type->kind != TYPE_ARRAY)
    return type->size < 0 ? NULL : arena_format(arena, "sizeof %s", object);
  const char *length = array_length(arena, type, object);
  return length ? arena_format(arena, "%s * sizeof %s[0]", length, object) : NULL;
}

/* `void *` cannot be restrict-qualified in its target, so dropping that takes a cast. */
static const char *cast_for(const Type *target) {
  return innermost_element((Type *)target)->is_restrict ? "(const volatile void *)" : "";
}

const char *pointer_value(Arena *arena, const Type *type, const char *pointer) {
  return arena_format(arena, "%s%s", cast_for(type->element), pointer);
}

const char *object_address(Arena *arena, const Type *type, const char *object) {
  return arena_format(arena, "%s%s%s", cast_for(type), type->kind == TYPE_ARRAY ? "" : "&", object);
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

static StringList section_fields(Arena *arena, const char *start, const char *length,
                                 const char *element_size) {
  StringList fields = {0};
  if (start && strcmp(start, "0") != 0) add_field(arena, &fields, ".start = %s", start);
  add_field(arena, &fields, ".length = %s", length);
  add_field(arena, &fields, ".element_size = %s", element_size);
  return fields;
}

static const char *one_line(Arena *arena, StringList fields) {
  return arena_format(arena, "{%s}", join_strings(arena, fields, ", "));
}

const char *section_of(Arena *arena, const char *start, const char *length, const char *array) {
  const char *size = arena_format(arena, "sizeof %s[0]", array);
  StringList fields = section_fields(arena, start, length, size);
  const char *text = one_line(arena, fields);
  if (sizeof ".reach =" + strlen(text) <= WRAP_COLUMN) return text;
  return arena_format(arena, "{%s}", join_strings(arena, fields, ",\n           "));
}

static const char *element_size(Site *site, const DataItem *item, const Type *type,
                                const char *element) {
  if (type->kind == TYPE_VOID) return "1";
  if (type->size < 0 && !is_variable_array(type))
    report_error(site->host->diagnostics, item->location,
                 "the size of '%s' is not known, since its type is incomplete", item->text);
  if (type->kind == TYPE_POINTER) return object_size(site->arena, type, element);
  return arena_format(site->arena, "sizeof %s", element);
}

/* `array` is C for the first of the arrays or pointers that this dimension subscripts. */
static const char *dimension_initializer(Site *site, const DataItem *item, int dimension,
                                         const Type *type, const char *array) {
  Arena *arena = site->arena;
  Bounds bounds = dimension < item->bounds.count ? item->bounds.items[dimension] : (Bounds){0};
  if (!dimension) check_declared_length(site, item);
  const char *start = repeatable_value(site, bounds.start, true);
  const char *length = repeatable_value(site, bounds.length, true);
  if (!length) {
    length = dimension ? array_length(arena, type, array) : declared_length(site, item, array);
    if (!length)
      report_error(site->host->diagnostics, item->location,
                   "the length of '%s' is not known here; give it as [start:length]", item->text);
    if (length && start) length = arena_format(arena, "%s - %s", length, grouped(arena, start));
  }
  const char *element = arena_format(arena, "%s[0]", array);
  StringList fields = section_fields(arena, start, length ? length : "0",
                                     element_size(site, item, type->element, element));
  if (dimension && type->kind == TYPE_POINTER) add_field(arena, &fields, ".follows_pointer = 1");
  if (dimension + 1 < item->bounds.count)
    add_field(arena, &fields, "\n   .inner = &(acc2gpu_section)%s",
              dimension_initializer(site, item, dimension + 1, type->element, element));
  return one_line(arena, fields);
}

/* Whether the item is elements that its base leads to, and not the base's own bytes. */
static bool has_elements(Site *site, const DataItem *item) {
  return item->bounds.count || base_type(item)->kind == TYPE_ARRAY ||
         declared_length(site, item, item->base.text);
}

const char *section_initializer(Site *site, const DataItem *item) {
  const char *base = repeatable_base(site, item);
  if (has_elements(site, item)) return dimension_initializer(site, item, 0, base_type(item), base);
  const char *size = element_size(site, item, base_type(item), base);
  return one_line(site->arena, section_fields(site->arena, NULL, "1", size));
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

static const char *address_of_base(Site *site, const DataItem *item) {
  const Expr *base = item->base.expr;
  if (base->kind == EXPR_MEMBER && base->field->is_bit_field)
    report_error(site->host->diagnostics, item->location,
                 "'%s' is a bit-field, which cannot be moved alone; name its struct", item->text);
  drop_register(site->host, enclosing_variable(base));
  return object_address(site->arena, base_type(item), repeatable_base(site, item));
}

static StringList entry_fields(Site *site, const char *action, const DataItem *item) {
  StringList fields = {0};
  add_field(site->arena, &fields, ".action = %s", action);
  add_field(site->arena, &fields, ".name = %s", c_string(site->arena, item->text));
  return fields;
}

static void add_base(Site *site, StringList *fields, const DataItem *item) {
  add_field(site->arena, fields, ".base = %s",
            pointer_value(site->arena, base_type(item), repeatable_base(site, item)));
  if (may_be_on_device(site->host, item))
    add_field(site->arena, fields, ".pointer = %s", address_of_base(site, item));
}

static const char *target_initializer(Site *site, const char *action, const DataItem *item) {
  StringList fields =
      entry_fields(site, arena_format(site->arena, "%s | ACC2GPU_TARGET", action), item);
  add_base(site, &fields, item);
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
  add_layout(site->arena, &fields, type);
  return braced(site->arena, fields);
}

const char *add_entry(Site *site, const char *initializer) {
  if (!site->data) site->data = generated_name(site, "data");
  const char *entry = arena_format(site->arena, "&%s[%d]", site->data, site->entries.count);
  LIST_ADD(site->arena, site->entries, initializer);
  return site->guard ? arena_format(site->arena, "%s ? %s : 0", site->guard, entry) : entry;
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

void add_clause_entries(Site *site, const Clause *clause) {
  if (!clause_action(site->arena, clause)) return;
  FOR_EACH(item, clause->items) {
    if (!needs_entry(site, clause, item)) continue;
    const char *entry = add_entry(site, item_initializer(site, clause, item));
    if (site->stmt) map_put(site->arena, &site->host->entries, item, entry);
  }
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
