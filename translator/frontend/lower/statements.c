/* Statements. Each is appended to the list being filled, after the hidden declarations that it
 * needs. libclang drops a statement that it rejects, sometimes without a word, so any text that no
 * statement covers becomes a STMT_UNSUPPORTED. */
#include "frontend/lower/lowering.h"

static size_t append_stmt(Lowering *lowering, CXCursor cursor);

Stmt *new_stmt(Lowering *lowering, StmtKind kind, Span span) {
  Location at = location_at(lowering, span.begin);
  size_t end =
      span.end > span.begin ? original_offset(&lowering->marked, span.end - 1) + 1 : at.offset;
  return NEW(lowering->arena, Stmt, .kind = kind, .location = at, .span = {at.offset, end});
}

/* Gives a statement its place, and returns where it ends. */
static size_t append(Lowering *lowering, Stmt parts, Span span) {
  Stmt *stmt = new_stmt(lowering, parts.kind, span);
  parts.location = stmt->location;
  parts.span = stmt->span;
  *stmt = parts;
  LIST_ADD(lowering->arena, *lowering->place.statements, stmt);
  return span.end;
}

size_t append_unsupported(Lowering *lowering, Span span, const char *what) {
  return append(
      lowering,
      (Stmt){.kind = STMT_UNSUPPORTED, .text = what, .expr = unreadable_code(lowering, span, what)},
      span);
}

static Span with_semicolon(const Lowering *lowering, Span span) {
  size_t next = skip_blanks(lowering->text, span.end);
  return (Span){span.begin, lowering->text[next] == ';' ? next + 1 : span.end};
}

static size_t append_dropped(Lowering *lowering, size_t begin) {
  Span span = with_semicolon(lowering, (Span){begin, find_separator(lowering->text, begin, ";")});
  return append_unsupported(lowering, span, rejected_code(lowering, span));
}

static void cover_gap(Lowering *lowering, Span gap) {
  gap.begin = skip_blanks(lowering->text, gap.begin);
  while (gap.begin < gap.end &&
         (lowering->text[gap.begin] == ';' || token_is(lowering->text, gap.begin, "__extension__")))
    gap.begin = next_token(lowering->text, gap.begin);
  if (gap.begin < gap.end) append_unsupported(lowering, gap, rejected_code(lowering, gap));
}

Stmt *lower_stmt(Lowering *lowering, CXCursor cursor, size_t *end) {
  StmtList statements = {0}, *outer = lowering->place.statements;
  lowering->place.statements = &statements;
  Span span = {offset_of(cursor), append_stmt(lowering, cursor)};
  lowering->place.statements = outer;
  if (end) *end = span.end;
  if (statements.count == 1 && statements.items[0]->kind != STMT_DECLARE)
    return statements.items[0];
  Stmt *block = new_stmt(lowering, STMT_BLOCK, span);
  block->statements = statements;
  return block;
}

static size_t append_block(Lowering *lowering, CXCursor cursor) {
  Stmt block = {.kind = STMT_BLOCK};
  Span span = span_of(cursor);
  StmtList *outer = lowering->place.statements;
  lowering->place.statements = &block.statements;
  size_t covered = span.begin + 1;
  CursorList children = children_of(lowering, cursor);
  FOR_EACH(child, children) {
    cover_gap(lowering, (Span){covered, offset_of(child)});
    covered = append_stmt(lowering, child);
  }
  cover_gap(lowering, (Span){covered, span.end - 1});
  lowering->place.statements = outer;
  return append(lowering, block, span);
}

static size_t append_declarations(Lowering *lowering, CXCursor cursor) {
  Span span = span_of(cursor);
  StmtList *statements = lowering->place.statements;
  int first = statements->count;
  CursorList children = children_of(lowering, cursor);
  bool is_whole = !has_parse_errors(lowering, span); /* A bad initializer just goes missing. */
  FOR_EACH(child, children) {
    if (clang_isInvalidDeclaration(child))
      is_whole = false;
    else
      lower_declaration(lowering, child, span.begin);
  }
  if (!is_whole) append_unsupported(lowering, span, rejected_code(lowering, span));
  Span original = new_stmt(lowering, STMT_DECLARE, span)->span;
  for (int i = first; i < statements->count; i++) statements->items[i]->span = original;
  return span.end;
}

