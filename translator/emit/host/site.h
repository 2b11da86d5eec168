/* What the parts of the host emitter share. A site is the code that stands for one directive. */
#ifndef EMIT_HOST_SITE_H
#define EMIT_HOST_SITE_H

#include "emit/host/edits.h"
#include "ir/queries.h"
#include "schedule/batches.h"
#include "schedule/multicore.h"

enum { WRAP_COLUMN = 84 };

/* An array whose name a pointer has taken, and C for the array that the pointer leads to. */
typedef struct {
  const char *name, *whole;
} ShadowedArray;

typedef struct {
  const Program *program;
  const TranslateOptions *options;
  Arena *arena;
  Diagnostics *diagnostics;
  bool is_multicore;
  const char *extension; /* What goes before a declaration that C89 lacks. */
  EditList edits;
  Map directive_edits; /* The directive's place in the text -> its Edit. */
  Map names;           /* Generated names in use. */
  Map evaluated;       /* Expr -> the variable that holds its value. */
  Map entries;         /* DataItem -> C for a pointer to its acc2gpu_data. */
  Map mapped_pointers; /* Pointer variables that some clause copies to the device themselves. */
  Map entered;         /* Names of the variables in `enter data` and `declare` directives. */
  VariableList callee_globals;
  Batches batches;
  Map batch_openings; /* By Stretch. */
  MulticorePlan plan;
  Map gang_limits; /* ThreadedLoop -> C for the most gangs that its region allows it. */
  LIST(ShadowedArray) shadowed_arrays; /* Around the statement at hand, outermost first. */
  bool has_shadows;
} Host;

typedef struct {
  Host *host;
  Arena *arena;
  const Directive *directive; /* Null for a loop without one. */
  const Stmt *stmt;           /* Null at file scope. */
  int line;
  Writer out;
  int outer_arrays;   /* How many of the shadowed arrays are not its own. */
  int open_depth;     /* Of the braces that it left open at its directive. */
  const char *guard;  /* The variable that holds whether `if` and `self` enable it, or null. */
  StringList entries; /* Initializers of its acc2gpu_data, */
  const char *data;   /* and their array. */
} Site;

/* site.c */

Site start_site(Host *host, const Directive *directive, const Stmt *stmt);
/* acc2gpu_ROLE_LINE, or that with a number: unique in the file. */
const char *generated_name(Site *site, const char *role);
void add_field(Arena *arena, StringList *fields, const char *format, ...) REPORT_FORMAT(3);
/* {a, b}, broken into lines if long. */
const char *braced(Arena *arena, StringList fields);
/* Declares an array of these initializers, which a false guard keeps from being evaluated. */
void declare_array(Site *site, const char *type, const char *name, StringList elements);
/* C for a clause's value that can be repeated, having declared a variable for it if need be. With
 * `is_guarded`, it is evaluated only if the guard holds. */
const char *repeatable_value(Site *site, ClauseValue value, bool is_guarded);
/* Makes it legal to take the variable's address. */
void drop_register(Host *host, const Variable *variable);

Edit *replace_span(Host *host, Span span, const char *text);
void comment_out_directive(Host *host, const Directive *directive);
/* The line of the preprocessed text that starts at `begin`. */
void comment_out_pragma(Host *host, size_t begin, const char *text);
/* Pragmas just before an offset that must be followed by a loop, where a brace is about to go. */
void drop_loop_hints(Host *host, size_t offset);
/* Adds what the site has written to what stands for its directive, and empties the site. */
Edit *place_at_directive(Site *site);
/* The same after the site's statement. Inner statements must be closed first. */
void place_after_statement(Site *site, const Edit *opening);
/* What the site has written, without the last newline. Empties the site. */
const char *take_text(Site *site);
LexemeList code_in(const Host *host, Span span);
bool is_in_scope_of(const Stmt *stmt, const Stmt *declare);

/* c_text.c */

/* C with the expression's value and type, and the same as an operand. is_plain_expr must hold. */
const char *c_text(Arena *arena, const Expr *expr);
const char *c_operand(Arena *arena, const Expr *expr);
/* The same for a value that is stored in a long, and so needs no cast of its own. */
const char *c_long_field(Arena *arena, const Expr *expr);
/* The text, in parentheses unless it is a name or a number. */
const char *grouped(Arena *arena, const char *text);

/* data.c */

