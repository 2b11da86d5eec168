/* Expressions are printed in prefix form: (+ a (double i)) adds `a` to a converted `i`. */
#include "ir/dump.h"

#include "support/writer.h"

static void dump_stmt(Writer *out, const Stmt *stmt);

static const char *operation_name(Arena *arena, const Expr *expr) {
  const char *op = operator_text(expr->op);
  switch (expr->kind) {
  case EXPR_ASSIGN: return arena_format(arena, "%s=", op);
  case EXPR_INCREMENT: return arena_format(arena, "%s%s%s", expr->is_postfix ? "post" : "", op, op);
  case EXPR_CONDITIONAL: return "?:";
  case EXPR_CONVERT:
    return arena_format(arena, "%s%s", expr->is_explicit ? "cast " : "",
                        describe_type(arena, expr->type));
  case EXPR_ADDRESS: return "&";
  case EXPR_DEREFERENCE: return "*";
  case EXPR_SUBSCRIPT: return "[]";
  case EXPR_MEMBER: return arena_format(arena, ".%s", expr->field->name);
  case EXPR_CALL: return arena_format(arena, "call %s", expr->function->name);
  case EXPR_INITIALIZER:
    return expr->field ? arena_format(arena, "{.%s}", expr->field->name) : "{}";
  case EXPR_COMPOUND_LITERAL: return arena_format(arena, "set %s", expr->variable->name);
  case EXPR_STATEMENTS: return "statements";
  case EXPR_UNSUPPORTED: return arena_format(arena, "unsupported <%s>", expr->text);
  default: return op;
  }
}

/* Writes a space first. */
static void dump_expr(Writer *out, const Expr *expr) {
  if (!expr || expr->kind <= EXPR_VARIABLE) {
    bool is_imaginary = expr && expr->kind == EXPR_FLOAT && expr->type->kind == TYPE_COMPLEX;
    write_text(out, " %s%s", expr ? describe_expr(out->arena, expr) : "_",
               is_imaginary ? "*i" : "");
    return;
  }
  write_text(out, " (%s", operation_name(out->arena, expr));
  FOR_EACH(child, expr->operands) dump_expr(out, child);
  if (expr->kind == EXPR_STATEMENTS) {
    write_open(out, "%s", "");
    dump_stmt(out, expr->statements);
    out->depth--;
  }
  write_text(out, ")");
}

static const char *value_text(ClauseValue value) { return value.text ? value.text : ""; }

static void dump_clause(Writer *out, const Clause *clause) {
  StringList parts = {0};
  if (clause->reduction) LIST_ADD(out->arena, parts, operator_text(clause->reduction));
  if (clause->count > 1) LIST_ADD(out->arena, parts, arena_format(out->arena, "%d", clause->count));
  FOR_EACH(value, clause->values) LIST_ADD(out->arena, parts, value.text);
  FOR_EACH(item, clause->items) {
    const char *text = item->base.text;
    FOR_EACH(bounds, item->bounds)
      text = arena_format(out->arena, "%s [%s:%s]", text, value_text(bounds.start),
                          value_text(bounds.length));
    LIST_ADD(out->arena, parts, text);
  }
  write_text(out, " %s", clause->name);
  if (parts.count) write_text(out, "(%s)", join_strings(out->arena, parts, ", "));
}

static void dump_directive(Writer *out, const Directive *directive) {
  write_text(out, "acc %s", directive->kind == DIRECTIVE_LOOP ? "loop" : directive->name);
  FOR_EACH(clause, directive->clauses) dump_clause(out, clause);
}

static void dump_loop_form(Writer *out, const LoopForm *form) {
  write_text(out, "count %s from", form->index->name);
  dump_expr(out, form->first);
  write_text(out, " while %s", operator_text(form->comparison));
  dump_expr(out, form->limit);
  write_text(out, " by");
  dump_expr(out, form->step);
}

