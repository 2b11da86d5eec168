/* The multicore backend's loops.
 *
 * OpenMP only hands out gangs, one to a thread. Each gang runs a contiguous share of the iterations
 * with the user's own index and increment, so trip counts are exact for every loop form and the
 * compiler still vectorizes. Partial results are combined afterwards in gang order: a reduction
 * works for any type, and gives the same bits on every run with as many threads. */
#include "analysis/uses/syntax.h"
#include "emit/host/site.h"
#include "support/strings.h"

#include <string.h>

/* One of the loops whose iterations are shared out together. */
typedef struct {
  const Stmt *loop;
  Span header;
  const char *initialization, *increment; /* The user's text. */
  const char *first, *trips, *step;
  const char *stride; /* The iterations of the whole nest in one of this loop's. */
} SharedLoop;

typedef struct {
  Site site;
  const ThreadedLoop *plan;
  LIST(SharedLoop *) loops;
  const char *total, *threads, *gangs, *gang, *next, *end;
} Team;

static const char *extent_test(Arena *arena, Extent low, Extent high) {
  return arena_format(
      arena, "(const volatile char *)(%s + %s + %s) <=\n    (const volatile char *)(%s + %s)",
      low.variable->name, c_operand(arena, low.reach.start), c_operand(arena, low.reach.length),
      high.variable->name, c_operand(arena, high.reach.start));
}

static const char *gang_count(Site *site, const ThreadedLoop *loop) {
  const Clause *counts = find_clause(site->directive, CLAUSE_NUM_GANGS);
  const Clause *gang = find_clause(loop->nest.items[0]->directive, CLAUSE_GANG);
  int dimension = gang && gang->count ? gang->count - 1 : 0;
  if (!counts || dimension >= counts->values.count) return NULL;
  return repeatable_value(site, counts->values.items[dimension], false);
}

static void declare_gang_limit(Site *site, const ThreadedLoop *loop) {
  Arena *arena = site->arena;
  StringList tests = {0};
  if (site->guard) LIST_ADD(arena, tests, site->guard);
  if (loop->condition) LIST_ADD(arena, tests, c_operand(arena, loop->condition));
  FOR_EACH(pair, loop->disjoint) {
    add_field(arena, &tests, "(%s ||\n   %s)", extent_test(arena, pair.first, pair.second),
              extent_test(arena, pair.second, pair.first));
  }
  const char *limit = gang_count(site, loop);
  if (!limit && !tests.count) return;
  if (tests.count)
    limit = arena_format(arena, "%s ? %s : 1", join_strings(arena, tests, " &&\n  "),
                         limit ? grouped(arena, limit) : "0");
  const char *name = generated_name(site, "most_gangs");
  write_line(&site->out, "long %s = %s;", name, limit);
  map_put(arena, &site->host->gang_limits, loop, name);
}

/* At the construct, where no declaration inside it can hide a name. Zero means no limit. */
void declare_gang_limits(Site *site) {
  const ThreadedLoopList *loops = map_get(&site->host->threads.by_construct, site->stmt);
  if (loops)
    FOR_EACH(loop, *loops) declare_gang_limit(site, loop);
}

void refuse_aliases(Site *site) {
  Arena *arena = site->arena;
  const ThreadedLoopList *loops = map_get(&site->host->threads.by_construct, site->stmt);
  if (!loops) return;
  FOR_EACH(loop, *loops)
    FOR_EACH(pair, loop->unaliased) {
      const char *scalar = pair.first.variable->name, *pointer = pair.second.variable->name;
      write_line(&site->out, "if (%s%s(const volatile void *)%s == &%s && %s + %s > 0)",
                 site->guard ? site->guard : "", site->guard ? " && " : "", pointer, scalar,
                 c_operand(arena, pair.second.reach.start),
                 c_operand(arena, pair.second.reach.length));
      write_line(&site->out, "  acc2gpu_refuse_alias(%s, %s);", quoted(arena, scalar),
                 quoted(arena, pointer));
    }
}

