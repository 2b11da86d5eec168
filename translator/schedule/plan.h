/* The schedule, as data: which kernels a region becomes, which threads run each loop and statement,
 * and where each private variable lives. The kernel emitter prints it and decides nothing. */
#ifndef SCHEDULE_PLAN_H
#define SCHEDULE_PLAN_H

#include "transform/version.h"

enum { LANE_LEVELS = LEVEL_WORKER | LEVEL_VECTOR };

/* The threads that run a piece of code in step; acc2gpu/teams.h explains. */
typedef enum { TEAM_THREAD, TEAM_WORKER, TEAM_COLUMN, TEAM_GANG } Team;

/* Storage counted in leaves: the scalars or structs that remain when arrays are taken apart. */
typedef struct {
  Type *leaf;
  Expr *first; /* Null for zero. */
  Expr *count; /* Null for a variable that is one leaf. */
} Elements;

/* A reduction across all blocks. */
typedef struct {
  Variable *variable;
  Operator op;
  Elements elements;
  bool is_set_once;
} Total;

typedef enum {
  HOME_THREAD,      /* Each thread has one; within a team they hold the same value. */
  HOME_SHARED,      /* The block's shared memory. */
  HOME_SCRATCH,     /* Device memory that the launcher provides. */
  HOME_INTERLEAVED, /* The same, with threads' elements side by side. */
  HOME_HEAP
} Home;

typedef enum {
  START_UNDEFINED,
  START_COPY,
  /* From here on, the instance is read when its scope ends. */
  START_WRITTEN_BACK, /* By any iteration that changes it. */
  START_LAST_VALUE,   /* Written back by the last iteration. */
  START_IDENTITY
} Start;
typedef enum { FOLD_NONE, FOLD_REPLICATED, FOLD_SHARED, FOLD_ELEMENT, FOLD_TOTAL } Fold;

/* One team's own instance of a variable. */
typedef struct {
  Variable *variable;
  Team owner;
  Home home;
  Elements elements;
  bool is_section; /* The variable becomes a pointer into the storage. */
  bool is_window;  /* Or, since element 0 may lie outside it, something that is only subscripted. */
  long lead;       /* Or the storage has this many unused elements first, to hold element 0. */
  Start start;
  Operator op; /* For a reduction's partial result, with how it ends. */
  Fold fold;
  Total *total;
  ExprList element; /* FOLD_ELEMENT: where the loop names the array element that this stands for. */
  const DataItem *cached; /* For a copy that a cache directive asks for. */
} Private;

typedef LIST(Private *) PrivateList;

/* Loops that run as one. */
typedef struct {
  StmtList loops; /* Outermost first. */
  StmtList order; /* As laid over threads: the last is on neighbouring lanes. */
  StmtList sunk;  /* Statements between the loops, which each iteration repeats. */
  Stmt *body;
} Nest;

/* A form that works on squares covers the plane of the last two loops, for each trip of the rest.
 */
static inline Stmt *row_loop(const Nest *nest) { return nest->order.items[nest->order.count - 2]; }
static inline StmtList layer_loops(const Nest *nest) {
  return (StmtList){.items = nest->order.items, .count = nest->order.count - 2};
}

typedef struct {
  Nest nest;
  unsigned levels; /* None for a sequential loop that only has private variables. */
  int gang_dimension;
  Expr *chunk; /* gang(static:), or null. */
  Team outside, inside;
  int unroll;
  bool has_barriers;
  bool is_counted_early;    /* Before the first barrier: it may change what it starts from. */
  PrivateList privates;     /* Of each iteration. */
  PrivateList partials;     /* Of the whole loop. */
  StmtList leaving_index;   /* The loops whose index later code may read, */
  StmtList index_in_memory; /* and those of them whose index the team has only once. */
} LoopPlan;

/* A statement or full expression that a team cannot simply run in every thread. */
typedef struct {
  Team team;
  bool is_for_leader;
  VariableList changed; /* What the leader must then pass on. */
  ExprList calls;       /* To routines that the team runs together. */
} Single;

/* The inside of a kernel or routine. */
typedef struct {
  Map loops;           /* Outermost Stmt of a nest -> LoopPlan */
  Map singles;         /* Stmt or Expr -> Single */
  Map homes;           /* STMT_DECLARE or cache directive -> PrivateList */
  Map private_atomics; /* STMT_ATOMIC whose target is one thread's. */
  LIST(LoopPlan *) parallel_loops;
  PrivateList entry;
  PrivateList scratch, heap, staged;
  LIST(Total *) totals;
  bool has_workers, has_worker_storage;
} Code;

typedef enum {
  FORM_SERIAL,     /* One thread. */
  FORM_GANGS,      /* A block for each gang: the general case. */
  FORM_FLAT,       /* A thread for each iteration of the nest. */
  FORM_TEAMS,      /* Some lanes, a warp or a block for each iteration. */
  FORM_COLUMNS,    /* The same, with neighbouring iterations on neighbouring lanes. */
  FORM_TILES,      /* A run of iterations for each thread. */
  FORM_TRANSPOSED, /* One load goes through a shared tile. */
  FORM_CONTRACTION
} Form;

