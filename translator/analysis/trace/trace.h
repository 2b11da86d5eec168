/* A trace is one symbolic run through a compute construct, or through a routine. It turns each
 * access to memory into a Reference, whose address is a polynomial in the counters of the loops
 * around it. Temporaries are substituted and callees entered on the way. Strides, dependences and
 * reach are all read off the references. */
#ifndef ANALYSIS_TRACE_TRACE_H
#define ANALYSIS_TRACE_TRACE_H

#include "analysis/algebra/polynomial.h"
#include "analysis/analysis.h"

typedef struct Step Step;
typedef struct Address Address;

/* A member, or else a subscript. */
struct Step {
  const Step *previous;
  const Record *record;
  const Field *field;
  const Polynomial *index, *size;
};

typedef enum {
  ROOT_STORAGE, /* The variable itself. */
  ROOT_TARGET,  /* What it points to: it is from outside the trace, and unchanged in it. */
  ROOT_OPAQUE   /* What any other pointer points to. The variable is where that came from. */
} RootKind;

struct Address {
  RootKind root;
  Variable *variable;
  const Polynomial *identity; /* The value of an opaque pointer. */
  const Address *holder;      /* Where it was loaded from, or null. */
  bool is_steady;             /* Nothing in the trace can write to its holder. */
  bool is_exclusive;          /* Steady, and the only way to its target. */
  const Loop *home;           /* Each iteration of this loop has an object of its own. */
  const Polynomial *bytes;    /* From the root. */
  /* The same place as C spells it, from `origin` bytes on. Meaningless with a null origin. */
  const Polynomial *origin;
  const Step *path;
  bool is_recast; /* The path is not in the root's own type. */
  bool is_closed; /* The path stops at a union or bit-field, whose members overlap. */
};

typedef struct {
  Access access;
  const Address *address;
  const Fact *facts;
  long size;        /* In bytes. */
  bool is_element;  /* It is an Access too. */
  const Loop *loop; /* The innermost one around it, or null. */
} Reference;

typedef LIST(Reference *) ReferenceList;

typedef struct {
  Analysis *analysis;
  Algebra algebra;
  const Stmt *root;
  const Usage *usage;
  bool has_side_entry; /* A goto or case leads into the middle of a statement: nothing is known. */
  ReferenceList references;
  ReferenceList footprint; /* The same without those of replays, which touch nothing new. */
  Map retyped;       /* The pointers whose targets it reaches as another type than they declare. */
  Map loops;         /* By statement, those of callees left out. */
  Map writes;        /* What overwrites.c has collected, by statement. */
  Map reaches;       /* By pointer. One that is not known has no length. */
  Map clause_bounds; /* The values of the bounds in private and reduction clauses, by Expr. */
  bool reads_members;
  Map members, holders; /* Atoms by a member's text, and what holds each hidden variable. */
} Trace;

/* The trace that covers a statement. */
Trace *trace_of(Analysis *analysis, const Stmt *stmt);
/* The same, with members that the host can read as host values. See members.c. */
Trace *trace_with_members(Analysis *analysis, const Stmt *construct);
/* Adds the structs and pointers whose members an expression from such a trace reads. */
void add_holders(const Trace *trace, const Expr *expr, VariableList *holders);

/* Whether objects with different roots can overlap, by more than their types. */
bool roots_may_overlap(const Trace *trace, const Address *a, const Address *b);
/* Whether their types let two references overlap. */
bool may_share_bytes(const Analysis *analysis, const Reference *a, const Reference *b);
/* Throughout a loop, as a[0][j] and a[1][j + 1] do: a subscript stays within its dimension. */
bool differ_in_fixed_subscript(Algebra *algebra, const Loop *loop, const Address *a,
                               const Address *b);
/* Whether anything in a statement can change what an lvalue at that address holds. */
bool may_overwrite(Trace *trace, const Stmt *stmt, const Address *address, const Expr *lvalue);
/* Whether a pointer variable is a ROOT_TARGET. */
bool is_fixed_pointer(const Trace *trace, const Variable *variable);

#endif
