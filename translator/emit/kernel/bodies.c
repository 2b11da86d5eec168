/* Makes functions of the loop bodies that kernels have in common. The code as written can call its
 * hoisted version's body if the two are alike without their tuning. */
#include "emit/kernel/emitter.h"

#include "ir/walk.h"
#include "plan/context.h"

#include <string.h>

/* A shorter body reads better than a call. */
enum { FEWEST_LEXEMES = 48, LEXEMES_PER_ARGUMENT = 8, MOST_ARGUMENTS = 64 };

/* A name that a body takes from the kernel around it. */
typedef struct {
  const char *name, *argument;
  const char *declaration, *type;
  int order;                /* In which the kernel declares it. */
  const Variable *variable; /* For a divisor, the one that it is made from, or null. */
  bool is_index, is_divisor, is_hoisted;
  bool is_generic; /* Callers pass different types: a view, or a member that must stay in place. */
} Input;

typedef struct {
  const char *key; /* Null if the text cannot stand outside its kernel. */
  LIST(Input) inputs;
  int length;
} Spelling;

struct Body {
  const char *text, *name;
  size_t offset; /* In the kernel's text. */
  int depth;
  Location location;
  Spelling tuned, plain;
  bool is_fallback, stores_late;
  bool only_follows; /* A model, and only if its outer body stays in place. */
  const Body *outer;
  Body *model; /* The first that is like it, or null. */
  bool is_called, is_written, serves_fallback;
  LIST(int) order; /* Of a model's inputs, as parameters. */
};

/* Describing a body */

static bool has_private(PrivateList privates, const Variable *variable, bool only_storage) {
  FOR_EACH(private, privates) {
    if (private->variable == variable && (private->elements.count || !only_storage)) return true;
  }
  return false;
}

/* Whether its name has one meaning throughout the body, and the type that the user gave it. */
static bool can_be_input(const Emitter *emitter, const LoopPlan *plan, const Variable *variable) {
  const Use *use =
      find_use(usage_of(emitter->printer->program->analysis, plan->nest.body), variable);
  if ((use && use->is_declared_here) || variable->type->is_volatile ||
      has_private(plan->privates, variable, false) ||
      has_private(emitter->code->entry, variable, true))
    return false;
  for (const Stmt *outer = plan->nest.body; outer; outer = outer->parent) {
    const LoopPlan *loop = map_get(&emitter->code->loops, outer);
    if (loop && (has_private(loop->privates, variable, true) ||
                 has_private(loop->partials, variable, true)))
      return false;
  }
  const PrivateList *lists[] = {&emitter->code->scratch, &emitter->code->heap,
                                &emitter->code->staged};
  for (int i = 0; i < COUNT_OF(lists); i++)
    if (has_private(*lists[i], variable, false)) return false;
  return true;
}

/* It has no type if it cannot be a parameter. */
static Input variable_input(Emitter *emitter, const LoopPlan *plan, const Variable *variable,
                            const char *name) {
  Printer *printer = emitter->printer;
  if (!can_be_input(emitter, plan, variable)) return (Input){0};
  Input input = {name, name, .variable = variable};
  if (emitter->region->version)
    FOR_EACH(load, emitter->region->version->hoisted) input.is_hoisted |= load.variable == variable;
  FOR_EACH(member, plan->members) {
    if (member.variable != variable) continue;
    input.is_hoisted = true;
    input.is_generic = member.is_in_place;
    input.argument = expr_text(printer, member.uses.items[0]);
  }

  const Use *use =
      find_use(usage_of(printer->program->analysis, plan->nest.loops.items[0]), variable);
  FOR_EACH(loop, plan->nest.loops) input.is_index |= loop->form->index == variable;
  bool is_changed = use && (use->is_address_taken || use->is_written) && !input.is_index;
  bool is_in_memory = map_get(&emitter->region->resident, variable) || variable->is_address_taken;
  Type *type = variable->type;
  const char *qualifier = "", *sign = "";
  if (type->kind == TYPE_ARRAY || type->kind == TYPE_POINTER) {
    /* No one type of reference binds to both restricted and plain pointers. */
    if (type->kind == TYPE_POINTER && (is_changed || is_in_memory)) return (Input){0};
    bool is_read_only = use && !is_changed && !use->is_target_written && !use->escapes;
    type = pointer_to(emitter->arena,
                      is_read_only ? read_only_type(emitter->arena, type->element) : type->element);
  } else if (is_changed || is_in_memory || type->kind == TYPE_RECORD) {
    qualifier = type->is_const || (!is_changed && is_arithmetic(type)) ? "const " : "";
    sign = "&";
  }
  input.type = TEXT(emitter, "%s%s", qualifier, declaration_text(printer, type, sign));
  input.declaration =
      TEXT(emitter, "%s%s", qualifier,
           declaration_text(printer, type, TEXT(emitter, "%s%s", sign, input.name)));
  return input;
}

