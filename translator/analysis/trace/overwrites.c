/* Whether a load gives the same value throughout a statement. The tracer asks before it has run the
 * statement, and is answered from the types and names in its stores. Others get the trace's answer.
 */
#include "analysis/cache.h"
#include "analysis/trace/alias.h"
#include "analysis/trace/trace.h"
#include "analysis/uses/syntax.h"
#include "analysis/uses/usage.h"
#include "analysis/versions.h"
#include "ir/queries.h"
#include "ir/walk.h"

typedef struct {
  RootKind root;
  Variable *variable;
  const Type *type;   /* Null for any. */
  const Field *field; /* If the store is to a scalar member. */
} Store;

typedef LIST(Store) StoreList;

typedef struct {
  Trace *trace;
  StoreList stores;
  FunctionList callees;
} Collector;

bool is_fixed_pointer(const Trace *trace, const Variable *variable) {
  const Use *use = find_use(trace->usage, variable);
  if (use ? use->is_written || use->is_declared_here : !has_static_storage(variable)) return false;
  return !is_reached_unnamed(trace->analysis, trace->root, variable, EFFECT_WRITE);
}

static bool can_be_pointed_into(const Trace *trace, const Variable *object,
                                const Address *pointer) {
  const UseDetail *detail = find_detail(trace->usage, object);
  bool is_local = !has_static_storage(object) && (!detail || detail->use.is_declared_here);
  if (is_local && pointer->root == ROOT_TARGET) return false;
  if (pointer->root == ROOT_TARGET &&
      may_lead_to(trace->analysis, trace->root, pointer->variable, object))
    return true;
  if (is_plain(object->type) && !is_local)
    return is_pointed_to(trace->analysis, trace->root, object) &&
           (pointer->root == ROOT_OPAQUE || object->type->kind == TYPE_POINTER ||
            objects_may_overlap(trace->analysis, object, pointer->variable));
  if (pointer->root == ROOT_TARGET)
    return objects_may_overlap(trace->analysis, object, pointer->variable);
  return !pointer->is_exclusive && may_be_pointed_into(trace->analysis, object);
}

bool roots_may_overlap(const Trace *trace, const Address *a, const Address *b) {
  if (a->root > b->root) return roots_may_overlap(trace, b, a);
  if (b->root == ROOT_STORAGE) return a->variable == b->variable;
  if (a->root == ROOT_STORAGE) return can_be_pointed_into(trace, a->variable, b);
  if (b->root == ROOT_TARGET) return objects_may_overlap(trace->analysis, a->variable, b->variable);
  if (a->root == ROOT_OPAQUE) return true;
  if (b->is_steady && is_only_way(trace->analysis, a->variable)) return false;
  const Usage *function = usage_of(trace->analysis, function_body_of(trace->root));
  const UseDetail *named = find_detail(function, a->variable);
  return !b->is_exclusive || (named && named->holds_loaded_restrict);
}

static const Field *scalar_member(const Expr *lvalue) {
  return lvalue->kind == EXPR_MEMBER && is_scalar(lvalue->type) ? lvalue->field : NULL;
}

static void add_store(Collector *collector, Store store) {
  FOR_EACH(other, collector->stores) {
    if (other.root == store.root && other.variable == store.variable && other.type == store.type &&
        other.field == store.field)
      return;
  }
  LIST_ADD(collector->trace->analysis->arena, collector->stores, store);
}

static bool is_decay(const Expr *expr) {
  return expr->kind == EXPR_CONVERT && operand(expr, 0)->type->kind == TYPE_ARRAY;
}

static void note_store(Collector *collector, const Expr *lvalue) {
  Store store = {.root = ROOT_OPAQUE, .type = lvalue->type, .field = scalar_member(lvalue)};
  for (;; lvalue = operand(lvalue, 0)) {
    bool is_element = lvalue->kind == EXPR_SUBSCRIPT || lvalue->kind == EXPR_DEREFERENCE;
    if (is_element && is_decay(operand(lvalue, 0)))
      lvalue = operand(lvalue, 0);
    else if (lvalue->kind != EXPR_MEMBER)
      break;
    else if (operand(lvalue, 0)->type->record->is_union)
      store = (Store){.root = ROOT_OPAQUE};
  }
  const Expr *pointer = lvalue->operands.count ? operand(lvalue, 0) : lvalue;
  if (lvalue->kind == EXPR_VARIABLE || lvalue->kind == EXPR_COMPOUND_LITERAL) {
    store = (Store){.root = ROOT_STORAGE, .variable = lvalue->variable, store.type, store.field};
  } else if (lvalue->kind == EXPR_UNARY) {
    note_store(collector, pointer);
    return;
  } else if (pointer->kind == EXPR_VARIABLE &&
             is_fixed_pointer(collector->trace, pointer->variable)) {
    store = (Store){.root = ROOT_TARGET, .variable = pointer->variable, store.type, store.field};
  }
  add_store(collector, store);
}

static void note_call(Collector *collector, const Expr *call) {
  Analysis *analysis = collector->trace->analysis;
  const Callee *callee = callee_of(analysis, call);
  if (callee->summary) {
    LIST_ADD_ONCE(analysis->arena, collector->callees, callee->function);
    return;
  }
  if (!callee->is_library) add_store(collector, (Store){.root = ROOT_OPAQUE});
  FOR_EACH(argument, call->operands) {
    if (argument_effects(callee, call, argument_index) & EFFECT_WRITE)
      add_store(collector, (Store){.root = ROOT_OPAQUE, .type = argument->type->element});
  }
}

