/* What the parts of the host emitter share. A site is the code that stands for one directive in the
 * user's function. It calls the directive's table, a function at the end of the file that holds the
 * constant facts and takes the values that are known only at run time. */
#ifndef EMIT_HOST_SITE_H
#define EMIT_HOST_SITE_H

#include "emit/host/edits.h"
#include "ir/queries.h"
#include "plan/host.h"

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
  const char *function;  /* The name of the one at hand. */
  Writer prototypes, tables;
  EditList edits;
  Map directive_edits; /* The directive's place in the text -> its Edit. */
  Map names;           /* Generated names in use. */
  Map evaluated;       /* Expr -> the variable that holds its value. */
  Map entries;         /* DataItem -> its Entry. */
  Map mapped_pointers; /* Pointer variables that some clause copies to the device themselves. */
  Map entered;         /* Names of the variables in `enter data` and `declare` directives. */
  Batches batches;
  Map batch_openings; /* By Stretch. */
  Map groupings;      /* By the statements of groups. */
  MulticorePlan threads;
  Map gang_limits; /* ThreadedLoop -> C for the most gangs that its region allows it. */
  LIST(ShadowedArray) shadowed_arrays; /* Around the statement at hand, outermost first. */
  bool has_shadows, locks_atomics;
} Host;

typedef struct {
  const char *type, *name;
  const char *argument; /* C in the user's function. */
} Parameter;

typedef struct {
  Writer out; /* Its declarations. */
  LIST(Parameter) parameters;
  Map passed;          /* "TYPE ARGUMENT" -> the parameter's name. */
  Map addresses;       /* Such a key -> the parameter with the address of that argument. */
  Map names;           /* In use. */
  bool sees_names;     /* For now, all that it is passed is at file scope and needs no parameter. */
  StringList entries;  /* Initializers of its acc2gpu_data, */
  const char *clauses; /* and their array. */
  const char *construct; /* The site's variable for the data construct that it begins, or null. */
  bool may_be_disabled;  /* That variable may be null. */
} Table;

/* Where a clause's item is described. */
typedef struct {
  const Table *table;
  int index;
} Entry;

typedef struct {
  Host *host;
  Arena *arena;
  const Directive *directive; /* Null for a loop without one. */
  const Stmt *stmt;           /* Null at file scope. */
  int line;
  Writer out;
  int outer_arrays;  /* How many of the shadowed arrays are not its own. */
  int open_depth;    /* Of the braces that it left open at its directive. */
  const char *guard; /* The variable that holds whether `if` and `self` enable it, or null. */
  Table *table;
} Site;

/* site.c */

Site start_site(Host *host, const Directive *directive, const Stmt *stmt);
/* acc2gpu_ROLE_LINE, or that with a number: unique in the file. */
const char *generated_name(Site *site, const char *role);
void add_field(Arena *arena, StringList *fields, const char *format, ...) REPORT_FORMAT(3);
/* {a, b} */
const char *braced(Arena *arena, StringList fields);
/* A string literal, in several pieces if it is long. */
const char *quoted(Arena *arena, const char *text);
/* Declares `TYPE NAME[] = {...}`, with each element on a line of its own. */
void declare_array(Writer *out, const char *type, const char *name, StringList elements);
/* C for a clause's value that can be repeated, having declared a variable for it if need be. With
 * `is_guarded`, it is evaluated only if the guard holds. */
const char *repeatable_value(Site *site, ClauseValue value, bool is_guarded);
/* Makes it legal to take the variable's address. */
void drop_register(Host *host, const Variable *variable);

Edit *replace_span(Host *host, Span span, const char *text);
void comment_out_directive(Host *host, const Directive *directive);
/* The line of the preprocessed text that starts at `begin`. */
void comment_out_pragma(Host *host, size_t begin, const char *text);
/* Pragmas just before an offset that need the loop or update there, where a brace is about to go.
 */
void drop_loop_hints(Host *host, size_t offset);
/* Adds what the site has written to what stands for its directive, and empties the site. */
Edit *place_at_directive(Site *site);
/* The same after the site's statement. Inner statements must be closed first. */
void place_after_statement(Site *site, const Edit *opening);
/* Whether more statements can stand beside this one. */
bool is_between_braces(const Host *host, const Stmt *stmt);
/* Opens a block around what the site has written, unless that is nothing and a statement will do.
 */
void enclose_declarations(Site *site);
/* What the site has written, without the last newline. Empties the site. */
const char *take_text(Site *site);
LexemeList code_in(const Host *host, Span span);
bool is_in_scope_of(const Stmt *stmt, const Stmt *declare);

/* table.c: the functions that return C return it for use in the site's table. */

void start_table(Site *site);
/* A name like `hint` that the table does not use yet. */
const char *table_name(Site *site, const char *hint);
/* Keeps parameters from hiding a name at file scope. False if one does already. */
bool reserve_name(Site *site, const char *name);
/* An arithmetic type as both C and C++ can name it: the second has no _Bool. */
const char *number_type(Arena *arena, const Type *type);
/* The parameter for `argument`, which is C in the user's function and has no side effects. */
const char *pass(Site *site, const char *type, const char *hint, const char *argument);
/* The same for a number of an arithmetic type, and for what a pointer or array leads to. */
const char *pass_number(Site *site, const Type *type, const char *hint, const char *argument);
const char *pass_target(Site *site, const Type *type, const char *pointer);
/* The same for the object's address, or an array's first element's. */
const char *pass_address(Site *site, const Type *type, const char *object);
/* That address as C in the user's function, which suits a `void *`. */
const char *object_address(Arena *arena, const Type *type, const char *object);
/* The same for a clause's value, which the table needs as an int or a long. */
const char *pass_value(Site *site, const Type *type, const char *hint, ClauseValue value);
/* The address of the member that a hidden variable stands for. */
const char *pass_member(Site *site, const Variable *member);
/* The size of an object of the user's function, or null if its type is incomplete. */
const char *pass_size(Site *site, const Type *type, const char *object);
/* The same for the first element that a pointer or array leads to. */
const char *element_size(Site *site, const Type *type, const char *element);
/* Defines the table as a function, named after `role` and the line, that ends in `statement`.
 * Returns the call, as C in the user's function. */
