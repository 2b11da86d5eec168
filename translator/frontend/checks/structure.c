/* Where directives may stand, what loops they may govern, and which jumps they forbid. */
#include "frontend/checks/checks.h"

#include "ir/walk.h"

typedef struct {
  Unit *unit;
  Function *function;
  bool is_device_code;
  Map reasons;  /* Why each loop without a form is not counted. */
  Map parallel; /* From each loop whose iterations may run at once to its directive. */
  Map labels;
} Checker;

static bool adopt(void *parent, Stmt *child) {
  if (child == parent) return true;
  child->parent = parent;
  walk_stmt(&(Visitor){.stmt = adopt, .context = child}, child);
  return false;
}

static bool has_break(Arena *arena, const Stmt *loop) {
  StmtList breaks = find_statements(arena, loop->body, STMT_BREAK);
  FOR_EACH(jump, breaks) {
    if (jump_target(jump) == loop) return true;
  }
  return false;
}

/* A seq loop that stops early is a search. The code after it reads its index, which would be
 * private if the loop counted as a counted one. */
static bool is_search(Arena *arena, const Stmt *loop) {
  return find_clause(loop->directive, CLAUSE_SEQ) && associated_loop_count(loop->directive) == 1 &&
         !(loop->statements.count && loop->statements.items[0]->kind == STMT_DECLARE) &&
         has_break(arena, loop);
}

/* Where gangs each run the code around a loop, a side counter would be each gang's own. */
static bool may_have_side_counters(const Stmt *loop) {
  const Stmt *compute = enclosing_compute(loop);
  if (!compute || find_clause(covering_directive(loop), CLAUSE_SEQ)) return false;
  return compute->directive->kind == DIRECTIVE_KERNELS ||
         (compute->directive->kind == DIRECTIVE_PARALLEL && covering_directive(loop) &&
          !find_clause(compute->directive, CLAUSE_NUM_GANGS));
}

static bool find_forms(void *context, Stmt *stmt) {
  Checker *checker = context;
  Arena *arena = checker->unit->arena;
  const char *why = NULL;
  if (stmt->kind == STMT_FOR && !is_search(arena, stmt))
    stmt->form = find_loop_form(arena, stmt, &why);
  if (why && may_have_side_counters(stmt)) move_side_counters(arena, stmt);
  if (why) map_put(arena, &checker->reasons, stmt, why);
  if (stmt->kind == STMT_ATOMIC) stmt->atomic = find_atomic_form(checker->unit, stmt);
  if (stmt->kind == STMT_LABEL) map_put_text(arena, &checker->labels, stmt->text, stmt);
  return true;
}

/* Whether the user promises that the iterations are independent, and they may run at once. */
static bool is_parallel(const Checker *checker, const Stmt *loop) {
  const Directive *directive = loop->directive;
  const Stmt *compute = enclosing_compute(loop);
  if (find_clause(directive, CLAUSE_SEQ) || find_clause(directive, CLAUSE_AUTO)) return false;
  if (!compute) return named_levels(checker->function->routine);
  return compute->directive->kind == DIRECTIVE_PARALLEL ||
         (compute->directive->kind == DIRECTIVE_KERNELS &&
          find_clause(directive, CLAUSE_INDEPENDENT));
}

/* Programs put a bare `loop` on every inner loop, and leave it to nvc which can run at once. */
static bool settle_bare_loop(void *context, Stmt *loop) {
  const Checker *checker = context;
  Arena *arena = checker->unit->arena;
  Directive *directive = loop->directive;
  if (loop->kind != STMT_FOR || !directive || !is_parallel(checker, loop) ||
      named_levels(directive) || find_clause(directive, CLAUSE_INDEPENDENT) ||
      associated_loop_count(directive) > 1)
    return true;
  const Stmt *outer = loop->parent;
  while (outer && !(outer->kind == STMT_FOR && outer->directive && is_parallel(checker, outer)))
    outer = outer->parent;
  if (!outer || (loop->form && !has_break(arena, loop))) return true;
  report_warning(checker->unit->diagnostics, directive->location,
                 "this loop runs in order, since %s; OpenACC wants 'seq' on it",
                 loop->form ? "'break' leaves it" : "its iterations cannot be counted");
  LIST_ADD(arena, directive->clauses,
           NEW(arena, Clause, .kind = CLAUSE_SEQ, .name = "seq", .location = directive->location));
  if (is_search(arena, loop)) loop->form = NULL;
  return true;
}

