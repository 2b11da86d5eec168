/* Variables, typedefs and functions: one IR object each, made when it is first mentioned. */
#include "frontend/lower/lowering.h"

#include <stdlib.h>
#include <string.h>

static bool has_token(const Lowering *lowering, Span span, const char *spelling) {
  return find_token(lowering->text, span, spelling) < span.end;
}

static bool is_attribute(Lowering *lowering, CXCursor cursor, const char *name) {
  if (!clang_isAttribute(cursor.kind)) return false;
  size_t at = span_of(cursor).begin;
  if (token_is(lowering->text, at, "gnu") || token_is(lowering->text, at, "__gnu__"))
    for (int i = 0; i < 3; i++) at = next_token(lowering->text, at); /* [[gnu::name]] */
  return token_is(lowering->text, at, name) ||
         token_is(lowering->text, at, arena_format(lowering->arena, "__%s__", name));
}

bool has_attribute(Lowering *lowering, CXCursor cursor, const char *name) {
  if (!clang_Cursor_hasAttrs(cursor)) return false;
  CursorList children = children_of(lowering, cursor);
  FOR_EACH(child, children) {
    if (is_attribute(lowering, child, name)) return true;
  }
  return false;
}

static void add_local(Lowering *lowering, Variable *variable) {
  FunctionEntry *owner = lowering->place.function;
  if (!owner) return;
  variable->function = &owner->function;
  LIST_ADD(lowering->arena, owner->locals, variable);
}

static void find_register_keyword(Lowering *lowering, Variable *variable, CXCursor cursor,
                                  size_t begin) {
  if (clang_Cursor_getStorageClass(cursor) != CX_SC_Register) return;
  size_t at = find_token(lowering->text, (Span){begin, offset_of(cursor)}, "register");
  if (at == offset_of(cursor)) return;
  at = original_offset(&lowering->marked, at);
  variable->register_keyword = (Span){at, at + strlen("register")};
}

/* double a[restrict n] is double *restrict a. */
static Type *parameter_type(Lowering *lowering, CXCursor cursor, Type *declared) {
  enum CXTypeKind kind = clang_getCanonicalType(clang_getCursorType(cursor)).kind;
  if (kind == CXType_FunctionProto || kind == CXType_FunctionNoProto)
    return pointer_to(lowering->arena, declared);
  if (declared->kind != TYPE_ARRAY) return declared;
  Type *pointer = pointer_to(lowering->arena, declared->element);
  const char *text = lowering->text;
  Span declarator = {offset_of(cursor), span_of(cursor).end};
  for (size_t at = next_token(text, find_token(text, declarator, "["));
       at < declarator.end && starts_word(text[at]); at = next_token(text, at))
    pointer->is_restrict |= token_is(text, at, "restrict") || token_is(text, at, "__restrict") ||
                            token_is(text, at, "__restrict__");
  return pointer;
}

static Storage storage_of(CXCursor cursor) {
  if (cursor.kind == CXCursor_ParmDecl) return STORAGE_PARAMETER;
  if (clang_getCursorLinkage(cursor) == CXLinkage_External) return STORAGE_EXTERNAL;
  return clang_Cursor_hasVarDeclGlobalStorage(cursor) == 1 ? STORAGE_STATIC : STORAGE_AUTOMATIC;
}

static Expr *initializer_of(Lowering *lowering, CXCursor cursor, Type *type) {
  CXCursor initializer = clang_Cursor_getVarDeclInitializer(cursor);
  return clang_Cursor_isNull(initializer) ? NULL : lower_initializer(lowering, type, initializer);
}

static void describe_global(Lowering *lowering, Variable *variable, CXCursor cursor) {
  CXCursor definition = clang_getCursorDefinition(cursor);
  if (!clang_Cursor_isNull(definition)) cursor = definition;
  variable->type = variable->declared_type = lower_type(lowering, clang_getCursorType(cursor));
  if (!variable->type->is_const) return;
  Place place = lowering->place;
  lowering->place = (Place){0};
  variable->constant_value = initializer_of(lowering, cursor, variable->type);
  lowering->place = place;
}

