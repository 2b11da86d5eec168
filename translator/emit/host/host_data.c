/* host_data: in its statement, each item stands for the device's copy. A pointer or array that is a
 * variable is shadowed. Any other item is known by its address: each lvalue of the statement that
 * may be the item is tested as it is evaluated. */
#include "emit/host/site.h"

#include "ir/walk.h"

#include <limits.h>
#include <string.h>

typedef struct {
  Site *site;
  const DataItem *item;
  const char *opening, *closing; /* Go around an lvalue. */
  Map seen;                      /* An expression can be in the tree twice, as in `a ?: b`. */
} Redirection;

static void refuse_use(const Redirection *redirection, Location use, const char *how) {
  const DataItem *item = redirection->item;
  report_error(redirection->site->host->diagnostics, item->location,
               "use_device(%s) is not supported where line %d has '%s' in %s; copy its address to "
               "a pointer and name that",
               item->text, use.line, item->variable->name, how);
}

static bool may_be_item(Arena *arena, const Expr *expr, const DataItem *item) {
  const Expr *base = item->base.expr;
  if (base->kind == EXPR_VARIABLE || expr->kind == EXPR_VARIABLE) return same_expr(expr, base);
  bool is_alike = base->kind == EXPR_MEMBER || expr->kind == EXPR_MEMBER
                      ? expr->kind == base->kind && expr->field == base->field
                      : same_type(expr->type, base->type);
  return is_alike && is_lvalue(expr) && mentions(expr, variable_expr(arena, item->variable));
}

static bool redirect_in_expr(void *context, Expr *expr) {
  Redirection *redirection = context;
  Site *site = redirection->site;
  Span span = expr->span;
  if (!span.end) return true;
  if (expr->kind == EXPR_UNSUPPORTED) {
    LexemeList code = code_in(site->host, span);
    bool is_named = false;
    FOR_EACH(lexeme, code) is_named |= !strcmp(lexeme.text, redirection->item->variable->name);
    if (is_named) refuse_use(redirection, expr->location, expr->text);
    return false;
  }
  if (!may_be_item(site->arena, expr, redirection->item)) return true;
  const char *place = arena_format(site->arena, "%zu %zu", span.begin, span.end);
  if (map_get_text(&redirection->seen, place)) return true;
  map_put_text(site->arena, &redirection->seen, place, expr);
  Edit *opening = replace_span(site->host, (Span){span.begin, span.begin}, redirection->opening);
  opening->is_word = true;
  opening->order += INT_MAX / 2; /* After what ends the statement before. */
  replace_span(site->host, (Span){span.end, span.end}, redirection->closing)->is_word = true;
  return true;
}

static bool redirect_in_stmt(void *context, Stmt *stmt) {
  const Redirection *redirection = context;
  const Region *region = map_get(&redirection->site->host->program->region_by_construct, stmt);
  if (region && find_capture(region, redirection->item->variable))
    refuse_use(redirection, stmt->location, "a compute construct");
  return !region;
}

/* `stand_in` is C for the address of the object that takes the item's place. */
static void redirect_uses(Site *site, const DataItem *item, const char *base,
                          const char *stand_in) {
  if (!item->variable || !is_lvalue(item->base.expr)) {
    report_error(site->host->diagnostics, item->location,
                 "use_device(%s) must name a variable or a part of one", item->text);
    return;
  }
  Arena *arena = site->arena;
  const char *address = generated_name(site, "item");
  write_line(&site->out, "unsigned long %s __attribute__((unused)) = %s%s(unsigned long)&%s%s;",
             address, site->guard ? site->guard : "", site->guard ? " ? " : "", base,
             site->guard ? " : 0" : "");
  Redirection redirection = {
      .site = site,
      .item = item,
      .opening =
          arena_format(arena, "(*(__typeof__(%s))acc2gpu_redirect((unsigned long)&", stand_in),
      .closing = arena_format(arena, ", %s, (unsigned long)%s))", address, stand_in)};
  walk_stmt(&(Visitor){redirect_in_stmt, redirect_in_expr, &redirection}, site->stmt->body);
}

/* Returns the declaration of the pointer that takes the item's name, or null. */
static const char *use_device(Site *site, const DataItem *item, const char *call) {
  Arena *arena = site->arena;
  const char *base = repeatable_base(site, item), *name = generated_name(site, "device");
  TypeKind kind = item->base.expr->type->kind;
  const char *on_host = kind == TYPE_POINTER ? base : arena_format(arena, "&%s", base);
  call = arena_format(arena, "(__typeof__(%s))%s", name, call);
  if (site->guard) call = arena_format(arena, "%s ? %s : %s", site->guard, call, on_host);
  write_line(&site->out, "__typeof__(%s) %s __attribute__((unused)) = %s;", on_host, name, call);
  const char *value = kind == TYPE_POINTER ? name : arena_format(arena, "(*%s)", name);
  bool is_shadowed =
      item->base.expr->kind == EXPR_VARIABLE && (kind == TYPE_POINTER || kind == TYPE_ARRAY);
  if (!is_shadowed) {
    redirect_uses(site, item, base, kind == TYPE_POINTER ? arena_format(arena, "&%s", name) : name);
    return NULL;
  }
  if (kind == TYPE_ARRAY) redirect_whole_array(site, (ShadowedArray){item->variable->name, value});
  site->host->has_shadows = true;
  return arena_format(arena, "__typeof__(%s%s%s) %s __attribute__((unused)) = %s;",
                      kind == TYPE_ARRAY ? "&" : "", base, kind == TYPE_ARRAY ? "[0]" : "", base,
                      value);
}

void emit_host_data(Host *host, const Stmt *construct) {
  Site site = start_site(host, construct->directive, construct);
  write_open(&site.out, "{");
  declare_guard(&site);
  remark_on_data(&site, NULL);
  StringList shadows = {0};
  FOR_EACH(clause, construct->directive->clauses)
    FOR_EACH(item, clause->items) {
      start_table(&site);
      add_item_entry(&site, clause, item);
      const char *call = call_runtime(&site, "void *", "use_device");
      const char *shadow = use_device(&site, item, call);
      if (shadow && find_item(site.directive, CLAUSE_USE_DEVICE, item->variable, NULL) == item)
        LIST_ADD(site.arena, shadows, shadow);
    }
  FOR_EACH(shadow, shadows) write_line(&site.out, "%s", shadow);
  const Edit *opening = place_at_directive(&site);
  emit_inside(host, construct);
  write_close(&site.out, "}");
  place_after_statement(&site, opening);
}
