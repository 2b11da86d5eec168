/* Recursive descent over one line. An expression is whatever lies between two separators. After an
 * error, parsing goes on behind the clause's closing parenthesis. */
#include "frontend/directives/directive_parser.h"

#include "frontend/directives/clause_selection.h"
#include "frontend/text/tokens.h"

#include <ctype.h>
#include <string.h>

typedef struct {
  Unit *unit;
  Arena *arena;
  const char *text;
  size_t at;
  ParsedDirective *parsed;
} Parser;

static Location location_at(const Parser *parser, size_t at) {
  Location location = parser->parsed->directive->location;
  location.column += (int)at;
  location.offset += at;
  return location;
}

REPORT_FORMAT(3) static bool fail(Parser *parser, size_t at, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  report_error(parser->unit->diagnostics, location_at(parser, at), "%s",
               arena_vformat(parser->arena, format, arguments));
  va_end(arguments);
  parser->parsed->has_errors = true;
  return false;
}

static char peek(const Parser *parser) { return parser->text[parser->at]; }

static const char *current_token(const Parser *parser) {
  return arena_string(parser->arena, parser->text + parser->at,
                      token_end(parser->text, parser->at) - parser->at);
}

static void advance(Parser *parser) { parser->at = next_token(parser->text, parser->at); }

static const char *take_token(Parser *parser) {
  const char *token = current_token(parser);
  advance(parser);
  return token;
}

static bool accept(Parser *parser, const char *spelling) {
  if (!token_is(parser->text, parser->at, spelling)) return false;
  advance(parser);
  return true;
}

static bool expected(Parser *parser, const char *what) {
  if (!peek(parser)) return fail(parser, parser->at, "expected %s at the end of the line", what);
  return fail(parser, parser->at, "expected %s before '%s'", what, current_token(parser));
}

static bool expect(Parser *parser, const char *spelling) {
  return accept(parser, spelling) ||
         expected(parser, arena_format(parser->arena, "'%s'", spelling));
}

static bool at_modifier(const Parser *parser) {
  return starts_word(peek(parser)) && parser->text[next_token(parser->text, parser->at)] == ':';
}

static bool accept_modifier(Parser *parser, const char *word) {
  return at_modifier(parser) && accept(parser, word) && accept(parser, ":");
}

static const char *text_between(Parser *parser, size_t begin, size_t end) {
  while (end > begin && isspace((unsigned char)parser->text[end - 1])) end--;
  const char *text = arena_string(parser->arena, parser->text + begin, end - begin);
  map_put(parser->arena, &parser->parsed->offsets, text, (void *)location_at(parser, begin).offset);
  return text;
}

static ClauseValue optional_expression(Parser *parser) {
  size_t begin = parser->at;
  parser->at = find_separator(parser->text, begin, ",:;");
  return (ClauseValue){.text = parser->at > begin ? text_between(parser, begin, parser->at) : NULL};
}

static bool expression(Parser *parser, ClauseValue *value, bool allows_star) {
  size_t begin = parser->at;
  *value = optional_expression(parser);
  if (value->text && (allows_star || strcmp(value->text, "*") != 0)) return true;
  parser->at = begin;
  return expected(parser, "an expression");
}

static bool add_value(Parser *parser, Clause *clause, bool allows_star) {
  ClauseValue value;
  if (!expression(parser, &value, allows_star)) return false;
  LIST_ADD(parser->arena, clause->values, value);
  return true;
}

/* True if the list goes on. A comma may end it. */
static bool next_in_list(Parser *parser) { return accept(parser, ",") && peek(parser) != ')'; }

static bool expression_list(Parser *parser, Clause *clause, bool allows_star) {
  do {
    if (!add_value(parser, clause, allows_star)) return false;
  } while (next_in_list(parser));
  return true;
}

