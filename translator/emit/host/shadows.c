/* Private variables in the host version. The user's statement is left as it is, and a local of the
 * same name takes the variable's place. A pointer to heap memory stands for a large array or for a
 * section, and the few uses that could tell it from an array are rewritten. */
#include "emit/host/site.h"

#include <string.h>

enum { LARGEST_ON_STACK = 64 * 1024 };

static bool is_section(const Shadow *shadow) {
  return shadow->item && shadow->item->bounds.count &&
         (shadow->variable->type->kind == TYPE_POINTER || shadow->is_reduced);
}

static bool is_changed(const Shadow *shadow, const Use *use) {
  if (is_section(shadow)) return use->is_target_written || use->is_written;
  const Type *element = innermost_element(shadow->variable->type);
  return !element->is_const && (use->is_written || use->is_address_taken || use->is_atomic_target);
}

Shadow *add_shadow(Site *site, ShadowList *shadows, Variable *variable, const DataItem *item,
                   bool copies) {
  FOR_EACH(shadow, *shadows) {
    if (shadow->variable == variable) return shadow;
  }
  Shadow *shadow = NEW(site->arena, Shadow, .variable = variable, .item = item, .copies = copies);
  shadow->is_on_heap = is_section(shadow) || (variable->type->kind == TYPE_ARRAY &&
                                              variable->type->size > LARGEST_ON_STACK);
  const Use *use = find_use(usage_of(site->host->program->analysis, site->stmt->body), variable);
  if (!use || use->is_declared_here || !is_changed(shadow, use)) return NULL;
  LIST_ADD(site->arena, *shadows, shadow);
  return shadow;
}

static bool is_one_block(const DataItem *item) {
  const Type *type = item->base.expr->type;
  for (int i = 1; i < item->bounds.count; i++)
    if ((type = type->element)->kind != TYPE_ARRAY) return false;
  return item->base.expr->kind == EXPR_VARIABLE;
}

void add_private_shadows(Site *site, ShadowList *shadows) {
  if (!site->directive) return;
  FOR_EACH(clause, site->directive->clauses) {
    if (clause->kind != CLAUSE_PRIVATE && clause->kind != CLAUSE_FIRSTPRIVATE) continue;
    FOR_EACH(item, clause->items) {
      if (is_one_block(item))
        add_shadow(site, shadows, item->variable, item, clause->kind == CLAUSE_FIRSTPRIVATE);
      else
        report_error(site->host->diagnostics, item->location,
                     "%s(%s) is not supported: name a variable, or one block of its elements",
                     clause->name, item->text);
    }
  }
}

static bool is_in_threads(const Site *site) {
  const Stmt *stmt = site->stmt;
  while (stmt && !map_get(&site->host->threads.by_loop, stmt)) stmt = stmt->parent;
  return stmt != NULL;
}

/* On a routine's own thread, a local index that nothing reads later is private as it stands. */
static bool needs_shadow(const Site *site, const Variable *index) {
  Analysis *analysis = site->host->program->analysis;
  const Use *use = find_use(usage_of(analysis, site->stmt), index);
  if (use && use->is_declared_here) return false;
  return enclosing_compute(site->stmt) || is_in_threads(site) ||
         index->storage != STORAGE_AUTOMATIC || is_live_after(analysis, site->stmt, index);
}

void add_index_shadows(Site *site, ShadowList *shadows) {
  const Stmt *loop = site->stmt;
  for (int left = associated_loop_count(site->directive); left && loop; left--) {
    const LoopForm *form = loop->form;
    bool is_new = form && needs_shadow(site, form->index);
    FOR_EACH(shadow, *shadows) is_new = is_new && shadow->variable != form->index;
    if (is_new) {
      const Usage *first = usage_of_expr(site->host->program->analysis, form->first);
      LIST_ADD(site->arena, *shadows,
               NEW(site->arena, Shadow, .variable = form->index,
                   .copies = find_use(first, form->index) != NULL));
    }
    loop = nested_loop(loop);
  }
}

/* Kept in a variable unless it is a number, since a shadow may come to hide a name in it. */
static const char *kept_bound(Site *site, const char *role, const char *value) {
  if (!value[strspn(value, "0123456789")]) return value;
  const char *name = generated_name(site, role);
  write_line(&site->out, "long %s = %s;", name, value);
  return name;
}

