#include "core/devices/settings.h"

#include "core/devices/backend.h"
#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

Settings settings;

static const char *text(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

/* OpenACC 3.3, chapter 4: a value may have white space around it. */
static const char spaces[] = " \t\r\n";

static const char *word(const char *name) {
  const char *value = text(name);
  if (!value) return NULL;
  value += strspn(value, spaces);
  size_t length = strlen(value);
  while (length && strchr(spaces, value[length - 1])) length--;
  return length ? format_text("%.*s", (int)length, value) : NULL;
}

static double number(const char *name, double unset) {
  const char *value = text(name);
  if (!value) return unset;
  char *end;
  double result = strtod(value, &end);
  if (end == value || end[strspn(end, spaces)] || !(result >= 0 && result <= INT_MAX))
    fail_at(&(Site){0}, "%s is '%s', but must be a number that is not negative", name, value);
  return result;
}

static int whole_number(const char *name, int unset) {
  double result = number(name, unset);
  if (result != (int)result)
    fail_at(&(Site){0}, "%s is '%s', but must be a whole number", name, text(name));
  return (int)result;
}

/* 4096, 64K, 64KB, 2MB, 1GB */
static size_t byte_count(const char *name) {
  static const char units[] = "KMG";
  const char *value = text(name);
  if (!value) return 0;
  char *end;
  double bytes = strtod(value, &end);
  end += strspn(end, spaces);
  const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
  if (unit) bytes *= 1 << 10 * (unit - units + 1), end++;
  end += toupper((unsigned char)*end) == 'B';
  if (end[strspn(end, spaces)] || !(bytes >= 1 && bytes < 0x1p60))
    fail_at(&(Site){0}, "%s is '%s', but must be a size, such as 4096 or 64KB", name, value);
  return (size_t)bytes;
}

/* nvc has had three names for each of its variables. */
#define NVC_NAMES(ending) "NVCOMPILER_ACC_" ending, "NV_ACC_" ending, "PGI_ACC_" ending
#define FIRST_SET(...) first_set((const char *const[]){__VA_ARGS__, NULL})

/* The name of the first of these variables that is set, else of the last. */
static const char *first_set(const char *const *names) {
  while (names[1] && !text(*names)) names++;
  return *names;
}

void read_settings(void) {
  const char *type_variable = FIRST_SET(NVC_NAMES("DEVICE_TYPE"), "ACC_DEVICE_TYPE"),
             *number_variable = FIRST_SET(NVC_NAMES("DEVICE_NUM"), "ACC_DEVICE_NUM");
  const char *stack_variable = FIRST_SET(NVC_NAMES("CUDA_STACKSIZE")),
             *heap_variable = FIRST_SET(NVC_NAMES("CUDA_HEAPSIZE"));
  settings = (Settings){
      .device_type = word(type_variable),
      .device_num = whole_number(number_variable, -1),
      .type_variable = type_variable,
      .number_variable = number_variable,
      .tools = word("ACC_PROFLIB"),
      .stack_bytes = byte_count(stack_variable),
      .heap_bytes = byte_count(heap_variable),
      .stack_variable = stack_variable,
      .heap_variable = heap_variable,
      .exact_allocations = !whole_number("ACC2GPU_POOL", 1),
      .profile =
          whole_number("ACC2GPU_PROFILE", 0) || whole_number(FIRST_SET(NVC_NAMES("TIME")), 0),
      .ranges = backend.profiler_attached && backend.profiler_attached(),
      .timeline = text("ACC2GPU_TIMELINE"),
      .trace = whole_number(FIRST_SET(NVC_NAMES("NOTIFY")), 0),
      .verify = whole_number("ACC2GPU_VERIFY", 0),
      .relative_tolerance = number("ACC2GPU_VERIFY_RELATIVE", -1),
      .absolute_tolerance = number("ACC2GPU_VERIFY_ABSOLUTE", -1),
  };
  if (whole_number("ACC2GPU_TRACE", 0)) settings.trace |= TRACE_LAUNCHES | TRACE_COPIES;
  settings.synchronous = settings.verify || whole_number(FIRST_SET(NVC_NAMES("SYNCHRONOUS")), 0);
  settings.observing = settings.profile || settings.ranges || settings.timeline || settings.trace;
}
