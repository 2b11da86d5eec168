/* Preprocessing is the host compiler's, so that every macro means what it does in host code.
 *
 * With -fopenacc, GCC expands macros in the directives that it knows. Clang expands them in none.
 * The rest are expanded by a further run over just those lines and the definitions between them. */
#include "driver/source.h"

#include "driver/host_compiler.h"
#include "driver/target.h"
#include "frontend/text/spellings.h"
#include "support/writer.h"

#include <string.h>

#define DIRECTIVE "#pragma acc "
#define STAND_IN "acc2gpu_directive_text "

static void add_dependency_names(const Driver *driver, const Source *source, StringList *command) {
  const CommandLine *line = driver->line;
  if (!line->writes_dependencies) return;
  if (!line->dependency_path)
    ADD_WORDS(driver->arena, command, "-MF", with_suffix(driver->arena, source->output, ".d"));
  if (!line->names_dependency_target) ADD_WORDS(driver->arena, command, "-MQ", source->output);
}

static const char *openacc_header(Driver *driver) {
  return arena_format(driver->arena, "%s/openacc.h", include_folder(driver));
}

StringList source_command(Driver *driver, const Source *source, unsigned kinds) {
  Arena *arena = driver->arena;
  StringList command =
      source->word.kind == INPUT_C ? host_c_command(driver, 0) : host_command(driver, 0);
  if (!driver->line->disables_openacc) {
    ADD_WORDS(arena, &command, "-U_OPENACC"); /* GCC's -fopenacc defines its own. */
    add_openacc_flags(driver, &command);
  } else { /* As with nvc, a serial build still finds <accelmath.h>. */
    ADD_WORDS(arena, &command, "-idirafter", include_folder(driver));
  }
  if (driver->alias && source->word.kind == INPUT_C)
    add_strings(arena, &command, split_words(arena, driver->alias->macro_flags));
  if (source->lacks_openacc_header) ADD_WORDS(arena, &command, "-include", openacc_header(driver));
  add_strings(arena, &command, words_of_kind(arena, driver->line, kinds));
  const char *toolkit_headers = toolkit_folder(driver, "include");
  if (toolkit_headers) ADD_WORDS(arena, &command, "-idirafter", toolkit_headers);
  /* For <nvToolsExt.h>, which CUDA 12.9 moved. */
  const char *nvtx_headers = toolkit_folder(driver, "include/nvtx3");
  if (nvtx_headers) ADD_WORDS(arena, &command, "-idirafter", nvtx_headers);
  if (kinds & FLAG_DEPENDENCY) add_dependency_names(driver, source, &command);
  if (source->path != source->word.text) ADD_WORDS(arena, &command, "-iquote", ".");
  if (source->word.language) ADD_WORDS(arena, &command, "-x", source->word.language);
  ADD_WORDS(arena, &command, source->path);
  return command;
}

static Bytes run_preprocessor(Driver *driver, StringList command, const char *log) {
  const char *path = temporary_path(driver->workspace, "source.i");
  ADD_WORDS(driver->arena, &command, "-E", "-o", path);
  return run_tool(driver->workspace, command, log) ? read_file(driver->arena, path) : (Bytes){0};
}

static StringList preprocessor_command(Driver *driver, const Source *source, unsigned kinds) {
  Source as_c = *source;
  as_c.word.language = "c";
  bool is_for_user = driver->line->mode == MODE_PREPROCESS;
  kinds |= FLAG_COMMON | FLAG_PREPROCESSOR | (is_for_user ? FLAG_LISTING : 0);
  StringList command = source_command(driver, &as_c, kinds);
  if (host_is_clang(driver))
    ADD_WORDS(driver->arena, &command, "-Qunused-arguments");
  else if (!driver->line->disables_openacc)
    ADD_WORDS(driver->arena, &command, "-fopenacc");
  /* The runtime's header is put in afterwards, and -g3 would keep the definitions of macros. */
  if (!is_for_user) ADD_WORDS(driver->arena, &command, "-DACC2GPU_RUNTIME_H", "-g0");
  return command;
}

static bool awaits_expansion(Driver *driver, const char *line) {
  if (!starts_with(line, DIRECTIVE)) return false;
  const char *name = line + strlen(DIRECTIVE);
  return host_is_clang(driver) || starts_with(name, "init ") || starts_with(name, "set ") ||
         starts_with(name, "shutdown ");
}

