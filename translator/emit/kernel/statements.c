/* Prints the statements that a plan treats specially. A parallel loop's body becomes a lambda that
 * a helper calls for each iteration. */
#include "emit/kernel/emitter.h"

#include "ir/walk.h"
#include "schedule/context.h"

#include <string.h>

const char *indices_text(Emitter *emitter, StmtList loops) {
  StringList indices = {0};
  FOR_EACH(loop, loops) {
    const Variable *index = loop->form->index;
    LIST_ADD(
        emitter->arena, indices,
        declaration_text(emitter->printer, index->type, variable_name(emitter->printer, index)));
  }
  return join_strings(emitter->arena, indices, ", ");
}

const char *changed_text(Emitter *emitter, const Single *single) {
  Writer names = {.arena = emitter->arena};
  FOR_EACH(variable, single->changed)
    write_text(&names, ", %s", variable_name(emitter->printer, variable));
  return writer_text(&names);
}

void substitute_all(Emitter *emitter, ExprList expressions, const char *text) {
  FOR_EACH(expr, expressions) map_put(emitter->arena, &emitter->printer->substitutes, expr, text);
}

static const char *call_text(Emitter *emitter, const Single *single, const Expr *call) {
  const char *text = expr_text(emitter->printer, call);
  if (single->team == TEAM_GANG && call_level(call) == LEVEL_VECTOR)
    return TEXT(emitter, "acc::in_first_worker([&] { return %s; })", text);
  return TEXT(emitter, "acc::together<%s>([&] { return %s; })", team_text(emitter, single->team),
              text);
}

/* The team makes its calls first, since the leader runs the rest alone. */
static void substitute_single(Emitter *emitter, Expr *expr) {
  Printer *printer = emitter->printer;
  const Single *single = expr ? map_get(&emitter->code->singles, expr) : NULL;
  if (!single || map_get(&printer->substitutes, expr)) return;
  Writer calls = {.arena = emitter->arena};
  FOR_EACH(call, single->calls) {
    const char *text = call_text(emitter, single, call);
    if (single->is_for_leader) {
      const char *result = fresh_name(printer, "result");
      write_text(&calls, "auto %s = %s; ", result, text);
      text = result;
    }
    map_put(emitter->arena, &printer->substitutes, call, text);
  }
  if (!single->is_for_leader) return;
  const char *type = expr->kind == EXPR_INITIALIZER
                         ? TEXT(emitter, "() -> %s", type_text(printer, expr->type))
                         : "";
  const char *once =
      TEXT(emitter, "acc::once<%s>([&]%s { return %s; }%s)", team_text(emitter, single->team), type,
           expr_text(printer, expr), changed_text(emitter, single));
  if (calls.length) once = TEXT(emitter, "[&] { %sreturn %s; }()", calls.text, once);
  map_put(emitter->arena, &printer->substitutes, expr, once);
}

static const char *lanes_text(const LoopPlan *plan) {
  if (plan->inside == plan->outside && !(plan->levels & LANE_LEVELS)) return NULL;
  if (!(plan->levels & LEVEL_VECTOR)) return "worker";
  if (plan->outside == TEAM_COLUMN) return "column_team";
  return plan->outside == TEAM_WORKER ? "vector" : "worker_vector";
}

static const char *levels_text(Emitter *emitter, const LoopPlan *plan) {
  const char *lanes = lanes_text(plan);
  if (emitter->row_team) return emitter->row_team;
  if (!(plan->levels & LEVEL_GANG)) return TEXT(emitter, "acc::%s", lanes);
  if (plan->gang_dimension == 1) return lanes ? TEXT(emitter, "acc::gang_%s", lanes) : "acc::gang";
  return TEXT(emitter, "acc::gangs<%d%s%s>", plan->gang_dimension, lanes ? ", acc::" : "",
              lanes ? lanes : "");
}

