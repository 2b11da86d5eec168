#include "plan/context.h"

#include "ir/library.h"
#include "ir/walk.h"

#include <string.h>

bool is_resident(const Context *context, const Variable *variable) {
  if (context->plan && map_get(&context->plan->resident, variable)) return true;
  if (context->region && find_capture(context->region, variable)) return false;
  return variable->storage == STORAGE_STATIC || variable->storage == STORAGE_EXTERNAL;
}

bool is_live_out(const Context *context, const Stmt *stmt, const Variable *variable) {
  const Capture *capture = context->region ? find_capture(context->region, variable) : NULL;
  bool is_shared =
      capture ? !capture->is_private
              : variable->storage == STORAGE_STATIC || variable->storage == STORAGE_EXTERNAL;
  if (is_shared) return is_live_after(context->analysis, stmt, variable);
  return is_read_later(context->analysis, stmt, context->scope, variable);
}

const DataItem *gang_storage_item(const Context *context, const Variable *variable) {
  if (!context->region) return NULL;
  const Directive *directive = context->scope->directive;
  const DataItem *item = find_item(directive, CLAUSE_PRIVATE, variable, NULL);
  if (!item) item = find_item(directive, CLAUSE_FIRSTPRIVATE, variable, NULL);
  if (!item) return NULL;
  const Capture *capture = find_capture(context->region, variable);
  bool is_storage = item->bounds.count || variable->type->kind == TYPE_ARRAY ||
                    (capture && capture->passing == PASS_SNAPSHOT);
  return is_storage ? item : NULL;
}

Expr *clause_value(const Context *context, Expr *expr) {
  long long constant;
  if (expr && constant_integer(expr, &constant))
    return integer_expr(context->arena, constant == (int)constant ? int_type() : long_type(),
                        constant);
  Variable *passed =
      expr && context->region ? map_get(&context->region->clause_values, expr) : NULL;
  return passed ? variable_expr(context->arena, passed) : expr;
}

bool is_fixed_in(const Context *context, const Expr *expr, const Stmt *stmt) {
  if (!expr) return true;
  const Usage *inside = usage_of(context->analysis, stmt);
  FOR_EACH(read, usage_of_expr(context->analysis, expr)->uses) {
    const Use *use = find_use(inside, read->variable);
    if (use && (use->is_written || use->is_declared_here)) return false;
    if (use && use->is_address_taken && is_scalar(use->variable->type)) return false;
  }
  return true;
}

bool is_repeatable(const Context *context, const Expr *expr) {
  if (!expr) return true;
  const Usage *usage = usage_of_expr(context->analysis, expr);
  if (!is_pure(context->analysis, expr) || usage->globals.count) return false;
  FOR_EACH(callee, usage->callees) {
    if (named_levels(callee->routine) ||
        usage_of(context->analysis, callee->body)->reads_indirectly)
      return false;
  }
  return true;
}

static bool is_load(const Context *context, const Expr *expr) {
  if (expr->kind == EXPR_VARIABLE)
    return is_resident(context, expr->variable) && expr->type->kind != TYPE_ARRAY;
  return is_indirect(expr);
}

static bool is_host_type(const Type *type) {
  return type->kind != TYPE_COMPLEX && type->kind != TYPE_OPAQUE &&
         !(type->kind == TYPE_FLOAT && type->size > 8);
}

bool launcher_knows_trips(const Context *context, const Stmt *loop, StmtList statements) {
  const LoopForm *form = loop->form;
  return launcher_knows(context, form->first, statements) &&
         launcher_knows(context, form->limit, statements) &&
         launcher_knows(context, form->step, statements);
}

bool launcher_can_run(const Context *context, const Expr *expr, bool may_fetch) {
  if (!expr) return true;
  if (!is_host_type(expr->type) || (is_load(context, expr) && !may_fetch)) return false;
  switch (expr->kind) {
  case EXPR_VARIABLE: {
    const Variable *variable = expr->variable;
    if (gang_storage_item(context, variable)) return false;
    return is_scalar(expr->type) || is_resident(context, variable);
  }
  case EXPR_ASSIGN:
  case EXPR_INCREMENT:
    if (operand(expr, 0)->kind != EXPR_VARIABLE || is_load(context, operand(expr, 0))) return false;
    break;
  case EXPR_MEMBER:
    if (expr->field->is_bit_field) return false;
    break;
  case EXPR_INTEGER:
  case EXPR_FLOAT:
  case EXPR_UNARY:
  case EXPR_BINARY:
  case EXPR_CONDITIONAL:
  case EXPR_CONVERT:
  case EXPR_SUBSCRIPT:
  case EXPR_DEREFERENCE: break;
  default: return false;
  }
  FOR_EACH(child, expr->operands) {
    if (!launcher_can_run(context, child, may_fetch)) return false;
  }
  return true;
}

