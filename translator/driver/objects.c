#include "driver/objects.h"

#include "acc2gpu/format.h"
#include "driver/target.h"
#include "support/writer.h"

#include <ar.h>
#include <elf.h>
#include <stdlib.h>
#include <string.h>

/* Null-terminated lines of "format backend memory architecture...", one for each source. */
#define RECORD_SECTION ".acc2gpu.record"
enum { RECORD_FIELDS = 3 };

/* The bridges of each source. The final link drops them. */
#define BRIDGE_SECTION ".acc2gpu.bridges"

unsigned memory_options(const CommandLine *line) {
  return (line->has_managed_heap ? MANAGED_HEAP : 0) |
         (line->has_unified_memory ? UNIFIED_MEMORY : 0);
}

static const char *text_declaration(Arena *arena, const char *section, const char *text) {
  const char *assembly = arena_format(arena, ".pushsection %s\n.asciz %s\n.popsection", section,
                                      c_string(arena, text));
  return arena_format(arena, "__asm__(%s);", c_string(arena, assembly));
}

const char *record_declaration(Arena *arena, BuildRecord record) {
  return text_declaration(arena, RECORD_SECTION,
                          arena_format(arena, "%d %s %u %s", ACC2GPU_FORMAT, record.backend,
                                       record.memory,
                                       join_strings(arena, record.architectures, " ")));
}

const char *bridges_declaration(Arena *arena, const char *bridges) {
  return text_declaration(arena, BRIDGE_SECTION ",\"e\"", bridges);
}

const char *merged_objects(Driver *driver, const char *one, const char *other) {
  const char *merged = temporary_path(driver->workspace, "merged.o");
  StringList command = {0};
  ADD_WORDS(driver->arena, &command, "ld", "-r", one, other, "-o", merged);
  require_tool(driver->workspace, command);
  return merged;
}

/* Null unless it lies within the whole. */
static Bytes part_of(Bytes whole, size_t offset, size_t length) {
  if (!whole.text || offset > whole.length || length > whole.length - offset) return (Bytes){0};
  return (Bytes){whole.text + offset, length};
}

static bool has_prefix(Bytes whole, size_t offset, const char *prefix) {
  Bytes part = part_of(whole, offset, strlen(prefix));
  return part.text && memcmp(part.text, prefix, part.length) == 0;
}

/* Copied, since a member of an archive may be misaligned. Zero if there is none. */
static Elf64_Shdr section_header(Bytes file, const Elf64_Ehdr *header, size_t index) {
  Elf64_Shdr section = {0};
  Bytes bytes = part_of(file, header->e_shoff + index * sizeof section, sizeof section);
  if (bytes.text) memcpy(&section, bytes.text, sizeof section);
  return section;
}

Bytes find_section(Bytes file, const char *prefix) {
  Elf64_Ehdr header;
  if (!has_prefix(file, 0, ELFMAG "\2") || file.length < sizeof header) return (Bytes){0};
  memcpy(&header, file.text, sizeof header);
  Elf64_Shdr table = section_header(file, &header, header.e_shstrndx);
  Bytes names = part_of(file, table.sh_offset, table.sh_size);
  for (size_t i = 0; i < header.e_shnum; i++) {
    Elf64_Shdr section = section_header(file, &header, i);
    if (has_prefix(names, section.sh_name, prefix))
      return part_of(file, section.sh_offset, section.sh_size);
  }
  return (Bytes){0};
}

static Bytes find_relocatable_code(Bytes file) {
  Bytes code = {0};
  for (const Target *const *each = targets; *each && !code.text; each++)
    if ((*each)->toolkit) code = find_section(file, (*each)->toolkit->relocatable_section);
  return code;
}

static bool is_shared_library(Bytes file) {
  Bytes type = part_of(file, offsetof(Elf64_Ehdr, e_type), 1);
  return has_prefix(file, 0, ELFMAG) && type.text && *type.text == ET_DYN;
}

static StringList section_lines(Arena *arena, Bytes file, const char *name) {
  StringList lines = {0};
  Bytes section = find_section(file, name);
  const char *text = section.text ? arena_string(arena, section.text, section.length) : NULL;
  for (size_t at = 0; text && at < section.length; at += strlen(text + at) + 1)
    add_strings(arena, &lines, split_at(arena, text + at, "\n"));
  return lines;
}