/* The definitions and line markers of -dD's output, with each directive as ordinary text. */
static Bytes directives_among_definitions(Driver *driver, Bytes text) {
  Writer kept = {.arena = driver->arena};
  FOR_EACH_LINE(line, end, text) {
    if (awaits_expansion(driver, line)) {
      write_text(&kept, STAND_IN);
      line += strlen(DIRECTIVE);
    } else if (!starts_with(line, "#define ") && !starts_with(line, "#undef ") &&
               !starts_with(line, "# ")) {
      line = end - 1;
    }
    write_bytes(&kept, line, (size_t)(end - line));
  }
  return (Bytes){writer_text(&kept), kept.length};
}

/* Empty if a directive is malformed, which the translator then reports. */
static StringList expanded_directives(Driver *driver, const Source *source) {
  Workspace *workspace = driver->workspace;
  StringList command = preprocessor_command(driver, source, 0), expanded = {0};
  ADD_WORDS(driver->arena, &command, "-dD");
  Bytes definitions = run_preprocessor(driver, command, temporary_path(workspace, "log"));
  if (!definitions.text) return expanded;
  const char *path = temporary_path(workspace, "directives.c");
  write_file(path, directives_among_definitions(driver, definitions));
  command = host_command(driver, 0);
  ADD_WORDS(driver->arena, &command, "-undef", "-nostdinc", "-w", "-P", "-x", "c", path);
  Bytes text = run_preprocessor(driver, command, temporary_path(workspace, "log"));
  StringList lines = split_at(driver->arena, text.text ? text.text : "", "\n");
  FOR_EACH(line, lines) {
    if (starts_with(line, STAND_IN)) LIST_ADD(driver->arena, expanded, line + strlen(STAND_IN));
  }
  return expanded;
}

static Bytes expand_remaining_directives(Driver *driver, const Source *source, Bytes text) {
  if (!bytes_contain(text, DIRECTIVE)) return text;
  int count = 0;
  FOR_EACH_LINE(line, end, text) count += awaits_expansion(driver, line);
  StringList expanded = count ? expanded_directives(driver, source) : (StringList){0};
  if (!count || expanded.count != count) return text;
  Writer result = {.arena = driver->arena};
  FOR_EACH_LINE(line, end, text) {
    if (awaits_expansion(driver, line))
      write_line(&result, DIRECTIVE "%s", *expanded.items++);
    else
      write_bytes(&result, line, (size_t)(end - line));
  }
  return (Bytes){writer_text(&result), result.length};
}

/* Where a macro makes a directive's name one that GCC does not know, it leaves out the blank after
 * `acc`, and the directive would pass for someone else's pragma. Its plain output tells them apart.
 */
static Bytes with_blanks_restored(Driver *driver, const Source *source, Bytes text) {
  static const char start[] = "#pragma acc";
  if (!bytes_contain(text, start)) return text;
  bool has_suspect = false;
  FOR_EACH_LINE(line, end, text)
    has_suspect |= starts_with(line, start) && !starts_with(line, DIRECTIVE);
  if (!has_suspect || host_is_clang(driver)) return text;
  StringList command = preprocessor_command(driver, source, 0), written = {0};
  ADD_WORDS(driver->arena, &command, "-fno-openacc");
  Bytes plain = run_preprocessor(driver, command, temporary_path(driver->workspace, "log"));
  if (!plain.text) return text;
  FOR_EACH_LINE(line, end, plain) {
    if (starts_with(line, start)) LIST_ADD(driver->arena, written, line);
  }
  Writer result = {.arena = driver->arena};
  int at = 0;
  FOR_EACH_LINE(line, end, text) {
    bool was_directive = starts_with(line, start) && at < written.count &&
                         starts_with(written.items[at++], DIRECTIVE);
    if (was_directive && !starts_with(line, DIRECTIVE)) {
      write_text(&result, DIRECTIVE);
      line += strlen(start);
    }
    write_bytes(&result, line, (size_t)(end - line));
  }
  return (Bytes){writer_text(&result), result.length};
}

/* With the line markers that a preprocessor starts with, if it was told to leave them out. */
static Bytes read_preprocessed(Arena *arena, const char *path) {
  Bytes text = without_byte_order_mark(read_file(arena, path));
  if (bytes_contain(text, "\"<built-in>\"")) return text;
  Writer marked = {.arena = arena};
  const char *name = c_string(arena, path);
  write_line(&marked, "# 1 %s\n# 1 \"<built-in>\"\n# 1 %s", name, name);
  write_bytes(&marked, text.text, text.length);
  return (Bytes){writer_text(&marked), marked.length};
}

Bytes preprocess(Driver *driver, const Source *source, const char *log) {
  if (is_preprocessed(source->word)) {
    if (log) write_text_file(log, "");
    return read_preprocessed(driver->arena, source->path);
  }
  Bytes text = run_preprocessor(driver, preprocessor_command(driver, source, FLAG_DEPENDENCY), log);
  return expand_remaining_directives(driver, source, with_blanks_restored(driver, source, text));
}