static bool bounds(Parser *parser, DataItem *item) {
  Bounds bounds = {.start = optional_expression(parser), .length.text = "1"};
  if (accept(parser, ":"))
    bounds.length = optional_expression(parser);
  else if (!bounds.start.text)
    return expected(parser, "a subscript or a section");
  else
    bounds.is_subscript = true;
  LIST_ADD(parser->arena, item->bounds, bounds);
  return expect(parser, "]");
}

/* Where an item's base ends: at its first section, else at the subscripts that count as one. */
static size_t base_end(const Parser *parser, const ClauseRule *rule) {
  const char *text = parser->text;
  bool takes_all = makes_private_copy(rule->kind);
  size_t at = find_separator(text, parser->at, "[,:;"), subscripts = 0;
  while (text[at] == '[') {
    if (!subscripts || !takes_all) subscripts = at;
    if (text[find_separator(text, at + 1, ":")] == ':') return subscripts;
    size_t after = next_token(text, find_separator(text, at + 1, ""));
    at = find_separator(text, after, "[,:;");
    if (at != after) subscripts = 0;
  }
  return subscripts && rule->shape != SHAPE_POINTERS ? subscripts : at;
}

static bool data_item(Parser *parser, ParsedClause *parsed) {
  size_t begin = parser->at, end = base_end(parser, parsed->rule);
  if (at_modifier(parser))
    return fail(parser, begin, "'%s' has no modifier '%s'", parsed->clause->name,
                current_token(parser));
  if (end == begin) return expected(parser, "a variable");
  DataItem *item = NEW(parser->arena, DataItem, .location = location_at(parser, begin),
                       .base.text = text_between(parser, begin, end));
  parser->at = end;
  while (accept(parser, "["))
    if (!bounds(parser, item)) return false;
  item->text = text_between(parser, begin, parser->at);
  if (peek(parser) == '.' || token_is(parser->text, parser->at, "->"))
    return fail(parser, parser->at, "a member cannot be taken from the section '%s'", item->text);
  if (parsed->rule->shape == SHAPE_POINTERS) item->bounds.count = 0;
  LIST_ADD(parser->arena, parsed->clause->items, item);
  return true;
}

static bool variable_list(Parser *parser, ParsedClause *parsed) {
  do {
    if (!data_item(parser, parsed)) return false;
  } while (next_in_list(parser));
  return true;
}

static bool reduction_operator(Parser *parser, Clause *clause) {
  static const Operator operators[] = {OP_ADD,    OP_MULTIPLY, OP_MAX, OP_MIN, OP_BIT_AND,
                                       OP_BIT_OR, OP_BIT_XOR,  OP_AND, OP_OR,  OP_SUBTRACT};
  for (int i = 0; i < COUNT_OF(operators); i++) {
    if (!accept(parser, operator_text(operators[i]))) continue;
    clause->reduction = operators[i] == OP_SUBTRACT ? OP_ADD : operators[i];
    return expect(parser, ":");
  }
  return fail(parser, parser->at,
              "'%s' is not a reduction operator; use +, *, max, min, &, |, ^, && or ||",
              current_token(parser));
}

static bool gang_argument(Parser *parser, ParsedClause *parsed) {
  Clause *clause = parsed->clause;
  if (!parsed->count.text && accept_modifier(parser, "dim"))
    return expression(parser, &parsed->count, false);
  if (parser->parsed->rule->kind == DIRECTIVE_ROUTINE) return expected(parser, "'dim:'");
  if (!clause->static_chunk.text && accept_modifier(parser, "static"))
    return expression(parser, &clause->static_chunk, true);
  if (clause->values.count || (!accept_modifier(parser, "num") && at_modifier(parser)))
    return fail(parser, parser->at, "'gang' takes 'num:', 'dim:' and 'static:', each at most once");
  return add_value(parser, clause, false);
}

static bool gang_arguments(Parser *parser, ParsedClause *parsed) {
  do {
    if (!gang_argument(parser, parsed)) return false;
  } while (next_in_list(parser));
  return true;
}

