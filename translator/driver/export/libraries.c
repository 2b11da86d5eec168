/* The link line. Libraries that only -L finds, and objects, are copied into the project's lib/. */
#include "driver/export/project.h"

#include "driver/host_compiler.h"
#include "driver/objects.h"
#include "driver/target.h"

/* Whether the other machine's compiler or toolkit will have it. */
static bool is_system_library(Driver *driver, const char *path) {
  Arena *arena = driver->arena;
  StringList command = host_command(driver, 0);
  ADD_WORDS(arena, &command, arena_format(arena, "-print-file-name=%s", base_name(path)));
  StringList found = split_at(arena, tool_output(driver->workspace, command), "\n");
  if (found.count && found.items[0][0] == '/' && is_same_file(found.items[0], path)) return true;
  const char *toolkit = toolkit_folder(driver, "lib64");
  if (!toolkit) toolkit = toolkit_folder(driver, "lib");
  return toolkit && is_same_file(joined_path(arena, toolkit, base_name(path)), path);
}

static void add_library(Project *project, const char *path) {
  Arena *arena = project->arena;
  const char *name = base_name(path);
  if (!is_system_library(project->driver, path)) {
    StringList alone = {0};
    ADD_WORDS(arena, &alone, path);
    LinkInputs inputs = read_link_inputs(project->driver, alone);
    if (inputs.records.count || inputs.relocatable.count)
      fail("'%s' holds code for one backend: give --export its sources instead", path);
    Bytes contents = read_file(arena, path);
    if (is_thin_archive(contents)) fail("--export cannot carry the thin archive '%s'", path);
    /* The loader asks for a shared library by the name that it gives itself. */
    const char *own_name = shared_library_name(arena, contents);
    name = own_name ? base_name(own_name) : tame_name(arena, name);
    const ProjectFile *other =
        map_get_text(&project->output.by_path, joined_path(arena, "lib", name));
    if (other && !own_name && !is_same_bytes(other->contents, contents))
      name = arena_format(arena, "%d-%s", project->link_flags.count, name);
    if (!is_tame_name(arena, name)) fail("--export cannot carry '%s'", name);
    add_output(project, "lib", name, contents);
    project->has_libraries = true;
  }
  LIST_ADD(arena, project->link_flags, arena_format(arena, "-l:%s", name));
}

void gather_libraries(Project *project) {
  Arena *arena = project->arena;
  StringList link_line = words_of_kind(arena, project->driver->line, INPUT_OBJECT | FLAG_LINKER);
  StringList folders = {0};
  LIST(Word) words = {0}; /* Those for the linker itself count as its flags. */
  FOR_EACH(word, link_line) {
    StringList pieces = {0};
    bool is_passed = word_index && !strcmp(link_line.items[word_index - 1], "-Xlinker");
    if (starts_with(word, "-Wl,"))
      pieces = split_at(arena, word + strlen("-Wl,"), ",");
    else if (strcmp(word, "-Xlinker") != 0)
      ADD_WORDS(arena, &pieces, word);
    is_passed |= starts_with(word, "-Wl,");
    FOR_EACH(piece, pieces) {
      if (starts_with(piece, "-L"))
        LIST_ADD(arena, folders, piece + 2);
      else
        LIST_ADD(arena, words, (Word){is_passed ? FLAG_LINKER : FLAG_COMMON, piece, NULL});
    }
  }
  bool is_static = false;
  const char *previous = "";
  FOR_EACH(word, words) {
    const char *text = word.text;
    bool is_value = is_one_of(previous, "-soname -h -T --script --version-script -Map -z -u -e");
    bool is_run_path = starts_with(text, "-rpath") || starts_with(text, "--rpath") ||
                       is_one_of(previous, "-rpath --rpath -rpath-link --rpath-link");
    previous = text;
    if (is_one_of(text, "-Bstatic -Bdynamic")) is_static = !strcmp(text, "-Bstatic");
    const char *file = starts_with(text, "-l") ? find_library(arena, folders, text + 2, is_static)
                       : *text != '-' && !is_value ? text
                                                   : "";
    /* CMake sets the run path, and libgomp must follow the runtime, whose acc_ functions it has. */
    if (is_run_path || !strcmp(text, "-lgomp")) continue;
    if (starts_with(text, "-l") && *file && is_system_library(project->driver, file)) file = "";
    if (file_exists(file)) {
      add_library(project, file);
      continue;
    }
    bool is_passed = word.kind == FLAG_LINKER && !starts_with(text, "-l");
    if (!is_one_of(text, "-Bstatic -Bdynamic") && !starts_with(text, "-Bsymbolic"))
      require_portable(arena, text);
    if (is_passed) ADD_WORDS(arena, &project->link_flags, "-Xlinker");
    ADD_WORDS(arena, &project->link_flags, text);
  }
}
