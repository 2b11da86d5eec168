/* The environment variables, read once. */
#ifndef CORE_DEVICES_SETTINGS_H
#define CORE_DEVICES_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>

enum { TRACE_LAUNCHES = 1, TRACE_COPIES = 2, TRACE_DIRECTIVES = 4 };

typedef struct Settings {
  const char *device_type;                     /* Null if unset. */
  int device_num;                              /* Negative if unset. */
  const char *type_variable, *number_variable; /* Which gave those two. */
  const char *tools;                           /* Null if unset. */
  size_t stack_bytes, heap_bytes;              /* Zero if unset. */
  const char *stack_variable, *heap_variable;
  bool exact_allocations, synchronous;

  bool observing; /* Any of the next four. */
  bool profile, ranges;
  const char *timeline;
  unsigned trace;

  bool verify;
  double relative_tolerance, absolute_tolerance; /* Negative if unset. */
} Settings;

extern Settings settings;

void read_settings(void);

#endif