/* C would declare the routine to return an int, and half of an address would be lost. */
bool needs_openacc_header(Driver *driver, const Source *source, Bytes preprocessed) {
  if (!bytes_contain(preprocessed, "acc_")) return false;
  const char *header = read_file(driver->arena, openacc_header(driver)).text;
  const char *name = first_undeclared_call(driver->arena, preprocessed.text, header, "acc_");
  if (name && is_preprocessed(source->word))
    fail("'%s' calls %s without declaring it: include <openacc.h>", source->word.text, name);
  return name != NULL;
}

static const char *macro_name(Arena *arena, const char *definition) {
  if (starts_with(definition, "#define ")) definition += strlen("#define ");
  return arena_string(arena, definition, strcspn(definition, " (="));
}

/* The #define lines that the preprocessor prints when given `flag`. */
static StringList definitions(Driver *driver, const Source *source, const char *flag) {
  StringList command = preprocessor_command(driver, source, 0), lines = {0};
  ADD_WORDS(driver->arena, &command, flag);
  Bytes text = run_preprocessor(driver, command, temporary_path(driver->workspace, "log"));
  if (!text.text) fail("cannot list the macros of '%s'", source->word.text);
  FOR_EACH_LINE(line, end, text) {
    if (starts_with(line, "#define "))
      LIST_ADD(driver->arena, lines, arena_string(driver->arena, line, strcspn(line, "\n")));
  }
  return lines;
}

void list_macros(Driver *driver, const Source *source, TranslateOptions *options) {
  Arena *arena = driver->arena;
  StringList flags = words_of_kind(arena, driver->line, FLAG_PREPROCESSOR), named = {0};
  FOR_EACH(flag, flags) {
    if (flag_index && !strcmp(flags.items[flag_index - 1], "-D"))
      LIST_ADD(arena, named, macro_name(arena, flag));
    else if (starts_with(flag, "-D"))
      LIST_ADD(arena, named, macro_name(arena, flag + 2));
  }
  Source empty = *source;
  empty.path = "/dev/null";
  StringList all = definitions(driver, source, "-dD"), initial = definitions(driver, &empty, "-dM");
  FOR_EACH(line, all) LIST_ADD(arena, options->macros, macro_name(arena, line));
  FOR_EACH(line, initial) {
    const char *name = macro_name(arena, line);
    LIST_ADD(arena, options->initial_macros, name);
    /* Reserved names and NDEBUG are meant for the system's headers. */
    if (!has_string(named, name) || *name == '_' || !strcmp(name, "NDEBUG")) continue;
    LIST_ADD(arena, options->flag_macros, name);
    LIST_ADD(arena, options->flag_definitions, line);
  }
}

/* Apart from the source, since with -include a flag such as -Dsize=8 would rewrite the header. */
static Bytes runtime_declarations(Driver *driver, const char *header) {
  if (!driver->runtime_declarations.text) {
    StringList command = host_command(driver, 0);
    ADD_WORDS(driver->arena, &command, "-DACC2GPU_SOURCE_FORMAT=ACC2GPU_FORMAT", "-P", "-x", "c",
              header);
    driver->runtime_declarations = run_preprocessor(driver, command, NULL);
  }
  if (!driver->runtime_declarations.text) fail("cannot preprocess '%s'", header);
  return driver->runtime_declarations;
}

/* The first marker names the source, and must stay first. */
static size_t opening_markers_length(Bytes text) {
  FOR_EACH_LINE(line, end, text) {
    Bytes bytes = {line, (size_t)(end - line)};
    if (!starts_with(line, "# ") || bytes_contain(bytes, "\"<built-in>\""))
      return (size_t)(line - text.text);
  }
  return 0;
}

Bytes with_runtime_declarations(Driver *driver, Bytes preprocessed) {
  const char *header = arena_format(driver->arena, "%s/acc2gpu_runtime.h", include_folder(driver));
  Bytes declarations = runtime_declarations(driver, header);
  size_t opening = opening_markers_length(preprocessed);
  Writer result = {.arena = driver->arena};
  write_bytes(&result, preprocessed.text, opening);
  write_line(&result, "# 1 \"<built-in>\"\n# 1 %s 1 3", c_string(driver->arena, header));
  write_bytes(&result, declarations.text, declarations.length);
  write_line(&result, "# 1 \"<built-in>\" 2");
  write_bytes(&result, preprocessed.text + opening, preprocessed.length - opening);
  return (Bytes){writer_text(&result), result.length};
}