/* Likewise. Of the emitter's own names, only a view's and a divisor's can be. */
static Input helper_input(Emitter *emitter, const LoopPlan *plan, const char *name) {
  const Variable *array = map_get_text(&emitter->views, name);
  if (array) {
    Input input = variable_input(emitter, plan, array, name);
    input.is_generic = true;
    return input;
  }
  FOR_EACH(uses, emitter->kernel->divisors) {
    const Expr *divisor = uses.items[0];
    const char *type = divisor_type_text(uses);
    if (map_get(&emitter->printer->substitutes, divisor) == name)
      return (Input){.name = name,
                     .argument = name,
                     .type = type,
                     .declaration = TEXT(emitter, "%s %s", type, name),
                     .variable = divisor->kind == EXPR_VARIABLE ? divisor->variable : NULL,
                     .is_divisor = true};
  }
  return (Input){0};
}

static Spelling spelling_of(Emitter *emitter, const LoopPlan *plan, const char *text,
                            int first_own_name, bool is_plain) {
  Pattern pattern =
      pattern_of(emitter->printer, text, plan->nest.body->location, first_own_name, NULL);
  Spelling spelling = {.length = pattern.length};
  Writer key = {.arena = emitter->arena};
  write_bytes(&key, pattern.key, strlen(pattern.key));
  FOR_EACH(local, pattern.free_names) {
    Input input = local->variable ? variable_input(emitter, plan, local->variable, local->name)
                                  : helper_input(emitter, plan, local->name);
    if (!input.type) return (Spelling){0};
    input.order = local->order;
    LIST_ADD(emitter->arena, spelling.inputs, input);
    if (is_plain && input.is_hoisted)
      write_text(&key, "\n%p", (const void *)input.variable);
    else
      write_text(&key, "\n%s", input.type);
  }
  spelling.key = writer_text(&key);
  return spelling;
}

/* Prints it again, aside: with no unrolling, divisors or late store, and with members as values. */
static Spelling plain_spelling(Emitter *emitter, const LoopPlan *plan, int first_own_name) {
  Printer *printer = emitter->printer;
  Writer saved = begin_capture(printer);
  Map divisors = {0};
  FOR_EACH(uses, emitter->kernel->divisors) {
    map_put(emitter->arena, &divisors, uses.items, map_get(&printer->substitutes, uses.items[0]));
    substitute_all(emitter, uses, NULL);
  }
  FOR_EACH(member, plan->members)
    substitute_all(emitter, member.uses, variable_name(printer, member.variable));
  emitter->is_untuned = true;
  print_iteration(emitter, plan);
  emitter->is_untuned = false;
  FOR_EACH(member, plan->members) substitute_all(emitter, member.uses, NULL);
  FOR_EACH(uses, emitter->kernel->divisors)
    substitute_all(emitter, uses, map_get(&divisors, uses.items));
  return spelling_of(emitter, plan, end_capture(printer, saved), first_own_name, true);
}

/* One thread runs it, and the plan has given nothing in it a place of its own. */
static bool can_stand_alone(const Emitter *emitter, const LoopPlan *plan) {
  if (!emitter->kernel || plan->inside != TEAM_THREAD || plan->nest.sunk.count) return false;
  StmtList statements = all_statements(emitter->arena, plan->nest.body);
  FOR_EACH(stmt, statements) {
    if (map_get(&emitter->code->loops, stmt) || map_get(&emitter->code->homes, stmt)) return false;
  }
  return true;
}

