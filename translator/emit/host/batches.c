/* The calls that mark batches, and the weak symbols by which files tell of their quiet functions.
 */
#include "emit/host/site.h"

#include "support/strings.h"

#include <ctype.h>
#include <string.h>

/* Hidden, since another library's function of the same name says nothing of this one. */
#define WEAK "__attribute__((__weak__, __visibility__(\"hidden\")))"

/* Files that call each other in a ring would ask each other for ever. */
enum { MOST_FILES_DEEP = 8 };

static bool must_open_block(const char *line) {
  return starts_with(line, "#pragma STDC") || starts_with(line, "#pragma clang fp") ||
         starts_with(line, "#pragma float_control");
}

size_t end_of_code_before(const Host *host, size_t offset) {
  const char *text = host->options->preprocessed;
  for (size_t end = offset, line;; end = line) {
    while (isspace((unsigned char)text[end - 1])) end--;
    for (line = end; line && text[line - 1] != '\n';) line--;
    line += strspn(text + line, " \t");
    if (text[line] != '#' || must_open_block(text + line) ||
        map_get(&host->directive_edits, text + line))
      return end;
  }
}

size_t place_before(const Host *host, const Stmt *stmt) {
  return end_of_code_before(host, stmt->directive ? stmt->directive->span.begin : stmt->span.begin);
}

/* Declares what it takes to ask other files about their functions, and returns the question. */
static const char *ask(Site *site, FunctionList elsewhere, const char *depth) {
  StringList tests = {0};
  FOR_EACH(callee, elsewhere) {
    const char *symbol = arena_format(site->arena, "acc2gpu_quiet_%s", callee->name);
    write_line(&site->out, "extern int %s(int) " WEAK ";", symbol);
    add_field(site->arena, &tests, "%s && %s(%s)", symbol, symbol, depth);
  }
  return tests.count ? join_strings(site->arena, tests, " &&\n    ") : NULL;
}

/* Returns what closes it. */
static const char *write_opening(Site *site, const Stretch *stretch) {
  Writer *out = &site->out;
  bool has_braces = !is_between_braces(site->host, stretch->first), asks = stretch->elsewhere.count;
  if (has_braces) write_open(out, "{");
  if (stretch->kind == STRETCH_PAUSE) {
    const char *question = ask(site, stretch->elsewhere, "0");
    const char *depth = generated_name(site, "depth");
    write_line(out, "int %s = acc2gpu_pause_batch(%s);", depth, question ? question : "0");
    return arena_format(site->arena, "  acc2gpu_resume_batch(%s);\n}", depth);
  }
  if (stretch->kind != STRETCH_BATCH) {
    write_line(out, stretch->kind == STRETCH_EXIT ? "acc2gpu_end_batch();" : "acc2gpu_submit();");
    return has_braces ? "}" : NULL;
  }
  write_line(out, "/* The host waits for the regions below once, at the batch's end. */");
  if (asks) write_open(out, "{");
  write_line(out, "acc2gpu_begin_batch(%s);", asks ? ask(site, stretch->elsewhere, "0") : "1");
  if (asks) write_close(out, "}");
  return has_braces ? "  acc2gpu_end_batch();\n}" : "acc2gpu_end_batch();";
}

typedef struct {
  const Edit *opening;
  const char *closing;
  int depth;
} Opened;

static bool can_be_left_out(const Stretch *stretch) {
  return stretch->kind != STRETCH_PAUSE &&
         !(stretch->batch ? stretch->batch : stretch)->has_results;
}

/* A batch is left out together with its exits. */
void open_batch(Host *host, const Stmt *stmt) {
  const StretchList *stretches = map_get(&host->batches.by_first, stmt);
  for (StretchKind kind = 0; stretches && kind < STRETCH_KINDS; kind++)
    FOR_EACH(stretch, *stretches) {
      if (stretch->kind != kind) continue;
      Site site = start_site(host, NULL, stmt);
      const char *closing = write_opening(&site, stretch);
      size_t place = place_before(host, stmt);
      Edit *edit = replace_span(host, (Span){place, place}, take_text(&site));
      const Opened *batch = stretch->batch ? map_get(&host->batch_openings, stretch->batch) : NULL;
      edit->has_own_lines = kind != STRETCH_PAUSE;
      edit->is_optional = can_be_left_out(stretch);
      edit->opening = batch ? batch->opening : NULL;
      edit->depth = site.out.depth;
      map_put(host->arena, &host->batch_openings, stretch,
              NEW(host->arena, Opened, batch ? batch->opening : edit, closing, edit->depth));
    }
}

/* What began at this statement lies within what began earlier. */
void close_batch(Host *host, const Stmt *stmt) {
  const StretchList *stretches = map_get(&host->batches.by_last, stmt);
  for (int kind = STRETCH_KINDS - 1; stretches && kind >= 0; kind--)
    FOR_EACH(stretch, *stretches) {
      const Opened *opened = map_get(&host->batch_openings, stretch);
      if ((int)stretch->kind != kind || !opened->closing) continue;
      Edit *edit = replace_span(host, (Span){stmt->span.end, stmt->span.end}, opened->closing);
      edit->opening = opened->opening;
      edit->depth = -opened->depth;
      edit->has_own_lines = kind != STRETCH_PAUSE;
      edit->is_optional = can_be_left_out(stretch);
    }
}

void define_quiet_symbols(Site *site) {
  Writer *out = &site->out;
  FOR_EACH(quiet, site->host->batches.quiet_functions) {
    const char *name = quiet.function->name;
    write_line(out, "int acc2gpu_quiet_%s(int) " WEAK ";", name);
    write_open(out, "int acc2gpu_quiet_%s(int acc2gpu_depth) {", name);
    const char *question = ask(site, quiet.elsewhere, "acc2gpu_depth + 1");
    write_line(out, "return acc2gpu_depth < %d%s%s;", MOST_FILES_DEEP, question ? " && " : "",
               question ? question : "");
    write_close(out, "}");
  }
}

void describe_replaceable(Site *site, StringList *fields) {
  StringList functions = {0};
  FOR_EACH(function, site->host->batches.replaceable) {
    const char *name = function->name;
    write_line(
        &site->out,
        "extern void acc2gpu_wrap_%s(void) __asm__(\"__wrap_%s\") __attribute__((__weak__));", name,
        name);
    add_field(site->arena, &functions, "{(void (*)(void))%s, acc2gpu_wrap_%s}", name, name);
  }
  if (!functions.count) return;
  declare_array(&site->out, "acc2gpu_function", "acc2gpu_functions", functions);
  add_field(site->arena, fields, ".batched = acc2gpu_functions, .batched_count = %d",
            functions.count);
}
