/* The project's files, and their way to the disk. A list of fingerprints in the project tells a
 * later export which files are still as they were written. */
#include "driver/export/project.h"

#include "support/writer.h"

#include <ctype.h>
#include <sys/stat.h>
#include <unistd.h>

#define FINGERPRINTS ".acc2gpu-export"

void add_file(Arena *arena, FileSet *set, const char *path, Bytes contents) {
  const ProjectFile *known = map_get_text(&set->by_path, path);
  if (known && !is_same_bytes(known->contents, contents))
    fail("two different files would both be exported as '%s': rename one", path);
  if (known) return;
  LIST_ADD(arena, set->files, NEW(arena, ProjectFile, path, contents));
  map_put_text(arena, &set->by_path, path, LIST_LAST(set->files));
}

void add_output(Project *project, const char *folder, const char *path, Bytes contents) {
  add_file(project->arena, &project->output, joined_path(project->arena, folder, path), contents);
}

const char *tame_name(Arena *arena, const char *name) {
  size_t length = strlen(name), stem = (size_t)(suffix_of(name) - name);
  char *tame = arena_string(arena, name, length);
  for (char *at = tame; *at; at++)
    if (isascii(*at) && !isalnum((unsigned char)*at) && !strchr(at == tame ? "_." : "_.-+ ", *at))
      *at = '_';
  if (!strcmp(tame, name)) return name;
  /* Two odd names must not become one. */
  unsigned hash = (unsigned)hash_bytes(0, name, length);
  return arena_format(arena, "%.*s-%08x%s", (int)stem, tame, hash, tame + stem);
}

bool is_tame_name(Arena *arena, const char *name) { return tame_name(arena, name) == name; }

void require_portable(Arena *arena, const char *flag) {
  bool is_portable = is_plain_word(flag) && !starts_with(flag, "-B") &&
                     !starts_with(flag, "-Wp,-I") && !strchr(flag, '/');
  StringList pieces = split_at(arena, flag, ",=");
  FOR_EACH(piece, pieces) is_portable &= !(strchr(piece, '.') && file_exists(piece));
  if (!is_portable)
    fail("--export cannot carry the flag '%s': leave it out, and add it to CMakeLists.txt", flag);
}

static const char *fingerprint(Arena *arena, Bytes contents) {
  return arena_format(arena, "%016llx",
                      (unsigned long long)hash_bytes(0, contents.text, contents.length));
}

/* Null if nothing is there, and empty for anything but a readable file. */
static const char *fingerprint_on_disk(Arena *arena, const char *path) {
  struct stat status;
  if (lstat(path, &status) != 0) return NULL;
  Bytes contents = S_ISREG(status.st_mode) ? try_read_file(arena, path) : (Bytes){0};
  return contents.text ? fingerprint(arena, contents) : "";
}

static bool is_equal(const char *one, const char *other) {
  return one && other && !strcmp(one, other);
}

/* Gives the paths that the last export wrote, and puts their fingerprints in `written`. */
static StringList read_fingerprints(Arena *arena, const char *folder, Map *written) {
  const char *text = try_read_file(arena, joined_path(arena, folder, FINGERPRINTS)).text;
  StringList lines = split_at(arena, text ? text : "", "\r\n"), paths = {0};
  FOR_EACH(line, lines) {
    const char *gap = strchr(line, ' ');
    if (!gap || has_string(split_at(arena, gap + 1, "/"), "..")) continue;
    LIST_ADD(arena, paths, gap + 1);
    map_put_text(arena, written, gap + 1, arena_string(arena, line, (size_t)(gap - line)));
  }
  return paths;
}

void write_project(const Project *project, const char *folder) {
  Arena *arena = project->arena;
  Map written = {0};
  StringList earlier = read_fingerprints(arena, folder, &written), conflicts = {0}, kept = {0};
  LIST(ProjectFile) due = {0};
  Writer list = {.arena = arena};
  FOR_EACH(file, project->output.files) {
    const char *path = joined_path(arena, folder, file->path);
    const char *wanted = fingerprint(arena, file->contents),
               *now = fingerprint_on_disk(arena, path);
    const char *last = map_get_text(&written, file->path);
    /* A file that was there before any export stays the user's, whatever it holds. */
    if (last || !now) write_line(&list, "%s %s", wanted, file->path);
    if (is_equal(now, wanted)) continue;
    if (!now || is_equal(now, last))
      LIST_ADD(arena, due, (ProjectFile){path, file->contents});
    else
      ADD_WORDS(arena, is_equal(wanted, last) ? &kept : &conflicts, path);
  }
  if (conflicts.count)
    fail("nothing was exported, since it would overwrite what you have edited or put there:\n  %s\n"
         "Export to another folder and merge the two, or delete these files.",
         join_strings(arena, conflicts, "\n  "));
  FOR_EACH(file, due) {
    make_folders(arena, folder_name(arena, file.path));
    write_file(file.path, file.contents);
  }
  FOR_EACH(name, earlier) {
    if (map_get_text(&project->output.by_path, name)) continue;
    const char *path = joined_path(arena, folder, name), *now = fingerprint_on_disk(arena, path);
    if (is_equal(now, map_get_text(&written, name)))
      unlink(path);
    else if (now)
      LIST_ADD(arena, kept, path);
  }
  FOR_EACH(path, kept) warn_user(project->driver, "keeping '%s', which you have edited", path);
  write_text_file(joined_path(arena, folder, FINGERPRINTS), writer_text(&list));
}