static bool wait_arguments(Parser *parser, Clause *clause) {
  if (accept_modifier(parser, "devnum")) {
    if (!expression(parser, &clause->device_number, false)) return false;
    if (peek(parser) == ')') return true;
    if (!expect(parser, ":")) return false;
  }
  accept_modifier(parser, "queues");
  return expression_list(parser, clause, false);
}

static bool default_argument(Parser *parser, Clause *clause) {
  if (accept(parser, "none")) return true;
  clause->kind = CLAUSE_DEFAULT_PRESENT;
  return accept(parser, "present") || expected(parser, "'none' or 'present'");
}

static bool name_argument(Parser *parser, Clause *clause, char other_start) {
  if (!starts_word(peek(parser)) && peek(parser) != other_start) return expected(parser, "a name");
  LIST_ADD(parser->arena, clause->values, (ClauseValue){.text = take_token(parser)});
  return true;
}

static bool device_types(Parser *parser, Clause *clause) {
  do {
    if (!name_argument(parser, clause, '*')) return false;
  } while (next_in_list(parser));
  return true;
}

/* Only the colon at its end tells a list of modifiers from one of variables. */
static bool at_modifier_list(Parser ahead) {
  while (starts_word(peek(&ahead)) && !at_modifier(&ahead)) {
    advance(&ahead);
    if (!accept(&ahead, ",")) return false;
  }
  return at_modifier(&ahead);
}

static bool modifier_list(Parser *parser, ParsedClause *parsed) {
  const DirectiveRule *directive = parser->parsed->rule;
  Clause *clause = parsed->clause;
  do {
    size_t begin = parser->at;
    const char *name = take_token(parser);
    Modifier modifier = find_modifier(name);
    if (!(modifier & parsed->rule->modifiers))
      return fail(parser, begin, "'%s' has no modifier '%s'", clause->name, name);
    if (modifier & clause->modifiers) return fail(parser, begin, "'%s' may appear only once", name);
    if (modifier == MODIFIER_CAPTURE && !directive->takes_statement && clause->kind != CLAUSE_COPY)
      return fail(parser, begin, "'capture' is not allowed on '%s'", directive->name);
    clause->modifiers |= modifier;
  } while (accept(parser, ","));
  return expect(parser, ":");
}

static bool arguments(Parser *parser, ParsedClause *parsed) {
  Clause *clause = parsed->clause;
  if (parsed->rule->modifiers && at_modifier_list(*parser) && !modifier_list(parser, parsed))
    return false;
  switch (parsed->rule->shape) {
  case SHAPE_NONE: return fail(parser, parser->at, "'%s' takes no arguments", clause->name);
  case SHAPE_VARIABLES:
  case SHAPE_POINTERS: return variable_list(parser, parsed);
  case SHAPE_REDUCTION: return reduction_operator(parser, clause) && variable_list(parser, parsed);
  case SHAPE_CONDITION:
  case SHAPE_INTEGER: return add_value(parser, clause, false);
  case SHAPE_INTEGERS: return expression_list(parser, clause, false);
  case SHAPE_SIZES: return expression_list(parser, clause, true);
  case SHAPE_COLLAPSE: return expression(parser, &parsed->count, false);
  case SHAPE_GANG: return gang_arguments(parser, parsed);
  case SHAPE_WAIT: return wait_arguments(parser, clause);
  case SHAPE_DEFAULT: return default_argument(parser, clause);
  case SHAPE_NAME: return name_argument(parser, clause, '"');
  case SHAPE_DEVICE_TYPES:
  case SHAPE_DEVICE_FILTER: break;
  }
  return device_types(parser, clause);
}

