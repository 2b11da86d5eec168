/* Reductions under multicore. Each gang works on a shadow and leaves it in an array of partial
 * results: a scalar or struct by value, an array or section as its heap memory. */
#include "emit/host/site.h"

#include "ir/walk.h"

/* The other operators give x for `x op x`, so a gang can start from the original value. */
static const char *identity(Operator op) {
  switch (op) {
  case OP_ADD:
  case OP_BIT_XOR:
  case OP_SET: return "0";
  case OP_MULTIPLY:
  case OP_CLEAR: return "1";
  case OP_AND_IF_RUN: return "2";
  case OP_RESTARTING_MAX: return "-__builtin_inf()";
  case OP_RESTARTING_MIN: return "__builtin_inf()";
  default: return NULL;
  }
}

static void write_step(Site *site, Operator op, const Type *type, const char *target,
                       const char *partial) {
  bool is_max = op == OP_MAX || op == OP_FMAX || op == OP_ORDERED_MAX || op == OP_STICKY_MAX;
  bool is_min = op == OP_MIN || op == OP_FMIN || op == OP_ORDERED_MIN || op == OP_STICKY_MIN;
  /* As with fmax, a number replaces a NaN, unless the operator says otherwise. */
  const char *is_nan = "";
  if (partial && type->kind == TYPE_FLOAT && op != OP_ORDERED_MAX && op != OP_ORDERED_MIN)
    is_nan = arena_format(site->arena, " || __builtin_isnan(%s)",
                          op == OP_STICKY_MAX || op == OP_STICKY_MIN ? partial : target);
  if (!partial)
    write_line(&site->out, "%s = %s;", target, identity(op));
  else if (is_max || is_min)
    write_line(&site->out, "if (%s %s %s%s) %s = %s;", partial, is_max ? ">" : "<", target, is_nan,
               target, partial);
  else if (op == OP_SET || op == OP_CLEAR)
    write_line(&site->out, "if (%s != %s) %s = %s;", partial, identity(op), target, partial);
  else if (op == OP_AND_IF_RUN)
    write_line(&site->out, "if (%s != %s) %s = %s && %s;", partial, identity(op), target, target,
               partial);
  else
    write_line(&site->out, "%s = %s %s %s;", target, target,
               operator_text(type->kind == TYPE_BOOL && op == OP_MULTIPLY ? OP_AND : op), partial);
}

static const char *open_element_loop(Site *site, const char *start, const char *length) {
  const char *index = generated_name(site, "element");
  write_open(&site->out, "{");
  write_line(&site->out, "long %s;", index);
  write_open(&site->out, "for (%s = %s; %s < (long)(%s + %s); %s++) {", index, start, index, start,
             length, index);
  return index;
}

static void close_element_loop(Site *site) {
  write_close(&site->out, "}");
  write_close(&site->out, "}");
}

static const char *extended(Arena *arena, const char *object, const char *suffix) {
  return object ? arena_format(arena, "%s%s", object, suffix) : NULL;
}

/* Combines each scalar in `partial` into `target`, or without a partial sets the identity. */
static void write_steps(Site *site, Operator op, const Type *type, const char *target,
                        const char *partial) {
  Arena *arena = site->arena;
  if (type->kind == TYPE_ARRAY) {
    const char *index = open_element_loop(site, "0", array_length(arena, type, target));
    const char *subscript = arena_format(arena, "[%s]", index);
    write_steps(site, op, type->element, extended(arena, target, subscript),
                extended(arena, partial, subscript));
    close_element_loop(site);
  } else if (type->kind == TYPE_RECORD) {
    FOR_EACH(field, type->record->fields) {
      if (!field->name) continue;
      const char *member = field->is_anonymous ? "" : extended(arena, ".", field->name);
      write_steps(site, op, field->type, extended(arena, target, member),
                  extended(arena, partial, member));
    }
  } else {
    write_step(site, op, type, target, partial);
  }
}