/* Empty statements, `cache` and declarations without a value do no work between two loops. */
static const Stmt *work_beside(const Stmt *stmt, const Stmt *inner) {
  if (stmt == inner || (stmt->kind == STMT_DECLARE && !stmt->expr)) return NULL;
  if (stmt->kind != STMT_BLOCK) return stmt->kind == STMT_STANDALONE ? NULL : stmt;
  FOR_EACH(child, stmt->statements) {
    const Stmt *work = work_beside(child, inner);
    if (work) return work;
  }
  return NULL;
}

/* The next loop that collapse or tile covers, or null after an error. */
static const Stmt *next_associated(Checker *checker, const Directive *directive, const Stmt *loop,
                                   int found) {
  const Clause *collapse = find_clause(directive, CLAUSE_COLLAPSE);
  bool is_collapsed = collapse && collapse->count > found;
  const char *name = is_collapsed ? "collapse" : "tile";
  const Stmt *inner = nested_loop(loop), *work = NULL;
  if (!inner)
    report_error(checker->unit->diagnostics, directive->location,
                 "'%s' covers %d nested loops, but the loop on line %d does not hold exactly one",
                 name, associated_loop_count(directive), loop->location.line);
  else if (!(is_collapsed && collapse->modifiers & MODIFIER_FORCE) &&
           (work = work_beside(loop->body, inner)))
    report_error(checker->unit->diagnostics, work->location,
                 "no statement may come between the loops of '%s'%s", name,
                 is_collapsed ? "; 'collapse(force:n)' allows it" : "");
  else if (inner->directive)
    report_error(checker->unit->diagnostics, inner->directive->location,
                 "this loop already belongs to the '%s' on line %d", name,
                 directive->location.line);
  else
    return inner;
  return NULL;
}

static void check_associated_loops(Checker *checker, const Stmt *loop) {
  const Directive *directive = loop->directive;
  bool runs_at_once = is_parallel(checker, loop);
  int count = associated_loop_count(directive);
  for (int found = 1; loop; found++) {
    if (runs_at_once) map_put(checker->unit->arena, &checker->parallel, loop, directive);
    if (!loop->form && (runs_at_once || count > 1))
      report_error(checker->unit->diagnostics, loop->location,
                   "'%s' cannot count the iterations of this loop: %s", directive->name,
                   (const char *)map_get(&checker->reasons, loop));
    loop = found < count ? next_associated(checker, directive, loop, found) : NULL;
  }
}

static unsigned highest(unsigned levels) {
  return levels & LEVEL_GANG ? LEVEL_GANG : levels & LEVEL_WORKER ? LEVEL_WORKER : levels;
}

/* Among loops that all say `independent`, levels only hint at a mapping, and nvc takes them in any
 * order. That holds in `parallel` only below a gang loop: elsewhere each gang runs the whole nest.
 */
static bool is_level_a_hint(const Stmt *loop, const Stmt *outer) {
  const Stmt *compute = enclosing_compute(loop);
  if (!compute || !find_clause(loop->directive, CLAUSE_INDEPENDENT) ||
      !find_clause(outer->directive, CLAUSE_INDEPENDENT))
    return false;
  for (; outer != compute; outer = outer->parent)
    if (outer->kind == STMT_FOR && named_levels(outer->directive) & LEVEL_GANG) return true;
  return compute->directive->kind == DIRECTIVE_KERNELS;
}

static void drop_levels(Arena *arena, Directive *directive) {
  Directive rest = {0};
  FOR_EACH(clause, directive->clauses) {
    if (!(ONLY(clause->kind) & LEVEL_CLAUSES)) LIST_ADD(arena, rest.clauses, clause);
  }
  directive->clauses = rest.clauses;
}

/* With nvc, `seq` overrides a level. Several gangs would then each run all of a gang loop. */
static bool settle_seq(void *context, Stmt *loop) {
  const Checker *checker = context;
  const Clause *seq = loop->kind == STMT_FOR ? find_clause(loop->directive, CLAUSE_SEQ) : NULL;
  unsigned levels = seq ? named_levels(loop->directive) : 0;
  if (!levels) return true;
  const Stmt *compute = enclosing_compute(loop);
  if (levels & LEVEL_GANG && (!compute || find_clause(compute->directive, CLAUSE_NUM_GANGS)))
    report_error(checker->unit->diagnostics, seq->location, "'seq' cannot be combined with 'gang'");
  else
    report_warning(checker->unit->diagnostics, seq->location,
                   "OpenACC does not allow 'seq' with '%s'; the loop runs in order",
                   level_name(levels));
  drop_levels(checker->unit->arena, loop->directive);
  return true;
}

