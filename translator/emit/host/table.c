/* A directive's table is declared at the top of the file and defined at its end. Neither place can
 * name what is local to the user's function, so its parameters have only C's own types. */
#include "emit/host/site.h"

#include "support/strings.h"

#include <ctype.h>
#include <string.h>

void start_table(Site *site) {
  site->table = NEW(site->arena, Table, .out = {.arena = site->arena, .depth = 1});
}

/* What a name in Table.names stands for. */
typedef struct {
  int uses;
  bool is_reserved;
} Name;

/* "m->even" gives m_even. */
static const char *identifier_from(Arena *arena, const char *text) {
  enum { LONGEST = 32 };
  size_t length = 0;
  while (isalnum((unsigned char)text[length]) || text[length] == '_') length++;
  if (!text[length] && !isdigit((unsigned char)*text)) return text;
  char *name = arena_allocate(arena, LONGEST + 2), *end = name;
  for (bool has_gap = false; *text && end < name + LONGEST; text++) {
    bool is_kept = isalpha((unsigned char)*text) || (end > name && isdigit((unsigned char)*text));
    if (is_kept && has_gap && end > name) *end++ = '_';
    if (is_kept) *end++ = *text;
    has_gap = !is_kept;
  }
  /* One word could be a keyword, as from `(int *)0`. */
  return strchr(name, '_') ? name : arena_format(arena, "the_%s", *name ? name : "value");
}

const char *table_name(Site *site, const char *hint) {
  Map *names = &site->table->names;
  const char *plain = identifier_from(site->arena, hint), *name = plain;
  Name *first = map_get_text(names, plain);
  while (map_get_text(names, name)) name = arena_format(site->arena, "%s_%d", plain, ++first->uses);
  map_put_text(site->arena, names, name, NEW(site->arena, Name, .uses = 1));
  return name;
}

bool reserve_name(Site *site, const char *name) {
  const Name *known = map_get_text(&site->table->names, name);
  if (!known) map_put_text(site->arena, &site->table->names, name, NEW(site->arena, Name, 1, true));
  return !known || known->is_reserved;
}

static const char *key_of(Arena *arena, const char *type, const char *argument) {
  return arena_format(arena, "%s %s", type, argument);
}

const char *pass(Site *site, const char *type, const char *hint, const char *argument) {
  Table *table = site->table;
  if (table->sees_names) return argument;
  const char *key = key_of(site->arena, type, argument);
  const char *name = map_get_text(&table->passed, key);
  if (name) return name;
  name = table_name(site, hint);
  map_put_text(site->arena, &table->passed, key, name);
  LIST_ADD(site->arena, table->parameters, ((Parameter){type, name, argument}));
  return name;
}

const char *number_type(Arena *arena, const Type *type) {
  return type->kind == TYPE_BOOL ? "unsigned char" : describe_type(arena, type);
}

const char *pass_number(Site *site, const Type *type, const char *hint, const char *argument) {
  return pass(site, number_type(site->arena, type), hint, argument);
}

/* No more than is needed: GCC warns when memory that has no values yet is passed as const. */
static const char *pointer_type(Arena *arena, const Type *target) {
  bool is_const = false, is_volatile = false;
  for (; target; target = target->kind == TYPE_ARRAY ? target->element : NULL) {
    is_const |= target->is_const;
    is_volatile |= target->is_volatile;
  }
  return arena_format(arena, "%s%svoid *", is_const ? "const " : "",
                      is_volatile ? "volatile " : "");
}

/* `void *` cannot be restrict-qualified in its target, so dropping that takes a cast. */
static const char *as_void_pointer(Arena *arena, const Type *target, const char *pointer) {
  if (!innermost_element((Type *)target)->is_restrict) return pointer;
  return arena_format(arena, "(%s)%s", pointer_type(arena, target), pointer);
}

const char *object_address(Arena *arena, const Type *type, const char *object) {
  return as_void_pointer(arena, type,
                         type->kind == TYPE_ARRAY ? object : arena_format(arena, "&%s", object));
}

const char *pass_target(Site *site, const Type *type, const char *pointer) {
  const Type *target = type->kind == TYPE_ARRAY ? type : type->element;
  return pass(site, pointer_type(site->arena, target), pointer,
              as_void_pointer(site->arena, target, pointer));
}

const char *pass_address(Site *site, const Type *type, const char *object) {
  Arena *arena = site->arena;
  if (type->kind == TYPE_ARRAY) return pass_target(site, type, object);
  const char *name = pass(site, pointer_type(arena, type), arena_format(arena, "%s_at", object),
                          object_address(arena, type, object));
  if (!is_scalar(type) || type->is_volatile || site->table->sees_names) return name;
  const char *own_type =
      is_arithmetic(type) ? number_type(arena, type) : pointer_type(arena, type->element);
  map_put_text(arena, &site->table->addresses, key_of(arena, own_type, object), name);
  return name;
}