/* For what has been printed from `offset` on. Null if that cannot stand outside its kernel. */
static Body *note_body(Emitter *emitter, const LoopPlan *plan, size_t offset, int first_own_name) {
  const Writer *out = emitter->out;
  Location at = LIST_LAST(plan->nest.loops)->location;
  Body *body = NEW(
      emitter->arena, Body,
      .text = arena_string(emitter->arena, writer_text(out) + offset, out->length - offset),
      .name = TEXT(emitter, "%s_%d_body", function_name_at(emitter->region->region, at), at.line),
      .offset = offset, .depth = out->depth, .location = at);
  body->tuned = spelling_of(emitter, plan, body->text, first_own_name, false);
  if (!body->tuned.key) return NULL;
  FOR_EACH(input, body->tuned.inputs) body->only_follows |= input.is_generic;
  LIST_ADD(emitter->arena, emitter->bodies, body);
  return body;
}

void print_sharable_iteration(Emitter *emitter, const LoopPlan *plan) {
  bool is_sharable = can_stand_alone(emitter, plan);
  /* Named here, they count as coming from outside. */
  FOR_EACH(member, plan->members) variable_name(emitter->printer, member.variable);
  int first_own_name = count_locals(emitter->printer), first_inner = emitter->bodies.count;
  size_t offset = emitter->out->length;
  print_iteration(emitter, plan);
  Body *body = is_sharable ? note_body(emitter, plan, offset, first_own_name) : NULL;
  if (!body) return;

  const Kernel *kernel = emitter->kernel;
  for (int i = first_inner; emitter->bodies.items[i] != body; i++)
    emitter->bodies.items[i]->outer = body;
  body->is_fallback = plan->members.count;
  body->stores_late = plan == kernel->top && find_stage(kernel, STAGE_REGISTERS, STAGE_WRITE_BACK);
  bool has_fallback = emitter->region->fallback && !emitter->region->fallback->declines;
  if ((body->is_fallback || has_fallback) && kernel->stages.count == body->stores_late &&
      !kernel->holdings.arrays.count)
    body->plain = plain_spelling(emitter, plan, first_own_name);
}

bool print_sharable_trip(Emitter *emitter, const Stmt *block) {
  Stmt *loop = block->parent;
  if (block->kind != STMT_BLOCK || !loop || loop->kind != STMT_FOR || loop->body != block ||
      !loop->form || emitter->is_untuned)
    return false;
  LoopPlan plan = {.nest = {.loops = {&loop, 1, 1}, .body = loop->body}};
  if (!can_stand_alone(emitter, &plan)) return false;
  int first_own_name = count_locals(emitter->printer), first_inner = emitter->bodies.count;
  size_t offset = emitter->out->length;
  print_contents(emitter->printer, block);
  Body *body = first_inner == emitter->bodies.count
                   ? note_body(emitter, &plan, offset, first_own_name)
                   : NULL;
  if (body) body->only_follows = true;
  return true;
}

/* Sharing them */

static bool is_worth_a_call(const Body *body) {
  int length = body->tuned.length, count = body->tuned.inputs.count;
  return length >= FEWEST_LEXEMES && length >= LEXEMES_PER_ARGUMENT * count &&
         count <= MOST_ARGUMENTS;
}

/* Where a body's plain spelling has the input, or -1. */
static int plain_place(const Body *body, Input wanted) {
  FOR_EACH(input, body->plain.inputs) {
    if (input.variable == wanted.variable) return input_index;
  }
  return -1;
}

static bool can_serve_fallback(const Body *body) {
  FOR_EACH(input, body->tuned.inputs) {
    if (plain_place(body, input) < 0) return false;
  }
  return !body->is_fallback;
}

/* A statement expression is printed aside, and then an offset means nothing. */
static bool is_in_place(const Body *body, Definition definition) {
  size_t length = strlen(body->text);
  return body->offset + length <= definition.length &&
         !memcmp(definition.text + body->offset, body->text, length);
}

/* What a body has for an input of its model. */
static Input own_input(const Body *body, const Body *model, int place) {
  return body->is_fallback
             ? body->plain.inputs.items[plain_place(model, model->tuned.inputs.items[place])]
             : body->tuned.inputs.items[place];
}

static void follow(Body *body, Body *model) {
  FOR_EACH(input, model->tuned.inputs)
    model->tuned.inputs.items[input_index].is_generic |=
        !input.is_divisor && own_input(body, model, input_index).is_generic;
  body->model = model;
  body->is_called = model->is_called = true;
  model->serves_fallback |= body->is_fallback;
}