static void dump_atomic(Writer *out, const Atomic *atomic) {
  write_text(out, ":");
  dump_expr(out, atomic->target);
  if (atomic->operand) {
    write_text(out, " %s%s=", atomic->is_reversed ? "reversed " : "", operator_text(atomic->op));
    dump_expr(out, atomic->operand);
  }
  if (!atomic->captured) return;
  write_text(out, ", %s value to", atomic->captures_old || !atomic->operand ? "old" : "new");
  dump_expr(out, atomic->captured);
}

static const char *declaration(Arena *arena, const Variable *variable) {
  return arena_format(arena, "%s: %s", variable->name, describe_type(arena, variable->type));
}

static void dump_head(Writer *out, const Stmt *stmt) {
  static const char *const names[] = {
      [STMT_BLOCK] = "block",       [STMT_EXPRESSION] = "evaluate",
      [STMT_DECLARE] = "declare",   [STMT_IF] = "if",
      [STMT_WHILE] = "while",       [STMT_DO] = "do",
      [STMT_FOR] = "for",           [STMT_SWITCH] = "switch",
      [STMT_CASE] = "case",         [STMT_LABEL] = "label",
      [STMT_GOTO] = "goto",         [STMT_BREAK] = "break",
      [STMT_CONTINUE] = "continue", [STMT_RETURN] = "return",
      [STMT_CONSTRUCT] = "",        [STMT_STANDALONE] = "",
      [STMT_ATOMIC] = "",           [STMT_UNSUPPORTED] = "unsupported"};
  write_text(out, "%s", names[stmt->kind]);
  if (stmt->kind == STMT_DECLARE) write_text(out, " %s", declaration(out->arena, stmt->variable));
  if (stmt->kind == STMT_LABEL || stmt->kind == STMT_GOTO) write_text(out, " %s", stmt->text);
  if (stmt->expr) dump_expr(out, stmt->expr);
  if (stmt->step) dump_expr(out, stmt->step);
}

static void dump_stmt(Writer *out, const Stmt *stmt) {
  bool is_counted = stmt->kind == STMT_FOR && stmt->form;
  write_text(out, "%d: ", stmt->location.line);
  if (stmt->directive) dump_directive(out, stmt->directive);
  if (stmt->directive && stmt->kind == STMT_FOR) write_text(out, ": ");
  if (stmt->kind == STMT_ATOMIC && stmt->atomic) dump_atomic(out, stmt->atomic);
  is_counted ? dump_loop_form(out, stmt->form) : dump_head(out, stmt);
  write_open(out, "%s", "");
  FOR_EACH(child, stmt->statements) {
    if (!is_counted) dump_stmt(out, child);
  }
  if (stmt->body && stmt->kind != STMT_ATOMIC) dump_stmt(out, stmt->body);
  out->depth--;
  if (!stmt->otherwise) return;
  write_text(out, "else ");
  dump_stmt(out, stmt->otherwise);
}

static void dump_function(Writer *out, const Function *function) {
  StringList parameters = {0};
  FOR_EACH(parameter, function->parameters)
    LIST_ADD(out->arena, parameters, declaration(out->arena, parameter));
  write_text(out, "function %s(%s): %s", function->name, join_strings(out->arena, parameters, ", "),
             describe_type(out->arena, function->result));
  if (function->bound) write_text(out, ", bound to %s", function->bound->name);
  if (function->routine) {
    write_text(out, ", ");
    dump_directive(out, function->routine);
  }
  write_open(out, "%s", "");
  if (function->body)
    FOR_EACH(stmt, function->body->statements) dump_stmt(out, stmt);
  out->depth--;
}

void dump_unit(const Unit *unit, FILE *stream) {
  Writer out = {.arena = unit->arena};
  FOR_EACH(directive, unit->declares) {
    dump_directive(&out, directive);
    write_text(&out, "\n");
  }
  FOR_EACH(function, unit->functions) dump_function(&out, function);
  fputs(writer_text(&out), stream);
}

void dump_tree(Arena *arena, const Stmt *root, FILE *stream) {
  Writer out = {.arena = arena};
  dump_stmt(&out, root);
  fputs(writer_text(&out), stream);
}