bool launcher_knows(const Context *context, const Expr *expr, StmtList statements) {
  if (!context->region || !launcher_can_run(context, expr, false)) return false;
  FOR_EACH(stmt, statements) {
    if (!is_fixed_in(context, expr, stmt)) return false;
  }
  return true;
}

typedef struct {
  const Stmt *root;
  StmtList labels;
  bool crosses;
} JumpSearch;

static bool has_label(StmtList labels, const char *name) {
  FOR_EACH(label, labels) {
    if (!strcmp(label->text, name)) return true;
  }
  return false;
}

static const Stmt *enclosing_switch(const Stmt *stmt) {
  while (stmt->kind != STMT_SWITCH) stmt = stmt->parent;
  return stmt;
}

static bool note_jump(void *context, Stmt *stmt) {
  JumpSearch *search = context;
  switch (stmt->kind) {
  case STMT_BREAK:
  case STMT_CONTINUE: search->crosses |= !is_inside(jump_target(stmt), search->root); break;
  case STMT_CASE: search->crosses |= !is_inside(enclosing_switch(stmt), search->root); break;
  case STMT_GOTO: search->crosses |= !has_label(search->labels, stmt->text); break;
  case STMT_RETURN: search->crosses = true; break;
  default: break;
  }
  return true;
}

bool has_crossing_jump(const Context *context, const Stmt *stmt) {
  JumpSearch search = {stmt, find_statements(context->arena, stmt, STMT_LABEL), false};
  walk_stmt(&(Visitor){.stmt = note_jump, .context = &search}, stmt);
  if (!search.labels.count) return search.crosses;
  StmtList jumps = find_statements(context->arena, context->scope, STMT_GOTO);
  FOR_EACH(jump, jumps)
    search.crosses |= !is_inside(jump, stmt) && has_label(search.labels, jump->text);
  return search.crosses;
}

unsigned call_level(const Expr *call) {
  unsigned declared = named_levels(call->function->routine);
  return declared ? declared : named_levels(device_callee(call)->routine);
}

unsigned called_levels(const Context *context, const Stmt *stmt) {
  unsigned levels = 0;
  ExprList calls = find_expressions(context->arena, stmt, EXPR_CALL);
  FOR_EACH(call, calls) levels |= call_level(call);
  return levels;
}

bool same_in_same_trip(const Expr *a, StmtList a_loops, const Expr *b, StmtList b_loops) {
  if (a->kind != b->kind || a->op != b->op || a->operands.count != b->operands.count ||
      !same_type(a->type, b->type))
    return false;
  FOR_EACH(loop, a_loops) {
    if (a->kind == EXPR_VARIABLE && a->variable == loop->form->index)
      return loop_index < b_loops.count && b->variable == b_loops.items[loop_index]->form->index;
  }
  if (!a->operands.count || a->kind == EXPR_CALL || a->kind == EXPR_INITIALIZER)
    return same_expr(a, b);
  if (a->kind == EXPR_MEMBER && a->field != b->field) return false;
  FOR_EACH(child, a->operands) {
    if (!same_in_same_trip(child, a_loops, operand(b, child_index), b_loops)) return false;
  }
  return true;
}

Variable *root_variable(const Expr *expr) {
  while (expr->kind != EXPR_VARIABLE && expr->operands.count) expr = operand(expr, 0);
  return expr->kind == EXPR_VARIABLE ? expr->variable : NULL;
}

StmtList contents_of(Arena *arena, const Stmt *stmt) {
  stmt = without_braces(stmt);
  if (stmt->kind == STMT_BLOCK) return stmt->statements;
  StmtList alone = {0};
  LIST_ADD(arena, alone, (Stmt *)stmt);
  return alone;
}

void add_to_group(Arena *arena, ExprGroups *groups, Expr *expr) {
  int at = 0;
  while (at < groups->count && !same_expr(groups->items[at].items[0], expr)) at++;
  if (at == groups->count) LIST_ADD(arena, *groups, (ExprList){0});
  LIST_ADD(arena, groups->items[at], expr);
}

Context context_for(const Program *program, const Stmt *scope) {
  const Directive *directive = scope ? scope->directive : NULL;
  return (Context){.program = program,
                   .arena = program->unit->arena,
                   .analysis = program->analysis,
                   .diagnostics = program->unit->diagnostics,
                   .scope = scope,
                   .is_kernels = directive && directive->kind == DIRECTIVE_KERNELS};
}
