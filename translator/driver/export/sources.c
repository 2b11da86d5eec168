/* Finds the user's headers, and lays them out with the sources so that each #include still works.
 *
 * Every search for a header starts from a folder that the command line names. The preprocessor is
 * given a link in place of each, so a header's path tells which one it was found from. */
#include "driver/export/project.h"

#include "driver/host_compiler.h"
#include "driver/target.h"
#include "support/writer.h"

#include <errno.h>
#include <regex.h>
#include <unistd.h>

typedef struct {
  const char *path; /* Real, and without its leading slash. */
  const char *link;
  bool is_named_relatively;
  StringList files;  /* As they were named from here. */
  const char *top;   /* What must be copied with it, for the sake of `..`. Null if it is unused. */
  const char *place; /* In the project's src/. */
} Folder;

/* A source, a folder to search or a header to read first. */
typedef struct {
  const char *flag;
  Folder *folder;   /* Null for a header that is to be searched for. */
  const char *name; /* Empty for the folder itself. */
} Mention;

typedef struct {
  Project *project;
  Arena *arena;
  LIST(Folder *) folders;
  Map by_path, by_link, seen;
  LIST(Mention) flags, sources;
} Search;

static Folder *folder_at(Search *search, const char *path) {
  const char *real = real_path(search->arena, path);
  if (!real) return NULL;
  Folder *folder = map_get_text(&search->by_path, real);
  if (!folder) {
    const char *link = temporary_path(search->project->driver->workspace, "folder");
    if (symlink(real, link) != 0) fail("cannot write '%s': %s", link, strerror(errno));
    folder = NEW(search->arena, Folder, .path = real + 1, .link = link);
    LIST_ADD(search->arena, search->folders, folder);
    map_put_text(search->arena, &search->by_path, real, folder);
    map_put_text(search->arena, &search->by_link, link, folder);
  }
  folder->is_named_relatively |= path[0] != '/';
  return folder;
}

/* The other machine has its own. */
static bool holds_system_headers(Driver *driver, const char *path) {
  const char *const folders[] = {"/usr/include", "/usr/local/include", include_folder(driver),
                                 toolkit_folder(driver, "include")};
  const char *real = real_path(driver->arena, path);
  for (int i = 0; real && i < COUNT_OF(folders) && folders[i]; i++) {
    const char *other = real_path(driver->arena, folders[i]);
    if (other && !strcmp(real, other)) return true;
  }
  return false;
}

static void sort_preprocessor_flags(Search *search) {
  static const char *const names[] = {"-D",       "-U",         "-I",       "-iquote",
                                      "-isystem", "-idirafter", "-include", "-imacros"};
  Project *project = search->project;
  Arena *arena = search->arena;
  StringList words = words_of_kind(arena, project->driver->line, FLAG_PREPROCESSOR);
  for (int i = 0; i < words.count; i++) {
    const char *word = words.items[i], *flag = NULL;
    for (int n = 0; n < COUNT_OF(names); n++)
      if (starts_with(word, names[n])) flag = names[n];
    if (!flag) {
      require_portable(arena, word);
      LIST_ADD(arena, project->preprocessor_flags, word);
      continue;
    }
    const char *value = word[strlen(flag)] ? word + strlen(flag) : words.items[++i];
    if (is_one_of(flag, "-D -U")) {
      LIST_ADD(arena, project->preprocessor_flags, arena_format(arena, "%s%s", flag, value));
    } else if (!is_one_of(flag, "-include -imacros")) {
      Folder *folder =
          holds_system_headers(project->driver, value) ? NULL : folder_at(search, value);
      if (folder) LIST_ADD(arena, search->flags, (Mention){flag, folder, ""});
    } else if (file_exists(value)) {
      Folder *folder = folder_at(search, folder_name(arena, value));
      LIST_ADD(arena, search->flags, (Mention){flag, folder, base_name(value)});
    } else {
      LIST_ADD(arena, search->flags, (Mention){flag, NULL, value});
    }
  }
}