static size_t append_if(Lowering *lowering, CursorList children, Span span) {
  Stmt stmt = {.kind = STMT_IF, .expr = lower_expr(lowering, children.items[0])};
  stmt.body = lower_stmt(lowering, children.items[1], &span.end);
  size_t next = skip_blanks(lowering->text, span.end);
  if (children.count > 2) {
    int depth = lowering->depth; /* A chain of else-ifs is no deeper than its first link. */
    lowering->depth -= children.items[2].kind == CXCursor_IfStmt;
    stmt.otherwise = lower_stmt(lowering, children.items[2], &span.end);
    lowering->depth = depth;
  } else if (token_is(lowering->text, next, "else")) {
    span.end = append_dropped(lowering, next);
    stmt.otherwise = lowering->place.statements->items[--lowering->place.statements->count];
  }
  return append(lowering, stmt, span);
}

/* A part that is absent leaves no child, so each is known by the semicolons around it. */
static size_t append_for(Lowering *lowering, CursorList children, Span span) {
  const char *text = lowering->text;
  size_t opening = next_token(text, span.begin), first = find_separator(text, opening + 1, ";");
  size_t second = text[first] ? find_separator(text, first + 1, ";") : first;
  size_t ends[] = {opening, first, second,
                   text[second] ? find_separator(text, second + 1, "") : second};
  Stmt loop = {.kind = STMT_FOR};
  int next = 0;
  for (int part = 0; part < 3; part++) {
    Span range = {ends[part] + 1, ends[part + 1]};
    CXCursor child = children.items[next];
    bool is_present = next < children.count - 1 && offset_of(child) < range.end;
    next += is_present;
    if (!is_present && skip_blanks(text, range.begin) >= range.end) continue;
    StmtList *outer = lowering->place.statements;
    if (!part || !is_present) lowering->place.statements = &loop.statements;
    if (!is_present)
      cover_gap(lowering, range);
    else if (!part)
      append_stmt(lowering, child);
    else
      *(part == 1 ? &loop.expr : &loop.step) = lower_repeated_expr(lowering, child);
    lowering->place.statements = outer;
  }
  loop.body = lower_stmt(lowering, LIST_LAST(children), &span.end);
  return append(lowering, loop, span);
}

static size_t append_do(Lowering *lowering, CursorList children, Span span) {
  Stmt loop = {.kind = STMT_DO, .body = lower_stmt(lowering, children.items[0], NULL)};
  loop.expr = lower_repeated_expr(lowering, children.items[1]);
  return append(lowering, loop, with_semicolon(lowering, span));
}

static size_t append_headed(Lowering *lowering, StmtKind kind, CursorList children, Span span) {
  Stmt stmt = {
      .kind = kind,
      .expr = (kind == STMT_WHILE ? lower_repeated_expr : lower_expr)(lowering, children.items[0])};
  stmt.body = lower_stmt(lowering, children.items[1], &span.end);
  return append(lowering, stmt, span);
}

/* A label opens no scope: when declarations come first, they and the rest follow it in the list. */
static size_t append_labelled(Lowering *lowering, Stmt label, CXCursor body, Span span) {
  StmtList statements = {0}, *outer = lowering->place.statements;
  lowering->place.statements = &statements;
  lowering->depth--;
  size_t end = append_stmt(lowering, body);
  lowering->depth++;
  lowering->place.statements = outer;
  bool takes_first = statements.count && statements.items[0]->kind != STMT_DECLARE;
  span.end = takes_first && statements.count == 1 ? end : offset_of(body);
  label.body = takes_first ? statements.items[0]
                           : new_stmt(lowering, STMT_BLOCK, (Span){span.end, span.end});
  append(lowering, label, span);
  for (int i = takes_first; i < statements.count; i++)
    LIST_ADD(lowering->arena, *outer, statements.items[i]);
  return end;
}

/* GNU's __label__ lets a function have several labels of one name, which the IR tells apart. */
static const char *label_text(Lowering *lowering, CXCursor label) {
  Map *owners = &lowering->place.function->labels;
  const char *spelling = spelling_of(lowering, label), *name = spelling;
  const char *place = lowering->text + offset_of(label), *owner = NULL;
  for (int i = 2; (owner = map_get_text(owners, name)) && owner != place; i++)
    name = arena_format(lowering->arena, "%s_%d", spelling, i);
  map_put_text(lowering->arena, owners, name, place);
  return name;
}

