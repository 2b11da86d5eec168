/* The project's CMakeLists.txt: its sources, and the flags that the driver would have given each
 * tool. The logic is in the runtime's acc2gpu.cmake, which is the same for every project. */
#include "driver/export/project.h"

#include "driver/host_compiler.h"
#include "driver/link.h"
#include "driver/target.h"
#include "support/writer.h"

static const Target *const exported_targets[] = {&cuda_target, &hip_target, &emu_target};

/* A quoted argument. `start` is CMake's own text, and `text` the user's. */
static const char *quoted(Arena *arena, const char *start, const char *text) {
  Writer out = {.arena = arena};
  write_text(&out, "\"%s", start);
  for (; *text; text++) {
    if (strchr("\\\"$", *text)) write_bytes(&out, "\\", 1);
    write_bytes(&out, *text == '\n' ? "\\n" : text, *text == '\n' ? 2 : 1);
  }
  return arena_format(arena, "%s\"", writer_text(&out));
}

static const char *source_argument(Arena *arena, const char *path) {
  path = joined_path(arena, "src", path);
  return is_plain_word(path) ? path : quoted(arena, "", path);
}

static void write_command(Writer *out, const char *start, StringList arguments) {
  enum { COLUMNS = 100 };
  size_t column = strlen(start);
  write_text(out, "%s", start);
  FOR_EACH(argument, arguments) {
    bool fits = column + strlen(argument) + 2 <= COLUMNS;
    write_text(out, "%s%s", fits ? " " : "\n  ", argument);
    column = (fits ? column + 1 : 2) + strlen(argument);
  }
  write_line(out, ")");
}

static void write_variable(Writer *out, const char *owner, const char *name, StringList words) {
  write_command(out, arena_format(out->arena, "set(%s_%s", owner, name), words);
}

static void write_backend(const Project *project, Writer *out, const Target *target) {
  Arena *arena = project->arena;
  const Driver *driver = project->driver;
  const CommandLine *line = driver->line;
  StringList flags = {0}, architectures = {0}, libraries = {0};
  ADD_WORDS(arena, &flags, DEVICE_STANDARD_FLAG);
  add_generated_code_flags(arena, target, &flags);
  target->add_compile_flags(driver, &flags, false);
  FOR_EACH(flag, flags) require_portable(arena, flag);
  write_variable(out, target_name(target), "flags", flags);
  if (!target->toolkit) return;
  StringList asked = line->architectures.count ? line->architectures : line->nvc_architectures;
  FOR_EACH(name, asked) {
    if (starts_with(name, target->toolkit->architecture_prefix))
      LIST_ADD(arena, architectures, name);
  }
  if (target == &cuda_target && !line->architectures.count && line->wants_all_architectures)
    ADD_WORDS(arena, &architectures, "all");
  write_variable(out, target_name(target), "architectures", architectures);
  target->toolkit->add_libraries(driver, &libraries);
  FOR_EACH(flag, libraries) require_portable(arena, flag);
  write_variable(out, target_name(target), "libraries", libraries);
}

static void write_sources(const Project *project, Writer *out, bool is_for_hip) {
  Arena *arena = project->arena;
  StringList host = {0}, edited = {0}, expanded = {0}, kernels = {0}, relocatable = {0},
             headers = {0};
  FOR_EACH(source, project->sources) {
    Halves halves = is_for_hip ? source.hip : source.usual;
    LIST_ADD(arena, host, source_argument(arena, halves.host));
    ADD_WORDS(arena, halves.is_expanded ? &expanded : &edited, LIST_LAST(host));
    if (halves.device)
      ADD_WORDS(arena,
                source.shares_routines && project->imports_routines ? &relocatable : &kernels,
                source_argument(arena, halves.device));
  }
  write_command(out, "target_sources(app PRIVATE", host);
  if (kernels.count) write_command(out, "add_kernels(app", kernels);
  if (relocatable.count) write_command(out, "add_kernels(app RELOCATABLE", relocatable);
  if (expanded.count) {
    /* Warnings would mistake text without its comments and macros. */
    ADD_WORDS(arena, &expanded, "PROPERTY", "COMPILE_OPTIONS", "-w");
    write_command(out, "set_property(SOURCE", expanded);
  }
  FOR_EACH(flag, project->path_flags) {
    if (!flag.is_header) continue;
    LIST_ADD(arena, headers,
             flag.path ? quoted(arena, arena_format(arena, "%s${src}/", flag.flag), flag.path)
                       : quoted(arena, "", flag.flag));
  }
  if (!headers.count || !edited.count) return;
  ADD_WORDS(arena, &edited, "PROPERTY", "COMPILE_OPTIONS");
  add_strings(arena, &edited, headers);
  write_command(out, "set_property(SOURCE", edited);
}

/* CMake and Make both read much into a flag, so odd ones reach the compiler in a file. Its name
 * changes with its text, which rebuilds what it applies to. */
