#include "core/support/failure.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

_Thread_local Site current_site;
_Thread_local bool has_failed;
void (*error_listener)(acc_error_t, const char *);

static void print_message(const Site *site, const char *kind, const char *format, va_list values) {
  flockfile(stderr);
  if (site->file)
    fprintf(stderr, "%s:%d: %s: ", site->file, site->line, kind);
  else
    fprintf(stderr, "%s: %s: ", site->name ? site->name : "acc2gpu", kind);
  vfprintf(stderr, format, values);
  fputc('\n', stderr);
  funlockfile(stderr);
}

static void (*_Atomic error_routine)(char *);

void acc_set_error_routine(void (*routine)(char *)) { error_routine = routine; }

static _Noreturn void stop(acc_error_t code, const Site *site, const char *format, va_list values) {
  char message[1024];
  va_list again;
  va_copy(again, values);
  vsnprintf(message, sizeof message, format, again);
  va_end(again);
  fflush(NULL);
  flockfile(stderr); /* Never unlocked: of several threads that fail, one speaks. */
  print_message(site, "error", format, values);
  fflush(stderr);
  if (has_failed) _exit(1);
  has_failed = true;
  current_site = *site;
  if (error_listener) error_listener(code, message);
  if (error_routine) error_routine(message);
  fflush(stdout);
  _exit(1);
}

void fail(const char *format, ...) {
  va_list values;
  va_start(values, format);
  stop(acc_error_other, &current_site, format, values);
}

void fail_at(const Site *site, const char *format, ...) {
  va_list values;
  va_start(values, format);
  stop(acc_error_other, site, format, values);
}

void fail_with(acc_error_t code, const Site *site, const char *format, ...) {
  va_list values;
  va_start(values, format);
  stop(code, site, format, values);
}

void say_at(const Site *site, const char *kind, const char *format, ...) {
  va_list values;
  va_start(values, format);
  print_message(site, kind, format, values);
  va_end(values);
}

char *site_text(const Site *site) {
  return site->file ? format_text("%s:%d", site->file, site->line) : format_text("%s", site->name);
}

static void *required(void *memory) {
  if (!memory) fail_with(acc_error_out_of_memory, &current_site, "out of host memory");
  return memory;
}

void *allocate_bytes(size_t bytes) { return required(malloc(bytes ? bytes : 1)); }

void *allocate_zeroed(size_t count, size_t size) {
  return required(calloc(count ? count : 1, size));
}

void *reallocate(void *memory, size_t count, size_t size) {
  return required(reallocarray(memory, count ? count : 1, size));
}

char *format_text(const char *format, ...) {
  va_list values;
  va_start(values, format);
  char *text;
  int length = vasprintf(&text, format, values);
  va_end(values);
  return required(length < 0 ? NULL : text);
}