static void prepare_extent(Site *site, Shadow *shadow) {
  const Variable *variable = shadow->variable;
  Bounds bounds = is_section(shadow) ? shadow->item->bounds.items[0] : (Bounds){0};
  if (is_section(shadow)) check_declared_length(site, shadow->item);
  const char *start = repeatable_value(site, bounds.start, false);
  const char *length = repeatable_value(site, bounds.length, false);
  shadow->start = kept_bound(site, "start", start ? start : "0");
  if (!length) length = array_length(site->arena, variable->declared_type, variable->name);
  if (!length)
    report_error(site->host->diagnostics, site->stmt->location,
                 "'%s' cannot be private, since its length is not known", variable->name);
  else if (start && !bounds.length.text)
    length = arena_format(site->arena, "%s - %s", length, shadow->start);
  shadow->length = kept_bound(site, "length", length ? length : "0");
}

void prepare_shadows(Site *site, ShadowList shadows) {
  FOR_EACH(shadow, shadows) {
    const char *name = shadow->variable->name;
    bool has_elements = shadow->is_on_heap || shadow->variable->type->kind == TYPE_ARRAY;
    site->host->has_shadows = true;
    if (shadow->is_on_heap) prepare_extent(site, shadow);
    if (!shadow->copies) continue;
    shadow->original = generated_name(site, name);
    write_line(&site->out, "__typeof__(%s%s) %s = %s;", name, has_elements ? " + 0" : "",
               shadow->original, name);
  }
}

static void declare_on_heap(Site *site, Shadow *shadow) {
  const char *name = shadow->variable->name;
  shadow->memory = generated_name(site, "private");
  write_line(&site->out, "void *%s = acc2gpu_host_allocate(%s * sizeof *%s);", shadow->memory,
             shadow->length, name);
  const char *first = shadow->memory;
  if (strcmp(shadow->start, "0") != 0)
    first = arena_format(site->arena, "(void *)((char *)%s - %s * (long)sizeof *%s)", first,
                         shadow->start, name);
  write_line(&site->out, "__typeof__(%s + 0) %s = (__typeof__(%s + 0))%s;", name, name, name,
             first);
  if (shadow->variable->type->kind != TYPE_ARRAY) return;
  const Type *type = shadow->variable->type;
  const char *length = type->extent ? shadow->length : array_length(site->arena, type, name);
  const char *whole = arena_format(site->arena, "(*(__typeof__(%s[0])(*)[%s])%s)", name,
                                   length ? length : "", name);
  redirect_whole_array(site, (ShadowedArray){name, whole});
}

void declare_shadows(Site *site, ShadowList shadows) {
  FOR_EACH(shadow, shadows) {
    const char *name = shadow->variable->name;
    const char *alignment =
        shadow->variable->alignment
            ? arena_format(site->arena, "__attribute__((__aligned__(__alignof__(%s)))) ", name)
            : "";
    if (shadow->is_on_heap)
      declare_on_heap(site, shadow);
    else if (shadow->original && shadow->variable->type->kind != TYPE_ARRAY)
      write_line(&site->out, "%s__typeof__(%s) %s = %s;", alignment, name, name, shadow->original);
    else
      write_line(&site->out, "%s__typeof__(%s) %s;", alignment, name, name);
  }
  FOR_EACH(shadow, shadows) {
    const char *name = shadow->variable->name;
    if (shadow->copies && shadow->is_on_heap)
      write_line(&site->out, "__builtin_memcpy(%s, %s + %s, %s * sizeof *%s);", shadow->memory,
                 shadow->original, shadow->start, shadow->length, name);
    else if (shadow->copies && shadow->variable->type->kind == TYPE_ARRAY)
      write_line(&site->out, "__builtin_memcpy(%s, %s, sizeof %s);", name, shadow->original, name);
  }
}

void free_shadows(Site *site, ShadowList shadows) {
  FOR_EACH(shadow, shadows) {
    if (shadow->memory && !shadow->is_reduced)
      write_line(&site->out, "acc2gpu_host_free(%s);", shadow->memory);
  }
}
