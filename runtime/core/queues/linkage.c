#include "core/queues/linkage.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

static const struct link_map *library_of(const void *address) {
  Dl_info symbol;
  struct link_map *library;
  return dladdr1(address, &symbol, (void **)&library, RTLD_DL_LINKMAP) ? library : NULL;
}

bool has_replaced_function(const acc2gpu_module *module) {
  const struct link_map *own = module->batched_count ? library_of(module->file) : NULL;
  for (int i = 0; i < module->batched_count; i++)
    if (module->batched[i].wrapper || library_of((void *)module->batched[i].address) != own)
      return true;
  return false;
}

/* The loader makes most of these addresses absolute, but not on every processor. */
static const char *table_at(const struct link_map *library, ElfW(Addr) address) {
  return (const char *)(address < library->l_addr ? library->l_addr + address : address);
}

/* The linker lets a name share the end of a longer one, so only ends are compared. */
static bool names_any(const struct link_map *library, const char *const endings[]) {
  const char *names = NULL;
  size_t bytes = 0;
  for (const ElfW(Dyn) *entry = library->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
    if (entry->d_tag == DT_STRTAB) names = table_at(library, entry->d_un.d_ptr);
    if (entry->d_tag == DT_STRSZ) bytes = entry->d_un.d_val;
  }
  for (; names && *endings; endings++)
    if (memmem(names, bytes, *endings, strlen(*endings) + 1)) return true;
  return false;
}

bool may_jump_from_handler(const acc2gpu_module *module) {
  static const char *const jumps[] = {"longjmp", "longjmp_chk", "setcontext", "swapcontext", NULL};
  static const char *const handlers[] = {"signal", "sigaction", "sigset", NULL};
  static bool has_jump, has_handler;
  static const struct link_map *last;
  const struct link_map *library = library_of(module->file), *program = library;
  if (library && library != last) {
    while (program->l_prev) program = program->l_prev;
    has_jump |= names_any(library, jumps) || names_any(program, jumps);
    has_handler |= names_any(library, handlers) || names_any(program, handlers);
    last = library;
  }
  return has_jump && has_handler;
}