/* As nvc does, this allows gang in gang, and in `kernels` a nest that repeats its levels. */
static void check_levels(Checker *checker, const Stmt *loop) {
  unsigned levels = named_levels(loop->directive), level = highest(levels);
  const Stmt *compute = enclosing_compute(loop);
  const Directive *routine = checker->function->routine;
  /* A level that is left out is inferred, but callers in other files could not learn of `gang`. */
  bool is_inferred =
      !states_level(routine) && (level != LEVEL_GANG || !checker->function->is_external);
  if (!compute && routine && !is_inferred && level > named_levels(routine))
    report_error(checker->unit->diagnostics, loop->directive->location,
                 "a %s loop cannot be in '%s', which is a %s routine", level_name(level),
                 checker->function->name, level_name(named_levels(routine)));
  bool may_repeat = compute && compute->directive->kind == DIRECTIVE_KERNELS;
  for (const Stmt *outer = loop->parent; outer && level; outer = outer->parent) {
    unsigned taken = outer->kind == STMT_FOR ? named_levels(outer->directive) : 0;
    unsigned lowest = taken & -taken;
    if (!taken || lowest == LEVEL_GANG || level < lowest || (may_repeat && level <= highest(taken)))
      continue;
    const char *fault =
        arena_format(checker->unit->arena, "a %s loop cannot be inside the %s loop on line %d",
                     level_name(level), level_name(lowest), outer->location.line);
    if (is_level_a_hint(loop, outer)) {
      report_warning(checker->unit->diagnostics, loop->directive->location,
                     "%s; both are independent, so its levels are chosen for it", fault);
      drop_levels(checker->unit->arena, loop->directive);
    } else {
      report_error(checker->unit->diagnostics, loop->directive->location, "%s", fault);
    }
    return;
  }
}

static void warn_of_idle_loop(Checker *checker, const Stmt *loop) {
  if (checker->is_device_code || enclosing_compute(loop)) return;
  report_warning(
      checker->unit->diagnostics, loop->directive->location,
      "'loop' has no effect here: it is in no compute construct, and '%s' is not a routine",
      checker->function->name);
}

static void check_placement(Checker *checker, const Stmt *stmt) {
  const Directive *directive = stmt->directive;
  const Stmt *compute = enclosing_compute(stmt->parent);
  StmtKind parent = stmt->parent->kind;
  bool is_for_host =
      directive->kind != DIRECTIVE_CACHE && (directive->kind != DIRECTIVE_DECLARE || compute);
  if (is_for_host && compute)
    report_error(checker->unit->diagnostics, stmt->location,
                 "'%s' cannot be inside the '%s' region on line %d", directive->name,
                 compute->directive->name, compute->location.line);
  else if (is_for_host && checker->function->routine && !checker->function->bound &&
           !acts_only_on_host(stmt))
    report_error(checker->unit->diagnostics, stmt->location,
                 "'%s' cannot be in '%s', which is a device routine", directive->name,
                 checker->function->name);
  else if (stmt->kind == STMT_STANDALONE && parent != STMT_BLOCK && parent != STMT_LABEL &&
           parent != STMT_CASE)
    report_error(checker->unit->diagnostics, stmt->location,
                 "'%s' is not a statement, so here it needs braces around it", directive->name);
}

/* The directive of the innermost construct or parallel loop around a statement, below `limit`. */
static const Directive *barrier_around(const Checker *checker, const Stmt *stmt,
                                       const Stmt *limit) {
  for (stmt = stmt->parent; stmt != limit; stmt = stmt->parent) {
    const Directive *loop = map_get(&checker->parallel, stmt);
    if (loop || stmt->kind == STMT_CONSTRUCT) return loop ? loop : stmt->directive;
  }
  return NULL;
}

static const Stmt *enclosing_switch(const Stmt *stmt) {
  while (stmt && stmt->kind != STMT_SWITCH) stmt = stmt->parent;
  return stmt;
}

static void refuse_jump(Checker *checker, const Stmt *jump, const char *what,
                        const Directive *barrier) {
  if (barrier)
    report_error(checker->unit->diagnostics, jump->location, "%s the '%s' on line %d", what,
                 barrier->name, barrier->location.line);
}