static size_t append_case(Lowering *lowering, CursorList children, Span span) {
  Stmt label = {.kind = STMT_CASE};
  if (children.count > 1) label.expr = lower_expr(lowering, children.items[0]);
  if (children.count > 2) label.step = lower_expr(lowering, children.items[1]);
  return append_labelled(lowering, label, LIST_LAST(children), span);
}

static Expr *returned_value(Lowering *lowering, CursorList children) {
  if (!children.count) return NULL;
  Expr *value = lower_expr(lowering, children.items[0]);
  return convert(lowering, lowering->place.function->function.result, value);
}

/* Statements that end with a semicolon of their own. */
static size_t append_simple(Lowering *lowering, CXCursor cursor, CursorList children) {
  Span span = with_semicolon(lowering, span_of(cursor));
  Stmt stmt = {.kind = STMT_EXPRESSION};
  switch (cursor.kind) {
  case CXCursor_BreakStmt: stmt.kind = STMT_BREAK; break;
  case CXCursor_ContinueStmt: stmt.kind = STMT_CONTINUE; break;
  case CXCursor_GotoStmt:
    stmt = (Stmt){.kind = STMT_GOTO,
                  .text = label_text(lowering, clang_getCursorReferenced(children.items[0]))};
    break;
  case CXCursor_ReturnStmt:
    stmt = (Stmt){.kind = STMT_RETURN, .expr = returned_value(lowering, children)};
    break;
  case CXCursor_GCCAsmStmt: return append_unsupported(lowering, span, "inline assembly");
  case CXCursor_IndirectGotoStmt: return append_unsupported(lowering, span, "a computed goto");
  default:
    if (!clang_isExpression(cursor.kind))
      return append_unsupported(lowering, span, "this kind of statement");
    stmt.expr = lower_expr(lowering, cursor);
  }
  return append(lowering, stmt, span);
}

static size_t append_by_kind(Lowering *lowering, CXCursor cursor, Span start) {
  if (cursor.kind == CXCursor_CompoundStmt) return append_block(lowering, cursor);
  if (cursor.kind == CXCursor_DeclStmt) return append_declarations(lowering, cursor);
  CursorList children =
      clang_isExpression(cursor.kind) ? (CursorList){0} : children_of(lowering, cursor);
  switch (cursor.kind) {
  case CXCursor_IfStmt: return append_if(lowering, children, start);
  case CXCursor_ForStmt: return append_for(lowering, children, start);
  case CXCursor_WhileStmt: return append_headed(lowering, STMT_WHILE, children, start);
  case CXCursor_SwitchStmt: return append_headed(lowering, STMT_SWITCH, children, start);
  case CXCursor_DoStmt: return append_do(lowering, children, span_of(cursor));
  case CXCursor_CaseStmt:
  case CXCursor_DefaultStmt: return append_case(lowering, children, start);
  case CXCursor_LabelStmt:
    return append_labelled(lowering,
                           (Stmt){.kind = STMT_LABEL, .text = label_text(lowering, cursor)},
                           LIST_LAST(children), start);
  case CXCursor_NullStmt:
    if (lowering->text[start.begin] != ';') return append_dropped(lowering, start.begin);
    return append(lowering, (Stmt){.kind = STMT_BLOCK}, (Span){start.begin, start.begin + 1});
  default:
    /* A statement with attributes, such as fallthrough. */
    if (cursor.kind == CXCursor_UnexposedStmt && children.count == 1)
      return append_stmt(lowering, children.items[0]);
    return append_simple(lowering, cursor, children);
  }
}

/* Returns where the statement ends. */
static size_t append_stmt(Lowering *lowering, CXCursor cursor) {
  size_t begin = offset_of(cursor);
  if (lowering->depth > DEEPEST_NESTING) {
    report_error(lowering->unit->diagnostics, location_at(lowering, begin),
                 "more than %d nested statements", DEEPEST_NESTING);
    return append(lowering, (Stmt){.kind = STMT_BLOCK}, with_semicolon(lowering, span_of(cursor)));
  }
  Marker *marker = marker_from(&lowering->marked, begin);
  lowering->depth++;
  size_t end = marker && marker->span.begin == begin
                   ? append_directive(lowering, marker, cursor)
                   : append_by_kind(lowering, cursor, (Span){begin, begin});
  lowering->depth--;
  return end;
}