static void add_clause(Parser *parser, ParsedClause *clause) {
  ParsedDirective *parsed = parser->parsed;
  if (clause->rule->shape == SHAPE_DEVICE_FILTER) {
    DeviceGroup *group = NEW(parser->arena, DeviceGroup, .names = {0});
    FOR_EACH(name, clause->clause->values) LIST_ADD(parser->arena, group->names, name.text);
    LIST_ADD(parser->arena, parsed->groups, group);
    return;
  }
  clause->group = parsed->groups.count ? LIST_LAST(parsed->groups) : NULL;
  LIST_ADD(parser->arena, parsed->clauses, clause);
}

/* What follows a clause's name, which is at `begin`. */
static bool clause_rest(Parser *parser, const ClauseRule *rule, const char *name, size_t begin) {
  Clause *clause = NEW(parser->arena, Clause, .kind = rule->kind, .name = name,
                       .location = location_at(parser, begin), .count = 1);
  ParsedClause *parsed = NEW(parser->arena, ParsedClause, .clause = clause, .rule = rule);
  bool may_be_bare = rule->shape == SHAPE_NONE || (rule->flags & MAY_BE_BARE);
  if (accept(parser, "(")) {
    bool is_bare = may_be_bare && peek(parser) == ')';
    if ((!is_bare && !arguments(parser, parsed)) || !expect(parser, ")")) return false;
  } else if (!may_be_bare) {
    return fail(parser, begin, "'%s' needs arguments in parentheses", name);
  }
  add_clause(parser, parsed);
  return true;
}

static const char *suggestion(Parser *parser, const char *name) {
  return name ? arena_format(parser->arena, "; did you mean '%s'?", name) : "";
}

static bool unknown_clause(Parser *parser, const char *name, size_t begin) {
  const DirectiveRule *directive = parser->parsed->rule;
  if (find_clause_rule(name, ~(KindSet)0))
    return fail(parser, begin, "'%s' is not allowed on '%s'", name, directive->name);
  const char *nearest = nearest_clause_name(name, directive_parts(directive));
  if (!nearest && !parser->parsed->clauses.count)
    nearest = nearest_directive_name(arena_format(parser->arena, "%s %s", directive->name, name));
  return fail(parser, begin, "unknown clause '%s'%s", name,
              suggestion(parser, nearest == directive->name ? NULL : nearest));
}

static void clause_list(Parser *parser) {
  for (;;) {
    accept(parser, ",");
    if (!peek(parser) ||
        (peek(parser) == ';' && !parser->text[next_token(parser->text, parser->at)]))
      return;
    if (!starts_word(peek(parser))) {
      expected(parser, "a clause");
      return;
    }
    size_t begin = parser->at;
    const char *name = take_token(parser);
    size_t after_name = parser->at;
    const ClauseRule *rule = find_clause_rule(name, directive_parts(parser->parsed->rule));
    bool is_valid =
        rule ? clause_rest(parser, rule, name, begin) : unknown_clause(parser, name, begin);
    if (!is_valid && parser->text[after_name] == '(')
      parser->at = next_token(parser->text, find_separator(parser->text, after_name + 1, ""));
  }
}

static const DirectiveRule *directive_name(Parser *parser) {
  size_t begin = parser->at;
  if (!starts_word(peek(parser))) return expected(parser, "a directive"), NULL;
  const char *word = take_token(parser);
  const char *two_words = arena_format(parser->arena, "%s %s", word, current_token(parser));
  const DirectiveRule *rule = find_directive_rule(two_words);
  if (rule) return advance(parser), rule;
  if ((rule = find_directive_rule(word))) return rule;
  const char *nearest = nearest_directive_name(word);
  fail(parser, begin, "unknown directive '%s'%s", word,
       suggestion(parser, nearest ? nearest : nearest_directive_name(two_words)));
  return NULL;
}

/* wait(queues), cache(variables), routine(name) */
static bool own_arguments(Parser *parser, size_t begin) {
  const DirectiveRule *rule = parser->parsed->rule;
  if (rule->kind == DIRECTIVE_WAIT || rule->kind == DIRECTIVE_CACHE)
    return clause_rest(parser, find_clause_rule(rule->name, ~(KindSet)0), rule->name, begin);
  if (rule->kind != DIRECTIVE_ROUTINE || !accept(parser, "(")) return true;
  if (!starts_word(peek(parser))) return expected(parser, "the name of a function");
  parser->parsed->function_name = take_token(parser);
  return expect(parser, ")");
}