static void describe_local(Lowering *lowering, Variable *variable, CXCursor cursor) {
  bool is_named = *variable->name;
  if (!is_named && lowering->place.function)
    variable->name = arena_format(lowering->arena, "argument_%d",
                                  lowering->place.function->function.parameters.count + 1);
  CXType type = clang_getCursorType(cursor);
  variable->type = variable->declared_type = lower_type(lowering, type);
  variable->type = variable->declared_type =
      lower_declarator(lowering, cursor, type, variable->name, is_named ? variable->name : NULL);
  if (variable->storage == STORAGE_PARAMETER) {
    variable->type = parameter_type(lowering, cursor, variable->declared_type);
    find_register_keyword(lowering, variable, cursor, span_of(cursor).begin);
  }
  add_local(lowering, variable);
}

/* libclang does not give an attribute's value, so only a plain number is known. */
static long asked_alignment(Lowering *lowering, CXCursor cursor, const Type *type) {
  const char *text = lowering->text;
  long most = type->size > 0 && cursor.kind == CXCursor_VarDecl
                  ? clang_Type_getAlignOf(clang_getCursorType(cursor))
                  : 0;
  CursorList children =
      clang_Cursor_hasAttrs(cursor) ? children_of(lowering, cursor) : (CursorList){0};
  FOR_EACH(child, children) {
    if (child.kind != CXCursor_AlignedAttr) continue;
    size_t at = next_token(text, span_of(child).begin);
    int depth = 0;
    for (; text[at] == '('; depth++) at = next_token(text, at);
    long asked = strtol(text + at, NULL, 0);
    while (depth && text[at = next_token(text, at)] == ')') depth--;
    if (depth || asked <= 0) return UNKNOWN_ALIGNMENT;
    if (asked > most) most = asked;
  }
  return most > type->alignment ? most : 0;
}

Variable *variable_for(Lowering *lowering, CXCursor cursor) {
  Variable *variable = lowered_declaration(lowering, cursor);
  if (variable && !variable->function && variable->type->size < 0 &&
      variable->type->kind == TYPE_ARRAY) {
    Type *completed = lower_type(lowering, clang_getCursorType(cursor));
    if (completed->size >= 0) variable->type = variable->declared_type = completed;
  }
  if (variable) return variable;
  bool has_linkage = clang_getCursorLinkage(cursor) > CXLinkage_NoLinkage;
  CXCursor first = has_linkage ? clang_getCanonicalCursor(cursor) : cursor;
  variable = NEW(lowering->arena, Variable, .name = spelling_of(lowering, cursor),
                 .storage = storage_of(cursor),
                 .is_thread_local = clang_getCursorTLSKind(cursor) != CXTLS_None,
                 .location = location_at(lowering, offset_of(first)));
  variable->starts_in_block =
      has_linkage && clang_getCursorLexicalParent(first).kind != CXCursor_TranslationUnit;
  variable->is_read_by_openmp =
      map_get_text(&lowering->marked.source->openmp_reads, variable->name);
  record_cursor(lowering, cursor, variable);
  (has_linkage ? describe_global : describe_local)(lowering, variable, cursor);
  variable->alignment = asked_alignment(lowering, cursor, variable->type);
  return variable;
}

Stmt *declare(Lowering *lowering, Variable *variable, Expr *initializer) {
  if (variable->is_hidden) add_local(lowering, variable);
  size_t at = variable->location.offset;
  Stmt *stmt = NEW(lowering->arena, Stmt, .kind = STMT_DECLARE, .location = variable->location,
                   .span = {at, at}, .variable = variable, .expr = initializer);
  LIST_ADD(lowering->arena, *lowering->place.statements, stmt);
  return stmt;
}