/* The helper's call, up to the lambda for the body. */
static const char *walker_text(Emitter *emitter, const LoopPlan *plan, const char *trips) {
  Printer *printer = emitter->printer;
  const Kernel *kernel = emitter->kernel;
  Form form = kernel && plan == kernel->top ? kernel->form : FORM_GANGS;
  if (form == FORM_TILES) return TEXT(emitter, "acc::for_each_tile<%d>(%s,", kernel->run, trips);
  if (form == FORM_TEAMS && kernel->has_short_rows)
    return TEXT(emitter, "acc::for_each_row(%s,", trips);
  if (form == FORM_COLUMNS) return TEXT(emitter, "acc::for_each_column(%s,", trips);
  if (form == FORM_TRANSPOSED) {
    const Expr *load = kernel->transposed.items[0];
    return TEXT(emitter, "acc::for_each_transposed<%s>(%s,\n    [&](%s) { return %s; },\n   ",
                value_type_text(printer, load->type), trips,
                indices_text(emitter, plan->nest.order), expr_text(printer, load));
  }
  if (plan->chunk) {
    const char *lanes = lanes_text(plan);
    return TEXT(emitter, "acc::for_each_chunk<acc::gangs<%d>, acc::%s>(%s, %s,",
                plan->gang_dimension, lanes ? lanes : "thread_team",
                expr_text(printer, plan->chunk), trips);
  }
  const char *unroll = plan->unroll > 1 ? TEXT(emitter, ", %d", plan->unroll) : "";
  return TEXT(emitter, "acc::for_each<%s%s>(%s,", levels_text(emitter, plan), unroll, trips);
}

static const char *body_parameters(Emitter *emitter, const LoopPlan *plan) {
  const Kernel *kernel = emitter->kernel;
  const char *indices = indices_text(emitter, plan->nest.order);
  if (!kernel || plan != kernel->top) return indices;
  if (kernel->has_short_rows) {
    const char *row = fresh_name(emitter->printer, "row");
    emitter->row_team = TEXT(emitter, "decltype(%s)", row);
    return TEXT(emitter, "auto %s, %s", row, indices);
  }
  if (kernel->form != FORM_TRANSPOSED) return indices;
  ExprList loads = kernel->transposed;
  const char *name = fresh_name(emitter->printer, "loaded");
  substitute_all(emitter, loads, name);
  return TEXT(emitter, "%s, %s %s", indices,
              value_type_text(emitter->printer, loads.items[0]->type), name);
}

/* A declaration of the same name in the same C++ block would clash, where C had two blocks. */
static void print_body(Emitter *emitter, const Stmt *body) {
  bool stages = false;
  FOR_EACH(stmt, body->statements)
    stages |= stmt->kind == STMT_STANDALONE && map_get(&emitter->code->homes, stmt);
  if (body->kind == STMT_BLOCK && !map_get(&emitter->code->singles, body) && !stages)
    print_contents(emitter->printer, body);
  else
    print_stmt(emitter->printer, body);
}

static void print_element_fold(Emitter *emitter, const LoopPlan *plan, const Private *partial,
                               const char *name) {
  substitute_all(emitter, partial->element, NULL);
  write_line(emitter->out, "acc::add_once<%s>(%s, [&] { return &%s; });",
             team_text(emitter, plan->outside), name,
             operand_text(emitter->printer, partial->element.items[0]));
}

static const char *print_trips(Emitter *emitter, const LoopPlan *plan) {
  const char *trips = nest_text(emitter->printer, &plan->nest);
  if (!plan->is_counted_early) return trips;
  const char *name = fresh_name(emitter->printer, "trips");
  write_line(emitter->out, "auto %s = %s;", name, trips);
  return name;
}