static bool collect_expr(void *context, Expr *expr) {
  if (expr->kind == EXPR_ASSIGN || expr->kind == EXPR_INCREMENT)
    note_store(context, operand(expr, 0));
  if (expr->kind == EXPR_COMPOUND_LITERAL) note_store(context, expr);
  if (expr->kind == EXPR_CALL) note_call(context, expr);
  return true;
}

static StoreList stores_in(Trace *trace, const Stmt *stmt) {
  Arena *arena = trace->analysis->arena;
  const StoreList *stores = map_get(&trace->writes, stmt);
  if (stores) return *stores;
  Collector collector = {.trace = trace};
  Visitor visitor = {.expr = collect_expr, .context = &collector};
  walk_stmt(&visitor, stmt);
  FOR_EACH(callee, collector.callees) walk_stmt(&visitor, callee->body);
  map_put(arena, &trace->writes, stmt, arena_copy(arena, &collector.stores, sizeof *stores));
  return collector.stores;
}

bool may_overwrite(Trace *trace, const Stmt *stmt, const Address *address, const Expr *lvalue) {
  if (address->root == ROOT_STORAGE) {
    /* Each call makes a callee's variables and its result anew, by no store that we collect. */
    if (!has_static_storage(address->variable) && !find_use(trace->usage, address->variable))
      return true;
    const Use *use = find_use(usage_of(trace->analysis, stmt), address->variable);
    if (use && (use->is_declared_here || use->is_written)) return true;
  }
  const Field *field = scalar_member(lvalue);
  StoreList stores = stores_in(trace, stmt);
  FOR_EACH(store, stores) {
    bool is_typed = store.type && !address->is_closed && trace->analysis->has_strict_aliasing;
    if (is_typed && !types_may_alias(trace->analysis, store.type, lvalue->type)) continue;
    if (is_typed && field && store.field && field != store.field) continue;
    if (roots_may_overlap(trace, &(Address){.root = store.root, .variable = store.variable},
                          address))
      return true;
  }
  return false;
}

/* Programs reach a struct through another that starts with the same members. */
static bool stores_to_twin(Trace *trace, const Stmt *stmt, const Field *field) {
  StoreList stores = stores_in(trace, stmt);
  FOR_EACH(store, stores) {
    if (field && store.field && store.root != ROOT_STORAGE &&
        store.field->bit_offset == field->bit_offset && same_type(store.field->type, field->type))
      return true;
  }
  return false;
}

bool may_store_to(Analysis *analysis, const Stmt *construct, const Expr *load) {
  Trace *trace = trace_of(analysis, construct);
  if (stores_to_twin(trace, construct, scalar_member(load))) return true;
  Address address = {.root = ROOT_STORAGE, .variable = enclosing_variable(load)};
  if (address.variable) return may_overwrite(trace, construct, &address, load);
  const Expr *pointer = load;
  do pointer = operand(pointer, 0);
  while (pointer->type->kind != TYPE_POINTER || !is_lvalue(pointer));
  bool is_named = pointer->kind == EXPR_VARIABLE && is_fixed_pointer(trace, pointer->variable);
  address = is_named ? (Address){.root = ROOT_TARGET, .variable = pointer->variable}
                     : (Address){.root = ROOT_OPAQUE};
  return may_overwrite(trace, construct, &address, load);
}

/* C11 6.7.3: no pointer may be used to change a const object. */
static bool would_change_constant(const Reference *write, const Address *object) {
  return write->access.is_write && object->root == ROOT_STORAGE &&
         write->address->root != ROOT_STORAGE &&
         innermost_element(object->variable->type)->is_const;
}

bool may_share_bytes(const Analysis *analysis, const Reference *a, const Reference *b) {
  if (would_change_constant(a, b->address) || would_change_constant(b, a->address)) return false;
  bool are_typed = a->access.expr->kind != EXPR_CALL && b->access.expr->kind != EXPR_CALL &&
                   !a->address->is_closed && !b->address->is_closed;
  return !are_typed || types_may_alias(analysis, a->access.expr->type, b->access.expr->type);
}

static bool is_written_in(const Trace *trace, const Reference *read, const Stmt *stmt) {
  FOR_EACH(write, trace->references) {
    if (write->access.is_write && is_inside(write->access.stmt, stmt) &&
        may_share_bytes(trace->analysis, write, read) &&
        roots_may_overlap(trace, write->address, read->address))
      return true;
  }
  return false;
}

bool may_change_load(Analysis *analysis, const Stmt *stmt, const Expr *load) {
  if (load->type->is_volatile || usage_of(analysis, stmt)->callees.count) return true;
  const Trace *trace = trace_of(analysis, stmt);
  FOR_EACH(read, trace->references) {
    if (read->access.expr == load) return is_written_in(trace, read, stmt);
  }
  /* A trace leaves out the members of a struct that only its name reaches. */
  const Variable *holder = enclosing_variable(load);
  const Use *use = holder ? find_use(usage_of(analysis, stmt), holder) : NULL;
  return !use || use->is_written || is_pointed_to(analysis, stmt, holder);
}
