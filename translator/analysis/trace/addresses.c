/* Pointer arithmetic on Addresses. Each keeps both an offset in bytes and the subscripts and
 * members that lead to it. The second says more, since C keeps a subscript inside its dimension,
 * and is dropped when the code does something that it cannot describe. */
#include "analysis/algebra/bounds.h"
#include "analysis/cache.h"
#include "analysis/trace/tracer.h"

#include <stdlib.h>

static const Address *kept(Tracer *tracer, Address address) {
  return arena_copy(tracer->arena, &address, sizeof address);
}

const Polynomial *size_of(Tracer *tracer, const Type *type) {
  Algebra *algebra = tracer->algebra;
  if (type->kind == TYPE_VOID) return constant(algebra, 1);
  if (type->size >= 0) return constant(algebra, type->size);
  if (type->kind != TYPE_ARRAY || (!type->extent && type->length < 0)) return NULL;
  const Polynomial *length = type->extent ? binding_of(tracer, type->extent)->value.number
                                          : constant(algebra, type->length);
  return product(algebra, length, size_of(tracer, type->element));
}

const Address *storage_address(Tracer *tracer, Variable *variable) {
  const Polynomial *zero = constant(tracer->algebra, 0);
  return kept(tracer, (Address){.root = ROOT_STORAGE,
                                .variable = variable,
                                .home = binding_of(tracer, variable)->home,
                                .bytes = zero,
                                .origin = zero});
}

static const Address *with_first_subscript(Tracer *tracer, Address address, const Type *element) {
  if (!address.is_closed)
    address.path = NEW(tracer->arena, Step, .previous = address.path,
                       .index = constant(tracer->algebra, 0), .size = size_of(tracer, element));
  return kept(tracer, address);
}

const Address *pointer_into(Tracer *tracer, Address root, const Type *type) {
  root.bytes = root.origin = constant(tracer->algebra, 0);
  return with_first_subscript(tracer, root, type->element);
}

const Address *member_address(Tracer *tracer, const Address *record, const Expr *member) {
  Address address = *record;
  const Field *field = member->field;
  address.is_closed |= field->is_bit_field || operand(member, 0)->type->record->is_union;
  if (!field->is_bit_field)
    address.bytes = plus(tracer->algebra, address.bytes, field->bit_offset / 8);
  if (!address.is_closed)
    address.path = NEW(tracer->arena, Step, .previous = address.path,
                       .record = operand(member, 0)->type->record, .field = field);
  return kept(tracer, address);
}

const Address *first_element(Tracer *tracer, const Address *array, const Type *type) {
  Address address = *array;
  /* A struct's last member may be declared short, and run on past the struct's end. */
  bool is_member = address.is_closed || (address.path && address.path->field);
  if (is_member && type->length <= 1) address.origin = NULL;
  return with_first_subscript(tracer, address, type->element);
}

static const Address *reshaped(Tracer *tracer, const Address *pointer, const Type *element) {
  Address address = *pointer;
  address.origin = address.bytes;
  address.path = NULL;
  address.is_closed = false;
  address.is_recast = true;
  return with_first_subscript(tracer, address, element);
}

/* Of the row that a subscript is in, with the variable that sized it in place of its extent. */
static const Polynomial *row_length(Tracer *tracer, const Step *column) {
  const Polynomial *length = divide(tracer->algebra, column->previous->size, column->size).quotient;
  const Atom *atom = innermost_atom(length);
  if (!atom || !atom->variable || !atom->variable->size_expression) return length;
  const Expr *size = without_conversions(atom->variable->size_expression);
  return size->kind == EXPR_VARIABLE ? binding_of(tracer, size->variable)->value.number : length;
}

/* Whether a term can stand for a whole row: the m in p[-m], k * m or 64 * k, but not 2 * j. */
static bool has_stride(const Polynomial *count, const Step *column) {
  long row_size, size;
  bool is_fixed =
      is_constant(column->previous->size, &row_size) && is_constant(column->size, &size);
  for (int i = 0; count && i < count->count; i++) {
    const Term *term = &count->terms[i];
    if (term->degree > 1 || (term->degree && !term->atoms[0]->loop)) return true;
    if (is_fixed && size && labs(term->coefficient) >= row_size / size) return true;
  }
  return false;
}

/* Whatever C says, people walk a whole matrix from &a[0][0], and by rows from &a[i][j]. */
static bool may_leave_row(Tracer *tracer, const Step *column, const Polynomial *count) {
  Algebra *algebra = tracer->algebra;
  long row;
  if (!column->previous || column->previous->field) return false;
  if (is_constant(column->previous->index, &row)) return true;
  if (!has_stride(count, column)) return false;
  const Polynomial *index = sum(algebra, column->index, count);
  const Polynomial *room = difference(algebra, row_length(tracer, column), plus(algebra, index, 1));
  return !is_nonnegative(algebra, tracer->facts, index) ||
         !is_nonnegative(algebra, tracer->facts, room);
}

