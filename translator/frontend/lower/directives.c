/* Markers back to directives, with typed clauses and the statements that they govern. */
#include "frontend/lower/lowering.h"

void lower_clauses(Lowering *lowering, Marker *marker, CXCursor call) {
  ParsedDirective *parsed = marker->parsed;
  CursorList parts = expressions_of(lowering, call);
  marker->is_lowered = true;
  if (!report_parse_errors(lowering, parsed->directive->span)) return;
  if (call.kind != CXCursor_CallExpr || parts.count != marker->operands.count + 2) {
    report_error(lowering->unit->diagnostics, parsed->directive->location, "this directive uses %s",
                 rejected_code(lowering, marker->span));
    return;
  }
  FOR_EACH(value, marker->operands) {
    /* Under the conversions of an argument lie the marker's own parentheses. */
    CXCursor argument = parts.items[value_index + 2];
    for (CursorList inner; argument.kind == CXCursor_UnexposedExpr &&
                           (inner = expressions_of(lowering, argument)).count == 1;)
      argument = inner.items[0];
    lowering->place.is_in_clause = true;
    value->expr = lower_expr(lowering, argument);
    lowering->place.is_in_clause = false;
    if (value->expr->kind != EXPR_UNSUPPORTED || value->expr->type->kind != TYPE_OPAQUE) continue;
    report_error(lowering->unit->diagnostics, value->expr->location, "a clause cannot hold %s",
                 value->expr->text);
    return;
  }
  check_clauses(lowering->unit, parsed);
}

/* Moves the loop's clauses out of a combined construct. */
static Directive *split_loop_part(Arena *arena, Directive *compute) {
  Directive *loop = arena_copy(arena, compute, sizeof *compute);
  loop->kind = DIRECTIVE_LOOP;
  loop->clauses.count = loop->clauses.capacity = 0;
  int kept = 0;
  FOR_EACH(clause, compute->clauses) {
    if (find_clause_rule(clause->name, ONLY(DIRECTIVE_LOOP)))
      LIST_ADD(arena, loop->clauses, clause);
    else
      compute->clauses.items[kept++] = clause;
  }
  compute->clauses.count = kept;
  return loop;
}

/* Braces around the loop, and hidden declarations before it, are looked through. False if
 * there is no loop to take the directive. */
static bool attach_loop_directive(Lowering *lowering, Directive *directive, Stmt *body) {
  Stmt *loop = without_braces(body);
  if (loop->kind == STMT_BLOCK && loop->statements.count &&
      LIST_LAST(loop->statements)->span.begin == loop->span.begin)
    loop = LIST_LAST(loop->statements);
  bool only_says_seq = directive->clauses.count == 1 && find_clause(directive, CLAUSE_SEQ);
  if ((loop->kind == STMT_WHILE || loop->kind == STMT_DO) && only_says_seq)
    report_warning(lowering->unit->diagnostics, directive->location,
                   "OpenACC wants a for loop after '%s'; this loop runs in order anyway",
                   directive->name);
  else if (loop->kind != STMT_FOR)
    report_error(lowering->unit->diagnostics, loop->location, "'%s' must be followed by a for loop",
                 directive->name);
  else if (loop->directive)
    report_error(lowering->unit->diagnostics, loop->directive->location,
                 "this loop already has a '%s' directive", directive->name);
  else
    loop->directive = directive;
  return loop->directive == directive;
}

static Stmt *directive_stmt(Lowering *lowering, StmtKind kind, Directive *directive, Stmt *body) {
  return NEW(lowering->arena, Stmt, .kind = kind, .location = directive->location,
             .span = {directive->span.begin, body ? body->span.end : directive->span.end},
             .directive = directive, .body = body);
}

static Stmt *governed(Lowering *lowering, Directive *directive, Stmt *body) {
  if (directive->kind == DIRECTIVE_LOOP) {
    attach_loop_directive(lowering, directive, body);
    return body;
  }
  if (directive->kind == DIRECTIVE_CACHE) {
    Stmt *block = directive_stmt(lowering, STMT_BLOCK, directive, body);
    block->directive = NULL;
    block->body = NULL;
    LIST_ADD(lowering->arena, block->statements,
             directive_stmt(lowering, STMT_STANDALONE, directive, NULL));
    LIST_ADD(lowering->arena, block->statements, body);
    return block;
  }
  if (directive->is_combined)
    directive->is_combined =
        attach_loop_directive(lowering, split_loop_part(lowering->arena, directive), body);
  return directive_stmt(lowering,
                        directive->kind == DIRECTIVE_ATOMIC ? STMT_ATOMIC : STMT_CONSTRUCT,
                        directive, body);
}

/* libclang says "expected" where a declaration or a brace stands in the statement's place. */
static void report_missing_statement(Lowering *lowering, Marker *marker) {
  const Directive *directive = marker->parsed->directive;
  size_t next = skip_blanks(lowering->text, marker->span.end);
  Span rest = {original_offset(&lowering->marked, next),
               original_offset(&lowering->marked, find_separator(lowering->text, next, ";")) + 1};
  int first = first_error_from(lowering, rest.begin);
  bool is_misplaced = first < lowering->errors.count &&
                      lowering->errors.items[first].location.offset == rest.begin &&
                      starts_with(lowering->errors.items[first].message, "expected");
  marker->is_lowered = true;
  if (is_misplaced || report_parse_errors(lowering, (Span){directive->span.begin, rest.end}))
    report_error(lowering->unit->diagnostics, directive->location,
                 "'%s' must be followed by a statement", directive->name);
}

size_t append_directive(Lowering *lowering, Marker *marker, CXCursor cursor) {
  Directive *directive = marker->parsed->directive;
  StmtList *statements = lowering->place.statements;
  size_t end = marker->span.end;
  if (!marker->is_prefix) {
    lower_clauses(lowering, marker, cursor);
    if (directive->kind == DIRECTIVE_DATA)
      report_warning(lowering->unit->diagnostics, directive->location,
                     "no statement follows this 'data', so it has no effect; 'enter data' would "
                     "keep the data on the device");
    else if (directive->kind != DIRECTIVE_ROUTINE)
      LIST_ADD(lowering->arena, *statements,
               directive_stmt(lowering, STMT_STANDALONE, directive, NULL));
    return end;
  }
  CursorList children = children_of(lowering, cursor);
  if (children.count < 3 || (children.items[2].kind == CXCursor_NullStmt &&
                             lowering->text[offset_of(children.items[2])] != ';')) {
    report_missing_statement(lowering, marker);
    return end;
  }
  lower_clauses(lowering, marker, children.items[0]);
  Stmt *body = lower_stmt(lowering, children.items[2], &end);
  LIST_ADD(lowering->arena, *statements, governed(lowering, directive, body));
  if (is_compute_directive(directive))
    report_device_errors(lowering, cursor, LIST_LAST(*statements)->span);
  return end;
}
