/* Names, values and initializers of generated C, and the edits that put it in place. */
#include "emit/host/site.h"

#include "support/strings.h"

#include <ctype.h>
#include <string.h>

Site start_site(Host *host, const Directive *directive, const Stmt *stmt) {
  Site site = {.host = host,
               .arena = host->arena,
               .directive = directive,
               .stmt = stmt,
               .line = directive ? directive->location.line : stmt->location.line,
               .out.arena = host->arena,
               .outer_arrays = host->shadowed_arrays.count};
  start_table(&site);
  return site;
}

const char *generated_name(Site *site, const char *role) {
  const char *plain = arena_format(site->arena, "acc2gpu_%s_%d", role, site->line), *name = plain;
  int *uses = map_get_text(&site->host->names, plain);
  while (map_get_text(&site->host->names, name))
    name = arena_format(site->arena, "%s_%d", plain, ++*uses);
  map_put_text(site->arena, &site->host->names, name, NEW(site->arena, int, 1));
  return name;
}

void add_field(Arena *arena, StringList *fields, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  LIST_ADD(arena, *fields, arena_vformat(arena, format, arguments));
  va_end(arguments);
}

const char *braced(Arena *arena, StringList fields) {
  return arena_format(arena, "{%s}", join_strings(arena, fields, ", "));
}

const char *quoted(Arena *arena, const char *text) {
  enum { LONGEST = 70 };
  StringList pieces = {0};
  do {
    size_t length = strnlen(text, LONGEST);
    while (strlen(c_string_literal(arena, text, length)) > LONGEST) length--;
    size_t gap = length;
    while (text[length] && gap && !strchr(" /", text[gap - 1])) gap--;
    if (gap > length / 2) length = gap;
    LIST_ADD(arena, pieces, c_string_literal(arena, text, length));
    text += length;
  } while (*text);
  return join_strings(arena, pieces, " ");
}

void declare_array(Writer *out, const char *type, const char *name, StringList elements) {
  write_open(out, "%s %s[] = {", type, name);
  write_line(out, "%s};", join_strings(out->arena, elements, ",\n"));
  out->depth--;
}

const char *repeatable_value(Site *site, ClauseValue value, bool is_guarded) {
  if (!has_side_effects(value.expr)) return value.text;
  const char *name = map_get(&site->host->evaluated, value.expr);
  if (name) return name;
  name = generated_name(site, "value");
  map_put(site->arena, &site->host->evaluated, value.expr, name);
  if (is_guarded && site->guard)
    write_line(&site->out, "long %s = %s ? (%s) : 0;", name, site->guard, value.text);
  else
    write_line(&site->out, "long %s%s = %s;", name, is_guarded ? "" : " __attribute__((unused))",
               value.text);
  return name;
}

Edit *replace_span(Host *host, Span span, const char *text) {
  Edit *edit = NEW(host->arena, Edit, .span = span, .text = text, .order = host->edits.count);
  LIST_ADD(host->arena, host->edits, edit);
  return edit;
}

void drop_register(Host *host, const Variable *variable) {
  if (variable && variable->register_keyword.begin < variable->register_keyword.end)
    replace_span(host, variable->register_keyword, "/* register */")->is_word = true;
}

/* The two halves of a combined construct share their place. */
static const void *place_of(const Host *host, const Directive *directive) {
  return host->options->preprocessed + directive->span.begin;
}

void comment_out_directive(Host *host, const Directive *directive) {
  Edit *edit = replace_span(host, directive->span, "");
  edit->comment = directive->text;
  map_put(host->arena, &host->directive_edits, place_of(host, directive), edit);
}

void comment_out_pragma(Host *host, size_t begin, const char *text) {
  const char *line = host->options->preprocessed + begin;
  size_t length = strcspn(line, "\n");
  replace_span(host, (Span){begin, begin + length}, text)->comment =
      arena_string(host->arena, line, length);
}

static bool is_loop_hint(const char *line) {
  static const char *const hints[] = {"#pragma GCC ivdep",
                                      "#pragma GCC novector",
                                      "#pragma GCC unroll",
                                      "#pragma clang loop",
                                      "#pragma nounroll",
                                      "#pragma unroll",
                                      "#pragma omp atomic",
                                      "#pragma omp simd",
                                      "#pragma omp parallel for",
                                      "#pragma omp parallel loop",
                                      "#pragma omp taskloop",
                                      "#pragma omp target teams distribute",
                                      "#pragma omp target teams loop",
                                      "#pragma omp target parallel for",
                                      "#pragma omp teams distribute"};
  for (int i = 0; i < COUNT_OF(hints); i++)
    if (starts_with(line, hints[i])) return true;
  return false;
}

void drop_loop_hints(Host *host, size_t offset) {
  const char *text = host->options->preprocessed;
  for (;;) {
    while (offset && isspace((unsigned char)text[offset - 1])) offset--;
    while (offset && text[offset - 1] != '\n') offset--;
    offset += strspn(text + offset, " \t");
    if (text[offset] != '#') return;
    if (is_loop_hint(text + offset)) comment_out_pragma(host, offset, "/* Left out. */");
    /* Of the threads that would share the loop, one runs it. */
    if (host->options->has_host_openmp && starts_with(text + offset, "#pragma omp for"))
      comment_out_pragma(host, offset, "#pragma omp single");
  }
}

/* The IR has a block with no braces around a statement that needs a hidden declaration. */
bool is_between_braces(const Host *host, const Stmt *stmt) {
  const Stmt *parent = stmt->parent;
  return parent->kind == STMT_BLOCK &&
         strchr("{<", host->options->preprocessed[parent->span.begin]);
}

void enclose_declarations(Site *site) {
  const char *declarations = writer_text(&site->out);
  if (!*declarations &&
      (site->stmt->parent->kind == STMT_CONSTRUCT || is_between_braces(site->host, site->stmt)))
    return;
  site->out = (Writer){.arena = site->arena};
  write_open(&site->out, "{");
  write_text(&site->out, "%s", declarations);
}

const char *take_text(Site *site) {
  const char *text = arena_string(site->arena, writer_text(&site->out),
                                  site->out.length ? site->out.length - 1 : 0);
  site->out = (Writer){.arena = site->arena, .depth = site->out.depth};
  return with_whole_arrays(site->host, text, site->outer_arrays);
}

Edit *place_at_directive(Site *site) {
  Edit *edit = map_get(&site->host->directive_edits, place_of(site->host, site->directive));
  Writer nested = {.arena = site->arena, .depth = edit->depth};
  write_text(&nested, "%s", take_text(site));
  edit->text = arena_format(site->arena, "%s%s%s", edit->text, *edit->text ? "\n" : "",
                            writer_text(&nested));
  edit->depth += site->open_depth = site->out.depth;
  return edit;
}

void place_after_statement(Site *site, const Edit *opening) {
  size_t end = site->stmt->span.end;
  Edit *closing = replace_span(site->host, (Span){end, end}, take_text(site));
  closing->opening = opening;
  closing->depth = -site->open_depth;
}

LexemeList code_in(const Host *host, Span span) {
  return scan_code(host->arena, host->options->preprocessed, span);
}

bool is_in_scope_of(const Stmt *stmt, const Stmt *declare) {
  return stmt->span.begin > declare->span.begin && is_inside(stmt, declare->parent);
}