static void note_file(Search *search, const char *path) {
  const char *workspace = search->project->driver->workspace->folder;
  const char *slash = starts_with(path, workspace) ? strchr(path + strlen(workspace) + 1, '/') : 0;
  if (!slash || map_get_text(&search->seen, path) || !file_exists(path)) return;
  map_put_text(search->arena, &search->seen, path, path);
  Folder *folder =
      map_get_text(&search->by_link, arena_string(search->arena, path, (size_t)(slash - path)));
  if (folder) LIST_ADD(search->arena, folder->files, slash + 1);
}

static const char *through_link(Arena *arena, Mention mention) {
  return mention.folder ? joined_path(arena, mention.folder->link, mention.name) : mention.name;
}

static bool find_headers(Search *search, SourceList sources) {
  Arena *arena = search->arena;
  Project *project = search->project;
  StringList flags = {0};
  add_strings(arena, &flags, project->preprocessor_flags);
  if (!host_is_clang(project->driver)) ADD_WORDS(arena, &flags, "-fno-canonical-system-headers");
  FOR_EACH(mention, search->flags) {
    ADD_WORDS(arena, &flags, mention.flag, through_link(arena, mention));
    if (*mention.name) note_file(search, through_link(arena, mention));
  }
  Driver linked = *project->driver;
  linked.line = with_preprocessor_flags(arena, linked.line, flags);
  FOR_EACH(source, sources) {
    Source copy = source;
    copy.path = copy.word.text = through_link(arena, search->sources.items[source_index]);
    const char *text = preprocess(&linked, &copy, temporary_path(linked.workspace, "log")).text;
    if (!text) {
      /* Once more, for messages with the user's names. */
      if (preprocess(project->driver, &source, NULL).text)
        fail("cannot find the headers of '%s'", source.word.text);
      return false;
    }
    StringList lines = split_at(arena, text, "\n");
    FOR_EACH(line, lines) {
      LineMarker marker = read_line_marker(arena, line);
      if (marker.file && starts_with(marker.rest, " 1")) note_file(search, marker.file);
    }
  }
  return true;
}

static bool is_within(const char *path, const char *folder) {
  size_t length = strlen(folder);
  return !length || (starts_with(path, folder) && (!path[length] || path[length] == '/'));
}

static const char *common_folder(Arena *arena, const char *one, const char *other) {
  StringList parts = split_at(arena, one, "/");
  while (!is_within(other, join_strings(arena, parts, "/"))) parts.count--;
  return join_strings(arena, parts, "/");
}

/* Where `name` leads from `folder`. Each folder that a `..` leaves is added to `left`. */
static const char *followed(Arena *arena, const char *folder, const char *name, StringList *left) {
  StringList parts = split_at(arena, folder, "/"), steps = split_at(arena, name, "/");
  FOR_EACH(step, steps) {
    if (!strcmp(step, "..") && parts.count) {
      LIST_ADD(arena, *left, join_strings(arena, parts, "/"));
      parts.count--;
    } else if (!is_one_of(step, ". ..")) {
      LIST_ADD(arena, parts, step);
    }
  }
  return join_strings(arena, parts, "/");
}

static void find_top(Arena *arena, Folder *folder, const char *current) {
  folder->top = folder->path;
  FOR_EACH(name, folder->files) {
    StringList left = {0};
    followed(arena, folder->path, name, &left);
    FOR_EACH(path, left)
      folder->top =
          common_folder(arena, folder->top, followed(arena, path, "..", &(StringList){0}));
  }
  const char *shared = common_folder(arena, folder->top, current);
  if (*shared && (folder->is_named_relatively || !strcmp(shared, current))) folder->top = shared;
}