static void read_object(Arena *arena, LinkInputs *inputs, const char *origin, Bytes file) {
  Bytes code = is_shared_library(file) ? (Bytes){0} : find_relocatable_code(file);
  StringList records = section_lines(arena, file, RECORD_SECTION);
  if (code.text)
    LIST_ADD(arena, inputs->relocatable, (RelocatableObject){file, code, records.count});
  add_strings(arena, &inputs->bridges, section_lines(arena, file, BRIDGE_SECTION));
  FOR_EACH(line, records) {
    StringList fields = split_at(arena, line, " ");
    if (fields.count < RECORD_FIELDS) continue;
    BuildRecord record = {.origin = origin,
                          .format = (int)strtol(fields.items[0], NULL, 10),
                          .backend = fields.items[1],
                          .memory = strtoul(fields.items[2], NULL, 10),
                          .is_relocatable = code.text != NULL};
    for (int i = RECORD_FIELDS; i < fields.count; i++)
      LIST_ADD(arena, record.architectures, fields.items[i]);
    LIST_ADD(arena, inputs->records, record);
  }
}

static void read_archive(Arena *arena, LinkInputs *inputs, const char *path, Bytes file) {
  Bytes header;
  for (size_t at = SARMAG; (header = part_of(file, at, sizeof(struct ar_hdr))).text;) {
    const struct ar_hdr *entry = (const struct ar_hdr *)header.text;
    size_t size = strtoul(arena_string(arena, entry->ar_size, sizeof entry->ar_size), NULL, 10);
    Bytes member = part_of(file, at + header.length, size);
    if (!member.text) return;
    read_object(arena, inputs, path, member);
    at += header.length + size + size % 2;
  }
}

/* Its members are files of their own. */
static void read_thin_archive(Driver *driver, LinkInputs *inputs, const char *path) {
  StringList command = {0};
  ADD_WORDS(driver->arena, &command, "ar", "t", path);
  StringList members = split_at(driver->arena, tool_output(driver->workspace, command), "\n");
  FOR_EACH(member, members) read_object(driver->arena, inputs, path, map_file(member));
}

static void read_input(Driver *driver, LinkInputs *inputs, const char *path) {
  Bytes file = map_file(path);
  if (has_prefix(file, 0, ARMAG))
    read_archive(driver->arena, inputs, path, file);
  else if (has_prefix(file, 0, "!<thin>\n"))
    read_thin_archive(driver, inputs, path);
  else if (has_prefix(file, 0, ELFMAG))
    read_object(driver->arena, inputs, path, file);
  else
    return;
  if (!is_shared_library(file)) LIST_ADD(driver->arena, inputs->static_inputs, path);
}

static const char *find_library(Arena *arena, StringList folders, const char *name,
                                bool is_static) {
  FOR_EACH(folder, folders) {
    const char *shared = arena_format(arena, "%s/lib%s.so", folder, name);
    const char *other = name[0] == ':' ? arena_format(arena, "%s/%s", folder, name + 1)
                                       : with_suffix(arena, shared, ".a");
    if (!is_static && file_exists(shared)) return shared;
    if (file_exists(other)) return other;
  }
  return "";
}

/* The words as the linker gets them. */
static StringList linker_words(Arena *arena, StringList words) {
  StringList result = {0};
  FOR_EACH(word, words) {
    if (starts_with(word, "-Wl,"))
      add_strings(arena, &result, split_at(arena, word + strlen("-Wl,"), ","));
    else if (strcmp(word, "-Xlinker") != 0)
      LIST_ADD(arena, result, word);
  }
  return result;
}

static StringList library_folders(Arena *arena, StringList words) {
  StringList folders = {0};
  FOR_EACH(word, words) {
    if (starts_with(word, "-L")) LIST_ADD(arena, folders, word + 2);
  }
  const char *path = getenv("LIBRARY_PATH");
  add_strings(arena, &folders, split_at(arena, path ? path : "", ":"));
  ADD_WORDS(arena, &folders, "/usr/local/lib", "/usr/lib");
  return folders;
}

bool names_library(Arena *arena, StringList link_line, const char *name) {
  return *find_library(arena, library_folders(arena, linker_words(arena, link_line)), name, false);
}

LinkInputs read_link_inputs(Driver *driver, StringList link_line) {
  Arena *arena = driver->arena;
  StringList words = linker_words(arena, link_line), folders = library_folders(arena, words);
  LinkInputs inputs = {0};
  bool is_static = driver->line->links_statically;
  const char *previous = "";
  FOR_EACH(word, words) {
    if (is_one_of(word, "-Bstatic -Bdynamic"))
      is_static = strcmp(word, "-Bstatic") == 0;
    else if (is_one_of(word, "--whole-archive --no-whole-archive"))
      LIST_ADD(arena, inputs.static_inputs, word);
    else if (starts_with(word, "-l"))
      read_input(driver, &inputs, find_library(arena, folders, word + 2, is_static));
    else if (word[0] != '-' && !is_one_of(previous, "-soname -h")) /* That names the output. */
      read_input(driver, &inputs, word);
    previous = word;
  }
  return inputs;
}