typedef enum {
  PARAMETER_VALUE,
  PARAMETER_REFERENCE,
  PARAMETER_ARRAY,
  PARAMETER_LOCAL
} ParameterKind;
typedef enum { RESTRICT_NEVER, RESTRICT_IF_TUNED, RESTRICT_ALWAYS } Restriction;

typedef struct {
  Variable *variable;
  ParameterKind kind; /* A local needs no value from the launcher. */
  Restriction restriction;
  bool is_read_only;
  bool is_aligned; /* To 16 bytes, in the tuned version. */
} Parameter;

/* Each list holds the occurrences of one expression. */
typedef LIST(ExprList) ExprGroups;

/* The loads of one operand, which a helper does for the body. */
typedef struct {
  ExprGroups loads;
  bool is_contiguous_in_sum;
} Staged;

static inline long staged_bytes(const Staged *staged) {
  long bytes = 0;
  FOR_EACH(load, staged->loads) bytes += load.items[0]->type->size;
  return bytes;
}

typedef struct {
  StmtList before, after;
  Stmt *loop;
  StmtList preparations; /* Declarations, and updates of the accumulator, before the step. */
  Stmt *step;
  ExprList column_aliases; /* Uses, in `before`, of another loop's index for the column. */
  ExprList accumulator;    /* Its occurrences in the step. */
  Staged left, right;
} Contraction;

/* An array element that a variable stands in for, through some straight-line statements. */
typedef struct {
  const Variable *base;
  const Type *type;
  const Expr *load; /* Null if it is written first. */
  ExprList uses;
} Held;

typedef struct {
  LIST(const Held *) declared; /* Before the statement. */
  const Held *stored;          /* The statement's target, which then goes to memory. Or null. */
} Holding;

typedef struct {
  Map by_statement; /* Stmt -> Holding */
  VariableList arrays;
} Holdings;

typedef struct {
  const char *name;
  Form form;
  StmtList statements;
  Code code;
  LIST(Parameter *) parameters;
  bool has_tuned_version;
  const LoopPlan *top; /* The loop that is all of the kernel, or null. */
  bool knows_trips;    /* The launcher can count its iterations. */

  ExprList gangs;      /* FORM_GANGS: as asked for. */
  bool has_many_gangs; /* Otherwise one, or one for each trip of `top`. */
  const Nest *inner;   /* TEAMS and COLUMNS: inner loops that the launcher can count, or */
  Variable *walked;    /* an array that they walk once between them. */
  bool is_inner_contiguous;
  bool has_short_rows;    /* So little work for each that the team's own overhead counts. */
  int run;                /* TILES */
  const Stmt *late_store; /* TILES: ends the body, and is done after the rest of the run. */
  ExprList transposed;    /* TRANSPOSED: the occurrences of the load. */
  Contraction contraction;
  Holdings holdings;   /* FLAT */
  ExprGroups divisors; /* Those whose reciprocals the launcher passes. */
  Variable *bins;      /* An atomic target that each block sums in shared memory. */
} Kernel;

static inline Type *bin_type(const Kernel *kernel) {
  Type *type = kernel->bins->type;
  return innermost_element(type->kind == TYPE_POINTER ? type->element : type);
}

/* A kernel with what must hold at run time for it to be chosen, besides what its form needs. */
typedef struct {
  Kernel *kernel;
  bool is_tuned;
  int square; /* FORM_CONTRACTION */
  ExprList conditions;
  VariablePairList disjoint;
} Variant;

/* Statements that go to the device together. The first variant that applies runs. */
typedef struct {
  StmtList statements;
  LIST(Variant) variants;
  bool is_nest;
  /* If no variant applies, the launcher runs the statement itself. Otherwise the last always does.
   */
  bool is_optional;
  const Version *version; /* Of its nest, if the first variants come from one. */
} Launch;

typedef LIST(Launch *) LaunchList;

/* The launcher runs the region's body itself, but for the statements that belong to a launch. */
typedef struct RegionPlan {
  const Region *region;
  const Version *version;      /* Null for the code as written, */
  struct RegionPlan *fallback; /* which runs where the version's conditions fail. */
  LaunchList launches;
  Map launch_by_statement;
  Map resident;          /* Variables that live in device memory. */
  VariableList spilled;  /* Those of them that the launcher finds a place for. */
  VariableList borrowed; /* Indices of the launcher's loops, which it stores to the device last. */
  Demand demand;
  Expr *heap_bytes; /* About what a thread holds, if the launcher can tell. */
} RegionPlan;

typedef struct {
  const Function *function;
  Code code;
} RoutinePlan;

typedef struct {
  LIST(RegionPlan *) regions;
  LIST(RoutinePlan *) routines;
} Schedule;

/* Refuses a call to a routine that needs a level which the code around it has taken. */
void check_routine_levels(const Program *program);
/* `versions` has the Version of each region that has one. */
Schedule schedule_program(const Program *program, const Map *versions);
void dump_schedule(const Schedule *schedule, FILE *stream);

#endif