static SharedLoop *read_header(Host *host, const Stmt *loop) {
  LexemeList code = code_in(host, (Span){loop->span.begin, loop->body->span.begin});
  int semicolons[2] = {0}, found = 0, depth = 0, close = 1;
  for (; close < code.count; close++) {
    char first = code.items[close].text[0];
    depth += (first == '(' || first == '{') - (first == ')' || first == '}');
    if (!depth) break;
    if (first == ';' && depth == 1 && found < 2) semicolons[found++] = close;
  }
  return NEW(host->arena, SharedLoop, .loop = loop,
             .header = {loop->span.begin, code.items[close].span.end},
             .initialization = join_lexemes(host->arena, code, 2, semicolons[0]),
             .increment = join_lexemes(host->arena, code, semicolons[1] + 1, close));
}

/* The distance is unsigned, so that it fits whatever the bounds are. */
static const char *trips_towards(Arena *arena, const SharedLoop *shared, bool rises) {
  const LoopForm *form = shared->loop->form;
  bool is_pointer = form->index->type->kind == TYPE_POINTER;
  const char *index = form->index->name, *limit = c_operand(arena, form->limit);
  if (!is_pointer && !same_type(form->index->type, form->limit->type))
    index = arena_format(arena, "(%s)%s", form->limit->type->name, index);
  const char *low = rises ? index : limit, *high = rises ? limit : index;
  const char *distance =
      is_pointer ? arena_format(arena, "(unsigned long)(%s - %s)", high, low)
                 : arena_format(arena, "((unsigned long)%s - (unsigned long)%s)", high, low);
  const char *step = arena_format(arena, "%s%s", rises ? "" : "-", shared->step);
  if (form->comparison == OP_NOT_EQUAL)
    return arena_format(arena, "(%s & -1UL >> %ld) / %s", distance,
                        8 * ((long)sizeof(long) - form->index->type->size), step);
  bool is_strict = form->comparison == OP_LESS || form->comparison == OP_GREATER;
  return arena_format(arena, "%s %s %s ? (%s%s) / %s + 1 : 0", low, is_strict ? "<" : "<=", high,
                      distance, is_strict ? " - 1" : "", step);
}

static const char *trip_count(Arena *arena, const SharedLoop *shared) {
  const LoopForm *form = shared->loop->form;
  long long step;
  if (form->comparison != OP_NOT_EQUAL)
    return trips_towards(arena, shared,
                         form->comparison == OP_LESS || form->comparison == OP_LESS_EQUAL);
  if (constant_integer(form->step, &step)) return trips_towards(arena, shared, step > 0);
  return arena_format(arena, "%s > 0 ? %s : %s", shared->step, trips_towards(arena, shared, true),
                      trips_towards(arena, shared, false));
}

static const char *declare_value(Site *site, const char *type, const char *role,
                                 const char *value) {
  const char *name = generated_name(site, role);
  write_line(&site->out, "%s %s = %s;", type, name, value);
  return name;
}

/* An index that wraps around may pass the test again. */
static void count_further_laps(Site *site, const SharedLoop *shared) {
  const LoopForm *form = shared->loop->form;
  const Type *type = form->index->type;
  long long step;
  if (!wraps_around(type) || (constant_integer(form->step, &step) && (step == 1 || step == -1)))
    return;
  write_line(&site->out, "for (%s = (%s)(%s + %s * %s); %s; %s) %s++;", form->index->name,
             type->name, shared->first, shared->trips, shared->step,
             c_text(site->arena, shared->loop->expr), shared->increment, shared->trips);
}