static void print_parallel_loop(Emitter *emitter, const LoopPlan *plan) {
  Writer *out = emitter->out;
  StringList parts = {0};
  Writer captures = {.arena = emitter->arena};
  bool needs_block = plan->is_counted_early ||
                     (plan->partials.count && !(emitter->kernel && plan == emitter->kernel->top));
  if (needs_block) write_open(out, "{");
  const char *trips = print_trips(emitter, plan);
  if (plan->has_barriers) write_line(out, "%s::sync();", team_text(emitter, plan->outside));
  FOR_EACH(partial, plan->partials) {
    LIST_ADD(emitter->arena, parts, print_partial(emitter, partial));
    if (partial->fold != FOLD_ELEMENT)
      write_text(&captures, ", &%s = %s", variable_name(emitter->printer, partial->variable),
                 LIST_LAST(parts));
    substitute_all(emitter, partial->element, LIST_LAST(parts));
  }
  const char *walker = walker_text(emitter, plan, trips);
  const char *head =
      TEXT(emitter, "[&%s](%s) {", writer_text(&captures), body_parameters(emitter, plan));
  const char *last_line = strrchr(walker, '\n');
  bool is_long = strlen(last_line ? last_line : walker) + strlen(head) > 94;
  write_open(out, "%s%s%s", walker, is_long ? "\n    " : " ", head);
  FOR_EACH(private, plan->privates) {
    if (private->start == START_LAST_VALUE)
      print_last_value(emitter, private, &plan->nest);
    else
      print_private(emitter, private);
  }
  FOR_EACH(stmt, plan->nest.sunk) print_stmt(emitter->printer, stmt);
  print_body(emitter, plan->nest.body);
  if (emitter->kernel && plan == emitter->kernel->top) emitter->row_team = NULL;
  write_close(out, "});");
  if (plan->has_barriers) write_line(out, "%s::sync();", team_text(emitter, plan->outside));
  FOR_EACH(partial, plan->partials) {
    if (partial->fold == FOLD_ELEMENT)
      print_element_fold(emitter, plan, partial, parts.items[partial_index]);
    else
      print_fold(emitter, partial, parts.items[partial_index], plan->outside);
  }
  if (needs_block) write_close(out, "}");
}

static bool declares_in_memory(const Emitter *emitter, const Stmt *stmt) {
  if (stmt->kind != STMT_FOR) return false;
  FOR_EACH(part, stmt->statements) {
    if (map_get(&emitter->code->homes, part)) return true;
  }
  return false;
}

/* In a block, for the instances that a loop's header has no room for. The plan may be null. */
static void print_sequential_loop(Emitter *emitter, const Stmt *loop, const LoopPlan *plan) {
  write_open(emitter->out, "{");
  if (plan)
    FOR_EACH(private, plan->privates) print_private(emitter, private);
  if (declares_in_memory(emitter, loop)) {
    FOR_EACH(part, loop->statements) print_stmt(emitter->printer, part);
    Stmt *rest = arena_copy(emitter->arena, loop, sizeof *loop);
    rest->statements.count = 0;
    loop = rest;
  }
  print_plain_stmt(emitter->printer, loop);
  write_close(emitter->out, "}");
}

static void print_nest(Emitter *emitter, const LoopPlan *plan) {
  FOR_EACH(member, plan->nest.loops) {
    if (member->directive && !member->directive->is_combined)
      print_directive(emitter->printer, member->directive);
  }
  if (emitter->kernel && emitter->kernel->form == FORM_CONTRACTION)
    print_contraction(emitter, plan);
  else
    print_parallel_loop(emitter, plan);
  print_final_indices(emitter, plan);
}

static bool ends_iteration(const Emitter *emitter, const Stmt *stmt) {
  if (stmt->kind != STMT_CONTINUE) return false;
  FOR_EACH(plan, emitter->code->parallel_loops) {
    if (LIST_LAST(plan->nest.loops) == jump_target(stmt)) return true;
  }
  return false;
}

static bool is_spilled(const Emitter *emitter, const Stmt *stmt) {
  return stmt->kind == STMT_DECLARE && emitter->region &&
         LIST_HAS(emitter->region->spilled, stmt->variable);
}

static void print_late_store(Emitter *emitter, const Expr *assignment) {
  Expr *target = operand(assignment, 0), *value = operand(assignment, 1);
  if (assignment->op)
    value = binary_expr(emitter->arena, assignment->op, value->type,
                        converted_expr(emitter->arena, value->type, target), value);
  write_line(emitter->out, "return acc::store_later(%s, %s);", expr_text(emitter->printer, target),
             expr_text(emitter->printer, value));
}