static void write_compile_options(Project *project, Writer *out) {
  Arena *arena = project->arena;
  StringList flags = {0}, options = {0};
  ADD_WORDS(arena, &flags, "-fcommon", OPENACC_MACRO_FLAG);
  if (project->driver->alias)
    add_strings(arena, &flags, split_words(arena, project->driver->alias->macro_flags));
  add_strings(arena, &flags, project->common_flags);
  const char *macros = quoted_words(arena, project->preprocessor_flags);
  bool is_plain = !strpbrk(macros, "\\'");
  if (is_plain) add_strings(arena, &flags, project->preprocessor_flags);
  LIST_ADD(arena, options, quoted(arena, "SHELL:", join_strings(arena, flags, " ")));
  if (!is_plain) {
    const char *name =
        arena_format(arena, "macros-%08x.rsp", (unsigned)hash_bytes(0, macros, strlen(macros)));
    add_output(project, "src", name, (Bytes){macros, strlen(macros)});
    LIST_ADD(arena, options, quoted(arena, "@${src}/", name));
  }
  FOR_EACH(flag, project->path_flags) {
    if (!flag.is_header)
      LIST_ADD(arena, options,
               quoted(arena, arena_format(arena, "%s${src}/", flag.flag), flag.path));
  }
  write_command(out, "target_compile_options(app PRIVATE", options);
}

/* As one item that starts with -Wl, which CMake neither reorders nor gives to the device link. */
static void write_link(const Project *project, Writer *out) {
  Arena *arena = project->arena;
  StringList words = {0};
  add_strings(arena, &words, project->common_flags);
  add_memory_flags(arena, memory_options(project->driver->line), &words);
  add_strings(arena, &words, project->link_flags);
  const char *item = arena_format(arena, "%s -Wl,--pop-state", quoted_words(arena, words));
  if (project->has_libraries) write_line(out, "target_link_directories(app PRIVATE lib)");
  if (words.count)
    write_line(out, "target_link_libraries(app PRIVATE\n  %s)",
               quoted(arena, "-Wl,--push-state ", item));
  write_line(out, "link_runtime(app)");
}

void add_cmake_lists(Project *project) {
  Arena *arena = project->arena;
  const Driver *driver = project->driver;
  const CommandLine *line = driver->line;
  Writer out = {.arena = arena};
  write_line(&out, "cmake_minimum_required(VERSION 3.20)");
  if (setting(line->host_compiler, "ACC2GPU_CC")) {
    write_open(&out, "if(NOT DEFINED ENV{CC})");
    const char *name = base_name(host_command(driver, 0).items[0]);
    write_line(&out, "set(ENV{CC} %s)", quoted(arena, "", name));
    write_close(&out, "endif()");
  }
  write_line(&out, "project(app LANGUAGES C)\n");
  bool is_chosen = driver->is_target_named || line->architectures.count;
  write_line(&out, "set(ACC2GPU_BACKEND \"%s\" CACHE STRING \"cuda, hip or emu\")",
             is_chosen ? target_name(driver->target) : "");
  for (int i = 0; i < COUNT_OF(exported_targets); i++)
    write_backend(project, &out, exported_targets[i]);
  write_line(&out, "include(runtime/acc2gpu.cmake)\n");

  write_line(&out, "set(src \"${CMAKE_CURRENT_SOURCE_DIR}/src\")");
  bool is_library = has_string(words_of_kind(arena, line, FLAG_LINKER), "-shared");
  write_line(&out, is_library ? "add_library(app SHARED)" : "add_executable(app)");
  bool differs_for_hip = false;
  FOR_EACH(source, project->sources) differs_for_hip |= source.hip.host != source.usual.host;
  if (differs_for_hip) {
    write_open(&out, "if(ACC2GPU_BACKEND STREQUAL \"hip\")");
    write_sources(project, &out, true);
    write_close(&out, "else()");
    out.depth++;
  }
  write_sources(project, &out, false);
  if (differs_for_hip) write_close(&out, "endif()");
  write_compile_options(project, &out);
  write_link(project, &out);

  /* Make cannot build a file with an odd name, but a link can have any. */
  const char *name = line->output ? base_name(line->output) : NULL;
  bool is_tame = name && is_tame_name(arena, name) && !is_one_of(name, "all clean help");
  if (is_tame)
    write_line(&out, "set_target_properties(app PROPERTIES OUTPUT_NAME %s PREFIX \"\" SUFFIX \"\")",
               quoted(arena, "", name));
  else if (name)
    write_line(&out, "file(CREATE_LINK %s %s SYMBOLIC)", is_library ? "libapp.so" : "app",
               quoted(arena, "${CMAKE_CURRENT_BINARY_DIR}/", name));
  add_output(project, "", "CMakeLists.txt", (Bytes){writer_text(&out), out.length});
}
