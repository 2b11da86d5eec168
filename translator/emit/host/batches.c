/* The two calls around a batch, and the weak symbols by which files tell of their quiet functions.
 */
#include "emit/host/site.h"

#include "support/strings.h"

#include <ctype.h>
#include <string.h>

/* Hidden, since another library's function of the same name says nothing of this one. */
#define WEAK "__attribute__((__weak__, __visibility__(\"hidden\")))"

static const char *quiet_symbol(Arena *arena, const Function *function) {
  return arena_format(arena, "acc2gpu_quiet_%s", function->name);
}

static bool must_open_block(const char *line) {
  return starts_with(line, "#pragma STDC") || starts_with(line, "#pragma clang fp") ||
         starts_with(line, "#pragma float_control");
}

/* The end of the code before a statement, so that pragmas such as `unroll` stay with their loop. */
static size_t place_before(const Host *host, const Stmt *stmt) {
  const char *text = host->options->preprocessed;
  for (size_t end = stmt->directive ? stmt->directive->span.begin : stmt->span.begin, line;;
       end = line) {
    while (isspace((unsigned char)text[end - 1])) end--;
    for (line = end; line && text[line - 1] != '\n';) line--;
    line += strspn(text + line, " \t");
    if (text[line] != '#' || must_open_block(text + line) ||
        map_get(&host->directive_edits, text + line))
      return end;
  }
}

/* The IR has a block with no braces around a statement that needs a hidden declaration. */
static bool needs_braces(const Host *host, const Batch *batch) {
  const Stmt *parent = batch->first->parent;
  return parent->kind != STMT_BLOCK ||
         !strchr("{<", host->options->preprocessed[parent->span.begin]);
}

static void write_asking(Site *site, FunctionList elsewhere) {
  StringList tests = {0};
  write_open(&site->out, "{");
  FOR_EACH(callee, elsewhere) {
    const char *symbol = quiet_symbol(site->arena, callee);
    write_line(&site->out, "extern const char %s " WEAK ";", symbol);
    add_field(site->arena, &tests, "&%s != 0", symbol);
  }
  write_line(&site->out, "acc2gpu_begin_batch(%s);", join_strings(site->arena, tests, " && "));
  write_close(&site->out, "}");
}

void open_batch(Host *host, const Stmt *stmt) {
  const Batch *batch = map_get(&host->batches.by_first, stmt);
  if (!batch) return;
  Site site = start_site(host, NULL, stmt);
  if (needs_braces(host, batch)) write_line(&site.out, "{");
  write_line(&site.out, "/* The host waits for the regions below once, at the batch's end. */");
  if (batch->elsewhere.count)
    write_asking(&site, batch->elsewhere);
  else
    write_line(&site.out, "acc2gpu_begin_batch(1);");
  size_t place = place_before(host, stmt);
  Edit *opening = replace_span(host, (Span){place, place}, take_text(&site));
  opening->is_optional = true;
  map_put(host->arena, &host->batch_openings, batch, opening);
}

void close_batch(Host *host, const Stmt *stmt) {
  const Batch *batch = map_get(&host->batches.by_last, stmt);
  if (!batch) return;
  Edit *closing =
      replace_span(host, (Span){stmt->span.end, stmt->span.end},
                   needs_braces(host, batch) ? "acc2gpu_end_batch();\n}" : "acc2gpu_end_batch();");
  closing->opening = map_get(&host->batch_openings, batch);
  closing->is_optional = true;
}

void define_quiet_symbols(Site *site) {
  FOR_EACH(function, site->host->batches.quiet_functions) {
    write_line(&site->out, "const char %s " WEAK " = 1;", quiet_symbol(site->arena, function));
  }
}
