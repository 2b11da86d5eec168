/* Run-time errors and warnings, in the name of the directive or routine being executed. */
#ifndef CORE_SUPPORT_FAILURE_H
#define CORE_SUPPORT_FAILURE_H

#include "core/support/public.h"
#include <stdbool.h>
#include <stddef.h>

/* A place in the user's program. The strings last as long as the program's code does. */
typedef struct Site {
  const char *file; /* Null for a call of an acc_* routine. */
  int line;
  const char *function;
  const char *name; /* "parallel loop", or "acc_copyin". */
} Site;

static inline bool is_same_site(const Site *a, const Site *b) {
  return a->file == b->file && a->line == b->line;
}

/* What the calling thread is executing. Work that runs later keeps a copy, for fail_at. */
extern _Thread_local Site current_site;

/* The thread is in an error's handlers, perhaps with a device's lock held. They may call exit. */
extern _Thread_local bool has_failed;

/* Hears of an error before the program's own error routine does. */
extern void (*error_listener)(acc_error_t code, const char *message);

/* Print "file:line: error: ..." and end the process with status 1. No exit handler runs, so they
 * may be called with any lock held, and from any stack. */
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void fail_at(const Site *site, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* The same for an error of a kind that tools can tell apart. */
_Noreturn void fail_with(acc_error_t code, const Site *site, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Prints "file:line: kind: ..." as one line. */
void say_at(const Site *site, const char *kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* "file:line", or the routine's name, in memory that the caller frees. */
char *site_text(const Site *site);

/* As malloc, calloc, reallocarray and asprintf, but they stop the program when memory runs out. */
void *allocate_bytes(size_t bytes);
void *allocate_zeroed(size_t count, size_t size);
void *reallocate(void *memory, size_t count, size_t size);
char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