/* `source` is a gang's partial result, whose memory starts at the shadow's first element. */
static void write_reduction(Site *site, const Partial *partial, const char *source) {
  const Shadow *shadow = partial->shadow;
  const char *name = shadow->variable->name;
  if (!shadow->is_on_heap) {
    write_steps(site, partial->op, shadow->variable->type, name, source);
    return;
  }
  const char *index = open_element_loop(site, shadow->start, shadow->length);
  write_steps(
      site, partial->op, shadow->variable->type->element,
      arena_format(site->arena, "%s[%s]", name, index),
      extended(site->arena, source, arena_format(site->arena, "[%s - %s]", index, shadow->start)));
  close_element_loop(site);
}

PartialList declare_partials(Site *site, ReductionList reductions, const char *most_gangs,
                             ShadowList *shadows) {
  PartialList partials = {0};
  FOR_EACH(reduction, reductions) {
    Variable *variable = reduction.variable;
    Shadow *shadow = add_shadow(site, shadows, variable, reduction.item, true);
    if (!shadow) continue;
    shadow->is_on_heap |= variable->type->kind == TYPE_ARRAY;
    shadow->is_reduced = true;
    shadow->copies = !identity(reduction.op) || variable->type->kind == TYPE_RECORD;
    Partial partial = {
        .shadow = shadow, .op = reduction.op, .results = generated_name(site, "partial")};
    if (is_restarting(partial.op)) {
      partial.history = generated_name(site, "history");
      partial.histories = generated_name(site, "histories");
      write_line(&site->out, "%sint %s[%s];", site->host->extension, partial.histories, most_gangs);
    }
    write_line(&site->out, "%s__typeof__(%s%s) %s[%s];", site->host->extension, variable->name,
               shadow->is_on_heap ? " + 0" : "", partial.results, most_gangs);
    LIST_ADD(site->arena, partials, partial);
  }
  return partials;
}

enum { UPDATED = 1, RESTARTED = 2 };

/* Each update notes whether it met a NaN, after which the gangs before this one no longer count. */
static void record_history(Site *site, const Partial *partial) {
  const Variable *variable = partial->shadow->variable;
  write_line(&site->out, "int %s = 0;", partial->history);
  const char *note = arena_format(site->arena, ", %s |= __builtin_isnan(%s) ? %d : %d",
                                  partial->history, variable->name, RESTARTED, UPDATED);
  StmtList statements = find_statements(site->arena, site->stmt->body, STMT_EXPRESSION);
  FOR_EACH(stmt, statements) {
    Span semicolon = {stmt->span.end - 1, stmt->span.end - 1};
    if (count_names(site->arena, stmt, variable))
      replace_span(site->host, semicolon, note)->is_word = true;
  }
}

void start_partials(Site *site, PartialList partials) {
  FOR_EACH(partial, partials) {
    if (partial.history) record_history(site, &partial);
  }
  FOR_EACH(partial, partials) {
    if (identity(partial.op)) write_reduction(site, &partial, NULL);
  }
}

void keep_partials(Site *site, PartialList partials, const char *gang) {
  FOR_EACH(partial, partials) {
    const Shadow *shadow = partial.shadow;
    const char *name = shadow->variable->name;
    write_line(&site->out, "%s[%s] = %s;", partial.results, gang,
               shadow->is_on_heap
                   ? arena_format(site->arena, "(__typeof__(%s + 0))%s", name, shadow->memory)
                   : name);
    if (partial.history)
      write_line(&site->out, "%s[%s] = %s;", partial.histories, gang, partial.history);
  }
}

void combine_partials(Site *site, PartialList partials, const char *gang) {
  FOR_EACH(partial, partials) {
    const char *result = arena_format(site->arena, "%s[%s]", partial.results, gang);
    const char *name = partial.shadow->variable->name;
    if (partial.history)
      write_line(&site->out, "if (%s[%s] & %d || (%s[%s] && !(%s %s %s))) %s = %s;",
                 partial.histories, gang, RESTARTED, partial.histories, gang, name,
                 partial.op == OP_RESTARTING_MAX ? ">" : "<", result, name, result);
    else
      write_reduction(site, &partial, result);
    if (partial.shadow->is_on_heap) write_line(&site->out, "acc2gpu_host_free(%s);", result);
  }
}