/* Each loop's first part runs once, on a shadow of the index unless it declares the index. */
static void count_iterations(Team *team) {
  Site *site = &team->site;
  Arena *arena = site->arena;
  FOR_EACH(shared, team->loops) {
    const char *index = shared->loop->form->index->name;
    write_open(&site->out, "{");
    if (shared->loop->statements.items[0]->kind != STMT_DECLARE) {
      const Usage *first = usage_of_expr(site->host->program->analysis, shared->loop->form->first);
      Shadow shadow = {.variable = shared->loop->form->index};
      shadow.copies = find_use(first, shadow.variable) != NULL;
      ShadowList alone = {.items = &(Shadow *){&shadow}, .count = 1};
      prepare_shadows(site, alone);
      declare_shadows(site, alone);
    }
    write_line(&site->out, "%s;", shared->initialization);
    write_open(&site->out, "{");
    shared->first =
        declare_value(site, arena_format(arena, "__typeof__(%s)", index), "first", index);
    shared->step =
        declare_value(site, "const long", "step", c_operand(arena, shared->loop->form->step));
    shared->trips = declare_value(site, "unsigned long", "trips", trip_count(arena, shared));
    count_further_laps(site, shared);
  }
  for (int i = team->loops.count - 1; i >= 0; i--) {
    SharedLoop *shared = team->loops.items[i];
    shared->stride = team->total;
    team->total =
        team->total ? arena_format(arena, "(%s * %s)", shared->trips, team->total) : shared->trips;
  }
}

/* Under a name of our own, which needs no <omp.h> and links from C++ too. */
static void declare_openmp(Site *site, const char *declaration, const char *symbol) {
  Host *host = site->host;
  if (map_get_text(&host->names, declaration)) return;
  map_put_text(host->arena, &host->names, declaration, symbol);
  write_line(&host->prototypes, "extern %s __asm__(\"%s\");", declaration, symbol);
}

static const char *thread_count(Site *site) {
  declare_openmp(site, "int acc2gpu_get_threads(void)", "omp_get_max_threads");
  return "acc2gpu_get_threads()";
}

/* However the block is left, a cleanup restores the number. OpenMP's Fortran entry point suits
 * that, since it takes an address. */
void keep_to_one_thread(Site *site) {
  declare_openmp(site, "void acc2gpu_set_threads(int)", "omp_set_num_threads");
  declare_openmp(site, "void acc2gpu_restore_threads(int *)", "omp_set_num_threads_");
  declare_value(site, "__attribute__((cleanup(acc2gpu_restore_threads))) int", "threads",
                thread_count(site));
  write_line(&site->out, "acc2gpu_set_threads(1);");
}

static void count_gangs(Team *team) {
  Site *site = &team->site;
  const char *limit = map_get(&site->host->gang_limits, team->plan);
  const char *threads = thread_count(site);
  if (limit)
    threads = arena_format(site->arena, "%s > 0 && %s < %s ? %s : %s", limit, limit, threads, limit,
                           threads);
  const char *total = team->total;
  threads = team->threads = declare_value(site, "unsigned long", "threads", threads);
  const char *gangs =
      arena_format(site->arena, "%s < %d ? %s > 0 :\n  %s < %s ? %s : %s", total,
                   team->plan->fewest_iterations, total, total, threads, total, threads);
  team->gangs = declare_value(site, "unsigned long", "gangs", gangs);
  team->gang = declare_value(site, "unsigned long", "gang", "0");
}

static const char *share_start(const Team *team, const char *gang) {
  return arena_format(team->site.arena, "%s * %s / %s", team->total, gang, team->gangs);
}

static void open_gang_loop(Team *team) {
  write_open(&team->site.out, "for (%s = 0; %s < %s; %s++) {", team->gang, team->gang, team->gangs,
             team->gang);
}

/* A loop starts where the gang has got to, and an outer one goes on until the share is used up. */
static const char *shared_header(Team *team, const SharedLoop *shared) {
  Site *site = &team->site;
  Arena *arena = site->arena;
  const Variable *index = shared->loop->form->index;
  const char *left = declare_value(site, "unsigned long", "left", "0"), *trip = team->next;
  if (shared->stride) trip = arena_format(arena, "%s / %s", trip, shared->stride);
  if (shared != team->loops.items[0]) trip = arena_format(arena, "%s %% %s", trip, shared->trips);
  const char *start =
      index->type->kind == TYPE_POINTER
          ? arena_format(arena, "%s + (long)(%s) * %s", shared->first, trip, shared->step)
          : arena_format(arena, "(%s)(%s + %s * %s)", index->type->name, shared->first, trip,
                         shared->step);
  const char *rest = arena_format(arena, "%s - %s", shared->trips, trip);
  const char *share = arena_format(arena, "%s - %s", team->end, team->next);
  const char *condition = left;
  if (shared->stride)
    condition = arena_format(arena, "%s && %s < %s", left, team->next, team->end);
  else if (team->loops.count == 1)
    rest = share;
  else
    rest = arena_format(arena, "%s < %s ? %s : %s,\n     %s += %s", rest, share, rest, share,
                        team->next, left);
  write_line(&site->out, "__typeof__(%s) %s;", shared->first, index->name);
  return arena_format(arena, "for (%s = %s,\n     %s = %s;\n     %s; %s--, %s)", index->name, start,
                      left, rest, condition, left, shared->increment);
}

