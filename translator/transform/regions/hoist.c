/* Makes the members that a region reads but does not change, such as g->n and g->u, ordinary
 * values. The launcher reads each as the device has it, and so can count the trips, and knows what
 * a pointer leads to. C's rules on types prove most members unchanged; for the rest, the launcher
 * checks that nothing which the region writes overlaps their struct. */
#include "analysis/uses/syntax.h"
#include "analysis/versions.h"
#include "ir/edit.h"
#include "ir/queries.h"
#include "ir/walk.h"
#include "support/writer.h"
#include "transform/regions/holders.h"
#include "transform/regions/transform.h"

enum { MOST_HOISTED = 128 /* Each is one of a kernel's parameters. */ };

/* Stores */

typedef struct {
  Arena *arena;
  Map found;
} Marker;

/* The array of which this is an element, or null if it is reached through a pointer. */
static Expr *array_of(const Expr *element) {
  Expr *pointer = element->kind == EXPR_SUBSCRIPT ? operand(element, 0) : NULL;
  bool decays = pointer && pointer->kind == EXPR_CONVERT &&
                operand(pointer, 0)->type->kind == TYPE_ARRAY &&
                same_type(operand(pointer, 0)->type->element, element->type);
  return decays ? operand(pointer, 0) : NULL;
}

static bool mark_store(void *context, Expr *expr) {
  Marker *marker = context;
  if (expr->kind != EXPR_ASSIGN && expr->kind != EXPR_INCREMENT) return true;
  const Expr *target = operand(expr, 0);
  if (target->type->kind == TYPE_RECORD)
    map_put(marker->arena, &marker->found, target->type->record, target);
  /* Out to the member that holds it, if any: through a[i], *(a + i) and __real__, but no load. */
  while (target->kind != EXPR_MEMBER && target->operands.count) {
    const Expr *inner = operand(target, 0);
    if (target->kind == EXPR_BINARY && inner->type->kind != TYPE_POINTER)
      inner = operand(target, 1);
    if (inner->type->kind == TYPE_POINTER && is_lvalue(inner)) return true;
    target = inner;
  }
  if (target->kind == EXPR_MEMBER) map_put(marker->arena, &marker->found, target->field, target);
  return true;
}

/* A member that the device sets may be meant to stay there: reading it would cost a wait. */
Map stored_members(const Program *program) {
  Marker marker = {.arena = program->unit->arena};
  Visitor visitor = {.expr = mark_store, .context = &marker};
  FOR_EACH(region, program->regions) walk_stmt(&visitor, region->construct);
  FOR_EACH(routine, program->routines) walk_stmt(&visitor, routine->body);
  return marker.found;
}

/* Loads */

typedef struct {
  Version *version;
  Arena *arena;
  Analysis *analysis;
  const Stmt *source;
  const Map *stored;
  bool allows_checks;
  Map holders;
  Map addressed;        /* The expressions that & applies to. */
  Map by_name;          /* Hoisted variables. */
  VariableList checked; /* The holders of loads that the types do not prove unchanged. */
} Hoister;

static Variable *hoisted_variable(Hoister *hoister, const Expr *load);

/* Where a load is: within which variable or whose target, and spelt with hoisted pointers. */
typedef struct {
  Variable *holder;
  Expr *lvalue;
  const char *name;
} Place;

/* A null holder unless the address is the same throughout the region. */
static Place place_of(Hoister *hoister, const Expr *lvalue) {
  Arena *arena = hoister->arena;
  const Place nowhere = {0};
  long long index = 0;
  if (lvalue->type->is_volatile ||
      (lvalue->type->kind == TYPE_RECORD &&
       (lvalue->type->record->is_union || map_get(hoister->stored, lvalue->type->record))))
    return nowhere;
  if (lvalue->kind == EXPR_VARIABLE)
    return !is_scalar(lvalue->type) && map_get(&hoister->holders, lvalue->variable)
               ? (Place){lvalue->variable, (Expr *)lvalue, lvalue->variable->name}
               : nowhere;
  if (lvalue->kind == EXPR_MEMBER      ? map_get(hoister->stored, lvalue->field) != NULL
      : lvalue->kind == EXPR_SUBSCRIPT ? !constant_integer(operand(lvalue, 1), &index) || index < 0
                                       : lvalue->kind != EXPR_DEREFERENCE)
    return nowhere;

  const Expr *inner = operand(lvalue, 0), *array = array_of(lvalue);
  Place place = {0};
  if (lvalue->kind == EXPR_MEMBER || array) {
    place = place_of(hoister, array ? array : inner);
    if (!place.holder || (array && index >= array->type->length)) return nowhere;
    if (array) place.lvalue = converted_expr(arena, inner->type, place.lvalue);
  } else {
    place.holder = inner->kind != EXPR_VARIABLE                  ? hoisted_variable(hoister, inner)
                   : map_get(&hoister->holders, inner->variable) ? inner->variable
                                                                 : NULL;
    if (!place.holder) return nowhere;
    place.lvalue = variable_expr(arena, place.holder), place.name = place.holder->name;
  }
  ExprList operands = {0};
  LIST_ADD(arena, operands, place.lvalue);
  if (lvalue->kind == EXPR_SUBSCRIPT) {
    LIST_ADD(arena, operands,
             integer_expr(arena, index == (int)index ? int_type() : long_type(), index));
    place.name = arena_format(arena, "%s[%lld]", place.name, index);
  } else if (lvalue->kind == EXPR_MEMBER) {
    place.name = arena_format(arena, "%s%s%s", place.name,
                              inner->kind == EXPR_DEREFERENCE ? "->" : ".", lvalue->field->name);
  }
  place.lvalue = rebuilt_expr(arena, lvalue, operands);
  return place;
}