const char *pass_member(Site *site, const Variable *member) {
  return pass(site, "const volatile void *", member->name,
              arena_format(site->arena, "&%s", member->host_text));
}

/* A variable goes as it is, since the region may need it too. C++ narrows nothing in braces. */
const char *pass_value(Site *site, const Type *type, const char *hint, ClauseValue value) {
  enum { DIGITS_OF_INT = 9 };
  const char *text = repeatable_value(site, value, true);
  if (!text || (!text[strspn(text, "0123456789")] && strlen(text) <= DIGITS_OF_INT)) return text;
  const Expr *expr = without_conversions(value.expr);
  if (expr->kind != EXPR_VARIABLE || !is_integer(expr->type) ||
      strcmp(text, expr->variable->name) != 0)
    return pass_number(site, type, hint, text);
  const char *name = pass_number(site, expr->type, text, text);
  bool fits =
      expr->type->size < type->size || (expr->type->size == type->size && expr->type->is_signed);
  return fits ? name : arena_format(site->arena, "(%s)%s", type->name, name);
}

/* C for the size of a type that the end of the file can name, or null. */
static const char *constant_size(Site *site, const Type *type) {
  if (type->kind == TYPE_POINTER) return "sizeof(void *)";
  if (type->kind == TYPE_ARRAY) {
    const char *element = type->length >= 0 ? constant_size(site, type->element) : NULL;
    return element ? arena_format(site->arena, "%ld * %s", type->length, element) : NULL;
  }
  const char *name = is_arithmetic(type)         ? number_type(site->arena, type)
                     : type->kind == TYPE_RECORD ? type->record->spelling
                                                 : NULL;
  if (!name || (type->kind == TYPE_RECORD && !reserve_name(site, name))) return NULL;
  return arena_format(site->arena, "sizeof(%s)", name);
}

const char *element_size(Site *site, const Type *type, const char *element) {
  const char *size = type->kind == TYPE_VOID ? "1" : constant_size(site, type);
  if (size) return size;
  return pass(site, "unsigned long", arena_format(site->arena, "%s_size", element),
              arena_format(site->arena, "sizeof %s", element));
}

/* An array's name may stand for a pointer here, or its type be completed only further down. */
const char *pass_size(Site *site, const Type *type, const char *object) {
  Arena *arena = site->arena;
  if (type->kind != TYPE_ARRAY) return type->size < 0 ? NULL : element_size(site, type, object);
  const char *length = array_length(arena, type, object);
  if (!length) return NULL;
  if (type->length < 0)
    length = pass(site, "long", arena_format(arena, "%s_length", object), length);
  return arena_format(arena, "%s * %s", length,
                      element_size(site, type->element, arena_format(arena, "%s[0]", object)));
}

static const char *declarator(Arena *arena, const char *type, const char *name) {
  return arena_format(arena, "%s%s%s", type, ends_with(type, "*") ? "" : " ", name);
}

const char *close_table(Site *site, const char *result, const char *role, const char *statement) {
  Arena *arena = site->arena;
  Host *host = site->host;
  const char *name = generated_name(site, role);
  StringList parameters = {0}, arguments = {0};
  Writer loads = {.arena = arena, .depth = 1};
  FOR_EACH(parameter, site->table->parameters) {
    const char *type = parameter.type, *declared = declarator(arena, type, parameter.name);
    /* Where the call has `&n`, it need not have `n` too. */
    const char *address =
        map_get_text(&site->table->addresses, key_of(arena, type, parameter.argument));
    if (address && ends_with(type, "*")) {
      write_line(&loads, "%s = acc2gpu_pointer_at(%s);", declared, address);
    } else if (address) {
      write_line(&loads, "%s = *(const %s *)%s;", declared, type, address);
    } else {
      LIST_ADD(arena, parameters, declared);
      LIST_ADD(arena, arguments, parameter.argument);
    }
  }
  const char *head =
      arena_format(arena, "%sstatic %s(%s)", host->extension, declarator(arena, result, name),
                   parameters.count ? join_strings(arena, parameters, ", ") : "void");
  write_line(&host->prototypes, "%s;", head);
  write_line(&host->tables, "/* %s */", comment_text(arena, site->directive->text));
  write_line(&host->tables, "%s {\n%s%s  %s\n}\n", head, writer_text(&loads),
             writer_text(&site->table->out), statement);
  return arena_format(arena, "%s(%s)", name, join_strings(arena, arguments, ", "));
}
