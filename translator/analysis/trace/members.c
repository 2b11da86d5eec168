/* Integer members of a struct, such as g.nx or p->n, that a construct reads and cannot change. The
 * host can read them before it too, so each stands in a trace as a hidden variable. */
#include "analysis/cache.h"
#include "analysis/trace/tracer.h"
#include "ir/walk.h"

/* The struct variable or pointer that a chain of named members starts from, or null. */
static Variable *holder_of(const Expr *lvalue) {
  if (lvalue->kind != EXPR_MEMBER) return NULL;
  for (; lvalue->kind == EXPR_MEMBER; lvalue = operand(lvalue, 0))
    if (lvalue->field->is_anonymous || lvalue->field->is_bit_field || lvalue->type->is_volatile)
      return NULL;
  if (lvalue->kind == EXPR_DEREFERENCE) lvalue = operand(lvalue, 0);
  return lvalue->kind == EXPR_VARIABLE ? lvalue->variable : NULL;
}

static bool is_host_member(Tracer *tracer, const Address *address, const Expr *lvalue) {
  Trace *trace = tracer->trace;
  const Variable *holder = holder_of(lvalue);
  return holder && holder == address->variable && address->root != ROOT_OPAQUE &&
         !address->is_closed && !holder->register_keyword.end && !tracer->calls.count &&
         is_known_to_host(trace, holder) && !may_overwrite(trace, trace->root, address, lvalue);
}

const Polynomial *member_number(Tracer *tracer, const Address *address, const Expr *lvalue) {
  Trace *trace = tracer->trace;
  if (!trace->reads_members || !is_host_member(tracer, address, lvalue)) return NULL;
  const char *text = describe_expr(tracer->arena, lvalue);
  Atom *atom = map_get_text(&trace->members, text);
  if (!atom) {
    Variable *variable = hidden_variable(tracer->arena, text, lvalue->type);
    variable->host_text = text;
    variable->is_member = true;
    atom = new_atom(tracer->algebra, (Atom){.kind = ATOM_ENTRY,
                                            .is_host_value = true,
                                            .type = lvalue->type,
                                            .variable = variable});
    map_put_text(tracer->arena, &trace->members, text, atom);
    map_put(tracer->arena, &trace->holders, variable, address->variable);
  }
  return of_atom(tracer->algebra, atom);
}

void add_holders(const Trace *trace, const Expr *expr, VariableList *holders) {
  Arena *arena = trace->analysis->arena;
  ExprList names = find_subexpressions(arena, expr, EXPR_VARIABLE);
  FOR_EACH(name, names) {
    Variable *holder = map_get(&trace->holders, name->variable);
    if (holder) LIST_ADD_ONCE(arena, *holders, holder);
  }
}