/* Opens the gangs' loop, and returns the headers that take the place of the user's. */
static StringList open_gang(Team *team) {
  Site *site = &team->site;
  StringList headers = {0};
  write_line(&site->out, "#pragma omp parallel for schedule(static) if (%s > 1)", team->gangs);
  open_gang_loop(team);
  const char *following = arena_format(site->arena, "(%s + 1)", team->gang);
  team->next = declare_value(site, "unsigned long", "next", share_start(team, team->gang));
  team->end = declare_value(site, "unsigned long", "end", share_start(team, following));
  FOR_EACH(shared, team->loops) LIST_ADD(site->arena, headers, shared_header(team, shared));
  return headers;
}

/* Indices of collapsed loops that are not shared out are private too. */
static ShadowList gang_shadows(Team *team) {
  Site *site = &team->site;
  ShadowList all = {0}, shadows = {0};
  add_private_shadows(site, &all);
  FOR_EACH(copy, team->plan->privates)
    add_shadow(site, &all, copy.variable, copy.item, copy.copies);
  add_index_shadows(site, &all);
  FOR_EACH(shadow, all) {
    bool is_shared_index = false;
    FOR_EACH(shared, team->loops) is_shared_index |= shared->loop->form->index == shadow->variable;
    if (!is_shared_index) LIST_ADD(site->arena, shadows, shadow);
  }
  return shadows;
}

void emit_threaded_loop(Host *host, const ThreadedLoop *loop) {
  const Stmt *outer = loop->nest.items[0];
  Team team = {.site = start_site(host, outer->directive, outer), .plan = loop};
  Site *site = &team.site;
  FOR_EACH(member, loop->nest) LIST_ADD(site->arena, team.loops, read_header(host, member));
  ShadowList shadows = gang_shadows(&team);
  host->has_shadows = true;
  count_iterations(&team);
  count_gangs(&team);
  PartialList partials = declare_partials(site, loop->reductions, team.threads, &shadows);
  prepare_shadows(site, shadows);
  StringList headers = open_gang(&team);
  declare_shadows(site, shadows);
  start_partials(site, partials);
  FOR_EACH(header, headers)
    headers.items[header_index] = with_whole_arrays(host, header, host->shadowed_arrays.count);
  write_line(&site->out, "%s", headers.items[0]);
  drop_loop_hints(host, outer->span.begin);
  const Edit *opening = replace_span(host, team.loops.items[0]->header, take_text(site));
  for (int i = 1; i < headers.count; i++)
    replace_span(host, team.loops.items[i]->header, headers.items[i]);

  emit_inside(host, LIST_LAST(loop->nest));
  keep_partials(site, partials, team.gang);
  free_shadows(site, shadows);
  write_close(&site->out, "}");
  if (partials.count) {
    open_gang_loop(&team);
    combine_partials(site, partials, team.gang);
  }
  while (site->out.depth) write_close(&site->out, "}");
  place_after_statement(site, opening);
}

/* `omp atomic` stays, since our threads may run it. */
void disable_user_openmp(Host *host) {
  const char *text = host->options->preprocessed, *pragma = "\n#pragma omp ";
  for (const char *at = text; (at = strstr(at, pragma)); at++)
    if (!starts_with(at + strlen(pragma), "atomic"))
      comment_out_pragma(host, at + 1 - text, "/* OpenMP is off. */");
}