const char *close_table(Site *site, const char *result, const char *role, const char *statement);

/* c_text.c */

/* C with the expression's value and type, and the same as an operand. is_plain_expr must hold. */
const char *c_text(Arena *arena, const Expr *expr);
const char *c_operand(Arena *arena, const Expr *expr);
/* The same in the site's table, for a value that is stored in a long. */
const char *c_long_field(Site *site, const Expr *expr);
/* The text, in parentheses unless it is a name or a number. */
const char *grouped(Arena *arena, const char *text);

/* data.c */

/* How many elements an array has, as C. Null if not known. */
const char *array_length(Arena *arena, const Type *type, const char *array);
/* Refuses to take the length of `double a[n]` from an `n` that is no longer what it was. */
void check_declared_length(Site *site, const DataItem *item);
/* The initializer of an acc2gpu_section for an item, or for all of it without bounds. */
const char *section_initializer(Site *site, const DataItem *item);
/* One dimension, as C in the table. It is all zero unless `condition`, if given, holds. */
typedef struct {
  const char *start, *length, *element_size;
  const char *inner; /* A pointer to the next, or null. */
  bool follows_pointer;
  const char *condition;
} Dimension;
const char *dimension_text(Arena *arena, Dimension dimension);
/* Declares it in the table, and returns C for its address. */
const char *declare_dimension(Site *site, const char *hint, const char *initializer);
/* C for the item's base that can be repeated. */
const char *repeatable_base(Site *site, const DataItem *item);
/* An item that names the whole variable. */
DataItem *whole_item(Arena *arena, Variable *variable);
const char *entry_initializer(Site *site, const char *action, const DataItem *item);
/* Adds an entry, and returns C for a pointer to it. */
const char *add_entry(Site *site, const char *initializer);
void add_item_entry(Site *site, const Clause *clause, const DataItem *item);
/* C for a pointer to the entry that this or an enclosing construct has for an item, or null. */
const char *find_entry(Site *site, const DataItem *item);
void note_mapped_variables(Host *host);

/* layout.c */

/* Adds the `layout` field for the elements of this type. */
void add_layout(Arena *arena, StringList *fields, Type *type);

/* calls.c */

void declare_guard(Site *site);
void add_directive_entries(Site *site);
void declare_entries(Site *site);
/* Ends the table with the acc2gpu_directive, and with `call`, such as "acc2gpu_update", for it.
 * Returns what close_table does. */
const char *call_directive(Site *site, StringList more_fields, const char *result, const char *role,
                           const char *call);
/* The same for a directive with no more than its entries, and the runtime's acc2gpu_FUNCTION. */
const char *call_runtime(Site *site, const char *result, const char *function);
void emit_standalone(Host *host, const Stmt *stmt);
void emit_data_construct(Host *host, const Stmt *construct);

/* host_data.c */

void emit_host_data(Host *host, const Stmt *construct);

/* compute.c */

/* Writes the region's table, which gives the directive to `call`, a function of the runtime or that
 * with a `!`, and returns its int. Declares at the site what must be evaluated first, and returns
 * the table's call, which is to be made only if the site's guard holds. */
const char *describe_region(Site *site, const Region *region, const char *verb, const char *call);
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
void refuse_aliases(Site *site);
/* Until the end of the block that the site is writing in. */
void keep_to_one_thread(Site *site);
void emit_threaded_loop(Host *host, const ThreadedLoop *loop);
void disable_user_openmp(Host *host);

/* atomics.c */

void emit_atomic(Host *host, const Stmt *stmt);

/* batches.c: open_batch and close_batch are called around every statement. */

/* Where the code before an offset or statement ends, so that pragmas such as `unroll` stay with
 * their loop. */
size_t end_of_code_before(const Host *host, size_t offset);
size_t place_before(const Host *host, const Stmt *stmt);
void open_batch(Host *host, const Stmt *stmt);
void close_batch(Host *host, const Stmt *stmt);
void define_quiet_symbols(Site *site);
void describe_replaceable(Site *site, StringList *fields);

/* groups.c: the last two are called around every statement, inside those of batches. */

void note_groups(Host *host);
/* Where a result of the group goes without the host's help, or null. */
const char *late_destination(Site *site, const struct Group *group, const Variable *variable);
void open_group(Host *host, const Stmt *stmt);
void close_group(Host *host, const Stmt *stmt);

/* module.c */

/* In the table: the entry for a global that a region's callees use, and its address. Its name must
 * have been reserved. */
const char *global_entry(Site *site, Variable *variable);
const char *global_address(Site *site, Variable *variable);
/* Before the tables: declares a function of the kernel file. */
void declare_external(Host *host, const char *declaration);
const char *module_text(Host *host);

/* remarks.c */

bool is_in_host_loop(const Stmt *stmt);
void remark_on_data(const Site *site, const Region *region);

/* host.c */

/* Emits the directives inside a statement, but not its own. */
void emit_inside(Host *host, const Stmt *stmt);

#endif