const Address *advanced(Tracer *tracer, const Address *pointer, const Type *type,
                        const Polynomial *count, bool is_array) {
  Algebra *algebra = tracer->algebra;
  const Polynomial *size = size_of(tracer, type->element);
  const Step *last = pointer->path;
  /* A callee's parameter has extents of its own, which the caller's cast could not know. */
  if (is_variable_array(type->element) && last && !same_polynomial(last->size, size))
    pointer = reshaped(tracer, pointer, type->element);
  if (is_zero(count)) return pointer;
  Address address = *pointer;
  count = unwrapped(algebra, count, 8);
  address.bytes = sum(algebra, address.bytes, product(algebra, count, size));
  last = address.path;
  if (address.is_closed && is_array) return kept(tracer, address);
  if (address.is_closed || !last || last->field ||
      (!is_array && may_leave_row(tracer, last, count)))
    address.origin = NULL;
  else
    address.path = NEW(tracer->arena, Step, .previous = last->previous,
                       .index = sum(algebra, last->index, count), .size = last->size);
  return kept(tracer, address);
}

static bool has_same_layout(Tracer *tracer, const Type *a, const Type *b) {
  if (a->kind != b->kind || !same_polynomial(size_of(tracer, a), size_of(tracer, b))) return false;
  if (a->kind == TYPE_ARRAY) return has_same_layout(tracer, a->element, b->element);
  return a->record == b->record;
}

const Address *recast(Tracer *tracer, const Address *pointer, const Type *from, const Type *to) {
  return has_same_layout(tracer, from->element, to->element)
             ? pointer
             : reshaped(tracer, pointer, to->element);
}

const Address *anywhere_in(Tracer *tracer, const Address *pointer) {
  Address address = *pointer;
  address.bytes = address.origin = NULL;
  return kept(tracer, address);
}

const Polynomial *pointer_distance(Tracer *tracer, const Address *a, const Address *b,
                                   const Type *type) {
  Algebra *algebra = tracer->algebra;
  if (a->root != b->root || a->variable != b->variable) return NULL;
  if (a->root == ROOT_OPAQUE && !same_polynomial(a->identity, b->identity)) return NULL;
  Division elements =
      divide(algebra, difference(algebra, a->bytes, b->bytes), size_of(tracer, type->element));
  return is_zero(elements.remainder) ? elements.quotient : NULL;
}

/* Loads of one place share an atom throughout the largest statement that cannot change it. */
static Atom *load_atom(Tracer *tracer, const Address *address, const Expr *lvalue) {
  Trace *trace = tracer->trace;
  const Polynomial *base = address->identity ? address->identity : constant(tracer->algebra, 0);
  Atom atom = {.kind = ATOM_LOAD, .loop = tracer->loop, .type = lvalue->type};
  atom.operands[0] = address->bytes;
  atom.operands[1] = base;
  if (!address->bytes || address->is_closed || lvalue->type->is_volatile)
    return new_atom(tracer->algebra, atom);
  const void *region = NULL;
  while (atom.loop && !varies_in(address->bytes, atom.loop) && !varies_in(base, atom.loop) &&
         !may_overwrite(trace, atom.loop->stmt, address, lvalue)) {
    region = atom.loop;
    atom.loop = atom.loop->outer;
  }
  const Stmt *around = atom.loop ? atom.loop->stmt : trace->root;
  if (!may_overwrite(trace, around, address, lvalue)) region = around;
  if (!region) return new_atom(tracer->algebra, atom);
  const char *place = arena_format(tracer->arena, "%p %p %d %p", region, (void *)atom.loop,
                                   address->root, (void *)address->variable);
  return shared_atom(tracer->algebra, atom, place);
}

Value loaded_value(Tracer *tracer, const Address *address, const Expr *lvalue) {
  const Type *type = lvalue->type;
  if (!is_integer(type) && type->kind != TYPE_POINTER) return (Value){0};
  const Polynomial *number = is_integer(type) ? member_number(tracer, address, lvalue) : NULL;
  if (!number) number = of_atom(tracer->algebra, load_atom(tracer, address, lvalue));
  if (is_integer(type)) return (Value){.number = number};
  Address root = {ROOT_OPAQUE, address->variable, .identity = number, .holder = address};
  root.is_steady = !may_overwrite(tracer->trace, tracer->trace->root, address, lvalue);
  root.is_exclusive =
      root.is_steady &&
      (type->is_restrict || tracer->analysis->unit->options->safe_pointers == SAFE_ALL);
  return (Value){.address = pointer_into(tracer, root, type)};
}