static void declare_variable(Lowering *lowering, CXCursor cursor, size_t begin) {
  Variable *variable = variable_for(lowering, cursor);
  if (!variable->function) return;
  find_register_keyword(lowering, variable, cursor, begin);
  Expr *initializer = initializer_of(lowering, cursor, variable->type);
  if (variable->type->is_const || variable->storage == STORAGE_STATIC)
    variable->constant_value = initializer;
  declare(lowering, variable, initializer);
  if (has_attribute(lowering, cursor, "cleanup"))
    append_unsupported(lowering, span_of(cursor), "the cleanup attribute");
}

static void declare_typedef(Lowering *lowering, CXCursor cursor) {
  const char *name = spelling_of(lowering, cursor);
  Type *type = lower_declarator(lowering, cursor, clang_getTypedefDeclUnderlyingType(cursor), name,
                                arena_format(lowering->arena, "(*(%s *)0)", name));
  record_cursor(lowering, cursor, type);
}

void note_aliasing_type(Lowering *lowering, CXCursor cursor) {
  if (clang_Cursor_hasAttrs(cursor) &&
      !clang_Location_isInSystemHeader(clang_getCursorLocation(cursor)) &&
      has_attribute(lowering, cursor, "may_alias"))
    lowering->unit->has_strict_aliasing = false;
}

void lower_declaration(Lowering *lowering, CXCursor cursor, size_t begin) {
  note_aliasing_type(lowering, cursor);
  if (cursor.kind == CXCursor_VarDecl) {
    declare_variable(lowering, cursor, begin);
  } else if (cursor.kind == CXCursor_TypedefDecl) {
    declare_typedef(lowering, cursor);
  } else if (cursor.kind == CXCursor_FunctionDecl) {
    note_function(lowering, cursor);
  }
}

/* Whether this declaration makes the file's definition the program's own (C11 6.7.4). */
static bool provides_symbol(Lowering *lowering, CXCursor cursor) {
  if (!clang_Cursor_isFunctionInlined(cursor)) return true;
  Span specifiers = {span_of(cursor).begin, offset_of(cursor)};
  bool says_inline = has_token(lowering, specifiers, "inline") ||
                     has_token(lowering, specifiers, "__inline") ||
                     has_token(lowering, specifiers, "__inline__");
  bool is_extern = clang_Cursor_getStorageClass(cursor) == CX_SC_Extern;
  const TranslateOptions *options = lowering->unit->options;
  bool has_gnu_rules = is_c89(options) || has_attribute(lowering, cursor, "gnu_inline");
  FOR_EACH(flag, options->language_flags) has_gnu_rules |= !strcmp(flag, "-fgnu89-inline");
  return has_gnu_rules ? says_inline && !is_extern : !says_inline || is_extern;
}

static void note_definition(Lowering *lowering, FunctionEntry *entry, CXCursor cursor) {
  entry->function.is_defined = true;
  if (!clang_Cursor_isFunctionInlined(cursor) && entry->function.is_external &&
      !entry->function.is_weak)
    LIST_ADD(lowering->arena, lowering->unit->external_definitions, entry->function.name);
  if (has_attribute(lowering, cursor, "gnu_inline")) entry->provides_symbol = false;
}

/* A system header's label leads to a version of the same function. */
static void note_symbol(Lowering *lowering, Function *function, CXCursor cursor) {
  function->is_weak |= map_get_text(&lowering->marked.source->weak_names, function->name) != NULL;
  const char *symbol = map_get_text(&lowering->marked.source->symbols, function->name);
  if (symbol) function->label = symbol;
  if (!clang_Cursor_hasAttrs(cursor)) return;
  function->is_weak |= has_attribute(lowering, cursor, "weak");
  CursorList children = children_of(lowering, cursor);
  FOR_EACH(child, children) {
    size_t at = offset_of(child);
    if (!clang_isAttribute(child.kind) ||
        is_in_system_header(lowering->marked.source, location_at(lowering, at).offset))
      continue;
    if (child.kind == CXCursor_AsmLabelAttr) function->label = spelling_of(lowering, child);
    if (is_attribute(lowering, child, "alias") || is_attribute(lowering, child, "weakref") ||
        is_attribute(lowering, child, "ifunc")) {
      const char *name = lowering->text + at + strcspn(lowering->text + at, "\";");
      if (*name++ == '"')
        function->label = arena_string(lowering->arena, name, strcspn(name, "\""));
    }
  }
}