/* Brackets match from here on, so that no expression can reach outside its clause. */
static bool has_matching_brackets(Parser *parser) {
  const char *text = parser->text;
  LIST(size_t) open = {0};
  for (size_t at = parser->at; text[at]; at = next_token(text, at)) {
    const char *closing = strchr(")(][}{", text[at]);
    size_t end = token_end(text, at);
    if (strchr("\"'", text[at]) && (end == at + 1 || text[end - 1] != text[at]))
      return fail(parser, at, "missing closing quote");
    if (strchr("([{", text[at]))
      LIST_ADD(parser->arena, open, at);
    else if (closing && (!open.count || text[open.items[--open.count]] != closing[1]))
      return fail(parser, at, "unmatched '%c'", text[at]);
  }
  return !open.count ||
         fail(parser, LIST_LAST(open), "this '%c' is never closed", text[LIST_LAST(open)]);
}

ParsedDirective *parse_directive(Unit *unit, const char *line, Location location) {
  Directive *directive = NEW(unit->arena, Directive, .location = location,
                             .span = {location.offset, location.offset + strlen(line)});
  ParsedDirective *parsed = NEW(unit->arena, ParsedDirective, .directive = directive);
  Parser parser = {.unit = unit, .arena = unit->arena, .text = line, .parsed = parsed};
  directive->text = text_between(&parser, 0, strlen(line));
  if (!expect(&parser, "#") || !expect(&parser, "pragma") || !expect(&parser, "acc")) return NULL;
  size_t begin = parser.at;
  parsed->is_nameless = find_clause_rule(current_token(&parser), ONLY(DIRECTIVE_DECLARE));
  parsed->rule = parsed->is_nameless ? find_directive_rule("declare") : directive_name(&parser);
  if (!parsed->rule) return NULL;
  directive->kind = parsed->rule->kind;
  directive->name = parsed->rule->name;
  directive->is_combined = parsed->rule->is_combined;
  if (directive->kind == DIRECTIVE_IGNORED) {
    report_warning(unit->diagnostics, location_at(&parser, begin),
                   "nvc's '%s' directive is ignored: a clause that names a struct does not move "
                   "what its members point to",
                   directive->name);
    return parsed;
  }
  if (has_matching_brackets(&parser) && own_arguments(&parser, begin)) clause_list(&parser);
  select_clauses(unit, parsed);
  return parsed;
}

static void add_operand(Arena *arena, OperandList *operands, ClauseValue *value, bool may_be_star) {
  if (value->text && !(may_be_star && !strcmp(value->text, "*"))) LIST_ADD(arena, *operands, value);
}

OperandList directive_operands(Arena *arena, ParsedDirective *parsed) {
  OperandList operands = {0};
  FOR_EACH(entry, parsed->clauses) {
    Clause *clause = entry->clause;
    if (entry->rule->shape == SHAPE_NAME || entry->rule->shape == SHAPE_DEVICE_TYPES) continue;
    add_operand(arena, &operands, &entry->count, false);
    add_operand(arena, &operands, &clause->device_number, false);
    add_operand(arena, &operands, &clause->static_chunk, true);
    for (int i = 0; i < clause->values.count; i++)
      add_operand(arena, &operands, &clause->values.items[i], true);
    FOR_EACH(item, clause->items) {
      add_operand(arena, &operands, &item->base, false);
      for (int i = 0; i < item->bounds.count; i++) {
        add_operand(arena, &operands, &item->bounds.items[i].start, false);
        add_operand(arena, &operands, &item->bounds.items[i].length, false);
      }
    }
  }
  return operands;
}