static bool adds_to_wide_bin(const Kernel *kernel, const Stmt *stmt) {
  return stmt->kind == STMT_ATOMIC && kernel && kernel->bins &&
         root_variable(stmt->atomic->target) == kernel->bins && is_integer(bin_type(kernel)) &&
         bin_type(kernel)->size == 8;
}

static bool print_planned(Printer *printer, const Stmt *stmt) {
  Emitter *emitter = printer->context;
  const Code *code = emitter->code;
  const LoopPlan *loop = map_get(&code->loops, stmt);
  const PrivateList *homes = map_get(&code->homes, stmt);
  const Single *single = map_get(&code->singles, stmt);
  const Holding *holding =
      emitter->kernel ? map_get(&emitter->kernel->holdings.by_statement, stmt) : NULL;
  if (stmt->kind == STMT_FOR)
    FOR_EACH(part, stmt->statements) substitute_single(emitter, part->expr);
  substitute_single(emitter, stmt->expr);
  substitute_single(emitter, stmt->step);
  if (holding) {
    print_holding(emitter, stmt, holding);
  } else if (homes && stmt->kind == STMT_DECLARE) {
    print_homed_declaration(emitter, stmt, homes->items[0]);
  } else if (homes) {
    print_directive(printer, stmt->directive);
    FOR_EACH(copy, *homes) print_private(emitter, copy);
  } else if (single && stmt != emitter->skipped) {
    emitter->skipped = stmt;
    write_open(emitter->out, "acc::once<%s>([&] {", team_text(emitter, single->team));
    stmt->kind == STMT_BLOCK ? print_contents(printer, stmt) : print_stmt(printer, stmt);
    write_close(emitter->out, "}%s);", changed_text(emitter, single));
  } else if (loop && loop->levels) {
    print_nest(emitter, loop);
  } else if (loop || declares_in_memory(emitter, stmt)) {
    print_sequential_loop(emitter, stmt, loop);
  } else if (emitter->kernel && stmt == emitter->kernel->late_store) {
    print_late_store(emitter, stmt->expr);
  } else if (map_get(&code->private_atomics, stmt)) {
    print_stmt(printer, stmt->body);
  } else if (adds_to_wide_bin(emitter->kernel, stmt)) {
    write_line(
        emitter->out, "acc::%s_bin(&%s, %s);", stmt->atomic->op == OP_ADD ? "add_to" : "take_from",
        operand_text(printer, stmt->atomic->target), expr_text(printer, stmt->atomic->operand));
  } else if (ends_iteration(emitter, stmt)) {
    write_line(emitter->out, "return;");
  } else if (is_spilled(emitter, stmt)) {
    if (stmt->expr)
      write_line(emitter->out, "%s = %s;", variable_name(printer, stmt->variable),
                 expr_text(printer, stmt->expr));
  } else {
    return false;
  }
  return true;
}

void start_emitting(Emitter *emitter, const Stmt *root) {
  Printer *printer = emitter->printer;
  emitter->arena = printer->arena;
  emitter->out = printer->out;
  begin_function(printer, root);
  printer->substitutes = (Map){0};
  printer->print_special = print_planned;
  printer->context = emitter;
}

void print_code(Emitter *emitter, StmtList statements) {
  const Code *code = emitter->code;
  /* The instances hide parameters of the same names. */
  if (code->entry.count) write_open(emitter->out, "{");
  FOR_EACH(private, code->entry) print_private(emitter, private);
  if (statements.count == 1)
    print_body(emitter, statements.items[0]);
  else
    FOR_EACH(stmt, statements) print_stmt(emitter->printer, stmt);
  FOR_EACH(private, code->entry) {
    if (private->fold)
      print_fold(emitter, private, variable_name(emitter->printer, private->variable),
                 private->owner);
  }
  if (code->entry.count) write_close(emitter->out, "}");
}