/* How many elements an array has, as C. Null if not known. */
const char *array_length(Arena *arena, const Type *type, const char *array);
/* The object's size as C, or null if its type is incomplete. */
const char *object_size(Arena *arena, const Type *type, const char *object);
/* C for the object's address, or an array's first element's, that suits a `void *` field. */
const char *object_address(Arena *arena, const Type *type, const char *object);
const char *pointer_value(Arena *arena, const Type *type, const char *pointer);
/* Refuses to take the length of `double a[n]` from an `n` that is no longer what it was. */
void check_declared_length(Site *site, const DataItem *item);
/* The initializer of an acc2gpu_section for an item, or for all of it without bounds. */
const char *section_initializer(Site *site, const DataItem *item);
const char *section_of(Arena *arena, const char *start, const char *length, const char *array);
/* C for the item's base that can be repeated. */
const char *repeatable_base(Site *site, const DataItem *item);
/* An item that names the whole variable. */
DataItem *whole_item(Arena *arena, Variable *variable);
const char *entry_initializer(Site *site, const char *action, const DataItem *item);
/* Adds an entry, and returns C for a pointer to it. */
const char *add_entry(Site *site, const char *initializer);
void add_clause_entries(Site *site, const Clause *clause);
void note_mapped_variables(Host *host);

/* layout.c */

/* Adds the `layout` field for the elements of this type. */
void add_layout(Arena *arena, StringList *fields, Type *type);

/* calls.c */

void declare_guard(Site *site);
const char *directive_initializer(Site *site, StringList more_fields);
/* Declares the acc2gpu_directive, and returns C for a pointer to it: null if the guard is false. */
const char *declare_directive(Site *site, StringList more_fields);
void add_directive_entries(Site *site);
void declare_entries(Site *site);
/* Opens a block and describes the directive in it. Returns what declare_directive does. */
const char *open_construct(Site *site);
void emit_standalone(Host *host, const Stmt *stmt);
void emit_data_construct(Host *host, const Stmt *construct);

/* host_data.c */

void emit_host_data(Host *host, const Stmt *construct);

/* compute.c */

void emit_compute(Host *host, const Stmt *construct);
void emit_sequential_loop(Host *host, const Stmt *loop);

/* shadows.c */

/* A local variable of the same name that stands for a variable, or for a section of its target. */
typedef struct {
  Variable *variable;
  const DataItem *item; /* Or null. */
  bool copies;          /* Starts with the variable's value. */
  bool is_on_heap;      /* Asked for, or set for a large array and for a pointer's section. */
  bool is_reduced;      /* Its memory outlives it, and an array's is only that of its section. */
  const char *original, *start, *length, *memory;
} Shadow;

typedef LIST(Shadow *) ShadowList;

/* Null if the site's statement does not change what the shadow would stand for. */
Shadow *add_shadow(Site *site, ShadowList *shadows, Variable *variable, const DataItem *item,
                   bool copies);
void add_private_shadows(Site *site, ShadowList *shadows);
void add_index_shadows(Site *site, ShadowList *shadows);
/* Declares what must be computed while the names still have their old meanings. */
void prepare_shadows(Site *site, ShadowList shadows);
void declare_shadows(Site *site, ShadowList shadows);
void free_shadows(Site *site, ShadowList shadows);

/* redirects.c */

/* Replaces an array's name in the site's statement, where it does not decay to a pointer. */
void redirect_whole_array(Site *site, ShadowedArray array);
/* Does that in generated text, for the first `count` of the shadowed arrays. */
const char *with_whole_arrays(const Host *host, const char *text, int count);

/* partials.c */

typedef struct {
  Shadow *shadow;
  Operator op;
  const char *results;             /* The array with each gang's. */
  const char *history, *histories; /* Of a restarting maximum: what a gang met, and all gangs. */
} Partial;

typedef LIST(Partial) PartialList;

/* Adds the shadows that the gangs work on. */
PartialList declare_partials(Site *site, ReductionList reductions, const char *most_gangs,
                             ShadowList *shadows);
/* At a gang's start and end, and for each gang in turn when all have ended. */
void start_partials(Site *site, PartialList partials);
void keep_partials(Site *site, PartialList partials, const char *gang);
void combine_partials(Site *site, PartialList partials, const char *gang);

/* openmp.c */

void declare_gang_limits(Site *site);
/* Until the end of the block that the site is writing in. */
void keep_to_one_thread(Site *site);
void emit_threaded_loop(Host *host, const ThreadedLoop *loop);
void disable_user_openmp(Host *host);

/* atomics.c */

void emit_atomic(Host *host, const Stmt *stmt);

/* batches.c: the first two are called around every statement. */

void open_batch(Host *host, const Stmt *stmt);
void close_batch(Host *host, const Stmt *stmt);
void define_quiet_symbols(Site *site);
void describe_replaceable(Site *site, StringList *fields);

/* module.c */

/* The entry, defined at the end of the file, for a global that a region's callees use. */
const char *declare_callee_global(Site *site, Variable *variable);
const char *module_text(Host *host);

/* remarks.c */

bool is_in_host_loop(const Stmt *stmt);
void remark_on_data(const Site *site, const Region *region);

/* host.c */

/* Emits the directives inside a statement, but not its own. */
void emit_inside(Host *host, const Stmt *stmt);

#endif