static void check_goto(Checker *checker, const Stmt *jump) {
  const Stmt *label = map_get_text(&checker->labels, jump->text), *common = label;
  if (!label) return;
  while (!is_inside(jump, common) || common == label) common = common->parent;
  refuse_jump(checker, jump, "'goto' cannot leave", barrier_around(checker, jump, common));
  refuse_jump(checker, jump, "'goto' cannot enter", barrier_around(checker, label, common));
}

static bool check_jump(void *context, Stmt *stmt) {
  Checker *checker = context;
  const Stmt *target =
      stmt->kind == STMT_BREAK || stmt->kind == STMT_CONTINUE ? jump_target(stmt) : NULL;
  if (stmt->kind == STMT_BREAK && target)
    refuse_jump(checker, stmt, "'break' cannot leave",
                barrier_around(checker, stmt, target->parent));
  if (stmt->kind == STMT_CONTINUE && target)
    refuse_jump(checker, stmt, "'continue' cannot leave", barrier_around(checker, stmt, target));
  if (stmt->kind == STMT_RETURN)
    refuse_jump(checker, stmt, "'return' cannot leave", barrier_around(checker, stmt, NULL));
  if (stmt->kind == STMT_CASE && stmt->parent->kind != STMT_CASE)
    refuse_jump(checker, stmt, "a switch cannot jump into",
                barrier_around(checker, stmt, enclosing_switch(stmt)));
  if (stmt->kind == STMT_GOTO) check_goto(checker, stmt);
  return true;
}

static Clause *default_clause(const Directive *directive) {
  Clause *none = find_clause(directive, CLAUSE_DEFAULT_NONE);
  return none ? none : find_clause(directive, CLAUSE_DEFAULT_PRESENT);
}

/* A compute construct without `default` takes that of the nearest data construct that has one
 * (OpenACC 3.3, 2.6.2). */
static void inherit_default(Checker *checker, const Stmt *compute) {
  for (const Stmt *outer = compute->parent; outer && !default_clause(compute->directive);
       outer = outer->parent) {
    Clause *clause = default_clause(outer->directive);
    if (clause) LIST_ADD(checker->unit->arena, compute->directive->clauses, clause);
  }
}

/* nvc takes these in a routine. No compute construct can be inside, so `data` has nothing to serve.
 */
static bool settle_host_directive(void *context, Stmt *stmt) {
  const Checker *checker = context;
  const Directive *directive = stmt->directive;
  bool is_data = stmt->kind == STMT_CONSTRUCT && directive->kind == DIRECTIVE_DATA;
  if (!is_data && !acts_only_on_host(stmt)) return stmt->kind != STMT_CONSTRUCT;
  report_warning(checker->unit->diagnostics, stmt->location,
                 "OpenACC does not allow '%s' in '%s', which is a device routine; it is ignored%s",
                 directive->name, checker->function->name, is_data ? "" : " on the device");
  if (!is_data) return false;
  Stmt *body = stmt->body;
  *stmt = (Stmt){.kind = STMT_BLOCK, .location = body->location, .span = body->span};
  LIST_ADD(checker->unit->arena, stmt->statements, body);
  return true;
}

static bool check_directive(void *context, Stmt *stmt) {
  if (stmt->kind == STMT_CONSTRUCT || stmt->kind == STMT_STANDALONE) check_placement(context, stmt);
  if (is_compute_directive(stmt->directive)) inherit_default(context, stmt);
  if (stmt->kind == STMT_FOR && stmt->directive) {
    check_associated_loops(context, stmt);
    check_levels(context, stmt);
    warn_of_idle_loop(context, stmt);
  }
  return check_jump(context, stmt);
}

void check_structure(Unit *unit, Function *function, bool is_device_code) {
  Checker checker = {.unit = unit, .function = function, .is_device_code = is_device_code};
  if (is_device_code && !function->bound)
    walk_stmt(&(Visitor){.stmt = settle_host_directive, .context = &checker}, function->body);
  walk_stmt(&(Visitor){.stmt = adopt, .context = function->body}, function->body);
  walk_stmt(&(Visitor){.stmt = settle_seq, .context = &checker}, function->body);
  walk_stmt(&(Visitor){.stmt = find_forms, .context = &checker}, function->body);
  walk_stmt(&(Visitor){.stmt = settle_bare_loop, .context = &checker}, function->body);
  walk_stmt(&(Visitor){.stmt = check_directive, .context = &checker}, function->body);
}
