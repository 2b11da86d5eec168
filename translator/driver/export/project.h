/* An exported project. It is put together in memory, and written only once it is whole. */
#ifndef DRIVER_EXPORT_PROJECT_H
#define DRIVER_EXPORT_PROJECT_H

#include "driver/source.h"
#include "support/map.h"

typedef struct {
  const char *path;
  Bytes contents;
} ProjectFile;

typedef struct {
  LIST(ProjectFile *) files;
  Map by_path;
} FileSet;

/* A flag that ends in a path within src/. */
typedef struct {
  const char *flag, *path;
  bool is_header; /* It names a header to read first, and no folder. */
} PathFlag;

/* The files of one source, within src/. */
typedef struct {
  const char *host, *device; /* The second is null if there is no device code. */
  bool is_expanded;          /* The host file holds the text of its headers. */
} Halves;

typedef struct {
  const char *path;  /* Of the user's source, in the copy of the user's tree. */
  Halves usual, hip; /* They differ only where `device_type` clauses do. */
  bool shares_routines;
} ProjectSource;

typedef struct {
  Driver *driver;
  Arena *arena;
  FileSet output;
  LIST(ProjectSource) sources;
  bool imports_routines;

  LIST(PathFlag) path_flags;
  StringList preprocessor_flags, common_flags, link_flags; /* None of them holds a path. */
  bool has_libraries;                                      /* In lib/. */
} Project;

/* Exits if the set has other contents under that path. */
void add_file(Arena *arena, FileSet *set, const char *path, Bytes contents);
void add_output(Project *project, const char *folder, const char *path, Bytes contents);
/* One file's or folder's name, changed if CMake, Make or a shell would read more into it. */
const char *tame_name(Arena *arena, const char *name);
bool is_tame_name(Arena *arena, const char *name);
/* Exits unless a flag means the same on another machine and in a CMakeLists.txt. */
void require_portable(Arena *arena, const char *flag);

/* Sorts the compiler's flags, adds the user's headers to the output, and copies them and the
 * sources to `tree`. Returns false after reporting an error in a source. */
bool gather_sources(Project *project, SourceList sources, const char *tree);
/* Sorts the linker's flags, and adds the user's libraries and objects to the output. */
void gather_libraries(Project *project);
void add_cmake_lists(Project *project);
void write_project(const Project *project, const char *folder);

#endif