/* The tree that holds the first source becomes src/, and any other src/external/NAME. */
static void place_folders(Search *search) {
  Arena *arena = search->arena;
  const char *current = real_path(arena, ".");
  FOR_EACH(mention, search->sources) find_top(arena, mention.folder, current ? current + 1 : "");
  FOR_EACH(folder, search->folders) {
    if (folder->files.count && !folder->top) find_top(arena, folder, current ? current + 1 : "");
  }
  Map roots = {0}, taken = {0};
  FOR_EACH(folder, search->folders) {
    if (!folder->top) continue;
    const char *root = folder->top;
    FOR_EACH(other, search->folders) {
      if (other->top && is_within(root, other->top)) root = other->top;
    }
    const char *place = folder_index ? map_get_text(&roots, root) : "";
    if (!place) {
      place = joined_path(arena, "external", tame_name(arena, base_name(root)));
      if (map_get_text(&taken, place)) place = arena_format(arena, "%s-%d", place, folder_index);
    }
    map_put_text(arena, &roots, root, place);
    map_put_text(arena, &taken, place, place);
    StringList steps = split_at(arena, folder->path + strlen(root), "/");
    FOR_EACH(step, steps) place = joined_path(arena, place, tame_name(arena, step));
    folder->place = place;
  }
}

static Bytes read_portable_source(Arena *arena, const Folder *folder, const char *name) {
  Bytes contents = read_file(arena, joined_path(arena, folder->link, name));
  regex_t absolute;
  regcomp(&absolute, "^[ \t]*#[ \t]*include[ \t]*[\"<]/", REG_EXTENDED | REG_NEWLINE | REG_NOSUB);
  bool found = regexec(&absolute, contents.text, 0, NULL, 0) == 0;
  regfree(&absolute);
  if (found)
    fail("'/%s/%s' includes a header by its absolute path, which --export cannot carry: use -I",
         folder->path, name);
  return contents;
}

static void add_headers(Search *search, FileSet *headers) {
  Arena *arena = search->arena;
  StringList left = {0};
  FOR_EACH(folder, search->folders)
    FOR_EACH(name, folder->files) {
      add_file(arena, headers, followed(arena, folder->place, name, &left),
               read_portable_source(arena, folder, name));
    }
  /* A `..` works only from a folder that exists, and git keeps no empty one. */
  Map filled = {0};
  FOR_EACH(file, headers->files) map_put_text(arena, &filled, folder_name(arena, file->path), file);
  FOR_EACH(source, search->sources) map_put_text(arena, &filled, source.folder->place, "");
  FOR_EACH(path, left) {
    if (!map_get_text(&filled, path))
      add_file(arena, headers, joined_path(arena, path, ".keep"), (Bytes){"", 0});
  }
}

bool gather_sources(Project *project, SourceList sources, const char *tree) {
  Arena *arena = project->arena;
  Search search = {.project = project, .arena = arena};
  FOR_EACH(source, sources) {
    Folder *folder = folder_at(&search, folder_name(arena, source.path));
    LIST_ADD(arena, search.sources, (Mention){NULL, folder, base_name(source.path)});
  }
  sort_preprocessor_flags(&search);
  if (!find_headers(&search, sources)) return false;
  place_folders(&search);

  FileSet files = {0};
  add_headers(&search, &files);
  FOR_EACH(file, files.files) add_output(project, "src", file->path, file->contents);
  FOR_EACH(source, search.sources) {
    const char *path = joined_path(arena, source.folder->place, tame_name(arena, source.name));
    add_file(arena, &files, path, read_portable_source(arena, source.folder, source.name));
    LIST_ADD(arena, project->sources, (ProjectSource){.path = path});
  }
  FOR_EACH(mention, search.flags) {
    if (!is_tame_name(arena, base_name(mention.name)))
      fail("--export cannot carry '%s %s': rename the header", mention.flag, mention.name);
    /* Of a header that is searched for, the flag is all. */
    if (!mention.folder)
      LIST_ADD(arena, project->path_flags,
               (PathFlag){arena_format(arena, "%s%s", mention.flag, mention.name), NULL, true});
    else if (mention.folder->place)
      LIST_ADD(arena, project->path_flags,
               (PathFlag){mention.flag, joined_path(arena, mention.folder->place, mention.name),
                          *mention.name});
  }
  FOR_EACH(file, files.files) {
    const char *path = joined_path(arena, tree, file->path);
    make_folders(arena, folder_name(arena, path));
    write_file(path, file->contents);
  }
  return true;
}