static void find_models(Arena *arena, DefinitionList definitions) {
  Map by_tuned = {0}, by_plain = {0};
  BodyList followers = {0};
  FOR_EACH(definition, definitions)
    FOR_EACH(body, definition.bodies) {
      if (!is_in_place(body, definition)) continue;
      body->is_fallback &= body->plain.key && map_get_text(&by_plain, body->plain.key);
      Body *model = body->is_fallback ? map_get_text(&by_plain, body->plain.key)
                                      : map_get_text(&by_tuned, body->tuned.key);
      if (body->only_follows) {
        LIST_ADD(arena, followers, body);
      } else if (model) {
        follow(body, model);
      } else if (is_worth_a_call(body)) {
        map_put_text(arena, &by_tuned, body->tuned.key, body);
        if (body->plain.key && can_serve_fallback(body))
          map_put_text(arena, &by_plain, body->plain.key, body);
      }
    }
  FOR_EACH(body, followers) {
    Body *model = map_get_text(&by_tuned, body->tuned.key);
    if (model && !(body->outer && body->outer->is_called)) follow(body, model);
  }
}

/* The loop's indices come first, and the rest as the kernel has them. */
static void order_inputs(Arena *arena, Body *body) {
  FOR_EACH(input, body->tuned.inputs) {
    int at = body->order.count;
    LIST_ADD(arena, body->order, input_index);
    for (; at; at--) {
      Input before = body->tuned.inputs.items[body->order.items[at - 1]];
      if (before.is_index != input.is_index ? before.is_index : before.order < input.order) break;
      body->order.items[at] = body->order.items[at - 1];
    }
    body->order.items[at] = input_index;
  }
}

static void write_function(Printer *printer, Body *body, Writer *out) {
  Arena *arena = printer->arena;
  StringList parameters = {0}, templates = {0};
  body->is_written = true;
  order_inputs(arena, body);
  FOR_EACH(place, body->order) {
    Input input = body->tuned.inputs.items[place];
    const char *type = NULL;
    if (input.is_generic || (body->serves_fallback && input.is_divisor)) {
      const char *stem = input.is_divisor ? "Divisor" : "Array";
      type = unused_type_name(
          printer, templates.count ? arena_format(arena, "%s%d", stem, templates.count + 1) : stem);
      LIST_ADD(arena, templates, arena_format(arena, "class %s", type));
    } else if (body->serves_fallback && input.is_hoisted && is_arithmetic(input.variable->type)) {
      type = value_type_text(printer, input.variable->type);
    }
    LIST_ADD(arena, parameters,
             type ? arena_format(arena, "const %s &%s", type, input.name) : input.declaration);
  }
  body->name = new_function_name(printer, body->name);
  write_line(out, "/* An iteration of the loop at line %d. */", body->location.line);
  print_line_mark(printer, body->location);
  if (templates.count) write_line(out, "template <%s>", join_strings(arena, templates, ", "));
  write_line(out, "static __device__ __forceinline__ %s\n%s(%s) {",
             body->stores_late ? "auto" : "void", body->name,
             join_strings(arena, parameters, ", "));
  for (const char *line = body->text; *line; line = strchr(line, '\n') + 1) {
    size_t margin = strspn(line, " "), excess = 2 * (size_t)(body->depth - 1);
    if (margin > excess) margin = excess;
    write_bytes(out, line + margin, strcspn(line, "\n") + 1 - margin);
  }
  write_line(out, "}\n");
}

static void write_call(Printer *printer, const Body *body, Writer *out) {
  const Body *model = body->model ? body->model : body;
  StringList arguments = {0};
  FOR_EACH(place, model->order)
    LIST_ADD(printer->arena, arguments, own_input(body, model, place).argument);
  out->depth = body->depth;
  print_line_mark(printer, body->location);
  write_line(out, "%s%s(%s);", body->stores_late ? "return " : "", model->name,
             join_strings(printer->arena, arguments, ", "));
  out->depth = 0;
}

void write_definitions(Printer *printer, DefinitionList definitions, Writer *out) {
  find_models(printer->arena, definitions);
  printer->out = out;
  FOR_EACH(definition, definitions) {
    FOR_EACH(body, definition.bodies) {
      Body *model = body->model ? body->model : body;
      if (body->is_called && !model->is_written) write_function(printer, model, out);
    }
    size_t written = 0;
    FOR_EACH(body, definition.bodies) {
      if (!body->is_called) continue;
      write_bytes(out, definition.text + written, body->offset - written);
      write_call(printer, body, out);
      written = body->offset + strlen(body->text);
    }
    write_bytes(out, definition.text + written, definition.length - written);
  }
}