const char *function_name(Lowering *lowering, CXCursor cursor) {
  return has_attribute(lowering, cursor, "overloadable")
             ? take_string(lowering, clang_Cursor_getMangling(cursor))
             : spelling_of(lowering, cursor);
}

FunctionEntry *note_function(Lowering *lowering, CXCursor cursor) {
  const char *name = function_name(lowering, cursor);
  FunctionEntry *entry = map_get_text(&lowering->function_by_name, name);
  bool is_first = !entry, is_definition = clang_isCursorDefinition(cursor);
  if (is_first) {
    entry = NEW(lowering->arena, FunctionEntry, .function.name = name,
                .function.is_external = clang_getCursorLinkage(cursor) == CXLinkage_External);
    map_put_text(lowering->arena, &lowering->function_by_name, name, entry);
    LIST_ADD(lowering->arena, lowering->functions, entry);
  }
  size_t offset = offset_of(cursor);
  map_put(lowering->arena, &lowering->function_by_offset, lowering->text + offset, entry);
  note_symbol(lowering, &entry->function, cursor);
  if (entry->has_signature) return entry;
  if (is_first || is_definition) {
    entry->function.location = location_at(lowering, offset);
    entry->function.is_from_system_header =
        is_in_system_header(lowering->marked.source, entry->function.location.offset);
  }
  if (!entry->function.is_defined) entry->cursor = cursor;
  if (is_definition) note_definition(lowering, entry, cursor);
  entry->provides_symbol |= provides_symbol(lowering, cursor);
  return entry;
}

Function *function_of(Lowering *lowering, FunctionEntry *entry) {
  Function *function = &entry->function;
  if (entry->has_signature) return function;
  entry->has_signature = true;
  CXType type = clang_getCanonicalType(clang_getCursorType(entry->cursor));
  entry->has_prototype = function->is_defined || type.kind == CXType_FunctionProto;
  function->result = lower_type(lowering, clang_getResultType(type));
  function->is_variadic = type.kind == CXType_FunctionProto && clang_isFunctionTypeVariadic(type);
  function->is_external &= !function->is_defined || entry->provides_symbol;
  function->is_builtin = starts_with(function->name, "__builtin_") ||
                         starts_with(function->name, "__sync_") ||
                         starts_with(function->name, "__atomic_");
  Place place = lowering->place;
  lowering->place = (Place){.function = entry, .statements = &entry->prologue};
  for (int i = 0; i < clang_Cursor_getNumArguments(entry->cursor); i++)
    LIST_ADD(lowering->arena, function->parameters,
             variable_for(lowering, clang_Cursor_getArgument(entry->cursor, (unsigned)i)));
  lowering->place = place;
  return function;
}

void lower_body(Lowering *lowering, FunctionEntry *entry) {
  Function *function = function_of(lowering, entry);
  if (function->body || !function->is_defined) return;
  CursorList children = children_of(lowering, entry->cursor);
  if (!children.count || LIST_LAST(children).kind != CXCursor_CompoundStmt) return;
  lowering->place = (Place){.function = entry, .statements = &entry->prologue};
  function->body = lower_stmt(lowering, LIST_LAST(children), NULL);
  lowering->place = (Place){0};
  FOR_EACH(stmt, function->body->statements) LIST_ADD(lowering->arena, entry->prologue, stmt);
  function->body->statements = entry->prologue;
}
