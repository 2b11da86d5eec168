/* Trees of text, and the parentheses that precedence and clarity ask for. */
#include "emit/cxx/internal.h"

#include <string.h>

Phrase *atom_phrase(Printer *printer, const char *text) {
  return NEW(printer->arena, Phrase, .binding = BINDS_POSTFIX, .text = text);
}

Phrase *compose_phrase(Printer *printer, Binding binding, const char *pattern, ...) {
  Phrase *phrase = NEW(printer->arena, Phrase, .binding = binding, .text = pattern);
  va_list arguments;
  va_start(arguments, pattern);
  for (const char *hole = pattern; (hole = strpbrk(hole, "@$")); hole++)
    LIST_ADD(printer->arena, phrase->parts,
             *hole == '@' ? va_arg(arguments, Phrase *)
                          : atom_phrase(printer, va_arg(arguments, const char *)));
  va_end(arguments);
  return phrase;
}

Phrase *bound_phrase(Printer *printer, Binding binding, Phrase *phrase) {
  if (phrase->binding >= binding) return phrase;
  Phrase *enclosed = compose_phrase(printer, BINDS_POSTFIX, "(@)", phrase);
  enclosed->is_narrower = phrase->is_narrower;
  return enclosed;
}

static const Binding bindings[] = {
    [OP_ADD] = BINDS_SUM,           [OP_SUBTRACT] = BINDS_SUM,
    [OP_MULTIPLY] = BINDS_PRODUCT,  [OP_DIVIDE] = BINDS_PRODUCT,
    [OP_REMAINDER] = BINDS_PRODUCT, [OP_SHIFT_LEFT] = BINDS_SHIFT,
    [OP_SHIFT_RIGHT] = BINDS_SHIFT, [OP_BIT_AND] = BINDS_BIT_AND,
    [OP_BIT_OR] = BINDS_BIT_OR,     [OP_BIT_XOR] = BINDS_BIT_XOR,
    [OP_AND] = BINDS_AND,           [OP_OR] = BINDS_OR,
    [OP_LESS] = BINDS_RELATION,     [OP_LESS_EQUAL] = BINDS_RELATION,
    [OP_GREATER] = BINDS_RELATION,  [OP_GREATER_EQUAL] = BINDS_RELATION,
    [OP_EQUAL] = BINDS_EQUALITY,    [OP_NOT_EQUAL] = BINDS_EQUALITY,
    [OP_COMMA] = BINDS_COMMA,
};

static bool is_comparison(Binding binding) {
  return binding == BINDS_EQUALITY || binding == BINDS_RELATION;
}

/* Stricter than the grammar where readers, and compilers' warnings, want parentheses. */
static Binding operand_binding(Binding binding) {
  switch (binding) {
  case BINDS_OR: return BINDS_BIT_OR;
  case BINDS_BIT_OR:
  case BINDS_BIT_XOR:
  case BINDS_BIT_AND:
  case BINDS_SHIFT: return BINDS_PREFIX;
  case BINDS_EQUALITY: return BINDS_SHIFT;
  default: return binding + 1;
  }
}

Phrase *infix_phrase(Printer *printer, Phrase *left, Operator op, Phrase *right) {
  if (op == OP_MAX || op == OP_MIN)
    return compose_phrase(printer, BINDS_POSTFIX, "acc::$(@, @)", operator_text(op),
                          bound_phrase(printer, BINDS_ASSIGNMENT, left),
                          bound_phrase(printer, BINDS_ASSIGNMENT, right));
  Binding binding = bindings[op], tighter = operand_binding(binding);
  bool is_negation = left->binding == BINDS_PREFIX && left->is_narrower;
  if (is_negation && is_comparison(binding)) left = bound_phrase(printer, BINDS_POSTFIX, left);
  if (left->binding != binding || is_comparison(binding))
    left = bound_phrase(printer, tighter, left);
  Phrase *phrase = compose_phrase(printer, binding, op == OP_COMMA ? "@$ @" : "@ $ @", left,
                                  operator_text(op), bound_phrase(printer, tighter, right));
  phrase->is_narrower =
      is_comparison(binding) || is_logical(op) || (op == OP_COMMA && right->is_narrower);
  return phrase;
}

static char first_character(const Phrase *phrase) {
  while (phrase->parts.count && strchr("@$", phrase->text[0])) phrase = phrase->parts.items[0];
  return phrase->text[0];
}

Phrase *prefix_phrase(Printer *printer, const char *prefix, Phrase *phrase) {
  phrase = bound_phrase(printer, BINDS_PREFIX, phrase);
  bool would_fuse = strchr("+-", prefix[0]) && first_character(phrase) == prefix[0];
  return compose_phrase(printer, BINDS_PREFIX, would_fuse ? "$(@)" : "$@", prefix, phrase);
}

Phrase *list_phrase(Printer *printer, PhraseList items) {
  Writer pattern = {.arena = printer->arena};
  FOR_EACH(item, items) {
    write_text(&pattern, item_index ? ", @" : "@");
    items.items[item_index] = bound_phrase(printer, BINDS_ASSIGNMENT, item);
  }
  return NEW(printer->arena, Phrase, .text = writer_text(&pattern), .parts = items);
}

static void write_phrase(Writer *out, const Phrase *phrase) {
  const char *rest = phrase->text;
  FOR_EACH(part, phrase->parts) {
    size_t length = strcspn(rest, "@$");
    write_bytes(out, rest, length);
    write_phrase(out, part);
    rest += length + 1;
  }
  write_bytes(out, rest, strlen(rest));
}

const char *flat_text(Printer *printer, const Phrase *phrase) {
  Writer text = {.arena = printer->arena};
  write_phrase(&text, phrase);
  return writer_text(&text);
}