static bool is_plain_value(const Expr *load) {
  const Type *type = load->type;
  if (type->kind == TYPE_POINTER)
    return type->element->size > 0 && type->element->kind != TYPE_OPAQUE;
  return (is_integer(type) || type->kind == TYPE_FLOAT) && type->size <= long_type()->size;
}

/* The variable that stands for a load, or null if it must stay a load. */
static Variable *hoisted_variable(Hoister *hoister, const Expr *load) {
  Version *version = hoister->version;
  const Expr *whole = load;
  while (array_of(whole)) whole = array_of(whole);
  bool is_member = whole->kind == EXPR_MEMBER;
  /* An array's own numbers are data, which kernels change. A table's pointers seldom are. */
  if ((!is_member && (load->kind != EXPR_SUBSCRIPT || load->type->kind != TYPE_POINTER)) ||
      !is_plain_value(load) || source_bit_field(load) || may_be_unaligned(load) ||
      map_get(&hoister->addressed, load))
    return NULL;
  Place place = place_of(hoister, load);
  if (!place.holder) return NULL;
  const char *key = arena_format(hoister->arena, "%p %s", (void *)place.holder, place.name);
  Variable *variable = map_get_text(&hoister->by_name, key);
  if (variable) return variable;

  bool needs_check = may_store_to(hoister->analysis, hoister->source, load);
  if ((needs_check && !(hoister->allows_checks && is_member)) ||
      version->hoisted.count == MOST_HOISTED)
    return NULL;
  if (needs_check) LIST_ADD_ONCE(hoister->arena, hoister->checked, place.holder);
  variable = new_variable(version, place.name, load->type);
  variable->type->is_restrict = load->type->is_restrict;
  map_put_text(hoister->arena, &hoister->by_name, key, variable);
  LIST_ADD(hoister->arena, version->hoisted, (LaunchValue){variable, place.lvalue, NULL});
  return variable;
}

static Expr *replace_load(void *context, const Expr *expr) {
  Hoister *hoister = context;
  Variable *variable = is_lvalue(expr) ? hoisted_variable(hoister, expr) : NULL;
  if (!variable) return NULL;
  Expr *name = variable_expr(hoister->arena, variable);
  name->location = expr->location;
  return name;
}

static bool note_addressed(void *context, Expr *expr) {
  Hoister *hoister = context;
  if (expr->kind == EXPR_ADDRESS)
    map_put(hoister->arena, &hoister->addressed, operand(expr, 0), expr);
  return true;
}

bool hoist_members(Version *version, const Stmt *source, const Map *stored) {
  Arena *arena = version->arena;
  for (bool allows_checks = true;; allows_checks = false) {
    Hoister hoister = {version, arena,  version->program->analysis,
                       source,  stored, .allows_checks = allows_checks};
    hoister.holders = fixed_holders(hoister.analysis, arena, version->region, source);
    walk_stmt(&(Visitor){.expr = note_addressed, .context = &hoister}, source);
    rewrite_stmt(arena, version->construct, replace_load, &hoister);
    merge_twins(version, &hoister.holders);
    if (!version->hoisted.count) return false;
    finish_construct(version->program, version->region, version->construct);
    if (list_checks(version, hoister.checked)) break;
    version->hoisted.count = version->disjoint.count = 0;
    version->construct = copy_construct(arena, source, &(Map){0});
  }
  capture_hoisted(version);
  StringList names = {0};
  FOR_EACH(load, version->hoisted) LIST_ADD(arena, names, load.variable->name);
  note_step(version, source->directive->location, "hoisted: the kernels get %s as plain values",
            join_strings(arena, names, ", "));
  return true;
}
